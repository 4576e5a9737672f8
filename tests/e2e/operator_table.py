"""Writes docs/operators.md from /v1/ops. Run it after adding an operator; test_docs.py compares."""

import re
from itertools import groupby
from pathlib import Path
from typing import Any

from harness import ROOT, Daemon

INDEX = ROOT / "docs" / "operators.md"
COLUMNS = ["Ascend310P", "Ascend910B", "Ascend910_93", "Ascend950"]
OPENING = """# Operators

Kernels exist per *family* of chips, and `tilingctl platforms` gives each chip's. A blank means that
tilingd has no tiling there; the vendor may still have a kernel. Each page says what is not covered.
`tilingctl ops NAME` gives an operator's inputs and attrs, and an example.
The [queries](#queries) launch no kernel: they give numbers for a kernel that you write.

<!-- Written by tests/e2e/operator_table.py. -->
"""


def page_of(name: str) -> Path:
    """The page with the operator in its title, or else the one that names it most often."""
    def weight(page: Path) -> tuple[bool, int]:
        text = page.read_text()
        return name in re.findall(r"\w+", text.partition("\n")[0]), len(
            re.findall(rf"\b{name}\b", text))

    best = max(sorted(INDEX.with_suffix("").glob("*.md")), key=weight)
    assert weight(best)[1] > 0, f"no page names {name}"
    return best


def row_of(op: dict[str, Any]) -> str:
    link = f"[{op['name']}](operators/{page_of(op['name']).name})"
    marks = ["✓" if family in op["families"] else "" for family in COLUMNS]
    others = ", ".join(family for family in op["families"] if family not in COLUMNS)
    cells = [link, *marks, others if op["needs_platform"] else "needs no chip"]
    return "|" + "|".join(f" {cell} " if cell else " " for cell in cells) + "|\n"


def index_of(daemon: Daemon) -> str:
    text = OPENING
    ops = sorted(daemon.get("/v1/ops")["ops"], key=lambda op: op["group"])
    for group, members in groupby(ops, lambda op: op["group"]):
        text += f"\n## {group}\n\n| operator | {' | '.join(COLUMNS)} | other families |\n"
        text += "|---|" + ":-:|" * len(COLUMNS) + "---|\n" + "".join(map(row_of, members))
    return text


if __name__ == "__main__":
    with Daemon() as running:
        INDEX.write_text(index_of(running))
