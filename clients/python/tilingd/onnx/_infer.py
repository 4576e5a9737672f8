"""The outputs of one node, from ONNX's own shape inference wherever that knows the node."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy
import onnx
from onnx import helper, numpy_helper

from ._pooling import POOLS, pooled
from ._values import Node, Value, domain_of, read_tensor, read_type

CONSTANT_ATTRS = {
    "value_int": "int64", "value_ints": "int64", "value_float": "float32", "value_floats": "float32"
}
SHAPELESS_ATTRS = {"antialias", "saturate"}  # later opsets added them, but they decide no shape


class CannotInfer(Exception):
    """Its text is the same for all nodes of a kind, so that a report can say it once."""


def known_by_rule(node: Node) -> list[Value] | None:
    """For constants, and for operators that onnx 1.12 lacks, gets wrong or has in an old form."""
    if node.kind == "Constant":
        for name, value in node.attrs.items():
            if name == "value":
                return [read_tensor(value)]
            if name in CONSTANT_ATTRS:
                array = numpy.array(value, CONSTANT_ATTRS[name])
                return [read_tensor(numpy_helper.from_array(array))]
    x, scale, zero_point = node.input(0), node.input(1), node.input(2)
    if x is not None and node.kind in POOLS:
        return pooled(node, x)
    if x is None or scale is None:
        return None
    if node.kind in ("RMSNormalization", "SimplifiedLayerNormalization", "DequantizeLinear"):
        return [Value(node.attrs.get("output_dtype") or scale.elem_type, x.dims)]
    if node.kind == "LayerNormalization":  # onnx 1.12 crashes if its axis is out of range
        return [Value(x.elem_type, x.dims)]
    if node.kind == "com.microsoft.SkipSimplifiedLayerNormalization":
        like_x = Value(x.elem_type, x.dims)
        return [like_x, Value(), Value(), like_x]  # the two between are statistics for training
    if node.kind == "QuantizeLinear":
        without_zero_point = node.attrs.get("output_dtype") or onnx.TensorProto.UINT8
        return [Value(zero_point.elem_type if zero_point else without_zero_point, x.dims)]
    return None


def find_schema(node: Node, proto: Any, opsets: Mapping[str, int]) -> Any:
    domain = domain_of(proto)
    try:
        return onnx.defs.get_schema(proto.op_type, opsets.get(domain, 0), domain)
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
    attributes = {attribute.name: attribute for attribute in proto.attribute}
    axes = node.input(1)
    if node.kind.startswith("Reduce") and schema.max_input == 1 and axes and axes.data is not None:
        if axes.data.size:  # opset 18 made an input of the attribute
            del single.input[1:]
            attributes.pop("noop_with_empty_axes", None)
            attributes["axes"] = helper.make_attribute("axes", axes.data.ravel().tolist())
    single.attribute.extend(attributes.values())
    too_new = set(attributes) - set(schema.attributes) - SHAPELESS_ATTRS
    if too_new or not schema.min_input <= len(single.input) <= schema.max_input:
        raise CannotInfer(f"onnx {onnx.__version__} does not know this form of {node.kind}")
    return single


def infer(node: Node, proto: Any, opsets: Mapping[str, int]) -> list[Value]:
    """May return fewer values than the node has outputs."""
    by_rule = known_by_rule(node)
    if by_rule is not None:
        return by_rule
    schema = find_schema(node, proto, opsets)
    if any(value and not value.elem_type for value in node.inputs):
        return []
    single = standalone(node, proto, schema)
    graph = helper.make_graph([single], "node", [], [])
    for name, value in zip(single.input, node.inputs):
        if value:
            graph.input.append(helper.make_tensor_value_info(name, value.elem_type, value.dims))
        if value and value.data is not None:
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
