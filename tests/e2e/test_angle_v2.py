import pytest
from harness import check_findings, check_refusals, tensor


def angle(dtype="float32", shape=(8,), platform="Ascend910B2", **more):
    return {"op": "AngleV2", "platform": platform, "inputs": [tensor(dtype, shape)], **more}


@pytest.mark.parametrize(
    "dtype, result",
    [("float16", "float16"), ("bfloat16", "bfloat16"), ("int8", "float32"),
     ("complex64", "float32")],
)
@pytest.mark.parametrize("shape", [[], [3, 5]])
def test_outputs(daemon, dtype, result, shape):
    answer = daemon.answer(angle(dtype, shape))
    assert answer["outputs"] == [tensor(result, shape, format="ND")]
    assert answer["schedule_mode"] == 0


def test_refusals(daemon):
    check_refusals(daemon, "AngleV2", [
        (angle(inputs=[]), "bad_arity", "/inputs", "inputs has 0 tensors, but AngleV2 takes x"),
        (angle(inputs=[None]), "bad_arity", "/inputs/0",
         "x is null, but AngleV2 needs a tensor there"),
        (angle(outputs=[]), "bad_arity", "/outputs", "outputs has 0 tensors, but AngleV2 takes y"),
        (angle("int8", [2**51]), "shape_too_large", "/inputs/0/shape",
         "y is float32 [2251799813685248]; its size in bytes, and each dim, must be at most "
         "2^53 - 1 (9007199254740991)"),
        (angle(platform="Ascend310P3"), "unsupported_platform", "/platform",
         "tilingd has no tiling of AngleV2 for Ascend310P3 (family Ascend310P), which does not "
         "mean that the vendor has no kernel there; tilingd covers these families: Ascend910, "
         "Ascend910B, Ascend910_93, Ascend950, KirinX90, Kirin9030"),
        (angle(attrs={"axis": 1}), "bad_attr", "/attrs/axis",
         'AngleV2 has no attr "axis"; it takes none'),
        (angle("bfloat16", platform="Ascend910B"), "unsupported_dtype", "/inputs/0/dtype",
         "x is bfloat16, but AngleV2 takes float16, float32, int8, uint8, int16, int32, int64, "
         "bool or complex64 on family Ascend910. The chip named Ascend910B is a first-generation "
         "part of family Ascend910, not a 910B1 to 910B4"),
        (angle(inputs=[tensor("int8", [8], format="NZ")]), "unsupported_format",
         "/inputs/0/format", 'the format of x is "NZ", but AngleV2 takes ND on family Ascend910B'),
        (angle("int8", outputs=[tensor("int8", [8])]), "output_mismatch", "/outputs/0/dtype",
         "y is given as int8 [8], but this request makes it float32 [8]"),
        (angle(outputs=[tensor("float32", [1] * 9)]), "output_mismatch", "/outputs/0/shape",
         "y is given as float32 [9 dims], but this request makes it float32 [8]"),
    ])


def test_findings(daemon):
    large_ub = {"base": "Ascend910B2", "vector_cores": 1, "ub_size": 278336}
    check_findings(daemon, "AngleV2", [
        (angle(shape=[0]), "division_by_zero",
         "x [0] is empty, yet one core is launched, and it divides by a pass length of 0"),
        (angle("int64", [8129], large_ub), "elements_uncovered",
         "a pass of 8192 elements takes 128 vector steps, but the int64 kernel can count only "
         "127, so part of y keeps stale values"),
    ])


@pytest.mark.parametrize("chip", ["KirinX90", "Kirin9030"])
def test_buffers_that_reach_the_reserve_of_a_kirin_chip_are_not_vouched_for(daemon, chip):
    assert "audit_complete" not in daemon.answer(angle(shape=[4160], platform=chip))
    assert "audit_complete" not in daemon.answer(angle("bool", [10**6], chip))
    beyond = angle(shape=[4161], platform=chip)
    assert daemon.answer(beyond)["audit_complete"] is False
    safe = daemon.answer({**beyond, "policy": "safe"}, "/v1/explain")
    assert safe["repaired"] == [] and "audit_complete" not in safe
    assert safe["explain"]["memory"][0]["used"] <= 120832
