import json
import os
from pathlib import Path

import pytest
from tern_tools.scale import cli
from tools_support import FAKE


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Each test has a folder of its own, and none of the caller's settings."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith(("TERN_", "UCX_")):
            monkeypatch.delenv(name)


@pytest.fixture
def scale(monkeypatch):
    """Runs tern-scale on the fake program, and returns its exit status or message. Plots only on demand."""
    def run(*options, args=(), plots=False):
        defaults = ["--launcher", "env RANKS={ranks}", "--repeat=1", "--warmup=0"]
        with monkeypatch.context() as patch:
            if not plots:
                patch.setattr(cli, "write_plots", lambda summary, folder: None)
            try:
                cli.main(options if "--collect" in options else [*defaults, *options, "--", FAKE, *args])
            except SystemExit as ending:
                return ending.code
        return 0
    return run


@pytest.fixture
def calls():
    return lambda: [json.loads(line) for line in Path("calls").read_text().splitlines()]
