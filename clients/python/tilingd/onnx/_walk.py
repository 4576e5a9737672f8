"""One pass over a model that yields every node with what is known of its tensors.

ONNX's inference is asked node by node. So an operator that it does not know costs only the shapes
that depend on it, each unknown shape knows its cause, and no weight is ever copied.
"""

from __future__ import annotations

import dataclasses
from collections import ChainMap
from collections.abc import Iterator, Mapping
from typing import Any

import onnx
from onnx import helper

from ._fold import fold
from ._infer import CannotInfer, infer
from ._kernels import origin_of
from ._mapping import MAPPINGS
from ._values import (
    Node, Origin, Value, disagree, domain_of, kind_of, merged, read_tensor, read_type, some_reasons,
)


@dataclasses.dataclass(frozen=True)
class Scope:
    """A graph, a branch or loop body within one, or one call of a model's function."""

    prefix: str
    values: ChainMap[str, Value]
    opsets: Mapping[str, int]
    arguments: Mapping[str, Any]  # the attributes of the call
    callers: tuple[str, ...]

    def value(self, name: str) -> Value:
        return self.values.get(name) or Value(gaps=frozenset([f"nothing produces {name}"]))


def opsets_of(message: Any) -> dict[str, int]:
    return {domain_of(opset): opset.version for opset in message.opset_import}


def with_arguments(proto: Any, arguments: Mapping[str, Any]) -> Any:
    """A function's node, with its references to the attributes of the call filled in."""
    if not any(attribute.ref_attr_name for attribute in proto.attribute):
        return proto
    filled = helper.make_node(proto.op_type, proto.input, proto.output, domain=proto.domain)
    for attribute in proto.attribute:
        source = arguments.get(attribute.ref_attr_name) if attribute.ref_attr_name else attribute
        if source is not None:
            filled.attribute.append(source)
            filled.attribute[-1].name = attribute.name
    return filled


def read_attrs(proto: Any) -> dict[str, Any]:
    return {each.name: helper.get_attribute_value(each) for each in proto.attribute if each.type}


def common(first: Value, second: Value) -> Value:
    """What holds whichever branch is taken."""
    same = (first.elem_type, first.dims) == (second.elem_type, second.dims)
    return Value(
        first.elem_type,
        first.dims if same else None,
        gaps=some_reasons([first.gaps, second.gaps]),
        doubts=some_reasons([first.doubts, second.doubts]),
        origin=max(first.origin, second.origin),
    )


def inherited(node: Node) -> Value:
    """The gaps, doubts and origin that its inputs hand on to each of its outputs."""
    inputs = [each for each in node.inputs if each]
    return Value(gaps=some_reasons(each.gaps for each in inputs),
                 doubts=some_reasons(each.doubts for each in inputs), origin=origin_of(node))


def doubts_about(
    name: str, node: Node, inferred: Value, stored: Value, before: Value
) -> frozenset[str]:
    """Only the earliest on each path, since the later ones follow from it."""
    upstream = some_reasons([inferred.doubts, before.doubts])
    if disagree(inferred, stored):
        return upstream or frozenset(
            [f"the model stores {name} as {stored}, but its {node.kind} node gives {inferred}"])
    if inferred.is_known:
        return frozenset() if stored.is_known else upstream
    return upstream or stored.doubts


def settled(name: str, node: Node, inferred: Value, stored: Value, before: Value) -> Value:
    value = completed(node, inferred, stored, before.gaps)
    doubts = doubts_about(name, node, inferred, stored, before)
    if value.data is not None:  # a stored shape vouches for no elements
        doubts = some_reasons([doubts, before.doubts])
    origin = max(before.origin, inferred.origin) if node.has_body else before.origin
    return dataclasses.replace(value, doubts=doubts, origin=origin)


def completed(node: Node, inferred: Value, stored: Value, upstream: frozenset[str]) -> Value:
    """What is inferred outranks what is stored, which may date from another batch size."""
    value = merged(inferred, stored)
    if value.keeps_elements and value.data is None:
        data = fold(node, value)
        return Value(value.elem_type, value.dims, data, upstream if data is None else frozenset())
    if value.is_known:
        return Value(value.elem_type, value.dims, value.data)
    # With the earlier gaps closed, a stored shape is most often complete too.
    own = () if upstream and stored.dims else (inferred.gaps, stored.gaps)
    gaps = some_reasons([upstream, *own])
    unexplained = frozenset([f"shape inference cannot tell the output of {node.kind}"])
    return Value(value.elem_type, value.dims, gaps=gaps or unexplained)


class Walk:
    def __init__(self, model: Any, bindings: Mapping[str, int]) -> None:
        self.model, self.bindings = model, bindings
        self.functions = {kind_of(domain_of(each), each.name): each for each in model.functions}
        self.symbols: set[str] = set()  # all that were met, bound or not
        self.unbound: set[str] = set()  # those of inputs that the user has yet to bind

    def nodes(self) -> Iterator[Node]:
        scope = Scope("", ChainMap(), opsets_of(self.model), {}, ())
        return self.graph_nodes(self.model.graph, scope)

    def declared(self, info: Any, *, is_input: bool = False) -> Value:
        """With its symbols bound. An input's nameless open dim is the symbol NAME:AXIS."""
        value = read_type(info.type)
        if value.dims is None:
            gaps = [f"the model gives no shape for its input {info.name}"] if is_input else []
            return dataclasses.replace(value, gaps=frozenset(gaps))
        dims = [
            f"{info.name}:{axis}" if is_input and dim in (None, "?") else dim
            for axis, dim in enumerate(value.dims)
        ]
        symbols = {dim for dim in dims if isinstance(dim, str)}
        self.symbols |= symbols
        unbound = {dim for dim in symbols if dim not in self.bindings}
        if is_input:
            self.unbound |= unbound
        may_be_stale = self.bindings and not symbols and not is_input
        return Value(
            value.elem_type,
            tuple(self.bindings.get(dim, dim) if isinstance(dim, str) else dim for dim in dims),
            gaps=frozenset(f"{dim} is not bound (add --dim {dim}=N)" for dim in unbound),
            doubts=frozenset([f"the stored shape of {info.name} does not follow --dim"]
                             if may_be_stale else []),
        )

    def graph_nodes(self, graph: Any, scope: Scope) -> Iterator[Node]:
        scope.values.update({info.name: self.declared(info, is_input=True) for info in graph.input})
        scope.values.update({tensor.name: read_tensor(tensor) for tensor in graph.initializer})
        for sparse in graph.sparse_initializer:
            scope.values[sparse.values.name] = Value(
                sparse.values.data_type, tuple(sparse.dims), origin=Origin.CONSTANT)
        stored = {info.name: self.declared(info) for info in (*graph.value_info, *graph.output)}
        for proto in graph.node:
            yield from self.visit(proto, scope, stored)

    def visit(self, proto: Any, scope: Scope, stored: Mapping[str, Value]) -> Iterator[Node]:
        name = scope.prefix + str(proto.name or next(iter(proto.output), proto.op_type))
        proto = with_arguments(proto, scope.arguments)
        inputs = [scope.value(each) if each else None for each in proto.input]
        kind, attrs = kind_of(domain_of(proto), proto.op_type), read_attrs(proto)
        # An operator of ours is one kernel, even if the model spells it out as a function.
        is_call = kind in self.functions and kind not in scope.callers and kind not in MAPPINGS
        has_body = is_call or any(isinstance(value, onnx.GraphProto) for value in attrs.values())
        opset = scope.opsets.get(domain_of(proto), 0)
        node = Node(name, kind, opset, attrs, inputs, has_body=has_body)
        results: list[Value] = []
        if is_call:
            yield from self.call(node, proto, scope, results)
        elif has_body:
            yield from self.branches(node, scope, results)
        else:
            try:
                results = infer(node, proto)
            except CannotInfer as error:
                results = [Value(gaps=frozenset([str(error)]))] * len(proto.output)
        results += [Value()] * (len(proto.output) - len(results))
        before = inherited(node)
        outputs = [
            settled(output, node, result, stored.get(output, Value()), before)
            for output, result in zip(proto.output, results)
        ]
        scope.values.update(zip(proto.output, outputs))
        yield dataclasses.replace(node, outputs=outputs)

    def call(self, node: Node, proto: Any, scope: Scope, results: list[Value]) -> Iterator[Node]:
        function = self.functions[node.kind]
        defaults = getattr(function, "attribute_proto", ())  # since onnx 1.14
        inner = Scope(
            f"{node.name}/",
            ChainMap({name: value for name, value in zip(function.input, node.inputs) if value}),
            {**scope.opsets, **opsets_of(function)},
            {attribute.name: attribute for attribute in (*defaults, *proto.attribute)},
            (*scope.callers, node.kind),
        )
        for each in function.node:
            yield from self.visit(each, inner, {})
        results.extend(inner.value(name) for name in function.output)

    def branches(self, node: Node, scope: Scope, results: list[Value]) -> Iterator[Node]:
        """The graphs of If, Loop and Scan. Only an If has outputs that follow from theirs."""
        ends = []
        for key, graph in node.attrs.items():
            if isinstance(graph, onnx.GraphProto):
                inner = dataclasses.replace(
                    scope, prefix=f"{node.name}/{key}/", values=scope.values.new_child())
                yield from self.graph_nodes(graph, inner)
                ends.append([inner.value(info.name) for info in graph.output])
        if node.kind == "If" and len(ends) == 2:
            results.extend(map(common, *ends))
