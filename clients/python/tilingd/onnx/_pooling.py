"""The output of pooling, as ONNX's operators define it.

With ceil_mode, the inference of older onnx releases counts a last window that starts in the
padding, which runtimes drop. It also lacks the later attributes of AveragePool and LpPool.
"""

from __future__ import annotations

import onnx

from ._values import Dim, Node, Value

POOLS = ("MaxPool", "AveragePool", "LpPool")


def divide_up(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


def windows(node: Node, axis: int, size: int) -> int:
    """How many fit along one spatial axis."""
    kernel = node.attrs["kernel_shape"]
    rank = len(kernel)
    stride = int(node.attrs.get("strides", [1] * rank)[axis])
    span = int((kernel[axis] - 1) * node.attrs.get("dilations", [1] * rank)[axis] + 1)
    auto_pad = node.attrs.get("auto_pad") or b"NOTSET"
    if auto_pad in (b"SAME_UPPER", b"SAME_LOWER"):
        return divide_up(size, stride)
    if auto_pad == b"VALID":
        return divide_up(size - span + 1, stride)
    before, after = map(int, node.attrs.get("pads", [0] * 2 * rank)[axis::rank])
    room = before + size + after - span
    if not node.attrs.get("ceil_mode"):
        return room // stride + 1
    last = divide_up(room, stride)
    return last if last * stride >= before + size else last + 1


def pooled(node: Node, x: Value) -> list[Value] | None:
    """The values and their indices; None if the attributes do not fit the input."""
    if x.dims is None:
        return [Value(x.elem_type), Value(onnx.TensorProto.INT64)]
    try:
        sizes: list[Dim] = [windows(node, axis, size) if isinstance(size, int) else None
                            for axis, size in enumerate(x.dims[2:])]
        fits = len(sizes) == len(node.attrs["kernel_shape"])
    except (ArithmeticError, LookupError, TypeError, ValueError):
        return None
    if not fits or any(isinstance(size, int) and size < 0 for size in sizes):
        return None
    dims = (*x.dims[:2], *sizes)
    return [Value(x.elem_type, dims), Value(onnx.TensorProto.INT64, dims)]
