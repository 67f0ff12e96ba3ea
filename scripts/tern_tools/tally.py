"""Sums up the JSON log of `meson test` in one line."""

import json
import sys
from collections import Counter
from pathlib import Path


def tally(log: str) -> str:
    results = Counter(json.loads(line)["result"] for line in log.splitlines())
    passed = results["OK"] + results["EXPECTEDFAIL"]
    return f"{passed} passed, {results.total() - passed - results['SKIP']} failed"


if __name__ == "__main__":
    print(tally(Path(sys.argv[1]).read_text()))
