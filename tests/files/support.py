"""Runs file_tool for the tests beside this file."""

import sys
import tempfile
import unittest
from pathlib import Path

import numpy

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "runtime"))
import jobs  # noqa: E402

SMALL_CACHE = {"TERN_CACHE_SIZE": "64KiB"}
LAYOUTS = [
    {"ranks": 1},
    {"ranks": 2, "placement": "tcp", "TERN_BACKEND": "ucx"},
    {"ranks": 3, "placement": "split", "TERN_BACKEND": "mpi", "TERN_STRESS": "1", **SMALL_CACHE},
    {"ranks": 4, "placement": "mixed", "TERN_STRESS": "2", **SMALL_CACHE},
]


def pattern(shape, dtype="float64"):
    """What file_tool writes and expects."""
    values = numpy.arange(numpy.prod(shape, dtype=int)).reshape(shape) * 7 % 101
    kind = numpy.dtype(dtype).kind
    return numpy.asarray(values % 2 if kind == "b" else values - 1j if kind == "c" else values).astype(dtype)


def start(commands, ranks=2, placement="split", **settings):
    return jobs.run("tests/files/file_tool", ["\t".join(map(str, each)) for each in commands], ranks, placement,
                    **settings)


class FileTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def file(self, name, contents):
        path = self.folder / name
        if isinstance(contents, bytes):
            path.write_bytes(contents)
        else:
            with path.open("wb") as out:
                numpy.save(out, contents)
        return path

    def answers(self, commands, **layout):
        """One line for each command, from a job that must succeed and warn of nothing."""
        done = start(commands, **layout)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        lines = done.stdout.splitlines()
        self.assertEqual(len(lines), len(commands))
        return lines

    def expect(self, cases, **layout):
        """Each case is a command and its answer."""
        for (command, wanted), answer in zip(cases, self.answers([command for command, _ in cases], **layout)):
            self.assertEqual(answer, wanted, (command, layout))

    def expect_errors(self, cases, **layout):
        """Each case is a command and words of its message."""
        for (command, words), answer in zip(cases, self.answers([command for command, _ in cases], **layout)):
            with self.subTest(command):
                self.assertRegex(answer, "^error: ")
                self.assertIn(words, answer)
