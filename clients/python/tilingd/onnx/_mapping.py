"""From ONNX's operators, with ONNX's defaults, to requests. All tensors are known by now.

A node is held back only where a request would describe another computation. Whatever the daemon
can judge, such as a dtype or a chip, is left to it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import onnx

from ._values import Node, Value

Request = dict[str, Any]
T = TypeVar("T")

DST_TYPES = {"int8": 2, "int4": 29, "float8_e5m2": 35, "float8_e4m3fn": 36}


class NoMatch(Exception):
    """Our operator cannot express this node."""


def tensor(value: Value, shape: Sequence[int] | None = None) -> dict[str, Any]:
    return {"shape": list(value.shape if shape is None else shape), "dtype": value.dtype}


def required(node: Node, index: int) -> Value:
    value = node.input(index)
    if value is None or not node.outputs:
        raise NoMatch(f"it lacks its input {index} or its output")
    return value


def attr(node: Node, name: str, default: T) -> T:
    value = node.attrs.get(name, default)
    if not isinstance(value, type(default)):
        raise NoMatch(f"its attribute {name} has the wrong type")
    return value


def first_axis(node: Node, default: int) -> int:
    """The attribute `axis`, counted from the front."""
    axis, rank = attr(node, "axis", default), len(required(node, 0).shape)
    if not -rank <= axis < rank:
        raise NoMatch(f"its axis {axis} is outside rank {rank}")
    return axis % rank


def permuted(x: dict[str, Any], perm: Sequence[int]) -> Request:
    constant = {"shape": [len(perm)], "dtype": "int64", "const_value": list(perm)}
    return {"op": "Transpose", "inputs": [x, constant]}


def transpose(node: Node) -> Request:
    x = required(node, 0)
    return permuted(tensor(x), attr(node, "perm", list(reversed(range(len(x.shape))))))


def depth_to_space(node: Node) -> Request:
    return {
        "op": "DepthToSpace",
        "inputs": [{**tensor(required(node, 0)), "format": "NCHW"}],
        "attrs": {
            "block_size": attr(node, "blocksize", 0),
            "mode": attr(node, "mode", b"DCR").decode(errors="replace"),
            "data_format": "NCHW",
        },
    }


def space_to_depth(node: Node) -> Request:
    """ONNX puts the place in the block before the channel; the vendor's operator puts it after."""
    x, block = required(node, 0), attr(node, "blocksize", 0)
    if len(x.shape) != 4 or block < 1 or x.shape[2] % block or x.shape[3] % block:
        raise NoMatch(f"its input is not an NCHW image made of blocks of size {block}")
    batch, channels, height, width = x.shape
    view = [batch, channels, height // block, block, width // block, block]
    return permuted(tensor(x, view), [0, 3, 5, 1, 2, 4])


def quantize_linear(node: Node) -> Request:
    """Our scale is the reciprocal of ONNX's and, like the offset, has the dtype of x."""
    x, scale = required(node, 0), required(node, 1)
    dtype, rank = node.outputs[0].dtype, len(x.shape)
    per_tensor = scale.shape in ([], [1])
    axis = -1 if per_tensor else first_axis(node, 1) - rank
    obstacles = {
        f"its output is {dtype}, not one of {', '.join(DST_TYPES)}": dtype not in DST_TYPES,
        f"its axis {axis + rank} is not one of the last two": axis < -2,
        "it has a scale for each block": attr(node, "block_size", 0) or len(scale.shape) > 1,
        "it does not saturate": dtype.startswith("float8") and not attr(node, "saturate", 1),
    }
    if any(obstacles.values()):
        raise NoMatch("; ".join(text for text, applies in obstacles.items() if applies))
    # Some chips ignore `axis`. With the axis in its shape, such a scale is refused, not misread.
    shape = [1] * (rank - 2) + scale.shape + [1] if axis == -2 else scale.shape or [1]
    factors = [tensor(x, shape)] * (2 if node.input(2) else 1)
    attrs = {"round_mode": "round", "dst_type": DST_TYPES[dtype], "axis": axis}
    return {"op": "AscendQuantV2", "inputs": [tensor(x), *factors], "attrs": attrs}


def gamma_for(node: Node, scale: Value, axis: int) -> dict[str, Any]:
    """Our operators normalise over the dims that gamma spans, and broadcast nothing."""
    x = required(node, 0)
    row = x.shape[axis:]
    if [1] * (len(x.shape) - len(scale.shape)) + scale.shape != [1] * axis + row:
        raise NoMatch(f"its scale {scale.shape} is not the normalised dims {row}")
    if attr(node, "stash_type", onnx.TensorProto.FLOAT) != onnx.TensorProto.FLOAT:
        raise NoMatch("its stash_type is not float32")
    if node.outputs[0].dtype != x.dtype:
        raise NoMatch(f"its output is {node.outputs[0].dtype}, but its input is {x.dtype}")
    return tensor(scale, row)


def rms_norm(node: Node) -> Request:
    gamma = gamma_for(node, required(node, 1), first_axis(node, -1))
    attrs = {"epsilon": attr(node, "epsilon", 1e-5)}
    return {"op": "RmsNorm", "inputs": [tensor(required(node, 0)), gamma], "attrs": attrs}


def add_rms_norm(node: Node) -> Request:
    x, skip = required(node, 0), required(node, 1)
    if node.input(3):
        raise NoMatch("it adds a bias")
    if skip.shape != x.shape:
        raise NoMatch(f"it broadcasts skip {skip.shape} to {x.shape}")
    gamma = gamma_for(node, required(node, 2), first_axis(node, -1))
    attrs = {"epsilon": attr(node, "epsilon", 1e-12)}
    return {"op": "AddRmsNorm", "inputs": [tensor(x), tensor(skip), gamma], "attrs": attrs}


MAPPINGS: dict[str, Callable[[Node], Request]] = {
    "Transpose": transpose,
    "DepthToSpace": depth_to_space,
    "SpaceToDepth": space_to_depth,
    "QuantizeLinear": quantize_linear,
    "RMSNormalization": rms_norm,
    "SimplifiedLayerNormalization": rms_norm,
    "com.microsoft.SkipSimplifiedLayerNormalization": add_rms_norm,
}
