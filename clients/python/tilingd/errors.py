"""What the package raises. Each keeps its arguments in `args`, so it can cross processes."""

from __future__ import annotations

from typing import Any


class TilingError(Exception):
    """The base of `Refusal` and `Unreachable`."""


class Refusal(TilingError):
    """The daemon answered with a problem. `code` names the rule, and `detail` is for people."""

    def __init__(self, problem: dict[str, Any]) -> None:
        super().__init__(problem)
        self.problem = problem
        self.code: str = problem["code"]
        self.detail: str = problem.get("detail", "")
        self.status: int | None = problem.get("status")
        self.pointer: str | None = problem.get("pointer")

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}"


class Unreachable(TilingError):
    """No answer of tilingd's came back, so nothing is known about the request."""


class TilingWarning(UserWarning):
    """What the audit says of a plan. `id` is "repaired", "audit_incomplete" or a finding's."""

    def __init__(self, op: str, id: str, message: str) -> None:
        super().__init__(op, id, message)
        self.op, self.id, self.message = op, id, message

    def __str__(self) -> str:
        return f"{self.op}: {self.id}: {self.message}"
