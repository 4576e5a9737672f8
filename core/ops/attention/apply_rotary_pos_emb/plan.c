/* The plan, and what each core does with it. */
#include "rope.h"

enum { TOKEN_PER_CORE_KEY = 1, TWO_STEPS_KEY = 3, ONE_STEP_KEY = 4 };

const char *const tl_rope_strategies[] = {"token_per_core", "two_steps", "one_step", NULL};

/* "preC" is a full core and "lastC" the last; "Times" counts the pieces before the last one. */
typedef struct {
    int64_t useCoreNum, lastDim, halfNum;
    int64_t preCBatchB, preCBatchL, lastCBatchL;               /* the tokens of passes */
    int64_t comBatchBB, comBatchBBL, comBatchBLL, comBatchLLL; /* the tokens of steps */
    int64_t qPart1Ub, q2q1Part1Ub, cosPart1Ub, sin1UbSize;     /* the bytes of buffers */
    int64_t preCLTimes, lastCLTimes, preCBBTimes, preCBLTimes, preCLLTimes;
    int64_t qCoreOffset, kCoreOffset, cosCoreOffset, qcdNum, kcdNum, coscdNum, qkcNum;
    int64_t mulNum, qcdHalfNum, dstRepSBr, blockLenQ, srcStrideK, blockLenq2q1, mask;
    int64_t qcNum, kcNum, qDim3, kDim3, blockMoveQ;
} rope_tiling;
TL_TILING(rope_tiling)

#define FIELD(name) TL_FIELD(rope_tiling, name)
static const tl_field FIELDS[] = {
    FIELD(useCoreNum),  FIELD(lastDim),       FIELD(halfNum),     FIELD(preCBatchB),
    FIELD(preCBatchL),  FIELD(lastCBatchL),   FIELD(comBatchBB),  FIELD(comBatchBBL),
    FIELD(comBatchBLL), FIELD(comBatchLLL),   FIELD(qPart1Ub),    FIELD(q2q1Part1Ub),
    FIELD(cosPart1Ub),  FIELD(sin1UbSize),    FIELD(preCLTimes),  FIELD(lastCLTimes),
    FIELD(preCBBTimes), FIELD(preCBLTimes),   FIELD(preCLLTimes), FIELD(qCoreOffset),
    FIELD(kCoreOffset), FIELD(cosCoreOffset), FIELD(qcdNum),      FIELD(kcdNum),
    FIELD(coscdNum),    FIELD(qkcNum),        FIELD(mulNum),      FIELD(qcdHalfNum),
    FIELD(dstRepSBr),   FIELD(blockLenQ),     FIELD(srcStrideK),  FIELD(blockLenq2q1),
    FIELD(mask),        FIELD(qcNum),         FIELD(kcNum),       FIELD(qDim3),
    FIELD(kDim3),       FIELD(blockMoveQ),
};
static const tl_layout LAYOUT = TL_LAYOUT(rope_tiling, FIELDS);

const tl_layout *tl_rope_layout(const tl_op *op, const tl_compile_info *info, uint64_t key) {
    (void)op;
    (void)info;
    return key == TOKEN_PER_CORE_KEY || key == TWO_STEPS_KEY || key == ONE_STEP_KEY ? &LAYOUT
                                                                                    : NULL;
}

/* One token, and what it takes in UB. */
typedef struct {
    int64_t query_heads, key_heads, head_size;
    int64_t rotated;                /* the elements at the start of a head that are rotated */
    int64_t stored_size, wide_size; /* of an element: in memory, and in the arithmetic */
    int64_t heads_bytes, cos_bytes;
    int64_t widened_bytes; /* cos and sin as float32, which bfloat16 needs */
} token_sizes;

static token_sizes sizes_of(const tl_task *task) {
    const tl_tensor *inputs = task->request.inputs;
    const tl_tensor *query = &inputs[ROPE_QUERY];
    token_sizes token = {
        .query_heads = rope_heads(query),
        .key_heads = rope_heads(&inputs[ROPE_KEY]),
        .head_size = rope_head_size(query),
        .rotated = rope_head_size(&inputs[ROPE_COS]),
        .stored_size = tl_element_bytes(query),
        .wide_size = query->dtype == TL_FLOAT16 ? 2 : 4,
    };
    token.heads_bytes = (token.query_heads + token.key_heads) * token.rotated * token.wide_size;
    token.cos_bytes = token.rotated * token.stored_size;
    token.widened_bytes = query->dtype == TL_BFLOAT16 ? 2 * token.rotated * token.wide_size : 0;
    return token;
}

static int64_t token_count(const tl_task *task) {
    const tl_tensor *query = &task->request.inputs[ROPE_QUERY];
    return tl_product(query->shape, 0, query->rank - 2);
}

/* The heads going in and out, and cos and sin. Only what goes in has a second copy. */
static int64_t bytes_to_hold(const token_sizes *token, int64_t copies) {
    return (copies + 1) * token->heads_bytes + 2 * copies * token->cos_bytes;
}

static int64_t bytes_to_compute(const token_sizes *token) {
    return 2 * token->heads_bytes + token->widened_bytes;
}

static rope_tiling common_fields(const token_sizes *token, tl_cut shares, int64_t pass,
                                 int64_t step) {
    return (rope_tiling){
        .useCoreNum = shares.count,
        .lastDim = token->rotated,
        .halfNum = token->rotated / 2,
        .qPart1Ub = pass * token->heads_bytes,
        .q2q1Part1Ub = step * token->heads_bytes,
        .cosPart1Ub = pass * token->cos_bytes,
        .sin1UbSize = step * token->rotated * token->wide_size,
        .qCoreOffset = shares.piece * token->query_heads * token->head_size,
        .kCoreOffset = shares.piece * token->key_heads * token->head_size,
        .cosCoreOffset = shares.piece * token->rotated,
        .qcdNum = token->query_heads * token->rotated,
        .kcdNum = token->key_heads * token->rotated,
        .coscdNum = token->rotated,
        .qkcNum = token->query_heads + token->key_heads,
        .dstRepSBr = token->rotated * token->wide_size / TL_BLOCK_BYTES,
        .mask = tl_min(token->rotated, TL_VECTOR_BYTES / token->wide_size),
        .qcNum = token->query_heads,
        .kcNum = token->key_heads,
        .qDim3 = token->head_size,
        .kDim3 = token->head_size,
        .blockMoveQ = token->cos_bytes / TL_BLOCK_BYTES,
    };
}

/* Its kernel gives these three fields another meaning than the looping ones do. */
static rope_tiling single_token_fields(const token_sizes *token, tl_cut shares) {
    rope_tiling tiling = common_fields(token, shares, 1, 1);
    tiling.mulNum = tiling.qkcNum * token->rotated;
    tiling.qcdHalfNum = token->rotated / tiling.mask;
    tiling.blockLenQ = tiling.dstRepSBr / 2;
    return tiling;
}

static void store_cut(int64_t length, int64_t piece, int64_t *before_last, int64_t *last) {
    tl_cut cut = tl_cut_by(length, piece);
    *before_last = cut.count - 1;
    *last = cut.last;
}

static rope_tiling loop_fields(const token_sizes *token, tl_cut shares, int64_t pass,
                               int64_t step) {
    rope_tiling tiling = common_fields(token, shares, pass, step);
    tiling.mulNum = token->heads_bytes / TL_BLOCK_BYTES;
    tiling.qcdHalfNum = tiling.qcdNum / 2;
    tiling.blockLenQ = token->query_heads * tiling.blockMoveQ;
    tiling.srcStrideK = token->key_heads * tiling.blockMoveQ;
    tiling.blockLenq2q1 = tiling.dstRepSBr / 2;
    tiling.preCBatchB = pass;
    tiling.comBatchBB = step;
    store_cut(shares.piece, pass, &tiling.preCLTimes, &tiling.preCBatchL);
    store_cut(shares.last, pass, &tiling.lastCLTimes, &tiling.lastCBatchL);
    store_cut(pass, step, &tiling.preCBBTimes, &tiling.comBatchBBL);
    store_cut(tiling.preCBatchL, step, &tiling.preCBLTimes, &tiling.comBatchBLL);
    store_cut(tiling.lastCBatchL, step, &tiling.preCLLTimes, &tiling.comBatchLLL);
    return tiling;
}

static bool refuse_heads(const tl_task *task, const token_sizes *token, int64_t copies,
                         tl_problem *problem) {
    int64_t ub_size = rope_info_of(&task->info).ub_size;
    int64_t heads = token->query_heads + token->key_heads;
    int64_t needed = bytes_to_hold(token, copies) + bytes_to_compute(token);
    int64_t per_head = (copies + 3) * token->heads_bytes / heads;
    return TL_REFUSE(problem, &tl_ub_too_small, tl_at_input(ROPE_QUERY, "shape"),
                     "one token's {} heads of query and key need {} bytes of UB, but there are {}; "
                     "at most {} heads fit",
                     heads, needed, ub_size, heads - tl_ceil_div(needed - ub_size, per_head));
}

static bool finish(uint64_t key, const rope_tiling *tiling, tl_plan *plan) {
    plan->strategy = tl_rope_strategies[(key >= TWO_STEPS_KEY) + (key >= ONE_STEP_KEY)];
    plan->tiling_key = key;
    plan->block_dim = tiling->useCoreNum;
    tl_add_workspace(plan, TL_SYSTEM_WORKSPACE);
    tl_store_fields(plan, &LAYOUT, tiling);
    return true;
}

bool tl_rope_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    rope_info info = rope_info_of(&task->info);
    token_sizes token = sizes_of(task);
    tl_cut shares = tl_cut_among(token_count(task), info.cores);
    if (shares.piece == 1) {
        rope_tiling tiling = single_token_fields(&token, shares);
        return bytes_to_hold(&token, 1) + bytes_to_compute(&token) <= info.ub_size
                   ? finish(TOKEN_PER_CORE_KEY, &tiling, plan)
                   : refuse_heads(task, &token, 1, problem);
    }
    int64_t held = bytes_to_hold(&token, 2);
    int64_t computed = held + bytes_to_compute(&token);
    int64_t fitting = info.ub_size / computed;
    if (fitting == 0) {
        return refuse_heads(task, &token, 2, problem);
    }
    /* The rest of UB may carry one more token. The vendor does so even if no pass has one more. */
    bool carries_extra =
        fitting <= shares.piece && token.widened_bytes == 0 && info.ub_size % computed >= held;
    int64_t step = tl_min(fitting, shares.piece);
    rope_tiling tiling = loop_fields(&token, shares, step + carries_extra, step);
    return finish(carries_extra ? TWO_STEPS_KEY : ONE_STEP_KEY, &tiling, plan);
}

void tl_rope_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                  tl_text *part) {
    rope_tiling tiling = rope_tiling_of(plan);
    tl_cut shares = tl_cut_by(token_count(task), tiling.cosCoreOffset / tiling.coscdNum);
    tl_range tokens = tl_cut_range(shares, core);
    work->elements = tokens.count * tiling.qcNum * tiling.qDim3;
    work->passes = 1 + (core == shares.count - 1 ? tiling.lastCLTimes : tiling.preCLTimes);
    tl_name_range(part, "token", tokens);
}

void tl_rope_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                     tl_text *summary) {
    rope_tiling tiling = rope_tiling_of(plan);
    bool is_bfloat16 = task->request.inputs[ROPE_QUERY].dtype == TL_BFLOAT16;
    int64_t copies = plan->tiling_key == TOKEN_PER_CORE_KEY ? 1 : 2;
    tl_memory *ub = tl_add_memory(explanation, "UB", rope_info_of(&task->info).ub_size);
    tl_add_buffer(ub, "heads in", copies, tiling.qPart1Ub);
    tl_add_buffer(ub, "heads out", 1, tiling.qPart1Ub);
    tl_add_buffer(ub, "cos and sin", 2 * copies, tiling.cosPart1Ub);
    tl_add_buffer(ub, "products", 2, tiling.q2q1Part1Ub);
    tl_add_buffer(ub, "cos and sin as float32", is_bfloat16 ? 2 : 0, tiling.sin1UbSize);
    TL_PRINT(summary, "Each core rotates up to {} with {} heads of query and key.",
             tl_show_count(tiling.cosCoreOffset / tiling.coscdNum, "token"), tiling.qkcNum);
    if (plan->tiling_key == TOKEN_PER_CORE_KEY) {
        TL_PRINT(summary, " With no more tokens than cores, nothing needs a second buffer.");
        return;
    }
    TL_PRINT(summary, " It computes {} at a time, {}.", tiling.comBatchBB,
             tiling.preCLTimes == 0 && tiling.preCBLTimes == 0
                 ? "since all fit the unified buffer (UB)"
                 : "the most that fit the unified buffer (UB)");
    if (plan->tiling_key == TWO_STEPS_KEY) {
        TL_PRINT(summary, " The rest of UB can hold one more, so a pass loads up to {}.",
                 tiling.preCBatchB);
    }
}
