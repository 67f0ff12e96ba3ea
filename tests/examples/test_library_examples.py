"""heat, matmul and mpi_interop give the answers that NumPy and plain Python give."""

import os
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy
from support import job, report, result
from tern_tools.launch import BUILD_DIR

LAYOUTS = [
    (1, "shared", {}),
    (2, "shared", {"TERN_STRESS": "1"}),
    (3, "split", {"TERN_BACKEND": "mpi", "TERN_CACHE_SIZE": "64KiB", "TERN_STRESS": "2"}),
    (4, "mixed", {"TERN_BACKEND": "ucx"}),
]


class Answers(unittest.TestCase):
    def test_every_layout_gives_the_serial_answer(self):
        for command in "heat -n 203 --steps 7", "matmul -n 150 --tile 40", "mpi_interop -n 30000 --repeat 2":
            expected = result(f"{command} --serial")
            for ranks, placement, settings in LAYOUTS:
                with self.subTest(command, ranks=ranks):
                    self.assertEqual(result(command, ranks, placement, **settings), expected)

    def test_the_smallest_sizes(self):
        for command in "heat -n 1", "heat -n 3", "matmul -n 1", "mpi_interop -n 0":
            with self.subTest(command):
                self.assertEqual(result(command, 2, "split"), result(f"{command} --serial"))

    def test_known_collatz_sequences(self):
        self.assertEqual(result("mpi_interop -n 10", 3), {"steps": 67, "longest": 19})

    def test_matmul_spreads_over_tcp(self):
        self.assertGreater(report("matmul -n 150 --tile 40", 2, "tcp", TERN_STRESS="3")["steals"], 0)

    def test_matmul_links_an_openblas_without_threads(self):
        libraries = subprocess.run(["ldd", BUILD_DIR / "examples/matmul"], capture_output=True, text=True).stdout
        self.assertIn("openblas-serial/libopenblas", libraries)


class HeatFiles(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_a_restart_on_other_ranks_goes_on_as_numpy_does(self):
        first, second, picture = self.folder / "first.npy", self.folder / "second.npy", self.folder / "plate.png"
        result(f"heat -n 100 --steps 5 --every 2 --save {first}", 3, "split")
        found = result(f"heat -n 100 --steps 9 --restart {first} --save {second} --picture {picture}", 2, "tcp")
        self.assertEqual(found, result("heat -n 100 --steps 9 --serial"))

        plate = numpy.load(first)
        self.assertEqual(plate[0, 0], 5)
        for _ in range(4):
            plate[1:-1, 1:-1] = 0.2 * (
                plate[1:-1, 1:-1] + (plate[:-2, 1:-1] + plate[2:, 1:-1]) + (plate[1:-1, :-2] + plate[1:-1, 2:]))
        plate[0, 0] = 9
        self.assertTrue((numpy.load(second) == plate).all())
        self.assertEqual(struct.unpack(">4s12x2I", picture.read_bytes()[:24]), (b"\x89PNG", 100, 100))
        self.assertEqual(len(os.listdir(self.folder)), 3)

    def test_a_file_that_does_not_fit_gets_one_message(self):
        saved = self.folder / "saved.npy"
        result(f"heat -n 20 --steps 5 --save {saved}")
        culprits = {
            f"-n 21 --restart {saved}": "20 by 20",
            f"-n 20 --steps 4 --restart {saved}": "--steps",
            f"-n 20 --picture {self.folder}/absent/plate.png": "No such file",
        }
        for args, words in culprits.items():
            with self.subTest(args):
                done = job(f"heat {args}", 2).run()
                self.assertEqual((done.returncode, done.stdout, len(done.stderr.splitlines())), (1, "", 1))
                self.assertIn(words, done.stderr)


if __name__ == "__main__":
    unittest.main()
