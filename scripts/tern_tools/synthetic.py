"""Writes the profile of an imaginary graph search on any number of ranks, to test and time tern-report."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from random import Random

from .common.profile import VERSION, Document

RUN_SECONDS = 2.0
STEPS = 125
SERIAL_STEPS = 15  # at the start, while rank 0 works alone
NEIGHBOURS = (-2, -1, 1, 2, 8, 32)

# For each op: the bytes of a message, and its causes as region, array, site, share of the traffic, asked / bytes.
OPS = {
    "get": (4096, [("search", "edges", "graph.cpp:71", 0.9, 0.06), ("search", "offsets", "graph.cpp:64", 0.1, 3.0)]),
    "put": (256, [("update", "levels", "graph.cpp:88", 1.0, 1.0)]),
    "flush": (0, [("update", "", "", 1.0, 0.0)]),
    "steal": (96, [("search", "", "", 1.0, 0.0)]),
}


def _timeline(rank: int, ranks: int, remote: bool, random: Random) -> dict[str, list[float]]:
    steps = []
    for step in range(STEPS):
        weights = dict.fromkeys(("user", "data", "write_back", "stealing", "idle", "runtime"), 0.0)
        if step < SERIAL_STEPS or ranks == 1:
            weights["idle" if rank else "user"] = 1
        else:
            weights.update(user=random.uniform(5, 7), stealing=random.uniform(0, 0.3), runtime=0.1,
                           data=remote * random.uniform(2, 4), write_back=remote * (2 if step % 25 > 20 else 0.1))
        scale = RUN_SECONDS / STEPS / sum(weights.values())
        steps.append({activity: round(weight * scale, 9) for activity, weight in weights.items()})
    return {activity: [step[activity] for step in steps] for activity in steps[0]}


def _bell(total: int, centre: int) -> list[int]:
    sides = [total // 16, total // 4]
    return [0] * (centre - 2) + [*sides, total - 2 * sum(sides), *reversed(sides)]


def _rank(rank: int, ranks: int, ranks_per_node: int, dense: bool) -> Document:
    random, node = Random(rank), rank // ranks_per_node
    targets = sorted(set(range(ranks) if dense else ((rank + step) % ranks for step in NEIGHBOURS)) - {rank})
    weights = {target: 10 + int(random.uniform(200, 400) / abs(target - rank) ** 0.5) for target in targets}
    traffic: list[Document] = []
    accesses: list[Document] = []
    histograms = {}
    for op, (size, causes) in OPS.items():
        sent = {network: {target: weight for target, weight in weights.items()
                          if (target // ranks_per_node != node) == network}
                for network in ((True, False) if op == "steal" else (True,))}
        for network, by_target in sent.items():
            traffic += [{"op": op, "target": target, "messages": messages, "bytes": messages * size}
                        for target, messages in by_target.items()]
            total = sum(by_target.values())
            parts = [int(total * cause[3]) for cause in causes]
            parts[0] += total - sum(parts)
            accesses += [{"op": op, "region": region, "array": array, "site": site, "network": network,
                          "messages": part, "bytes": part * size, "asked": int(part * size * use)}
                         for (region, array, site, _, use), part in zip(causes, parts) if part]
        if total := sum(sum(by_target.values()) for by_target in sent.values()):
            histograms[op] = {"size": [0] * size.bit_length() + [total],
                              "latency": _bell(total, 12 + size.bit_length() // 4)}

    def summed(op: str, key: str) -> int:
        return sum(each[key] for each in accesses if each["op"] == op)

    misses = summed("get", "messages")
    timeline = _timeline(rank, ranks, ranks > ranks_per_node, random)
    return {
        "rank": rank, "node": node * ranks_per_node, "host": f"node{node:04}",
        "time": {activity: sum(seconds) for activity, seconds in timeline.items()},
        "timeline": {"step": RUN_SECONDS / STEPS, **timeline},
        "steals": {"tried": summed("steal", "messages"), "won": summed("steal", "messages") // 3},
        "migrations": summed("steal", "messages") // 20,
        "kept_home": [],
        "cache": {"hits": 4 * misses, "cold_misses": misses // 5, "capacity_misses": misses // 10,
                  "invalidation_misses": misses - misses // 5 - misses // 10, "bytes_asked": summed("get", "asked"),
                  "bytes_fetched": summed("get", "bytes"), "write_backs": summed("put", "messages"),
                  "bytes_written_back": summed("put", "bytes"), "read_ahead_bytes": summed("get", "bytes") // 8,
                  "read_ahead_used": summed("get", "bytes") // 64},
        "traffic": traffic, "accesses": accesses, "histograms": histograms,
    }


def _head(ranks: int, ranks_per_node: int) -> Document:
    nodes = -(-ranks // ranks_per_node)
    span = RUN_SECONDS * SERIAL_STEPS / STEPS
    work = span + 0.9 * (RUN_SECONDS - span) * ranks

    def predicted(count: int) -> float:
        return (work - span) / count + span

    return {
        "format": "tern-profile", "version": VERSION, "detail": "full",
        "facts": {"tern_version": "0.1.0", "mpi_library": "none (a generated profile)",
                  "command": ["./search", "--scale", "26"], "started": "2027-01-01T00:00:00Z", "rank_count": ranks,
                  "node_count": nodes, "hosts": [f"node{node:04}" for node in range(nodes)],
                  "placement": "shared" if nodes == 1 else "split" if nodes == ranks else "mixed", "backend": "ucx",
                  "transport": "shared memory" if nodes == 1 else "tcp/eth0", "threads_can_move": True,
                  "settings": {"TERN_CACHE": "write-back", "TERN_CACHE_SIZE": str(128 * 2**20)}},
        "runs": [RUN_SECONDS], "run_seconds": RUN_SECONDS,
        "regions": [{"name": "search", "calls": 5, "seconds": 1.45}, {"name": "update", "calls": 5, "seconds": 0.3}],
        "model": {"work": work, "span": span, "predicted_seconds": predicted(ranks),
                  "error": predicted(ranks) / RUN_SECONDS - 1,
                  "speedups": [{"ranks": 2**power, "speedup": work / predicted(2**power)} for power in range(13)]},
        "trace": None,
    }


def _ranks(ranks: int, ranks_per_node: int, dense: bool) -> Iterator[Document]:
    return (_rank(rank, ranks, ranks_per_node, dense) for rank in range(ranks))


def generate(ranks: int, ranks_per_node: int = 1, dense: bool = False) -> Document:
    """A rank talks to six others, or with `dense` to all. The same arguments give the same profile."""
    return {**_head(ranks, ranks_per_node), "ranks": list(_ranks(ranks, ranks_per_node, dense))}


def write_profile(folder: Path, ranks: int, ranks_per_node: int = 1, dense: bool = False) -> None:
    """Writes what `generate` gives, a rank at a time, since a dense profile of a thousand ranks fills a gigabyte."""
    encode = json.JSONEncoder(separators=(",", ":")).encode
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "profile.json", "w") as file:
        file.write(encode(_head(ranks, ranks_per_node)).removesuffix("}") + ',"ranks":[')
        for index, rank in enumerate(_ranks(ranks, ranks_per_node, dense)):
            file.write(("," if index else "") + encode(rank))
        file.write("]}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--ranks", type=int, default=1024)
    parser.add_argument("--ranks-per-node", type=int, default=1)
    parser.add_argument("--dense", action="store_true", help="every rank talks to every other, with four operations")
    write_profile(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
