"""Compiles programs outside the tree, with nothing but the flags of the uninstalled pkg-config file."""

import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

import jobs

COMPILER = shlex.split(os.environ.get("CXX", "c++"))

PROGRAM = """
#include <complex>
#include <iostream>
#include <optional>
#include <tern/tern.hpp>

int main(int argc, char** argv) {
  tern::runtime runtime(argc, argv);
  runtime.run([] {
    tern::global_vector<std::pair<int, char>> pairs(3, {1, 'a'});
    tern::global_vector<std::optional<int>> optionals(3, 2);
    tern::global_vector<std::complex<double>> numbers(100'000, {3, 4});
    const int last = tern::on_rank(tern::rank_count() - 1, [] { return tern::rank(); });
    std::cout << pairs[2].get().second << *optionals[2].get() << tern::reduce(numbers.span(), std::complex<double>())
              << last << std::endl;
  });
}
"""

# The body of a function, and what the compiler has to say of it.
REFUSED = {
    "tern::global_vector<std::string> xs(1);": "cannot live in the global heap: it owns memory",
    "(void)tern::allocate<std::vector<int>>(1);": "cannot live in the global heap: it owns memory",
    "tern::global_vector<int*> xs(1);": "cannot live in the global heap: it holds a raw pointer",
    "struct node { int key; node* next[2]; }; (void)tern::allocate<node>();": "it holds a raw pointer",
    "(void)tern::checkout(tern::global_span<const int>(), tern::write);": "const elements can only be read",
    "tern::on_rank(1, [text = std::string()] {});": "a capture owns memory",
    "tern::runtime().run([] { return new int; });": "the value of the root task must reach every rank",
}


def pkg_config(*options):
    env = os.environ | {"PKG_CONFIG_PATH": str(jobs.launch.BUILD_DIR.resolve() / "meson-uninstalled")}
    return shlex.split(subprocess.check_output(["pkg-config", *options, "tern"], env=env, text=True))


def compile_source(directory, source, *options):
    Path(directory, "program.cpp").write_text(source)
    return subprocess.run([*COMPILER, "-std=c++20", "program.cpp", *pkg_config("--cflags"), *options],
                          cwd=directory, capture_output=True, text=True)


class Compiling(unittest.TestCase):
    def setUp(self):
        self.directory = self.enterContext(tempfile.TemporaryDirectory())

    def test_a_program_builds_and_runs(self):
        built = compile_source(self.directory, PROGRAM, "-Wall", "-Wextra", "-o", "program", *pkg_config("--libs"))
        self.assertEqual((built.returncode, built.stderr), (0, ""))
        for ranks, last in [(None, 0), (3, 2)]:
            with self.subTest(ranks=ranks):
                done = jobs.run(Path(self.directory, "program"), (), ranks)
                self.assertEqual((done.returncode, done.stderr, done.stdout), (0, "", f"a2(300000,400000){last}\n"))

    def test_what_cannot_work_is_refused_with_the_reason(self):
        for body, reason in REFUSED.items():
            with self.subTest(body=body):
                source = f"#include <string>\n#include <tern/tern.hpp>\nvoid function() {{ {body} }}\n"
                errors = compile_source(self.directory, source, "-fsyntax-only").stderr.splitlines()
                self.assertIn(reason, next((line for line in errors if "error" in line), "no error"))


if __name__ == "__main__":
    unittest.main()
