"""Every example gives its serial answer, wherever and however it runs."""

import itertools
import unittest

from support import report, result

WORKLOADS = [
    "fib -n 24",
    "nqueens -n 9",
    "cilksort -n 100003 --cutoff 512",
    "uts -t 0 -b 200 -q 0.12 -m 8 -r 42",
    "uts_mem -d 6",
]

LAYOUTS = [(1, "shared"), (2, "shared"), (3, "split"), (2, "tcp"), (4, "mixed")]


class Answers(unittest.TestCase):
    def test_every_layout_and_back_end(self):
        for command in WORKLOADS:
            expected = result(f"{command} --serial")
            for layout, backend, stress in itertools.product(LAYOUTS, ["ucx", "mpi"], [{}, {"TERN_STRESS": "7"}]):
                with self.subTest(command, layout=layout, backend=backend, **stress):
                    self.assertEqual(result(command, *layout, TERN_BACKEND=backend, **stress), expected)

    def test_the_tasks_of_every_example_travel(self):
        for command in WORKLOADS:
            with self.subTest(command):
                self.assertGreater(report(command, 2, "split", TERN_STRESS="1")["steals"], 0)

    def test_known_values(self):
        known = {
            "fib -n 0": {"value": 0},
            "fib -n 1": {"value": 1},
            "fib -n 20": {"value": 6765},
            "nqueens -n 1": {"solutions": 1},
            "nqueens -n 3": {"solutions": 0},
            "nqueens -n 8": {"solutions": 92},
            "uts -t 0 -b 7.5 -q 0": {"nodes": 8, "depth": 1, "leaves": 7},
            "uts_mem -b 0": {"nodes": 1, "depth": 0, "leaves": 1},
        }
        for command, expected in known.items():
            with self.subTest(command):
                self.assertEqual(result(f"{command} --serial"), expected)
                self.assertEqual(result(command, 2), expected)

    def test_cilksort_takes_any_count_and_cutoff(self):
        for count, cutoff in (0, 4096), (1, 1), (2, 1), (3, 1), (1001, 1), (1001, 2), (16385, 4096), (5000, 10**9):
            command = f"cilksort -n {count} --cutoff {cutoff}"
            with self.subTest(command):
                found = result(command, 2, "split", TERN_STRESS="3")
                self.assertEqual((found["keys"], found["out_of_order"]), (count, 0))
                self.assertEqual(found, result(f"{command} --serial"))

    def test_both_tree_programs_agree_on_every_kind_of_tree(self):
        for tree in "-a 0 -d 10 -r 34", "-a 1 -d 8 -r 34", "-a 2 -d 6 -r 502", "-t 2 -a 0 -d 9 -b 6 -r 1 -q 0.2":
            with self.subTest(tree):
                expected = result(f"uts {tree} --serial")
                self.assertGreater(expected["nodes"], 100)
                self.assertEqual(result(f"uts {tree}", 2), expected)
                self.assertEqual(result(f"uts_mem {tree}", 3, "split"), expected)


if __name__ == "__main__":
    unittest.main()
