"""What becomes of each node, and how that is printed."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from ..client import Answer, Client
from ..errors import Refusal
from ._mapping import MAPPINGS, NoMatch, Request
from ._terminal import printable
from ._values import Node

HEADINGS = ("node", "op", "shape", "strategy", "cores", "utilisation", "findings")
NUMBER_COLUMNS = ("cores", "utilisation")
NAMES_IN_A_NOTE = 3


@dataclass
class Row:
    """A node of a kind that we have an operator for."""

    node: Node
    request: Request | None = None
    answer: Answer | None = None
    status: str = ""  # in place of a strategy
    failed: bool = False
    notes: list[str] = field(default_factory=list)

    @property
    def findings(self) -> list[str]:
        if self.answer is None:
            return []
        ids = [finding["id"] for finding in self.answer["findings"]]
        if self.is_repaired:
            ids.append(f"(repaired: {', '.join(self.answer['repaired']) or 'audit incomplete'})")
        return ids if self.answer.get("audit_complete", True) else [*ids, "(audit incomplete)"]

    @property
    def is_repaired(self) -> bool:
        return self.answer is not None and "repaired" in self.answer


def make_row(node: Node, common: Request, *, resized: bool) -> Row:
    """A model that the user has `resized` is expected to store shapes from other sizes."""
    unknown = [value for value in node.inputs if value and not value.is_known]
    if unknown:
        gaps = sorted({gap for value in unknown for gap in value.gaps})
        notes = [f"shape unknown, because {gap}" for gap in gaps]
        return Row(node, status="shape unknown", failed=True, notes=notes)
    doubts = sorted({doubt for value in node.inputs if value for doubt in value.doubts})
    if doubts and not resized:
        notes = [f"shape disputed: {doubt}; correct or remove what is stored" for doubt in doubts]
        return Row(node, status="shape disputed", failed=True, notes=notes)
    notes = [f"check the shape: {doubt}" for doubt in doubts]
    try:
        return Row(node, {**MAPPINGS[node.kind](node), **common}, notes=notes)
    except NoMatch as error:
        return Row(node, status="no match", notes=[f"{node.kind} has no match: {error}"])


def plan(rows: Iterable[Row], client: Client) -> None:
    """Asks once for each distinct request; a model repeats its layers."""
    alike = defaultdict(list)
    for row in rows:
        if row.request is not None:
            alike[json.dumps(row.request)].append(row)
    for request, group in alike.items():
        try:
            answer = client.explain({"policy": "reference", **json.loads(request)})
        except Refusal as refusal:
            if refusal.status not in (400, 422) or refusal.code == "unknown_platform":
                raise  # no fault of the node's
            for row in group:
                row.status, row.failed, row.notes = "refused", True, [*row.notes, str(refusal)]
        else:
            notes = [f"{each['id']}: {each['message']}" for each in answer["findings"]]
            for row in group:
                row.answer, row.notes = answer, [*row.notes, *notes]


def cells(row: Row) -> tuple[str, ...]:
    op = row.node.kind.rpartition(".")[2]
    if row.request and row.request["op"] != op:
        op += f" as {row.request['op']}"
    heading = printable(row.node.name), op, printable(str(row.node.input(0) or "?"))
    if row.answer is None:
        return (*heading, f"({row.status})", "-", "-", "-")
    return (
        *heading,
        row.answer["strategy"],
        str(row.answer["block_dim"]),
        f"{row.answer['explain']['utilisation']:.0%}",
        ", ".join(row.findings) or "none",
    )


def table(rows: Sequence[Row]) -> Iterator[str]:
    lines = [HEADINGS, *map(cells, rows)]
    widths = [max(map(len, column)) for column in zip(*lines)]
    for line in lines:
        yield "  ".join(
            cell.rjust(width) if heading in NUMBER_COLUMNS else cell.ljust(width)
            for heading, cell, width in zip(HEADINGS, line, widths)
        ).rstrip()


def summary(rows: Sequence[Row], others: Counter[str], success: str) -> Iterator[str]:
    """Each note once, and counts that add up to all the nodes."""
    names = defaultdict(list)
    for row in rows:
        for note in row.notes:
            names[note].append(row.node.name)
    for note, nodes in names.items():
        more = f" and {len(nodes) - NAMES_IN_A_NOTE} more" if len(nodes) > NAMES_IN_A_NOTE else ""
        yield printable(f"{', '.join(nodes[:NAMES_IN_A_NOTE])}{more}: {note}")
    counts = Counter({success: 0})
    counts.update(row.status or success for row in rows)
    counts["other"] = sum(others.values())
    yield f"Nodes: {listed(counts.items())}"
    if repairs := sum(row.is_repaired for row in rows):
        yield f"Of the plans: {repairs} repaired"
    if others:
        yield printable(f"Other nodes, which have no operator here: {listed(others.most_common())}")


def listed(counts: Iterable[tuple[str, int]]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts)
