"""The trees of the UTS benchmark come out at their published sizes."""

import resource
import unittest

from support import result

T1 = "-t 1 -a 3 -d 10 -b 4 -r 19", {"nodes": 4130071, "depth": 10, "leaves": 3305118}
T3 = "-t 0 -b 2000 -q 0.124875 -m 8 -r 42", {"nodes": 4112897, "depth": 1572, "leaves": 3599034}
T1L = "-t 1 -a 3 -d 13 -b 4 -r 29", {"nodes": 102181082, "depth": 13, "leaves": 81746377}
T3L = "-t 0 -b 2000 -q 0.200014 -m 5 -r 7", {"nodes": 111345631, "depth": 17844, "leaves": 89076904}


def setUpModule():
    """The deep trees must fit the usual stack limit, whatever the caller's is."""
    resource.setrlimit(resource.RLIMIT_STACK, (8 << 20, resource.getrlimit(resource.RLIMIT_STACK)[1]))


class PublishedTrees(unittest.TestCase):
    def check(self, program, tree, *where, **settings):
        flags, size = tree
        with self.subTest(f"{program} {flags}", where=where, **settings):
            self.assertEqual(result(f"{program} {flags}", *where, **settings), size)

    def test_the_default_is_t1(self):
        self.assertEqual(result("uts"), T1[1])

    def test_small_trees(self):
        for tree in T1, T3:
            for program in "uts", "uts_mem":
                self.check(f"{program} --serial", tree)
                self.check(program, tree, 2, "tcp")
                self.check(program, tree, 3, "split", TERN_BACKEND="mpi")

    def test_large_trees(self):
        self.check("uts", T1L, 2)
        self.check("uts", T3L, 2)

    def test_the_deepest_tree_without_tern(self):
        self.check("uts --serial", T3L)


if __name__ == "__main__":
    unittest.main()
