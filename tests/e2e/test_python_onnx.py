"""python -m tilingd.onnx, on small models that the tests build."""

import json
import sys
from collections import namedtuple

import numpy
import pytest
from harness import SHARED, tensor
from onnx import TensorProto, helper, numpy_helper
from onnx.helper import make_node as node

from tilingd.onnx.__main__ import main

pytestmark = pytest.mark.once

CHIP = "Ascend950PR_9589"
MICROSOFT = "com.microsoft"
Result = namedtuple("Result", "status out err")


def value(name, shape, elem_type=TensorProto.FLOAT):
    return helper.make_tensor_value_info(name, elem_type, shape)


def constant(name, data, dtype="int64"):
    return numpy_helper.from_array(numpy.array(data, dtype), name)


def model(nodes, inputs, constants=(), opset=17, stored=(), **more):
    graph = helper.make_graph(nodes, "test", inputs, [], constants, value_info=stored)
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid(MICROSOFT, 1)]
    return helper.make_model(graph, opset_imports=opsets, **more)


def one_node(op_type, *inputs, opset=23, domain="", **attrs):
    """Each input is a shape, or a shape and a type."""
    inputs = [each if isinstance(each, tuple) else (each,) for each in inputs]
    names = [f"in{index}" for index in range(len(inputs))]
    only = node(op_type, names, ["y"], domain=domain, **attrs)
    return model([only], [value(name, *each) for name, each in zip(names, inputs)], opset=opset)


def shapes(requests):
    return [request["inputs"][0]["shape"] for request in requests]


@pytest.fixture
def run(daemon, tmp_path, monkeypatch, capsys):
    def command(source, *flags):
        if hasattr(source, "graph"):
            (tmp_path / "model.onnx").write_bytes(source.SerializeToString())
            source = tmp_path / "model.onnx"
        monkeypatch.setenv("TILINGD_URL", daemon.url)
        monkeypatch.setattr(sys, "argv", ["onnx", str(source), "-p", CHIP, *flags])
        try:
            status = main()
        except SystemExit as stop:
            status = stop.code
        return Result(status, *capsys.readouterr())

    return command


@pytest.fixture
def requests(run, daemon):
    """Those of a model whose shapes are all known. The daemon must answer each."""
    def of(source, *flags):
        result = run(source, "--requests", *flags)
        assert result.status == 0, result.err
        lines = [json.loads(line) for line in result.out.splitlines()]
        assert [each for each in daemon.batch(lines) if "code" in each] == []
        return lines

    return of


def test_the_report_accounts_for_every_node(run, daemon):
    nodes = [node("Relu", ["x"], ["a"]), node("Transpose", ["a"], ["b"], "swap\x1b[2J"),
             node("Transpose", ["b"], ["c"], domain="custom"), node("Relu", ["b"], ["d"]),
             node("QuantizeLinear", ["d", "s"], ["e"]),
             node("DepthToSpace", ["d"], ["f"], blocksize=2)]
    result = run(model(nodes, [value("x", [64, 128]), value("s", [])]))
    assert result.status == 1
    assert result.out.splitlines() == [
        "node         op              shape           strategy     cores  utilisation  findings",
        r"swap\x1b[2J  Transpose       float32:64x128  small_shape     64         100%  none",
        "e            QuantizeLinear  float32:128x64  (no match)       -            -  -",
        "f            DepthToSpace    float32:128x64  (refused)        -            -  -",
        "",
        "e: QuantizeLinear has no match: its output is uint8, not one of int8, int4, float8_e5m2, "
        "float8_e4m3fn",
        "f: rank_not_4: " + daemon.problem({
            "op": "DepthToSpace", "platform": CHIP, "attrs": {"block_size": 2},
            "inputs": [tensor("float32", [128, 64], format="NCHW")]})["detail"],
        "Nodes: 1 planned, 1 no match, 1 refused, 3 other",
        "Other nodes, which have no operator here: 2 Relu, 1 custom.Transpose",
    ]


def test_a_models_names_cannot_steer_the_terminal_from_a_message(run):
    result = run(one_node("Transpose", ["n\x1b[2J", 4]), "--dim", "batch=8")
    assert result.status == 2 and result.err.endswith("it has n\\x1b[2J\n")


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
])
def test_a_node_that_computes_something_else_is_named(run, source, reason):
    result = run(source, "--requests")
    assert (result.status, result.out) == (0, "")
    assert reason in result.err and "1 no match" in result.err


def test_shapes_pass_through_operators_that_onnx_lacks(requests):
    nodes = [
        node("RMSNormalization", ["x", "g"], ["a"]),
        node("SimplifiedLayerNormalization", ["a", "g"], ["b"]),
        node("SkipSimplifiedLayerNormalization", ["b", "x", "g", ""], ["c", "", "", "sum"],
             domain=MICROSOFT),
        node("MatMul", ["c", "w"], ["d"]), node("Transpose", ["d"], ["e"]),
        node("Transpose", ["sum"], ["f"]),
        node("ReduceMean", ["x", "last"], ["mean"]), node("Transpose", ["mean"], ["h"]),
        node("LayerNormalization", ["x", "g"], ["i", "j"], axis=-3),
        node("Transpose", ["i"], ["k"]),
    ]
    inputs = [value("x", [8, 64]), value("g", [64]), value("w", [64, 32])]
    found = requests(model(nodes, inputs, [constant("last", [-1])], opset=23))
    assert shapes(found) == [[8, 64]] * 3 + [[8, 32], [8, 64], [8, 1], [8, 64]]


@pytest.mark.parametrize("first, cause", [
    (node("FastGelu", ["x"], ["a"], domain=MICROSOFT), "does not know com.microsoft.FastGelu"),
    (node("Softmax", ["x"], ["a"], from_a_later_opset=1), "does not know this form of Softmax"),
    (node("MatMul", ["x", "x"], ["a"]), "the inputs of a MatMul node do not fit it"),
    (node("NonZero", ["x"], ["a"]), "cannot tell the output of NonZero"),
    (node("Relu", ["lost"], ["a"]), "nothing produces lost"),
])
def test_an_unknown_shape_names_its_cause(run, first, cause):
    nodes = [first, node("Abs", ["a"], ["b"]), node("Transpose", ["b"], ["c"]),
             node("Transpose", ["x"], ["d"])]
    result = run(model(nodes, [value("x", [8, 64])]))
    assert result.status == 1 and cause in result.out
    assert "Nodes: 1 planned, 1 shape unknown, 2 other" in result.out


def test_stored_shapes_fill_gaps_but_yield_to_inferred_ones(requests, run):
    nodes = [node("FastGelu", ["x"], ["a"], domain=MICROSOFT), node("Transpose", ["a"], ["b"]),
             node("Relu", ["x"], ["c"]), node("Transpose", ["c"], ["d"])]
    stored = [value("a", ["batch", 64]), value("c", [1, 64])]
    source = model(nodes, [value("x", ["batch", 64])], stored=stored)
    assert shapes(requests(source, "--dim", "batch=8")) == [[8, 64]] * 2
    unbound = run(source).out
    assert "float32:(batch)x64" in unbound
    assert "batch is not bound" in unbound and "does not know" not in unbound
    assert "2 shape unknown" in unbound
    assert ("d: check the shape: the model stores c as float32:1x64, but its Relu node gives "
            "float32:8x64") in run(source, "--dim", "batch=8").out


def test_a_stored_shape_that_cannot_follow_a_bound_dim_is_named(run):
    nodes = [node("FastGelu", ["x"], ["a"], domain=MICROSOFT), node("Transpose", ["a"], ["b"])]
    source = model(nodes, [value("x", ["batch", 64])], stored=[value("a", [1, 64])])
    assert "the stored shape of a does not follow --dim" in run(source, "--dim", "batch=8").out


@pytest.mark.parametrize("stored", [
    value("a", [1, 64]), value("a", [8, 64, 1]), value("a", [8, 64], TensorProto.FLOAT16)])
def test_a_disputed_shape_is_not_planned_nor_is_what_follows_from_it(run, stored):
    nodes = [node("Relu", ["x"], ["a"]), node("Transpose", ["a"], ["b"]),
             node("FastGelu", ["a"], ["c"], domain=MICROSOFT), node("Transpose", ["c"], ["d"]),
             node("Transpose", ["x"], ["e"])]
    result = run(model(nodes, [value("x", [8, 64])], stored=[stored, value("c", [1, 64])]))
    assert result.status == 1 and "Nodes: 1 planned, 2 shape disputed" in result.out
    assert "b, d: shape disputed: the model stores a as " in result.out


@pytest.mark.parametrize("op_type", ["MaxPool", "AveragePool", "LpPool"])
@pytest.mark.parametrize("attrs, size", [
    ({"pads": [1] * 4, "ceil_mode": 1}, 3),  # a fourth window would start in the padding
    ({"pads": [1] * 4}, 3),
    ({"ceil_mode": 1}, 3),
    ({}, 2),
    ({"dilations": [3, 3]}, 1),
    ({"auto_pad": "SAME_UPPER", "ceil_mode": 1}, 3),
    ({"auto_pad": "VALID"}, 2),
])
def test_pooling(requests, op_type, attrs, size):
    nodes = [node(op_type, ["x"], ["a"], kernel_shape=[2, 2], strides=[2, 2], **attrs),
             node("Transpose", ["a"], ["b"])]
    expected = [1, 4, size, size]
    for stored in ([], [value("a", expected)]):
        source = model(nodes, [value("x", [1, 4, 5, 5])], opset=19, stored=stored)
        assert shapes(requests(source)) == [expected]


def attention_heads(dims):
    """x.view(x.size(0), x.size(1), 4, x.size(2) // 4).transpose(1, 2), as PyTorch exports it."""
    nodes = [
        node("Shape", ["x"], ["size"]), node("Slice", ["size", "zero", "two"], ["leading"]),
        node("Constant", [], ["last"], value_int=2), node("Gather", ["size", "last"], ["width"]),
        node("Unsqueeze", ["width", "zero"], ["widths"]), node("Div", ["widths", "four"], ["head"]),
        node("Concat", ["leading", "four", "head"], ["target"], axis=0),
        node("Reshape", ["x", "target"], ["heads"]),
        node("Transpose", ["heads"], ["y"], perm=[0, 2, 1, 3]),
    ]
    constants = [constant("zero", [0]), constant("two", [2]), constant("four", [4])]
    return model(nodes, [value("x", dims)], constants)


def test_symbolic_dims(run, requests):
    source = attention_heads(["batch", None, 256])
    assert shapes(requests(source, "--dim", "batch=8", "--dim", "x:1 = 77")) == [[8, 77, 4, 64]]
    result = run(source, "--dim", "x:1=77")
    assert result.status == 1 and "x:1" not in result.out
    assert "y: shape unknown, because batch is not bound (add --dim batch=N)" in result.out
    for dims, message in ((["bach=8"], "no symbolic dim 'bach'; it has batch, x:1"),
                          (["batch=-1"], "is not NAME=SIZE"),
                          (["batch=1", "batch=2"], "binds batch to both 1 and 2")):
        result = run(source, *[f"--dim={dim}" for dim in dims])
        assert (result.status, result.out) == (2, "") and message in result.err


def test_nodes_in_branches_and_functions(requests):
    def branch(name):
        return helper.make_graph([node("Transpose", ["x"], [name])], name, [], [value(name, None)])

    inner = node("Transpose", ["in"], ["out"], "inner")
    inner.attribute.add(name="perm", ref_attr_name="order", type=7)
    function = helper.make_function("local", "Permute", ["in"], ["out"], [inner], [], ["order"])
    nodes = [node("If", ["flag"], ["a"], "if", then_branch=branch("t"), else_branch=branch("e")),
             node("Permute", ["a"], ["b"], "call", domain="local", order=[0, 2, 1]),
             node("Transpose", ["b"], ["c"])]
    inputs = [value("x", [2, 3, 4]), value("flag", [], TensorProto.BOOL)]
    found = requests(model(nodes, inputs, functions=[function]))
    assert dict(zip([request["name"] for request in found], shapes(found))) == {
        "if/then_branch/t": [2, 3, 4], "if/else_branch/e": [2, 3, 4],
        "call/inner": [4, 3, 2], "c": [4, 2, 3]}


def test_external_weights_are_not_read(requests):
    weights = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[4, 8], data_location=1)
    weights.external_data.add(key="location", value="absent.bin")
    assert shapes(requests(model([node("Transpose", ["w"], ["y"])], [], [weights]))) == [[4, 8]]


def test_findings_fail_only_a_strict_run(run):
    source = one_node("QuantizeLinear", [0, 64], [], ([], TensorProto.INT8))
    lenient, strict = (run(source, "-p", "910B2", *flags) for flags in ([], ["--strict"]))
    assert (lenient.status, strict.status) == (0, 1) and lenient.out == strict.out
    assert not lenient.out.splitlines()[1].endswith("none")
    assert "unsafe_plan" in run(source, "-p", "910B2", "--policy", "safe").out


def test_the_vendors_plan_is_shown_unless_a_repair_is_asked_for(run, requests):
    source = one_node("Transpose", ([4096, 97, 19], TensorProto.FLOAT16))
    flags = ("-p", "Ascend950PR_9599")
    assert run(source, *flags).out.splitlines()[1].endswith("  ub_overflow")
    assert "policy" not in requests(source, *flags)[0]
    for policy in ("repair", "safe"):
        result = run(source, *flags, "--policy", policy, "--strict")
        assert result.status == 1 and "(repaired: ub_overflow)" in result.out
        assert "Of the plans: 1 repaired" in result.out


def test_failures_of_the_whole_run(run, tmp_path):
    source = one_node("Transpose", [2, 3])
    result = run(source, "-p", "ascend910b")
    assert (result.status, result.out) == (1, "") and "Ascend910B2" in result.err
    assert run(source, "--url", f"unix:{tmp_path}/nothing").status == 3
    assert "No such file" in run(tmp_path / "absent.onnx").err
    for content, message in ((b"", "it has no graph"), (source.SerializeToString()[:20], "cut off"),
                             (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull")):
        (tmp_path / "bad.onnx").write_bytes(content)
        result = run(tmp_path / "bad.onnx")
        assert result.status == 2 and message in result.err


@pytest.mark.skipif(not SHARED.exists(), reason="other people's models are not in the repository")
@pytest.mark.parametrize("name, op, count, distinct", [
    ("fastestdet", "Transpose", 15, 5),
    ("yunet_s_320_320", "Transpose", 12, 9),
    ("light_shufflenet", "Transpose", 16, 4),
    ("attention_sdp", "Transpose", 4, 3),
    ("espcn_subpixel", "DepthToSpace", 1, 1),
    ("depthtospace_dcr", "DepthToSpace", 1, 1),
    ("spacetodepth", "Transpose", 1, 1),
    ("quantizelinear_axis", "AscendQuantV2", 0, 0),
])
def test_real_models(requests, name, op, count, distinct):
    found = requests(SHARED / "workloads" / "onnx" / f"{name}.onnx")
    assert [request["op"] for request in found] == [op] * count
    assert len({json.dumps(request["inputs"]) for request in found}) == distinct
