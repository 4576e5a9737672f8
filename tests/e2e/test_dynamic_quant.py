import pytest
from harness import check_findings, check_refusals, tensor

ASCEND950 = "Ascend950PR_9599"


def quant(shape=(4, 64), platform="Ascend910B2", smooth=None, groups=None, **more):
    inputs = [
        tensor("float16", shape),
        None if smooth is None else tensor("float16", smooth),
        None if groups is None else tensor("int32", groups),
    ]
    return {"op": "DynamicQuant", "platform": platform, "inputs": inputs, **more}


def chip(base="Ascend910B2", **overrides):
    return {"base": base, **overrides}


@pytest.mark.parametrize(
    "dst_type, dtype",
    [(2, "int8"), (29, "int4"), (34, "hifloat8"), (35, "float8_e5m2"), (36, "float8_e4m3fn")],
)
def test_outputs(daemon, dst_type, dtype):
    answer = daemon.answer(quant([2, 3, 64], ASCEND950, attrs={"dst_type": dst_type}))
    assert answer["outputs"] == [
        tensor(dtype, [2, 3, 64], format="ND"), tensor("float32", [2, 3], format="ND")
    ]


def test_a_single_row_has_a_scalar_scale(daemon):
    assert daemon.answer(quant([64], "Ascend310P3"))["outputs"][1]["shape"] == []


@pytest.mark.parametrize(
    "rows, strategy, mode", [(36, "regbase_shared_row", 1), (37, "regbase_split_row", 0)]
)
def test_only_cores_that_share_a_row_start_together(daemon, rows, strategy, mode):
    answer = daemon.answer(quant([rows, 100000], ASCEND950))
    assert (answer["strategy"], answer["schedule_mode"]) == (strategy, mode)


def test_refusals(daemon):
    families = "tilingd covers these families: Ascend310P, Ascend910B, Ascend910_93, Ascend950"
    x = tensor("float16", [4, 64])
    check_refusals(daemon, "DynamicQuant", [
        (quant(inputs=[None, x]), "bad_arity", "/inputs/0",
         "x is null, but DynamicQuant needs a tensor there"),
        (quant([0, 2**52]), "shape_too_large", "/inputs/0/shape",
         "x is float16 [0,4503599627370496]; its size in bytes, and each dim, must be at most "
         "2^53 - 1 (9007199254740991)"),
        (quant(platform="Ascend310B1"), "unsupported_platform", "/platform",
         "tilingd has no tiling of DynamicQuant for Ascend310B1 (family Ascend310B), which does "
         f"not mean that the vendor has no kernel there; {families}"),
        *[(quant(platform=name), "platform_not_covered", "/platform",
           f"tilingd has no tiling of DynamicQuant for {name} (family {family}), although the "
           f"vendor has a kernel there; {families}")
          for name, family in [("Ascend910A", "Ascend910"), ("KirinX90", "KirinX90"),
                               ("Kirin9030", "Kirin9030")]],
        (quant(attrs={"dst_type": 3}), "bad_attr", "/attrs/dst_type",
         "dst_type is 3, but it must be 2 (int8), 29 (int4), 34 (hifloat8), 35 (float8_e5m2) or "
         "36 (float8_e4m3fn)"),
        (quant(inputs=[{**x, "format": "NCHW"}]), "unsupported_format", "/inputs/0/format",
         "the format of x is NCHW, but DynamicQuant takes ND on family Ascend910B"),
        (quant(attrs={"dst_type": 34}), "unsupported_dtype", "/attrs/dst_type",
         "dst_type is 34 (hifloat8), but DynamicQuant writes int8 or int4 on family Ascend910B"),
        (quant(inputs=[x, None, tensor("int64", [2])]), "unsupported_dtype", "/inputs/2/dtype",
         "group_index is int64, but DynamicQuant takes int32 on family Ascend910B"),
        (quant([64]), "rank_too_small", "/inputs/0/shape",
         "x is [64], but it needs at least 2 dims on family Ascend910B; a single row is [1,64]"),
        (quant(outputs=[tensor("int8", [4, 64]), tensor("float32", [4, 1])]), "output_mismatch",
         "/outputs/1/shape",
         "scale is given as float32 [4,1], but this request makes it float32 [4]"),
        (quant([4, 63], attrs={"dst_type": 29}), "int4_odd_last_dim", "/inputs/0/shape",
         "the last dim of x [4,63] is 63, but two int4 values share a byte, so it must be even"),
        (quant(platform=ASCEND950, smooth=[64], groups=[0]), "group_count_out_of_range",
         "/inputs/2/shape",
         "group_index is [0], but its last dim counts the groups, and must be from 1 to 1024"),
        (quant(smooth=[64], groups=[3]), "smooth_shape_mismatch", "/inputs/1/shape",
         "smooth_scales is [64], but x [4,64] with this group_index needs [3,64]"),
        (quant(smooth=[1, 64]), "smooth_shape_mismatch", "/inputs/1/shape",
         "smooth_scales is [1,64], but x [4,64] without groups needs [64]"),
        (quant([4, 0]), "empty_tensor", "/inputs/0/shape",
         "the last dim of x [4,0] is 0, but family Ascend910B needs at least 1"),
        (quant([4, 48], "Ascend310P3"), "row_not_aligned", "/inputs/0/shape",
         "the last dim of x [4,48] is 48, but family Ascend310P needs a multiple of 32"),
        (quant([2**32 - 47, 1]), "too_many_rows", "/inputs/0/shape",
         "x [4294967249,1] has 4294967249 rows, but at most 4294967248 are accepted"),
        (quant([1, 390451569]), "row_too_long", "/inputs/0/shape",
         "the last dim of x [1,390451569] is 390451569, but at most 390451568 is accepted"),
        (quant([8, 4096], chip("Ascend310P3", ub_size=182240)), "ub_too_small", "/platform/ub_size",
         "ub_size is 182240, but a batch of 8 rows of 4096 elements needs at least 182272"),
    ])


def test_findings(daemon):
    check_findings(daemon, "DynamicQuant", [
        (quant([1, 17408]), "wrong_scale",
         "the kernel leaves elements 17344 to 17407 of each row of 17408 out of its maximum, so a "
         "largest value there is clipped and scale is too small (seen by running the kernel's "
         "source on a CPU; not confirmed on a device)"),
        (quant([1, 32], "Ascend310P3", smooth=[32]), "parameters_ignored",
         "this chip's kernel never reads smooth_scales [32], so y and scale are those of the "
         "unsmoothed x"),
        (quant([2, 1048608], "Ascend310P3"), "wrong_scale",
         "the gap between rows of 1048608 elements does not fit its 16 bits, so rows after the "
         "first of a batch get another row's data or maximum"),
        (quant([1, 16321], chip(ub_size=213408)), "elements_uncovered",
         "scaling a row of 16321 takes 256 vector steps, but the kernel can count only 255, so "
         "part of y is never computed"),
        (quant([16384, 23729], chip(vector_cores=1, ub_size=262144)), "elements_uncovered",
         "a core stores 16384 scales at once, but the kernel counts their 65536 bytes in 16 bits, "
         "so part of scale is never written"),
        (quant([266368, 16384], "Ascend950PR_9589"), "elements_uncovered",
         "a core skips 4295983104 elements of x, which the kernel works out in 32 bits, so some "
         "rows are never quantised"),
        (quant([4, 4096], chip(ub_size=148000)), "ub_overflow",
         "the kernel allocates 148032 bytes, but UB has 148000"),
        (quant([0, 1]), "division_by_zero",
         "x has no rows, yet one core is launched, and it divides by a pass of 0 rows"),
        (quant([0, 17745]), "out_of_bounds",
         "x has no rows, yet the kernel fetches a first chunk of 10240 elements"),
        (quant([3, 2**31], ASCEND950, smooth=[2**31]), "out_of_bounds",
         "the last row starts at element 4294967296, which wraps at 32 bits, so the kernel reads "
         "before the start of smooth_scales"),
        (quant(smooth=[4, 64], groups=[0, 4]), "out_of_bounds",
         "group_index [0,4] has no elements, yet the kernel reads 4 totals from it"),
    ])


def sweep_row_length(daemon, **more):
    return daemon.answer(quant([8, -1], sweep={"from": 1, "to": 32768}, **more), "/v1/sweep")


def test_a_sweep_finds_the_row_lengths_with_a_wrong_scale(daemon):
    swept = sweep_row_length(daemon)
    faulty = [(each["from"], each["to"]) for each in swept["segments"] if each["findings"]]
    assert faulty == [(16448, 17744)]
    assert swept["findings"]["wrong_scale"] == 1297


def test_safe_splits_every_row_that_would_get_a_wrong_scale(daemon):
    swept = sweep_row_length(daemon, policy="safe")
    assert not swept["truncated"]
    assert all(each.get("findings") == [] for each in swept["segments"])
    assert swept["segments"][-1]["strategy"] == "split_row"
    assert (swept["segments"][-1]["from"], swept["segments"][-1]["to"]) == (16448, 32768)


def test_a_repair_is_the_vendors_plan_for_less_ub(daemon):
    safe = daemon.answer(quant([64, 17408], policy="safe"))
    vendors = daemon.answer(quant([64, 17408], chip(ub_size=safe["fields"]["ubSize"])))
    assert (safe["repaired"], safe["block_dim"]) == (["wrong_scale"], 48)
    assert (safe["tiling_key"], safe["tiling_data"]) == (6, vendors["tiling_data"])


def test_safe_tells_the_caller_to_skip_an_empty_launch(daemon):
    problem = daemon.problem(quant([0, 8192], smooth=[2, 8192], groups=[2], policy="safe"))
    assert problem["code"] == "unsafe_plan" and "Skip the launch" in problem["detail"]


@pytest.mark.parametrize(
    "within, beyond",
    [
        (quant(platform=chip(ub_size=262144)), quant(platform=chip(ub_size=262176))),
        (quant([2**31 - 1, 1]), quant([2**31, 1])),
        (quant([48 * 2**22, 1024]), quant([48 * 2**22 + 1, 1024])),
        (quant([1, 2**22], smooth=[1024, 2**22], groups=[1024]),
         quant([1, 2**22 + 1], smooth=[1024, 2**22 + 1], groups=[1024])),
    ],
)
def test_the_limits_of_the_audit(daemon, within, beyond):
    assert "audit_complete" not in daemon.answer(within)
    assert daemon.answer(beyond)["audit_complete"] is False
    assert daemon.problem({**beyond, "policy": "safe"})["code"] == "unsafe_plan"


def test_smoothing_that_would_be_ignored_is_refused(daemon):
    problem = daemon.problem(quant(platform="Ascend310P3", smooth=[64]))
    assert problem["code"] == "unsafe_plan"
    assert problem["detail"].endswith("smooth_scales beforehand, and leave that input out")
    assert daemon.answer(quant(platform="Ascend310P3", groups=[2]))["findings"] == []


def test_explain_warns_that_smoothing_is_ignored(daemon):
    explained = daemon.answer(quant(platform="Ascend310P3", smooth=[64]), "/v1/explain")["explain"]
    assert "does not apply smooth_scales" in explained["summary"]


def summary(daemon, request):
    return daemon.answer(request, "/v1/explain")["explain"]["summary"]


def test_explain_blames_group_index_only_where_a_faster_kernel_would_apply(daemon):
    assert "rules out" in summary(daemon, quant([4, 128], groups=[2]))
    assert "rules out" not in summary(daemon, quant([4, 120], groups=[2]))


def test_explain_does_not_call_a_row_too_long_that_repair_has_split(daemon):
    assert "too long" in summary(daemon, quant([64, 17760]))
    assert "does not hold a row whole" in summary(daemon, quant([64, 17408], policy="safe"))


@pytest.mark.parametrize("request_, advice", [
    (quant([2, 1048608], "Ascend310P3"), "Send one row at a time"),
    (quant([0, 17745]), "Skip the launch for an empty tensor"),
    (quant(smooth=[4, 64], groups=[0, 4]), "Give group_index the shape [groups]"),
    (quant([2**20, 16384], ASCEND950),
     "Split the call, so that each part of x has under 2^32 elements"),
])
def test_advice_fits_the_cause(daemon, request_, advice):
    assert daemon.problem({**request_, "policy": "safe"})["detail"].endswith(f". {advice}")
