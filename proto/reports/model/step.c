#include "proto/reports/model/step.h"

#include "core/base/text.h"

static const char CLOSED[] = "closed";
static const char TRITON[] = "triton";
static const char NO_TILING[] = "no_tiling";
static const char COMMUNICATION[] = "communication";

/* The least counts of the small launches that stand behind the op "various". */
enum { EMBED_MASK_LAUNCHES = 8, ROPE_LAUNCHES = 15 };

typedef struct {
    const char *bias, *quant, *proj;
} linear_names;

#define LINEAR(layer) ((linear_names){layer "_bias", layer "_quant", layer "_proj"})

static bool is_named(const tl_step_row *row, const char *name) {
    return row->name[0] == name[0] && strcmp(row->name, name) == 0;
}

static void add_row(tl_step *step, const tl_step_row *row) {
    assert(step->row_count < TL_MAX_STEP_ROWS);
    if (row->count > 0 && (step->only == NULL || is_named(row, step->only))) {
        step->rows[step->row_count++] = *row;
    }
}

static void add_unplanned(tl_step *step, const char *name, int64_t count, const char *op,
                          const char *reason) {
    add_row(step, &(tl_step_row){.name = name, .op = op, .count = count, .reason = reason});
}

static void add(tl_step *step, const char *name, int64_t count, const char *op,
                tl_request_form form, tl_operands operands) {
    add_row(step, &(tl_step_row){
                      .name = name, .op = op, .count = count, .form = form, .operands = operands});
}

static void add_exchange(tl_step *step, const char *name, int64_t count, const char *op) {
    add_unplanned(step, name, step->serving.devices > 1 ? count : 0, op, COMMUNICATION);
}

static tl_operands token_rows(const tl_step *step, int64_t depth) {
    return (tl_operands){.rows = step->serving.tokens, .depth = depth};
}

static tl_operands hidden_rows(const tl_step *step) {
    return token_rows(step, step->serving.model->hidden);
}

static tl_operands layer(const tl_step *step, int64_t depth, int64_t width, bool has_bias) {
    return (tl_operands){step->serving.tokens, depth, width, has_bias};
}

/* The server's fusions match graphs by pattern, and it has patterns for these two epsilons. */
static bool fuses(const tl_serving *serving) {
    return !serving->is_eager &&
           (serving->model->epsilon == 1e-5 || serving->model->epsilon == 1e-6);
}

static bool norms_quantise(const tl_serving *serving) {
    return fuses(serving) && serving->scheme == TL_W8A8;
}

static bool fuses_qk_norm_and_rope(const tl_serving *serving) {
    const tl_model *model = serving->model;
    return fuses(serving) && model->has_qk_norm && model->has_plain_rope &&
           model->head_dim == 128 && serving->dtype == TL_BFLOAT16;
}

static void add_norm(tl_step *step, const char *name, int64_t count, bool quantises) {
    add(step, name, count, quantises ? "AddRmsNormQuant" : "AddRmsNormBias",
        quantises ? TL_QUANTISING_NORM : TL_ADD_NORM, hidden_rows(step));
}

/* ---- Linear layers ---- */

/* A closed library chooses between MatMulV2 and MatMulV3. Only this much of its rule is public. */
static bool is_certainly_v3(tl_operands of) {
    return of.rows <= 256 && of.depth >= 9216 && of.depth <= 20480 && of.width > 9216 &&
           of.width <= 32768 && of.depth % 128 == 0 && of.width % 128 == 0;
}

/* What public profiles of real devices suggest. */
static bool is_likely_v3(tl_operands of) {
    return of.rows >= 2048 && of.depth >= 1024 && of.width >= 1024;
}

static void add_matmul(tl_step *step, const char *name, int64_t count, tl_operands operands,
                       tl_weights weights) {
    tl_step_row row = {.name = name, .count = count, .operands = operands, .is_linear = true};
    if (weights != TL_NZ_WEIGHTS && (is_certainly_v3(operands) || is_likely_v3(operands))) {
        row.op = "MatMulV3";
        row.form = TL_MATMUL;
        row.is_assumed = !is_certainly_v3(operands);
    } else {
        row.op = "MatMulV2";
        row.reason = CLOSED;
    }
    add_row(step, &row);
}

/* `prequantised` of the launches get their input from a norm that has quantised it. */
static void add_linear(tl_step *step, linear_names names, int64_t count, int64_t prequantised,
                       tl_operands operands) {
    const tl_serving *serving = &step->serving;
    if (serving->scheme == TL_UNQUANTISED) {
        bool widens_bias = operands.has_bias && serving->dtype == TL_BFLOAT16;
        add_unplanned(step, names.bias, widens_bias ? count : 0, "Cast", NO_TILING);
        add_matmul(step, names.proj, count, operands, serving->weights);
        return;
    }
    bool is_static = serving->scheme == TL_W8A8;
    add(step, names.quant, count - prequantised, is_static ? "AscendQuantV2" : "DynamicQuant",
        is_static ? TL_STATIC_QUANT : TL_ONE_MATRIX, token_rows(step, operands.depth));
    add_row(step, &(tl_step_row){.name = names.proj,
                                 .op = "QuantBatchMatmulV3",
                                 .count = count,
                                 .form = TL_INT8_MATMUL,
                                 .operands = operands,
                                 .is_linear = true});
}

/* ---- The parts of a step, in order ---- */

static void add_embedding(tl_step *step) {
    add_unplanned(step, "embed_mask", step->serving.devices > 1 ? EMBED_MASK_LAUNCHES : 0,
                  "various", NO_TILING);
    add_unplanned(step, "embed", 1, "GatherV2", NO_TILING);
    add_exchange(step, "embed_reduce", 1, "AllReduce");
}

static void add_rope(tl_step *step) {
    const tl_model *model = step->serving.model;
    int64_t layers = model->layers;
    if (fuses_qk_norm_and_rope(&step->serving)) {
        add_unplanned(step, "qk_norm_rope", layers, "split_qkv_rmsnorm_rope_kernel", TRITON);
        return;
    }
    add_unplanned(step, "qkv_split", step->serving.tokens > 1 ? 3 * layers : 0, "Slice", NO_TILING);
    if (model->has_qk_norm) {
        add(step, "q_norm", layers, "RmsNorm", TL_HEAD_NORM, token_rows(step, step->query_heads));
        add(step, "k_norm", layers, "RmsNorm", TL_HEAD_NORM, token_rows(step, step->kv_heads));
    }
    if (model->has_plain_rope) {
        add_unplanned(step, "rope", layers, "_triton_rope", TRITON);
    } else {
        add_unplanned(step, "rope_steps", ROPE_LAUNCHES * layers, "various", NO_TILING);
    }
}

static void add_attention(tl_step *step) {
    const tl_model *model = step->serving.model;
    int64_t layers = model->layers;
    bool quantises = norms_quantise(&step->serving);
    int64_t query_width = step->query_heads * model->head_dim;
    int64_t qkv_width = query_width + 2 * step->kv_heads * model->head_dim;
    add(step, "first_norm", 1, "RmsNorm", TL_FIRST_NORM, hidden_rows(step));
    add_norm(step, "input_norm", layers - 1, quantises);
    add_linear(step, LINEAR("qkv"), layers, quantises ? layers - 1 : 0,
               layer(step, model->hidden, qkv_width, model->has_qkv_bias));
    add_rope(step);
    add(step, "kv_write", layers, "ScatterPaKvCache", TL_CACHE_WRITE, (tl_operands){0});
    add(step, "attention", layers, "FusedInferAttentionScore", TL_ATTENTION, (tl_operands){0});
    add_linear(step, LINEAR("o"), layers, 0,
               layer(step, query_width, model->hidden, model->has_output_bias));
    add_exchange(step, "attn_reduce", layers, "AllReduce");
}

static void add_dense_layers(tl_step *step) {
    const tl_model *model = step->serving.model;
    int64_t layers = model->dense_layers;
    int64_t inner = model->inner / step->serving.devices;
    bool quantises = norms_quantise(&step->serving);
    add_norm(step, "post_norm", layers, quantises);
    add_linear(step, LINEAR("gate_up"), layers, quantises ? layers : 0,
               layer(step, model->hidden, 2 * inner, model->has_mlp_bias));
    add(step, "act", layers, "SwiGlu", TL_ONE_MATRIX, token_rows(step, 2 * inner));
    add_linear(step, LINEAR("down"), layers, 0,
               layer(step, inner, model->hidden, model->has_mlp_bias));
    add_exchange(step, "mlp_reduce", layers, "AllReduce");
}

static void add_expert_layers(tl_step *step) {
    const tl_serving *serving = &step->serving;
    const tl_model *model = serving->model;
    int64_t layers = model->expert_layers;
    int64_t inner = model->expert_inner / serving->devices;
    int64_t rows = serving->tokens * model->experts_per_token;
    add_norm(step, "moe_norm", layers, false);
    add_matmul(step, "router", layers, layer(step, model->hidden, model->experts, false),
               serving->weights);
    add(step, "top_k", layers, "MoeGatingTopK", TL_TOP_K, token_rows(step, model->experts));
    add(step, "dispatch", layers, "MoeInitRoutingV3", TL_DISPATCH, hidden_rows(step));
    if (serving->scheme == TL_UNQUANTISED) {
        add(step, "experts_gate_up", layers, "GroupedMatmul", TL_EXPERT_MATMUL,
            (tl_operands){.rows = rows, .depth = model->hidden, .width = 2 * inner});
        add(step, "experts_act", layers, "SwiGlu", TL_ONE_MATRIX,
            (tl_operands){.rows = rows, .depth = 2 * inner});
    } else {
        add_unplanned(step, "experts_offsets", layers, "Cumsum", NO_TILING);
        add_unplanned(step, "experts_gate_up", layers, "GroupedMatmulSwigluQuant", NO_TILING);
    }
    add(step, "experts_down", layers, "GroupedMatmul", TL_EXPERT_MATMUL,
        (tl_operands){.rows = rows, .depth = inner, .width = model->hidden});
    add_unplanned(step, "combine_index", layers, "Abs", NO_TILING);
    add(step, "combine", layers, "MoeTokenUnpermute", TL_COMBINE,
        (tl_operands){.rows = rows, .depth = model->hidden});
    add_exchange(step, "moe_reduce", layers, "AllReduce");
}

static void add_logits(tl_step *step) {
    const tl_model *model = step->serving.model;
    int64_t vocab = tl_padded_vocab(model) / step->serving.devices;
    add_norm(step, "final_norm", 1, false);
    add_unplanned(step, "last_tokens", 1, "Index", NO_TILING);
    add_matmul(step, "lm_head", 1,
               (tl_operands){.rows = step->sequences, .depth = model->hidden, .width = vocab},
               TL_ND_WEIGHTS);
    add_exchange(step, "logits_gather", 1, "AllGather");
}

/* Advice lists hundreds of steps. Inlined, unwanted rows are never built: a fifth of a report. */
TL_FLATTEN void tl_list_step(const tl_serving *serving, const char *only, tl_step *step) {
    const tl_model *model = serving->model;
    step->only = only;
    step->serving = *serving;
    step->sequences = tl_phase_of(serving) == TL_DECODE ? serving->tokens : 1;
    step->query_heads = model->heads / serving->devices;
    /* With fewer of them than devices, each device has a copy of one. */
    step->kv_heads = tl_max(model->kv_heads / serving->devices, 1);
    step->row_count = 0;
    add_embedding(step);
    add_attention(step);
    if (model->dense_layers > 0) {
        add_dense_layers(step);
    }
    if (model->expert_layers > 0) {
        add_expert_layers(step);
    }
    add_logits(step);
}

const tl_step_row *tl_find_step_row(const tl_step *step, const char *name) {
    for (const tl_step_row *row = step->rows; row < step->rows + step->row_count; row++) {
        if (is_named(row, name)) {
            return row;
        }
    }
    return NULL;
}
