import pytest
from harness import check_findings, check_refusals, reference

A2, A5 = "Ascend910B2", "Ascend950PR_9599"


def query(op, shape, platform, attrs):
    dims = dict(zip(["single_m", "single_n", "single_k"], shape))
    return {"op": op, "platform": platform, "attrs": {**dims, **attrs}}


def static(shape=(), platform=A2, **attrs):
    return query("MatmulStaticTiling", shape, platform, attrs)


def scales(shape=(512, 1024, 4096), platform=A5, **attrs):
    return query("MatmulMxScale", shape, platform, attrs)


def changed(request, **attrs):
    return {**request, "attrs": {**request["attrs"], **attrs}}


def safe(request):
    return {**request, "policy": "safe"}


def finding_ids(answer):
    return [finding["id"] for finding in answer["findings"]]


def memories(daemon, request):
    """For each memory: its capacity, and (count, bytes) of each buffer."""
    return {
        memory["name"]: (
            memory["capacity"],
            {each["name"]: (each["count"], each["bytes"]) for each in memory["buffers"]},
        )
        for memory in daemon.answer(request, "/v1/explain")["explain"]["memory"]
    }


FULL_L1 = static([1024, 1024, 128], bias=False, quant_vector=False)
MX = static([128, 2048, 2048], A5, base_n=128, a_dtype="float8_e4m3fn", mx=True, b_transposed=True)
OUTER = static([128, 128, 64], base_n=128, schedule="outer_product", iterate_order="m")
OWN_MX_BLOCK = static([128, 256, 256], A5, a_dtype="float4_e2m1", l1_shape=[128, 256, 256])


def size_refusals(make):
    """Those that both queries word alike. `make` takes a shape and attrs of 8-bit operands."""
    return [
        ({**make(), "inputs": [{"shape": [1], "dtype": "int8"}]}, "bad_arity", "/inputs",
         f"inputs has 1 tensor, but {make()['op']} takes none"),
        (make(base_m=2048), "bad_attr", "/attrs/base_m",
         "base_m is 2048, but it must be an integer from 1 to 1024; a tile of A, 2048 by 128, "
         "takes 262144 bytes, but L0A has 65536; the sums of 1 tile of C, 2048 by 256, take "
         "2097152 bytes, but L0C has 262144"),
        (make(l1_size=512), "l1_size_out_of_range", "/attrs/l1_size",
         "l1_size is 512, but it must be from 65536 to 4194304"),
        (make(platform={"base": A5, "l1_size": 32768}), "l1_size_out_of_range", "/platform",
         "l1_size is 32768, as it follows from the platform's, but it must be from 65536 to "
         "4194304"),
        (make(base_n=100), "base_unaligned", "/attrs/base_n",
         "base_n is 100, but it must be a multiple of 16, such as 112"),
        (make(base_k=48), "base_unaligned", "/attrs/base_k",
         "base_k is 48, but it must be a multiple of 32, such as 64"),
        (make(base_k=2048), "base_too_large", "/attrs/base_n",
         "base_n 256 and base_k 2048 make a tile of B of 524288 bytes, but at most 262144 are "
         "accepted; a tile of A, 128 by 2048, takes 262144 bytes, but L0A has 65536; a tile of B, "
         "256 by 2048, takes 524288 bytes, but L0B has 65536"),
        (make([16384, 16, 16384]), "shape_too_large", "/attrs/single_m",
         "single_m 16384 and single_k 16384 make A 268435456 bytes, in whole tiles and at least "
         "two tiles wide, but one core's operand must stay below 268435456"),
    ]


def scale_overflow(matrix, size):
    return (
        f"the vendor estimates {size} bytes of L1 for {matrix}, but its arithmetic holds at most "
        "2147483647; use smaller blocks, or keep the matrix in gm, as one in ub is counted whole "
        "for every tile"
    )


def test_refusals_of_static_tiling(daemon):
    def int8(shape=(), platform=A5, **attrs):
        return static(shape, platform, a_dtype="int8", **attrs)

    check_refusals(daemon, "MatmulStaticTiling", size_refusals(int8) + [
        (static(template="nrom"), "bad_attr", "/attrs/template",
         'template is "nrom", but it must be "mdl", "norm", "batch" or "ibshare"; did you mean '
         "norm?"),
        (static(scale_a_position="ub"), "bad_attr", "/attrs/scale_a_position",
         'scale_a_position is "ub", but only an MX matmul has scales; leave it out, or set mx to '
         "true"),
        (static([1, 1, 1], single_kb=8, l1_shape=[16, 0, 16]), "bad_attr", "/attrs/single_kb",
         "single_kb is 8, but it is read only with an l1_shape that holds no 0; leave it out, or "
         "give one"),
        (static([1, 1], l1_shape=[16, 16, 16]), "bad_attr", "/attrs/single_k",
         "single_k is 0 or missing, but with an l1_shape it must be at least 1"),
        (static(platform="Ascend310P3"), "unsupported_platform", "/platform",
         "tilingd has no tiling of MatmulStaticTiling for Ascend310P3 (family Ascend310P), which "
         "does not mean that the vendor has no kernel there; tilingd covers these families: "
         "Ascend910B, Ascend910_93, Ascend950, Ascend350, KirinX90"),
        (static(a_dtype="float4_e2m1"), "unsupported_platform", "/platform",
         "tilingd has no tiling of an MX matmul for Ascend910B2 (family Ascend910B); it needs a "
         "chip of family Ascend950 or Ascend350"),
        (static(a_dtype="flaot32"), "unsupported_dtype", "/attrs/a_dtype",
         'a_dtype is "flaot32", but on Ascend910B2 without MX it must be float16, bfloat16, '
         'float32, int8 or int4; did you mean float32?'),
        (static(b_dtype="bfloat16"), "unsupported_dtype", "/attrs/b_dtype",
         'b_dtype is "bfloat16", but on Ascend910B2 without MX, for a_dtype float16, it must be '
         "float16"),
        (changed(MX, c_dtype="float8_e4m3fn"), "unsupported_dtype", "/attrs/c_dtype",
         'c_dtype is "float8_e4m3fn", but on Ascend950PR_9599 with MX, for a_dtype float8_e4m3fn, '
         "it must be float16, bfloat16 or float32"),
        (static(b_format="NZ"), "unsupported_format", "/attrs/b_format",
         'b_format is "NZ", but it must be ND or FRACTAL_NZ'),
        (static(bias_position="l1"), "unsupported_position", "/attrs/bias_position",
         'bias_position is "l1", which needs a chip of family Ascend950 or Ascend350; on '
         "Ascend910B2 it must be gm or ub"),
        (static(template="ibshare"), "unsupported_template", "/attrs/template",
         'template is "ibshare", which needs a chip of family Ascend950 or Ascend350; on '
         "Ascend910B2 it must be mdl, norm or batch"),
        (changed(MX, template="batch"), "unsupported_template", "/attrs/template",
         'template is "batch", but with MX it must be mdl or norm'),
        (static([1, 1, 1], l1_shape=[16, 16384, 16, 8192]), "shape_too_large", "/attrs/l1_shape",
         "l1_shape [16,16384,16,8192] makes a block of B of 268435456 bytes, but it must stay "
         "below 268435456"),
        (static([4096, 4096, 16], a_transposed=True, l1_size=65536, base_k=128), "no_l1_plan",
         "/attrs/base_k",
         "base_k is 128 and single_k only 16, so with A transposed and B not, the vendor's search "
         "finds no whole tile along K and divides by zero; lower base_k"),
        (static([4096, 4096, 4096], a_transposed=True, l1_size=65536, base_k=128), "no_l1_plan",
         "/attrs",
         "tiles of 32768 bytes for A and 65536 for B leave no room for a block in an l1_size of "
         "65536, so with A transposed and B not, the vendor's search divides by zero; use a "
         "smaller base tile or a larger l1_size"),
        (changed(MX, single_n=8192, single_k=64, a_position="l1"), "no_l1_plan", "/attrs",
         "with A in l1, the vendor's search finds no block of B for single_k 64, base_k 128 and "
         "l1_size 524288, and sizing the scales then divides by zero; use a smaller base tile, or "
         "keep A in gm"),
        (changed(MX, single_m=16384, single_n=16, single_k=128, base_m=16, a_position="ub",
                 l1_size=4194304), "scale_overflow", "/attrs", scale_overflow("A", 2**31)),
    ])


@pytest.mark.parametrize("base_n", [1152, 1152.0])
def test_a_base_out_of_range_is_told_what_it_would_overflow(daemon, base_n):
    problem = daemon.problem(static(base_n=base_n))
    assert problem["code"] == "bad_attr"
    assert "L0B has 65536" in problem["detail"] and "L0C has 131072" in problem["detail"]


@pytest.mark.parametrize("attrs", [{"base_n": 2**40}, {"base_n": 1152, "a_dtype": "double"}])
def test_no_overflow_is_named_that_cannot_be_worked_out(daemon, attrs):
    assert daemon.problem(static(**attrs))["detail"].endswith("from 1 to 1024")


@pytest.mark.parametrize("dim", "MNKm")
def test_a_bare_dim_suggests_its_attr(daemon, dim):
    detail = daemon.problem(static(**{dim: 4096}))["detail"]
    assert detail.endswith(f"did you mean single_{dim.lower()}?")


def test_refusals_of_mx_scale(daemon):
    check_refusals(daemon, "MatmulMxScale", size_refusals(scales) + [
        (scales([128, 128]), "bad_attr", "/attrs/single_k",
         "single_k is missing, but it must be an integer from 1 to 131072"),
        (scales(platform=A2), "unsupported_platform", "/platform",
         "tilingd has no tiling of MatmulMxScale for Ascend910B2 (family Ascend910B), which does "
         "not mean that the vendor has no kernel there; tilingd covers these families: Ascend950, "
         "Ascend350"),
        (scales(a_dtype="float16"), "unsupported_dtype", "/attrs/a_dtype",
         'a_dtype is "float16", but on Ascend950PR_9599 with MX it must be float8_e5m2, '
         "float8_e4m3fn, float4_e2m1 or float4_e1m2"),
        (scales(step_n=64, step_kb=2048, b_position="l1"), "scale_overflow", "/attrs",
         scale_overflow("the scales of B", 2**31)),
    ])


# A request, its finding, the message, and a change that the advice asks for.
FINDINGS = [
    (static(base_m=256, base_n=16, base_k=256), "l0a_overflow",
     "a tile of A, 256 by 256, takes 131072 bytes, but L0A has 65536", {"base_k": 128}),
    (static(base_m=16, base_k=256), "l0b_overflow",
     "a tile of B, 256 by 256, takes 131072 bytes, but L0B has 65536", {"base_n": 128}),
    (static(schedule="outer_product"), "l0c_overflow",
     "the sums of 2 tiles of C, 128 by 256, take 262144 bytes, but L0C has 131072",
     {"base_m": 64}),
    (FULL_L1, "l1_overflow",
     "the buffers take 524288 bytes, but L1 has 524032: 262144 for A tiles, 262144 for B tiles",
     {"l1_size": 524032}),
    (static([128, 4096, 32], a_position="l1"), "no_progress",
     "beside the operand in l1, the search found no block for the other (single_k 32, base_k 64, "
     "l1_size 524288), so stepM and stepN are 0, and the kernel divides by them", {"base_k": 32}),
    (static([1, 16, 2048], base_n=16, schedule="outer_product", iterate_order="n"),
     "depth_mismatch",
     "depthA1 is 32, but template mdl holds one or two blocks of stepM * stepKa = 64 tiles",
     {"schedule": "inner_product"}),
    (static([256, 256, 256], l1_shape=[256, 256, 64]), "step_conflict",
     "stepM is 2, but template mdl takes a block wider than one tile only if it spans K, and "
     "stepKa is 1 of 4 tiles", {"l1_shape": [128, 256, 64]}),
    (static([128, 256, 384], l1_shape=[128, 256, 128, 192]), "step_conflict",
     "with stepKa 2 and stepKb 3, a pass over K takes 3 loads of A and 2 of B, but template mdl "
     "needs one count to divide the other", {"template": "norm"}),
    (static([128, 256, 256], l1_shape=[128, 256, 128, 192]), "step_conflict",
     "neither of stepKa 2 and stepKb 3 divides the other, so a block of one operand straddles two "
     "blocks of the other", {"l1_shape": [128, 256, 128]}),
    *[
        (request, "outer_product_invalid", message, {"schedule": "inner_product"})
        for request, message in [
            (changed(OUTER, single_k=128),
             "outer_product needs all of K in one tile, but single_k is 128 and base_k 64"),
            (static([128, 128, 64], schedule="outer_product"),
             "outer_product needs an iterate_order, m or n"),
            (OUTER, "with this iterate_order, outer_product works on two tiles of B at once, but "
                    "stepN is 1"),
            ({**OUTER, "platform": "KirinX90"}, "template mdl has no outer_product on this chip"),
            (changed(MX, schedule="outer_product", template="norm"),
             "with MX, outer_product needs template mdl, not norm"),
        ]
    ],
    (OWN_MX_BLOCK, "scale_factors_unset",
     "with an l1_shape the vendor leaves mxTypePara unset, but an MX kernel reads it",
     {"l1_shape": [0, 0, 0]}),
]


def test_findings(daemon):
    check_findings(daemon, "MatmulStaticTiling", [case[:3] for case in FINDINGS])
    check_findings(daemon, "MatmulMxScale", [
        (scales([128, 256, 4096], a_position="l1", scale_b_position="ub", bias=False),
         "l1_overflow",
         "the buffers take 655360 bytes, but L1 has 524288: 524288 for the caller's A, 65536 for "
         "B tiles, 32768 for A scales, 32768 for B scales from UB"),
    ])


@pytest.mark.parametrize("faulty, finding, _, change", FINDINGS)
def test_following_the_advice_removes_the_finding(daemon, faulty, finding, _, change):
    assert finding not in finding_ids(daemon.answer(reference(changed(faulty, **change))))


@pytest.mark.parametrize("request_, complete", [
    (FULL_L1, True),
    (static([0, 128, 128]), False),
    (changed(FULL_L1, template="batch"), False),
    (static([128, 128, 128], A5, template="ibshare"), False),
])
def test_a_partial_audit_is_declared_and_never_safe(daemon, request_, complete):
    assert daemon.answer(request_).get("audit_complete", True) == complete
    assert ("L1" in memories(daemon, request_)) == complete
    assert daemon.post("/v1/tile", safe(request_)).status == (200 if complete else 422)


@pytest.mark.parametrize("short, spelt_out", [
    (FULL_L1, {"base_k": 64, "b_dtype": "float16", "c_dtype": "float32", "l1_size": 524288}),
    (FULL_L1, {"iterate_order": "m", "l1_shape": [128, 0, 64], "mx": False}),
    (MX, {"scale_a_position": "gm", "scale_b_transposed": True, "bias_dtype": "float32"}),
    (OWN_MX_BLOCK, {"l1_shape": [128, 256, 256, 256], "single_kb": 256, "mx": True}),
    (scales(step_ka=3), {"depth_a1": 6, "depth_b1": 2}),
])
def test_defaults_and_idle_attrs_leave_the_signature_alone(daemon, short, spelt_out):
    short = reference(short)
    assert daemon.answer(short) == daemon.answer(changed(short, **spelt_out))


def test_overrides_reach_the_plan_and_the_audit(daemon):
    chip = {"base": A2, "l1_size": 262144, "l0b_size": 32768, "l0c_size": 65536}
    answer = daemon.answer(reference({**FULL_L1, "platform": chip}))
    assert (answer["strategy"], answer["fields"]["dbL0B"]) == ("neither_full", 1)
    assert finding_ids(answer) == ["l0c_overflow"]


def test_both_queries_give_the_same_factors(daemon):
    whole = daemon.answer(MX)["fields"]
    alone = daemon.answer(scales([128, 2048, 2048], base_n=128, b_transposed=True, step_ka=16,
                                 step_kb=2, depth_a1=16))["fields"]
    assert whole["mxTypePara"] == alone["mxTypePara"] == 0x01010601
    assert alone["usedL1Size"] == 434688


def test_less_l1_gives_larger_factors_where_the_spare_bytes_wrap(daemon):
    def factor(l1_size):
        return daemon.answer(scales(l1_size=l1_size))["fields"]["scaleFactorKb"]

    assert (factor(131072), factor(65536)) == (1, 32)


def test_explain_lists_every_buffer(daemon):
    assert memories(daemon, MX) == {
        "L1": (524288, {"A tiles": (16, 16384), "B tiles": (4, 16384), "A scales": (16, 512),
                        "B scales": (24, 512), "bias": (1, 512)}),
        "L0A": (65536, {"A tiles": (2, 16384)}),
        "L0B": (65536, {"B tiles": (2, 16384)}),
        "L0C": (262144, {"C tiles": (1, 65536)}),
    }


@pytest.mark.parametrize("request_, phrase", [
    (MX, "C is 1 x 16 tiles, each the sum of 16 products"),
    (MX, "so A stays there whole while B streams through"),
    (MX, "B comes in double-buffered blocks of 2 tiles, so every tile of C takes 8 loads of it"),
    (MX, "One load of B's scales serves 6 blocks along K and 1 along N"),
    (changed(MX, template="norm"), "B comes tile by tile, and L1 keeps up to 4"),
    (changed(MX, a_position="ub"), "falls back on one tile at a time"),
    (changed(MX, a_position="ub"), "A is copied whole from UB"),
    (static(base_k=128), "L0B holds one tile, so loading it stalls the cube"),
    (scales(l1_size=65536), "its subtraction wraps around"),
])
def test_summaries(daemon, request_, phrase):
    assert phrase in daemon.answer(request_, "/v1/explain")["explain"]["summary"]


def test_safe_first_gives_up_only_the_reserved_bytes(daemon):
    answer = daemon.answer(safe(FULL_L1), "/v1/explain")
    assert (answer["repaired"], answer["findings"]) == (["l1_overflow"], [])
    assert answer["fields"] == daemon.answer(changed(FULL_L1, l1_size=524032))["fields"]
    assert "for an l1_size of 524032." in answer["explain"]["summary"]


def test_safe_stays_within_the_callers_l1_size(daemon):
    def l1_used(request):
        return sum(count * size for count, size in memories(daemon, request)["L1"][1].values())

    request = static([1, 16, 1024], base_m=256, base_n=128, base_k=128, b_position="ub",
                     l1_size=262144)
    # This rung of the ladder is clean, yet takes more than the caller allowed.
    rung = changed(request, l1_size=117600)
    assert daemon.answer(rung)["findings"] == [] and l1_used(rung) > 262144
    assert l1_used(safe(request)) <= 262144


def test_safe_leaves_the_callers_own_block_alone(daemon):
    problem = daemon.problem(safe(static([128, 256, 4096], l1_shape=[128, 256, 1024])))
    assert problem["code"] == "unsafe_plan" and "l1_overflow" in problem["detail"]
