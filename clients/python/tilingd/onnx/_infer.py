"""The outputs of one node, from ONNX's own shape inference wherever that knows the node."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy
import onnx
from onnx import helper, numpy_helper

from ._pooling import POOLS, pooled
from ._values import Node, Value, domain_of, read_tensor, read_type

CONSTANT_ATTRS = {
    "value_int": "int64", "value_ints": "int64", "value_float": "float32", "value_floats": "float32"
}
SHAPELESS_ATTRS = {"antialias", "round_mode", "saturate"}  # from later opsets, but decide no shape
NEWER_ACTIVATIONS = ("Gelu", "Mish", "Swish", "com.microsoft.FastGelu", "com.microsoft.QuickGelu")
REDUCTIONS = (
    "ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceMax", "ReduceMean",
    "ReduceMin", "ReduceProd", "ReduceSum", "ReduceSumSquare",
)


class CannotInfer(Exception):
    """Its text is the same for all nodes of a kind, so that a report can say it once."""


def reduction_axes(node: Node) -> list[int] | None:
    """None unless they are constant. They are an attribute until opset 18 (13 for ReduceSum)."""
    given = node.input(1)
    if given is None or given.dims == (0,):
        axes = node.attrs.get("axes", [])
    else:
        axes = None if given.data is None else given.data.ravel().tolist()
    return axes if isinstance(axes, list) and all(isinstance(each, int) for each in axes) else None


def reduced(node: Node, x: Value) -> Value:
    axes = reduction_axes(node)
    if axes is None or x.dims is None:
        return Value(x.elem_type)
    rank = len(x.dims)
    if not all(-rank <= axis < rank for axis in axes):
        raise CannotInfer(f"the inputs of a {node.kind} node do not fit it")
    if not axes and not node.attrs.get("noop_with_empty_axes"):
        axes = list(range(rank))
    gone, keeps = {axis % rank for axis in axes}, node.attrs.get("keepdims", 1)
    return Value(x.elem_type, tuple(
        1 if axis in gone else dim for axis, dim in enumerate(x.dims) if keeps or axis not in gone))


def layer_statistic(node: Node, x: Value) -> Value:
    """LayerNormalization's Mean or InvStdDev."""
    axis, elem_type = node.attrs.get("axis", -1), node.attrs.get("stash_type", 1)
    if x.dims is None or not isinstance(axis, int) or not isinstance(elem_type, int):
        return Value()
    if not -len(x.dims) <= axis < len(x.dims):
        return Value(elem_type)
    return Value(elem_type, x.dims[:axis] + (1,) * len(x.dims[axis:]))


def known_by_rule(node: Node) -> list[Value] | None:
    """For constants, and for operators that onnx 1.12 lacks, gets wrong or has in an old form."""
    if node.kind == "Constant":
        for name, value in node.attrs.items():
            if name == "value":
                return [read_tensor(value)]
            if name in CONSTANT_ATTRS:
                array = numpy.array(value, CONSTANT_ATTRS[name])
                return [read_tensor(numpy_helper.from_array(array))]
    x, second, zero_point = node.input(0), node.input(1), node.input(2)
    if x is not None and node.kind in POOLS:
        return pooled(node, x)
    if x is not None and node.kind in REDUCTIONS:
        return [reduced(node, x)]
    if x is not None and node.kind in NEWER_ACTIVATIONS:
        return [Value(x.elem_type, x.dims)]
    if x is None or second is None:
        return None
    if node.kind == "CastLike":
        return [Value(second.elem_type, x.dims)]
    if node.kind in ("RMSNormalization", "SimplifiedLayerNormalization", "DequantizeLinear"):
        return [Value(node.attrs.get("output_dtype") or second.elem_type, x.dims)]
    if node.kind == "LayerNormalization":  # onnx 1.12 crashes if its axis is out of range
        return [Value(x.elem_type, x.dims), *[layer_statistic(node, x)] * 2]
    if node.kind == "com.microsoft.SkipSimplifiedLayerNormalization":
        like_x = Value(x.elem_type, x.dims)
        return [like_x, Value(), Value(), like_x]  # the two between are statistics for training
    if node.kind == "QuantizeLinear":
        without_zero_point = node.attrs.get("output_dtype") or onnx.TensorProto.UINT8
        return [Value(zero_point.elem_type if zero_point else without_zero_point, x.dims)]
    return None


def find_schema(node: Node, proto: Any) -> Any:
    try:
        return onnx.defs.get_schema(proto.op_type, node.opset, domain_of(proto))
    except onnx.defs.SchemaError:
        raise CannotInfer(f"onnx {onnx.__version__} does not know {node.kind}") from None


def standalone(node: Node, proto: Any, schema: Any) -> Any:
    """The node in the form that `schema` describes, with its tensors named by position.

    For a later opset than its own, onnx takes the last schema that it has, and would then overlook
    a new input or attribute and infer a wrong shape without a word.
    """
    inputs = [f"input{index}" if value else "" for index, value in enumerate(node.inputs)]
    while inputs and not inputs[-1]:
        inputs.pop()
    outputs = [f"output{index}" if name else "" for index, name in enumerate(proto.output)]
    single = helper.make_node(proto.op_type, inputs, outputs, domain=domain_of(proto))
    single.attribute.extend(proto.attribute)
    too_new = {each.name for each in proto.attribute} - set(schema.attributes) - SHAPELESS_ATTRS
    if too_new or not schema.min_input <= len(single.input) <= schema.max_input:
        raise CannotInfer(f"onnx {onnx.__version__} does not know this form of {node.kind}")
    return single


def infer(node: Node, proto: Any) -> list[Value]:
    """May return fewer values than the node has outputs."""
    by_rule = known_by_rule(node)
    if by_rule is not None:
        return by_rule
    schema = find_schema(node, proto)
    if any(value and not value.elem_type for value in node.inputs):
        return []
    single = standalone(node, proto, schema)
    graph = helper.make_graph([single], "node", [], [])
    for name, value in zip(single.input, node.inputs):
        if value:
            graph.input.append(helper.make_tensor_value_info(name, value.elem_type, value.dims))
        if value and value.data is not None and value.keeps_elements:
            graph.initializer.append(numpy_helper.from_array(value.data, name))
    opset = helper.make_opsetid(schema.domain, schema.since_version)
    try:
        model = onnx.shape_inference.infer_shapes(
            helper.make_model(graph, opset_imports=[opset]), strict_mode=True)
    except (onnx.shape_inference.InferenceError, RuntimeError, ValueError):
        raise CannotInfer(f"the inputs of a {node.kind} node do not fit it") from None
    inferred = {info.name: read_type(info.type) for info in model.graph.value_info}
    return [without_new_symbols(inferred.get(name, Value()), node) for name in single.output]


def without_new_symbols(output: Value, node: Node) -> Value:
    """onnx makes up a name for each dim that it cannot tell, and the same ones for every node."""
    if output.dims is None:
        return output
    symbols = {dim for value in node.inputs if value for dim in value.dims or ()}
    dims = tuple(dim if isinstance(dim, int) or dim in symbols else None for dim in output.dims)
    return dataclasses.replace(output, dims=dims)
