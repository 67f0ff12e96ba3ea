"""A save replaces a file whole or not at all."""

import os
import stat
import unittest

import numpy
from support import FileTest, pattern, start

COUNT = 1 << 20
OLD = b"the old contents"


class Saving(FileTest):
    def setUp(self):
        super().setUp()
        self.path = self.file("data.npy", OLD)
        self.save = ("save", "float64", self.path, COUNT)

    def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(self):
        for rank, action, words in (0, "die", "ulimit -f"), (2, "fail", "on rank 2: File too large"):
            with self.subTest(rank=rank):
                fresh = ("save", "float64", self.folder / "new.npy", COUNT)
                _, *errors, loaded = self.answers(
                    [("limit", rank, 7 * COUNT - 100, action), self.save, fresh, ("count", self.path)], ranks=3)
                for error in errors:
                    self.assertIn(words, error)
                self.assertEqual(loaded, "1 1")
                self.assertEqual((os.listdir(self.folder), self.path.read_bytes()), (["data.npy"], OLD))

    def test_a_rank_that_is_killed_while_it_writes_leaves_the_old_file(self):
        done = start([("limit", 1, 7 * COUNT, "die"), self.save])
        self.assertNotEqual(done.returncode, 0)
        self.assertEqual(self.path.read_bytes(), OLD)
        (draft,) = self.folder.glob("data.npy.*.part")
        self.assertEqual(draft.read_bytes()[:6], b"\x93NUMPY")

    def test_permissions_links_and_long_names_are_kept(self):
        group = 1 if os.geteuid() == 0 else [os.getegid(), *os.getgroups()][-1]
        os.chown(self.path, -1, group)
        self.path.chmod(0o640)
        link, dangling, long = self.folder / "link", self.folder / "dangling", self.folder / ("ü" * 127)
        link.symlink_to("data.npy")
        dangling.symlink_to("target")
        self.expect([(("save", "float64", path, 5), "saved") for path in (link, dangling, long)])
        for path in self.path, self.folder / "target", long:
            self.assertEqual(numpy.load(path).tolist(), pattern(5).tolist())
        self.assertTrue(link.is_symlink() and dangling.is_symlink())
        self.assertEqual((stat.S_IMODE(self.path.stat().st_mode), len(os.listdir(self.folder))), (0o640, 5))
        self.assertEqual(self.path.stat().st_gid, group)

    def test_what_is_not_a_file_is_not_replaced(self):
        os.mkfifo(self.folder / "pipe")
        (self.folder / "loop").symlink_to("loop")
        culprits = {"": "is a directory", "pipe": "not a regular file", "loop": "symbolic links",
                    "absent/data.npy": "No such file", "data.npy/below": "Not a directory"}
        self.expect_errors([(("save", "int8", self.folder / name, 5), words) for name, words in culprits.items()])
        self.assertEqual(sorted(os.listdir(self.folder)), ["data.npy", "loop", "pipe"])
        self.assertTrue((self.folder / "pipe").is_fifo())


if __name__ == "__main__":
    unittest.main()
