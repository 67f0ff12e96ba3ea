"""Errors that the user can mend, and how a tool ends on one."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from typing import cast

from .wording import printable


class Failure(Exception):
    """Its text names the cause, and the fix where there is one."""


@contextmanager
def reported_by(tool: str) -> Iterator[None]:
    """Turns a `Failure` or an `OSError` into one line and exit status 1. Output is UTF-8 in any locale."""
    cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8", errors="surrogateescape")
    try:
        yield
    except (Failure, OSError) as failure:
        sys.exit(f"{tool}: {printable(str(failure))}")
