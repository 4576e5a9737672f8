"""Requests as people and compilers write them, right and wrong."""

import json
import random
import re
import subprocess

import pytest
from harness import Daemon, quant_request, tensor

CLEAN = json.dumps(quant_request())


def attr(name, dtype, value):
    return {"name": name, "dtype": dtype, "value": value}


def changed(old, new):
    assert old in CLEAN
    return CLEAN.replace(old, new)


CAPACITY = attr("ascendc_op_para_size", "int", 2097152)
COMPILERS_KEYS = {"ori_shape": None, "range": [[1, None]], "name": "x", "const_value": [0.5] * 9000}
SPELLINGS = [
    "\ufeff" + CLEAN,
    json.dumps(quant_request(), indent=2, sort_keys=True).replace("\n", "\r\n") + "\r\n",
    changed("4096", "4096.0"),
    changed("4096", "4.096e3"),
    changed("4096", "\x0b004096."),  # not JSON, but cJSON takes it, and it has one meaning
    *(changed("AscendQuantV2", name) for name in [
        "ASCENDQUANTV2", " AscendQuantV2 ", "aclnnAscendQuant", "aclnnAscendQuantV2",
        "aclnnAscendQuantV3",
    ]),
    *(changed("Ascend910B2", name)
      for name in ["910B2", "ascend910b2", "Ascend 910B2", "910B2 ", " Ascend910B2\\t"]),
    *(changed("float16", name)
      for name in ["fp16", "half", "FLOAT16", "DT_FLOAT16", "torch.float16", "torch.half"]),
    changed('"dtype"', '"format": "nd", "dtype"'),
    changed('"dtype"', '"format": "FORMAT_ND", "Range": 1, "dtype"'),
    changed('"dtype"', '"format": null, "dtype"'),
    quant_request(platform={"base": "910b2"}),
    quant_request(platform={"base": "Ascend910B2", "vector_cores": 48, "ub_size": None}),
    quant_request(name="layer 3 \u00e9 \\u0000", policy="repair", outputs=None, attrs=None),
    quant_request(outputs=[tensor("int8", [4096, 5120])]),
    quant_request(inputs=[tensor("fp16", [4096, 5120], **COMPILERS_KEYS),
                          [tensor("fp16", [5120])], None]),
    quant_request(attrs={"axis": -1.0, "dst_type": 2, "round_mode": None, "sqrt_mode": False}),
    *(quant_request(attrs={"dst_type": name}) for name in ["int8", "torch.int8", "DT_INT8"]),
    quant_request(attrs=[]),
    quant_request(attrs=[attr("sqrt_mode", "bool", False), attr("round_mode", "str", "round"),
                         attr("dst_type", "int", 2), attr("axis", "int", -1), CAPACITY,
                         attr("_private", "list_list_int", [[1]])]),
]


def test_all_spellings_get_one_body_and_one_entry():
    with Daemon() as daemon:
        clean = daemon.post("/v1/tile", CLEAN)
        assert clean.headers["Cache-Status"] == "tilingd; fwd=miss"
        for spelling in SPELLINGS:
            reply = daemon.post("/v1/tile", spelling)
            assert (reply.body, reply.headers["Cache-Status"]) == (clean.body, "tilingd; hit")
        for content_type in ["application/x-www-form-urlencoded", "text/plain"]:
            reply = daemon.call("POST", "/v1/tile", CLEAN, {"Content-Type": content_type})
            assert reply.body == clean.body
        assert daemon.get("/v1/cache")["entries"] == 1


def test_the_signature_is_readable_and_holds_what_matters(daemon):
    request = quant_request(platform={"base": "910B2", "ub_size": 65536, "vector_cores": 8})
    assert daemon.answer(request)["signature"] == (
        "AscendQuantV2 Ascend910B2{vector_cores=8,ub_size=65536} repair x=float16[4096,5120]:ND "
        "scale=float16[5120]:ND sqrt_mode=false round_mode=round dst_type=2 axis=-1"
    )


def test_the_list_form_goes_by_name_first_and_then_by_position(daemon):
    listed = [CAPACITY, attr("", "bool", True), attr("axis", "int", 1),
              attr("", "int", 29), attr("other", "int", 0), attr("mode", "str", "floor")]
    named = {"sqrt_mode": True, "axis": 1, "dst_type": 29}
    assert daemon.answer(quant_request(attrs=listed)) == daemon.answer(quant_request(attrs=named))


def test_integers_keep_all_their_digits(daemon):
    request = {"op": "AngleV2", "platform": "910B2", "inputs": [tensor("fp16", [4503599627370495])]}
    assert b'"totalLength":4503599627370495,' in daemon.post("/v1/tile", request).body


@pytest.mark.parametrize("digits, value", [
    ("9223372036854775807", 2**63 - 1), ("9223372036854775807.0", 2**63 - 1),
    ("9.007199254740993e15", 2**53 + 1), ("-9223372036854775808", -2**63),
])
def test_a_large_attr_is_read_exactly(daemon, digits, value):
    body = CLEAN[:-1] + ',"name":"1 \\" 2e3","attrs":{"axis":' + digits + "}}"
    problem = daemon.problem(body)
    assert problem["code"] == "bad_attr" and f"axis is {value}," in problem["detail"]


@pytest.mark.parametrize("digits", [str(2**63), str(-2**63 - 1), "9007199254740993.5"])
def test_an_attr_that_is_no_int64_is_not_rounded_to_one(daemon, digits):
    problem = daemon.problem(CLEAN[:-1] + ',"attrs":{"axis":' + digits + "}}")
    assert problem["code"] == "bad_attr" and f"axis is {digits}," in problem["detail"]


HASH = "0f3c5e7a9b1d2c4e6f8091a2b3c4d5e6"


def launched(daemon, name, **request):
    """The operator that a name stands for, whether or not tilingd has it."""
    result = daemon.post("/v1/tile", {"op": name, "inputs": [], **request}).json
    assert result["code"] in ("unknown_op", "bad_arity"), result
    if result["code"] == "unknown_op":
        return re.search(r'launches the operator "(\w+)"', result["detail"]).group(1)
    return daemon.get(f"/v1/ops/{result['detail'].partition(' takes')[0].split()[-1]}")["name"]


@pytest.mark.parametrize("op, names", {
    "RmsNorm": [
        "aclnnRmsNorm", "aclnnRmsNormGetWorkspaceSize", "aclnnRmsNorm_12", "npu_rms_norm",
        "torch_npu.npu_rms_norm", "torch.ops.npu.npu_rms_norm.default", "npu::npu_rms_norm",
        "RmsNorm_HASH_high_performance_0", f"RmsNorm_{HASH}_high_precision_0__kernel0",
        f"RmsNorm_{HASH}_10000000000022420943_mix_aiv",
    ],
    "AddRmsNorm": ["npu_add_rms_norm", "ACLNNADDRMSNORM"],
    "SwiGlu": ["aclnnSwiGlu", "npu_swiglu"],
    "DynamicQuant": ["aclnnDynamicQuant", "aclnnDynamicQuantV2", "npu_dynamic_quant"],
    "Transpose": ["aclnnMatmul_TransposeAiCore_Transpose", "aclnnPermute_3_TransposeAiCore"],
    "RealDiv": ["aclnnDivs"],
    "QuantBatchMatmulV3": ["aclnnQuantMatmulWeightNz"],
    "MoeInitRoutingV3": ["npu_moe_init_routing_v2"],
    "GatherV3": [f"GatherV3_{HASH}_high_performance_10330"],
}.items())
def test_a_call_or_a_kernel_stands_for_the_operator_that_it_launches(daemon, op, names):
    assert {launched(daemon, name, platform="910B2") for name in names} == {op}


@pytest.mark.parametrize("name", ["aclnnDynamicQuant", "aclnnDynamicQuantV4", "npu_dynamic_quant"])
def test_a_dynamic_quant_call_takes_v2_on_ascend950_and_for_an_offset(daemon, name):
    outputs = [tensor("int8", [8, 64]), tensor("fp32", [8]), tensor("fp32", [8])]
    assert launched(daemon, name, platform="950PR_9599") == "DynamicQuantV2"
    assert launched(daemon, name, platform="910B2", outputs=outputs) == "DynamicQuantV2"
    assert launched(daemon, name, platform="910B2", outputs=outputs[:2]) == "DynamicQuant"
    assert launched(daemon, "DynamicQuant", platform="950PR_9599") == "DynamicQuant"


@pytest.mark.parametrize("family, products", {
    "Ascend910B": ["A2", "Atlas 800I A2", "atlas-800t-a2"],
    "Ascend910_93": ["A3", "910C", "Ascend 910C", "Atlas A3"],
    "Ascend310P": ["300I DUO", "Atlas 300I Duo"],
}.items())
def test_a_products_name_gets_the_chips_that_it_has(daemon, family, products):
    chips = {chip["name"] for chip in daemon.get("/v1/platforms")["platforms"]
             if chip["family"] == family}
    for product in products:
        problem = daemon.problem(quant_request(platform=product))
        assert problem["code"] == "unknown_platform"
        assert set(problem["detail"].partition(": ")[2].split(", ")) == chips


def test_fields_can_be_left_out_of_a_miss_and_of_a_hit(daemon):
    request = quant_request(77)
    miss, hit = (daemon.answer(request, "/v1/tile?fields=false") for _ in range(2))
    whole = daemon.answer(request)
    del whole["fields"]
    assert miss == hit == whole
    assert daemon.problem(request, "/v1/tile?fields=no")["code"] == "bad_request"


def test_a_parameter_that_would_go_unheeded_is_refused(daemon):
    problem = daemon.problem(CLEAN, "/v1/tile?policy=safe")
    assert problem["detail"] == '/v1/tile has no query parameter "policy"; it has fields'
    assert daemon.call("GET", "/healthz?probe=1").status == 200


@pytest.mark.parametrize("body, line, column, cause", [
    ("", 1, 1, "empty"),
    ('{"op":"AngleV2",\n "inputs":[1,2,],"a":1}', 2, 16, "trailing commas"),
    ("{'op':'AngleV2'}", 1, 3, "double quotes"),
    ('{"op":"AngleV2"', 1, 15, "cut short"),
    ("{}\n{}", 2, 1, "batch"),
    ('{"op\\u0000x":"AngleV2"}', 1, 5, "\\u needs four hex digits"),
    ('{"op":"AngleV2\\uZZZZ"}', 1, 15, "\\u needs four hex digits"),
    ('{"op":"AngleV2\0x"}', 1, 15, "NUL"),
    (CLEAN.encode("utf-16"), 1, 4, "UTF-16"),
    ("[" * 5000, 1, 1001, "1000 levels"),
], ids=range(10))
def test_bad_json_has_a_place_and_a_cause(daemon, body, line, column, cause):
    problem = daemon.problem(body)
    assert (problem["status"], problem["code"]) == (400, "bad_json")
    assert (problem["line"], problem["column"]) == (line, column)
    assert f"line {line}, column {column}" in problem["detail"] and cause in problem["detail"]


def with_x(**keys):
    return quant_request(inputs=[keys, tensor("float16", [1])])


@pytest.mark.parametrize("body, code, pointer, words", [
    ([], "bad_request", "", "the request is a list, but it must be an object"),
    ({}, "bad_request", "/op", "op is missing"),
    (changed('"op"', '"OP"'), "bad_request", "/OP", "did you mean op?"),
    (quant_request(**{"a/b~": 1}), "bad_request", "/a~1b~0", '"a/b~" is unknown'),
    (changed('"op"', '"op": "AngleV2", "op"'), "bad_request", "/op", "given twice"),
    (changed('"dtype"', '"shape": [1], "dtype"'), "bad_request", "/inputs/0/shape", "twice"),
    (CLEAN[:-1] + ',"attrs":{"axis":1,"axis":1}}', "bad_request", "/attrs/axis", "twice"),
    (changed('"Ascend910B2"', '{"base":"910B2","ub_size":65536,"ub_size":65536}'), "bad_request",
     "/platform/ub_size", "twice"),
    (quant_request(platform=None), "bad_request", "/platform", "such as Ascend910B2"),
    (quant_request(platform=910), "bad_request", "/platform", "platform is 910"),
    (quant_request(platform={"ub_size": 65536}), "bad_request", "/platform/base", "missing"),
    (quant_request(inputs=None), "bad_request", "/inputs", "inputs is missing"),
    (quant_request(policy="save"), "bad_request", "/policy", "did you mean safe?"),
    (with_x(dtype="fp16"), "bad_request", "/inputs/0/shape", "inputs[0].shape is missing"),
    (with_x(shape=[1]), "bad_request", "/inputs/0/dtype", "inputs[0].dtype is missing"),
    (with_x(shape=[1, 1.5], dtype="fp16"), "bad_request", "/inputs/0/shape/1", "is 1.5"),
    (with_x(shape=["8"], dtype="fp16"), "bad_request", "/inputs/0/shape/0", 'is "8"'),
    (with_x(shape=[2**53 + 1], dtype="int8"), "shape_too_large", "/inputs/0/shape", "2^53"),
    (changed("4096", "1e999"), "shape_too_large", "/inputs/0/shape", "2^53"),
    (with_x(shape=[1] * 5000, dtype="fp16"), "rank_too_large", "/inputs/0/shape", "5000 dims"),
    (quant_request(inputs=[None] * 5000), "bad_arity", "/inputs", "5000 tensors"),
    (quant_request(attrs=[{"name": "axis", "value": 1}]), "bad_request", "/attrs/0/dtype", "miss"),
    (quant_request(attrs=[attr("axis", "long", 1)]), "bad_attr", "/attrs/0/dtype", '"long"'),
    (quant_request(attrs=[CAPACITY, attr("axis", "int", None)]), "bad_attr", "/attrs/1/value",
     "axis is null"),
    (quant_request(attrs=[attr("axis", "int", 5)]), "axis_out_of_range", "/attrs/0/value", "5"),
    (quant_request(attrs=[CAPACITY, attr("div_mode", "bool", True)]), "bad_attr", "/attrs/1/name",
     'no attr "div_mode". CANN goes by position, and would read its value as sqrt_mode'),
    (quant_request(attrs={"dst_type": "torch.float16"}), "bad_attr", "/attrs/dst_type", "2 (int8)"),
    *((with_x(shape=[8, 1], dtype="fp16", **{key: "FRACTAL_NZ"}), "bad_request", f"/inputs/0/{key}",
       f'"{key.lower()}"') for key in ["Format", "SHAPE", "Const_Value", "Ori_shape", "Is_View"]),
    (with_x(shape=[2**63 - 2], dtype="int8"), "shape_too_large", "/inputs/0/shape", str(2**63 - 2)),
    (quant_request(op="AscendQuant"), "unknown_op", "/op", '". The nearest: AscendQuantV2'),
    (quant_request(op="Add_Rms_Norm"), "unknown_op", "/op", "may be a different operator. /v1/ops"),
    (quant_request(op="x" * 500), "unknown_op", "/op", f'"{"x" * 64}".... /v1/ops lists'),
    (quant_request(op="aclnnMatmul"), "unknown_op", "/op", "MatMulV2, MatMulV3 or BatchMatMulV2"),
    (quant_request(op="aclnnPermute"), "unknown_op", "/op", "launch Transpose or TransposeV2"),
    (quant_request(op="aclnnDiv"), "unknown_op", "/op", "launch Div or RealDiv"),
    (quant_request(op="Nothing", platform="nowhere"), "unknown_op", "/op", '"Nothing"'),
    (quant_request(platform="Ascend 910B"), "unknown_platform", "/platform", "Ascend910B4"),
    (quant_request(platform="Ascend910B22"), "unknown_platform", "/platform", "mean Ascend910B2?"),
    (quant_request(platform={"base": "910C"}), "unknown_platform", "/platform/base", '"910C"'),
    (quant_request(platform="ascend910b"), "unknown_platform", "/platform",
     "Ascend910B1, Ascend910B2, Ascend910B2C, Ascend910B3, Ascend910B4, Ascend910B4-1. The chip "
     "named Ascend910B belongs to another family, Ascend910"),
    (quant_request(platform="950PR"), "unknown_platform", "/platform", ": Ascend950PR_950z, "),
    (quant_request(requests=[]), "bad_request", "/requests", "goes to /v1/batch"),
    (changed("4096", "4096.000000000001"), "bad_request", "/inputs/0/shape/0", "is 4096.00000"),
    (quant_request(platform="910B"), "unknown_platform", "/platform", "Ascend910B4"),
    (quant_request(platform="Ascend910"), "unknown_platform", "/platform", "Ascend910_9391"),
    (quant_request(platform="Ascend950"), "unknown_platform", "/platform", "Ascend950PR_9599"),
    (quant_request(platform={"base": "910B2", "ub_size": 32769}), "bad_platform",
     "/platform/ub_size", "32769, but it must be from 32768 to 16777216 and a multiple of 32"),
    (quant_request(platform={"base": "910B2", "vector_cores": "8"}), "bad_platform",
     "/platform/vector_cores", 'is "8"'),
    (quant_request(platform={"base": "910B2", "vectorcores": 8}), "bad_platform",
     "/platform/vectorcores", "did you mean vector_cores?"),
], ids=lambda value: "" if not isinstance(value, str) or len(value) > 24 else None)
def test_a_problem_names_the_place_and_the_value(daemon, body, code, pointer, words):
    problem = daemon.problem(body)
    assert (problem["code"], problem["pointer"]) == (code, pointer)
    assert problem["status"] == (400 if code == "bad_request" else 422)
    assert words in problem["detail"]


@pytest.mark.parametrize("name", [b"\xff\xc0\xaf\xed\xa0\x80", b"a\nb\x1b", "\u00e9".encode() * 99])
def test_a_problem_is_valid_json_whatever_it_quotes(daemon, name):
    reply = daemon.post("/v1/tile", b'{"' + name + b'":1}')
    assert json.loads(reply.body.decode("utf-8"))["detail"].isprintable()


def test_a_batch_answers_each_item_in_order_and_alone(daemon):
    bare = {key: value for key, value in quant_request(1).items() if key != "platform"}
    items = [json.dumps(bare), "7", '{"op":]', json.dumps(quant_request(-1, name='"],[{\\')), CLEAN]
    body = '\ufeff{"requests":[' + " ,\r\n".join(items) + '],"platform":"910B3","policy":"safe"}'
    results = daemon.answer(body, "/v1/batch")["results"]
    assert results[0] == daemon.answer({**bare, "platform": "Ascend910B3", "policy": "safe"})
    assert [result.get("code") for result in results] == [
        None, "bad_request", "bad_json", "unknown_shape", None,
    ]
    assert results[3]["pointer"] == "/inputs/0/shape"
    assert results[4]["platform"] == "Ascend910B2"


def test_a_batchs_items_are_answered_as_they_would_be_one_by_one():
    draw = random.Random(1)
    kinds = [
        lambda: quant_request(draw.randint(1, 6)),
        lambda: quant_request(draw.randint(1, 6), name="x" * 5000),
        lambda: quant_request(platform={"base": "910B2", "vector_cores": draw.randint(0, 3)}),
        lambda: quant_request(-draw.randint(1, 6)),
        lambda: {"op": f"Op{draw.randint(1, 6)}"},
    ]
    flags = ["--cache-entries", 3]
    with Daemon(*flags) as batched, Daemon(*flags) as single:
        for count in [*range(1, 12), 300]:
            items = [draw.choice(kinds)() for _ in range(count)]
            assert batched.batch(items) == [single.post("/v1/tile", item).json for item in items]
            assert batched.get("/v1/cache") == single.get("/v1/cache")


def test_a_bad_default_platform_fails_only_the_items_that_use_it(daemon):
    batch = {"platform": "nowhere", "requests": [quant_request(platform=None), quant_request()]}
    results = daemon.answer(batch, "/v1/batch?fields=false")["results"]
    assert [result.get("code") for result in results] == ["unknown_platform", None]
    assert "fields" not in results[1]


@pytest.mark.parametrize("body, code", [
    ("", "bad_json"),
    ('{"requests":[{}', "bad_json"),
    ('{"requests":[{},]}', "bad_json"),
    ('{"requests":[{}}}', "bad_json"),
    ('{"requests":[{} {},{}]}', "bad_json"),
    (f"{CLEAN}\n" * 10000, "bad_json"),
    ('{"requests":[{}]} x', "bad_json"),
    ("[{}]", "bad_request"),
    ("{}", "bad_request"),
    (CLEAN, "bad_request"),
    ('{"requests":{}}', "bad_request"),
    ('{"requests":[],"requests":[]}', "bad_request"),
    ('{"platform":[{}],"requests":[]}', "bad_request"),
    ('{"requests":[],"policy":1}', "bad_request"),
], ids=range(14))
def test_a_malformed_batch_is_refused_whole(daemon, body, code):
    assert daemon.problem(body, "/v1/batch")["code"] == code


def test_an_error_after_a_batchs_list_is_placed_in_the_whole_body(daemon):
    problem = daemon.problem('{"requests":[\n{},\n{}\n],\n"policy": safe }', "/v1/batch")
    assert (problem["line"], problem["column"]) == (5, 11)
    assert daemon.answer('{"requests": [ ]}', "/v1/batch") == {"results": []}


@pytest.mark.parametrize("route", ["tile", "batch", "explain", "decode", "sweep"])
def test_a_405_gives_a_curl_line_that_works(daemon, route):
    reply = daemon.call("GET", f"/v1/{route}", headers={"Host": f"localhost:{daemon.port}"})
    assert (reply.status, reply.headers["Allow"]) == (405, "POST")
    line = re.search("curl .*", reply.json["detail"]).group()
    subprocess.run(f"{line} -sS --fail --noproxy '*'", shell=True, check=True)


def test_unknown_paths_and_names_are_404(daemon):
    for path, words in [("/v1/tiles", "did you mean /v1/tile?"), ("/v1/ops/Angle", "AngleV2"),
                        ("/v1/platforms/910", "several chips"), ("/v1/cache/12", "16 hex digits")]:
        reply = daemon.call("GET", path)
        assert (reply.status, reply.json["code"]) == (404, "not_found")
        assert words in reply.json["detail"]


def test_every_operators_example_is_answered(daemon):
    for op in daemon.get("/v1/ops")["ops"]:
        schema = daemon.get(f"/v1/ops/{op['name'].lower()}")
        assert daemon.answer(schema["example"])["op"] == op["name"]
