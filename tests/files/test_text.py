"""for_each_line and for_each_chunk find the lines that Python finds, wherever the chunks are cut."""

import codecs
import gzip
import os
import random
import unittest

from support import LAYOUTS, FileTest

SHARE = 4096
ENDINGS = (b"\n", b"\r\n", b"\r")


def texts():
    yield from (b"", b"\n", b"\r\n", b"\r", b"one", b"one\n", b"\n\none\n\r\n\r", codecs.BOM_UTF8, "é\n€".encode())
    yield codecs.BOM_UTF8 + b"first\n" + b"x" * SHARE + codecs.BOM_UTF8 + b"\nlast"
    for ending in ENDINGS:
        yield ending * (2 * SHARE + 1)
        # Every way for an ending to meet the end of a share, of the bytes read beyond it, and of the file.
        for length in (*range(SHARE - 3, SHARE + 2), *range(SHARE + 509, SHARE + 514)):
            yield b"x" * length + ending + b"next"
        yield b"x" * (SHARE - len(ending)) + ending
        yield b"short" + ending + b"x" * (9 * SHARE) + ending + b"y" * (3 * SHARE)
    draw = random.Random(1)
    yield b"".join(b"z" * int(draw.paretovariate(0.7) % 20_000) + draw.choice(ENDINGS) for _ in range(3000))


def pieces(path):
    """The offsets and texts that file_tool wrote."""
    listing, at, found = path.read_bytes(), 0, []
    while at < len(listing):
        offset, length, _ = listing[at:at + 50].split(b" ", 2)
        at += len(offset) + len(length) + 2 + int(length)
        found.append((int(offset), listing[at - int(length):at]))
    return found


def lines_of(text, offset):
    for line in text.splitlines(keepends=True):
        yield offset, line.rstrip(b"\r\n")
        offset += len(line)


class Text(FileTest):
    def test_lines_and_chunks(self):
        files = [(self.file(f"{at}", text), text) for at, text in enumerate(texts())]
        commands = [(kind, path, path.with_suffix(f".{kind}")) for path, _ in files for kind in ("lines", "chunks")]
        for layout in LAYOUTS:
            self.answers(commands, **layout)
            for path, text in files:
                with self.subTest(path.name, **layout):
                    body = text.removeprefix(codecs.BOM_UTF8)
                    lines = list(lines_of(body, len(text) - len(body)))
                    self.assertTrue(pieces(path.with_suffix(".lines")) == lines)
                    chunks = pieces(path.with_suffix(".chunks"))
                    self.assertTrue(b"".join(chunk for _, chunk in chunks) == body)
                    self.assertTrue([line for offset, chunk in chunks for line in lines_of(chunk, offset)] == lines)

    def test_a_large_file_spreads_and_takes_little_memory(self):
        self.file("large", (b"x" * 63 + b"\n") * 2**20)
        commands = [("enter", self.folder), ("peak",), ("count", "large"), ("peak",)]
        _, before, counted, after = self.answers(commands, TERN_STRESS="1")
        self.assertEqual(counted, f"{2**20} 2")
        self.assertLess(int(after) - int(before), 16 * 1024)

    def test_what_is_not_text_is_named(self):
        text = "one\ntwo\n"
        os.mkfifo(self.folder / "pipe")
        culprits = {
            self.file("little", codecs.BOM_UTF16_LE + text.encode("utf-16-le")): "is in UTF-16",
            self.file("big", codecs.BOM_UTF16_BE + text.encode("utf-16-be")): "is in UTF-16",
            self.file("unmarked", text.encode("utf-16-le")): "binary or in UTF-16",
            self.file("wide", text.encode("utf-32")): "is in UTF-32",
            self.file("packed", gzip.compress(text.encode())): "gzip",
            self.folder: "is a directory",
            self.folder / "pipe": "is a pipe",
            self.folder / "absent": 'absent": No such file',
            "/proc/self/status": "does not tell its size",
        }
        self.expect_errors([(("count", path), words) for path, words in culprits.items()])


if __name__ == "__main__":
    unittest.main()
