"""The logic of scripts/run, scripts/test and scripts/bench."""

import contextlib
import io
import json
import sys
import unittest
from pathlib import Path
from unittest import mock

from support import job
from tern_tools import bench, groups, run
from tern_tools.launch import BUILD_DIR, RunFailed
from tern_tools.measure import measure
from tern_tools.rows import MIB, ExtraMemory, Figure, Row, SlowDown, SpeedUp
from tern_tools.tally import tally


class Scripted:
    """A probe that gives these seconds in turn, fails at None, and notes its runs in `log`."""

    def __init__(self, *seconds, log=None):
        self.seconds = iter(seconds)
        self.log = [] if log is None else log

    def build_targets(self):
        return []

    def measure(self):
        self.log.append(self)
        if (seconds := next(self.seconds)) is None:
            raise RunFailed("scripted failure")
        return {"seconds": seconds}


def row(tern, baseline, target=SpeedUp(2), name="work"):
    return Row(name, Figure(tern), Figure(baseline), target)


def main_of(tool, arguments):
    """The exit status and the output of a script. It builds nothing, since meson has."""
    output = io.StringIO()
    with mock.patch.object(sys, "argv", ["script", *arguments.split()]), mock.patch.object(tool, "build"):
        with contextlib.redirect_stdout(output):
            try:
                tool.main()
            except SystemExit as end:
                return end.code, output.getvalue()
    return 0, output.getvalue()


class Bench(unittest.TestCase):
    def test_targets(self):
        self.assertEqual(SpeedUp(2).compare(1, 2), ("2.00x", True))
        self.assertEqual(SpeedUp(2).compare(1, 1.5), ("1.50x", False))
        self.assertEqual(SlowDown(2).compare(2, 1), ("2.00x", True))
        self.assertEqual(SlowDown(2).compare(3, 1), ("3.00x", False))
        self.assertEqual(ExtraMemory(2 * MIB).compare(5 * MIB, 4 * MIB), ("1.0 MiB", True))
        self.assertEqual(ExtraMemory(2 * MIB).compare(6 * MIB, 4 * MIB), ("2.0 MiB", False))

    def test_runs_are_interleaved_and_shared_and_the_best_counts(self):
        log = []
        baseline, fast, slow = Scripted(8, 6, log=log), Scripted(2, 3, log=log), Scripted(5, 4, log=log)
        outcomes = measure([row(fast, baseline), row(slow, baseline)], 2)
        self.assertEqual(log, [baseline, fast, slow] * 2)
        self.assertEqual([(each.ratio, each.verdict) for each in outcomes], [("3.00x", "met"), ("1.50x", "MISSED")])

    def test_one_failed_run_fails_the_row(self):
        [outcome] = measure([row(Scripted(1, None, 1), Scripted(9, 9, 9))], 3)
        self.assertEqual((outcome.tern, outcome.baseline, outcome.verdict), ("failed", "9 s", "FAILED"))

    def test_exit_status(self):
        for seconds, flags, status in (1, "--check", 0), (9, "", 0), (9, "--check", 1), (None, "", 1):
            rows = [row(Scripted(seconds), Scripted(4), name="wanted"), row(Scripted(), Scripted(), name="other")]
            with self.subTest(flags, seconds=seconds), mock.patch.object(groups, "rows_of", return_value=rows):
                self.assertEqual(main_of(bench, f"core --repeat 1 --filter want {flags}")[0], status)

    def test_every_row_has_its_own_name_and_its_programs(self):
        rows = [each for group in groups.names() for each in groups.rows_of(group)]
        self.assertEqual(len({each.name for each in rows}), len(rows))
        targets = json.loads((BUILD_DIR / "meson-info/intro-targets.json").read_text())
        built = {Path(name).resolve() for target in targets for name in target["filename"]}
        for target in {target for each in rows for side in each.sides() for target in side.probe.build_targets()}:
            self.assertIn((BUILD_DIR / target).resolve(), built)


class Run(unittest.TestCase):
    def test_ranks_and_arguments_reach_the_example(self):
        for arguments in "-n 3 fib -n 12", "--ranks 3 fib -n 12", "fib -n 12 --ranks 3":
            with self.subTest(arguments):
                status, output = main_of(run, arguments)
                self.assertEqual(status, 0)
                self.assertRegex(output, r"^serial .* s\n3 ranks .*\nspeed-up .*x\nverified +value 144\n$")

    def test_a_failed_example_fails_the_script(self):
        self.assertIn("-n must be from 0 to 93", main_of(run, "fib -n 100")[0])

    def test_output_that_is_no_report_is_a_failure(self):
        with self.assertRaisesRegex(RunFailed, "something else than JSON"):
            job("fib -n 5 --serial").report()


class Tally(unittest.TestCase):
    def test_a_timeout_fails_and_a_skip_is_neither(self):
        log = "".join(f'{{"result": "{each}"}}\n' for each in ["OK", "OK", "EXPECTEDFAIL", "FAIL", "TIMEOUT", "SKIP"])
        self.assertEqual(tally(log), "3 passed, 2 failed")


if __name__ == "__main__":
    unittest.main(buffer=True)
