"""The drop-in for do_op_tiling, called as CANN's compiler and test tools call it."""

import copy
import inspect
import warnings

import numpy
import pytest
from client_harness import LARGE_REQUESTS
from harness import quant_request, read_lines, tensor, vector_files, workload

from tilingd import Client, TilingWarning, cann
from tilingd.cann import configure, do_op_tiling, set_current_compile_soc_info

pytestmark = [pytest.mark.once, pytest.mark.filterwarnings("error::tilingd.TilingWarning")]

X, Y = tensor("int8", [1000, 1001]), tensor("float32", [1000, 1001])
NORM_INPUTS = [tensor("float16", [8, 4096]), tensor("float16", [4096])]


@pytest.fixture(autouse=True)
def context(daemon, monkeypatch):
    monkeypatch.setenv("TILINGD_URL", daemon.url)
    monkeypatch.setattr(cann, "_context", cann._Context())
    set_current_compile_soc_info("Ascend910B2")


def attr(name, dtype, value):
    return {"name": name, "dtype": dtype, "value": value}


def angle(inputs=(X,), outputs=(Y,), **more):
    return do_op_tiling("AngleV2", {}, inputs, outputs, **more)


def cause_of(call, *arguments, **more):
    """The message of a call that must fail in CANN's manner."""
    timer = []
    with pytest.raises(RuntimeError) as raised:
        call(*arguments, timer=timer, **more)
    (message, closing), = raised.value.args
    assert (message["type"], message["errCode"]) == (2, "E19999")
    assert (closing["type"], closing["errCode"], timer) == (1, "E90003", [0, 0, 0])
    return message["detailed_cause"]


def assert_same_plan(result, answer):
    assert result["tiling_data"].hex() == answer["tiling_data"]
    for key in ("tiling_key", "block_dim", "workspaces", "schedule_mode"):
        assert result[key] == answer[key]
    assert result["local_memory_size"] == answer.get("local_memory_size", 0)


def test_the_signature():
    parameters = inspect.signature(do_op_tiling).parameters.values()
    assert [each.name for each in parameters] == [
        "optype", "compile_info", "inputs", "outputs", "compile_info_hash", "timer", "attrs"]
    assert [each.default for each in parameters][4:] == [None] * 3


def test_a_short_call_gives_the_whole_result_afresh():
    angle()["workspaces"].clear()
    assert angle() == {
        "aicpu_block_dim": 0, "block_dim": 48, "clear_atomic": True, "local_memory_size": 0,
        "schedule_mode": 0, "tiling_cond": 0, "tiling_key": 6, "workspaces": [16777216],
        "tiling_data": bytes.fromhex("28460f000000000022000000000000000e00000000000000"
                                     "805100000000000060510000000000002000000000000000"
                                     "40460f000000000000230000000000004000000000000000"),
    }


def test_a_compilers_call(daemon):
    def described(dtype, *shape):
        return {"shape": shape, "ori_shape": shape, "dtype": dtype, "format": "ND", "sub_format": 0,
                "range": [(1, None)], "slice_offset": (), "L1_fusion_type": -1, "name": object(),
                "const_value": [float("inf")] * 300_000}

    inputs = [described("float16", 4096, 5120), described("float16", 5120), None]
    attrs = [attr("sqrt_mode", "bool", False), attr("round_mode", "str", "round"),
             attr("dst_type", "int", 2), attr("axis", "int", -1),
             attr("ascendc_op_para_size", "int", 2097152),
             attr("private", "list_float", (1.0, float("nan")))]
    outputs = [described("int8", 4096, 5120)]
    result = do_op_tiling("AscendQuantV2", {}, inputs, outputs, None, None, attrs)
    assert (result["tiling_key"], result["block_dim"], result["workspaces"]) == (0, 48, [16777216])
    assert_same_plan(result, daemon.answer(quant_request()))


def test_a_test_tools_call(daemon):
    set_current_compile_soc_info("Ascend950DT_9588")
    configure(aicore_num="10", vectorcore_num="20")
    inputs = (tensor("bfloat16", [4096, 2, 4096]), tensor("int32", [3], const_value=(1, 2, 0)))
    times = []
    result = do_op_tiling("Transpose", {"_sgt_cube_vector_core_type": "VectorCore"}, inputs,
                          (tensor("bfloat16", [2, 4096, 4096]),), timer=times, attrs=())
    assert (result["tiling_key"], result["block_dim"]) == (10003, 20)
    assert (result["workspaces"], len(result["tiling_data"])) == ([16777216], 928)
    assert times[0] > 0 and times[1:] == [2**64 - 1, 0]
    platform = {"base": "Ascend950DT_9588", "cube_cores": 10, "vector_cores": 20}
    request = {"op": "Transpose", "platform": platform, "inputs": inputs}
    assert_same_plan(result, daemon.answer(request))


def test_every_operator_and_the_workload(daemon):
    kernels = [op["name"] for op in daemon.get("/v1/ops")["ops"] if op["launches_kernel"]]
    schemas = {name: daemon.get(f"/v1/ops/{name}") for name in kernels}
    requests = [schema["example"] for schema in schemas.values()]
    requests += [request for request in workload() if request["op"] in kernels]
    requests += [request for request, _ in LARGE_REQUESTS.values()]
    long_row = [tensor("float16", [1, 1 << 20])]  # cores that share it wait for one another
    requests.append({"op": "DynamicQuant", "platform": "Ascend950PR_9589", "inputs": long_row})
    modes, local_sizes = set(), set()
    for request, answer in zip(requests, daemon.batch(requests)):
        types = {each["name"]: each["type"] for each in schemas[request["op"]]["attrs"]}
        attrs = [attr(name, types[name], value) for name, value in request.get("attrs", {}).items()]
        outputs = request.get("outputs", answer["outputs"])
        set_current_compile_soc_info(request["platform"])
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            result = do_op_tiling(request["op"], {}, request["inputs"], outputs, attrs=attrs)
        assert_same_plan(result, answer)
        assert bool(caught) == ("repaired" in answer or "audit_complete" in answer)
        modes.add(result["schedule_mode"])
        local_sizes.add(result["local_memory_size"])
    assert modes == {0, 1} and max(local_sizes) > 0


def test_tensor_lists_and_closed_shapes_go_to_the_fallback():
    x, weight = tensor("bfloat16", [8, 4096]), tensor("bfloat16", [4096, 4096])
    grouped = [attr("split_item", "int", 0), attr("group_type", "int", -1)]
    calls = {
        "a list": ("GroupedMatmul", {}, [[x, x], (weight, None, weight), [], []], [[x, x]],
                   grouped),
        "closed": ("MatMulV3", {}, [x, weight], [x], [attr("transpose_x2", "bool", True)]),
    }
    for cause, (*arguments, attrs) in calls.items():
        configure(fallback=None)
        message = cause_of(do_op_tiling, *arguments, attrs=attrs)
        assert message.startswith("variant_not_covered") and cause in message
        configure(fallback=lambda *passed: passed)
        assert do_op_tiling(*arguments, attrs=attrs) == (*arguments, None, None, attrs)


def test_forms_of_a_tensor():
    for inputs in ([[X]], [(None, X)], [X, None], [X, []], [{**X, "format": "nd:0"}],
                   [{**X, "shape": numpy.array(X["shape"])}],
                   [{**X, "dtype": numpy.int8, "ori_shape": None}],
                   [{**X, "is_view": True, "offset": 3}]):
        assert angle(inputs) == angle()
    for outputs in ([None, Y], [[Y]], [{"shape": Y["shape"]}], []):
        assert angle(outputs=outputs) == angle()
    assert angle([{}], [{}]) == angle([tensor("float32", [])], [])


@pytest.mark.parametrize("arguments, cause", [
    ({"inputs": [{**X, "shape": None}]}, "bad_request"),
    ({"inputs": [{**X, "dtype": None}]}, "bad_request"),
    ({"inputs": [{**X, "format": None}]}, "the format of inputs[0] is None"),
    ({"inputs": [{**X, "stride": [1001, 1]}]}, "inputs[0] has 'stride'"),
    ({"inputs": [{**X, "Format": "FRACTAL_NZ"}]}, "bad_request: inputs[0] has the key 'Format'"),
    ({"outputs": [{**Y, "DType": "int8"}]}, "write 'dtype'"),
    ({"inputs": [[X, X]]}, "bad_arity: x is a list of 2 tensors"),
    ({"inputs": [[{**X, "stride": [1001, 1]}]]}, "inputs[0] has 'stride'"),
    ({"inputs": ["x"]}, "inputs[0] is 'x'"),
    ({"inputs": X}, "must be a list"),
    ({"inputs": [None]}, "bad_arity"),
    ({"outputs": [X]}, "output_mismatch"),
    ({"attrs": [{"name": "a", "value": 1}]}, "dtype"),
])
def test_failures(arguments, cause):
    assert cause in cause_of(angle, **arguments)


def test_attrs_go_by_position_and_stay_as_they_are():
    def norm(*attrs, **more):
        return do_op_tiling("RmsNorm", {}, NORM_INPUTS, [], attrs=attrs, **more)

    assert norm(attr("", "float", 0.5)) == norm(attr("epsilon", "float", 0.5)) != norm()
    assert cause_of(norm, attr("eps", "float", 0.5)).startswith("bad_attr")
    for value in (float("inf"), numpy.float32("-inf"), None):
        epsilon = attr("epsilon", "float", value)
        before = copy.copy(epsilon)
        assert cause_of(norm, epsilon).startswith("bad_attr") and epsilon == before


def test_core_limits():
    configure(aicore_num=10, vectorcore_num=20)
    assert angle()["block_dim"] == 20
    configure(vectorcore_num="0")
    assert angle()["block_dim"] == 48
    set_current_compile_soc_info("Ascend910")  # an alias of Ascend910A, whose cores hold both units
    assert angle()["block_dim"] == 10
    configure(vectorcore_num=None)
    with pytest.warns(RuntimeWarning, match="only together") as caught:
        assert angle()["block_dim"] == 32
    assert caught[0].filename == __file__
    set_current_compile_soc_info("Ascend910B2")
    for limit in (25, -1, "010", " 1", "+1", "", 1.0, True):
        configure(aicore_num=limit, vectorcore_num=0)
        assert cause_of(angle).endswith("on Ascend910B2 it must be a plain decimal from 0 to 24")


@pytest.mark.parametrize("optype", ["npu_rms_norm", "aclnnRmsNorm", "rmsnorm", "RmsNrom"])
def test_another_name_is_answered_with_the_operators_own(optype):
    cause = cause_of(do_op_tiling, optype, {}, NORM_INPUTS, [])
    assert cause.startswith("unknown_op") and " RmsNorm" in cause and "Transpose" not in cause


@pytest.mark.parametrize("limit", [None, 0])
@pytest.mark.parametrize("optype, chip, code", [
    ("LayerNormV4", "Ascend910B2", "unknown_op"),
    ("rmsnorm", "Ascend910B2", "unknown_op"),
    ("MatmulStaticTiling", "Ascend910B2", "unknown_op"),
    ("RmsNorm", "Ascend999", "unknown_platform"),
    ("RmsNorm", "Ascend310B1", "unsupported_platform"),
    ("RmsNorm", "Kirin9030", "platform_not_covered"),
])
def test_what_is_not_covered_goes_to_the_fallback(optype, chip, code, limit):
    set_current_compile_soc_info(chip)
    configure(aicore_num=limit, vectorcore_num=limit)
    assert cause_of(do_op_tiling, optype, {}, NORM_INPUTS, []).startswith(code)
    configure(fallback=lambda *arguments: arguments)
    timer = []
    passed = do_op_tiling(optype, {"a": 1}, NORM_INPUTS, [], "hash", timer, ())
    assert passed == (optype, {"a": 1}, NORM_INPUTS, [], "hash", [], ()) and passed[5] is timer


def test_other_failures_do_not_go_to_the_fallback(tmp_path):
    configure(fallback=pytest.fail)
    assert cause_of(angle, outputs=[X]).startswith("output_mismatch")
    cann._context.chip = None
    assert "set_current_compile_soc_info" in cause_of(angle)
    configure(client=Client(f"unix:{tmp_path}/nothing", retries=0))
    assert cause_of(angle).startswith("no answer from tilingd at unix:")


def test_a_faulty_plan_is_repaired_unless_the_vendors_is_asked_for(daemon):
    inputs = [tensor("bfloat16", [64, 17408])]
    request = {"op": "DynamicQuant", "platform": "Ascend910B3", "inputs": inputs}
    set_current_compile_soc_info("Ascend910B3")
    for policy, warning in ((None, "repaired"), ("safe", "repaired"), ("reference", "wrong_scale")):
        configure(policy=policy)
        with pytest.warns(TilingWarning, match="DynamicQuant: .*wrong_scale") as caught:
            result = do_op_tiling("DynamicQuant", {}, inputs, [])
        assert [(each.message.id, each.filename) for each in caught] == [(warning, __file__)]
        assert_same_plan(result, daemon.answer({**request, "policy": policy or "repair"}))


def test_a_plan_beyond_repair_does_not_go_to_the_fallback():
    configure(fallback=pytest.fail)
    inputs = [tensor("float32", [0, 64]), tensor("float32", [1])]
    assert cause_of(do_op_tiling, "AscendQuantV2", {}, inputs, []).startswith("unsafe_plan")


def test_an_incomplete_audit_warns():
    set_current_compile_soc_info("Ascend310P3")
    with pytest.warns(TilingWarning, match="RmsNorm: audit_incomplete: "):
        do_op_tiling("RmsNorm", {}, NORM_INPUTS, [])


def attr_dtype(value):
    if isinstance(value, list):
        return f"list_{attr_dtype(value[0]) if value else 'int'}"
    return type(value).__name__


@pytest.mark.parametrize("path", vector_files(), ids=lambda path: path.name)
def test_by_default_no_vector_gets_a_plan_with_a_finding(daemon, path):
    requests = [vector["request"] for vector in read_lines(path)]
    with Client(daemon.url) as client:
        results = client.batch(requests, fields=False)
    assert [result for result in results if result.get("findings")] == []
    for request, result in zip(requests, results, strict=True):
        # The drop-in takes neither queries nor a chip's overrides.
        if {"repaired", "tiling_key"} <= result.keys() and isinstance(request["platform"], str):
            set_current_compile_soc_info(request["platform"])
            attrs = [attr(name, attr_dtype(value), value)
                     for name, value in request.get("attrs", {}).items()]
            with pytest.warns(TilingWarning):
                plan = do_op_tiling(
                    request["op"], {}, request["inputs"], request.get("outputs"), attrs=attrs)
            assert_same_plan(plan, result)
