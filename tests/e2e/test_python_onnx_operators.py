"""The request that python -m tilingd.onnx makes of each kind of node."""

import numpy
import onnx_harness
import pytest
from harness import ROOT, tensor
from onnx import TensorProto, helper
from onnx.helper import make_node as node
from onnx_harness import CHIP, MICROSOFT, constant, model, one_node, shapes, value

from tilingd.onnx._mapping import MAPPINGS

pytestmark = pytest.mark.once
run, requests = onnx_harness.run, onnx_harness.requests

X, ROW = [2, 3, 8], [8]
FLAGS, INTS = (X, TensorProto.BOOL), (X, TensorProto.INT32)
HALF, BRAIN = TensorProto.FLOAT16, TensorProto.BFLOAT16
PLAIN = {"transpose_x1": False, "transpose_x2": False}


def reducing(keep_dims=True, noop=False):
    return {"keep_dims": keep_dims, "noop_with_empty_axes": noop}


def brief(request):
    """Its operator, the shape or else the constant of each input, and its attrs."""
    inputs = [each.get("const_value", each["shape"]) for each in request["inputs"]]
    return request["op"], inputs, request.get("attrs", {})


CASES = [
    *((one_node(op, X), op, [X], {}) for op in (
        "Abs Neg Relu Exp Log Sqrt Reciprocal Erf Tanh Sin Cos Floor Ceil Sigmoid Softplus Mish"
    ).split()),
    (one_node("Not", FLAGS), "LogicalNot", [X], {}),
    (one_node("LeakyRelu", X), "LeakyRelu", [X], {"negative_slope": 0.01}),
    (one_node("LeakyRelu", X, alpha=0.25), "LeakyRelu", [X], {"negative_slope": 0.25}),
    (one_node("Gelu", X), "GeluV2", [X], {"approximate": "none"}),
    (one_node("Gelu", X, approximate="tanh"), "GeluV2", [X], {"approximate": "tanh"}),
    (one_node("Swish", X, opset=24), "Swish", [X], {"scale": 1}),
    (one_node("Swish", X, opset=24, alpha=0.5), "Swish", [X], {"scale": 0.5}),
    (one_node("FastGelu", X, domain=MICROSOFT), "Gelu", [X], {}),
    (one_node("QuickGelu", X, domain=MICROSOFT), "FastGelu", [X], {}),
    (one_node("QuickGelu", X, domain=MICROSOFT, alpha=1.702), "FastGelu", [X], {}),
    *((one_node("Pow", X, constant("two", 2, dtype)), "Square", [X], {})
      for dtype in ("float32", "float16", "double", "int64")),
    (one_node("Pow", (X, BRAIN), TensorProto(name="two", data_type=BRAIN, raw_data=b"\0\x40")),
     "Square", [X], {}),
    *((one_node(kind, X, ROW), op, [X, ROW], {}) for kind, op in {
        "Add": "Add", "Sub": "Sub", "Mul": "Mul", "Div": "RealDiv", "Sum": "Add", "Max": "Maximum",
        "Min": "Minimum", "PRelu": "PRelu", "Equal": "Equal", "Less": "Less", "Greater": "Greater",
        "LessOrEqual": "LessEqual", "GreaterOrEqual": "GreaterEqual"}.items()),
    (one_node("Div", INTS, INTS), "Div", [X, X], {}),
    (one_node("And", FLAGS, FLAGS), "LogicalAnd", [X, X], {}),
    (one_node("Or", FLAGS, FLAGS), "LogicalOr", [X, X], {}),
    (one_node("Where", FLAGS, ROW, []), "SelectV2", [X, ROW, []], {}),
    (one_node("Add", X, [3], opset=6, broadcast=1, axis=1), "Add", [X, [3, 1]], {}),
    (one_node("Add", X, ROW, opset=6, broadcast=1), "Add", [X, ROW], {}),
    (one_node("PRelu", X, [3], opset=6), "PRelu", [X, [1, 3, 1]], {}),
    (one_node("Clip", X, [], []), "ClipByValue", [X, [], []], {}),
    (one_node("Clip", X, opset=10, min=0.0, max=6.0), "ClipByValue", [X, [], []], {}),
    (one_node("ReduceMean", X, opset=17, axes=[-1]), "ReduceMean", [X, [-1]], reducing()),
    (one_node("ReduceMin", X, opset=11), "ReduceMin", [X, []], reducing()),
    (one_node("ReduceSum", X, constant("axes", [0, 2]), opset=13, keepdims=0),
     "ReduceSum", [X, [0, 2]], reducing(keep_dims=False)),
    (one_node("ReduceMax", X, constant("axes", []), noop_with_empty_axes=1),
     "ReduceMax", [X, []], reducing(noop=True)),
    (one_node("GlobalAveragePool", X + ROW), "ReduceMean", [X + ROW, [2, 3]], reducing()),
    (one_node("GlobalMaxPool", X), "ReduceMax", [X, [2]], reducing()),
    *((one_node("Cast", X, to=to), "Cast", [X], {"dst_type": number})
      for to, number in {10: 1, 3: 2, 6: 3, 2: 4, 5: 6, 7: 9, 9: 12, 16: 27}.items()),
    (one_node("CastLike", INTS, ["unbound"]), "Cast", [X], {"dst_type": 0}),
    (one_node("Softmax", X, opset=13), "SoftmaxV2", [X], {"axes": [-1]}),
    (one_node("Softmax", X, opset=13, axis=1), "SoftmaxV2", [X], {"axes": [1]}),
    (one_node("Softmax", X, opset=12), "SoftmaxV2", [[2, 24]], {"axes": [1]}),
    (one_node("Softmax", X, opset=12, axis=-3), "SoftmaxV2", [[48]], {"axes": [0]}),
    (one_node("MatMul", X, [8, 5]), "MatMulV3", [[6, 8], [8, 5]], {}),
    (one_node("MatMul", ROW, [8, 5]), "MatMulV3", [[1, 8], [8, 5]], {}),
    (one_node("Gemm", [6, 8], [8, 5], [1, 5]), "MatMulV3", [[6, 8], [8, 5], [1, 5]], PLAIN),
    (one_node("Gemm", [6, 8], [8, 5], [6, 5], beta=0.0), "MatMulV3", [[6, 8], [8, 5]], PLAIN),
    (one_node("Gemm", [8, 6], [8, 5], transA=1), "MatMulV3", [[8, 6], [8, 5]],
     {**PLAIN, "transpose_x1": True}),
    (one_node("Gemm", [6, 8], [5, 8], [5], transB=1), "MatMulV3", [[6, 8], [5, 8], [5]],
     {**PLAIN, "transpose_x2": True}),
]


@pytest.mark.parametrize("source, op, inputs, attrs", CASES, ids=[case[1] for case in CASES])
def test_a_nodes_request_and_what_it_hands_on(requests, daemon, source, op, inputs, attrs):
    source.graph.node.append(node("Transpose", ["y"], ["next"]))
    request, following = requests(source)
    assert brief(request) == (op, inputs, attrs)
    ours, theirs = daemon.answer(request)["outputs"][0], following["inputs"][0]
    assert ours["dtype"] == theirs["dtype"]
    if source.graph.node[0].op_type in ("MatMul", "Softmax"):  # these may merge dims
        assert numpy.prod(ours["shape"]) == numpy.prod(theirs["shape"])
    else:
        assert ours["shape"] == theirs["shape"]


def test_the_manual_names_every_kind():
    page = (ROOT / "docs" / "onnx.md").read_text()
    assert [kind for kind in MAPPINGS if f"`{kind}`" not in page] == []


def transformer_block(width, heads, hidden):
    """Attention and a feed-forward layer, each after a norm, in the form that exporters give."""
    weights = {"gain": [width], "wq": [width, width], "wk": [width, width], "wv": [width, width],
               "up": [width, hidden], "bias": [hidden], "down": [hidden, width]}
    constants = [constant(name, numpy.ones(shape), "float32") for name, shape in weights.items()]
    constants += [constant("two", 2, "float32"), constant("tiny", 1e-6, "float32"),
                  constant("from", [0]), constant("to", [2]), constant("last", 3),
                  constant("split", [heads, width // heads])]
    nodes = [
        node("Pow", ["x", "two"], ["squares"]),
        node("ReduceMean", ["squares"], ["mean"], axes=[-1]),
        node("Add", ["mean", "tiny"], ["padded"]), node("Sqrt", ["padded"], ["rms"]),
        node("Div", ["x", "rms"], ["unit"]), node("Mul", ["unit", "gain"], ["normed"]),
        node("Shape", ["x"], ["size"]), node("Slice", ["size", "from", "to"], ["leading"]),
        node("Concat", ["leading", "split"], ["by_head"], axis=0),
    ]
    for name, perm in (("q", [0, 2, 1, 3]), ("k", [0, 2, 3, 1]), ("v", [0, 2, 1, 3])):
        nodes += [node("MatMul", ["normed", f"w{name}"], [f"{name}_flat"]),
                  node("Reshape", [f"{name}_flat", "by_head"], [f"{name}_split"]),
                  node("Transpose", [f"{name}_split"], [name], perm=perm)]
    nodes += [
        node("Gather", ["by_head", "last"], ["depth"]), node("Cast", ["depth"], ["real"], to=1),
        node("Sqrt", ["real"], ["root"]), node("MatMul", ["q", "k"], ["scores"]),
        node("Div", ["scores", "root"], ["scaled"]),
        node("Where", ["mask", "scaled", "tiny"], ["masked"]), node("Softmax", ["masked"], ["p"]),
        node("MatMul", ["p", "v"], ["mixed"]),
        node("Transpose", ["mixed"], ["joined"], perm=[0, 2, 1, 3]),
        node("Reshape", ["joined", "size"], ["attended"]), node("Add", ["x", "attended"], ["h"]),
        node("LayerNormalization", ["h", "gain"], ["h_normed"]),
        node("MatMul", ["h_normed", "up"], ["wide"]), node("Add", ["wide", "bias"], ["biased"]),
        node("Sigmoid", ["biased"], ["gate"]), node("Mul", ["biased", "gate"], ["gated"]),
        node("MatMul", ["gated", "down"], ["narrow"]), node("Add", ["h", "narrow"], ["y"]),
    ]
    inputs = [value("x", ["batch", "tokens", width]),
              value("mask", ["tokens", "tokens"], TensorProto.BOOL)]
    return model(nodes, inputs, constants)


def test_a_transformer_block(requests, run):
    source, sizes = transformer_block(64, 4, 160), ("--dim", "batch=3", "--dim", "tokens=10")
    x, per_token, wide, scores = [3, 10, 64], [3, 10, 1], [3, 10, 160], [3, 4, 10, 10]
    projection, split = ("MatMulV3", [[30, 64], [64, 64]]), [3, 10, 4, 16]
    assert {each["name"]: brief(each)[:2] for each in requests(source, *sizes)} == {
        "squares": ("Square", [x]), "mean": ("ReduceMean", [x, [-1]]),
        "padded": ("Add", [per_token, []]), "rms": ("Sqrt", [per_token]),
        "unit": ("RealDiv", [x, per_token]), "normed": ("Mul", [x, [64]]),
        "q_flat": projection, "k_flat": projection, "v_flat": projection,
        "q": ("Transpose", [split, [0, 2, 1, 3]]), "k": ("Transpose", [split, [0, 2, 3, 1]]),
        "v": ("Transpose", [split, [0, 2, 1, 3]]), "scaled": ("RealDiv", [scores, []]),
        "masked": ("SelectV2", [[10, 10], scores, []]), "p": ("SoftmaxV2", [scores]),
        "joined": ("Transpose", [[3, 4, 10, 16], [0, 2, 1, 3]]), "h": ("Add", [x, x]),
        "wide": ("MatMulV3", [[30, 64], [64, 160]]), "biased": ("Add", [wide, [160]]),
        "gate": ("Sigmoid", [wide]), "gated": ("Mul", [wide, wide]),
        "narrow": ("MatMulV3", [[30, 160], [160, 64]]), "y": ("Add", [x, x]),
    }
    assert run(source, *sizes).out.splitlines()[-3:] == [
        "Nodes: 23 planned, 2 no match, 1 no operator, 6 shape arithmetic, 4 view",
        "Kernels: 23 of 26 planned", "Missing: 2 MatMul, 1 LayerNormalization"]


def test_an_operator_that_the_model_also_defines_is_one_kernel(requests):
    source = one_node("FastGelu", X, domain=MICROSOFT)
    body = [node("Tanh", ["in"], ["out"])]
    source.functions.append(helper.make_function(MICROSOFT, "FastGelu", ["in"], ["out"], body, []))
    assert [request["op"] for request in requests(source)] == ["Gelu"]


def test_an_exponent_may_be_cast_to_the_base(requests):
    nodes = [node("CastLike", ["two", "x"], ["exponent"]), node("Pow", ["x", "exponent"], ["y"])]
    assert shapes(requests(model(nodes, [value("x", X, HALF)], [constant("two", 2)]))) == [X]


def test_the_defaults_are_those_of_onnx(requests):
    assert requests(one_node("Transpose", [2, 3, 4])) == [{
        "name": "y", "op": "Transpose", "platform": CHIP,
        "inputs": [tensor("float32", [2, 3, 4]), tensor("int64", [3], const_value=[2, 1, 0])]}]
    for given, mode in (({}, "DCR"), ({"mode": "CRD"}, "CRD")):
        request, = requests(one_node("DepthToSpace", [1, 8, 3, 3], blocksize=2, **given))
        assert request["attrs"] == {"block_size": 2, "mode": mode, "data_format": "NCHW"}


def test_space_to_depth_is_the_transpose_that_onnx_defines(requests):
    image = numpy.arange(2 * 3 * 4 * 10).reshape(2, 3, 4, 10)
    request, = requests(one_node("SpaceToDepth", list(image.shape), blocksize=2))
    view, perm = request["inputs"]
    moved = image.reshape(view["shape"]).transpose(perm["const_value"]).reshape(2, 12, 2, 5)
    by_place = [image[:, :, row::2, column::2] for row in (0, 1) for column in (0, 1)]
    assert request["op"] == "Transpose" and (moved == numpy.concatenate(by_place, 1)).all()


def test_quantize_linear(requests, run):
    per_tensor, = requests(one_node("QuantizeLinear", [4, 8, 64], [], output_dtype=17))
    assert per_tensor["inputs"][1:] == [tensor("float32", [1])]
    assert per_tensor["attrs"] == {"round_mode": "round", "dst_type": 36, "axis": -1}
    square = one_node("QuantizeLinear", [4, 64, 64], [64], ([64], TensorProto.INT8))
    per_row, = requests(square)
    assert per_row["inputs"][1:] == [tensor("float32", [1, 64, 1])] * 2
    assert per_row["attrs"] == {"round_mode": "round", "dst_type": 2, "axis": -2}
    assert "scale_not_vector" in run(square, "-p", "Ascend310P3").out  # which ignores axis


def test_norms(requests):
    for op_type in ("RMSNormalization", "SimplifiedLayerNormalization"):
        request, = requests(one_node(op_type, [2, 8, 64], [1, 1, 64]))
        assert (request["op"], request["attrs"]) == ("RmsNorm", {"epsilon": 1e-5})
        assert request["inputs"][1] == tensor("float32", [64])
        request, = requests(one_node(op_type, [2, 8, 64], [8, 64], axis=1, epsilon=0.25))
        assert (request["inputs"][1]["shape"], request["attrs"]) == ([8, 64], {"epsilon": 0.25})
    request, = requests(
        one_node("SkipSimplifiedLayerNormalization", [8, 64], [8, 64], [64], domain=MICROSOFT))
    assert (request["op"], request["attrs"]) == ("AddRmsNorm", {"epsilon": 1e-12})


def skip_norm(*inputs):
    return one_node("SkipSimplifiedLayerNormalization", *inputs, domain=MICROSOFT)


@pytest.mark.parametrize("source, reason", [
    (one_node("RMSNormalization", [2, 8, 64], [64], axis=1), "scale [64] is not the normalised"),
    (one_node("RMSNormalization", [2, 8, 64], [8, 64]), "scale [8, 64] is not the normalised"),
    (one_node("RMSNormalization", [8, 64], [64], axis=2), "axis 2 is outside rank 2"),
    (one_node("RMSNormalization", [8, 64], [64], stash_type=10), "stash_type"),
    (one_node("RMSNormalization", ([8, 64], TensorProto.FLOAT16), [64]), "output is float32"),
    (one_node("RMSNormalization", [8, 64]), "lacks its input 1"),
    (skip_norm([8, 64], [8, 64], [64], [64]), "adds a bias"),
    (skip_norm([2, 8, 64], [8, 64], [64]), "broadcasts skip"),
    (one_node("QuantizeLinear", [1, 3, 3, 2], [3], output_dtype=3), "axis 1 is not one of"),
    (one_node("QuantizeLinear", [4, 64], [4, 2], output_dtype=3, block_size=32), "each block"),
    (one_node("QuantizeLinear", [4, 64], [], output_dtype=17, saturate=0), "does not saturate"),
    (one_node("SpaceToDepth", [1, 1, 5, 4], blocksize=2), "blocks of size 2"),
    (one_node("DepthToSpace", [1, 4, 2, 2], blocksize=2, mode=1), "mode has the wrong type"),
    (one_node("Transpose", X, perm=["a"]), "perm has the wrong type"),
    (one_node("LeakyRelu", X, alpha=float("nan")), "alpha is not finite"),
    (one_node("FastGelu", X, ROW, domain=MICROSOFT), "adds a bias"),
    (one_node("QuickGelu", X, domain=MICROSOFT, alpha=1.0), "alpha is not 1.702"),
    (one_node("Pow", X, []), "not the constant scalar 2"),
    (one_node("Pow", X, constant("three", 3)), "not the constant scalar 2"),
    (one_node("Pow", ROW, constant("two", [[2]])), "not the constant scalar 2"),
    (one_node("Sum", X, X, X), "it has 3 inputs, but Add takes 2"),
    (one_node("Clip", X, []), "both bounds"),
    (one_node("Clip", X, opset=10, max=6.0), "both bounds"),
    (one_node("ReduceSum", X, ([1], TensorProto.INT64)), "axes are not constant"),
    (one_node("Cast", X, to=TensorProto.DOUBLE), "its output is double"),
    (one_node("MatMul", X, [2, 8, 5]), "does not have two dims"),
    (one_node("Gemm", [6, 8], [8, 5], alpha=0.5), "alpha or beta is not 1"),
    (one_node("Gemm", [6, 8], [8, 5], [5], beta=0.5), "alpha or beta is not 1"),
    (one_node("Gemm", [6, 8], [8, 5], [6, 5]), "C [6, 5] is not one row"),
])
def test_a_node_that_computes_something_else_is_named(run, source, reason):
    result = run(source, "--requests")
    assert (result.status, result.out) == (0, "")
    assert reason in result.err and "1 no match" in result.err
