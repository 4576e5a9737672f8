"""The arithmetic that exporters do on shapes, as in x.view(x.size(0), -1).

ONNX's inference gives up at a Reshape whose target is computed, so the target is computed here.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy
from onnx import numpy_helper

from ._infer import reduction_axes
from ._values import Node, Value


def same_elements(node: Node, data: Any, *ignored: Any) -> Any:
    return data


def divide(node: Node, dividend: Any, divisor: Any) -> Any:
    """Integers are rounded towards zero."""
    if dividend.dtype.kind == "f":
        return dividend / divisor
    return (dividend - numpy.fmod(dividend, divisor)) // divisor


def remainder(node: Node, dividend: Any, divisor: Any) -> Any:
    """It has the sign of the divisor, or with `fmod` that of the dividend."""
    return numpy.fmod(dividend, divisor) if node.attrs.get("fmod") else dividend % divisor


def product(node: Node, data: Any, *ignored: Any) -> Any:
    axes = reduction_axes(node)
    if not axes and node.attrs.get("noop_with_empty_axes"):
        return data
    return data.prod(tuple(axes) if axes else None)


def slice_vector(node: Node, data: Any, *bounds: Any) -> Any:
    starts, ends, _, steps = (*bounds, None, None, None, None)[:4]
    if starts is None:  # before opset 10
        starts, ends = node.attrs["starts"], node.attrs["ends"]
    if data.ndim != 1:
        raise ValueError("not a shape")
    return data[starts[0]:ends[0]:1 if steps is None else steps[0]]


def fill(node: Node, shape: Any) -> Any:
    value = node.attrs.get("value")
    return numpy.full(shape, 0 if value is None else numpy_helper.to_array(value).item())


FOLDS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(
        ("Cast", "CastLike", "Identity", "Reshape", "Squeeze", "Unsqueeze"), same_elements),
    "Add": lambda node, left, right: left + right,
    "Ceil": lambda node, data: numpy.ceil(data),
    "Concat": lambda node, *parts: numpy.concatenate(parts, node.attrs["axis"]),
    "ConstantOfShape": fill,
    "Div": divide,
    "Equal": lambda node, left, right: left == right,
    "Floor": lambda node, data: numpy.floor(data),
    "Gather": lambda node, data, indices: data.take(indices, node.attrs.get("axis", 0)),
    "Max": lambda node, *operands: functools.reduce(numpy.maximum, operands),
    "Min": lambda node, *operands: functools.reduce(numpy.minimum, operands),
    "Mod": remainder,
    "Mul": lambda node, left, right: left * right,
    "Neg": lambda node, data: -data,
    "ReduceProd": product,
    "Slice": slice_vector,
    "Sub": lambda node, left, right: left - right,
    "Where": lambda node, condition, left, right: numpy.where(condition, left, right),
}


def elements(node: Node) -> Any:
    source = node.input(0)
    if node.kind == "Shape" and source is not None and source.is_known:
        return source.shape[node.attrs.get("start"):node.attrs.get("end")]
    if node.kind not in FOLDS or any(each.data is None for each in node.operands):
        return None
    return FOLDS[node.kind](node, *(each and each.data for each in node.inputs))


def fold(node: Node, output: Value) -> Any:
    """The elements of the node's one output, or None."""
    try:
        with numpy.errstate(all="raise"):
            data = elements(node)
            return None if data is None else numpy.reshape(data, output.shape).astype(output.dtype)
    except (ArithmeticError, LookupError, TypeError, ValueError):
        return None  # the node would fail when run, and the shapes that need it stay unknown
