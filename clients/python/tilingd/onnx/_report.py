"""The table of plans, and the summary below it."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from ._rows import SHAPE_UNKNOWN, Row, Survey
from ._terminal import printable

HEADINGS = ("node", "count", "op", "shape", "strategy", "cores", "utilisation", "findings")
NUMBER_COLUMNS = ("count", "cores", "utilisation")
NAMES_IN_A_NOTE = 3
MAX_PADDING = 80  # a longer cell shifts its own line, and does not widen every other


def equal_nodes(rows: Iterable[Row]) -> Iterable[list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        operands = tuple((value.elem_type, value.dims) for value in row.node.operands)
        groups[row.node.kind, operands, json.dumps(row.request), row.status].append(row)
    return groups.values()


def urgency(group: list[Row]) -> tuple[int, float]:
    """Plans with findings, the other plans, then failures and the rest."""
    row = group[0]
    if row.answer is None:
        return (2 if row.failed else 3), 0
    return (0 if row.findings else 1), row.answer["explain"]["utilisation"]


def cells(group: list[Row]) -> tuple[str, ...]:
    row = group[0]
    op = row.node.kind.rpartition(".")[2]
    if row.request and row.request["op"] != op:
        op += f" as {row.request['op']}"
    shapes = " ".join(map(str, row.node.operands)) or "?"
    heading = printable(row.node.name), str(len(group)), op, printable(shapes)
    if row.answer is None:
        return (*heading, f"({row.status})", "-", "-", "-")
    return (
        *heading,
        row.answer["strategy"],
        str(row.answer["block_dim"]),
        f"{row.answer['explain']['utilisation']:.0%}",
        ", ".join(row.findings) or "none",
    )


def table(rows: Iterable[Row]) -> Iterator[str]:
    lines = [HEADINGS, *map(cells, sorted(equal_nodes(rows), key=urgency))]
    widths = [min(max(map(len, column)), MAX_PADDING) for column in zip(*lines)]
    for line in lines:
        yield "  ".join(
            cell.rjust(width) if heading in NUMBER_COLUMNS else cell.ljust(width)
            for heading, cell, width in zip(HEADINGS, line, widths)
        ).rstrip()


def notes(rows: Iterable[Row]) -> Iterator[str]:
    """Each once, after the nodes that it is about."""
    names = defaultdict(list)
    for row in rows:
        for note in row.notes:
            names[note].append(row.node.name)
    for note, nodes in names.items():
        more = f" and {len(nodes) - NAMES_IN_A_NOTE} more" if len(nodes) > NAMES_IN_A_NOTE else ""
        yield printable(f"{', '.join(nodes[:NAMES_IN_A_NOTE])}{more}: {''.join(note)}")


def summary(survey: Survey, success: str) -> Iterator[str]:
    """The notes, counts that add up to all the nodes, and counts that add up to all the kernels."""
    rows = survey.rows
    yield from notes(rows)
    outcomes = Counter({success: 0})
    outcomes.update(row.status or success for row in rows)
    if survey.unbound and outcomes[SHAPE_UNKNOWN]:  # the notes may name only some
        yield printable(f"Dims without --dim: {', '.join(survey.unbound)}")
    if survey.without_operator:
        outcomes["no operator"] = sum(survey.without_operator.values())
    yield f"Nodes: {listed([*outcomes.items(), *survey.without_kernel.most_common()])}"
    yield f"Kernels: {outcomes[success]} of {sum(outcomes.values())} {success}"
    if repairs := sum(row.is_repaired for row in rows):
        yield f"Of the plans: {repairs} repaired"
    if missing := survey.without_operator + Counter(row.node.kind for row in rows if row.status):
        yield printable(f"Missing: {listed(missing.most_common())}")


def listed(counts: Iterable[tuple[str, int]]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts)
