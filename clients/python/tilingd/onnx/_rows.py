"""What becomes of each node: its request, its plan, or the reason that it has none."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..client import Answer, Client
from ..errors import Refusal
from ._kernels import writes_nothing
from ._mapping import MAPPINGS, NoMatch, Request
from ._values import Node, some_reasons

# A sound node that the chip has no open tiling for is a missing kernel, not a fault of the model.
NOT_COVERED = ("unsupported_platform", "platform_not_covered", "variant_not_covered")
SHAPE_UNKNOWN = "shape unknown"
EMPTY = "empty"

Note = tuple[str, ...]  # a line in parts, so that rows share the text that names a cause


@dataclass
class Row:
    """A node that launches a kernel, of a kind that we have an operator for."""

    node: Node
    request: Request | None = None
    answer: Answer | None = None
    status: str = ""  # in place of a strategy
    failed: bool = False
    notes: list[Note] = field(default_factory=list)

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

    @property
    def is_skipped(self) -> bool:
        """A few operators plan an empty tensor. With the others, a caller skips the launch."""
        return bool(self.status) and not self.failed and writes_nothing(self.node)


@dataclass
class Survey:
    """Each node of a model is in one of the first three."""

    rows: list[Row] = field(default_factory=list)
    without_operator: Counter[str] = field(default_factory=Counter)  # by kind
    without_kernel: Counter[str] = field(default_factory=Counter)  # by reason
    unbound: list[str] = field(default_factory=list)  # the symbolic dims of its inputs

    def drop_skipped_rows(self) -> None:
        self.without_kernel.update(EMPTY for row in self.rows if row.is_skipped)
        self.rows = [row for row in self.rows if not row.is_skipped]


def make_row(node: Node, common: Request, *, resized: bool) -> Row:
    """A model that the user has `resized` is expected to store shapes from other sizes."""
    unknown = [value for value in node.operands if not value.is_known]
    if unknown:
        gaps = sorted(some_reasons(value.gaps for value in unknown))
        return Row(node, status=SHAPE_UNKNOWN, failed=True,
                   notes=[("shape unknown, because ", gap) for gap in gaps])
    doubts = sorted(some_reasons(value.doubts for value in node.inputs if value))
    if doubts and not resized:
        advice = "; correct or remove what is stored"
        return Row(node, status="shape disputed", failed=True,
                   notes=[("shape disputed: ", doubt, advice) for doubt in doubts])
    notes: list[Note] = [("check the shape: ", doubt) for doubt in doubts]
    try:
        return Row(node, {**MAPPINGS[node.kind](node), **common}, notes=notes)
    except NoMatch as error:
        return Row(node, status="no match", notes=[(node.kind, " has no match: ", str(error))])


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
                needs_no_plan = refusal.code == "empty_tensor" and writes_nothing(row.node)
                row.failed = refusal.code not in NOT_COVERED and not needs_no_plan
                row.status = "refused" if row.failed else "not covered"
                row.notes.append((str(refusal),))
        else:
            notes = [(each["id"], ": ", each["message"]) for each in answer["findings"]]
            for row in group:
                row.answer, row.notes = answer, [*row.notes, *notes]
