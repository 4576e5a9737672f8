from harness import Daemon, check_refusals, tensor

OP = "ScatterPaKvCache"


def scatter(source=(12, 4, 128), cache=(64, 128, 4, 128), attrs=None, **inputs):
    source, cache = tensor("bfloat16", source), tensor("bfloat16", cache)
    return {"op": OP, "platform": "Ascend910B2", "attrs": attrs or {},
            "inputs": {"key": source, "key_cache": cache, "slot_mapping": tensor("int32", [12]),
                       "value": source, "value_cache": cache, **inputs}}


def view(stride, is_view=True):
    return tensor("bfloat16", [64, 128, 4, 128], is_view=is_view, stride=stride)


def test_refusals(daemon):
    nz = {"cache_mode": "PA_NZ"}
    check_refusals(daemon, OP, [
        (scatter(cache=[2**32, 128, 4, 128]), "shape_too_large", "/inputs/key_cache/shape",
         "key_cache is [4294967296,128,4,128], but it must have fewer than 2^48 elements"),
        ({**scatter(), "platform": "Ascend950PR_9599"}, "platform_not_covered", "/platform",
         f"tilingd has no tiling of {OP} for Ascend950PR_9599 (family Ascend950), although the "
         "vendor has a kernel there; tilingd covers these families: Ascend910B, Ascend910_93"),
        (scatter(key_cache=view([1, 2])), "variant_not_covered", "/inputs/key_cache/stride",
         "key_cache is a view with the stride [1,2]; the vendor's tiling for that is open, but "
         "tilingd covers only 4 strides, of which the first is from 0 to 2^48 - 1"),
        (scatter(value=tensor("int8", [12, 4, 128])), "unsupported_dtype", "/inputs/value/dtype",
         "value is int8, but it must have the dtype of key, bfloat16"),
        (scatter([12, 512]), "bad_rank", "/inputs/key/shape",
         "key is [12,512], but it must have 3 dims: tokens, heads and head size"),
        (scatter([0, 4, 128]), "empty_tensor", "/inputs/key/shape",
         f"key [0,4,128] has no elements, but {OP} needs every dim to be at least 1 on family "
         "Ascend910B"),
        (scatter([12, 4, 24], attrs=nz), "row_not_aligned", "/inputs/key/shape",
         "a head of key [12,4,24] has 48 bytes, but cache_mode PA_NZ needs a multiple of 32"),
        (scatter([13, 4, 128]), "shape_mismatch", "/inputs/slot_mapping/shape",
         "slot_mapping is [12], but it needs a slot for each of the 13 tokens of key [13,4,128]"),
        (scatter(cache=[1, 32, 65536, 16], attrs=nz), "page_too_large", "/inputs/key_cache/shape",
         "key_cache [1,32,65536,16] has pages of 65536 tokens, but cache_mode PA_NZ takes at most "
         "65535"),
        (scatter(cache=[1, 8, 4, 128]), "cache_too_small", "/inputs/key_cache/shape",
         "key_cache [1,8,4,128] has 8 slots, but it needs one for each of the 12 tokens of key"),
    ])


def test_what_has_no_effect_makes_no_other_entry(daemon):
    attrs = {"cache_mode": "", "scatter_mode": "", "strides": list(range(20)), "offsets": []}
    noisy = scatter(attrs=attrs, seq_lens=tensor("float32", [0], format="NCHW"),
                    key_cache=view([99999, 512, 128, 1], is_view=False))
    assert daemon.answer(noisy) == daemon.answer(scatter())


def test_a_views_page_stride_reaches_the_plan_and_the_export(tmp_path):
    requests = [scatter(key_cache=view([stride, 512, 128, 1])) for stride in (70000, 80000)]
    export = tmp_path / "export.jsonl"
    with Daemon() as first:
        answers = first.batch(requests)
        export.write_bytes(first.call("GET", "/v1/cache/export").body)
    assert [answer["fields"]["kCacheBlockStride"] for answer in answers] == [70000, 80000]
    with Daemon("--warm", export) as second:
        assert [second.get(f"/v1/cache/{each['id']}")["answer"] for each in answers] == answers
