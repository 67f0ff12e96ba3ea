"""What the tests of tern-report and tern-scale share."""

import csv
import json
from pathlib import Path

from tern_tools.synthetic import generate

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"
FAKE = str(Path(__file__).with_name("fake_program.py"))

ODD_NAMES = ["<img src=x id=injected>", "\"a\" & 'b'", r"$\frac{$ {{ 7 * 7 }}", "=1+1", "+1", "-1", "@SUM(A1)",
             "\x1b[2Jred\r\n\x9b\u202e", "名前`x`"]


def save(document, folder):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "profile.json").write_text(json.dumps(document))
    return folder


def rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def with_odd_names():
    """Has each odd name as an array, site, region, fork site, host, setting and argument."""
    document = generate(len(ODD_NAMES))
    for rank, name in zip(document["ranks"], ODD_NAMES):
        rank["host"] = name
        rank["accesses"][0].update(array=name, site=name, region=name)
        rank["kept_home"] = [{"site": name, "reason": name, "forks": 1, "seconds": 1.0}]
        document["regions"].append({"name": name, "calls": 1, "seconds": 0.1})
        document["facts"]["settings"][name] = name
    document["facts"].update(command=ODD_NAMES, hosts=ODD_NAMES, transport=ODD_NAMES[0])
    return document
