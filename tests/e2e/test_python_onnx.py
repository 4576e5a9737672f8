"""python -m tilingd.onnx, on small models that the tests build."""

import os
import re
import subprocess
import sys
import tracemalloc
from pathlib import Path

import onnx_harness
import pytest
from harness import ROOT, SHARED, TILINGD, tensor, wait_until
from onnx import TensorProto, helper
from onnx.helper import make_node as node
from onnx_harness import CHIP, MICROSOFT, constant, model, one_node, shapes, value

from tilingd import Client, TilingError

pytestmark = pytest.mark.once
run, requests = onnx_harness.run, onnx_harness.requests


def test_the_report_accounts_for_every_node(run, daemon):
    nodes = [node("Elu", ["x"], ["a"]), node("Transpose", ["a"], ["b"], "swap\x1b[2J"),
             node("Transpose", ["b"], ["c"], domain="custom"), node("Elu", ["b"], ["d"]),
             node("QuantizeLinear", ["d", "s"], ["e"]),
             node("DepthToSpace", ["d"], ["f"], blocksize=2), node("Flatten", ["d"], ["g"])]
    result = run(model(nodes, [value("x", [64, 128]), value("s", [])]))
    assert result.status == 1
    assert [re.split("  +", line) for line in result.out.splitlines()[:4]] == [
        ["node", "count", "op", "shape", "strategy", "cores", "utilisation", "findings"],
        [r"swap\x1b[2J", "1", "Transpose", "float32:64x128", "small_shape", "64", "100%", "none"],
        ["f", "1", "DepthToSpace", "float32:128x64", "(refused)", "-", "-", "-"],
        ["e", "1", "QuantizeLinear", "float32:128x64 float32:scalar", "(no match)", "-", "-", "-"],
    ]
    assert result.out.splitlines()[4:] == [
        "",
        "e: QuantizeLinear has no match: its output is uint8, not one of int8, int4, float8_e5m2, "
        "float8_e4m3fn",
        "f: rank_not_4: " + daemon.problem({
            "op": "DepthToSpace", "platform": CHIP, "attrs": {"block_size": 2},
            "inputs": [tensor("float32", [128, 64], format="NCHW")]})["detail"],
        "Nodes: 1 planned, 1 no match, 1 refused, 3 no operator, 1 view",
        "Kernels: 1 of 6 planned",
        "Missing: 2 Elu, 1 custom.Transpose, 1 QuantizeLinear, 1 DepthToSpace",
    ]


def test_equal_nodes_are_one_row_and_the_worst_rows_come_first(run, requests):
    nodes = [node("Relu", ["large"], [f"busy{index}"]) for index in range(3)]
    nodes += [node("Relu", ["small"], ["idle"]), node("Transpose", ["odd"], ["faulty"]),
              node("LeakyRelu", ["large"], ["gentle"]),
              node("LeakyRelu", ["large"], ["steep"], alpha=0.5)]
    source = model(nodes, [value("large", [4096, 4096]), value("small", [8]),
                           value("odd", [4096, 97, 19], TensorProto.FLOAT16)])
    lines = run(source, "-p", "Ascend950PR_9599").out.partition("\n\n")[0].splitlines()
    rows = [tuple(line.split()[:2]) for line in lines[1:]]
    assert rows[:2] == [("faulty", "1"), ("idle", "1")]
    assert sorted(rows[2:]) == [("busy0", "3"), ("gentle", "1"), ("steep", "1")]
    assert len(requests(source)) == len(nodes)


def test_only_work_on_data_is_a_kernel(run, requests):
    nodes = [
        node("Transpose", ["w"], ["wt"]), node("Mul", ["wt", "wt"], ["w2"]),
        node("Shape", ["x"], ["size"]), node("Cast", ["size"], ["real"], to=TensorProto.FLOAT),
        node("Sqrt", ["real"], ["root"]),
        node("Cast", ["x"], ["a"], to=TensorProto.FLOAT), node("CastLike", ["a", "w"], ["b"]),
        node("Dropout", ["b"], ["c"]), node("Sum", ["c"], ["d"]),
        node("Expand", ["d", "size"], ["e"]), node("Dropout", ["e", "", "yes"], ["dropped"]),
        node("RandomNormalLike", ["w2"], ["noise"]), node("Abs", ["noise"], ["on_noise"]),
        node("Mul", ["e", "root"], ["on_data"]),
    ]
    constants = [constant("w", [[1, 2], [3, 4]], "float32"), constant("yes", True, "bool")]
    source = model(nodes, [value("x", [8, 2])], constants)
    assert [request["name"] for request in requests(source)] == ["on_noise", "on_data"]
    assert run(source).out.splitlines()[-3:] == [
        "Nodes: 2 planned, 2 no operator, 5 view, 3 shape arithmetic, 2 constant",
        "Kernels: 2 of 4 planned", "Missing: 1 Dropout, 1 RandomNormalLike"]


def test_a_node_that_writes_nothing_is_no_kernel(run):
    nodes = [node("Relu", ["past"], ["a"]), node("Transpose", ["a"], ["b"], perm=[1, 0]),
             node("ReduceSum", ["b"], ["zero"]), node("Concat", ["a", "new"], ["all"], axis=0),
             node("Relu", ["all"], ["y"])]
    source = model(nodes, [value("past", ["length", 8]), value("new", [1, 8])])
    result = run(source, "--dim", "length=0")
    assert result.status == 0 and result.out.splitlines()[-3:-1] == [
        "Nodes: 1 planned, 1 not covered, 1 no operator, 2 empty", "Kernels: 1 of 3 planned"]


@pytest.mark.parametrize("steps, length", [
    ([node("ReduceProd", ["size"], ["length"])], 42),
    ([node("Max", ["rows", "four"], ["length"])], 7),
    ([node("Min", ["rows", "four"], ["length"])], 4),
    ([node("Neg", ["rows"], ["a"]), node("Mod", ["a", "four"], ["length"])], 1),
    ([node("Neg", ["rows"], ["a"]), node("Mod", ["a", "four"], ["b"], fmod=1),
      node("Neg", ["b"], ["length"])], 3),
    ([node("Cast", ["rows"], ["a"], to=TensorProto.FLOAT), node("Mul", ["a", "half"], ["b"]),
      node("Ceil", ["b"], ["c"]), node("Cast", ["c"], ["length"], to=TensorProto.INT64)], 4),
])
def test_a_computed_length_is_followed(requests, steps, length):
    nodes = [node("Shape", ["x"], ["size"]), node("Shape", ["x"], ["rows"], end=1), *steps,
             node("Expand", ["one", "length"], ["run"]), node("Relu", ["run"], ["y"])]
    constants = [constant("four", [4]), constant("half", 0.5, "float32")]
    source = model(nodes, [value("x", [7, 6]), value("one", [1])], constants)
    assert shapes(requests(source)) == [[length]]


def test_a_kernel_that_the_chip_lacks_is_missing_but_no_failure(run):
    result = run(one_node("Relu", [8, 64]), "-p", "910B2")
    assert result.status == 0 and "unsupported_platform" in result.out
    assert result.out.endswith("1 not covered\nKernels: 0 of 1 planned\nMissing: 1 Relu\n")


def test_memory_is_linear_in_the_unbound_dims(run):
    def peak(count):
        nodes = [node("Concat", [f"sum{index - 1}" if index else "x0", f"x{index}"],
                      [f"sum{index}"], axis=0) for index in range(count)]
        nodes += [node("Relu", [f"sum{index}"], [f"y{index}"]) for index in range(count)]
        source = model(nodes, [value(f"x{index}", [f"n{index}"]) for index in range(count)])
        tracemalloc.start()
        result = run(source)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        names = ", ".join(sorted(f"n{index}" for index in range(count)))
        assert f"Dims without --dim: {names}\n" in result.out
        return size

    peak(1)  # pays for the imports
    assert peak(200) < 5 * peak(50)


def test_local_needs_tilingd_in_path_and_no_running_one(run, monkeypatch, tmp_path):
    source = one_node("Relu", [8, 64])
    monkeypatch.setenv("PATH", str(tmp_path))
    result = run(source, "--local")
    assert result.status == 3 and "cannot start tilingd from PATH" in result.err
    (tmp_path / "tilingd").symlink_to("/bin/false")
    result = run(source, "--local")
    assert result.status == 3 and "ended as it started" in result.err
    monkeypatch.setenv("PATH", str(TILINGD.parent))
    children = Path(f"/proc/self/task/{os.getpid()}/children")
    before = children.read_text()
    assert run(source, "--local") == run(source)
    assert run(source, "--local", "-p", "nonesuch").status == 1
    assert children.read_text() == before
    assert run(source, "--local", "--url", f"unix:{tmp_path}/nothing").status == 2


def test_the_private_daemon_is_private_and_dies_with_the_command():
    script = ("from tilingd.onnx._local import private_daemon\n"
              "with private_daemon() as client: print(client.url, flush=True); input()")
    env = {"PATH": str(TILINGD.parent), "PYTHONPATH": str(ROOT / "clients" / "python")}
    with subprocess.Popen([sys.executable, "-c", script], env=env, text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as command:
        tokenless = Client(command.stdout.readline(), retries=0)

        def outcome():
            with tokenless, pytest.raises(TilingError) as raised:
                tokenless.ops()
            return getattr(raised.value, "code", "gone")

        assert outcome() == "unauthorized"
        command.kill()
    wait_until(lambda: outcome() == "gone")


@pytest.mark.parametrize("attrs, expected", [
    ({}, tensor("float32", [2, 8, 1])),
    ({"axis": 1}, tensor("float32", [2, 1, 1])),
    ({"axis": -3, "stash_type": TensorProto.BFLOAT16}, tensor("bfloat16", [1, 1, 1])),
])
def test_the_statistics_of_layer_normalization(requests, attrs, expected):
    nodes = [node("LayerNormalization", ["x", "g"], ["y", "mean", "inverse"], **attrs),
             node("Add", ["mean", "inverse"], ["z"])]
    half = TensorProto.FLOAT16
    request, = requests(model(nodes, [value("x", [2, 8, 64], half), value("g", [64], half)]))
    assert request["inputs"] == [expected] * 2


def test_a_models_names_cannot_steer_the_terminal_from_a_message(run):
    result = run(one_node("Transpose", ["n\x1b[2J", 4]), "--dim", "batch=8")
    assert result.status == 2 and result.err.endswith("it has n\\x1b[2J\n")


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
    assert shapes(found) == [[8, 64]] * 4 + [[8, 32], [8, 64], [8, 64], [8, 1], [8, 64]]


@pytest.mark.parametrize("first, cause", [
    (node("Unheard", ["x"], ["a"], domain=MICROSOFT), "does not know com.microsoft.Unheard"),
    (node("Elu", ["x"], ["a"], from_a_later_opset=1), "does not know this form of Elu"),
    (node("Concat", ["x", "x"], ["a"], axis=2), "the inputs of a Concat node do not fit it"),
    (node("NonZero", ["x"], ["a"]), "cannot tell the output of NonZero"),
    (node("Elu", ["lost"], ["a"]), "nothing produces lost"),
])
def test_an_unknown_shape_names_its_cause(run, first, cause):
    nodes = [first, node("Sign", ["a"], ["b"]), node("Transpose", ["b"], ["c"]),
             node("Transpose", ["x"], ["d"])]
    result = run(model(nodes, [value("x", [8, 64])]))
    assert result.status == 1 and cause in result.out
    assert "Nodes: 1 planned, 1 shape unknown, 2 no operator" in result.out


def test_stored_shapes_fill_gaps_but_yield_to_inferred_ones(requests, run):
    nodes = [node("Unheard", ["x"], ["a"], domain=MICROSOFT), node("Transpose", ["a"], ["b"]),
             node("Elu", ["x"], ["c"]), node("Transpose", ["c"], ["d"])]
    stored = [value("a", ["batch", 64]), value("c", [1, 64])]
    source = model(nodes, [value("x", ["batch", 64])], stored=stored)
    assert shapes(requests(source, "--dim", "batch=8")) == [[8, 64]] * 2
    unbound = run(source).out
    assert "float32:(batch)x64" in unbound
    assert "batch is not bound" in unbound and "does not know" not in unbound
    assert "2 shape unknown" in unbound
    assert ("d: check the shape: the model stores c as float32:1x64, but its Elu node gives "
            "float32:8x64") in run(source, "--dim", "batch=8").out


def test_a_stored_shape_that_cannot_follow_a_bound_dim_is_named(run):
    nodes = [node("Unheard", ["x"], ["a"], domain=MICROSOFT), node("Transpose", ["a"], ["b"])]
    source = model(nodes, [value("x", ["batch", 64])], stored=[value("a", [1, 64])])
    assert "the stored shape of a does not follow --dim" in run(source, "--dim", "batch=8").out


@pytest.mark.parametrize("stored", [
    value("a", [1, 64]), value("a", [8, 64, 1]), value("a", [8, 64], TensorProto.FLOAT16)])
def test_a_disputed_shape_is_not_planned_nor_is_what_follows_from_it(run, stored):
    nodes = [node("Elu", ["x"], ["a"]), node("Transpose", ["a"], ["b"]),
             node("Unheard", ["a"], ["c"], domain=MICROSOFT), node("Transpose", ["c"], ["d"]),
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
    source = model([node("MatMul", ["x", "w"], ["y"])], [value("x", [2, 4])], [weights])
    assert requests(source)[0]["inputs"][1] == tensor("float32", [4, 8])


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
@pytest.mark.parametrize("name, planned, needed", [
    ("fastestdet", 66, 185), ("yunet_s_320_320", 35, 94), ("light_shufflenet", 64, 170),
    ("attention_sdp", 6, 8), ("espcn_subpixel", 4, 8), ("depthtospace_dcr", 1, 1),
    ("spacetodepth", 1, 1), ("quantizelinear_axis", 0, 1),
])
def test_real_models(run, name, planned, needed):
    result = run(SHARED / "workloads" / "onnx" / f"{name}.onnx", "-p", "Ascend950PR_9599")
    assert result.status == 0 and f"Kernels: {planned} of {needed} planned" in result.out
    missing = result.out.partition("Missing: ")[2]
    assert not re.search(r" (Relu|Sigmoid|Add|Sum|Mul|Softmax|Transpose)\b", missing)
