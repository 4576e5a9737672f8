/* The mechanisms that no operator of today's takes to their limits, on made-up ones. */
#include "core/kit/op.h"
#include "proto/wire/fields_write.h"
#include "support.h"

typedef struct {
    uint16_t rows;
    int8_t flags[3];
    uint8_t padding[3];
} stage;

typedef struct {
    stage stages[2];
    double share;
} pipeline;

typedef struct {
    int32_t a_name_that_is_a_good_deal_longer_than_thirty_characters;
    uint32_t padding;
    pipeline inner;
} nested_tiling;

static const tl_field STAGE_FIELDS[] = {TL_FIELD(stage, rows), TL_ARRAY_FIELD(stage, flags)};
static const tl_layout STAGE = TL_LAYOUT(stage, STAGE_FIELDS);
static const tl_field PIPELINE_FIELDS[] = {
    TL_ANY_FIELD(pipeline, stages, TL_FIELD_STRUCT, 2, &STAGE),
    TL_ANY_FIELD(pipeline, share, TL_FIELD_FLOAT64, 0, NULL)};
static const tl_layout PIPELINE = TL_LAYOUT(pipeline, PIPELINE_FIELDS);
static const tl_field NESTED_FIELDS[] = {
    TL_FIELD(nested_tiling, a_name_that_is_a_good_deal_longer_than_thirty_characters),
    TL_STRUCT_FIELD(nested_tiling, inner, &PIPELINE)};
static const tl_layout NESTED = TL_LAYOUT(nested_tiling, NESTED_FIELDS);

Test(engine, layouts_nest_to_any_depth) {
    nested_tiling tiling = {-7, 0, {{{65535, {1, 2, 3}, {0}}, {2, {-4, 5, 6}, {0}}}, 0.1}};
    tl_buffer text = {0};
    tl_write_fields(&text, NULL, &NESTED, &tiling);
    cr_assert_str_eq(
        tl_buffer_text(&text),
        "{\"a_name_that_is_a_good_deal_longer_than_thirty_characters\":-7,\"inner\":{"
        "\"stages\":[{\"rows\":65535,\"flags\":[1,2,3]},{\"rows\":2,\"flags\":[-4,5,6]}"
        "],\"share\":0.1}}");
    text.size = 0;
    for (tl_field_cursor cursor = {0}; tl_next_field(&NESTED, &cursor);) {
        tl_putf(&text, "%.21s@%zu ", cursor.path, cursor.field.offset);
    }
    cr_assert_str_eq(tl_buffer_text(&text),
                     "a_name_that_is_a_good@0 inner.stages[0].rows@8 inner.stages[0].flags@10 "
                     "inner.stages[1].rows@16 inner.stages[1].flags@18 inner.share@24 ");
    tl_free_buffer(&text);
}

/* An operator whose plan is the chip that it was made for, and whose key is its input's length. */
typedef struct {
    int64_t cube_cores, vector_cores, l1_size;
} seen_chip;
TL_COMPILE_INFO(seen_chip)

static const tl_field SEEN_FIELDS[] = {TL_FIELD(seen_chip, cube_cores),
                                       TL_FIELD(seen_chip, vector_cores),
                                       TL_FIELD(seen_chip, l1_size)};
static const tl_layout SEEN = TL_LAYOUT(seen_chip, SEEN_FIELDS);
static const tl_rule TOO_WIDE = {"too_wide", "Too many cores", "Use fewer"};

static void prepare(const tl_op *op, const tl_platform *platform, tl_compile_info *info) {
    (void)op;
    seen_chip_store(&(seen_chip){platform->cube_cores, platform->vector_cores, platform->l1_size},
                    info);
}

static bool check(tl_task *task, tl_problem *problem) {
    return tl_check_arity(task, problem) && tl_check_support(task, problem);
}

static bool make_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    (void)problem;
    plan->tiling_key = (uint64_t)task->request.inputs[0].shape[0];
    tl_store_fields(plan, &SEEN, task->info.values);
    return true;
}

static void audit_width(const tl_task *task, const tl_plan *plan, tl_audit *audit) {
    (void)task;
    if (field(plan, "cube_cores") > 18) {
        TL_REPORT(audit, &TOO_WIDE, "too many");
    }
}

static tl_request request_for(const tl_op_methods *methods) {
    static const tl_support SUPPORTS[] = {{.family = tl_ascend_910b, .dtypes = TL_HALF_DTYPES},
                                          {0}};
    static const tl_port INPUTS[] = {{.name = "x"}};
    static tl_op op = {.name = "MadeUp",
                       .launches_kernel = true,
                       .unit = TL_CUBE_CORES,
                       .supports = SUPPORTS,
                       TL_INPUTS(INPUTS)};
    static tl_target target;
    op.methods = methods;
    target = chip("Ascend910B2", 0, 0);
    tl_request request = {.op = &op, .target = &target};
    cr_assert(tl_set_input(&request, "x", (tl_tensor)TL_TENSOR(TL_FLOAT16, 1)));
    cr_assert_not(tl_set_input(&request, "y", (tl_tensor)TL_TENSOR(TL_FLOAT16, 1)));
    return request;
}

static const tl_op_methods UNAUDITED = {.prepare = prepare, .check = check, .plan = make_plan};
static const tl_op_methods AUDITED = {.prepare = prepare,
                                      .check = check,
                                      .plan = make_plan,
                                      .audit = audit_width,
                                      .ladder = TL_LESS_L1 | TL_FEWER_CORES};

Test(engine, no_audit_is_no_complete_audit) {
    tl_request request = request_for(&UNAUDITED);
    tl_plan plan;
    tl_problem problem;
    cr_assert(tl_tile(&request, &plan, &problem));
    cr_assert_not(plan.audit_complete);
    request.policy = TL_SAFE;
    cr_assert_not(tl_tile(&request, &plan, &problem));
    cr_assert_str_eq(problem.rule->id, "unsafe_plan");
}

Test(engine, repair_takes_cube_cores_away_with_their_vector_cores) {
    tl_request request = request_for(&AUDITED);
    tl_task task;
    tl_plan plan;
    must_plan(&request, &task, &plan);
    cr_assert(plan.is_repair && has_finding(&plan.repaired, "too_wide"));
    cr_assert(field(&plan, "cube_cores") == 18 && field(&plan, "vector_cores") == 36);
    cr_assert_eq(field(&plan, "l1_size"), request.target->platform.l1_size);
}

Test(engine, a_sweep_takes_any_keys_and_findings) {
    enum { POINTS = 2 * TL_MAX_SWEEP_KEYS };
    tl_request request = request_for(&AUDITED);
    request.policy = TL_REFERENCE;
    request.inputs[0].shape[0] = -1;
    tl_sweep sweep;
    tl_segment segment;
    tl_problem problem;
    cr_assert(tl_start_sweep(&request, (tl_sweep_range){1, POINTS, 1}, &sweep, &problem));
    uint64_t last_key = 0;
    while (tl_next_segment(&sweep, POINTS, &segment) == TL_SWEEP_SEGMENT) {
        cr_assert_eq(segment.tiling_key, ++last_key);
    }
    cr_assert(last_key == POINTS && sweep.has_more_keys);
    cr_assert(sweep.findings.count == 1 && sweep.findings.rules[0] == &TOO_WIDE);
    cr_assert_eq(sweep.finding_points[0], POINTS);
}
