"""What tern-scale runs, and the figures that it makes of the times."""

from pathlib import Path

import pytest
from tools_support import FAKE, ODD_NAMES, rows


def column(key, table="summary"):
    return [row[key] for row in rows(f"scaling/{table}.csv")]


def numbers(key):
    return [float(cell) if cell else None for cell in column(key)]


def test_strong_scaling_is_relative_to_the_fewest_ranks(scale, capsys):
    assert scale("--ranks=8,2,4", plots=True) == 0
    assert numbers("median_seconds") == [5, 3, 2]
    assert numbers("speedup") == pytest.approx([1, 5 / 3, 2.5])
    assert numbers("efficiency") == pytest.approx([1, 5 / 6, 0.625])
    assert "Speed-up relative to 2 ranks" in capsys.readouterr().out
    assert {"fact": "transport", "value": "shared memory"} in rows("scaling/facts.csv")
    for name in ("time", "speedup", "efficiency"):
        assert Path(f"scaling/{name}.png").read_bytes().startswith(b"\x89PNG")
        assert Path(f"scaling/{name}.pdf").read_bytes().startswith(b"%PDF")


def test_repetitions_interleave_and_warm_ups_are_not_timed(scale, calls):
    assert scale("--ranks=1,2", "--warmup=1", "--repeat=3", args=['noise={"1": 100, "3": 30, "7": 1}']) == 0
    assert [call["ranks"] for call in calls()] == [1, 2] * 4
    assert [numbers(key)[0] for key in ("median_seconds", "least_seconds", "most_seconds")] == [10, 9, 39]


def test_a_region_is_timed(scale):
    assert scale("--ranks=1,4", "--region=timed") == 0
    assert numbers("speedup") == [1, 4] and column("clock") == ["region timed"] * 2


@pytest.mark.parametrize("options, sizes", [(["--weak=10"], [10, 40]), (["--weak=10", "--dimensions=2"], [10, 20]),
                                            (["--sizes=32,30"], [30, 32])])
def test_weak_scaling_grows_the_size(scale, calls, options, sizes):
    assert scale("--ranks=4,1", *options, args=["work={size}"]) == 0
    assert [call["args"] for call in calls()] == [[f"work={size}"] for size in sizes]
    efficiency = (1 + sizes[0]) / (1 + sizes[1] / 4)
    assert numbers("efficiency") == pytest.approx([1, efficiency])
    assert numbers("speedup") == pytest.approx([1, 4 * efficiency])


def test_settings_give_every_combination(scale, calls):
    assert scale("--ranks=2", "--set", 'TERN_CACHE=off,"a,b"', "--set", "work=2,4", args=["work={work}"]) == 0
    assert [call["cache"] for call in calls()] == column("TERN_CACHE") == ["off", "off", "a,b", "a,b"]
    assert numbers("median_seconds") == [3, 4, 2, 3]


def test_the_serial_baseline_is_the_time_that_it_prints(scale, calls):
    assert scale("--ranks=2,8", "--set=TERN_CACHE=on,off", "--serial", f"""'{FAKE}' 'print={{"seconds": 6}}'""") == 0
    assert len(calls()) == 5 and column("ranks")[0] == "serial" and column("clock")[0] == 'printed "seconds"'
    assert numbers("speedup") == [None, 1.2, 1, 3, 2] and numbers("efficiency") == [None, 0.6, 0.5, 0.375, 0.25]


def test_a_silent_baseline_has_its_wall_time(scale):
    assert scale("--ranks=1", "--serial=true") == 0
    assert column("clock")[0] == "wall time" and column("seconds", "runs")[0] == column("wall_seconds", "runs")[0]


def test_a_failed_baseline_gives_no_speed_up(scale, capsys):
    assert "1 of 2 runs failed" in scale("--ranks=1", "--serial", f"""'{FAKE}' 'print={{"seconds": "6"}}'""")
    assert numbers("speedup") == [None, None] and "not a number above 0" in capsys.readouterr().out


@pytest.mark.parametrize("options, args, problem", [
    ([], ["fail=2"], r"exit status 1: out of luck\x1b[31m"),
    ([], ["mute=2"], "it wrote no profile"),
    (["--launcher=env RANKS=1 IGNORED={ranks}"], [], "it ran on 1 rank, not 2")])
def test_a_failed_run_is_shown(scale, capsys, options, args, problem):
    assert scale("--ranks=1,2", *options, args=args) == "tern-scale: 1 of 2 runs failed"
    assert column("status", "runs") == ["ok", "failed"] and column("failed_runs") == ["0", "1"]
    assert f"FAILED ranks=2, repetition 1: {problem}" in capsys.readouterr().out


def test_a_sweep_without_a_time_still_has_its_plots(scale):
    assert "2 of 2 runs failed" in scale("--ranks=1,2", "--region=typo", plots=True)
    assert column("problem", "runs")[0] == "it has no region typo (its regions: timed)"
    assert Path("scaling/speedup.png").exists()


@pytest.mark.filterwarnings("ignore:Glyph")
def test_odd_words_reach_the_program_and_stay_text(scale, calls, capsys):
    args = [r"$\frac{$", "--", "", "{unknown}", "$(touch ran); *", *ODD_NAMES]
    assert scale("--ranks=1", "--set", "TERN_CACHE==1+1,$\\frac{$,\x1b[2J", args=args, plots=True) == 0
    assert calls()[0]["args"] == args and not Path("ran").exists()
    assert column("TERN_CACHE") == ["'=1+1", r"$\frac{$", r"\x1b[2J"] and "\x1b" not in capsys.readouterr().out


@pytest.mark.parametrize("options, message", [
    ([], "give --ranks"), (["--ranks=1,0"], "'0' is not a whole number"), (["--ranks=2,2"], "twice"),
    (["--ranks=1", "--weak=4"], "needs both {size}"), (["--ranks=1", "--sizes=1,2"], "one size for each"),
    (["--ranks=1", "--launcher=srun"], "needs {ranks}"), (["--ranks=1", "--set=TERN_PROFILE=a"], "itself"),
    (["--ranks=1", "--timeout=nan"], "above 0")])
def test_a_wrong_command_line_is_refused(scale, capsys, options, message):
    assert scale(*options) == 2
    assert message in capsys.readouterr().err and not Path("scaling").exists()


def test_a_missing_program_is_refused_before_anything_runs(scale):
    assert "cannot run ./absent" in scale("--ranks=1", "--serial=./absent")
    assert "no launcher ./absent" in scale("--ranks=1", "--launcher=./absent {ranks}")
    assert not Path("scaling").exists()
