"""Builds the manual's whole programs as the README says, and checks that they print what their comments promise."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests" / "runtime"))
import jobs  # noqa: E402

PROGRAM = re.compile(r"```cpp\n((?:(?!```).)*?// prints (?:(?!```).)*)```", re.DOTALL)


class Manual(unittest.TestCase):
    def test_programs_print_what_they_promise(self):
        search_path = {"PKG_CONFIG_PATH": str(jobs.launch.BUILD_DIR.resolve() / "meson-uninstalled")}
        flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "tern", "mpich"],
                                        env=os.environ | search_path, text=True).split()
        programs = [(page.name, source) for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
                    for source in PROGRAM.findall(page.read_text()) if "int main(" in source]
        self.assertGreater(len(programs), 3)
        app = Path(self.enterContext(tempfile.TemporaryDirectory())) / "app"
        for page, source in programs:
            promised = re.search(r"// prints (.*)", source)[1]
            with self.subTest(page=page, promised=promised):
                subprocess.run(["g++", "-std=c++20", "-O2", "-x", "c++", "-", *flags, "-o", app], input=source,
                               text=True, check=True)
                done = jobs.run(app, [], 3, "split", TERN_STRESS="1")
                self.assertEqual((done.returncode, done.stdout.strip(), done.stderr), (0, promised, ""))


if __name__ == "__main__":
    unittest.main()
