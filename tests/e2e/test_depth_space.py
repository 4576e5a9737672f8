import pytest
from harness import check_findings, check_refusals, tensor

CHIP = "Ascend950PR_9599"


def images(op, shape=(1, 4, 6, 8), layout="NHWC", dtype="float16", attrs=None, **more):
    return {"op": op, "platform": CHIP, "inputs": [tensor(dtype, shape, format=layout)],
            "attrs": {"block_size": 2} if attrs is None else attrs, **more}


@pytest.mark.parametrize("op, layout, shape", [
    ("DepthToSpace", "NHWC", [1, 8, 12, 2]), ("DepthToSpace", "NCHW", [1, 1, 12, 16]),
    ("SpaceToDepth", "NHWC", [1, 2, 3, 32]), ("SpaceToDepth", "NCHW", [1, 16, 3, 4]),
])
def test_outputs(daemon, op, layout, shape):
    request = images(op, layout=layout, attrs={"block_size": 2, "data_format": layout})
    assert daemon.answer(request)["outputs"] == [tensor("float16", shape, format=layout)]


@pytest.mark.parametrize("op", ["DepthToSpace", "SpaceToDepth"])
def test_refusals(daemon, op):
    spreads = op == "DepthToSpace"
    indivisible = (
        ("depth_not_divisible", "/inputs/0/shape",
         "x [1,4,6,8] in NHWC has 8 channels, but block_size needs a multiple of "
         "4294967296 * 4294967296")
        if spreads else
        ("space_not_divisible", "/inputs/0/shape",
         "x [1,4,6,8] in NHWC is 4 high and 6 wide, but both must be multiples of block_size, "
         "4294967296")
    )
    check_refusals(daemon, op, [
        (images(op, inputs=[None]), "bad_arity", "/inputs/0",
         f"x is null, but {op} needs a tensor there"),
        (images(op, [2**48, 4, 6, 8]), "shape_too_large", "/inputs/0/shape",
         "x is float16 [281474976710656,4,6,8]; its size in bytes, and each dim, must be at most "
         "2^53 - 1 (9007199254740991)"),
        (images(op, platform="MC62CM12AA"), "unsupported_platform", "/platform",
         f"tilingd has no tiling of {op} for MC62CM12AA (family MC62CM12A), which does not mean "
         "that the vendor has no kernel there; tilingd covers these families: Ascend950"),
        (images(op, dtype="bool"), "unsupported_dtype", "/inputs/0/dtype",
         f"x is bool, but {op} takes float16, bfloat16, float32, int8, uint8, int16, uint16, "
         "int32, uint32, int64 or uint64 on family Ascend950"),
        (images(op, layout=None), "unsupported_format", "/inputs/0/format",
         f"the format of x is ND, but {op} takes NCHW or NHWC on family Ascend950; a format that "
         "is left out is ND"),
        (images(op, [4, 6, 8]), "rank_not_4", "/inputs/0/shape",
         "x [4,6,8] has 3 dims, but NHWC has 4"),
        (images(op, [0, 4, 6, 8]), "empty_tensor", "/inputs/0/shape",
         f"x [0,4,6,8] has no elements, but {op} needs every dim to be at least 1 on family "
         "Ascend950"),
        (images(op, attrs={"block_size": 0}), "bad_attr", "/attrs/block_size",
         f"block_size is 0, but it must be an integer of at least {2 if spreads else 1}"),
        (images(op, layout="NCHW"), "data_format_mismatch", "/attrs/data_format",
         'data_format is "NHWC" by default, but it must be the format of x, "NCHW"'),
        (images(op, attrs={"block_size": 2, "data_format": "NCHW"}), "data_format_mismatch",
         "/attrs/data_format", 'data_format is "NCHW", but it must be the format of x, "NHWC"'),
        (images(op, attrs={"block_size": 2**32}), *indivisible),
        (images(op, outputs=[tensor("float16", [1, 8, 12, 2])]), "output_mismatch",
         "/outputs/0/format", "the format of y is ND, but it must be that of x, NHWC"),
    ])


@pytest.mark.parametrize("op, shape, stride_message", [
    ("DepthToSpace", [1, 4, 2**31, 2],
     "a load steps 8589934592 elements along fused axis 0, but the kernel keeps that stride in 32 "
     "bits, so it reads the wrong elements"),
    ("SpaceToDepth", [1, 1, 2**40, 4],
     "a store steps 1099511627776 bytes between rows, but the copy engine keeps that stride in 40 "
     "bits, so it reaches the wrong elements"),
])
def test_findings(daemon, op, shape, stride_message):
    def on(cores, ub_size, shape):
        chip = {"base": CHIP, "vector_cores": cores, "ub_size": ub_size}
        return images(op, shape, dtype="int8", platform=chip)

    check_findings(daemon, op, [
        (on(1, 2**23, [1, 256, 256, 64]), "no_progress",
         "all 4194304 bytes of x fit half of UB on a single core, so no axis is cut, and the "
         "kernel divides by an inUbFactor of 0"),
        (images(op, shape, "NCHW", "int8", {"block_size": 2, "data_format": "NCHW"}),
         "stride_overflow", stride_message),
    ], unmet=["ub_overflow"])  # Transpose's rule applies, but no view is known to overrun
