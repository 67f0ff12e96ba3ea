"""NumPy reads what Tern saves, Tern loads what NumPy saves, and any other file is refused with its cause."""

import io
import os
import struct
import unittest

import numpy
from support import LAYOUTS, FileTest, pattern

TYPES = ("bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float32 float64 longdouble complex64 complex128 "
         "clongdouble").split()


def as_bytes(array, version=None):
    out = io.BytesIO()
    numpy.lib.format.write_array(out, array, version)
    return out.getvalue()


def with_header(text, data=b""):
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text.encode() + data


def with_shape(shape):
    return with_header(f"{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}")


class Npy(FileTest):
    def assert_holds(self, path, wanted):
        found = numpy.load(path)
        self.assertEqual((found.dtype, found.shape), (wanted.dtype, wanted.shape))
        self.assertTrue((found == wanted).all(), path)
        path.unlink()

    def test_vectors_go_both_ways(self):
        arrays = [(name, 1001) for name in TYPES] + [("float64", count) for count in (0, 1, 3, 700_001)]
        cases = []
        for name, count in arrays:
            cases.append((("load", name, self.file(f"{name}-{count}", pattern(count, name))), f"1 {count}"))
            cases.append((("save", name, self.folder / f"{name}-{count}.npy", count), "saved"))
        source = self.file("cyclic", pattern(300_000))
        cases.append((("cyclic", source, self.folder / "float64-300000.npy", 300_000, 1000), "1 300000"))
        for layout in LAYOUTS:
            self.expect(cases, **layout)
            for name, count in [*arrays, ("float64", 300_000)]:
                self.assert_holds(self.folder / f"{name}-{count}.npy", pattern(count, name))

    def test_matrices_go_both_ways_from_either_order(self):
        shapes = [((0, 4), (2, 2)), ((1, 1), (1, 1)), ((37, 29), (8, 5)), ((1100, 301), (200, 128)),
                  ((2, 140_000), (1, 9000)), ((900, 300), (64, 400))]
        cases, results = [], []
        for shape, tile in shapes:
            for command, order in ("matrix", "C"), ("matrix", "F"), ("block", "C"), ("block", "F"):
                if shape[1] > 1000 and (command, order) == ("block", "F"):
                    continue
                source = self.file(f"{len(cases)}", numpy.asarray(pattern(shape), order=order))
                results.append((source.with_suffix(".npy"), pattern(shape)))
                cases.append(((command, source, results[-1][0], *tile), f"{shape[0]} {shape[1]}"))
        for layout in LAYOUTS:
            self.expect(cases, **layout)
            for path, wanted in results:
                self.assert_holds(path, wanted)

    def test_every_version_and_byte_order_loads(self):
        numbers = pattern(6).tobytes()
        files = [("float64", as_bytes(pattern(6), (major, 0))) for major in (1, 2, 3)]
        files += [(name, as_bytes(pattern(6, numpy.dtype(name).newbyteorder()))) for name in TYPES]
        files += [
            ("float64", as_bytes(pattern((1, 2, 3)))),
            ("float64", with_header('{"shape":(6L,1L),"fortran_order":True,"descr":"=f8"}\n', numbers)),
            ("bool", as_bytes((pattern(6, "bool") * 37).astype("uint8").view("bool"))),
        ]
        cases = [(("load", name, self.file(f"{at}", contents)), "1 6") for at, (name, contents) in enumerate(files)]
        self.expect([*cases, (("load", "float64", self.file("scalar", numpy.float64(0))), "1 1")])

    def test_other_files_are_named_as_what_they_are(self):
        good = as_bytes(pattern(100))
        archive = io.BytesIO()
        numpy.savez(archive, pattern(3))
        files = [
            (pattern(3, "float32"), "holds float32, not float64"),
            (pattern(3, "int64"), "holds int64, not float64"),
            (pattern(3, "float16"), "holds float16"),
            (numpy.array(["text"]), "'<U4', which are not numbers"),
            (numpy.array([None]), "'|O', which are not numbers"),
            (numpy.zeros(2, "datetime64[s]"), "not numbers"),
            (numpy.zeros(2, [("x", "f8")]), "records with named fields"),
            (numpy.asfortranarray(pattern((3, 4))), "load it as a matrix"),
            (numpy.asfortranarray(pattern((3, 4, 2))), "ascontiguousarray"),
            (b"", "is empty"),
            (b"1,2,3\n", "is not a .npy file"),
            (archive.getvalue(), ".npz"),
            (good + good, "goes on after its array"),
            (good[:6] + b"\4" + good[7:], "version 4"),
            (b"\x93NUMPY\2\0\xff\xff\xff\xff{", "claims 4294967295 bytes"),
            (with_shape((10**15,)), "is cut off"),
            (with_shape((2**61,)), "impossible shape"),
            (with_shape((2**32, 2**32)), "impossible shape"),
            (with_shape((10**30,)), "impossible shape"),
            (with_shape((-1,)), "impossible shape"),
            (with_shape("(x,)"), "damaged"),
            (with_shape("(0,), 'shape': (0,)"), "damaged"),
            (with_header("{'descr': '<f8', 'shape': (0,)}"), "damaged"),
            (with_header("{'descr': '<f8"), "damaged"),
        ]
        files += [(good[:size], "is cut off") for size in (*range(1, 12), 127, 128, len(good) - 1)]
        paths = [(self.file(f"{at}", contents), words) for at, (contents, words) in enumerate(files)]
        os.mkfifo(self.folder / "pipe")
        paths += [(self.folder, "is a directory"), (self.folder / "pipe", "is a pipe"),
                  (self.folder / "absent", "No such file")]
        vector, unused = self.file("vector", good), self.folder / "unused"
        self.expect_errors([
            *((("load", "float64", path), words) for path, words in paths),
            (("matrix", vector, unused, 2, 2), "shape (100,), and a matrix has two dimensions"),
            (("cyclic", vector, unused, 99, 2), "holds 100 elements, and the span to fill has 99"),
        ], TERN_HEAP_SIZE="4MiB")

    def test_relative_paths_are_the_callers(self):
        self.file("in.npy", pattern(400_000))
        copy = ("cyclic", "in.npy", "out.npy", 400_000, 150_000)
        self.expect([(("enter", self.folder), "entered"), (copy, "1 400000")], ranks=3)
        self.assert_holds(self.folder / "out.npy", pattern(400_000))

    def test_a_rank_needs_little_memory_beyond_its_part(self):
        source = self.file("large", numpy.zeros((3072, 4096)))
        before, _, after = self.answers([("peak",), ("copy", source, self.folder / "copy"), ("peak",)])
        self.assertLess(int(after) - int(before), (48 + 24) * 1024)
        self.assertEqual((self.folder / "copy").stat().st_size, source.stat().st_size)


if __name__ == "__main__":
    unittest.main()
