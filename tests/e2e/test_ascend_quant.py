"""AscendQuantV2, and the query for its library routine's scratch."""

import pytest
from harness import check_findings, check_refusals, tensor

REGBASE = "Ascend950PR_9599"


def quant(x, scale=(1,), offset=None, platform="Ascend910B2", dtype="float16", nz=False, **attrs):
    inputs = [tensor(dtype, x, format="FRACTAL_NZ" if nz else "ND"), tensor(dtype, scale)]
    if offset is not None:
        inputs.append(tensor(dtype, offset))
    return {"op": "AscendQuantV2", "platform": platform, "inputs": inputs, "attrs": attrs}


def nz(x, **attrs):
    return quant(x, dtype="float32", nz=True, **{"dst_type": 29, **attrs})


def on_310p(x, **attrs):
    return quant(x, x[-1:], platform="Ascend310P3", **attrs)


@pytest.mark.parametrize(
    "dst_type, dtype",
    [(2, "int8"), (29, "int4"), (34, "hifloat8"), (35, "float8_e5m2"), (36, "float8_e4m3fn")],
)
def test_y_has_the_shape_of_x_and_the_dtype_of_dst_type(daemon, dst_type, dtype):
    answer = daemon.answer(quant([3, 8], [8], platform=REGBASE, dst_type=dst_type))
    assert answer["outputs"] == [tensor(dtype, [3, 8], format="ND")]


def test_y_keeps_a_rank_of_0_and_the_format_of_x(daemon):
    assert daemon.answer(quant([], []))["outputs"] == [tensor("int8", [], format="ND")]
    given = {**nz([1, 16, 64]), "outputs": [tensor("int4", [1, 16, 64], format="NCHW")]}
    assert daemon.answer(given)["outputs"] == [tensor("int4", [1, 16, 64], format="FRACTAL_NZ")]


def test_refusals(daemon):
    x, scale = "/inputs/0/shape", "/inputs/1/shape"
    check_refusals(daemon, "AscendQuantV2", [
        ({**quant([8]), "inputs": [tensor("float16", [8])]}, "bad_arity", "/inputs",
         "inputs has 1 tensor, but AscendQuantV2 takes x, scale, offset (optional)"),
        (quant([2**52, 0]), "shape_too_large", x,
         "x is float16 [4503599627370496,0]; its size in bytes, and each dim, must be at most "
         "2^53 - 1 (9007199254740991)"),
        (quant([8], platform="Ascend910B"), "unsupported_platform", "/platform",
         "tilingd has no tiling of AscendQuantV2 for Ascend910B (family Ascend910), which does "
         "not mean that the vendor has no kernel there; tilingd covers these families: Ascend310P, "
         "Ascend910B, Ascend910_93, Ascend950, KirinX90, Kirin9030. The chip named Ascend910B is "
         "a first-generation part of family Ascend910, not a 910B1 to 910B4"),
        (quant([8], round_mode="Floor"), "bad_attr", "/attrs/round_mode",
         'round_mode is "Floor", but it must be "round", "floor", "ceil", "trunc" or "hybrid"; '
         "did you mean floor?"),
        (quant([8], dst_type=3), "bad_attr", "/attrs/dst_type",
         "dst_type is 3, but it must be 2 (int8), 29 (int4), 34 (hifloat8), 35 (float8_e5m2) or "
         "36 (float8_e4m3fn)"),
        (quant([8], axis=2**31), "bad_attr", "/attrs/axis",
         "axis is 2147483648, but it must be an integer from -2147483648 to 2147483647"),
        (quant([8], sqrt_mode=1), "bad_attr", "/attrs/sqrt_mode",
         "sqrt_mode is 1, but it must be true or false"),
        (quant([8], axes=1), "bad_attr", "/attrs/axes",
         'AscendQuantV2 has no attr "axes"; it takes sqrt_mode, round_mode, dst_type, axis; did '
         "you mean axis?"),
        (quant([8], platform=REGBASE, nz=True), "unsupported_format", "/inputs/0/format",
         "the format of x is FRACTAL_NZ, but AscendQuantV2 takes ND on family Ascend950"),
        (quant([8], dtype="flaot16"), "unsupported_dtype", "/inputs/0/dtype",
         'x is "flaot16", but AscendQuantV2 takes float16, bfloat16 or float32 on family '
         "Ascend910B; did you mean float16?"),
        (quant([8], dst_type=34), "unsupported_dtype", "/attrs/dst_type",
         "dst_type is 34 (hifloat8), but AscendQuantV2 writes int8 or int4 on family Ascend910B"),
        ({**quant([8]), "inputs": [tensor("float16", [8]), tensor("float32", [8])]},
         "unsupported_dtype", "/inputs/1/dtype",
         "scale is float32, but it must have the dtype of x, float16"),
        (quant([1, 16, 64], nz=True), "unsupported_dtype", "/inputs/0/dtype",
         "x is float16, but in FRACTAL_NZ it must be float32"),
        (quant([8], round_mode="hybrid"), "round_mode_unsupported", "/attrs/round_mode",
         'round_mode is "hybrid", but int8 takes round, floor, ceil or trunc'),
        ({**quant([8]), "outputs": [tensor("int8", [4])]}, "output_mismatch", "/outputs/0/shape",
         "y is given as int8 [4], but this request makes it int8 [8]"),
        (quant([0, 8], platform=REGBASE), "empty_tensor", x,
         "x [0,8] has no elements, but AscendQuantV2 needs every dim to be at least 1 on family "
         "Ascend950"),
        (quant([2, 7], platform=REGBASE, dst_type=29), "int4_odd_last_dim", x,
         "the last dim of x [2,7] is 7, but two int4 values share a byte, so it must be even"),
        (nz([16, 64]), "nz_rank_too_small", x,
         "x is [16,64], but in FRACTAL_NZ it needs its logical shape [E,K,N]"),
        (quant([2, 8], axis=2), "axis_out_of_range", "/attrs/axis",
         "axis is 2, but x [2,8] has the axes -2 to 1"),
        (quant([2, 4, 8], axis=0), "axis_not_last_two", "/attrs/axis",
         "axis is 0, but only the last two axes of x [2,4,8] can be scaled: 1 or 2 (-2 or -1)"),
        (quant([2, 4, 8], [1, 8]), "scale_rank_mismatch", scale,
         "scale [1,8] has rank 2, but it must have rank 1 or the rank of x [2,4,8]"),
        (quant([8, 5120], [4096]), "scale_dim_mismatch", scale,
         "scale has 4096 values, but axis -1 of x [8,5120] needs 5120 or 1"),
        (quant([8, 64], [8], platform="Ascend310P3", axis=0), "scale_dim_mismatch", scale,
         "scale has 8 values, but axis -1 of x [8,64] needs 64 or 1; this chip ignores the attr "
         "axis"),
        (quant([2, 8], [2, 8]), "scale_not_vector", scale,
         "scale is [2,8], but every dim other than dim 1 must be 1"),
        (quant([2, 8], [8], [1, 8]), "offset_shape_mismatch", "/inputs/2/shape",
         "offset is [1,8], but it must have the shape of scale, [8]"),
    ])


def test_findings(daemon):
    check_findings(daemon, "AscendQuantV2", [
        (quant([0]), "division_by_zero",
         "x [0] is empty, yet a core runs and divides its width by a baseLen of 0"),
        (quant([4, 7], [7], dst_type=29), "elements_uncovered",
         "a row of 7 int4 values is stored as 3 whole bytes, so each loses its last element and "
         "later rows land on the wrong half-byte"),
        (on_310p([2, 2], axis=0), "axis_ignored",
         "axis is 0, but this chip applies the scales along the last axis of x [2,2]"),
        (on_310p([0, 2]), "out_of_bounds",
         "x [0,2] is empty, yet its tail of 0 rows becomes a group of 16, which is read and "
         "written"),
        (on_310p([1]), "out_of_bounds",
         "the last tile's rows of 1 byte are stored as whole 32-byte blocks, so 31 bytes are "
         "written past the end of y"),
        (on_310p([17, 2]), "output_clobbered",
         "a core's last row of 2 bytes is stored as a whole 32-byte block, and its 30 bytes of "
         "junk race with the next core's store"),
        (on_310p([2, 129]), "output_clobbered",
         "each row of 129 ends in a tile of 1 byte, stored as a whole 32-byte block, so 31 bytes "
         "of junk land on other elements of y"),
        (on_310p([2, 657]), "ub_buffer_overrun",
         "the end of a tile of 2 rows by 17 columns is gathered as if rows were 657 wide, which "
         "overruns the 32-byte staging buffer"),
        (on_310p([3, 651]), "elements_uncovered",
         "in a tile of 3 rows by 11 columns, the store skips 1 row before the last"),
        (nz([1, 20, 64]), "elements_uncovered",
         "the kernel converts whole tiles of 16 by 64 only: 1024 of the 1280 elements of x "
         "[1,20,64]"),
        (nz([1, 16, 64, 0]), "out_of_bounds",
         "x [1,16,64,0] is empty, yet the kernel converts the 1024 elements of its first three "
         "dims"),
        (nz([1, 16, 64], dst_type=2), "wrong_output_type",
         "the FRACTAL_NZ kernel writes 1024 packed int4 values, but y is int8"),
        (nz([1, 16, 64], round_mode="floor"), "parameters_ignored",
         "the FRACTAL_NZ kernel rounds to nearest even and reads neither scale nor offset, but "
         'the request has round_mode "floor" and no offset'),
    ])


def test_a_head_row_beyond_the_audit_is_marked_and_never_called_safe(daemon):
    one_core = {"base": "Ascend910B2", "vector_cores": 1}
    request = quant([2, 2**46], [2], platform=one_core, axis=0)
    assert daemon.answer(request)["audit_complete"] is False
    assert daemon.problem({**request, "policy": "safe"})["code"] == "unsafe_plan"
    assert "audit_complete" not in daemon.answer(quant([2, 2**30], [2], platform=one_core, axis=0))


def test_nz_is_marked_and_never_called_safe_as_it_ignores_scale(daemon):
    assert daemon.answer(nz([1, 16, 64]))["audit_complete"] is False
    problem = daemon.problem({**nz([1, 16, 64]), "policy": "safe"})
    assert problem["code"] == "unsafe_plan" and "must all be 1" in problem["detail"]


@pytest.mark.parametrize("chip", ["KirinX90", "Kirin9030"])
def test_buffers_that_reach_the_reserve_of_a_kirin_chip_are_not_vouched_for(daemon, chip):
    within, beyond = (quant([size], platform=chip, dtype="float32") for size in (24064, 24065))
    assert "audit_complete" not in daemon.answer(within)
    assert daemon.answer(beyond)["audit_complete"] is False
    safe = daemon.answer({**beyond, "policy": "safe"}, "/v1/explain")
    assert safe["repaired"] == [] and "audit_complete" not in safe
    assert safe["explain"]["memory"][0]["used"] <= 120832


def test_an_empty_tensor_with_a_vast_row_is_audited_in_full(daemon):
    assert "audit_complete" not in daemon.answer(quant([0, 2**46], [0], axis=-2))


def scratch(dtype, shape, **more):
    return {"op": "AscendQuantTmpSize", "inputs": [tensor(dtype, shape)], **more}


def test_the_scratch_query_answers_with_fields_alone(daemon):
    answer = daemon.answer(scratch("float32", [5, 200]), "/v1/tile?fields=false")
    assert answer.keys() == {"op", "platform", "family", "id", "signature", "fields"}
    assert answer["fields"] == {
        "maxValue": 2016, "minValue": 512, "maxLiveNodeCount": 2, "extraBuf": 0,
    }


def test_the_scratch_query_ignores_the_format(daemon):
    odd = {"op": "AscendQuantTmpSize", "inputs": [tensor("float16", [16], format="FRACTAL_Z")]}
    assert daemon.answer(odd) == daemon.answer(scratch("float16", [16], outputs=[]))


def test_refusals_of_the_scratch_query(daemon):
    x = "/inputs/0/shape"
    check_refusals(daemon, "AscendQuantTmpSize", [
        (scratch("float16", [16], outputs=[tensor("int8", [16])]), "bad_arity", "/outputs",
         "outputs has 1 tensor, but AscendQuantTmpSize takes none"),
        (scratch("float16", [2**52]), "shape_too_large", x,
         "x is float16 [4503599627370496]; its size in bytes, and each dim, must be at most "
         "2^53 - 1 (9007199254740991)"),
        (scratch("float16", [16], attrs={"a": 1}), "bad_attr", "/attrs/a",
         'AscendQuantTmpSize has no attr "a"; it takes none'),
        (scratch("int8", [32]), "unsupported_dtype", "/inputs/0/dtype",
         "x is int8, but AscendQuantTmpSize takes float16, bfloat16, float32, int16, uint16, "
         "int32, uint32, complex32, qint16, quint16 or qint32"),
        (scratch("float16", []), "empty_tensor", x,
         "x [] has rank 0, which this query counts as no elements; it takes 1 to 8 dims"),
        (scratch("float16", [5, 200]), "unaligned_size", x,
         "x [5,200] takes 2000 bytes, but a UB tensor is a multiple of 32, such as 2016"),
        (scratch("float16", [2**31]), "size_overflow", x,
         "x [2147483648] has 2147483648 elements, but maxValue fits 32 bits for at most "
         "2147483632"),
    ])


@pytest.mark.parametrize("faulty, advice, mended", [
    (on_310p([32, 32], axis=0), "and set axis to -1", on_310p([32, 32], axis=-1)),
    (on_310p([1]), ". Pad rows to a multiple of 32 elements", on_310p([32])),
    (on_310p([0, 2]), ". Skip the launch for an empty tensor", None),
    (quant([4, 7], [7], dst_type=29), ". Pad rows to an even length", quant([4, 8], dst_type=29)),
    (nz([1, 20, 64]), "with K a multiple of 16 and E * N of 64", nz([1, 32, 64])),
    (nz([1, 16, 64, 0]), ". Skip the launch for an empty tensor", None),
])
def test_advice_fits_the_cause_and_works(daemon, faulty, advice, mended):
    assert daemon.problem({**faulty, "policy": "safe"})["detail"].endswith(advice)
    assert mended is None or daemon.answer(mended)["findings"] == []


@pytest.mark.parametrize("request_, phrase", [
    (nz([1, 16, 64]), "reads neither scale nor offset, so x must be scaled already"),
    (quant([48, 256]), "(UB) takes up to 256 elements."),
    (scratch("float16", [256]), "They fit the 512 bytes that it needs at least"),
    (scratch("float16", [272]), "more than 544 bytes do not help. It works with as few as 512"),
])
def test_summaries(daemon, request_, phrase):
    assert phrase in daemon.answer(request_, "/v1/explain")["explain"]["summary"]
