/* Recipes that find out from the output which operands of a matmul are transposed. */
#include "core/base/arith.h"
#include "proto/reports/profile/draft.h"

enum { FRACTAL_ROWS = 16, FRACTAL_ROW_BITS = 256, WEIGHT = 1 };

typedef struct {
    bool x, weight;
} transposes;

/* The likeliest first. torch.nn.Linear has its weight transposed. */
static const transposes LINEAR[] = {{false, true}, {false, false}, {true, false}, {true, true}};
/* Servers turn a weight round as they load it, if they pack it as FRACTAL_NZ or stack experts. */
static const transposes PACKED[] = {{false, false}, {false, true}, {true, false}, {true, true}};

static bool is_stored_as_fractals(const tl_tensor *weight) {
    return weight->format == TL_FRACTAL_NZ && weight->rank >= 4;
}

/* Fractals [a, b, 16, c] hold a matrix [16b, ac], both rounded up. */
static bool holds_matrix(const tl_tensor *weight, int64_t rows, int64_t columns) {
    int64_t last = tl_dim_from_end(weight, 1);
    if (!is_stored_as_fractals(weight)) {
        return tl_dim_from_end(weight, 2) == rows && last == columns;
    }
    return last > 0 && tl_dim_from_end(weight, 3) == tl_ceil_div(rows, FRACTAL_ROWS) &&
           tl_dim_from_end(weight, 4) == tl_ceil_div(columns, last);
}

/* Some kernels record the plain shape under FRACTAL_NZ. A request has both. */
static void describe_fractals(tl_draft *draft, int64_t rows, int64_t columns) {
    tl_tensor *weight = &draft->request.inputs[WEIGHT];
    int bits = tl_dtype_bits(weight->dtype);
    int stacked = weight->rank - (is_stored_as_fractals(weight) ? 4 : 2);
    if (weight->format != TL_FRACTAL_NZ || stacked < 0 || stacked > 1 || bits <= 0) {
        return;
    }
    if (!is_stored_as_fractals(weight)) {
        int64_t width = FRACTAL_ROW_BITS / bits;
        int64_t fractals[] = {tl_ceil_div(columns, width), tl_ceil_div(rows, FRACTAL_ROWS),
                              FRACTAL_ROWS, width};
        memcpy(&weight->shape[stacked], fractals, sizeof fractals);
        weight->rank += 2;
    }
    draft->matrix[0] = weight->shape[0];
    draft->matrix[stacked] = rows;
    draft->matrix[stacked + 1] = columns;
    weight->ori_shape = draft->matrix;
    weight->ori_rank = stacked + 2;
}

/* Tries the first `count` of `order`. */
static void find_transposes(tl_draft *draft, const transposes *order, int count, const char *x_attr,
                            const char *weight_attr) {
    const tl_tensor *x = tl_row_input(draft, 0);
    const tl_tensor *y = tl_row_output(draft, 0);
    int64_t n = tl_dim_from_end(y, 1);
    bool seen[2][2] = {{false}}; /* for each operand, plain and transposed */
    for (const transposes *each = order; each < order + count; each++) {
        int64_t k = tl_dim_from_end(x, each->x ? 2 : 1);
        int64_t rows = each->weight ? n : k;
        int64_t columns = each->weight ? k : n;
        if (k <= 0 || n <= 0 || tl_dim_from_end(x, each->x ? 1 : 2) != tl_dim_from_end(y, 2) ||
            !holds_matrix(tl_row_input(draft, WEIGHT), rows, columns)) {
            continue;
        }
        seen[0][each->x] = seen[1][each->weight] = true;
        if (tl_is_wanted_reading(draft)) {
            tl_set_attr(&draft->request, x_attr, tl_boolean(each->x));
            tl_set_attr(&draft->request, weight_attr, tl_boolean(each->weight));
            describe_fractals(draft, rows, columns);
        }
    }
    for (int operand = 0; operand < 2; operand++) {
        if (seen[operand][false] != seen[operand][true]) {
            tl_settle_attr(draft, operand == 0 ? x_attr : weight_attr);
        }
    }
    draft->reason = draft->readings == 0 ? &tl_unexplained_tensors : NULL;
    tl_give_output(draft);
}

void tl_draft_mat_mul(tl_draft *draft) {
    enum { HF32_MODE = 64 };
    find_transposes(draft, LINEAR, TL_COUNT(LINEAR), "transpose_x1", "transpose_x2");
    bool is_float32 = tl_row_input(draft, 0)->dtype == TL_FLOAT32;
    if (draft->kernel->has_hf32) {
        tl_set_attr(&draft->request, "opImplMode", tl_integer(HF32_MODE));
    }
    /* For float32 alone there is a further mode, which no column shows. */
    if (draft->kernel->has_hf32 != draft->kernel->has_no_hf32 &&
        (draft->kernel->has_hf32 || !is_float32)) {
        tl_settle_attr(draft, "opImplMode");
    }
}

void tl_draft_quant_matmul(tl_draft *draft) {
    enum { FLOAT16_CODE = 1, INT8_CODE = 2, INT32_CODE = 3, BFLOAT16_CODE = 27 };
    static const int64_t CODES[TL_OTHER_DTYPE + 1] = {[TL_FLOAT16] = FLOAT16_CODE,
                                                      [TL_INT8] = INT8_CODE,
                                                      [TL_INT32] = INT32_CODE,
                                                      [TL_BFLOAT16] = BFLOAT16_CODE};
    const tl_tensor *y = tl_row_output(draft, 0);
    bool is_packed = tl_row_input(draft, WEIGHT)->format == TL_FRACTAL_NZ;
    find_transposes(draft, is_packed ? PACKED : LINEAR, TL_COUNT(LINEAR), "transpose_x1",
                    "transpose_x2");
    tl_derive_attr(draft, "dtype", tl_integer(CODES[y->dtype]));
    tl_settle_attr(draft, "group_size");
    tl_begin_placing(draft);
    const tl_tensor *next = tl_unplaced(draft);
    bool is_per_token = tl_unplaced_count(draft) == 1 && next->dtype == TL_FLOAT32 &&
                        tl_dim_from_end(next, 1) == tl_dim_from_end(y, 2);
    if (is_per_token && tl_dim_from_end(y, 2) == tl_dim_from_end(y, 1)) {
        tl_guess(draft, "pertoken_scale");
    }
    tl_place_if(draft, "bias", !is_per_token);
    tl_place_if(draft, "pertoken_scale", true);
}

/* The rows of each expert are not in the file, and the tiling does not read them either. */
void tl_draft_grouped_matmul(tl_draft *draft) {
    enum { ONE_OUTPUT = 2, ALONG_ROWS = 0, SIZES = 1, PAIRS = 2, UNTRANSPOSED_X = 2 };
    const tl_tensor *groups =
        &draft->request.inputs[tl_find_input(draft->request.op, "group_list")];
    if (draft->output_count > 1 || tl_row_output(draft, 0)->rank != 2 ||
        groups->dtype != TL_INT64) {
        draft->reason = &tl_unexplained_tensors; /* lists of tensors, or groups along K */
        return;
    }
    find_transposes(draft, PACKED, UNTRANSPOSED_X, "transpose_x", "transpose_weight");
    tl_derive_attr(draft, "split_item", tl_integer(ONE_OUTPUT));
    tl_derive_attr(draft, "group_type", tl_integer(ALONG_ROWS));
    tl_set_attr(&draft->request, "group_list_type", tl_integer(groups->rank == 2 ? PAIRS : SIZES));
    tl_settle_attr(draft, "dtype");
}
