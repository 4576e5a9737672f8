/* Replays MatmulTiling's plans from their fields: the grid of parts, and one core's buffers. */
#include "run_replay.h"
#include <string.h>

enum { ROUNDS = 2500 };

/* What the kernel is built for, which the tiling does not tell. */
typedef struct {
    int64_t m, n, k, cores, bits, l1_size;
    bool across[2], in_l1[2];
    bool mdl, outer_product, scales_output;
} kernel;

static int64_t pieces(int64_t total, int64_t piece) {
    return padded(total, piece) / piece;
}

static const char *draw_chip_and_dtype(tl_target *target) {
    static const struct {
        const char *chip, *dtype;
    } ROWS[] = {{"Ascend910B2", "float32"},      {"Ascend910B4", "float32"},
                {"Ascend950PR_9599", "float16"}, {"Ascend910B2", "bfloat16"},
                {"Ascend910B4", "int8"},         {"Ascend910B4", "int4"},
                {"Ascend310P3", "float16"},      {"Ascend310P3", "int8"},
                {"Ascend950PR_9599", "float32"}, {"Ascend950PR_9599", "float8_e5m2"}};
    int row = (int)random_between(0, sizeof ROWS / sizeof *ROWS - 1);
    tl_platform platform = *tl_find_platform(ROWS[row].chip);
    tl_problem problem;
    if (one_in(3)) {
        cr_assert(tl_override(&platform, "l0a_size", 16384, &problem) &&
                  tl_override(&platform, "l0c_size", 1024 * random_between(16, 128), &problem) &&
                  tl_override(&platform, "l0b_size", 16384, &problem));
    }
    tl_prepare(&platform, target);
    return ROWS[row].dtype;
}

static int64_t bits_of(const char *name) {
    tl_dtype dtype = TL_FLOAT16;
    while (strcmp(tl_dtype_name(dtype), name) != 0) {
        dtype++;
    }
    return tl_dtype_bits(dtype);
}

static int64_t draw_extent(void) {
    return one_in(2) ? random_between(1, 4096) : random_size(one_in(20) ? 1 << 20 : 8192);
}

static kernel draw(tl_target *target, tl_request *request) {
    const char *dtype = draw_chip_and_dtype(target);
    *request =
        (tl_request){.op = tl_find_op("MatmulTiling"), .target = target, .policy = TL_REFERENCE};
    kernel built = {.m = draw_extent(),
                    .n = draw_extent(),
                    .k = draw_extent(),
                    .cores = random_size(64),
                    .bits = bits_of(dtype),
                    .mdl = !one_in(3),
                    .across = {one_in(2), one_in(2)},
                    .in_l1 = {one_in(8), one_in(8)},
                    .outer_product = one_in(5)};
    if (one_in(3)) { /* a linear layer */
        built.m = random_between(256, 4096);
        built.n = random_between(256, 4096);
        built.k = 128 * random_between(2, 64);
        built.across[0] = built.across[1] = false;
    }
    built.l1_size = one_in(4) ? 32 * random_between(32, 16376) : target->platform.l1_size;
    built.scales_output = built.bits <= 8;
    tl_set_attr(request, "mode", tl_string("multi_core"));
    tl_set_attr(request, "m", tl_integer(built.m));
    tl_set_attr(request, "n", tl_integer(built.n));
    tl_set_attr(request, "k", tl_integer(built.k));
    tl_set_attr(request, "cores", tl_integer(built.cores));
    tl_set_attr(request, "split_k", tl_boolean(one_in(3)));
    tl_set_attr(request, "a_dtype", tl_string(dtype));
    tl_set_attr(request, "c_dtype", tl_string("float16"));
    tl_set_attr(request, "a_transposed", tl_boolean(built.across[0]));
    tl_set_attr(request, "b_transposed", tl_boolean(!built.across[1]));
    tl_set_attr(request, "a_position", tl_string(built.in_l1[0] ? "l1" : "gm"));
    tl_set_attr(request, "b_position", tl_string(built.in_l1[1] ? "l1" : "gm"));
    tl_set_attr(request, "b_format", tl_string(one_in(3) ? "FRACTAL_NZ" : "ND"));
    tl_set_attr(request, "bias", tl_boolean(one_in(3)));
    tl_set_attr(request, "l1_size", tl_integer(built.l1_size));
    tl_set_attr(request, "template", tl_string(built.mdl ? "mdl" : "norm"));
    tl_set_attr(request, "schedule",
                tl_string(built.outer_product ? "outer_product" : "inner_product"));
    return built;
}

/* ---- The replay. It compares each fault with the plan's findings. ---- */

typedef struct {
    const kernel *built;
    const tl_platform *chip;
    const tl_plan *plan;
} launch;

static void expect(const launch *on, const char *finding, bool fault) {
    if (has_finding(&on->plan->findings, finding) != fault) {
        cr_assert_fail("%s is %d for %ld x %ld x %ld", finding, !fault, on->built->m, on->built->n,
                       on->built->k);
    }
}

/* The cores take the cells of a grid, so none overlap, and their volumes tell if any is left. */
static void replay_parts(const launch *on) {
    const int64_t whole[] = {on->built->m, on->built->n, on->built->k};
    const int64_t part[] = {field(on->plan, "singleCoreM"), field(on->plan, "singleCoreN"),
                            field(on->plan, "singleCoreK")};
    int64_t covered = 0;
    for (int64_t core = field(on->plan, "usedCoreNum") - 1; core >= 0; core--) {
        int64_t rest = core;
        int64_t volume = 1;
        for (int axis = 0; axis < 3; axis++) {
            int64_t count = pieces(whole[axis], part[axis]);
            if (count != on->plan->core_split[axis]) {
                cr_assert_fail("core_split %d", axis);
            }
            volume *= smaller(part[axis], whole[axis] - rest % count * part[axis]);
            rest /= count;
        }
        covered += rest == 0 ? volume : 0;
    }
    expect(on, "work_uncovered", covered != whole[0] * whole[1] * whole[2]);
}

typedef struct {
    int64_t base, width, length, depth;
} blocks;

static int64_t l1_bytes(const launch *on, blocks held, int side) {
    const kernel *built = on->built;
    int64_t rows = held.base;
    int64_t k = field(on->plan, "baseK");
    if (built->across[side]) {
        rows = padded(rows, 256 / built->bits);
        k = padded(k, 16);
    }
    int64_t block = held.width * held.length;
    int64_t slots = built->mdl ? block * (2 - held.depth / block % 2) : held.depth;
    return built->in_l1[side] ? 0 : slots * rows * k * built->bits / 8;
}

static void replay_memories(const launch *on, blocks a, blocks b) {
    int64_t row_bytes = field(on->plan, "baseK") * on->built->bits / 8;
    int64_t column_bytes = 4 * field(on->plan, "isBias") + (on->built->scales_output ? 8 : 0);
    int64_t l1 = l1_bytes(on, a, 0) + l1_bytes(on, b, 1) +
                 (on->chip->arch == 2002 ? 0 : column_bytes * b.base);
    expect(on, "l0a_overflow", a.base * row_bytes > on->chip->l0a_size);
    expect(on, "l0b_overflow", b.base * row_bytes > on->chip->l0b_size);
    expect(on, "l0c_overflow",
           (on->built->outer_product ? 8 : 4) * a.base * b.base > on->chip->l0c_size);
    expect(on, "l1_overflow", l1 > on->chip->l1_size);
}

static bool holds_whole_blocks(blocks held) {
    return held.depth == held.width * held.length || held.depth == 2 * held.width * held.length;
}

static bool nest(int64_t a, int64_t b) {
    return a % b == 0 || b % a == 0;
}

static void replay_loops(const launch *on, blocks a, blocks b) {
    bool mdl = on->built->mdl;
    int64_t tiles = pieces(field(on->plan, "singleCoreK"), field(on->plan, "baseK"));
    bool short_a = a.length < tiles;
    bool short_b = b.length < tiles;
    bool conflict = (short_a && a.width > 1) || (short_b && b.width > 1) ||
                    !nest(pieces(tiles, a.length), pieces(tiles, b.length)) ||
                    (short_a && short_b && !nest(a.length, b.length));
    int64_t paired = field(on->plan, "iterateOrder") == 0 ? b.width : a.width;
    expect(on, "depth_mismatch", mdl && !(holds_whole_blocks(a) && holds_whole_blocks(b)));
    expect(on, "step_conflict", mdl && conflict);
    expect(on, "outer_product_invalid",
           mdl && on->built->outer_product && (paired == 1 || on->chip->arch == 2002));
}

static void replay_plan(const kernel *built, const tl_task *task, const tl_plan *plan) {
    launch on = {built, &task->request.target->platform, plan};
    blocks a = {field(plan, "baseM"), field(plan, "stepM"), field(plan, "stepKa"),
                field(plan, "depthA1")};
    blocks b = {field(plan, "baseN"), field(plan, "stepN"), field(plan, "stepKb"),
                field(plan, "depthB1")};
    replay_parts(&on);
    replay_memories(&on, a, b);
    replay_loops(&on, a, b);
    if (field(plan, "shareL1Size") > built->l1_size) {
        cr_assert_fail("the plan takes L1 that the caller kept");
    }
}

static unsigned outcomes_of(const tl_op *op, const tl_plan *plan) {
    unsigned bits = 0;
    for (int i = 0; op->strategies[i] != NULL; i++) {
        bits |= (unsigned)(strcmp(op->strategies[i], plan->strategy) == 0) << i;
    }
    for (int i = 0; i < plan->findings.count; i++) {
        bits |= 1U << (4 + tl_find_finding(op, plan->findings.rules[i]));
    }
    return bits;
}

Test(matmul_tiling, the_faults_of_a_replay_are_the_findings_and_a_repair_has_none) {
    unsigned reached = 0;
    int repairs = 0;
    for (int round = 0; round < ROUNDS; round++) {
        tl_target target;
        tl_request request;
        kernel built = draw(&target, &request);
        tl_task task;
        tl_plan plan;
        tl_problem problem;
        if (!tl_check(&request, &task, &problem) || !tl_make_plan(&task, &plan, &problem)) {
            continue;
        }
        replay_plan(&built, &task, &plan);
        reached |= outcomes_of(request.op, &plan);
        task.request.policy = TL_REPAIR;
        if (plan.findings.count > 0 && tl_make_plan(&task, &plan, &problem)) {
            cr_assert(plan.is_repair && plan.findings.count == 0);
            replay_plan(&built, &task, &plan);
            repairs++;
        }
    }
    cr_assert_eq(reached, 0xfff, "the four strategies and eight findings, but only %x", reached);
    cr_assert_gt(repairs, 20);
}

static tl_request both_in_l1(const tl_target *target, int64_t m, int64_t n, int64_t k) {
    tl_request request = {.op = tl_find_op("MatmulTiling"), .target = target};
    request.policy = TL_REFERENCE;
    tl_set_attr(&request, "m", tl_integer(m));
    tl_set_attr(&request, "n", tl_integer(n));
    tl_set_attr(&request, "k", tl_integer(k));
    tl_set_attr(&request, "a_position", tl_string("l1"));
    tl_set_attr(&request, "b_position", tl_string("l1"));
    return request;
}

static void must_be_too_large(const tl_request *request) {
    tl_plan plan;
    tl_problem problem;
    cr_assert_not(tl_tile(request, &plan, &problem));
    cr_assert_str_eq(problem.rule->id, "shape_too_large", "%s", problem.detail);
}

Test(matmul_tiling, a_size_that_would_wrap_its_field_is_refused) {
    tl_target target = chip("Ascend310P3", 0, 0);
    tl_request request = both_in_l1(&target, 16384, 256, 32768);
    tl_task task;
    tl_plan plan;
    must_plan(&request, &task, &plan);
    cr_assert_eq(field(&plan, "transLength"), INT64_C(2) * 16384 * (32768 + 16));
    tl_set_attr(&request, "m", tl_integer(32768));
    must_be_too_large(&request);

    /* 2^30 tiles of A, whose depthA1 the outer product doubles. */
    target = chip("Ascend910B2", 0, 0);
    request = both_in_l1(&target, 1 << 22, 1024, 32768);
    tl_set_attr(&request, "a_dtype", tl_string("float32"));
    tl_set_attr(&request, "b_transposed", tl_boolean(true));
    tl_set_attr(&request, "base_m", tl_integer(16));
    tl_set_attr(&request, "base_n", tl_integer(1024));
    tl_set_attr(&request, "l0c_size", tl_integer(65536));
    tl_set_attr(&request, "iterate_order", tl_string("n"));
    tl_set_attr(&request, "template", tl_string("norm"));
    must_plan(&request, &task, &plan);
    cr_assert_eq(field(&plan, "depthA1"), 1 << 30);
    tl_set_attr(&request, "schedule", tl_string("outer_product"));
    must_be_too_large(&request);
}
