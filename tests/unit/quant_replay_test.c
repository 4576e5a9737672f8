/*
 * Runs AscendQuantV2's kernels on the CPU, from the plan's named fields alone. A cell of y records
 * which element of x it was made from, so no arithmetic is modelled.
 */
#include "core/base/tensor.h"
#include "repaired_vectors.h"
#include "support.h"
#include <stdlib.h>
#include <string.h>

enum { BLOCK = 32, JUNK = -1, UNWRITTEN = -2, MOST_ELEMENTS = 400000 };

typedef struct {
    int64_t source; /* an offset in x, JUNK or UNWRITTEN */
    int64_t core;
} cell;

typedef struct {
    const tl_request *request;
    int64_t total;
    cell *y;
    int64_t core, elements, passes; /* of the core that is running */
    int64_t faults;
} replay;

static int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

/* Cores run in no fixed order, so two that write one cell race. */
static void write_cell(replay *run, int64_t offset, int64_t source) {
    if (offset >= run->total) {
        run->faults++;
        return;
    }
    cell *at = &run->y[offset];
    run->faults += at->source != UNWRITTEN && at->core != run->core;
    *at = (cell){source, run->core};
}

/* The scale that the operator's definition gives the element at `offset`. */
static int64_t right_scale(const tl_request *request, int64_t offset) {
    const tl_tensor *x = &request->inputs[0];
    if (tl_element_count(&request->inputs[1]) == 1) {
        return 0;
    }
    int64_t axis = request->attrs[3].integer;
    axis += axis < 0 ? x->rank : 0;
    return offset / (axis == x->rank - 1 ? 1 : x->shape[x->rank - 1]) % x->shape[axis];
}

typedef struct {
    int64_t first, count;
} span;

typedef struct {
    bool per_tensor, per_head, int4, whole_blocks;
    int64_t rows, columns; /* of one slice */
    int64_t split, cores, team, factor, tail, tile_rows, tile_columns;
} kernel;

static void store_tile(replay *run, const kernel *code, int64_t slice, span rows, span columns) {
    bool narrow = code->whole_blocks && columns.count < BLOCK;
    bool block_each_row = narrow && rows.count * columns.count <= BLOCK;
    run->faults += narrow && !block_each_row && code->split != 0; /* it gathers wrongly */
    for (int64_t row = rows.first; row < rows.first + rows.count; row++) {
        int64_t from = (slice * code->rows + row) * code->columns + columns.first;
        int64_t to = code->int4 ? from / 2 * 2 : from;
        int64_t stored = code->int4 ? columns.count / 2 * 2 : columns.count;
        for (int64_t i = 0; i < stored; i++) {
            int64_t scale = code->per_head ? row : columns.first + i;
            bool scaled_right =
                (code->per_tensor ? 0 : scale) == right_scale(run->request, from + i);
            write_cell(run, to + i, scaled_right ? from + i : JUNK);
        }
        for (int64_t i = stored; block_each_row && i < BLOCK; i++) {
            write_cell(run, to + i, JUNK);
        }
    }
    run->elements += rows.count * columns.count;
    run->passes++;
}

static void walk_slice(replay *run, const kernel *code, int64_t slice, span rows, span columns) {
    for (int64_t column = 0; column < columns.count; column += code->tile_columns) {
        for (int64_t row = 0; row < rows.count; row += code->tile_rows) {
            store_tile(run, code, slice,
                       (span){rows.first + row, smaller(code->tile_rows, rows.count - row)},
                       (span){columns.first + column,
                              smaller(code->tile_columns, columns.count - column)});
        }
    }
}

static span run_of(const kernel *code, int64_t index, int64_t count) {
    return (span){index * code->factor, index == count - 1 ? code->tail : code->factor};
}

static void run_core(replay *run, const kernel *code) {
    span all_rows = {0, code->rows};
    span all_columns = {0, code->columns};
    span own = run_of(code, run->core, code->cores);
    span in_team = run_of(code, run->core % code->team, code->team);
    int64_t team = run->core / code->team;
    if (code->per_head && code->split == 0) {
        for (int64_t slice = own.first; slice < own.first + own.count; slice++) {
            walk_slice(run, code, slice, all_rows, all_columns);
        }
    } else if (code->per_head && code->split == 1) {
        walk_slice(run, code, team, in_team, all_columns);
    } else if (code->per_head) {
        walk_slice(run, code, team / code->rows, (span){team % code->rows, 1}, in_team);
    } else if (code->split == 11) {
        walk_slice(run, code, 0, (span){team, 1}, in_team);
    } else {
        walk_slice(run, code, 0, code->split == 0 ? own : all_rows,
                   code->split == 0 ? all_columns : own);
    }
}

static kernel kernel_for(const tl_task *task, const tl_plan *plan) {
    bool per_head = strstr(plan->strategy, "head") != NULL;
    return (kernel){.per_tensor = strstr(plan->strategy, "tensor") != NULL,
                    .per_head = per_head,
                    .int4 = task->request.outputs[0].dtype == TL_INT4,
                    .whole_blocks =
                        strcmp(task->request.target->platform.family, "Ascend310P") == 0,
                    .rows = field(plan, per_head ? "dim1" : "dim0"),
                    .columns = field(plan, per_head ? "dim2" : "dim1"),
                    .split = field(plan, "blockAxis"),
                    .cores = field(plan, "numCore"),
                    .team = field(plan, "blockUnion"),
                    .factor = field(plan, "blockFactor"),
                    .tail = field(plan, "blockTailFactor"),
                    .tile_rows = field(plan, "baseN"),
                    .tile_columns = field(plan, "baseLen")};
}

/* It repacks, so a cell is right if it is written at all and its source lies in x. */
static void run_nz_core(replay *run, const tl_plan *plan) {
    int64_t depth = field(plan, "K");
    int64_t cores = field(plan, "needCoreNum");
    int64_t groups = field(plan, "E") * field(plan, "N") / 64;
    for (int64_t group = 0; group < groups && run->core < cores; group++) {
        for (int64_t band = run->core; band < depth / 16; band += cores) {
            for (int64_t i = 0; i < 1024; i++) {
                int64_t row = 16 * band + i / 64;
                int64_t source =
                    64 * depth * group + 16 * depth * (i % 64 / 16) + 16 * row + i % 16;
                int64_t to = 64 * depth * group + 64 * row + i % 64;
                write_cell(run, to, source < run->total ? to : JUNK);
            }
            run->elements += 1024;
            run->passes++;
        }
    }
}

/* Returns the number of faults, and checks each core's work against the explanation. */
static int64_t replay_plan(const tl_task *task, const tl_plan *plan, int64_t total) {
    replay run = {
        .request = &task->request, .total = total, .y = calloc((size_t)total, sizeof(cell))};
    for (int64_t i = 0; i < total; i++) {
        run.y[i].source = UNWRITTEN;
    }
    kernel code = kernel_for(task, plan);
    int64_t misexplained = 0;
    for (; run.core < plan->block_dim; run.core++) {
        run.elements = run.passes = 0;
        if (strcmp(plan->strategy, "nz") == 0) {
            run_nz_core(&run, plan);
        } else if (run.core < code.cores) {
            run_core(&run, &code);
        }
        tl_core_work work;
        tl_explain_core(task, plan, run.core, &work);
        misexplained += work.elements != run.elements || work.passes != run.passes;
    }
    for (int64_t i = 0; i < total; i++) {
        run.faults += run.y[i].source != i;
    }
    free(run.y);
    cr_assert_eq(misexplained, 0, "%s", plan->strategy);
    return run.faults;
}

static tl_tensor random_x(bool nz) {
    tl_tensor x = {.dtype = random_between(0, 1) || nz ? TL_FLOAT32 : TL_FLOAT16,
                   .format = nz ? TL_FRACTAL_NZ : TL_ND,
                   .rank = 3};
    x.shape[2] = nz ? 32 * random_size(16) : random_size(20000);
    x.shape[1] = nz ? 8 * random_size(40) : random_size(MOST_ELEMENTS / 8 / x.shape[2]);
    x.shape[0] = random_size(nz ? 2 : 8);
    return x;
}

static tl_request random_request(tl_target *target) {
    static const char *const CHIPS[] = {"Ascend310P3", "Ascend310P1", "Ascend910B2",
                                        "Ascend950PR_9599", "KirinX90"};
    const char *name = PICK(CHIPS);
    *target = chip(name, random_between(0, 1) * random_size(64),
                   random_between(0, 1) * 32 * random_between(1024, 3000));
    bool has_int4 = name[6] == '9';
    bool nz = strcmp(name, "Ascend910B2") == 0 && random_between(0, 4) == 0;
    tl_tensor x = random_x(nz);
    int64_t axis = random_between(-2, -1);
    tl_tensor scale = {
        .dtype = x.dtype, .rank = 1, .shape = {random_between(0, 3) ? x.shape[3 + axis] : 1}};
    tl_request request = {.op = tl_find_op("AscendQuantV2"),
                          .target = target,
                          .policy = TL_REFERENCE,
                          .input_count = nz ? 2 : (int)random_between(2, 3),
                          .inputs = {x, scale, scale}};
    tl_set_attr(&request, "axis", tl_integer(axis));
    tl_set_attr(&request, "dst_type",
                tl_integer(nz || (has_int4 && random_between(0, 3) == 0) ? 29 : 2));
    return request;
}

static void check_plan(const tl_task *task, const tl_plan *plan) {
    const int64_t *shape = task->request.inputs[0].shape;
    bool faulty = replay_plan(task, plan, tl_element_count(&task->request.inputs[0])) > 0;
    cr_assert_eq(faulty, plan->findings.count > 0, "%s on %s, [%lld,%lld,%lld]", plan->strategy,
                 task->request.target->platform.name, (long long)shape[0], (long long)shape[1],
                 (long long)shape[2]);
    tl_explanation explanation;
    tl_explain(task, plan, &explanation);
    cr_assert_leq(explanation.memories[0].used, explanation.memories[0].capacity);
}

Test(quant_replay, a_plan_has_findings_exactly_if_its_output_is_wrong) {
    const char *const *strategies = tl_find_op("AscendQuantV2")->strategies;
    int clean[16] = {0};
    int repaired = 0;
    for (int round = 0; round < 2500; round++) {
        tl_target target;
        tl_request request = random_request(&target);
        tl_task task;
        tl_plan plan;
        tl_problem problem;
        if (!tl_check(&request, &task, &problem) || !tl_make_plan(&task, &plan, &problem)) {
            continue;
        }
        check_plan(&task, &plan);
        for (int i = 0; strategies[i] != NULL; i++) {
            clean[i] += plan.findings.count == 0 && strcmp(strategies[i], plan.strategy) == 0;
        }
        task.request.policy = TL_SAFE;
        if (plan.findings.count > 0 && tl_make_plan(&task, &plan, &problem)) {
            cr_assert_eq(plan.findings.count, 0);
            check_plan(&task, &plan);
            repaired++;
        }
    }
    for (int i = 0; strategies[i] != NULL; i++) {
        cr_assert_gt(clean[i], 0, "%s was never reached", strategies[i]);
    }
    cr_assert_gt(repaired, 10);
}

static bool replay_repair(const tl_task *task, const tl_plan *plan) {
    bool fits = tl_element_count(&task->request.inputs[0]) <= 1 << 23;
    if (fits) {
        check_plan(task, plan);
    }
    return fits;
}

Test(quant_replay, repaired_vectors) {
    replay_repaired_vectors("ascend_quant_v2", replay_repair);
}
