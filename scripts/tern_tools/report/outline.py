"""What a report is made of, whether it becomes a page, text or CSV."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..common.plotting import Figure
from ..common.table import Table
from ..common.wording import printable, shortened

# Stands on both sides of code in a sentence. No name holds it, since it is not printable.
CODE_MARK = "\x1f"


def code(name: str) -> str:
    return f"{CODE_MARK}{shortened(printable(name))}{CODE_MARK}"


class Finding(NamedTuple):
    claim: str
    advice: str = ""
    cost: float | None = None  # the estimated share of all ranks' time; None for a remark


class Chart(NamedTuple):
    caption: str
    draw: Callable[[], Figure]


@dataclass(frozen=True)
class Part:
    """What a section says of one profile, or of the change between two."""

    charts: Sequence[Chart] = ()
    tables: Sequence[Table] = ()
    remark: str = ""


class Headline(NamedTuple):
    label: str
    value: str


@dataclass(frozen=True)
class Report:
    title: str
    subtitles: Sequence[str]
    headlines: Sequence[Headline]
    # The labels of both are "" for a single profile, and else "Change", "Before" and "After".
    findings: dict[str, list[Finding]]
    sections: dict[str, dict[str, Part]]  # by title and label
