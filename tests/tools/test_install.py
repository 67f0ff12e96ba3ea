"""The installed tools need nothing from the source tree."""

import shutil
import subprocess
from pathlib import Path

from tern_tools.synthetic import write_profile
from tools_support import FAKE, SCRIPTS


def run(*command):
    subprocess.run(command, check=True, timeout=120)


def test_the_tools_run_from_any_prefix(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    shutil.copytree(SCRIPTS, "source/scripts")
    Path("source/meson.build").write_text("project('tools')\nsubdir('scripts')\n")
    run("/usr/bin/meson", "setup", "build", "source", f"--prefix={Path.cwd() / 'prefix'}", "--bindir=tools/bin")
    run("/usr/bin/meson", "install", "-C", "build")
    shutil.rmtree("source")
    Path("prefix").rename("moved prefix")

    write_profile(Path("p"), 2)
    run("env", "PYTHONIOENCODING=ascii", "moved prefix/tools/bin/tern-report", "p")
    assert "graph.cpp:71" in Path("p/report.html").read_text()
    run("moved prefix/tools/bin/tern-scale", "--ranks=1", "--repeat=1", "--launcher=env RANKS={ranks}", "--", FAKE)
    assert Path("scaling/time.pdf").exists()
