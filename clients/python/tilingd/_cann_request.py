"""The arguments of do_op_tiling as a request, where CANN's conventions are not the API's.

Whatever the daemon can judge is passed on for it to judge. The caller's objects are never changed.
"""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from typing import Any

from ._json import plain
from .errors import Refusal

TENSOR_DEFAULTS = {"shape": (), "dtype": "float32", "format": "ND"}
KEYS_WITHOUT_DEFAULT = ("ori_shape", "is_view", "stride", "offset")
TENSOR_KEYS = (*TENSOR_DEFAULTS, *KEYS_WITHOUT_DEFAULT, "const_value")

Tensor = dict[str, Any]


def refusal(code: str, detail: str) -> Refusal:
    return Refusal({"code": code, "detail": detail})


def entries(value: Any, place: str) -> list[Any]:
    if value is not None and not isinstance(value, (list, tuple)):
        raise refusal("bad_request", f"{place} is {value!r:.64}, but it must be a list")
    return list(value or ())


def check_letter_case(entry: Mapping[Any, Any], place: str) -> None:
    """CANN would ignore "Format", and plan for the default."""
    for key in map(str, entry):
        if key not in TENSOR_KEYS and key.lower() in TENSOR_KEYS:
            raise refusal("bad_request", f"{place} has the key {key!r}; write {key.lower()!r}")


def tensor(entry: Any, place: str, *, constant: bool) -> Tensor:
    """The keys that matter; the others may be long, or hold what JSON cannot."""
    if not isinstance(entry, Mapping):
        raise refusal("bad_request", f"{place} is {entry!r:.64}, but it must be a dict or None")
    check_letter_case(entry, place)
    result: Tensor = {key: entry.get(key, value) for key, value in TENSOR_DEFAULTS.items()}
    result.update({key: entry[key] for key in KEYS_WITHOUT_DEFAULT if entry.get(key) is not None})
    if not isinstance(result["format"], str):
        raise refusal("bad_request", f"the format of {place} is {result['format']!r:.64}, "
                                     "but it must be a name such as 'ND'")
    result["format"] = re.sub(r":\d+$", "", result["format"])  # the sub-format
    if constant:
        result["const_value"] = entry.get("const_value")
    return result


def check_view(entry: Any, place: str) -> None:
    if isinstance(entry, Mapping) and not entry.get("is_view"):
        for key in ("stride", "offset"):
            if entry.get(key) is not None:
                raise refusal("bad_request", f"{place} has {key!r}, which needs 'is_view': True")


def members(entry: Any) -> list[Any]:
    """The tensors at one position: none, one, or those of a list of variable length."""
    listed = entry if isinstance(entry, (list, tuple)) else [entry]
    return [member for member in listed if member is not None]


def position(entry: Any, place: str, *, constant: bool = False) -> Tensor | list[Tensor] | None:
    """The daemon knows which positions take several tensors."""
    tensors = [tensor(member, place, constant=constant) for member in members(entry)]
    return tensors[0] if len(tensors) == 1 else tensors or None


def input_tensors(inputs: Any, schema: Mapping[str, Any]) -> list[Tensor | list[Tensor] | None]:
    constants = [index for index, port in enumerate(schema["inputs"]) if port["constant"]]
    tensors = []
    for index, entry in enumerate(entries(inputs, "inputs")):
        for member in members(entry):
            check_view(member, f"inputs[{index}]")
        tensors.append(position(entry, f"inputs[{index}]", constant=index in constants))
    while len(tensors) > len(schema["inputs"]) and tensors[-1] is None:
        tensors.pop()
    return tensors


def output_tensors(outputs: Any) -> list[Tensor | list[Tensor]] | None:
    """None if there are none, so that the daemon infers them."""
    tensors = (
        position(entry, f"outputs[{index}]")
        for index, entry in enumerate(entries(outputs, "outputs"))
    )
    return [each for each in tensors if each is not None] or None


def finite(value: Any) -> Any:
    """As in CANN, None stands for an infinity or a NaN. The daemon refuses it where it is read."""
    value = plain(value)
    if isinstance(value, (list, tuple)):
        return [finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def attr_list(attrs: Any) -> list[Any]:
    return [
        {key: finite(entry[key]) for key in ("name", "dtype", "value") if key in entry}
        if isinstance(entry, Mapping)
        else entry
        for entry in entries(attrs or None, "attrs")
    ]


def core_limit(name: str, limit: object, chip: Mapping[str, Any], key: str) -> int | None:
    """None for no limit, which the daemon takes as no override."""
    text = str(limit)
    if not re.fullmatch("0|[1-9][0-9]{0,8}", text) or int(text) > chip[key]:
        raise refusal("bad_platform", f"{name} is {limit!r:.64}, but on {chip['name']} it must be "
                                      f"a plain decimal from 0 to {chip[key]}")
    return int(text) or None


def limited(chip: Mapping[str, Any], aicore_num: object, vectorcore_num: object) -> dict[str, Any]:
    """The chip with its cores cut down to the limits."""
    cube_cores = core_limit("aicore_num", aicore_num, chip, "cube_cores")
    vector_cores = core_limit("vectorcore_num", vectorcore_num, chip, "vector_cores")
    # Where a core holds both units, the counts are equal, and the first limit is for both.
    if chip["cube_cores"] == chip["vector_cores"]:
        vector_cores = cube_cores
    return {"base": chip["name"], "cube_cores": cube_cores, "vector_cores": vector_cores}
