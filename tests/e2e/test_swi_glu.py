import pytest
from harness import check_refusals, tensor


def glu(shape=(4, 64), dtype="float16", platform="Ascend910B2", **more):
    return {"op": "SwiGlu", "platform": platform, "inputs": [tensor(dtype, shape)], **more}


@pytest.mark.parametrize(
    "shape, dim, halved",
    [([2, 4, 6], None, [2, 4, 3]), ([2, 4, 6], 0, [1, 4, 6]), ([2, 4, 6], -2, [2, 2, 6]),
     ([0, 6], 1, [0, 3])],
)
def test_outputs(daemon, shape, dim, halved):
    attrs = {} if dim is None else {"dim": dim}
    answer = daemon.answer(glu(shape, "bfloat16", "Ascend950PR_9599", attrs=attrs))
    assert answer["outputs"] == [tensor("bfloat16", halved, format="ND")]
    assert (answer["schedule_mode"], answer["findings"]) == (0, [])


def test_refusals(daemon):
    families = "tilingd covers these families: Ascend310P, Ascend910B, Ascend910_93, Ascend950"
    large_ub = {"base": "Ascend910B2", "ub_size": 1119936}
    check_refusals(daemon, "SwiGlu", [
        (glu(inputs=[]), "bad_arity", "/inputs", "inputs has 0 tensors, but SwiGlu takes x"),
        (glu([2] * 9), "rank_too_large", "/inputs/0/shape", "x has 9 dims; at most 8 are accepted"),
        (glu([-1, 8]), "unknown_shape", "/inputs/0/shape",
         "dim 0 of x [-1,8] is negative, but a plan needs every dim known; /v1/sweep gives the "
         "plans for a range of a dynamic dim"),
        (glu([2**52]), "shape_too_large", "/inputs/0/shape",
         "x is float16 [4503599627370496]; its size in bytes, and each dim, must be at most "
         "2^53 - 1 (9007199254740991)"),
        (glu(platform="Ascend910A"), "unsupported_platform", "/platform",
         "tilingd has no tiling of SwiGlu for Ascend910A (family Ascend910), which does not mean "
         f"that the vendor has no kernel there; {families}"),
        (glu(platform="Kirin9030"), "platform_not_covered", "/platform",
         "tilingd has no tiling of SwiGlu for Kirin9030 (family Kirin9030), although the vendor "
         f"has a kernel there; {families}"),
        (glu(attrs={"dim": 0.5}), "bad_attr", "/attrs/dim",
         "dim is 0.5, but it must be an integer"),
        (glu(inputs=[tensor("float16", [8], format="NHWC")]), "unsupported_format",
         "/inputs/0/format", "the format of x is NHWC, but SwiGlu takes ND on family Ascend910B"),
        (glu(dtype="bfloat16", platform="Ascend310P3"), "unsupported_dtype", "/inputs/0/dtype",
         "x is bfloat16, but SwiGlu takes float16 or float32 on family Ascend310P"),
        (glu(attrs={"dim": 2**32}), "axis_out_of_range", "/attrs/dim",
         "dim is 4294967296, but x [4,64] has the axes -2 to 1"),
        (glu([]), "axis_out_of_range", "/inputs/0/shape",
         "x has the shape [], but it needs a dim to split"),
        (glu([3, 4], attrs={"dim": 0}), "odd_split_dim", "/inputs/0/shape",
         "dim 0 of x [3,4] is 3, but it is cut into halves, so it must be even"),
        (glu(outputs=[tensor("float16", [4, 64])]), "output_mismatch", "/outputs/0/shape",
         "y is given as float16 [4,64], but this request makes it float16 [4,32]"),
        (glu([0, 8]), "empty_tensor", "/inputs/0/shape",
         "x [0,8] has no elements, but SwiGlu needs every dim to be at least 1 on family "
         "Ascend910B"),
        (glu([4, 32], platform="Ascend310P3"), "row_not_aligned", "/inputs/0/shape",
         "each half of x [4,32] has rows of 16 elements, but family Ascend310P needs a multiple of "
         "32 (64 bytes)"),
        (glu([2, 2 * 16385], platform=large_ub), "no_valid_tile", "/platform/ub_size",
         "ub_size is 1119936, so every tile that the vendor tries has several rows, but rows of x "
         "are 32770 elements apart, too far for one transfer; a ub_size below 459200 always has a "
         "tile"),
    ])


def test_explain_names_each_cores_tile(daemon):
    explained = daemon.answer(glu([50, 22016], "bfloat16"), "/v1/explain")["explain"]
    assert explained["cores"][47] == {
        "elements": 5 * 256, "passes": 1, "part": "tile 47 (rows 45 to 49, columns 10752 to 11007)"
    }
    assert explained["memory"][0]["used"] == 193536


def test_explain_says_why_one_token_leaves_cores_idle(daemon):
    summary = daemon.answer(glu([1, 28672]), "/v1/explain")["explain"]["summary"]
    assert "does not shrink tiles" in summary and "keeps 2 of the chip's 48" in summary
