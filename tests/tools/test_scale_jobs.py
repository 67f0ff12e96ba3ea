"""tern-scale's timeouts, interruptions and batch files."""

import json
import os
import select
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from tools_support import FAKE, ODD_NAMES, SCRIPTS, rows

PATIENCE = 60
STUCK = "sh -c 'exec sleep 120' {ranks}"  # a launcher that never starts its program


def statuses():
    return [row["status"] for row in rows("scaling/runs.csv")]


def next_byte(pipe):
    assert select.select([pipe], [], [], PATIENCE)[0]
    return os.read(pipe, 1)


def submit(name):
    subprocess.run(["bash", Path(f"scaling/{name}.sbatch").resolve()], cwd="/", check=True, timeout=PATIENCE)


def test_a_run_that_hangs_times_out_and_the_sweep_goes_on(scale):
    assert "2 of 2 runs failed" in scale("--ranks=1,2", "--timeout=0.1", "--launcher", STUCK)
    assert all(row["problem"].startswith("timed out after") for row in rows("scaling/runs.csv"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_sweep_leaves_no_process_and_resumes(scale, calls, number):
    os.mkfifo("alive")
    pipe = os.open("alive", os.O_RDONLY | os.O_NONBLOCK)
    command = ["env", "--default-signal", SCRIPTS / "tern-scale", "--launcher", "env RANKS={ranks}", "--repeat=1",
               "--warmup=0", "--ranks=1,2,4", "--", FAKE, "hang=2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as tool:
        try:
            assert next_byte(pipe) == b"!"
            assert "another tern-scale is running" in scale("--ranks=1,2,4", args=["hang=2"])
        finally:
            tool.send_signal(number)
        assert "The same command resumes" in tool.communicate(timeout=PATIENCE)[1] and tool.returncode == 130
    assert next_byte(pipe) == b""
    os.close(pipe)

    assert "2 of 3 runs not run" in scale("--collect", "scaling")
    assert scale("--ranks=1,2,4", args=["hang=2"]) == 0
    assert [call["ranks"] for call in calls()] == [1, 2, 2, 4] and statuses() == ["ok"] * 3


def test_a_failure_outlasts_resuming(scale, calls):
    for _ in range(2):
        assert "1 of 2 runs failed" in scale("--ranks=1", "--warmup=1", args=["fail=1"])
    assert len(calls()) == 2
    shutil.rmtree("scaling/runs/0001")
    assert scale("--ranks=1", "--warmup=1", args=["fail=1"]) == 0


def test_another_sweep_is_refused(scale, calls, monkeypatch):
    baseline = Path("baseline")
    baseline.write_text("#!/bin/sh\n")
    baseline.chmod(0o755)
    options = ["--ranks=1", "--serial=./baseline"]
    assert scale(*options) == 0
    assert "differs in: command)" in scale(*options, args=["work=1"])
    baseline.write_text("#!/bin/sh\n# rebuilt\n")
    monkeypatch.setenv("TERN_CACHE", "off")
    assert "differs in: environment, programs)" in scale(*options)
    assert "not empty" in scale(*options, "--output=.")
    assert len(calls()) == 1


def test_a_sweep_saved_by_an_editor_reads_the_same(scale):
    assert scale("--ranks=1", "--set=TERN_CACHE=on,off", "--set=work=2,4", args=["work={work}"]) == 0
    expected, path = rows("scaling/summary.csv"), Path("scaling/sweep.json")
    sweep = json.loads(path.read_text())
    sweep["settings"] = dict(reversed(sweep["settings"].items()))
    path.write_text(json.dumps(sweep, indent=1), "utf-8-sig", newline="\r\n")
    assert scale("--collect", "scaling") == 0 and rows("scaling/summary.csv") == expected


def test_damaged_records_get_a_message(scale):
    assert "there is no sweep" in scale("--collect", "scaling")
    assert scale("--ranks=1") == 0
    Path("scaling/runs/0001/outcome.json").write_text('{"status": 0')
    assert "1 of 1 runs failed" in scale("--collect", "scaling")
    assert "outcome.json is damaged" in rows("scaling/runs.csv")[0]["problem"]
    Path("scaling/sweep.json").write_text("{}")
    assert "sweep.json is damaged" in scale("--collect", "scaling")


def test_batch_files_run_later_and_are_collected(scale, calls, monkeypatch):
    srun = Path("srun")
    srun.write_text('#!/bin/sh\nexport RANKS=$2\nshift 2\nexec "$@"\n')
    srun.chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path.cwd()}:{os.environ['PATH']}")
    monkeypatch.setenv("TERN_CACHE", "it's $on")
    args = ["fail=4", "$(touch ran); *", "--", "", *ODD_NAMES]
    assert scale("--ranks=1,8", "--repeat=2", "--serial=true", "--sbatch", "--launcher=srun -n {ranks}",
                 "--ranks-per-node=3", "--sbatch-option=--partition=short", args=args) == 0
    monkeypatch.setenv("TERN_CACHE", "off")
    assert not Path("calls").exists()
    assert {"#SBATCH --nodes=3", "#SBATCH --ntasks=8", "#SBATCH --partition=short"} < set(
        Path("scaling/ranks-8.sbatch").read_text().splitlines())

    submit("ranks-1")
    assert "4 of 6 runs not run" in scale("--collect", "scaling")
    for name in ("ranks-1", "ranks-8", "serial"):
        submit(name)
    assert scale("--collect", "scaling") == "tern-scale: 1 of 6 runs failed"
    assert statuses() == ["ok"] * 5 + ["failed"]
    assert calls() == [{"ranks": ranks, "args": args, "cache": "it's $on"} for ranks in (1, 1, 8, 8)]
    assert [row["median_seconds"] for row in rows("scaling/summary.csv")][1:] == ["9.0", "2.0"]


def test_a_batch_run_times_out(scale):
    assert scale("--ranks=1", "--timeout=0.1", "--sbatch", "--launcher", STUCK) == 0
    submit("ranks-1")
    assert "1 of 1 runs failed" in scale("--collect", "scaling")
    assert rows("scaling/runs.csv")[0]["problem"].startswith("timed out after")
