"""A table keeps exact values for CSV, and knows how to show them to people."""

import csv
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabulate import tabulate

from .wording import printable, shortened

Cell = str | float | None  # None: there is no such figure


@dataclass(frozen=True)
class Column:
    key: str  # the heading in CSV
    heading: str = ""  # the heading for people; a column without one is only in CSV
    number: Callable[[Any], str] | None = None  # shows a number; a column without it holds text
    bar: bool = False  # its values are shares, which a page may draw

    def show(self, cell: Cell) -> str:
        if cell is None or cell == "":
            return "–"
        return self.number(cell) if self.number and not isinstance(cell, str) else shortened(printable(str(cell)))


def _inert(cell: Cell) -> Cell:
    """Spreadsheets run text that starts like a formula, unless an apostrophe leads it."""
    if not isinstance(cell, str):
        return cell
    text = printable(cell)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


@dataclass(frozen=True)
class Table:
    name: str  # of its CSV file
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    limit: int | None = None  # the rows that people are shown; CSV has them all

    @property
    def shown_columns(self) -> list[Column]:
        return [column for column in self.columns if column.heading]

    @property
    def shown_rows(self) -> list[list[tuple[Column, Cell]]]:
        return [[(column, cell) for column, cell in zip(self.columns, row, strict=True) if column.heading]
                for row in self.rows[:self.limit]]

    @property
    def omission(self) -> str:
        if self.limit is None or len(self.rows) <= self.limit:
            return ""
        return f"The first {self.limit} of {len(self.rows):,} rows. The CSV has them all."

    def as_text(self) -> str:
        body = tabulate([[column.show(cell) for column, cell in row] for row in self.shown_rows],
                        headers=[column.heading for column in self.shown_columns], disable_numparse=True,
                        colalign=["right" if column.number else "left" for column in self.shown_columns])
        return "\n".join(filter(None, [printable(self.title), body, self.omission]))

    def write_csv(self, folder: Path, prefix: str = "") -> None:
        with open(folder / f"{prefix}{self.name}.csv", "w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(column.key for column in self.columns)
            writer.writerows(map(_inert, row) for row in self.rows)
