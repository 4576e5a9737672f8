"""Explain, repair, decode and sweep, for every operator."""

import copy
import functools
import math
import random
import struct

import pytest
from harness import Daemon, quant_request, read_lines, tensor, vector_files, workload

each_file = pytest.mark.parametrize("path", vector_files(), ids=lambda path: path.name)


@functools.cache
def answered(path):
    return [vector for vector in read_lines(path) if "refuse" not in vector["expect"]]


def ids(answer):
    return [finding["id"] for finding in answer.get("findings", [])]


def written(request, answer):
    """The first output; but a cache takes only the new tokens, and a norm's `y1` may be off."""
    like_input = answer["op"] in ("ScatterPaKvCache", "AddRmsNormDynamicQuant")
    return request["inputs"][0] if like_input else answer["outputs"][0]


@each_file
def test_an_explanation_is_consistent_with_its_plan(daemon, path):
    for vector in answered(path)[:1000]:
        answer = daemon.answer(vector["request"], "/v1/explain?fields=false")
        explain = answer["explain"]
        assert explain["summary"].endswith("."), vector["id"]
        for memory in explain["memory"]:
            assert memory["used"] == sum(one["count"] * one["bytes"] for one in memory["buffers"])
        if "block_dim" not in answer:
            assert explain.keys() == {"summary", "memory"}
            continue
        work = [core.get("work", core["elements"]) for core in explain["cores"]]
        assert len(work) == answer["block_dim"]
        if not answer["findings"]:
            elements = sum(core["elements"] for core in explain["cores"])
            assert elements == math.prod(written(vector["request"], answer)["shape"]), vector["id"]
        if sum(work) == 0:
            assert (explain["imbalance"], explain["utilisation"]) == (1, 0)
        else:
            assert explain["imbalance"] == pytest.approx(max(work) * len(work) / sum(work))
            assert 0 < explain["utilisation"] <= 1


def test_the_explanation_of_a_quantisation(daemon):
    answer = daemon.answer(quant_request(), "/v1/explain")
    explain = answer.pop("explain")
    assert answer == daemon.answer(quant_request(policy="reference"))
    assert explain["summary"] == (
        "There is a scale for each column, so x is seen as 4096 rows by 5120 columns. The cores "
        "share whole rows, the split that keeps most of them busy. A pass through the unified "
        "buffer (UB) takes up to 9 rows by 5120 columns. It keeps 48 of the chip's 48 vector "
        "cores busy. The busiest core takes 440320 elements in 10 passes; it sets the run time, "
        "in which 99% of the chip is at work. It uses 189440 of the 196352 bytes of UB (96%)."
    )
    assert explain["cores"][47] == {
        "elements": 54 * 5120, "passes": 6, "part": "rows 4042 to 4095, columns 0 to 5119",
    }
    assert explain["utilisation"] == pytest.approx(4096 / (86 * 48))
    assert [each["bytes"] for each in explain["memory"][0]["buffers"]] == [
        92160, 46080, 20480, 10240, 20480,
    ]
    assert explain["layout"][3] == {"name": "dim0", "offset": 16, "type": "int64", "count": 1}


def test_the_explanation_of_a_phase(daemon):
    request = {"op": "AngleV2", "platform": "910B2", "inputs": [tensor("int8", [1000, 1001])]}
    explain = daemon.answer(request, "/v1/explain")["explain"]
    assert explain["memory"][0]["used"] == 188160
    assert explain["cores"][0] == {"elements": 20864, "passes": 3, "part": "elements 0 to 20863"}


def without_identity(answer):
    return {key: value for key, value in answer.items() if key not in ("id", "signature")}


@each_file
@pytest.mark.parametrize("policy", ["repair", "safe"])
def test_a_clean_plan_is_kept_and_any_other_is_repaired_or_refused(daemon, path, policy):
    plain, results = (
        daemon.batch([{**vector["request"], "policy": each} for vector in answered(path)])
        for each in ["reference", policy]
    )
    for vendors, result in zip(plain, results, strict=True):
        found = ids(vendors)
        if not found and (policy == "repair" or vendors.get("audit_complete", True)):
            assert without_identity(result) == without_identity(vendors)
        elif "code" in result:
            assert result["code"] == "unsafe_plan"
            assert all(finding in result["detail"] for finding in found)
        else:
            assert (result["findings"], result["repaired"]) == ([], found)
            assert policy == "repair" or "audit_complete" not in result


def test_diagnosis_shows_the_vendors_plan_unless_a_policy_is_given(daemon):
    request = {"op": "DynamicQuant", "platform": "910B3", "inputs": [tensor("bf16", [64, 17408])]}
    repaired = daemon.answer(request)
    assert repaired["repaired"] == ["wrong_scale"]
    dump = dump_of(request, repaired, inputs=request["inputs"])
    swept = {**with_dim(request, 64, -1), "sweep": {"from": 64, "to": 64}}
    for policy, found in [(None, ["wrong_scale"]), ("repair", [])]:
        given = {"policy": policy}
        assert ids(daemon.answer(request | given, "/v1/explain")) == found
        assert list(daemon.answer(swept | given, "/v1/sweep")["findings"]) == found
        assert bool(daemon.answer(dump | given, "/v1/decode")["differences"]) == bool(found)


def test_a_request_at_fault_is_told_what_to_change(daemon):
    inputs = [tensor("float16", [4, 7]), tensor("float16", [7])]
    problem = daemon.problem(quant_request(inputs=inputs, attrs={"dst_type": 29}, policy="safe"))
    assert problem["code"] == "unsafe_plan"
    assert "a row of 7 int4 values" in problem["detail"]
    assert "Pad rows to an even length" in problem["detail"]


def dump_of(request, answer, **more):
    dumped = {key: answer[key] for key in ("tiling_key", "tiling_data") if key in answer}
    return {"op": request["op"], "platform": request["platform"], **dumped, **more}


def as_words(data, code):
    size = struct.calcsize(code)
    return [word for (word,) in struct.iter_unpack("<" + code, data + bytes(-len(data) % size))]


@each_file
def test_decoding_a_vectors_bytes_gives_its_fields(daemon, path):
    for vector in answered(path):
        expect = vector["expect"]
        if "tiling_data" not in expect:
            continue
        data = bytes.fromhex(expect["tiling_data"])
        for encoding, text in [
            ("hex", data.hex()),
            ("int32", " ".join(map(str, as_words(data, "i")))),
            ("int64", str(as_words(data, "Q"))),
        ]:
            dump = dump_of(vector["request"], expect, tiling_data=text, encoding=encoding)
            assert daemon.answer(dump, "/v1/decode")["fields"] == expect["fields"], vector["id"]


@pytest.fixture(scope="module")
def dump(daemon):
    return dump_of(quant_request(), daemon.answer(quant_request()))


def test_a_dump_is_read_as_logs_print_it(daemon, dump):
    data = b"\xff" * 8 + bytes.fromhex(dump["tiling_data"]) + b"\xee" * 16
    for encoding, text in [
        (None, " 0X" + data.hex(" ", 3).upper() + "\r\n"),
        ("int32", "{" + ",\n".join(f"0x{word:08X}" for word in as_words(data, "I")) + "}"),
        ("hex", " ".join(f"0x{byte:02x}" for byte in data)),
        ("hex", " ".join(hex(byte) if byte else "0" for byte in data)),
        ("int32", " ".join(f"{word:08x}" for word in as_words(data, "I"))),
        ("int64", " ".join(f"{word:016x}" for word in as_words(data, "Q"))),
        ("int32", as_words(data, "i")),
        ("int64", str(tuple(as_words(data, "q")))),
    ]:
        body = {**dump, "tiling_data": text, "encoding": encoding, "offset": 8}
        decoded = daemon.answer(body, "/v1/decode")
        assert decoded["fields"] == daemon.answer(quant_request())["fields"]
        assert decoded["trailing_bytes"] == 16 and "ops-nn" in decoded["reference"]
        assert not {"differences", "note", "more_than_padding"} & decoded.keys()


@pytest.mark.parametrize("group, encoding", [(4, "int32"), (8, "int64")])
def test_groups_that_may_be_words_are_bytes_in_order_with_a_note(daemon, dump, group, encoding):
    text = bytes.fromhex(dump["tiling_data"]).hex(" ", group)
    decoded = daemon.answer({**dump, "tiling_data": text}, "/v1/decode")
    assert encoding in decoded.pop("note")
    assert decoded == daemon.answer(dump, "/v1/decode")


def test_words_of_the_wrong_size_leave_more_than_padding(daemon, dump):
    words = as_words(bytes.fromhex(dump["tiling_data"]), "i")
    decoded = daemon.answer({**dump, "tiling_data": words, "encoding": "int64"}, "/v1/decode")
    assert (decoded["trailing_bytes"], decoded["more_than_padding"]) == (120, True)


@pytest.mark.parametrize("key", [2, 2**53 + 1, 10000000000022420943, 2**64 - 1])
def test_a_tiling_key_has_64_bits_and_may_be_a_string(daemon, dump, key):
    for form in [key, str(key), hex(key)]:
        result = daemon.post("/v1/decode", {**dump, "tiling_key": form}).json
        assert result.get("tiling_key") == key or f"no tiling key {key} " in result["detail"]


@pytest.mark.parametrize("key", [2**64, str(2**64), -1, "-1", 0.5, "", "0x", "1b", " 1", None])
def test_what_is_no_tiling_key_is_refused(daemon, dump, key):
    problem = daemon.problem({**dump, "tiling_key": key}, "/v1/decode")
    assert (problem["code"], problem["pointer"]) == ("bad_request", "/tiling_key")


def test_a_dump_for_another_core_count_shows_in_the_differences(daemon, dump):
    def differences(**changes):
        return daemon.answer({**quant_request(), **dump, **changes}, "/v1/decode")["differences"]

    assert differences() == []
    assert differences(platform="Ascend910B4") == [
        {"field": "numCore", "dumped": 48, "planned": 40},
        {"field": "blockFactor", "dumped": 86, "planned": 103},
        {"field": "blockTailFactor", "dumped": 54, "planned": 79},
    ]
    assert differences(tiling_key=2) == [{"field": "tiling_key", "dumped": 2, "planned": 0}]


@pytest.mark.parametrize("changes, pointer, words", [
    ({"tiling_data": "00" * 119}, "/tiling_data", "but key 0 of AscendQuantV2 takes 120"),
    ({"offset": 1}, "/tiling_data", "after an offset of 1"),
    ({"offset": 2**63}, "/tiling_data", "120 bytes"),
    ({"tiling_data": "00 0g"}, "/tiling_data", 'character 5 is not a hex digit, at "g"'),
    ({"tiling_data": "0x00 0x0000"}, "/tiling_data", "character 7"),
    ({"tiling_data": "48 0 4096 0 " * 40}, "/tiling_data", "is decimal numbers"),
    *(({"tiling_data": words}, "/tiling_data", "set encoding to int32 or int64")
      for words in ["48 0 4096", "48 40", "48, 0", "1 0 1", "0x00000030 0x00000000"]),
    ({"tiling_data": "1 " * 15, "encoding": "int32"}, "/tiling_data", "set encoding to int64"),
    ({"tiling_data": "000"}, "/tiling_data", "3 hex digits"),
    ({"tiling_data": [1]}, "/tiling_data", "with the encoding int32"),
    ({"tiling_data": "1 4294967296", "encoding": "int32"}, "/tiling_data", "word 2 is"),
    ({"tiling_data": "-2147483649", "encoding": "int32"}, "/tiling_data", "fits 32 bits"),
    ({"tiling_data": "1, 2.5", "encoding": "int64"}, "/tiling_data", 'word 2 is "2.5"'),
    ({"tiling_data": "0x", "encoding": "int64"}, "/tiling_data", 'word 1 is "0x"'),
    ({"tiling_data": [0, 2**53], "encoding": "int64"}, "/tiling_data/1", "below 2^53"),
    ({"encoding": "base64"}, "/encoding", '"hex", "int32" or "int64"'),
    ({"tiling_key": 9}, "/tiling_key", "no tiling key 9 on family Ascend910B; it has 0 to 3"),
    ({"op": "AscendQuantTmpSize"}, "/op", "no tiling data"),
])
def test_a_bad_dump_says_where_and_what_was_expected(daemon, dump, changes, pointer, words):
    problem = daemon.problem({**dump, **changes}, "/v1/decode")
    assert (problem["code"], problem["pointer"]) == ("bad_tiling_data", pointer)
    assert words in problem["detail"]


def with_dim(request, size, value):
    """Each tensor's first dim of this size becomes `value`."""
    changed = copy.deepcopy(request)
    changed.pop("outputs", None)
    for each in changed["inputs"]:
        if each and "const_value" not in each and size in each["shape"]:
            each["shape"][each["shape"].index(size)] = value
    return changed


def expected_segments(points, results):
    segments, last = [], None
    for point, result in zip(points, results, strict=True):
        outcome = {"refuse": result["code"]} if "code" in result else {
            "strategy": result["strategy"], "tiling_key": result["tiling_key"],
            "findings": ids(result),
        }
        if outcome != last:
            segments.append({"from": point, **outcome})
        last = outcome
        segments[-1]["to"] = point
        if "block_dim" in result:
            cores = result["block_dim"]
            for key, pick in [("min_block_dim", min), ("max_block_dim", max)]:
                segments[-1][key] = pick(cores, segments[-1].get(key, cores))
    return segments


def test_a_sweep_agrees_with_single_requests_at_every_point(daemon):
    seeded = random.Random(5)
    narrow = quant_request(inputs=[tensor("fp16", [3, 64]), tensor("fp16", [64])], platform="310P3")
    for request in seeded.sample(workload(), 60) + [narrow] * 6:
        request = {**request, "policy": seeded.choice(["reference", "safe"])}
        size = seeded.choice(request["inputs"][0]["shape"])
        step = seeded.choice([1, 7, 64, 1000])
        points = range(0, 150 * step, step)
        span = {"from": 0, "to": points.stop - 1, "step": step}
        sweep = daemon.answer({**with_dim(request, size, -1), "sweep": span}, "/v1/sweep")
        results = daemon.batch([with_dim(request, size, point) for point in points])
        found = [finding for result in results for finding in ids(result)]
        assert sweep["segments"] == expected_segments(points, results)
        assert sweep["tiling_keys"] == sorted({r["tiling_key"] for r in results if "code" not in r})
        assert sweep["findings"] == {finding: found.count(finding) for finding in found}
        assert sweep["refused"] == sum("code" in result for result in results)
        assert (sweep["points"], sweep["truncated"]) == (150, False)


def test_a_sweep_names_every_kernel_that_tile_hands_out(daemon):
    request = {"op": "DynamicQuant", "platform": "910B3", "inputs": [tensor("bfloat16", [64, -1])]}
    span = {"from": 16384, "to": 17700, "step": 7}
    plans = daemon.batch([with_dim(request, -1, point) for point in range(16384, 17701, 7)])
    repairs = sorted({plan["tiling_key"] for plan in plans if "repaired" in plan})
    sweep = daemon.answer({**request, "sweep": span}, "/v1/sweep")
    assert sweep.pop("repair_keys") == repairs and not set(repairs) <= set(sweep["tiling_keys"])
    assert sweep == daemon.answer({**request, "sweep": span, "policy": "reference"}, "/v1/sweep")
    one_point = {"from": 17408, "to": 17408, "step": 2**63 - 1}
    assert daemon.answer({**request, "sweep": one_point}, "/v1/sweep")["repair_keys"] == [6]


def test_a_sweep_of_many_segments_is_truncated_but_counts_all_and_leaves_the_cache_alone():
    request = quant_request(
        inputs=[tensor("float16", [2, -1]), tensor("float16", [1, -1])],
        outputs=[tensor("int4", [2, -1])], attrs={"dst_type": 29, "round_mode": "floor"},
        sweep={"from": 1, "to": 30000},
    )
    with Daemon() as daemon:
        sweep = daemon.answer(request, "/v1/sweep")
        stats = daemon.get("/v1/cache")
    assert (len(sweep["segments"]), sweep["truncated"]) == (10000, True)
    assert sweep["findings"] == {"elements_uncovered": 14999}
    assert (stats["entries"], stats["hits"], stats["misses"]) == (0, 0, 0)


def test_a_curve_has_the_load_of_each_point_that_has_a_plan(daemon):
    request = {"op": "SwiGlu", "platform": "910B3", "inputs": [tensor("bf16", [21, -1])]}
    span = {"from": 12701, "to": 12900, "step": 3}
    sweep = daemon.answer({**request, "sweep": {**span, "curve": True}}, "/v1/sweep")
    loads = {point: daemon.post("/v1/explain", with_dim(request, -1, point)).json.get("explain")
             for point in range(12701, 12901, 3)}
    assert sweep.pop("curve") == [[point, load["busy_cores"], load["utilisation"]]
                                  for point, load in loads.items() if load]
    assert 0 < sweep["refused"] < sweep["points"]
    assert sweep == daemon.answer({**request, "sweep": {**span, "curve": False}}, "/v1/sweep")
    for more, code in ({"to": 65537, "curve": True}, "too_large"), ({"curve": 1}, "bad_request"):
        body = {**request, "sweep": {"from": 1, "to": 9, **more}}
        assert daemon.problem(body, "/v1/sweep")["code"] == code


def test_a_sweep_says_why_its_first_point_is_refused(daemon):
    typo = quant_request(-1, attrs={"axes": 1})
    sweep = daemon.answer({**typo, "sweep": {"from": 4096, "to": 5000}}, "/v1/sweep")
    assert sweep["segments"] == [{"from": 4096, "to": 5000, "refuse": "bad_attr"}]
    assert sweep["first_problem"] == daemon.problem(quant_request(attrs={"axes": 1}))


def test_an_incomplete_audit_shows_in_a_summary_the_cache_and_a_sweep(daemon):
    chip = {"base": "Ascend950PR_9599", "ub_size": 1 << 20}
    request = {**daemon.get("/v1/ops/Transpose")["example"], "platform": chip, "policy": None}
    assert "may have faults" in daemon.answer(request, "/v1/explain")["explain"]["summary"]
    daemon.batch([request, quant_request()])
    items = daemon.get("/v1/cache?limit=2")["items"]
    assert [item.get("audit_complete") for item in items] == [None, False]
    request["inputs"][0]["shape"][0] = -1
    sweep = daemon.answer({**request, "sweep": {"from": 1, "to": 99}}, "/v1/sweep")
    assert {segment["audit_complete"] for segment in sweep["segments"]} == {False}


def test_decoding_warns_of_the_misleading_chip_too(daemon, dump):
    problem = daemon.problem({**dump, "platform": "Ascend910B"}, "/v1/decode")
    assert problem["code"] == "unsupported_platform" and "not a 910B1" in problem["detail"]


@pytest.mark.parametrize("body, pointer, words", [
    (quant_request(sweep={"from": 1, "to": 2}), "/inputs", "no input has a dim of -1"),
    (quant_request(-1), "/sweep", "sweep is missing"),
    (quant_request(-1, sweep={"from": 1}), "/sweep/to", "sweep.to is missing"),
    (quant_request(-1, sweep={"from": 2, "to": 1}), "/sweep/to", "to is 1"),
    (quant_request(-1, sweep={"from": -1, "to": 1}), "/sweep/from", "from is -1"),
    (quant_request(-1, sweep={"from": 1, "to": 2, "step": 0}), "/sweep/step", "at least 1"),
    (quant_request(-1, sweep={"from": 1, "to": 2, "by": 1}), "/sweep/by", "unknown"),
    (quant_request(inputs=[tensor("fp16", [-1, -1])], sweep={"from": 1, "to": 2}),
     "/inputs/0/shape", "two dims of -1"),
])
def test_a_bad_sweep_is_a_bad_request(daemon, body, pointer, words):
    problem = daemon.problem(body, "/v1/sweep")
    assert (problem["code"], problem["pointer"]) == ("bad_request", pointer)
    assert words in problem["detail"]
