/*
 * FusedInferAttentionScore's kernels, replayed block by block from their plans' fields. Each pass
 * marks its rows' block of keys, and in the end every block that a row sees has exactly one mark.
 */
#include "run_replay.h"
#include <stdlib.h>
#include <string.h>

enum { BLOCK = 512, MOST_SEQUENCES = 64, MOST_CORES = 24 };

/* ---- Drawing a batch ---- */

typedef struct {
    int64_t count, key_heads, group, head_size, mode, back, ahead;
    bool paged, rope, sink;
    int64_t tokens[MOST_SEQUENCES], keys[MOST_SEQUENCES];
    int64_t token_totals[MOST_SEQUENCES], key_totals[MOST_SEQUENCES];
} batch;

typedef enum { ANY, FEW_AND_LONG, SPECULATIVE, MANY_DECODES, ROPE, MLA, SINK, KIND_COUNT } kind;

static void draw_lengths(batch *drawn, int64_t most_tokens, int64_t most_keys, bool padded_out) {
    bool uniform = one_in(6);
    for (int64_t i = 0; i < drawn->count; i++) {
        drawn->tokens[i] = i > 0 && padded_out && one_in(6) ? 0 : random_size(most_tokens);
        drawn->keys[i] = one_in(4) ? padded(random_size(most_keys), BLOCK)
                                   : random_between(1, random_size(most_keys));
        drawn->keys[i] = i > 0 && one_in(8) ? 0 : drawn->keys[uniform ? 0 : i];
    }
}

static batch draw_batch(kind wanted) {
    static const int64_t MODES[] = {0, 3, 3, 4};
    batch drawn = {.count = random_size(12),
                   .key_heads = random_size(4),
                   .group = random_size(12),
                   .head_size = wanted == SINK ? 64 : 128,
                   .mode = PICK(MODES),
                   .back = random_size(3000) - 1,
                   .ahead = one_in(2) ? 0 : random_size(600),
                   .paged = wanted == ANY || wanted == ROPE ? one_in(2) : true,
                   .rope = wanted == ROPE || wanted == MLA,
                   .sink = wanted == SINK};
    if (wanted == FEW_AND_LONG) {
        drawn.count = random_size(5);
        draw_lengths(&drawn, 6, 40000, false);
    } else if (wanted == SPECULATIVE) {
        drawn.count = drawn.key_heads = 1;
        drawn.group = random_between(36, 42);
        drawn.tokens[0] = 3;
        drawn.keys[0] = random_between(8000, 30000);
    } else if (wanted == MANY_DECODES) {
        drawn.count = random_between(20, MOST_SEQUENCES);
        drawn.key_heads = random_size(8);
        drawn.group = random_between(1, 32);
        drawn.mode = 0;
        draw_lengths(&drawn, 1, 2000, false);
    } else if (wanted == MLA) {
        drawn.key_heads = 1;
        drawn.group = 1 << random_between(0, 7);
        drawn.head_size = 512;
        draw_lengths(&drawn, 8, 6000, true);
    } else {
        draw_lengths(&drawn, 700, 4000, true);
    }
    for (int64_t i = 0, tokens = 0, keys = 0; i < drawn.count; i++) {
        drawn.token_totals[i] = tokens += drawn.tokens[i];
        drawn.key_totals[i] = keys += drawn.keys[i];
    }
    return drawn;
}

static void set_input(tl_request *request, const char *name, tl_dtype dtype, int rank, int64_t a,
                      int64_t b, int64_t c) {
    tl_set_input(request, name, (tl_tensor){.dtype = dtype, .rank = rank, .shape = {a, b, c}});
}

static void set_lengths(tl_request *request, const char *name, const int64_t *values, int count) {
    tl_tensor lengths = {
        .dtype = TL_INT64, .rank = 1, .shape = {count}, .const_count = count, .long_const = values};
    tl_set_input(request, name, lengths);
}

static void set_cache(tl_request *request, const batch *drawn, const char *name, int64_t size) {
    if (drawn->paged) {
        set_input(request, name, TL_BFLOAT16, 3, 1000, 128, drawn->key_heads * size);
    } else {
        set_input(request, name, TL_BFLOAT16, 3, drawn->key_totals[drawn->count - 1],
                  drawn->key_heads, size);
    }
}

static void write_request(const batch *drawn, tl_request *request) {
    int64_t tokens = drawn->token_totals[drawn->count - 1];
    int64_t heads = drawn->key_heads * drawn->group;
    set_input(request, "query", TL_BFLOAT16, 3, tokens, heads, drawn->head_size);
    set_cache(request, drawn, "key", drawn->head_size);
    set_cache(request, drawn, "value", drawn->head_size);
    set_lengths(request, "actual_seq_lengths", drawn->token_totals, (int)drawn->count);
    set_lengths(request, "actual_seq_lengths_kv", drawn->paged ? drawn->keys : drawn->key_totals,
                (int)drawn->count);
    if (drawn->mode != 0) {
        set_input(request, "atten_mask", TL_INT8, 2, 2048, 2048, 0);
    }
    if (drawn->paged) {
        set_input(request, "block_table", TL_INT32, 2, drawn->count, 512, 0);
    }
    if (drawn->rope) {
        set_input(request, "query_rope", TL_BFLOAT16, 3, tokens, heads, 64);
        set_cache(request, drawn, "key_rope", 64);
    }
    if (drawn->sink) {
        set_input(request, "learnable_sink", TL_BFLOAT16, 1, heads, 0, 0);
    }
    tl_set_attr(request, "num_heads", tl_integer(heads));
    tl_set_attr(request, "num_key_value_heads", tl_integer(drawn->key_heads));
    tl_set_attr(request, "input_layout", tl_string("TND"));
    tl_set_attr(request, "inner_precise", tl_integer(0));
    tl_set_attr(request, "block_size", tl_integer(128));
    tl_set_attr(request, "sparse_mode", tl_integer(drawn->mode));
    tl_set_attr(request, "pre_tokens", tl_integer(drawn->back));
    tl_set_attr(request, "next_tokens", tl_integer(drawn->ahead));
}

/* ---- Tasks and bands, as the kernels number them ---- */

typedef struct {
    int64_t sequence, rows;
    int64_t unit, band;       /* where a core's start or end would name it */
    int64_t first, end;       /* of its blocks */
    int64_t owners, parts;    /* the cores that write its rows, and that take some of its blocks */
    unsigned char marks[128]; /* for each block */
} work_item;

typedef struct {
    const batch *drawn;
    const tl_plan *plan;
    work_item *items;
    int64_t item_count;
    tl_core_work cores[MOST_CORES];
} launch;

static bool is(const launch *state, const char *strategy) {
    return strcmp(state->plan->strategy, strategy) == 0;
}

static work_item *add_item(launch *state, int64_t sequence, int64_t first_token, int64_t last_token,
                           int64_t rows) {
    enum { MOST_ITEMS = 4096 };
    static work_item items[MOST_ITEMS];
    const batch *drawn = state->drawn;
    int64_t keys = drawn->keys[sequence];
    int64_t shift = keys - drawn->tokens[sequence];
    int64_t first = drawn->mode == 4 ? first_token + shift - drawn->back : 0;
    int64_t last = drawn->mode == 0 ? keys : last_token + shift + (drawn->mode == 4) * drawn->ahead;
    if (state->item_count == MOST_ITEMS) {
        abort();
    }
    state->items = items;
    work_item *added = &items[state->item_count++];
    *added = (work_item){.sequence = sequence, .rows = rows};
    if (keys > 0 && last >= 0) {
        added->first = first < 0 ? 0 : first / BLOCK;
        added->end = smaller(last, keys - 1) / BLOCK + 1;
    }
    return added;
}

static void list_round_robin_tasks(launch *state, int64_t sequence) {
    int64_t tokens = state->drawn->tokens[sequence];
    int64_t group = state->drawn->group;
    for (int64_t token = 0; token < tokens; token += 128) {
        int64_t count = smaller(128, tokens - token);
        int64_t heads = tokens > 64 ? 1 : 128 / tokens / 2 * 2;
        for (int64_t key_head = 0; key_head < state->drawn->key_heads; key_head++) {
            for (int64_t head = 0; head < group; head += heads) {
                add_item(state, sequence, token, token + count - 1,
                         count * smaller(heads, group - head));
            }
        }
    }
}

static void list_batched_tasks(launch *state, int64_t sequence, int64_t whole_tasks) {
    const batch *drawn = state->drawn;
    for (int64_t head = 0, heads = 0; head < drawn->key_heads; head += heads) {
        heads = smaller(state->item_count < whole_tasks ? 128 / drawn->group : 1,
                        drawn->key_heads - head);
        add_item(state, sequence, 0, 0, heads * drawn->group);
    }
}

static void list_bands(launch *state, int64_t sequence, int64_t height) {
    const batch *drawn = state->drawn;
    int64_t rows = drawn->tokens[sequence] * drawn->group;
    for (int64_t key_head = 0; key_head < drawn->key_heads; key_head++) {
        for (int64_t row = 0; row < rows; row += height) {
            int64_t count = smaller(height, rows - row);
            work_item *band = add_item(state, sequence, row / drawn->group,
                                       (row + count - 1) / drawn->group, count);
            band->unit = sequence * drawn->key_heads + key_head;
            band->band = row / height;
        }
    }
}

/* ---- Running the cores ---- */

static void own(launch *state, int64_t core, work_item *owned) {
    owned->owners++;
    state->cores[core].elements += owned->rows * state->drawn->head_size;
}

static void pass(launch *state, int64_t core, work_item *taken, int64_t block) {
    taken->marks[block]++;
    state->cores[core].passes++;
    state->cores[core].work +=
        taken->rows * smaller(BLOCK, state->drawn->keys[taken->sequence] - block * BLOCK);
}

static void run_in_turns(launch *state) {
    const tl_plan *plan = state->plan;
    int64_t whole_tasks =
        field(plan, "tailKvNBlockTile") ? field(plan, "mainLoopTaskNum") : INT32_MAX;
    for (int64_t i = 0; i < state->drawn->count; i++) {
        if (is(state, "round_robin")) {
            list_round_robin_tasks(state, i);
        } else {
            list_batched_tasks(state, i, whole_tasks);
        }
    }
    int64_t tasks = is(state, "round_robin")
                        ? field(plan, "totalTaskNum")
                        : field(plan, "mainLoopTaskNum") + field(plan, "tailLoopTaskNum");
    cr_assert_eq(tasks, state->item_count);
    for (int64_t i = 0; i < tasks; i++) {
        own(state, i % plan->block_dim, &state->items[i]);
        for (int64_t block = state->items[i].first; block < state->items[i].end; block++) {
            pass(state, i % plan->block_dim, &state->items[i], block);
        }
    }
}

/* A unit, a band and a block as one number, in the order of the line of all blocks. */
static int64_t position(int64_t unit, int64_t band, int64_t block) {
    return unit << 40 | band << 20 | block;
}

static void run_block_ranges(launch *state, const int64_t *starts, const int64_t *ends) {
    for (work_item *each = state->items; each < state->items + state->item_count; each++) {
        int64_t origin = position(each->unit, each->band, 0);
        int64_t owner = 0;
        for (int64_t core = 0; core < state->plan->block_dim; core++) {
            int64_t before = state->cores[core].passes;
            int64_t block =
                starts[core] - origin > each->first ? starts[core] - origin : each->first;
            for (; block < smaller(each->end, ends[core] - origin); block++) {
                pass(state, core, each, block);
            }
            each->parts += state->cores[core].passes > before;
            owner = starts[core] <= origin + each->first ? core : owner;
        }
        own(state, owner, each);
    }
}

/* An array field, in one look-up. */
typedef struct {
    int64_t at[52];
} column;

static column column_of(const launch *state, const char *outer, const char *name) {
    const tl_field *parent = state->plan->layout->fields;
    while (strcmp(parent->name, outer) != 0) {
        parent++;
    }
    const tl_field *array = parent->nested->fields;
    while (strcmp(array->name, name) != 0) {
        array++;
    }
    column read = {0};
    for (int i = 0; i == 0 || i < array->count; i++) {
        read.at[i] = tl_read_field(array, state->plan->data + parent->offset, i).integer;
    }
    return read;
}

static column flash_positions(const launch *state, const char *sequence_field,
                              const char *head_field, const char *block_field) {
    column sequences = column_of(state, "coreInfo", sequence_field);
    column heads = column_of(state, "coreInfo", head_field);
    column places = column_of(state, "coreInfo", block_field);
    for (int core = 0; core < MOST_CORES; core++) {
        places.at[core] = position(sequences.at[core] * state->drawn->key_heads + heads.at[core], 0,
                                   places.at[core]);
    }
    return places;
}

/* True if the merge overflows. */
static bool run_flash_decode(launch *state) {
    for (int64_t i = 0; i < state->drawn->count; i++) {
        list_bands(state, i, 128);
    }
    column starts = flash_positions(state, "startBIdx", "startN1Idx", "startS2Idx");
    column ends = flash_positions(state, "endBIdx", "endN1Idx", "endS2Idx");
    run_block_ranges(state, starts.at, ends.at);

    column sequences = column_of(state, "splitInfo", "batchIdx");
    column parts = column_of(state, "splitInfo", "splitNum");
    column offsets = column_of(state, "splitInfo", "lseTaskOffset");
    int64_t entry = 0;
    int64_t rows = 0;
    bool overflows = false;
    for (work_item *each = state->items; each < state->items + state->item_count; each++) {
        if (each->parts > 1) {
            cr_assert(sequences.at[entry] == each->sequence && parts.at[entry] == each->parts &&
                      offsets.at[entry] == rows);
            int64_t tokens = state->drawn->tokens[each->sequence];
            int64_t second_half = (tokens - tokens / 2) * state->drawn->group;
            overflows |= tokens > 1 && each->parts * padded(second_half, 8) > 1536;
            rows += each->parts * each->rows;
            entry++;
        }
    }
    cr_assert(entry == field(state->plan, "totalSplitNodeNum") &&
              4 * rows == field(state->plan, "splitLseTotalSize"));
    return overflows;
}

/* Every band that is cut is listed with its parts, and the vector cores reach its last piece. */
static void check_balanced_merge(const launch *state) {
    column units = column_of(state, "fdParams", "bN2IdxOfFdHead");
    column bands = column_of(state, "fdParams", "gS1IdxOfFdHead");
    column parts = column_of(state, "fdParams", "s2SplitNumOfFdHead");
    column pieces = column_of(state, "fdParams", "gS1SplitNumOfFdHead");
    column last_rows = column_of(state, "fdParams", "gS1LastPartSizeOfFdHead");
    int64_t entry = 0;
    for (const work_item *each = state->items; each < state->items + state->item_count; each++) {
        if (each->parts > 1) {
            cr_assert(units.at[entry] == each->unit && bands.at[entry] == each->band &&
                      parts.at[entry] == each->parts &&
                      8 * (pieces.at[entry] - 1) + last_rows.at[entry] == each->rows);
            entry++;
        }
    }
    int64_t used = column_of(state, "fdParams", "usedVecNumOfFd").at[0];
    cr_assert(entry == column_of(state, "fdParams", "numOfFdHead").at[0] &&
              (entry > 0) == (strstr(state->plan->strategy, "_split") != NULL) &&
              (entry > 0) == (used > 0) && used <= 2 * state->plan->block_dim);
    cr_assert(entry == 0 ||
              (column_of(state, "fdParams", "gS1IdxEndOfFdHead").at[used - 1] == entry - 1 &&
               column_of(state, "fdParams", "gS1IdxEndOfFdHeadSplit").at[used - 1] ==
                   pieces.at[entry - 1] - 1));
}

static void run_balanced(launch *state) {
    int64_t height = column_of(state, "innerSplitParams", "mBaseSize").at[0];
    for (int64_t i = 0; i < state->drawn->count; i++) {
        list_bands(state, i, height);
    }
    column units = column_of(state, "outerSplitParams", "bN2End");
    column bands = column_of(state, "outerSplitParams", "gS1End");
    column blocks = column_of(state, "outerSplitParams", "s2End");
    int64_t bounds[MOST_CORES + 1] = {0};
    for (int core = 0; core < MOST_CORES; core++) {
        bounds[core + 1] = position(units.at[core], bands.at[core], blocks.at[core]);
    }
    run_block_ranges(state, bounds, bounds + 1);
    check_balanced_merge(state);
}

static bool takes_all_once(const launch *state) {
    int64_t rows = 0;
    bool once = true;
    for (const work_item *each = state->items; each < state->items + state->item_count; each++) {
        rows += each->rows * each->owners;
        for (int64_t block = each->first; block < each->end; block++) {
            once &= each->marks[block] == 1;
        }
    }
    const batch *drawn = state->drawn;
    return once && rows == drawn->token_totals[drawn->count - 1] * drawn->key_heads * drawn->group;
}

static void replay_launch(const batch *drawn, const tl_task *task, const tl_plan *plan) {
    launch state = {.drawn = drawn, .plan = plan};
    bool overflows = false;
    if (is(&state, "flash_decode")) {
        overflows = run_flash_decode(&state);
    } else if (is(&state, "round_robin") || is(&state, "batched_decode")) {
        run_in_turns(&state);
    } else {
        run_balanced(&state);
    }
    bool as_explained = plan->block_dim <= task->request.target->platform.cube_cores;
    for (int64_t core = 0; core < plan->block_dim; core++) {
        tl_core_work work;
        tl_explain_core(task, plan, core, &work);
        as_explained &= work.elements == state.cores[core].elements &&
                        work.passes == state.cores[core].passes &&
                        work.work == state.cores[core].work;
    }
    cr_assert(takes_all_once(&state), "%s does not take each block once", plan->strategy);
    cr_assert(as_explained, "under %s the cores do other work than explained", plan->strategy);
    cr_assert_eq(overflows, has_finding(&plan->findings, "merge_overflow"));
}

Test(attention, replay_takes_each_block_of_each_task_once) {
    const tl_op *op = tl_find_op("FusedInferAttentionScore");
    unsigned reached = 0;
    int repairs = 0;
    for (int i = 0; i < 1400; i++) {
        batch drawn = draw_batch((kind)(i % KIND_COUNT));
        tl_platform platform = *tl_find_platform("Ascend910B2");
        platform.cube_cores = one_in(2) ? MOST_CORES : random_between(1, MOST_CORES);
        platform.vector_cores = 2 * platform.cube_cores;
        tl_target target;
        tl_prepare(&platform, &target);
        tl_request request = {.op = op, .target = &target, .policy = TL_REFERENCE};
        write_request(&drawn, &request);
        tl_task task;
        tl_plan plan;
        must_plan(&request, &task, &plan);
        replay_launch(&drawn, &task, &plan);
        for (int k = 0; op->strategies[k] != NULL; k++) {
            reached |= (unsigned)(strcmp(op->strategies[k], plan.strategy) == 0) << k;
        }
        if (plan.findings.count > 0) {
            request.policy = TL_REPAIR;
            must_plan(&request, &task, &plan);
            cr_assert(plan.findings.count == 0 && has_finding(&plan.repaired, "merge_overflow"));
            replay_launch(&drawn, &task, &plan);
            repairs++;
        }
    }
    for (int k = 0; op->strategies[k] != NULL; k++) {
        cr_expect(reached >> k & 1, "no plan was %s", op->strategies[k]);
    }
    cr_expect_geq(repairs, 10);
}
