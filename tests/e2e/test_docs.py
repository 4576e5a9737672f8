"""What the manual says, where a program can check it."""

import json
import re
import shlex
import subprocess
from collections import Counter

import pytest
from client_harness import run_program
from harness import ROOT
from operator_table import INDEX, index_of

pytestmark = pytest.mark.once

README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").rglob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere_and_the_readme_to_every_page():
    reached = {README}
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
            target = (page.parent / path).resolve() if path else page
            assert target.exists(), (page, path)
            assert not anchor or anchor in anchors(target), (page, anchor)
            reached |= {target} if page in (README, INDEX) else set()
    assert reached >= set(PAGES)


def test_the_table_of_operators_is_up_to_date(daemon):
    assert INDEX.read_text() == index_of(daemon), "run tests/e2e/operator_table.py"


def test_the_readme_counts_each_group_and_the_chips_with_kernels(daemon):
    ops = daemon.get("/v1/ops")["ops"]
    rows = re.findall(r"^\| \[(\w+)\]\(docs/operators.md#\1\) \| (\d+) ", README.read_text(), re.M)
    assert {group: int(count) for group, count in rows} == Counter(op["group"] for op in ops)
    kernels = {op["name"] for op in ops if op["launches_kernel"]}
    chips = daemon.get("/v1/platforms")["platforms"]
    with_kernels = sum(not kernels.isdisjoint(chip["ops"]) for chip in chips)
    assert f"{with_kernels} of the {len(chips)} built-in chips" in README.read_text()


def test_the_readme_names_the_revisions_that_the_daemon_does(daemon):
    named = re.findall(r"`([a-z-]+)`\s+at\s+([0-9a-f]{7})", README.read_text())
    assert ", ".join(map(" ".join, named)) == daemon.get("/healthz")["reference"]


def test_tilingctl_prints_what_the_pages_show(daemon, monkeypatch):
    monkeypatch.chdir(ROOT)
    text = "".join(page.read_text() for page in PAGES)
    sessions = re.findall(r"^```console\n\$ \S*tilingctl ([^\n]*)\n(.*?)```", text, re.M | re.S)
    assert len(sessions) >= 2
    for line, shown in sessions:
        output = run_program("tilingctl", *shlex.split(line), TILINGD_URL=daemon.url).stdout
        for row in shown.replace("…", "").splitlines():
            assert " ".join(row.split()) in " ".join(output.split()), line


def test_every_curl_line_is_answered(daemon):
    text = "".join(page.read_text() for page in PAGES)
    lines = re.findall(r"^curl .*127\.0\.0\.1:8470.* -d '[^']*'", text, re.M)
    assert len(lines) >= 10
    for line in lines:
        command = line.replace("http://127.0.0.1:8470", daemon.url)
        output = subprocess.run(command, shell=True, check=True, capture_output=True).stdout
        assert "code" not in json.loads(output), line
