"""The groups of scripts/bench. Each public module here is one, and has a function `rows` that yields its rows."""

import importlib
import pkgutil

from ..rows import Row


def names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]


def rows_of(name: str) -> list[Row]:
    return list(importlib.import_module(f"{__name__}.{name}").rows())
