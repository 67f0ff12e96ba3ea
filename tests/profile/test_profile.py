"""Runs programs whose traffic is known, and compares their profiles byte for byte."""

import json
import sys
import tempfile
import unittest
from collections import Counter
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "runtime"))
import jobs  # noqa: E402

EDGES = '="<edges>"\ufffd'
SOURCE = (HERE / "scenarios.cpp").read_text().splitlines()


def line_of(words):
    (number,) = [number for number, line in enumerate(SOURCE, 1) if f"// [{words}]" in line]
    return f"scenarios.cpp:{number}"


def transfers(rank):
    """A rank's gets, puts and atomics by cause, as (messages, bytes, asked)."""
    return {(row["op"], row["region"], row["array"].split("/")[-1], row["site"].split("/")[-1]):
            (row["messages"], row["bytes"], row["asked"])
            for row in rank["accesses"] if row["op"] in ("get", "put", "atomic")}


def totals(rows):
    counted = Counter()
    for row in rows:
        counted.update({(row["op"], "messages"): row["messages"], (row["op"], "bytes"): row["bytes"]})
    return counted


class Profiles(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())) / "new" / "out"

    def start(self, scenario, ranks=2, placement="split", **settings):
        return jobs.run("tests/profile/scenarios", [scenario], ranks, placement,
                        **{"TERN_PROFILE": str(self.folder), **settings})

    def profile(self, *args, **settings):
        """Also checks what holds for every profile."""
        self.done = self.start(*args, **settings)
        self.assertEqual(self.done.returncode, 0, self.done.stderr)
        profile = json.loads((self.folder / "profile.json").read_text())
        self.assertLessEqual({path.name for path in self.folder.iterdir()}, {"profile.json", "trace.json"})
        for rank in profile.get("ranks", []):
            traffic = totals(rank["traffic"])
            self.assertEqual(+traffic, +totals(rank["accesses"]))
            for op, histograms in rank["histograms"].items():
                self.assertEqual(sum(histograms["size"]), traffic[op, "messages"])
            for activity, seconds in rank["time"].items():
                self.assertAlmostEqual(sum(rank["timeline"][activity]), seconds)
        return profile

    def trace(self):
        return json.loads((self.folder / "trace.json").read_text())

    def test_window_traffic_is_exact_inside_a_node_and_across(self):
        for backend in "ucx", "mpi":
            for placement in "shared", "tcp":
                with self.subTest(backend=backend, placement=placement):
                    first, second = self.profile("windows", placement=placement, TERN_BACKEND=backend)["ranks"]
                    self.assertEqual(transfers(first), {("get", "", "", line_of("window get")): (3, 300, 300),
                                                        ("put", "", "", line_of("window put")): (1, 50, 50),
                                                        ("atomic", "", "", line_of("atomic")): (4, 32, 0)})
                    self.assertEqual(totals(first["traffic"])["flush", "messages"], 2)
                    self.assertEqual({row["network"] for row in first["accesses"]}, {placement == "tcp"})
                    self.assertEqual({row["target"] for row in first["traffic"]}, {1})
                    self.assertEqual(first["histograms"]["get"]["size"], [0] * 7 + [3])
                    self.assertEqual(sum(first["histograms"]["get"]["latency"]), 3)
                    self.assertEqual(transfers(second), {})

    def test_heap_traffic_is_exact_by_region_array_and_site(self):
        for backend in "ucx", "mpi":
            with self.subTest(backend=backend):
                profile = self.profile("heap", TERN_BACKEND=backend)
                first = profile["ranks"][0]
                self.assertEqual(transfers(first), {
                    ("get", "bulk", EDGES, line_of("bulk get")): (1, 8000, 8000),
                    ("put", "bulk", line_of("allocation"), line_of("bulk put")): (1, 8000, 8000),
                    ("get", "cached", EDGES, line_of("single get")): (2, 2048, 160),
                    ("put", "cached", EDGES, line_of("scattered put")): (1, 800, 800),
                    ("put", "inner", EDGES, line_of("view")): (1, 800, 800)})
                self.assertEqual(first["cache"], {
                    "hits": 18, "cold_misses": 1, "capacity_misses": 0, "invalidation_misses": 1, "bytes_asked": 160,
                    "bytes_fetched": 2048, "write_backs": 2, "bytes_written_back": 1600, "read_ahead_bytes": 0,
                    "read_ahead_used": 0})
                self.assertEqual([(each["name"], each["calls"]) for each in profile["regions"]],
                                 [("bulk", 1), ("cached", 1), ("inner", 1)])
                self.assertEqual(self.done.stderr.count("tern: wrote"), 1)

    def test_one_node_has_no_heap_traffic(self):
        self.assertEqual(transfers(self.profile("heap", placement="shared")["ranks"][0]), {})

    def test_a_second_pass_misses_only_if_the_cache_is_too_small(self):
        size = 8 << 18
        roomy = self.profile("stream_twice")["ranks"][0]["cache"]
        self.assertEqual((roomy["bytes_asked"], roomy["capacity_misses"], roomy["invalidation_misses"]),
                         (2 * size, 0, 0))
        self.assertEqual(roomy["read_ahead_used"] + 1024 * roomy["cold_misses"], size)
        small = self.profile("stream_twice", TERN_CACHE_SIZE="256KiB")["ranks"][0]["cache"]
        self.assertGreater(small["capacity_misses"], 0)
        self.assertEqual(small["invalidation_misses"], 0)
        self.assertGreaterEqual(small["bytes_fetched"], 2 * size)

    def test_misses_on_new_arrays_are_cold(self):
        cache = self.profile("scratch_arrays")["ranks"][0]["cache"]
        self.assertEqual((cache["cold_misses"], cache["capacity_misses"]), (10, 0))

    def test_timing_a_fork_does_not_hold_its_thread(self):
        self.assertEqual(self.profile("moving")["ranks"][0]["migrations"], 1)

    def test_regions_follow_tasks_and_the_trace_has_an_arrow_for_each_move(self):
        profile = self.profile("stolen_regions", ranks=3, TERN_STRESS="1", TERN_TRACE="1")
        asked = Counter()
        for rank in profile["ranks"]:
            asked.update({key[1]: counts[2] for key, counts in transfers(rank).items() if key[0] == "get"})
        self.assertEqual(set(asked), {"main", "left"})
        self.assertLessEqual(max(asked.values()), 300 * 8)

        events = self.trace()["traceEvents"]
        starts = {event["id"]: event for event in events if event["ph"] == "s"}
        ends = {event["id"]: event for event in events if event["ph"] == "f"}
        self.assertEqual(starts.keys(), ends.keys())
        self.assertTrue(all(starts[n]["ts"] <= ends[n]["ts"] and starts[n]["pid"] != ends[n]["pid"] for n in starts))
        arrows = Counter(event["name"] for event in ends.values())
        self.assertEqual(arrows["migration"], sum(rank["migrations"] for rank in profile["ranks"]))
        self.assertGreater(arrows["migration"], 0)
        self.assertGreaterEqual(arrows["steal"], sum(rank["steals"]["won"] for rank in profile["ranks"]))
        self.assertEqual({event["pid"] for event in events if event["name"] == "left"}, {1, 2, 3})

    def test_the_span_leaves_out_what_could_run_in_parallel(self):
        for ranks in 1, 2:
            with self.subTest(ranks=ranks):
                model = self.profile("phases", ranks=ranks)["model"]
                # Eight leaves of at least 20 ms, in two phases: two of them are on the longest chain, and six are not.
                self.assertGreaterEqual(model["span"], 0.04)
                self.assertGreaterEqual(model["work"] - model["span"], 0.119)
                self.assertEqual(model["speedups"][0], {"ranks": 1, "speedup": 1})

    def test_a_task_that_stays_is_listed_with_its_cost(self):
        (kept,) = self.profile("kept")["ranks"][0]["kept_home"]
        self.assertIn("kept(tern::runtime&)", kept["site"])
        self.assertEqual(kept["forks"], 1)
        self.assertGreaterEqual(kept["seconds"], 0.05)

    def test_a_full_trace_counts_what_it_drops(self):
        trace = self.profile("many_events", ranks=1, TERN_TRACE="1")["trace"]
        self.assertEqual(trace["events"], 1 << 17)
        self.assertGreaterEqual(trace["events"] + trace["dropped"], 300_000)
        self.assertEqual(self.trace()["otherData"]["dropped_events"], trace["dropped"])
        self.profile("phases", ranks=1)
        self.assertFalse((self.folder / "trace.json").exists())

    def test_the_facts_say_what_ran(self):
        facts = self.profile("phases", placement="tcp", TERN_CACHE="off", TERN_KEEP_ASLR="1")["facts"]
        keys = "rank_count", "placement", "backend", "transport", "threads_can_move"
        self.assertEqual([facts[key] for key in keys], [2, "split", "ucx", "tcp/lo", False])
        self.assertEqual((facts["settings"]["TERN_CACHE"], facts["settings"]["UCX_TLS"]), ("off", "tcp,self"))
        facts = self.profile("phases", ranks=4, placement="mixed")["facts"]
        self.assertEqual((facts["node_count"], facts["placement"], facts["threads_can_move"]), (2, "mixed", True))

    def test_times_alone_are_written_quietly(self):
        profile = self.profile("stolen_regions", TERN_PROFILE_DETAIL="time")
        self.assertEqual((profile["detail"], len(profile["runs"]), self.done.stderr), ("time", 1, ""))
        self.assertEqual([(each["name"], each["calls"]) for each in profile["regions"]], [("left", 1), ("main", 2)])
        self.assertNotIn("ranks", profile)

    def test_a_profile_that_could_not_be_kept_stops_the_job_at_its_start(self):
        for settings, words in ({"TERN_PROFILE": "/dev/null/out"}, "TERN_PROFILE is"), \
                               ({"TERN_PROFILE": "", "TERN_TRACE": "1"}, "TERN_TRACE is"):
            done = self.start("phases", **settings)
            self.assertNotEqual(done.returncode, 0)
            self.assertEqual(done.stderr.count(words), 1)


if __name__ == "__main__":
    unittest.main()
