"""Floating-point reductions and scans give the same bits at any rank count and for any distribution."""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "runtime"))
import jobs  # noqa: E402


class Bits(unittest.TestCase):
    def test_every_job_and_distribution_agrees(self):
        lines = []
        for ranks, placement, settings in [(1, "shared", {}), (2, "shared", {}), (3, "split", {}),
                                           (3, "shared", {"TERN_STRESS": "1"}), (4, "mixed", {"TERN_STRESS": "2"})]:
            done = jobs.run("tests/algorithms/bits", [], ranks, placement, **settings)
            self.assertEqual((done.returncode, done.stderr), (0, ""))
            lines += done.stdout.splitlines()
        self.assertEqual(lines, lines[:1] * 20)
        self.assertNotRegex(lines[0], "nan|inf")


if __name__ == "__main__":
    unittest.main()
