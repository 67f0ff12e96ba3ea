"""Who sent how much to whom. A thousand ranks list millions of entries, so they are held as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..common.profile import Document

Numbers = NDArray[Any]

MOST_RANKS_DRAWN = 64
MOST_CELLS_A_SIDE = 128


@dataclass(frozen=True)
class Sent:
    """The traffic of one rank: an element of each array for each entry."""

    ops: list[str]
    op: Numbers  # indexes `ops`
    target: Numbers
    messages: Numbers
    bytes: Numbers


class _Numbering(dict[str, int]):
    def __missing__(self, name: str) -> int:
        return self.setdefault(name, len(self))


def pack_traffic(parsed: Document) -> Document:
    """The JSON parser's hook: packs each rank's entries as soon as they are read, which frees them for the next."""
    if "traffic" in parsed:
        try:
            parsed["traffic"] = _pack(parsed["traffic"])
        except (KeyError, OverflowError, TypeError, ValueError):
            pass  # perhaps another format, or a newer one; `add_up` refuses it if the file says otherwise
    return parsed


def _pack(entries: list[Document]) -> Sent:
    numbering = _Numbering()
    op = np.fromiter(map(numbering.__getitem__, map(itemgetter("op"), entries)), np.int16, len(entries))
    target, messages, size = (np.fromiter(map(itemgetter(key), entries), np.int64, len(entries))
                              for key in ("target", "messages", "bytes"))
    return Sent(list(numbering), op, target, messages, size)


@dataclass(frozen=True)
class Grouping:
    """The rows of a chart: ranks, nodes, or runs of consecutive ones."""

    noun: str
    width: int  # ranks or nodes in a group
    group_of_rank: Numbers

    @property
    def count(self) -> int:
        return int(self.group_of_rank.max()) + 1

    @property
    def unit(self) -> str:
        return self.noun if self.width == 1 else f"group of {self.width} {self.noun}s"


def group_ranks(node_of_rank: Numbers) -> Grouping:
    nodes, node_index = np.unique(node_of_rank, return_inverse=True)
    by_node = len(node_of_rank) > MOST_RANKS_DRAWN and len(nodes) > 1
    index = node_index if by_node else np.arange(len(node_of_rank))
    width = int(index.max()) // MOST_CELLS_A_SIDE + 1
    return Grouping("node" if by_node else "rank", width, index // width)


@dataclass(frozen=True)
class Traffic:
    by_op: dict[str, Numbers]  # [inside a node, across the network][messages, bytes]
    cells: Numbers  # bytes, by the group that started the operation and the group of its target
    network_bytes_to: Numbers  # by target rank

    @property
    def network_messages(self) -> int:
        return sum(int(sums[1, 0]) for sums in self.by_op.values())

    @property
    def network_bytes(self) -> int:
        return sum(int(sums[1, 1]) for sums in self.by_op.values())


def add_up(sent_by_rank: Sequence[Any], node_of_rank: Numbers, grouping: Grouping) -> Traffic:
    ranks, groups = len(node_of_rank), grouping.count
    traffic = Traffic({}, np.zeros((groups, groups)), np.zeros(ranks))
    for rank, sent in enumerate(sent_by_rank):
        if not isinstance(sent, Sent) or np.any((sent.target < 0) | (sent.target >= ranks)
                                                | (sent.messages < 0) | (sent.bytes < 0)):
            raise ValueError(f"the traffic of rank {rank} is not a list of op, target rank, messages and bytes")
        crossed = node_of_rank[sent.target] != node_of_rank[rank]
        sums = np.stack([np.bincount(2 * sent.op + crossed, weights, 2 * len(sent.ops))
                         for weights in (sent.messages, sent.bytes)], axis=-1).astype(np.int64)
        for op, of_op in zip(sent.ops, sums.reshape(-1, 2, 2)):
            traffic.by_op[op] = traffic.by_op.get(op, 0) + of_op
        row = np.bincount(grouping.group_of_rank[sent.target], sent.bytes, groups)
        traffic.cells[grouping.group_of_rank[rank]] += row
        traffic.network_bytes_to[:] += np.bincount(sent.target, sent.bytes * crossed, ranks)
    return traffic
