"""Opens profile.json (docs/profile-format.md), and reads the part that every profile has."""

import json
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from shlex import join
from typing import Any, NamedTuple

from .failure import Failure
from .wording import printable

VERSION = 1

Document = dict[str, Any]


class Region(NamedTuple):
    calls: int
    seconds: float


@dataclass(frozen=True)
class Facts:
    tern_version: str
    mpi_library: str
    command: str
    started: str
    rank_count: int
    node_count: int
    hosts: str
    placement: str
    backend: str
    transport: str
    threads_can_move: bool
    settings: dict[str, str]


@dataclass(frozen=True)
class Timing:
    facts: Facts
    run_seconds: float
    regions: dict[str, Region]


def text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{value!r:.40} is not text")
    return printable(value)


def amount(value: Any) -> float:
    if type(value) not in (int, float) or not 0 <= value < math.inf:
        raise ValueError(f"{value!r:.40} is not a number from 0")
    return float(value)


def whole(value: Any) -> int:
    return int(amount(value))


def flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise TypeError(f"{value!r:.40} is not true or false")
    return value


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Blames the file for a missing key, or a value of the wrong kind."""
    try:
        yield
    except KeyError as key:
        raise Failure(f"{path} is damaged: {key} is missing or unknown") from None
    except (AttributeError, IndexError, OverflowError, RecursionError, TypeError, ValueError) as error:
        raise Failure(f"{path} is damaged: {error}") from None


def profile_path(place: Path) -> Path:
    """Takes the folder of TERN_PROFILE, or the file itself."""
    return place if place.is_file() else place / "profile.json"


def open_profile(path: Path, object_hook: Callable[[Document], Any] | None = None) -> Document:
    try:
        document = json.loads(path.read_bytes(), object_hook=object_hook)
    except FileNotFoundError:
        raise Failure(f"there is no profile at {path}. A Tern program that is run with TERN_PROFILE={path.parent} "
                      "writes one when its runtime stops") from None
    except json.JSONDecodeError as error:
        if error.pos == 0 and error.doc:
            raise Failure(f"{path} is not a Tern profile: it is not JSON") from None
        raise Failure(f"{path} is cut off or damaged ({error}). Copy it again, or run the program again") from None
    except UnicodeDecodeError as error:
        raise Failure(f"{path} is cut off, or not a Tern profile: {error}") from None
    if not isinstance(document, dict) or document.get("format") != "tern-profile":
        raise Failure(f'{path} is not a Tern profile: it does not say "format": "tern-profile"')
    version = whole(document["version"])
    if version > VERSION:
        raise Failure(f"{path} is newer than this tool: it has format version {version}, and the tool reads version "
                      f"{VERSION}. Use the tools of the Tern that wrote it")
    return document


def timing_of(document: Document) -> Timing:
    facts = document["facts"]
    return Timing(
        Facts(
            tern_version=text(facts["tern_version"]),
            mpi_library=text(" ".join(facts["mpi_library"].split())),
            command=text(join(facts["command"])),
            started=text(facts["started"]),
            rank_count=whole(facts["rank_count"]),
            node_count=whole(facts["node_count"]),
            hosts=text(" ".join(facts["hosts"])),
            placement=text(facts["placement"]),
            backend=text(facts["backend"]),
            transport=text(facts["transport"]),
            threads_can_move=flag(facts["threads_can_move"]),
            settings={text(name): text(value) for name, value in facts["settings"].items()}),
        amount(document["run_seconds"]),
        {text(each["name"]): Region(whole(each["calls"]), amount(each["seconds"])) for each in document["regions"]})


def read_timing(folder: Path) -> Timing:
    path = profile_path(folder)
    with reading(path):
        return timing_of(open_profile(path))
