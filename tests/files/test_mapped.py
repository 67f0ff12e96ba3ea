"""Every rank sees a mapped file as the one that opened it does."""

import unittest

from support import LAYOUTS, FileTest, pattern


class Mapped(FileTest):
    def test_every_rank_maps_the_same_bytes(self):
        words = pattern(5000, "uint32")
        self.file("words", words.tobytes())
        self.file("empty", b"")
        cases = [
            (("enter", self.folder), "entered"),
            (("mapped", "words", 0), f"20000 {words.sum()}"),
            (("mapped", "words", 40), f"20000 {words[10:].sum()}"),
            (("mapped", "words", 20000), "20000 0"),
            (("mapped", "empty", 0), "0 0"),
        ]
        for layout in LAYOUTS[::2]:
            self.expect(cases, **layout)

    def test_a_file_that_does_not_fit_or_has_changed_is_refused(self):
        self.expect_errors([
            (("mapped", self.file("odd", b"12345"), 0), "no whole number of 4-byte elements"),
            (("mapped", self.file("short", b"1234"), 8), "has 4 bytes"),
            (("mapped", self.file("old", b"1234"), 0, self.file("new", b"12345678")), "has changed since"),
            (("mapped", self.folder, 0), "is a directory"),
        ])


if __name__ == "__main__":
    unittest.main()
