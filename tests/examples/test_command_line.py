"""What the harness gives every example: help, reports and complaints, each once a job."""

import json
import unittest

from support import job, report, result


class CommandLine(unittest.TestCase):
    def test_help_is_printed_once(self):
        own_flags = {"fib": "-n", "nqueens": "-n", "cilksort": "--cutoff", "uts": "-q", "uts_mem": "-q"}
        for example, flag in own_flags.items():
            with self.subTest(example):
                done = job(f"{example} --help", 3).run()
                self.assertEqual(done.returncode, 0)
                for expected in "Usage:", f" {flag} ", "--repeat", "--serial", "--json":
                    self.assertEqual(done.stdout.count(expected), 1, expected)

    def test_json_is_one_line(self):
        for flags, ranks in ("", None), ("--repeat 3", 3), ("--serial", None), ("--serial --repeat 2", 3):
            with self.subTest(flags, ranks=ranks):
                done = job(f"fib -n 15 --json {flags}", ranks).run()
                self.assertEqual((done.returncode, len(done.stdout.splitlines())), (0, 1))
                line = json.loads(done.stdout)
                self.assertEqual(list(line), ["seconds", "steals", "migrations", "result"])
                self.assertGreater(line["seconds"], 0)
                self.assertEqual(line["result"], {"value": 610})

    def test_the_plain_report_names_the_answer_once(self):
        done = job("nqueens -n 6", 2).run()
        self.assertEqual((done.returncode, done.stdout.count("solutions 4 (verified)")), (0, 1))

    def test_one_rank_steals_nothing(self):
        line = report("fib -n 20", 1)
        self.assertEqual((line["steals"], line["migrations"]), (0, 0))

    def test_serial_starts_no_runtime(self):
        self.assertNotEqual(job("fib -n 10", TERN_BACKEND="pigeon").run().returncode, 0)
        self.assertEqual(result("fib -n 10 --serial", TERN_BACKEND="pigeon"), {"value": 55})

    def test_a_bad_argument_gets_one_message(self):
        culprits = {
            "fib -n -1": "-n", "fib -n 94": "-n", "fib -n ten": "ten", "fib -n": "-n", "fib --fast": "--fast",
            "fib --repeat 0": "--repeat", "nqueens -n 33": "-n", "cilksort -n -5": "-n",
            "cilksort --cutoff 0": "--cutoff", "uts -t 3": "-t", "uts -q nan": "-q", "uts_mem -a 4": "-a",
        }
        for command, culprit in culprits.items():
            for ranks in None, 3:
                with self.subTest(command, ranks=ranks):
                    done = job(command, ranks).run()
                    self.assertEqual((done.returncode, done.stdout, len(done.stderr.splitlines())), (2, "", 1))
                    self.assertIn(culprit, done.stderr.partition(": ")[2])

    def test_a_full_heap_fails_the_job(self):
        done = job("cilksort -n 100000000 --json", 2, TERN_HEAP_SIZE="64MiB").run()
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        self.assertEqual(done.stderr.count("TERN_HEAP_SIZE"), 1)


if __name__ == "__main__":
    unittest.main()
