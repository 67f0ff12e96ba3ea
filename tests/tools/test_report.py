"""tern-report's reader, its sums, and its text and CSV."""

import json
from pathlib import Path

import pytest
from tern_tools.report.cli import main
from tern_tools.report.totals import read_totals
from tern_tools.synthetic import generate, write_profile
from tools_support import rows, save, with_odd_names

GOOD = json.dumps(generate(2))


def test_csv_holds_the_exact_sums():
    document = generate(6, 2)
    main([str(save(document, Path("p"))), "--format=csv"])
    entries = [(rank["rank"], entry) for rank in document["ranks"] for entry in rank["traffic"]]
    for row in rows("p/report-csv/operations.csv"):
        for key, crossed in (("network_bytes", True), ("bytes_inside_nodes", False)):
            assert int(row[key]) == sum(entry["bytes"] for source, entry in entries if entry["op"] == row["op"]
                                        and (source // 2 != entry["target"] // 2) == crossed)
    pairs = {(int(row["source_rank"]), int(row["target_rank"])): int(row["bytes"])
             for row in rows("p/report-csv/pairs.csv")}
    assert pairs[1, 3] == sum(entry["bytes"] for source, entry in entries if (source, entry["target"]) == (1, 3))
    edges = rows("p/report-csv/arrays.csv")[0]
    assert (edges["array"], int(edges["bytes_fetched"])) == (
        "edges", sum(rank["accesses"][0]["bytes"] for rank in document["ranks"]))


def test_timelines_of_different_steps_line_up():
    document = generate(2)
    for rank, step, user in zip(document["ranks"], (0.5, 1.0), ([0.5, 0.25, 0.125], [1.0, 0.5])):
        rank["timeline"] = dict.fromkeys(rank["timeline"], []) | {"step": step, "user": user}
    timeline = read_totals(save(document, Path("p"))).timeline
    assert timeline.step == 1 and timeline.seconds[:, 0].tolist() == [[0.75, 0.125], [1.0, 0.5]]


@pytest.mark.parametrize("ranks, ranks_per_node, unit, side", [
    (64, 8, "rank", 64), (65, 8, "node", 9), (130, 130, "group of 2 ranks", 65)])
def test_the_heat_map_goes_by_node_past_64_ranks(ranks, ranks_per_node, unit, side):
    document = generate(ranks, ranks_per_node)
    run = read_totals(save(document, Path("p")))
    assert (run.grouping.unit, run.traffic.cells.shape) == (unit, (side, side))
    assert run.traffic.cells.sum() == sum(entry["bytes"] for rank in document["ranks"] for entry in rank["traffic"])


def test_a_thousand_nodes_give_a_small_page():
    write_profile(Path("p"), 1024)
    main(["p"])
    page = Path("p/report.html").read_bytes()
    assert len(page) < 2**20 and b"group of 8 nodes" in page


def test_the_generator_writes_what_it_returns():
    write_profile(Path("p"), 9, 2, dense=True)
    document = json.loads(Path("p/profile.json").read_text())
    assert document == generate(9, 2, dense=True)
    assert {entry["target"] for entry in document["ranks"][0]["traffic"]} == set(range(1, 9))


def test_one_rank_without_traffic_gives_a_page():
    main([str(save(generate(1), Path("p")))])
    page = Path("p/report.html").read_text()
    for words in ("Nothing stands out", "No bytes passed between ranks", "The cache was not used", "1 rank on 1 node"):
        assert words in page


def test_a_program_without_a_run_gives_a_page():
    document = generate(1) | {"runs": [], "run_seconds": 0, "regions": []}
    document["model"] = {"work": 0, "span": 0, "predicted_seconds": 0, "error": 0, "speedups": []}
    [rank] = document["ranks"]
    rank.update(time=dict.fromkeys(rank["time"], 0), timeline=dict.fromkeys(rank["timeline"], []) | {"step": 0})
    main([str(save(document, Path("p"))), str(save(generate(1), Path("q")))])
    assert "nothing to explain" in Path("q/comparison.html").read_text()


def test_names_stay_text_in_a_terminal_and_a_spreadsheet(capsys):
    folder = str(save(with_odd_names(), Path("p")))
    other = str(save(generate(2), Path("q")))
    main([other, folder, "--format=text"])
    main([other, folder, "--format=csv", "-o", "out"])
    text = capsys.readouterr().out
    assert text.replace("\n", "").isprintable() and r"\x1b[2Jred\r\n\x9b\u202e" in text
    assert {"'=1+1", "'+1", "'-1", "'@SUM(A1)", "\"a\" & 'b'"} < {row["array"] for row in rows("out/after_arrays.csv")}
    for cell in (cell for path in Path("out").iterdir() for row in rows(path) for cell in row.values()):
        assert cell.isprintable()
        assert not cell.startswith(("=", "+", "-", "@")) or float(cell) < 0


@pytest.mark.parametrize("content, message", [
    (None, "there is no profile at p/profile.json"),
    ("", "cut off"),
    (GOOD[:len(GOOD) // 2], "cut off"),
    ("<html>", "not a Tern profile"),
    ("[1]", "not a Tern profile"),
    ('{"traffic": 1}', "not a Tern profile"),
    ('{"format": "tern-profile", "version": 2, "ranks": [{"traffic": [[1]]}]}', "newer than this tool"),
    (GOOD.replace('"full"', '"time"'), "holds only times"),
    (GOOD.replace('"hits"', '"hats"'), "damaged: 'hits' is missing"),
    (GOOD.replace('"target": 1', '"target": 2'), "damaged: the traffic of rank 0"),
    (GOOD.replace('"rank_count": 2', '"rank_count": 3'), "lists 2 of 3 ranks"),
    (GOOD.replace('"run_seconds": 2.0', '"run_seconds": NaN'), "damaged: nan is not a number"),
], ids=lambda value: str(value)[:24])
def test_a_bad_profile_gets_a_message(content, message):
    Path("p").mkdir()
    if content is not None:
        Path("p/profile.json").write_text(content)
    with pytest.raises(SystemExit, match=message):
        main(["p"])
    assert not Path("p/report.html").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_profile_saved_by_an_editor_reads_the_same(encoding, capsys):
    main([str(save(generate(2), Path("p"))), "--format=text"])
    expected = capsys.readouterr().out
    Path("edited.json").write_text(json.dumps(generate(2) | {"later": 1}, indent=1), encoding, newline="\r\n")
    main(["edited.json", "--format=text"])
    assert capsys.readouterr().out == expected
