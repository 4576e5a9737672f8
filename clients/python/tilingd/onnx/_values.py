"""What is known of the values in a graph, and how that is read from ONNX's messages."""

from __future__ import annotations

import enum
import heapq
import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Union

import numpy
import onnx
from onnx import numpy_helper

# By their number in TensorProto.DataType; the later ones are news to older releases of onnx.
DTYPES = (
    "undefined", "float32", "uint8", "int8", "uint16", "int16", "int32", "int64", "string", "bool",
    "float16", "double", "uint32", "uint64", "complex64", "complex128", "bfloat16",
    "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "uint4", "int4",
    "float4_e2m1", "float8_e8m0",
)
# Elements are kept only where they can decide a shape or an operator, as an exponent does.
KEPT_TYPES = ("int64", "int32", "float32", "float16", "double", "bool")
MAX_KEPT_ELEMENTS = 64
# A value inherits the reasons of all that precede it, so without a bound memory is quadratic.
MAX_REASONS = 8

Dim = Union[int, str, None]  # a size, a symbol, or nothing known


class Origin(enum.IntEnum):
    """What the elements of a value depend on. A result has the highest of its operands'."""

    CONSTANT = 0
    SHAPES = 1
    DATA = 2


@dataclass(frozen=True)
class Value:
    elem_type: int = 0
    dims: tuple[Dim, ...] | None = None
    data: Any = None  # a numpy array, where the elements are few and known
    gaps: frozenset[str] = frozenset()  # why the shape, or such elements, are not known
    doubts: frozenset[str] = frozenset()  # why the shape, though known, may be wrong
    origin: Origin = Origin.DATA

    @property
    def dtype(self) -> str:
        return dtype_name(self.elem_type)

    @property
    def is_known(self) -> bool:
        return bool(self.elem_type) and self.dims is not None and len(self.shape) == len(self.dims)

    @property
    def shape(self) -> list[int]:
        """Of a value that is known."""
        return [dim for dim in self.dims or () if isinstance(dim, int)]

    @property
    def keeps_elements(self) -> bool:
        small = self.is_known and math.prod(self.shape) <= MAX_KEPT_ELEMENTS
        return small and self.dtype in KEPT_TYPES

    def __str__(self) -> str:
        if not self.elem_type or self.dims is None:
            return "?"
        sizes = (str(dim) if isinstance(dim, int) else f"({dim or '?'})" for dim in self.dims)
        return f"{self.dtype}:{'x'.join(sizes) or 'scalar'}"


@dataclass(frozen=True)
class Node:
    name: str
    kind: str  # the op_type, after its domain unless that is ONNX's own
    opset: int  # of its domain
    attrs: Mapping[str, Any]
    inputs: Sequence[Value | None]  # None for an optional one that is left out
    outputs: Sequence[Value] = ()
    has_body: bool = False  # a call, a branch or a loop, whose nodes are met one by one

    def input(self, index: int) -> Value | None:
        return self.inputs[index] if index < len(self.inputs) else None

    @property
    def operands(self) -> list[Value]:
        """The inputs whose elements it reads. CastLike reads only the dtype of its second."""
        inputs = self.inputs[:1] if self.kind == "CastLike" else self.inputs
        return [value for value in inputs if value]


def some_reasons(groups: Iterable[Iterable[str]]) -> frozenset[str]:
    return frozenset(heapq.nsmallest(MAX_REASONS, {each for group in groups for each in group}))


def dtype_name(elem_type: int) -> str:
    return DTYPES[elem_type] if 0 <= elem_type < len(DTYPES) else f"onnx_type_{elem_type}"


def domain_of(message: Any) -> str:
    return "" if message.domain == "ai.onnx" else str(message.domain)


def kind_of(domain: str, op_type: str) -> str:
    return f"{domain}.{op_type}" if domain else op_type


def read_dim(dim: Any) -> Dim:
    if dim.HasField("dim_value") and dim.dim_value >= 0:
        return int(dim.dim_value)
    return sys.intern(str(dim.dim_param)) or None  # one copy, however many values have it


def read_type(type_proto: Any) -> Value:
    tensor = type_proto.tensor_type
    dims = tuple(map(read_dim, tensor.shape.dim))
    return Value(tensor.elem_type, dims if tensor.HasField("shape") else None)


def read_bfloat16(tensor: Any) -> Any:
    """As float32, of which it is the upper half. Each release of onnx gives another type."""
    halves = numpy.frombuffer(tensor.raw_data, "<u2") if tensor.raw_data else tensor.int32_data
    return (numpy.array(halves, "uint32") << 16).view("float32").reshape(())


def read_tensor(tensor: Any) -> Value:
    value = Value(tensor.data_type, tuple(tensor.dims), origin=Origin.CONSTANT)
    if tensor.data_location == onnx.TensorProto.EXTERNAL:
        return value
    try:
        if value.dtype == "bfloat16" and not value.dims:
            return replace(value, data=read_bfloat16(tensor))
        return replace(value, data=numpy_helper.to_array(tensor)) if value.keeps_elements else value
    except ValueError:  # a model that is published without its weights
        return value


def disagree(first: Value, second: Value) -> bool:
    """Whether what is known of the one rules out the other."""
    if first.elem_type and second.elem_type and first.elem_type != second.elem_type:
        return True
    if first.dims is None or second.dims is None:
        return False
    return len(first.dims) != len(second.dims) or any(
        isinstance(dim, int) and isinstance(other, int) and dim != other
        for dim, other in zip(first.dims, second.dims)
    )


def merged(first: Value, second: Value) -> Value:
    """`first`, with what it lacks taken from `second`. A symbol stays: only the user binds it."""
    dims = second.dims if first.dims is None else first.dims
    if first.dims is not None and second.dims is not None and len(first.dims) == len(second.dims):
        dims = tuple(other if dim is None else dim for dim, other in zip(first.dims, second.dims))
    return Value(first.elem_type or second.elem_type, dims, first.data, first.gaps)
