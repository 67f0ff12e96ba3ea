"""Builds an example, runs it as plain C++ and under mpiexec, and prints both times and the speed-up."""

import argparse
import os
import sys
from typing import Any

from .launch import BUILD_DIR, ROOT, Job, RunFailed, build


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    examples = sorted(source.stem for source in (ROOT / "examples").glob("*.cpp"))
    parser = argparse.ArgumentParser(prog="scripts/run", description=__doc__)
    parser.add_argument("-n", "--ranks", type=positive, default=len(os.sched_getaffinity(0)),
                        help="number of ranks (default: one a core)")
    parser.add_argument("--timeout", type=positive, default=3600, help="seconds allowed for each run (default: 3600)")
    parser.add_argument("example", choices=examples)
    parser.add_argument("args", nargs=argparse.REMAINDER, default=[], help="for the example; try --help there")
    options = parser.parse_args()

    # After the example's name, -n is the example's own, but --ranks is still unambiguous.
    late = argparse.ArgumentParser(prog=parser.prog, add_help=False, allow_abbrev=False)
    late.add_argument("--ranks", type=positive)
    _, options.args = late.parse_known_args(options.args, options)
    return options


def timed(label: str, job: Job) -> dict[str, Any]:
    report, warnings = job.report()
    sys.stderr.write(warnings)
    activity = "" if job.ranks is None else f"  ({report['steals']} steals, {report['migrations']} migrations)"
    print(f"{label:<10}{report['seconds']:.6f} s{activity}", flush=True)
    return report


def main() -> None:
    options = parse_arguments()
    program = f"examples/{options.example}"
    build([program])
    if {"-h", "--help", "--serial"}.intersection(options.args):  # nothing to compare
        os.execv(BUILD_DIR / program, [options.example, *options.args])

    args = [*options.args, "--json"]
    try:
        serial = timed("serial", Job(program, [*args, "--serial"], timeout=options.timeout))
        parallel = timed(f"{options.ranks} rank{'s' if options.ranks > 1 else ''}",
                         Job(program, args, options.ranks, timeout=options.timeout))
    except RunFailed as failure:
        sys.exit(str(failure))
    if parallel["result"] != serial["result"]:
        sys.exit(f"wrong answer: {parallel['result']}, but the serial version gives {serial['result']}")
    print(f"{'speed-up':<10}{serial['seconds'] / parallel['seconds']:.2f}x")
    print(f"{'verified':<10}" + ", ".join(f"{name} {value}" for name, value in parallel["result"].items()))


if __name__ == "__main__":
    main()
