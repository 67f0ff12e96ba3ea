"""Each finding appears when its cause is there, in the order of cost, and not otherwise."""

from pathlib import Path

import pytest
from tern_tools.report.comparison import Comparison
from tern_tools.report.findings import findings
from tern_tools.report.outline import CODE_MARK
from tern_tools.report.totals import read_totals
from tern_tools.synthetic import generate
from tools_support import save


def sentences(found):
    return [f"{each.claim} {each.advice}".replace(CODE_MARK, "`") for each in found]


def told(document):
    return sentences(findings(read_totals(save(document, Path("profile")))))


def spending(document, **seconds):
    for rank in document["ranks"]:
        rank["time"] = dict.fromkeys(rank["time"], 0) | seconds
    return document


def test_the_top_array_comes_first_with_its_site_share_and_use():
    first, second, third, last = told(generate(8, 2))
    assert first.startswith("Array `edges`, read at `graph.cpp:71`, is 83% of network bytes")
    assert "6% of what was fetched was used" in first
    assert "invalidation misses" in second
    assert "no work for 12%" in third and "For 12% of the run about one rank was working" in third
    assert last.startswith("A model, not a measurement") and "an error of -8.8%" in last


def test_bytes_that_are_read_again_are_not_more_than_all_used():
    document = generate(4)
    for rank in document["ranks"]:
        rank["accesses"][0]["asked"] = 3 * rank["accesses"][0]["bytes"]
    assert "each fetched byte was asked for 3.0 times" in told(document)[0]


def test_the_reads_and_writes_of_a_site_count_together():
    document = generate(4)
    for rank in document["ranks"]:
        rank["accesses"][2].update(array="edges", site="graph.cpp:71")
    assert told(document)[0].startswith("Array `edges`, read and written at `graph.cpp:71`, is 89% of network bytes")


def test_read_ahead_that_nobody_used_is_told():
    document = generate(4)
    for rank in document["ranks"]:
        rank["cache"].update(bytes_fetched=1000, read_ahead_bytes=900, read_ahead_used=100)
    assert any(each.startswith("80% of the bytes that the cache fetched") for each in told(document))


def test_a_healthy_run_has_nothing_to_mend():
    document = spending(generate(4, 4), user=1.97, idle=0.03)
    document["ranks"][0]["kept_home"] = [{"site": "f", "reason": "why", "forks": 900, "seconds": 0.001}]
    verdict, model = told(document)
    assert verdict.startswith("Nothing stands out") and model.startswith("A model")


@pytest.mark.parametrize("kind, remedy", [("cold", "tern::prefetch"), ("capacity", "128.0 MiB now"),
                                          ("invalidation", "tern::freeze")])
def test_the_kind_of_miss_has_its_remedy(kind, remedy):
    document = generate(4)
    for rank in document["ranks"]:
        rank["cache"] |= {"cold_misses": 1, "capacity_misses": 1, "invalidation_misses": 1, f"{kind}_misses": 98}
    [finding] = [each for each in told(document) if "cache misses" in each]
    assert f"98% of the 400 cache misses are {kind} misses" in finding and remedy in finding


@pytest.mark.parametrize("policy, claim", [("off", "The cache is off"), ("write-through", "The cache writes through")])
def test_a_dear_cache_policy_is_named(policy, claim):
    document = generate(4)
    document["facts"]["settings"]["TERN_CACHE"] = policy
    assert any(each.startswith(claim) and "TERN_CACHE=write-back" in each for each in told(document))


def test_tasks_kept_at_home_come_before_the_idleness_that_they_cause():
    document = spending(generate(2, 2), idle=2)
    document["model"].update(work=2, span=0.001)
    document["ranks"][0]["time"].update(idle=0, user=2)
    document["ranks"][0]["kept_home"] = [{"site": "solve()", "reason": "it points home. Capture values", "forks": 7,
                                          "seconds": 2}]
    kept, idle, uneven, _ = told(document)
    assert "`solve()`" in kept and "7 forks" in kept and kept.endswith("Capture values.")
    assert "no work for 50%" in idle
    assert "rank 0 ran user code for 2.00 s, 2.00× the mean" in uneven


def test_a_long_chain_limits_the_speed_up():
    document = spending(generate(8, 8), user=0.5, idle=1.5)
    document["model"].update(work=4, span=2, error=0.4)
    found = told(document)
    assert "little parallelism" in found[0] and "at most 2.00×" in found[0]
    assert "+40.0%. That is far off" in found[-1]


def test_a_rank_that_serves_everyone_is_named():
    document = generate(8)
    for rank in document["ranks"][:5]:
        for entry in rank["traffic"]:
            entry["target"] = 5
    assert any(each.startswith("Rank 5 is the target of") for each in told(document))


def test_overhead_dropped_events_and_fixed_threads_are_told():
    document = spending(generate(2, 2), user=1, runtime=1) | {"trace": {"events": 1000, "dropped": 2500}}
    document["facts"]["threads_can_move"] = False
    overhead, threads, trace, _ = told(document)
    assert "runtime's own work" in overhead and "50%" in overhead
    assert threads.startswith("Threads could not move") and trace.startswith("The trace dropped 2,500 events")


def test_a_comparison_tells_what_changed():
    after = spending(generate(4), user=1) | {"run_seconds": 1}
    after["facts"]["settings"]["TERN_CACHE_SIZE"] = "65536"
    for rank in after["ranks"]:
        rank["traffic"] = [entry for entry in rank["traffic"] if entry["op"] != "get"]
        rank["accesses"] = [entry for entry in rank["accesses"] if entry["op"] != "get"]
    old, new = read_totals(save(generate(4), Path("before"))), read_totals(save(after, Path("after")))
    time, network, set_up = sentences(Comparison(old, new).findings())
    assert time.startswith("The time fell from 2.00 s to 1.00 s (-50%): 2.00× as fast. Waiting for data fell")
    assert network.startswith("Network bytes fell") and "Array `edges` changed most" in network
    assert "TERN_CACHE_SIZE: `134217728`, then `65536`" in set_up
    [same] = sentences(Comparison(old, old).findings())
    assert same.startswith("The time is about the same")
