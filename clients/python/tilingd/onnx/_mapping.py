"""From ONNX's operators, with ONNX's defaults, to requests. All tensors are known by now.

A node is held back only where a request would describe another computation. Whatever the daemon
can judge, such as a dtype or a chip, is left to it.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import onnx

from ._infer import reduction_axes
from ._values import Node, Value

Request = dict[str, Any]
T = TypeVar("T")

# CANN's numbers for the dtypes that AscendQuantV2 and Cast can give.
QUANT_TYPES = {"int8": 2, "int4": 29, "float8_e5m2": 35, "float8_e4m3fn": 36}
CAST_TYPES = {
    "float32": 0, "float16": 1, "int8": 2, "int32": 3, "uint8": 4, "int16": 6, "int64": 9,
    "bool": 12, "bfloat16": 27,
}
FAST_GELU_SLOPE = 1.702

# The opsets from which on operators have their present meaning.
NUMPY_BROADCAST_OPSET = 7
CLIP_INPUTS_OPSET = 11
ONE_AXIS_SOFTMAX_OPSET = 13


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
    items = value if isinstance(value, list) else []
    if not isinstance(value, type(default)) or not all(isinstance(each, int) for each in items):
        raise NoMatch(f"its attribute {name} has the wrong type")
    if isinstance(value, float) and not math.isfinite(value):
        raise NoMatch(f"its attribute {name} is not finite")
    return value


def first_axis(node: Node, default: int) -> int:
    """The attribute `axis`, counted from the front."""
    axis, rank = attr(node, "axis", default), len(required(node, 0).shape)
    if not -rank <= axis < rank:
        raise NoMatch(f"its axis {axis} is outside rank {rank}")
    return axis % rank


def constant(values: Sequence[int]) -> dict[str, Any]:
    return {"shape": [len(values)], "dtype": "int64", "const_value": list(values)}


def plain(op: str, count: int, node: Node) -> Request:
    """The node's inputs as they are."""
    if len(node.operands) > count:
        raise NoMatch(f"it has {len(node.operands)} inputs, but {op} takes {count}")
    return {"op": op, "inputs": [tensor(required(node, index)) for index in range(count)]}


def unary(op: str, node: Node, **attrs: Any) -> Request:
    return {**plain(op, 1, node), **({"attrs": attrs} if attrs else {})}


def binary(op: str, node: Node) -> Request:
    """In old opsets, `axis` says where the dims of the second input start among the first's."""
    request = plain(op, 2, node)
    if node.opset < NUMPY_BROADCAST_OPSET and node.attrs.get("broadcast") and "axis" in node.attrs:
        first, second = (each["shape"] for each in request["inputs"])
        second += [1] * (len(first) - first_axis(node, 0) - len(second))
    return request


def leaky_relu(node: Node) -> Request:
    return unary("LeakyRelu", node, negative_slope=attr(node, "alpha", 0.01))


def gelu(node: Node) -> Request:
    approximate = attr(node, "approximate", b"none").decode(errors="replace")
    return unary("GeluV2", node, approximate=approximate)


def swish(node: Node) -> Request:
    return unary("Swish", node, scale=attr(node, "alpha", 1.0))


def fast_gelu(node: Node) -> Request:
    """The tanh form, which the vendor calls Gelu."""
    if node.input(1):
        raise NoMatch("it adds a bias")
    return unary("Gelu", node)


def quick_gelu(node: Node) -> Request:
    """The sigmoid form, which the vendor calls FastGelu."""
    if not math.isclose(attr(node, "alpha", FAST_GELU_SLOPE), FAST_GELU_SLOPE, rel_tol=1e-7):
        raise NoMatch(f"its alpha is not {FAST_GELU_SLOPE}")
    return unary("FastGelu", node)


def power(node: Node) -> Request:
    x, exponent = required(node, 0), required(node, 1)
    is_two = exponent.data is not None and exponent.data.ravel().tolist() == [2]
    if not is_two or len(exponent.shape) > len(x.shape):
        raise NoMatch("its exponent is not the constant scalar 2")
    return {"op": "Square", "inputs": [tensor(x)]}


def divide(node: Node) -> Request:
    return binary("Div" if "int" in required(node, 0).dtype else "RealDiv", node)


def prelu(node: Node) -> Request:
    """In old opsets, a vector of slopes runs along the channels."""
    request = plain("PRelu", 2, node)
    x, slope = (each["shape"] for each in request["inputs"])
    if node.opset < NUMPY_BROADCAST_OPSET and len(x) > 2 and slope == [x[1]]:
        slope[:] = [1, x[1]] + [1] * (len(x) - 2)
    return request


def clip(node: Node) -> Request:
    x = required(node, 0)
    if node.opset < CLIP_INPUTS_OPSET:
        bounds = [tensor(x, []) for name in ("min", "max") if name in node.attrs]
    else:
        bounds = [tensor(bound) for bound in node.operands[1:]]
    if len(bounds) != 2:
        raise NoMatch("it does not have both bounds")
    return {"op": "ClipByValue", "inputs": [tensor(x), *bounds]}


def reduction(op: str, x: Value, axes: Sequence[int], *, keep_dims: bool, noop: bool) -> Request:
    """Both attrs are always given, since the vendor's defaults are the opposite of ONNX's."""
    attrs = {"keep_dims": keep_dims, "noop_with_empty_axes": noop}
    return {"op": op, "inputs": [tensor(x), constant(axes)], "attrs": attrs}


def reduce(op: str, node: Node) -> Request:
    axes = reduction_axes(node)
    if axes is None:
        raise NoMatch("its axes are not constant integers")
    return reduction(op, required(node, 0), axes, keep_dims=bool(attr(node, "keepdims", 1)),
                     noop=bool(attr(node, "noop_with_empty_axes", 0)))


def global_pool(op: str, node: Node) -> Request:
    """An input without spatial dims stays as it is."""
    x = required(node, 0)
    axes = range(2, len(x.shape))
    return reduction(op, x, axes, keep_dims=True, noop=not axes)


def cast(node: Node) -> Request:
    x, dtype = required(node, 0), node.outputs[0].dtype
    if dtype not in CAST_TYPES:
        raise NoMatch(f"its output is {dtype}, not one of {', '.join(CAST_TYPES)}")
    return {"op": "Cast", "inputs": [tensor(x)], "attrs": {"dst_type": CAST_TYPES[dtype]}}


def softmax(node: Node) -> Request:
    """In old opsets, it runs over all the dims from `axis` on."""
    x = required(node, 0)
    if node.opset >= ONE_AXIS_SOFTMAX_OPSET:
        return unary("SoftmaxV2", node, axes=[attr(node, "axis", -1)])
    axis = first_axis(node, 1)
    rows = tensor(x, [*x.shape[:axis], math.prod(x.shape[axis:])])
    return {"op": "SoftmaxV2", "inputs": [rows], "attrs": {"axes": [axis]}}


def mat_mul(node: Node) -> Request:
    """All the leading dims of the first operand are rows."""
    left, right = required(node, 0), required(node, 1)
    if len(right.shape) != 2:
        raise NoMatch("its second operand does not have two dims")
    rows = tensor(left, [math.prod(left.shape[:-1]), *left.shape[-1:]])
    return {"op": "MatMulV3", "inputs": [rows, tensor(right)]}


def gemm(node: Node) -> Request:
    """MatMulV3 scales nothing, and its bias is one row."""
    left, right, beta = required(node, 0), required(node, 1), attr(node, "beta", 1.0)
    bias = node.input(2) if beta else None
    flips = {"transpose_x1": bool(attr(node, "transA", 0)),
             "transpose_x2": bool(attr(node, "transB", 0))}
    row = right.shape[:1] if flips["transpose_x2"] else right.shape[1:]
    if attr(node, "alpha", 1.0) != 1 or (bias and beta != 1):
        raise NoMatch("its alpha or beta is not 1")
    if bias and bias.shape not in (row, [1, *row]):
        raise NoMatch(f"its C {bias.shape} is not one row {row}")
    inputs = [tensor(each) for each in (left, right, bias) if each]
    return {"op": "MatMulV3", "inputs": inputs, "attrs": flips}


def permuted(x: dict[str, Any], perm: Sequence[int]) -> Request:
    return {"op": "Transpose", "inputs": [x, constant(perm)]}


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
        f"its output is {dtype}, not one of {', '.join(QUANT_TYPES)}": dtype not in QUANT_TYPES,
        f"its axis {axis + rank} is not one of the last two": axis < -2,
        "it has a scale for each block": attr(node, "block_size", 0) or len(scale.shape) > 1,
        "it does not saturate": dtype.startswith("float8") and not attr(node, "saturate", 1),
    }
    if any(obstacles.values()):
        raise NoMatch("; ".join(text for text, applies in obstacles.items() if applies))
    # Some chips ignore `axis`. With the axis in its shape, such a scale is refused, not misread.
    shape = [1] * (rank - 2) + scale.shape + [1] if axis == -2 else scale.shape or [1]
    factors = [tensor(x, shape)] * (2 if node.input(2) else 1)
    attrs = {"round_mode": "round", "dst_type": QUANT_TYPES[dtype], "axis": axis}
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
    **{op: partial(unary, op) for op in (
        "Abs", "Ceil", "Cos", "Erf", "Exp", "Floor", "Log", "Mish", "Neg", "Reciprocal", "Relu",
        "Sigmoid", "Sin", "Softplus", "Sqrt", "Tanh")},
    "Not": partial(unary, "LogicalNot"),
    "LeakyRelu": leaky_relu,
    "Gelu": gelu,
    "Swish": swish,
    "com.microsoft.FastGelu": fast_gelu,
    "com.microsoft.QuickGelu": quick_gelu,
    "Pow": power,
    **{op: partial(binary, op) for op in ("Add", "Sub", "Mul", "Equal", "Less", "Greater")},
    "Sum": partial(binary, "Add"),
    "Max": partial(binary, "Maximum"),
    "Min": partial(binary, "Minimum"),
    "LessOrEqual": partial(binary, "LessEqual"),
    "GreaterOrEqual": partial(binary, "GreaterEqual"),
    "And": partial(binary, "LogicalAnd"),
    "Or": partial(binary, "LogicalOr"),
    "Div": divide,
    "PRelu": prelu,
    "Where": partial(plain, "SelectV2", 3),
    "Clip": clip,
    **{op: partial(reduce, op) for op in ("ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin")},
    "GlobalAveragePool": partial(global_pool, "ReduceMean"),
    "GlobalMaxPool": partial(global_pool, "ReduceMax"),
    "Cast": cast,
    "CastLike": cast,
    "Softmax": softmax,
    "MatMul": mat_mul,
    "Gemm": gemm,
    "Transpose": transpose,
    "DepthToSpace": depth_to_space,
    "SpaceToDepth": space_to_depth,
    "QuantizeLinear": quantize_linear,
    "RMSNormalization": rms_norm,
    "SimplifiedLayerNormalization": rms_norm,
    "com.microsoft.SkipSimplifiedLayerNormalization": add_rms_norm,
}
