"""Explains a Tern profile: what cost most and what to do about it, with the tables and charts behind that."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from ..common.failure import reported_by
from ..common.profile import profile_path
from ..common.wording import printable
from .contents import compared, single
from .page import as_html
from .plain import as_text, findings_as_text, write_csv
from .totals import read_totals


def parse_arguments(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tern-report", description=__doc__)
    parser.add_argument("folder", metavar="DIR", type=Path, help="the folder that TERN_PROFILE named")
    parser.add_argument("other", metavar="OTHER_DIR", type=Path, nargs="?",
                        help="a second profile: DIR is then before, and this is after")
    parser.add_argument("-f", "--format", choices=("html", "text", "csv"), default="html", help="(default: html)")
    parser.add_argument("-o", "--output", metavar="PATH", type=Path,
                        help="the file, or for CSV the folder (default: text is printed; report.html or report-csv go "
                             "into DIR, and comparison.html or comparison-csv into OTHER_DIR)")
    return parser.parse_args(arguments)


def main(arguments: Sequence[str] | None = None) -> None:
    options = parse_arguments(arguments)
    with reported_by("tern-report"):
        first = read_totals(options.folder)
        report = compared(first, read_totals(options.other)) if options.other else single(first)
        if options.format == "text" and not options.output:
            sys.stdout.write(as_text(report))
            return
        name = ("comparison" if options.other else "report") + ("-csv" if options.format == "csv" else ".html")
        output = options.output or profile_path(options.other or options.folder).with_name(name)
        if options.format == "csv":
            write_csv(report, output)
        else:
            output.parent.mkdir(parents=True, exist_ok=True)
            output.write_text(as_html(report) if options.format == "html" else as_text(report), encoding="utf-8")
        print(f"{findings_as_text(report)}\n\nWrote {printable(str(output))}")
