import pytest
from harness import check_refusals, tensor

OP = "ApplyRotaryPosEmb"


def rope(heads=32, tokens=1000, size=128, rotated=128, dtype="bfloat16", **more):
    shapes = [(heads, size), (8, size), (1, rotated), (1, rotated)]
    return {"op": OP, "platform": "Ascend910B2",
            "inputs": [tensor(dtype, [1, tokens, *shape]) for shape in shapes], **more}


def test_refusals(daemon):
    short_cos = rope()["inputs"][:2] + rope(tokens=999)["inputs"][2:]
    check_refusals(daemon, OP, [
        (rope(tokens=2**36), "shape_too_large", "/inputs/0/shape",
         "query is [1,68719476736,32,128], but it must have fewer than 2^48 elements"),
        (rope(platform="Kirin9030"), "platform_not_covered", "/platform",
         f"tilingd has no tiling of {OP} for Kirin9030 (family Kirin9030), although the vendor "
         "has a kernel there; tilingd covers these families: Ascend310P, Ascend910B, Ascend910_93"),
        (rope(platform="Ascend310P3"), "unsupported_dtype", "/inputs/0/dtype",
         f"query is bfloat16, but {OP} takes float16 or float32 on family Ascend310P"),
        (rope(attrs={"layout": 4}), "layout_mismatch", "/inputs/0/shape",
         "query is [1,1000,32,128], but layout 4 (TND) needs 3 dims; 4 dims need layout 1 (BSND)"),
        (rope(heads=0), "empty_tensor", "/inputs/0/shape",
         f"query [1,1000,0,128] has no elements, but {OP} needs every dim to be at least 1 on "
         "family Ascend910B"),
        (rope(inputs=short_cos), "shape_mismatch", "/inputs/2/shape",
         "cos is [1,999,1,128], but it must be one head for each token of query, which here is "
         "[1,1000,1,128]"),
        (rope(rotated=32), "unsupported_head_dim", "/inputs/2/shape",
         "cos rotates 32 of the 128 elements of a head, but it must be 128 of 128, 64 of 128 or 64 "
         "of 64"),
        (rope(heads=248), "too_many_heads", "/inputs/0/shape",
         "query has 248 heads and key has 8, but together they may have at most 255"),
        (rope(heads=96), "ub_too_small", "/inputs/0/shape",
         "one token's 104 heads of query and key need 268288 bytes of UB, but there are 196608; at "
         "most 76 heads fit"),
    ])


@pytest.mark.parametrize("tokens, strategy, most_heads", [(1000, "one_step", 76),
                                                          (48, "token_per_core", 95)])
def test_a_sweep_over_the_heads_shows_where_ub_ends(daemon, tokens, strategy, most_heads):
    swept = daemon.answer(rope(-1, tokens, sweep={"from": 1, "to": 256}), "/v1/sweep")
    assert [(each["to"], each.get("strategy") or each["refuse"]) for each in swept["segments"]] == [
        (most_heads - 8, strategy), (255 - 8, "ub_too_small"), (256, "too_many_heads")]
    assert f"at most {most_heads} heads fit" in daemon.problem(rope(most_heads, tokens))["detail"]


def test_explain_counts_the_reserve_of_ub(daemon):
    explained = daemon.answer(rope(dtype="float16"), "/v1/explain")["explain"]
    assert [explained["memory"][0][key] for key in ("used", "capacity")] == [188416, 196608]
    assert explained["cores"][0] == {"elements": 21 * 4096, "passes": 6, "part": "tokens 0 to 20"}
