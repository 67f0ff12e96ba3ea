"""Times Tern beside its baselines, interleaved, and prints the best figure of each with their ratio."""

import argparse
import sys

from tabulate import tabulate

from . import groups
from .launch import build, forget_settings
from .measure import Outcome, measure
from .run import positive


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("group", nargs="?", choices=groups.names(), help="default: every group")
    parser.add_argument("--check", action="store_true", help="fail if a target is missed")
    parser.add_argument("-f", "--filter", action="append", default=[], metavar="TEXT",
                        help="only rows whose name holds TEXT; given several times, all of them")
    parser.add_argument("-r", "--repeat", type=positive, default=5, metavar="N", help="repetitions (default: 5)")
    parser.add_argument("--list", action="store_true", help="show the rows and their commands, and run nothing")
    options = parser.parse_args()

    rows = [row for group in ([options.group] if options.group else groups.names()) for row in groups.rows_of(group)
            if all(text.lower() in row.name.lower() for text in options.filter)]
    if not rows:
        parser.error("no row matches the filter; --list alone shows them all")
    if options.list:
        for row in rows:
            print(f"{row.name} ({row.target})", *(side.probe for side in reversed(row.sides())), sep="\n  ")
        return

    targets = {target for row in rows for side in row.sides() for target in side.probe.build_targets()}
    if targets:
        build(sorted(targets))
    forget_settings()
    outcomes = measure(rows, options.repeat)
    print(tabulate(outcomes, headers=[name.capitalize() for name in Outcome._fields], tablefmt="github"))

    verdicts = [outcome.verdict for outcome in outcomes]
    print(f"\n{verdicts.count('met')} met, {verdicts.count('MISSED')} missed, {verdicts.count('FAILED')} failed")
    if "FAILED" in verdicts or (options.check and "MISSED" in verdicts):
        sys.exit(1)


if __name__ == "__main__":
    main()
