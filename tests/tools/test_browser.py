"""The page as headless Chromium lays it out."""

import html
import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from tern_tools.common.wording import printable
from tern_tools.report.cli import main
from tern_tools.synthetic import generate
from tools_support import ODD_NAMES, save, with_odd_names

# The report allows no script, so a second page frames it and looks inside.
INSPECTOR = """<!DOCTYPE html><pre id="found"></pre><script>
function inspect(page) {
  const all = selector => [...page.querySelectorAll(selector)];
  document.getElementById("found").textContent = JSON.stringify({
    headings: all("h2").map(each => each.innerText),
    claims: all(".claim").map(each => each.innerText),
    cells: all("td").map(each => each.innerText),
    image_widths: all("img").map(each => each.naturalWidth),
    foreign: all("script, link, #injected, [src]:not([src^='data:']), [href]:not([href^='#'])").length,
    dead_links: all("nav a").filter(each => !page.querySelector(each.hash)).length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth});
}
</script><iframe src="page.html" width="WIDTH" onload="inspect(this.contentDocument)"></iframe>"""

SECTIONS = ["Traffic", "Time", "Arrays, sites and regions", "Cache", "Histograms", "Timeline", "Model", "Facts"]


def inspect(documents, width):
    main([*(str(save(document, Path(f"p{index}"))) for index, document in enumerate(documents)), "-o", "page.html"])
    Path("inspector.html").write_text(INSPECTOR.replace("WIDTH", str(width)))
    dom = subprocess.run(
        ["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--allow-file-access-from-files",
         *(["--no-sandbox"] if os.geteuid() == 0 else []), f"--user-data-dir={Path('browser').resolve()}",
         "--dump-dom", Path("inspector.html").resolve().as_uri()],
        check=True, capture_output=True, text=True, timeout=120).stdout
    found = json.loads(html.unescape(re.search('<pre id="found">(.*?)</pre>', dom)[1]))
    assert (found["foreign"], found["dead_links"], found["overflow"]) == (0, 0, 0)
    assert all(found["image_widths"])
    return found


@pytest.mark.parametrize("width", [1200, 420])
def test_the_page_opens_with_findings_and_draws_every_chart(width):
    found = inspect([generate(8, 2)], width)
    assert found["headings"] == ["Findings", *SECTIONS] and len(found["image_widths"]) == 5
    assert found["claims"][0].startswith("Array edges, read at graph.cpp:71, is 83% of network bytes")


def test_names_stay_text_in_a_comparison():
    found = inspect([generate(2), with_odd_names()], 1200)
    assert found["headings"] == ["Findings", "Before and after", *SECTIONS] and len(found["image_widths"]) == 10
    assert set(map(printable, ODD_NAMES)) < set(found["cells"])
    assert any(ODD_NAMES[0] in claim for claim in found["claims"])
