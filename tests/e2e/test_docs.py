"""What the manual says, where a program can check it."""

import json
import re
import subprocess

import pytest
from harness import ROOT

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
            reached |= {target} if page == README else set()
    assert reached >= set(PAGES)


def test_the_readmes_table_has_each_operators_families(daemon):
    table = re.search(r"^\| operator .*?\n\n", README.read_text(), re.M | re.S).group()
    heading, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]]
                         for line in table.strip().splitlines())
    shown = {}
    for name, *marks, others in rows:
        families = {family for family, mark in zip(heading[1:], marks) if mark}
        shown[re.match(r"\[(\w+)", name).group(1)] = families | {*re.findall(r"[A-Z]\w+", others)}
    assert shown == {op["name"]: set(op["families"]) for op in daemon.get("/v1/ops")["ops"]}


def test_every_curl_line_is_answered(daemon):
    text = "".join(page.read_text() for page in PAGES)
    lines = re.findall(r"^curl .*127\.0\.0\.1:8470.* -d '[^']*'", text, re.M)
    assert len(lines) >= 10
    for line in lines:
        command = line.replace("http://127.0.0.1:8470", daemon.url)
        output = subprocess.run(command, shell=True, check=True, capture_output=True).stdout
        assert "code" not in json.loads(output), line
