"""Both tools on the examples, which holds the profiler and its readers to one format."""

import json
import shlex
from pathlib import Path

import pytest
from tern_tools.launch import BUILD_DIR, MPIEXEC, PLACEMENTS, Job
from tern_tools.report import cli as report
from tern_tools.scale import cli as scale
from tools_support import rows

CILKSORT = ("examples/cilksort", ["-n", "1000000"])
UTS_MEM = ("examples/uts_mem", ["-d", "7"])


def profile(name, example, ranks, **settings):
    program, args = example
    Job(program, [*args, "--json"], ranks, {"TERN_PROFILE": str(Path(name).resolve()), **settings}).report()
    return json.loads(Path(name, "profile.json").read_text())


@pytest.mark.parametrize("example", [CILKSORT, UTS_MEM], ids=["cilksort", "uts_mem"])
def test_a_report_accounts_for_every_network_byte(example):
    document = profile("p", example, 2, **PLACEMENTS["split"], TERN_STRESS="1")
    report.main(["p"])
    report.main(["p", "--format=csv", "--output=csv"])
    sent = sum(entry["bytes"] for rank in document["ranks"] for entry in rank["traffic"]
               if entry["target"] != rank["rank"])
    for table in ("operations", "regions"):
        assert sum(int(row["network_bytes"]) for row in rows(f"csv/{table}.csv")) == sent > 0
    assert any(f"{Path(example[0]).name}.cpp:" in row["site"] for row in rows("csv/sites.csv"))
    assert "<td class=\"name\">timed</td>" in Path("p/report.html").read_text()


def test_one_rank_is_compared_with_two():
    profile("one", CILKSORT, 1)
    profile("two", CILKSORT, 2, TERN_TRACE="1")
    report.main(["one", "two"])
    page = Path("two/comparison.html").read_text()
    assert "Ranks: <code>1</code>, then <code>2</code>" in page and "No global data crossed the network" in page


def test_a_sweep_times_the_region_against_the_serial_version(monkeypatch):
    monkeypatch.setenv("UCX_NET_DEVICES", "lo")
    command = [str(BUILD_DIR / "examples/fib"), "-n", "25", "--json"]
    scale.main(["--ranks=1,2", "--repeat=1", "--warmup=0", "--timeout=120", "--region=timed",
                "--set=TERN_BACKEND=mpi,ucx", "--serial", shlex.join([*command, "--serial"]),
                "--launcher", f"{shlex.join(MPIEXEC)} -n {{ranks}}", "--", *command])
    serial, *parallel = rows("scaling/summary.csv")
    assert float(serial["median_seconds"]) == json.loads(Path("scaling/runs/0001/stdout.txt").read_text())["seconds"]
    assert [(row["ranks"], row["backend"]) for row in parallel] == [
        ("1", "mpi"), ("1", "ucx"), ("2", "mpi"), ("2", "ucx")]
    assert all(row["clock"] == "region timed" and float(row["speedup"]) > 0 for row in parallel)
    with pytest.raises(SystemExit, match="holds only times"):
        report.main(["scaling/runs/0002"])
