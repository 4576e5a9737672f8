#include "proto/reports/model/requests.h"

#include "core/base/tensor.h"
#include <math.h>

enum {
    CANN_BFLOAT16 = 27, /* the vendor's number for that dtype */
    NZ_ROWS = 16,       /* of a fractal; its columns fill a block */
    MASK_SIDE = 2048,
    UNPAGED_BLOCK_SIZE = 128,
    CAUSAL_MASK = 3, /* values of sparse_mode */
    BAND_MASK = 4,
};

/* A request in the making. */
typedef struct {
    const tl_step *step;
    const tl_serving *serving;
    const tl_model *model;
    tl_operands of;
    tl_dtype dtype; /* of the activations */
    tl_request_room *room;
} draft;

/* Appends an input, and gives its place. */
#define INPUT(to, ...) add_input(to, &(tl_tensor)TL_TENSOR(__VA_ARGS__))

static tl_tensor *add_input(const draft *to, const tl_tensor *tensor) {
    tl_request *request = &to->room->request;
    request->inputs[request->input_count] = *tensor;
    return &request->inputs[request->input_count++];
}

static void skip_to_input(const draft *to, int position) {
    while (to->room->request.input_count < position) {
        add_input(to, &(tl_tensor){.dtype = TL_ABSENT});
    }
}

static void set(const draft *to, const char *attr, tl_value value) {
    tl_set_attr(&to->room->request, attr, value);
}

/* Lays the last two dims out as fractals. */
static void make_nz(const draft *to, tl_tensor *weight) {
    memcpy(to->room->weight_shape, weight->shape, sizeof to->room->weight_shape);
    weight->ori_shape = to->room->weight_shape;
    weight->ori_rank = weight->rank;
    int64_t *matrix = &weight->shape[weight->rank - 2];
    int64_t rows = matrix[0];
    int64_t fractal_columns = TL_BLOCK_BYTES / tl_element_bytes(weight);
    matrix[0] = tl_ceil_div(matrix[1], fractal_columns);
    matrix[1] = tl_ceil_div(rows, NZ_ROWS);
    matrix[2] = NZ_ROWS;
    matrix[3] = fractal_columns;
    weight->rank += 2;
    weight->format = TL_FRACTAL_NZ;
}

static void fill_one_matrix(const draft *to) {
    INPUT(to, to->dtype, to->of.rows, to->of.depth);
}

/* ---- Norms and quantisation ---- */

static void add_gamma(const draft *to, int64_t length) {
    INPUT(to, to->dtype, length);
    set(to, "epsilon", tl_real(to->model->epsilon));
}

static void fill_first_norm(const draft *to) {
    fill_one_matrix(to);
    add_gamma(to, to->of.depth);
}

static void fill_head_norm(const draft *to) {
    int64_t heads = to->of.depth;
    INPUT(to, to->dtype, to->of.rows, heads, to->model->head_dim);
    add_gamma(to, to->model->head_dim);
}

static void fill_add_norm(const draft *to) {
    fill_one_matrix(to); /* the residual */
    fill_first_norm(to);
}

static void fill_quantising_norm(const draft *to) {
    enum { ZERO_POINTS = 5 };
    fill_add_norm(to);
    INPUT(to, to->dtype, to->of.depth); /* the scales */
    skip_to_input(to, ZERO_POINTS);
    INPUT(to, to->dtype, to->of.depth);
}

static void fill_static_quant(const draft *to) {
    fill_one_matrix(to);
    INPUT(to, to->dtype, to->of.depth); /* the scales */
    INPUT(to, to->dtype, to->of.depth); /* the offsets */
}

/* ---- Linear layers ---- */

static void fill_matmul(const draft *to) {
    fill_one_matrix(to);
    INPUT(to, to->dtype, to->of.width, to->of.depth);
    if (to->of.has_bias) {
        INPUT(to, to->dtype == TL_FLOAT16 ? TL_FLOAT16 : TL_FLOAT32, to->of.width);
    }
    set(to, "transpose_x2", tl_boolean(true));
}

static void fill_int8_matmul(const draft *to) {
    enum { BIAS = 4, TOKEN_SCALES = 5 };
    bool is_static = to->serving->scheme == TL_W8A8;
    INPUT(to, TL_INT8, to->of.rows, to->of.depth);
    tl_tensor *weight = INPUT(to, TL_INT8, to->of.depth, to->of.width);
    if (to->serving->weights != TL_ND_WEIGHTS) {
        make_nz(to, weight);
    }
    INPUT(to, is_static ? TL_FLOAT32 : to->dtype, to->of.width); /* the scales */
    skip_to_input(to, BIAS);
    if (is_static || to->of.has_bias) { /* the static scheme always has one, for its offsets */
        INPUT(to, is_static ? TL_INT32 : to->dtype, to->of.width);
    }
    if (!is_static) {
        skip_to_input(to, TOKEN_SCALES);
        INPUT(to, TL_FLOAT32, to->of.rows);
    }
    set(to, "dtype", tl_integer(CANN_BFLOAT16));
}

/* ---- Attention ---- */

static int64_t query_length(const draft *to) {
    return to->serving->tokens / to->step->sequences;
}

static int64_t key_length(const draft *to) {
    return tl_context_of(to->serving) + query_length(to);
}

/* The least that would do, with the one page that the server keeps for padding. */
static int64_t cache_pages(const draft *to) {
    return to->step->sequences * tl_ceil_div(key_length(to), to->serving->block_size) + 1;
}

static void add_new_keys(const draft *to) {
    INPUT(to, to->dtype, to->serving->tokens, to->step->kv_heads, to->model->head_dim);
}

static void add_keys_and_cache(const draft *to) {
    add_new_keys(to);
    INPUT(to, to->dtype, cache_pages(to), to->serving->block_size, to->step->kv_heads,
          to->model->head_dim);
}

static void fill_cache_write(const draft *to) {
    add_keys_and_cache(to);
    INPUT(to, TL_INT32, to->serving->tokens); /* the slots */
    add_keys_and_cache(to);                   /* the same for the values */
}

static void add_per_sequence(const draft *to, int64_t *values, int64_t first, int64_t increase) {
    int64_t count = to->step->sequences;
    for (int64_t i = 0; i < count; i++) {
        values[i] = first + i * increase;
    }
    tl_tensor *constant = INPUT(to, TL_INT64, count);
    constant->const_count = (int)count;
    constant->long_const = values;
}

static void set_attention_attrs(const draft *to, bool is_paged) {
    int64_t window = to->model->window;
    set(to, "num_heads", tl_integer(to->step->query_heads));
    set(to, "num_key_value_heads", tl_integer(to->step->kv_heads));
    set(to, "scale", tl_real(1 / sqrt((double)to->model->head_dim)));
    set(to, "input_layout", tl_string("TND"));
    set(to, "inner_precise", tl_integer(0));
    set(to, "block_size", tl_integer(is_paged ? to->serving->block_size : UNPAGED_BLOCK_SIZE));
    set(to, "sparse_mode", tl_integer(window > 0 ? BAND_MASK : CAUSAL_MASK));
    if (window > 0) {
        set(to, "pre_tokens", tl_integer(window));
        set(to, "next_tokens", tl_integer(0));
    }
}

static void fill_attention(const draft *to) {
    enum { VALUE = 2, MASK = 4, BLOCK_TABLE = 14 };
    int64_t block_size = to->serving->block_size;
    bool is_paged = tl_context_of(to->serving) > 0;
    INPUT(to, to->dtype, to->serving->tokens, to->step->query_heads, to->model->head_dim);
    if (is_paged) {
        INPUT(to, to->dtype, cache_pages(to), block_size, to->step->kv_heads * to->model->head_dim);
    } else {
        add_new_keys(to);
    }
    add_input(to, &to->room->request.inputs[VALUE - 1]); /* the values are like the keys */
    skip_to_input(to, MASK);
    INPUT(to, TL_INT8, MASK_SIDE, MASK_SIDE);
    add_per_sequence(to, to->room->query_ends, query_length(to), query_length(to));
    add_per_sequence(to, to->room->key_lengths, key_length(to), 0);
    if (is_paged) {
        skip_to_input(to, BLOCK_TABLE);
        INPUT(to, TL_INT32, to->step->sequences,
              tl_ceil_div(tl_max(to->model->positions, key_length(to)), block_size));
    }
    set_attention_attrs(to, is_paged);
}

/* ---- Experts. They have no static scheme, so w8a8 is dynamic for them ---- */

static void fill_top_k(const draft *to) {
    fill_one_matrix(to);
    set(to, "k", tl_integer(to->model->experts_per_token));
    set(to, "group_select_mode", tl_integer(1));
    set(to, "renorm", tl_integer(to->model->renormalises));
}

static void fill_dispatch(const draft *to) {
    const tl_model *model = to->model;
    fill_one_matrix(to);
    INPUT(to, TL_INT32, to->of.rows, model->experts_per_token);
    set(to, "active_num", tl_integer(to->of.rows * model->experts_per_token));
    set(to, "expert_num", tl_integer(model->experts));
    set(to, "expert_tokens_num_type", tl_integer(1));
    set(to, "expert_tokens_num_flag", tl_boolean(true));
    set(to, "quant_mode", tl_integer(to->serving->scheme == TL_UNQUANTISED ? -1 : 1));
    set(to, "active_expert_range", tl_integers((int64_t[]){0, model->experts}, 2));
}

static void fill_expert_matmul(const draft *to) {
    enum { SCALES = 3, GROUP_LIST = 7 };
    int64_t experts = to->model->experts;
    bool is_quantised = to->serving->scheme != TL_UNQUANTISED;
    tl_dtype dtype = is_quantised ? TL_INT8 : to->dtype;
    INPUT(to, dtype, to->of.rows, to->of.depth);
    tl_tensor *weight = INPUT(to, dtype, experts, to->of.depth, to->of.width);
    if (is_quantised || to->serving->weights == TL_NZ_WEIGHTS) {
        make_nz(to, weight);
    }
    if (is_quantised) {
        skip_to_input(to, SCALES);
        INPUT(to, to->dtype, experts, to->of.width);
    }
    skip_to_input(to, GROUP_LIST);
    INPUT(to, TL_INT64, experts);
    if (is_quantised) {
        INPUT(to, TL_FLOAT32, to->of.rows); /* a scale for each row */
        set(to, "dtype", tl_integer(1));
    }
    set(to, "split_item", tl_integer(2));
    set(to, "group_type", tl_integer(0));
    set(to, "group_list_type", tl_integer(1));
}

static void fill_combine(const draft *to) {
    fill_one_matrix(to);
    INPUT(to, TL_INT32, to->of.rows);
    INPUT(to, to->dtype, to->serving->tokens, to->model->experts_per_token);
}

static void (*const FILLS[])(const draft *to) = {
    [TL_FIRST_NORM] = fill_first_norm,
    [TL_HEAD_NORM] = fill_head_norm,
    [TL_ADD_NORM] = fill_add_norm,
    [TL_QUANTISING_NORM] = fill_quantising_norm,
    [TL_ONE_MATRIX] = fill_one_matrix,
    [TL_STATIC_QUANT] = fill_static_quant,
    [TL_MATMUL] = fill_matmul,
    [TL_INT8_MATMUL] = fill_int8_matmul,
    [TL_CACHE_WRITE] = fill_cache_write,
    [TL_ATTENTION] = fill_attention,
    [TL_TOP_K] = fill_top_k,
    [TL_DISPATCH] = fill_dispatch,
    [TL_EXPERT_MATMUL] = fill_expert_matmul,
    [TL_COMBINE] = fill_combine,
};

tl_request *tl_request_for_row(const tl_step *step, const tl_step_row *row, tl_request_room *room) {
    const tl_serving *serving = &step->serving;
    tl_request *request = &room->request;
    if (request->op == NULL || strcmp(request->op->name, row->op) != 0) {
        request->op = tl_find_op(row->op);
    }
    request->target = serving->chip;
    request->input_count = 0;
    memset(request->attrs, 0, (size_t)request->op->attr_count * sizeof request->attrs[0]);
    FILLS[row->form](&(draft){step, serving, serving->model, row->operands, serving->dtype, room});
    return request;
}
