"""A drop-in for CANN's do_op_tiling: a script changes its import and sets $TILINGD_URL.

As in CANN, the chip and the settings belong to the whole process. Nothing here names an operator;
the daemon's schemas say which there are and which of their inputs are constants.
"""

from __future__ import annotations

import dataclasses
import functools
import os
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ._cann_request import attr_list, input_tensors, limited, output_tensors, refusal
from .client import Answer, Client
from .errors import Refusal, TilingError, TilingWarning

__all__ = ["TilingWarning", "configure", "do_op_tiling", "set_current_compile_soc_info"]

_CHIP_ALIASES = {"Ascend910": "Ascend910A"}
# Not unsafe_plan: the fallback would give the very plan that was refused.
_NOT_COVERED = ("unknown_op", "unknown_platform", "unsupported_platform", "platform_not_covered",
                "variant_not_covered")
_UNCHANGED: Any = object()


@dataclasses.dataclass
class _Context:
    chip: str | None = None
    aicore_num: int | str | None = None
    vectorcore_num: int | str | None = None
    policy: str | None = None
    fallback: Callable[..., dict[str, Any]] | None = None
    client: Client | None = None


_context = _Context()


def set_current_compile_soc_info(soc_version: str) -> None:
    """Names the chip for all later calls, such as "Ascend910B2"."""
    _context.chip = _CHIP_ALIASES.get(soc_version, soc_version)


def configure(
    *,
    aicore_num: int | str | None = _UNCHANGED,
    vectorcore_num: int | str | None = _UNCHANGED,
    policy: str | None = _UNCHANGED,
    fallback: Callable[..., dict[str, Any]] | None = _UNCHANGED,
    client: Client | None = _UNCHANGED,
) -> None:
    """Supplies what CANN takes from its context. None resets a setting; one left out is kept.

    The two core limits count only together, and 0 is no limit.
    `policy` is "repair", which is the default, "safe" or "reference".
    `fallback` gets the seven arguments of a call that tilingd does not cover.
    `client` takes the place of the one for $TILINGD_URL.
    """
    settings = {
        "aicore_num": aicore_num,
        "vectorcore_num": vectorcore_num,
        "policy": policy,
        "fallback": fallback,
        "client": client,
    }
    for name, value in settings.items():
        if value is not _UNCHANGED:
            setattr(_context, name, value)


def do_op_tiling(
    optype: str,
    compile_info: Mapping[str, Any] | None,
    inputs: Sequence[Any],
    outputs: Sequence[Any] | None,
    compile_info_hash: str | None = None,
    timer: list[int] | None = None,
    attrs: Sequence[Mapping[str, Any]] | None = None,
) -> dict[str, Any]:
    """The tiling of one operator. A failure is a RuntimeError.

    A repair, an incomplete audit and a finding are each a TilingWarning.
    """
    started = time.perf_counter_ns()
    fallback = _context.fallback
    try:
        answer = _tile(optype, inputs, outputs, attrs)
    except Exception as error:
        if fallback is not None and isinstance(error, Refusal) and error.code in _NOT_COVERED:
            return fallback(optype, compile_info, inputs, outputs, compile_info_hash, timer, attrs)
        _record(timer, 0, 0, 0)
        if not isinstance(error, (TilingError, ValueError)):
            raise
        raise RuntimeError(_messages(error, optype, inputs, outputs, attrs)) from error
    _record(timer, (time.perf_counter_ns() - started) // 1000, 2**64 - 1, 0)
    for warning_id, message in _cautions(answer):
        warnings.warn(TilingWarning(optype, warning_id, message), stacklevel=2)
    return _result(answer)


def _cautions(answer: Answer) -> Iterator[tuple[str, str]]:
    """What the result has no key for."""
    if "repaired" in answer:
        flaws = ", ".join(answer["repaired"]) or "an incomplete audit"
        yield "repaired", f"this plan replaces the vendor's, which has {flaws}"
    for finding in answer["findings"]:
        yield finding["id"], finding["message"]
    if not answer.get("audit_complete", True):
        yield "audit_incomplete", "the audit does not cover this plan, so findings may be missing"


def _tile(optype: str, inputs: object, outputs: object, attrs: object) -> Answer:
    client = _context.client or _client_for(os.getenv("TILINGD_URL"), os.getenv("TILINGD_TOKEN"))
    schema = _schema(client, optype)
    request = {
        "op": optype,
        "platform": _platform(client),
        "inputs": input_tensors(inputs, schema),
        "outputs": output_tensors(outputs),
        "attrs": attr_list(attrs),
        "policy": _context.policy or "repair",
    }
    return client.tile(request, fields=False)


@functools.lru_cache(maxsize=1)
def _client_for(url: str | None, token: str | None) -> Client:
    return Client(url, token=token)


@functools.lru_cache(maxsize=1024)
def _look_up(client: Client, optype: str) -> Answer | str:
    """The schema, or why there is none: a compiler asks again and again for the same operators."""
    try:
        return client.op(optype)
    except Refusal as error:
        if error.status != 404:
            raise
        return error.detail


def _schema(client: Client, optype: str) -> Answer:
    """By the exact name, as in CANN: another spelling may be an operator for the fallback."""
    found = _look_up(client, optype) if isinstance(optype, str) and optype.isidentifier() else (
        f"{optype!r:.64} is not the name of an operator, such as 'RmsNorm'")
    if isinstance(found, str):
        raise refusal("unknown_op", found)
    if found["name"] != optype:
        raise refusal("unknown_op", f"as in CANN, optype is an operator's exact name, which "
                                    f"{optype!r:.64} is not; did you mean {found['name']}?")
    if not found["launches_kernel"]:
        raise refusal("unknown_op", f"{optype} launches no kernel; ask for it with Client.tile")
    return found


@functools.lru_cache(maxsize=256)
def _chip(client: Client, name: str) -> Answer:
    try:
        return client.platform(name)
    except Refusal as error:
        raise refusal("unknown_platform", error.detail) if error.status == 404 else error


def _platform(client: Client) -> str | dict[str, Any]:
    if _context.chip is None:
        raise refusal("bad_request", "no chip is set; call, for instance, "
                                     'set_current_compile_soc_info("Ascend910B2") first')
    limits = _context.aicore_num, _context.vectorcore_num
    if None not in limits:
        return limited(_chip(client, _context.chip), *limits)
    if limits != (None, None):
        warnings.warn("as in CANN, aicore_num and vectorcore_num count only together; "
                      "set the other to 0 for no limit", RuntimeWarning, stacklevel=4)
    return _context.chip


def _record(timer: list[int] | None, *values: int) -> None:
    if isinstance(timer, list):
        timer.extend(values)


def _messages(
    error: Exception, optype: str, inputs: object, outputs: object, attrs: object
) -> tuple[dict[str, Any], ...]:
    closing = (f"Tiling of {optype} failed. inputs: {inputs!r:.2000}, "
               f"outputs: {outputs!r:.2000}, attrs: {attrs!r:.2000}")
    return (
        {"type": 2, "errCode": "E19999", "detailed_cause": str(error)},
        {"type": 1, "errCode": "E90003", "detailed_cause": closing},
    )


def _result(answer: Answer) -> dict[str, Any]:
    return {
        "aicpu_block_dim": 0,
        "block_dim": answer["block_dim"],
        "clear_atomic": True,
        "local_memory_size": answer.get("local_memory_size", 0),
        "schedule_mode": answer["schedule_mode"],
        "tiling_cond": 0,
        "tiling_data": bytes.fromhex(answer["tiling_data"]),
        "tiling_key": answer["tiling_key"],
        "workspaces": answer["workspaces"],
    }
