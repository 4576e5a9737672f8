import pytest
from harness import check_findings, check_refusals, read_lines, tensor, vector_files

CHIP = "Ascend950PR_9599"
VCONV_CHIP = "MC62CM12AA"


def transpose(dtype="float16", shape=(2, 3, 4), perm=(0, 2, 1), platform=CHIP, **more):
    inputs = [tensor(dtype, shape), tensor("int64", [len(perm)], const_value=list(perm))]
    return {"op": "Transpose", "platform": platform, "inputs": inputs, **more}


def with_perm(perm):
    return transpose(inputs=[tensor("float16", [2, 3, 4]), perm])


def resized(base, cores, ub_size):
    return {"base": base, "vector_cores": cores, "ub_size": ub_size}


OVERRUN = transpose("float16", [4096, 97, 19], [2, 1, 0])
INTO_RESERVE = transpose("float16", [768, 7168], [1, 0], "Ascend950PR_9589")


def test_y_has_the_permuted_shape_and_the_format_of_x(daemon):
    request = transpose("bool", [2, 3, 4, 5], [0, 2, 3, 1])
    request["inputs"][0]["format"] = "NCHW"
    request["outputs"] = [tensor("bool", [2, 4, 5, 3], format="NHWC")]
    assert daemon.answer(request)["outputs"] == [tensor("bool", [2, 4, 5, 3], format="NCHW")]


def test_axes_counted_from_the_end_make_the_same_request(daemon):
    assert daemon.answer(transpose(perm=[-3, -1, 1])) == daemon.answer(transpose(perm=[0, 2, 1]))


def test_refusals(daemon):
    check_refusals(daemon, "Transpose", [
        (transpose(inputs=[tensor("int8", [2])]), "bad_arity", "/inputs",
         "inputs has 1 tensor, but Transpose takes x, perm"),
        (transpose(shape=[2**26, 2**26, 1]), "shape_too_large", "/inputs/0/shape",
         "x is float16 [67108864,67108864,1]; its size in bytes, and each dim, must be at most "
         "2^53 - 1 (9007199254740991)"),
        (transpose(platform="Ascend910B2"), "unsupported_platform", "/platform",
         "tilingd has no tiling of Transpose for Ascend910B2 (family Ascend910B), which does not "
         "mean that the vendor has no kernel there; tilingd covers these families: Ascend950, "
         "MC62CM12A"),
        (transpose(attrs={"perm": [0, 2, 1]}), "bad_attr", "/attrs/perm",
         'Transpose has no attr "perm"; it takes none'),
        (with_perm(tensor("int16", [3], const_value=[0, 2, 1])), "unsupported_dtype",
         "/inputs/1/dtype",
         "perm is int16, but Transpose takes int32 or int64 on family Ascend950"),
        (transpose(outputs=[tensor("float16", [2, 4, 3], format="FRACTAL_NZ")]),
         "unsupported_format", "/outputs/0/format",
         "the format of y is FRACTAL_NZ, but Transpose takes ND, NCHW or NHWC on family "
         "Ascend950"),
        (transpose(shape=[], perm=[]), "scalar_input", "/inputs/0/shape",
         "x has the shape [], but it needs at least one dim"),
        (transpose(shape=[2, 0, 4]), "empty_tensor", "/inputs/0/shape",
         "x [2,0,4] has no elements, but Transpose needs every dim to be at least 1 on family "
         "Ascend950"),
        (with_perm(tensor("int64", [3])), "perm_not_const", "/inputs/1/const_value",
         "perm has no const_value, but the plan depends on it; list the axes of x [2,3,4] there, "
         "in the order of the output"),
        (transpose(perm=[]), "perm_length", "/inputs/1/const_value",
         "perm has 0 values, but x [2,3,4] needs 3, one for each axis"),
        (transpose(perm=range(20)), "perm_length", "/inputs/1/const_value",
         "perm has 20 values, but x [2,3,4] needs 3, one for each axis"),
        (with_perm(tensor("int64", [4], const_value=[0, 2, 1])), "perm_length", "/inputs/1/shape",
         "the shape of perm is [4], but x [2,3,4] needs [3]"),
        (transpose(perm=[0, 0, -4]), "perm_out_of_range", "/inputs/1/const_value/2",
         "perm[2] is -4, but x [2,3,4] has the axes -3 to 2"),
        (transpose(perm=[2, 0, -1]), "perm_repeats", "/inputs/1/const_value/2",
         "perm[0] and perm[2] of [2,0,-1] both name axis 2, but each axis must appear once"),
        (transpose(outputs=[tensor("float16", [2, 3, 4])]), "output_mismatch", "/outputs/0/shape",
         "y is given as float16 [2,3,4], but this request makes it float16 [2,4,3]"),
    ])


def test_findings(daemon):
    check_findings(daemon, "Transpose", [
        (OVERRUN, "ub_overflow",
         "a padded tile takes 262656 bytes; UB, with its reserve, has 262144. Each of its 342 rows "
         "is padded from 742 to 768 bytes"),
        (transpose("float16", [637, 107], [1, 0], resized(VCONV_CHIP, 16, 1048544)), "ub_overflow",
         "4 buffers of 262136 bytes, each rounded up to 262144, take 1048576 bytes; UB has "
         "1048544"),
        (transpose("int8", [3, 2007, 2007], platform=VCONV_CHIP), "ub_overflow",
         "the rows of a pass are rounded down to 0, so the last pass loads a whole padded matrix "
         "of 4064256 bytes; its buffer has 63488"),
        (transpose("int64", [2, 2, 125000], [1, 0, 2], resized(CHIP, 1, 8000000)), "no_progress",
         "all 4000000 bytes of x fit half of UB on a single core, so no axis is cut, and the "
         "kernel divides by an inUbFactor of 0"),
        (transpose("int8", [2, 65536, 256, 256], [3, 2, 1, 0]), "stride_overflow",
         "a load steps 4294967296 elements along fused axis 0, but the kernel keeps that stride in "
         "32 bits, so it reads the wrong elements"),
        (transpose("int8", [2**35, 2, 32], [1, 0, 2]), "stride_overflow",
         "a store steps 1099511627776 bytes between rows, but the copy engine keeps that stride in "
         "40 bits, so it reaches the wrong elements"),
        (transpose("int8", [331, 198], [1, 0], resized(CHIP, 1, 524288)), "index_overflow",
         "a tile reaches offset 65537 of its buffer, but gather's offsets end at 65535 for "
         "elements of 1 byte, so it reads the wrong ones"),
        (transpose("int8", [2, 9000000, 9000000]), "tile_number_overflow",
         "one step of the outermost axis spans 2392579396 tiles, but the kernel keeps that in a "
         "signed 32-bit integer, so it misplaces tiles"),
        (transpose("float32", [2, 2**36, 512], platform=VCONV_CHIP), "tile_number_overflow",
         "a core makes 4294967296 passes over a matrix, but its 32-bit counter ends at 4294967295"),
        (transpose("float32", [2, 9, 2188], platform=resized(VCONV_CHIP, 3, 558720)),
         "repeat_overflow",
         "a tile of 16 by 2176 needs 272 repeats of one instruction, but the count ends at 255, so "
         "the rest is never transposed"),
        (transpose("float32", [2, 29, 2147484504], platform=VCONV_CHIP), "out_of_bounds",
         "the last pass starts at index 2147484080, which wraps in 32 bits, so the kernel takes 8 "
         "columns of padding for data and goes past the ends of x and y"),
    ])


def test_an_overrun_is_explained_and_repaired(daemon):
    explained = daemon.answer(OVERRUN, "/v1/explain")["explain"]
    [ub] = explained["memory"]
    assert (ub["used"], ub["capacity"]) == (262656, 253952)
    repair = daemon.answer({**OVERRUN, "policy": "repair"}, "/v1/explain")
    assert (repair["findings"], repair["repaired"]) == ([], ["ub_overflow"])
    assert repair["explain"]["memory"][0]["used"] <= 253952


@pytest.mark.parametrize("request_, used, ub_size", [
    (INTO_RESERVE, 259072, 253952),
    (transpose("int64", [10000, 50], [1, 0], "Ascend950DT_950x"), 254400, 253952),
    (transpose("int8", [1], [0], resized(CHIP, 72, 32800)), 32832, 32800),
])
def test_a_copy_kernel_may_end_in_the_reserve(daemon, request_, used, ub_size):
    answer = daemon.answer({**request_, "policy": "safe"}, "/v1/explain")
    assert answer["findings"] == [] and "repaired" not in answer
    [ub] = answer["explain"]["memory"]
    assert (ub["used"], ub["capacity"]) == (used, ub_size + 8192)


def test_short_tiles_go_to_the_last_cores(daemon):
    cores = daemon.answer(INTO_RESERVE, "/v1/explain")["explain"]["cores"]
    assert [core["elements"] for core in cores] == (
        [125312] * 40 + [45568] * 2 + [19712] * 20 + [7168]
    )


def test_every_overrun_of_the_vectors_is_repaired(daemon):
    overruns = [
        {**vector["request"], "policy": "safe"}
        for path in vector_files() if path.name.startswith(("transpose", "depth_space"))
        for vector in read_lines(path) if "ub_overflow" in vector["expect"].get("findings", [])
    ]
    assert overruns
    for answer in daemon.batch(overruns):
        assert answer["findings"] == [] and "ub_overflow" in answer["repaired"]


def test_a_huge_ub_is_never_called_safe(daemon):
    below, at = (transpose(platform=resized(CHIP, 8, size)) for size in (2**20 - 32, 2**20))
    assert "audit_complete" not in daemon.answer({**below, "policy": "safe"})
    assert daemon.answer(at)["audit_complete"] is False
    assert "ub_size of 1048576 or more" in daemon.problem({**at, "policy": "safe"})["detail"]


@pytest.mark.parametrize("request_, phrases", [
    (transpose(shape=[1, 32, 128], perm=[1, 0, 2]),
     ["leaves [4096] with perm [0]", "tensor_move, because no element changes its place"]),
    (transpose(shape=[8, 197, 12, 64], perm=[0, 2, 1, 3]),
     ["small_shape, because x is small: 2420736 bytes, where tiling starts at 4000000"]),
    (transpose(shape=[2, 12, 1500, 64], perm=[0, 2, 1, 3], platform="Ascend950PR_9589"),
     ["n_last", "rows of 64 elements stay whole", "[1,1,749,64]", "fills 95872 bytes"]),
    (transpose("float32", [2, 12, 257, 192], [0, 1, 3, 2]),
     ["cut_once", "its innermost axis moves", "[1,257,192]"]),
    (INTO_RESERVE, ["cut_twice", "its tile would hold 30752 bytes", "23 of the 63 are short"]),
    (transpose(shape=[16, 3, 16, 14, 16, 14], perm=[0, 2, 4, 1, 3, 5], platform="Ascend950PR_9579"),
     ["big_dim", "has 6 axes", "[1,3,5,14,16,14]"]),
    (transpose("int8", [8, 4, 500, 1000], [1, 3, 2, 0]), ["gather", "528 tiles", "33856 bytes"]),
    (transpose(shape=[1, 1500, 384], platform=VCONV_CHIP),
     ["vconv,", "share the 1500 rows, up to 96 each", "80 by 384", "fills 61440 bytes"]),
    (transpose("float32", [2, 96, 3136], platform=VCONV_CHIP),
     ["vconv_021", "work through the columns", "16 by 992"]),
])
def test_the_summary_gives_the_strategy_its_reason_and_its_tile(daemon, request_, phrases):
    summary = daemon.answer(request_, "/v1/explain")["explain"]["summary"]
    assert [phrase for phrase in phrases if phrase not in summary] == [], summary
    assert summary.index("UB") == summary.index("(UB)") + 1, "UB is spelt out at first use"


@pytest.mark.parametrize("op, platform, last_key", [
    ("Transpose", CHIP, 10006), ("Transpose", VCONV_CHIP, 10008), ("DepthToSpace", CHIP, 10005),
])
def test_a_dump_is_decoded_only_for_a_kernel_that_is_there(daemon, op, platform, last_key):
    dump = {"op": op, "platform": platform, "tiling_data": "00" * 928}
    assert daemon.answer({**dump, "tiling_key": last_key}, "/v1/decode")["fields"]
    for key in 9999, last_key + 1:
        problem = daemon.problem({**dump, "tiling_key": key}, "/v1/decode")
        assert problem["code"] == "bad_tiling_data"
