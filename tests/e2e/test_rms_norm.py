import pytest
from harness import check_findings, check_refusals, tensor


def rms(shape=(4, 64), dtype="float16", platform="Ascend910B2", gamma=None, **more):
    inputs = [tensor(dtype, shape), gamma or tensor(dtype, shape[-1:])]
    return {"op": "RmsNorm", "platform": platform, "inputs": inputs, **more}


def add(*args, **more):
    request = rms(*args, **more)
    return {**request, "op": "AddRmsNorm", "inputs": request["inputs"][:1] + request["inputs"]}


def reduced(rstd, total, dtype="float16", **more):
    outputs = [tensor(dtype, [4, 64]), tensor("float32", rstd), tensor(dtype, total)]
    return add(dtype=dtype, **{"gamma": tensor(dtype, [1, 64]), "outputs": outputs, **more})


def with_ub(ub_size, base="Ascend910B2"):
    return {"base": base, "ub_size": ub_size}


both = pytest.mark.parametrize("norm", [rms, add])


@both
@pytest.mark.parametrize(
    "gamma, rstd", [([64], [2, 3, 1]), ([3, 64], [2, 1, 1]), ([2, 3, 64], [1, 1, 1])]
)
def test_outputs(daemon, norm, gamma, rstd):
    answer = daemon.answer(norm([2, 3, 64], "bfloat16", gamma=tensor("bfloat16", gamma)))
    y = tensor("bfloat16", [2, 3, 64], format="ND")
    sums = [y] if norm is add else []
    assert answer["outputs"] == [y, tensor("float32", rstd, format="ND"), *sums]
    assert answer["schedule_mode"] == 0


def test_dropped_outputs_pick_the_variant_and_keep_their_shapes(daemon):
    cases = [([4, 1], [4, 64], 13), ([0], [4, 64], 113), ([4, 0], [4, 64], 113),
             ([0], [0], 1013), ([0], [0, 64], 1013)]
    signatures = set()
    for rstd, total, key in cases * 2:  # the second time from the cache
        full = {"gamma": tensor("float16", [64])} if key == 13 else {}
        answer = daemon.answer(reduced(rstd, total, **full))
        assert answer["tiling_key"] == key
        assert [output["shape"] for output in answer["outputs"]] == [[4, 64], rstd, total]
        signatures.add(answer["signature"])
    assert len(signatures) == len(cases)
    assert daemon.answer(add())["signature"] in signatures


def test_the_format_of_a_dropped_output_changes_nothing(daemon):
    request = reduced([0], [0])
    plain = daemon.answer(request)
    request["outputs"][1]["format"] = "NCHW"
    assert daemon.answer(request) == plain


@both
def test_epsilon_counts_by_its_float32_bits(daemon, norm):
    def answer(epsilon):
        return daemon.answer(norm(attrs={"epsilon": epsilon}))

    assert answer(9.999999974752427e-07) == daemon.answer(norm())
    distinct = [1e-06, 1.0000001e-06, 1e-45, 0.0, -0.0, 3.4028235e38]
    answers = [answer(epsilon) for epsilon in distinct]
    assert [each["fields"]["epsilon"] for each in answers] == distinct
    for key in "signature", "tiling_data":
        assert len({each[key] for each in answers}) == len(distinct)


def test_the_shape_counts_beyond_its_rows_and_columns(daemon):
    flags = [daemon.answer(rms(shape))["fields"]["is_performance"]
             for shape in ([9, 8, 64], [8, 9, 64])]
    assert flags == [1, 0]


def test_only_rms_norm_has_a_kernel_on_the_first_generation(daemon):
    assert daemon.problem(rms(platform="Ascend910A"))["code"] == "platform_not_covered"
    assert daemon.problem(add(platform="Ascend910A"))["code"] == "unsupported_platform"


def shared_refusals(norm, op, x):
    families = "tilingd covers these families: Ascend310P, Ascend910B, Ascend910_93, Ascend950"
    gamma = f"/inputs/{len(norm()['inputs']) - 1}"
    return [
        (norm([2**51, 1]), "shape_too_large", "/inputs/0/shape",
         "rstd is float32 [2251799813685248,1]; its size in bytes, and each dim, must be at most "
         "2^53 - 1 (9007199254740991)"),
        (norm(platform="KirinX90"), "platform_not_covered", "/platform",
         f"tilingd has no tiling of {op} for KirinX90 (family KirinX90), although the vendor has a "
         f"kernel there; {families}"),
        (norm(platform="Ascend350_354f"), "unsupported_platform", "/platform",
         f"tilingd has no tiling of {op} for Ascend350_354f (family Ascend350), which does not "
         f"mean that the vendor has no kernel there; {families}"),
        (norm(dtype="bfloat16", platform="Ascend310P3"), "unsupported_dtype", "/inputs/0/dtype",
         f"{x} is bfloat16, but {op} takes float16 or float32 on family Ascend310P"),
        (norm(gamma=tensor("float32", [64]), platform="Ascend310P3"), "unsupported_dtype",
         f"{gamma}/dtype", f"gamma is float32, but it must have the dtype of {x}, float16"),
        (norm(gamma=tensor("float16", [64], format="NCHW")), "unsupported_format",
         f"{gamma}/format", f"the format of gamma is NCHW, but {op} takes ND on family Ascend910B"),
        (norm(attrs={"epsilon": -1e-6}), "bad_attr", "/attrs/epsilon",
         "epsilon is -1e-06, but it must be a number of at least 0 that is finite as a float32"),
        (norm(gamma=tensor("float16", [])), "scalar_input", f"{gamma}/shape",
         "gamma has the shape [], but it needs at least one dim"),
        (norm([0, 64]), "empty_tensor", "/inputs/0/shape",
         f"{x} [0,64] has no elements, but {op} needs every dim to be at least 1 on family "
         "Ascend910B"),
        (norm(gamma=tensor("float16", [1, 64])), "gamma_mismatch", f"{gamma}/shape",
         f"gamma is [1,64], but it must be the last dims of {x} [4,64], such as [4,64]"),
    ]


def test_refusals_of_rms_norm(daemon):
    check_refusals(daemon, "RmsNorm", shared_refusals(rms, "RmsNorm", "x") + [
        (rms(outputs=[tensor("float16", [4, 64])]), "bad_arity", "/outputs",
         "outputs has 1 tensor, but RmsNorm takes y, rstd"),
        (rms(gamma=tensor("bfloat16", [64])), "unsupported_dtype", "/inputs/1/dtype",
         "gamma is bfloat16, but it must have the dtype of x, float16, or be float32"),
        (rms(outputs=[tensor("float16", [4, 64]), tensor("float32", [0])]), "output_mismatch",
         "/outputs/1/shape", "rstd is given as float32 [0], but this request makes it float32 "
         "[4,1]"),
        (rms([2**45], platform="Ascend950PR_9599"), "size_overflow", "/inputs/0/shape",
         "x [35184372088832] has 4294967296 partial sums in a row, but the tiling data holds at "
         "most 4294967295"),
        (rms([858993280], "float16", "Ascend950PR_9599", tensor("float32", [858993280])),
         "size_overflow", "/inputs/0/shape",
         "the vendor's tiling divides by the bytes that a row of 858993280 elements takes, which "
         "wrap to 0 in 32 bits; a row of 858993281 is accepted"),
        (rms([1992], "float32", with_ub(33120)), "ub_too_small", "/platform/ub_size",
         "ub_size is 33120, but rows of 1992 elements need at least 33184"),
        (rms([16384], platform=with_ub(32768, "Ascend950PR_9599")), "ub_too_small",
         "/platform/ub_size", "ub_size is 32768, but rows of 16384 elements need at least 35840"),
    ])


def test_refusals_of_add_rms_norm(daemon):
    x, gamma = rms()["inputs"]
    instead = "give all three outputs in full, or leave outputs out"
    check_refusals(daemon, "AddRmsNorm", shared_refusals(add, "AddRmsNorm", "x1") + [
        ({**add(), "inputs": [x, gamma]}, "bad_arity", "/inputs",
         "inputs has 2 tensors, but AddRmsNorm takes x1, x2, gamma"),
        ({**add(), "inputs": [x, gamma, gamma]}, "addend_mismatch", "/inputs/1/shape",
         "x2 is [64], but it must have the shape of x1, [4,64]; nothing is broadcast"),
        (reduced([0], [0], "float32"), "unsupported_variant", "/outputs/1/shape",
         f"rstd is given as [0], which drops it, but no kernel does that for float32; {instead}"),
        (reduced([0], [0], platform="Ascend950PR_9599"), "unsupported_variant", "/outputs/1/shape",
         "rstd is given as [0], which drops it, but no kernel does that on family Ascend950; "
         + instead),
        (reduced([0], [0], gamma=gamma), "gamma_mismatch", "/inputs/2/shape",
         "gamma is [64], but with rstd dropped it must be [1,64]: 1 by the last dim of x1 [4,64]"),
        (reduced([4, 1], [0], gamma=gamma), "output_mismatch", "/outputs/2/shape",
         "x is given as float16 [0], but this request makes it float16 [4,64]; x can be dropped "
         "only together with rstd"),
        (add([2**32, 1]), "size_overflow", "/inputs/0/shape",
         "x1 [4294967296,1] has 4294967296 rows, but the tiling data holds at most 4294967295"),
        (add([2**32 - 1]), "size_overflow", "/inputs/0/shape",
         "x1 [4294967295] has 4294967296 elements in a padded row, but the tiling data holds at "
         "most 4294967295"),
    ])


def shared_findings(norm):
    return [
        (norm([2, 1], platform="Ascend310P3"), "rows_overlap",
         "a row of 2 bytes is stored as a whole 32-byte block, so the junk after a core's last row "
         "races with the next core's first"),
        (norm([16385], platform=with_ub(2**20, "Ascend950PR_9599")), "out_of_bounds",
         "a row of 16385 elements is shorter than a slice of 32768, and the kernel takes the "
         "difference as unsigned, so it reads far past the end of x"),
    ]


def test_findings_of_rms_norm(daemon):
    check_findings(daemon, "RmsNorm", shared_findings(rms) + [
        (rms([4096], platform=with_ub(131072, "Ascend310P3")), "ub_overflow",
         "the kernel allocates 172800 bytes, but UB has 131072"),
        (rms([2000], platform=with_ub(32768), gamma=tensor("float32", [2000])), "ub_overflow",
         "not one row of 2000 elements fits a pass, so the kernel allocates empty buffers and then "
         "loads 1 row into them"),
        (rms([16384], platform=with_ub(262144), gamma=tensor("float32", [16384])),
         "transfer_truncated",
         "one transfer has 65536 bytes, but the kernel counts them in 16 bits, so only 0 move"),
        (rms([2**32], platform="Ascend950PR_9599"), "offset_overflow",
         "a core with 1 row of 4294967296 counts up to element 4294967296 in 32 bits, so part of y "
         "is never written"),
    ])


def test_findings_of_add_rms_norm(daemon):
    check_findings(daemon, "AddRmsNorm", shared_findings(add) + [
        (add([1], platform=with_ub(195296)), "ub_overflow",
         "the kernel allocates 195584 bytes, but UB has 195552, its reserve past ub_size included"),
        (add([4096, 4096], platform=with_ub(2**20)), "transfer_truncated",
         "one transfer has 122880 bytes, but the kernel counts them in 16 bits, so only 57344 "
         "move"),
        (add([1048576, 7168], "bfloat16"), "offset_overflow",
         "core 47 starts at element 7359830016, which the kernel works out in 32 bits, so some "
         "rows are done twice and others never"),
        (add([2, 12096 * 800 + 1], platform="Ascend310P3"), "rows_overlap",
         "a row's last slice of 2 bytes is stored as a whole 32-byte block, so junk lands on the "
         "finished start of the next row"),
    ])


@both
def test_safe_gives_short_rows_to_one_core(daemon, norm):
    answer = daemon.answer(norm([100, 3], platform="Ascend310P3", policy="safe"))
    assert (answer["block_dim"], answer["repaired"]) == (1, ["rows_overlap"])


def test_safe_gives_no_core_more_rows_than_it_can_count(daemon):
    request = rms([2**32, 3], platform="Ascend310P3", policy="safe")
    assert daemon.problem(request)["code"] == "unsafe_plan"


@both
def test_the_audit_ends_at_one_mebibyte_of_ub(daemon, norm):
    assert "audit_complete" not in daemon.answer(norm(platform=with_ub(2**20)))
    beyond = norm(platform=with_ub(2**20 + 32))
    assert daemon.answer(beyond)["audit_complete"] is False
    assert "ub_size above 1048576" in daemon.problem({**beyond, "policy": "safe"})["detail"]


@pytest.mark.parametrize("shape, safe_cores", [([2, 16], 1), ([48, 4096], 6), ([48, 20000], 6)])
def test_cores_that_race_for_rstd_are_not_vouched_for(daemon, shape, safe_cores):
    request = rms(shape, platform="Ascend310P3")
    assert daemon.answer(request)["audit_complete"] is False
    safe = daemon.answer({**request, "policy": "safe"})
    assert (safe["block_dim"], safe["repaired"]) == (safe_cores, [])
    assert "audit_complete" not in safe


@pytest.mark.parametrize("request_", [
    rms([64, 4096], platform="Ascend310P3"), rms([1, 4096], platform="Ascend310P3"),
    add([2, 16], platform="Ascend310P3"), rms([2, 16]),
])
def test_other_plans_have_no_race_for_rstd(daemon, request_):
    assert "audit_complete" not in daemon.answer(request_)


@pytest.mark.parametrize("request_, written", [
    (add(platform="Ascend310P3"), [None, False, None]),
    (add(), [None, None, None]),
    (rms(platform="Ascend310P3"), [None, None]),
    (reduced([0], [0], platform="Ascend310P3"), [None, None, None]),
])
def test_only_an_output_that_is_kept_but_never_written_is_marked(daemon, request_, written):
    assert [output.get("written") for output in daemon.answer(request_)["outputs"]] == written


def test_explain_follows_a_prefill(daemon):
    explained = daemon.answer(add([4096, 5120]), "/v1/explain")["explain"]
    first, *_, last = explained["cores"]
    assert (first["elements"], first["passes"]) == (86 * 5120, 43)
    assert (last["elements"], last["passes"]) == (54 * 5120, 27)
    assert explained["memory"][0]["used"] == 174464
    assert "here, the size of UB allows 2." in explained["summary"]


def test_explain_does_not_call_the_reserve_an_overrun(daemon):
    answer = daemon.answer(add([2, 2 * 9696], "float32"), "/v1/explain")
    [ub] = answer["explain"]["memory"]
    assert (answer["findings"], ub["used"], ub["capacity"]) == ([], 196480, 196608)


@pytest.mark.parametrize(
    "op, platform, keys",
    [
        ("RmsNorm", "Ascend910B2", [0, 1, 2, 3]),
        ("RmsNorm", "Ascend310P3", [0, 1, 2]),
        ("RmsNorm", "Ascend950PR_9599", [2001, 5000]),
        ("AddRmsNorm", "Ascend310P3", [10, 11, 14, 20, 21, 110, 111, 114, 1010, 1011, 1014]),
        ("AddRmsNorm", "Ascend950PR_9599", [1000, 2000]),
    ],
)
def test_decode_knows_only_the_keys_of_the_chip(daemon, op, platform, keys):
    dump = {"op": op, "platform": platform, "tiling_data": "00" * 144}
    tried = [*range(40), *range(110, 135), *range(1000, 1025), 1110, 2000, 2001, 5000]
    assert keys == [key for key in tried
                    if daemon.post("/v1/decode", {**dump, "tiling_key": key}).status == 200]
