"""FusedInferAttentionScore, and what it asks of the daemon: names, lists and long constants."""

import json
import random

import pytest
from client_harness import json_lines, results_of, run_program
from harness import Daemon, check_findings, check_refusals, tensor

OP = "FusedInferAttentionScore"
OTHER_VARIANTS = (". The vendor's tiling for other variants is open, but tilingd covers only those "
                  "that a server runs without quantisation")


def lengths(values):
    return tensor("int64", [len(values)], const_value=list(values))


def decode(keys=(6000, 300, 2500), tokens=1, heads=16, key_heads=2, platform="Ascend910B3",
           attrs=None, **inputs):
    """A causal step over a paged cache, with inputs by name. An input of None is left out."""
    cache = tensor("bfloat16", [512, 128, key_heads * 128])
    inputs = {
        "query": tensor("bfloat16", [tokens * len(keys), heads, 128]), "key": cache, "value": cache,
        "atten_mask": tensor("int8", [2048, 2048]),
        "actual_seq_lengths": lengths([tokens * (i + 1) for i in range(len(keys))]),
        "actual_seq_lengths_kv": lengths(keys), "block_table": tensor("int32", [len(keys), 256]),
        **inputs,
    }
    return {"op": OP, "platform": platform,
            "inputs": {name: each for name, each in inputs.items() if each is not None},
            "attrs": {"num_heads": heads, "num_key_value_heads": key_heads, "input_layout": "TND",
                      "inner_precise": 0, "sparse_mode": 3, "block_size": 128, **(attrs or {})}}


def mla(keys, heads=128):
    cache = tensor("bfloat16", [512, 1, 128, 512])
    return decode(keys, heads=heads, key_heads=1, key=cache, value=cache,
                  query=tensor("bfloat16", [len(keys), heads, 512]),
                  query_rope=tensor("bfloat16", [len(keys), heads, 64]),
                  key_rope=tensor("bfloat16", [512, 1, 128, 64]))


def by_position(daemon, request):
    names = [port["name"] for port in daemon.get(f"/v1/ops/{OP}")["inputs"]]
    return {**request, "inputs": [request["inputs"].get(name) for name in names]}


def many_keys():
    return random.Random(17).choices(range(1, 30000), k=4096)


def test_refusals(daemon):
    unpaged = tensor("bfloat16", [8000, 2, 128])
    check_refusals(daemon, OP, [
        (decode(atten_mask=[tensor("int8", [2048, 2048])]), "bad_arity", "/inputs/atten_mask",
         "atten_mask is a list, but only key and value may be one"),
        (decode(platform={"base": "Ascend910B2", "cube_cores": 25}), "platform_not_covered",
         "/platform/cube_cores",
         "cube_cores is 25, but the kernels' tables have room for at most 24"),
        (decode(key_heads=3), "bad_attr", "/attrs/num_key_value_heads",
         "num_key_value_heads is 3, but it must divide num_heads, 16"),
        (decode(attrs={"inner_precise": 1}), "variant_not_covered", "/attrs/inner_precise",
         "inner_precise is 1 (the default), which selects other kernels than a server runs; send "
         "0, as torch_npu does" + OTHER_VARIANTS),
        (decode(actual_seq_lengths=tensor("int64", [3])), "variant_not_covered",
         "/inputs/actual_seq_lengths/const_value",
         "actual_seq_lengths has no const_value, and without the lengths the vendor only bounds "
         "the workspace; send them as const_value" + OTHER_VARIANTS),
        (decode(key=[unpaged, unpaged]), "variant_not_covered", "/inputs/key",
         "key is a list of 2 tensors, but it must be one for the whole batch" + OTHER_VARIANTS),
        (decode(query=tensor("bfloat16", [3, 16, 128], is_view=True)), "variant_not_covered",
         "/inputs/query/is_view",
         f"query is a strided view, for which the vendor has other plans of {OP}; its code for "
         "them is open, but tilingd covers only contiguous tensors"),
        (decode(atten_mask=None), "missing_input", "/inputs/atten_mask",
         "atten_mask is absent, but a sparse_mode of 3 or 4 needs it"),
        (decode(value=[tensor("float16", [512, 128, 256])]), "unsupported_dtype",
         "/inputs/value/0/dtype",
         "value is float16, but it must have the dtype of query, bfloat16"),
        (decode(block_table=tensor("int32", [3, 0])), "empty_tensor", "/inputs/block_table/shape",
         f"block_table [3,0] has no elements, but {OP} needs every dim to be at least 1 on family "
         "Ascend910B"),
        (mla([100], heads=48), "unsupported_heads", "/attrs/num_heads",
         "num_heads is 48, but for MLA it must divide 128"),
        (decode(actual_seq_lengths_kv=lengths([5, 5])), "shape_mismatch",
         "/inputs/actual_seq_lengths_kv/const_value",
         "actual_seq_lengths_kv has 2 values, but actual_seq_lengths has 3 sequences"),
        (decode(actual_seq_lengths=lengths([1, 1, 1])), "bad_seq_lengths",
         "/inputs/actual_seq_lengths/const_value/2",
         "actual_seq_lengths ends at 1, but query [3,16,128] has 3 tokens; it holds running totals "
         "of the query tokens, so the two must be equal"),
        (decode(actual_seq_lengths=lengths([2**63 - 1, -2**63, 3])), "bad_seq_lengths",
         "/inputs/actual_seq_lengths/const_value/1",
         f"actual_seq_lengths falls from {2**63 - 1} to {-2**63} at sequence 1, but it holds "
         "running totals of the query tokens, which never fall"),
        (decode([10, 32769]), "bad_seq_lengths", "/inputs/actual_seq_lengths_kv/const_value/1",
         "actual_seq_lengths_kv gives sequence 1 a length of 32769, but a row of block_table "
         "[2,256] holds from 0 to 32768 keys in pages of 128; with block_table the lengths are "
         "not running totals"),
        (decode([3000, 5000], key=unpaged, value=unpaged, block_table=None), "bad_seq_lengths",
         "/inputs/actual_seq_lengths_kv/const_value/1",
         "actual_seq_lengths_kv ends at 5000, but key [8000,2,128] has 8000 keys; without "
         "block_table it holds running totals of the keys, so the two must be equal"),
        (decode([1] * 4097), "shape_too_large", "/inputs/actual_seq_lengths_kv/const_value",
         "the count of sequences is 4097, but it must be at most 4096"),
        (decode([2000], tokens=5, heads=25, key_heads=1), "variant_not_covered",
         "/inputs/actual_seq_lengths/const_value",
         "sequence 0 has 5 query tokens and a key head serves 25 query heads, so flash_decode "
         "would need two tasks for them. The vendor's tiling for that is open, but tilingd does "
         "not cover it. Only five such pairs of counts are refused"),
    ])


def test_an_overflowing_merge_is_found_and_repaired(daemon):
    request = decode([32768], tokens=3, heads=40, key_heads=1, platform="Ascend910B2")
    check_findings(daemon, OP, [
        ({**request, "policy": "reference"}, "merge_overflow",
         "the keys of sequence 0 are cut into 22 parts, and a vector core loads 80 row statistics "
         "of each, 1760 in all, into a buffer of 1536; the excess is overwritten, so the parts "
         "are merged with wrong weights"),
    ])
    repaired = daemon.answer(request)
    smaller = daemon.answer({**request, "platform": {"base": "Ascend910B2", "cube_cores": 21}})
    assert (repaired["repaired"], repaired["findings"]) == (["merge_overflow"], [])
    assert repaired["tiling_data"] == smaller["tiling_data"] and "repaired" not in smaller


def test_explain_names_the_sequence_that_holds_up_the_batch(daemon):
    request = decode([2048] * 15 + [32768], heads=8, key_heads=1, platform="Ascend910B2",
                     attrs={"sparse_mode": 4})
    explained = daemon.answer(request, "/v1/explain")["explain"]
    assert [core["work"] for core in explained["cores"]] == [8 * 2048] * 15 + [8 * 32768] + [0] * 8
    assert ("The busiest core has 12.4 times the mean work of all 24 cube cores. The longest "
            "sequence is sequence 15, with 32768 keys and 1 query token; the others have 2048 keys "
            "on average, so the other cores wait for those that take its tasks."
            ) in explained["summary"]


def test_explain_blames_no_sequence_of_an_even_batch(daemon):
    summary = daemon.answer(decode([2048] * 20), "/v1/explain")["explain"]["summary"]
    assert "has 1.0 times the mean work" in summary and "wait" not in summary


@pytest.mark.parametrize("request_, busiest, used", [
    (decode(), 8896, {"UB": 196608, "L1": 327680}),
    (mla([1500, 200, 700]), 128 * 512, {"UB": 174080, "L1": 516096}),
])
def test_explain_gives_the_work_and_all_five_memories(daemon, request_, busiest, used):
    explained = daemon.answer(request_, "/v1/explain")["explain"]
    assert explained["unit"] == "cube"
    assert max(core["work"] for core in explained["cores"]) == busiest
    assert {memory["name"]: memory["used"] for memory in explained["memory"]} == {
        **used, "L0A": 65536, "L0B": 65536, "L0C": 131072}
    assert all(memory["used"] <= memory["capacity"] for memory in explained["memory"])


def test_the_longest_prefill_is_dealt_whole_and_evenly(daemon):
    tokens, heads = 2**20, 256
    request = decode([tokens], tokens, heads, key_heads=1,
                     query_rope=tensor("bfloat16", [tokens, heads, 64]),
                     key_rope=tensor("bfloat16", [512, 128, 64]),
                     block_table=tensor("int32", [1, tokens // 128]))
    cores = daemon.answer(request, "/v1/explain")["explain"]["cores"]
    passes = [core["passes"] for core in cores]
    # The 512 tokens of block n make 256 bands, which see n blocks each.
    assert sum(passes) == 256 * sum(range(1, tokens // 512 + 1))
    assert max(passes) - min(passes) <= 1
    assert sum(core["elements"] for core in cores) == tokens * heads * 128


def test_names_positions_and_lists_of_one_give_one_answer(daemon):
    named = decode()
    listed = decode(key=[named["inputs"]["key"]], value=[named["inputs"]["value"]])
    backwards = {**named, "inputs": dict(reversed(named["inputs"].items()))}
    forms = [named, backwards, listed, by_position(daemon, named), by_position(daemon, listed)]
    bodies = {daemon.post("/v1/tile", form).body for form in forms}
    assert len(bodies) == 1 and json.loads(bodies.pop())["strategy"] == "flash_decode"


def test_a_problem_points_at_the_input_as_it_was_sent(daemon):
    request = decode(block_table=tensor("int64", [3, 256]))
    assert daemon.problem(request)["pointer"] == "/inputs/block_table/dtype"
    assert daemon.problem(by_position(daemon, request))["pointer"] == "/inputs/14/dtype"
    misspelt = daemon.problem(decode(block_tables=tensor("int32", [3, 256])))
    assert (misspelt["code"], misspelt["pointer"]) == ("bad_request", "/inputs/block_tables")


def test_a_sweep_points_at_names_too(daemon):
    sweep = {"sweep": {"from": 1, "to": 60}}
    swept = daemon.answer({**decode(block_table=tensor("int32", [3, -1])), **sweep}, "/v1/sweep")
    assert [(each["to"], each.get("refuse")) for each in swept["segments"]] == [
        (46, "bad_seq_lengths"), (60, None)]
    assert swept["first_problem"]["pointer"] == "/inputs/actual_seq_lengths_kv/const_value/0"
    twice = {**decode(key=[tensor("bfloat16", [-1, -1, 256])]), **sweep}
    assert daemon.problem(twice, "/v1/sweep")["pointer"] == "/inputs/key/0/shape"


def test_4096_sequences_survive_an_export(tmp_path):
    requests = [decode(many_keys()), mla(many_keys())]
    export = tmp_path / "export.jsonl"
    with Daemon() as first:
        bodies = [first.post("/v1/tile", request).body for request in requests]
        export.write_bytes(first.call("GET", "/v1/cache/export").body)
    with Daemon("--warm", export) as second:
        replies = [second.post("/v1/tile", request) for request in requests]
    assert [reply.body for reply in replies] == bodies
    assert {reply.headers["Cache-Status"] for reply in replies} == {"tilingd; hit"}


@pytest.mark.parametrize("mode", ["linked", "single", "batch"])
def test_4096_sequences_pass_through_the_c_client(daemon, mode):
    requests = [decode(many_keys()), mla(many_keys())]
    results = results_of(run_program("client_driver", mode, stdin=json_lines(requests),
                                     TILINGD_URL=daemon.url))
    for result, answer in zip(results, daemon.batch(requests), strict=True):
        for key in "strategy", "tiling_key", "block_dim", "workspaces", "tiling_data":
            assert result[key] == answer[key]


def test_requests_that_differ_in_one_of_4096_lengths_share_no_entry():
    keys = many_keys()
    places = [0, 7, 8, 15, 16, 17, 2048, 4094, 4095]
    variants = [keys, *(keys[:i] + [keys[i] + 1] + keys[i + 1:] for i in places),
                [keys[1], keys[0], *keys[2:]]]
    with Daemon() as daemon:
        replies = [daemon.post("/v1/tile", decode(variant)) for variant in variants]
        assert {reply.headers["Cache-Status"] for reply in replies} == {"tilingd; fwd=miss"}
        assert daemon.get("/v1/cache")["entries"] == len(variants)
        for reply, variant in zip(replies, variants):
            kept = daemon.get(f"/v1/cache/{reply.json['id']}")["request"]
            assert kept["inputs"][6]["const_value"] == variant
