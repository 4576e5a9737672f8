/* Recipes that find axes by matching the output's dims with the input's. */
#include "proto/reports/profile/draft.h"

static void set_constant(tl_draft *draft, const int64_t *values, int count) {
    tl_tensor *constant = &draft->request.inputs[1];
    tl_dtype dtype = tl_is_present(constant) ? constant->dtype : TL_INT64;
    *constant = (tl_tensor){
        .dtype = dtype, .rank = 1, .shape = {count}, .const_count = count, .const_given = true};
    memcpy(constant->const_value, values, (size_t)count * sizeof *values);
    draft->request.input_count = 2;
}

static void conclude_search(tl_draft *draft, int fitting, const char *constant) {
    if (fitting == 0) {
        draft->reason = &tl_unexplained_tensors;
    } else if (fitting > 1) {
        tl_guess(draft, constant);
    }
}

static bool moves_data(const tl_tensor *x, const int64_t *perm) {
    int64_t last = -1;
    for (int axis = 0; axis < x->rank; axis++) {
        if (x->shape[perm[axis]] != 1) {
            if (perm[axis] < last) {
                return true;
            }
            last = perm[axis];
        }
    }
    return false;
}

/* The first axis of x from `from` on that is as long as `dim` and not in `taken`, or the rank. */
static int free_axis(const tl_tensor *x, int64_t dim, unsigned taken, int from) {
    while (from < x->rank && (x->shape[from] != dim || taken >> from & 1)) {
        from++;
    }
    return from;
}

/* The next perm in order that gives y's shape, from perm[place] on. Dims of 1 keep their order. */
static bool complete_perm(const tl_tensor *x, const tl_tensor *y, int64_t *perm, int place) {
    while (place >= 0 && place < x->rank) {
        unsigned taken = 0;
        for (int i = 0; i < place; i++) {
            taken |= 1U << perm[i];
        }
        bool is_spent = y->shape[place] == 1 && perm[place] >= 0;
        int axis = is_spent ? x->rank : free_axis(x, y->shape[place], taken, (int)perm[place] + 1);
        perm[place] = axis < x->rank ? axis : -1;
        place += axis < x->rank ? 1 : -1;
    }
    return place == x->rank;
}

/* Nobody launches a Transpose that moves nothing, unless no other perm fits. */
void tl_draft_transpose(tl_draft *draft) {
    const tl_tensor *x = tl_row_input(draft, 0);
    const tl_tensor *y = tl_row_output(draft, 0);
    int64_t perm[TL_MAX_RANK] = {-1, -1, -1, -1, -1, -1, -1, -1};
    bool fits = x->rank == y->rank && complete_perm(x, y, perm, 0);
    if (fits) {
        set_constant(draft, perm, x->rank);
    }
    int fitting = 0;
    for (bool more = fits; more && draft->readings <= TL_MAX_READINGS;
         more = complete_perm(x, y, perm, x->rank - 1)) {
        fitting++;
        if (moves_data(x, perm) && tl_is_wanted_reading(draft)) {
            set_constant(draft, perm, x->rank);
        }
    }
    conclude_search(draft, fitting, "perm");
}

/* `reduced` has a bit for each axis, and the lowest is the last axis. */
static bool reduces_to(const tl_tensor *x, unsigned reduced, bool keeps_dims, const tl_tensor *y) {
    tl_tensor result = {0};
    for (int axis = 0; axis < x->rank; axis++) {
        bool is_reduced = reduced >> (x->rank - 1 - axis) & 1;
        if (!is_reduced || keeps_dims) {
            result.shape[result.rank++] = is_reduced ? 1 : x->shape[axis];
        }
    }
    /* The framework may write a scalar as [1]. */
    return tl_same_shape(&result, y) || (result.rank == 0 && y->rank == 1 && y->shape[0] == 1);
}

/* The row gives the number of axes, unless they are a scalar or empty. The last are likeliest. */
void tl_draft_reduction(tl_draft *draft) {
    const tl_tensor *x = tl_row_input(draft, 0);
    const tl_tensor *y = tl_row_output(draft, 0);
    const tl_tensor *given = tl_row_input(draft, 1);
    bool keeps_dims = x->rank == y->rank;
    for (unsigned reduced = 1; reduced < 1U << x->rank; reduced++) {
        bool has_count = given->rank != 1 || given->shape[0] == __builtin_popcount(reduced);
        if (has_count && reduces_to(x, reduced, keeps_dims, y) && tl_is_wanted_reading(draft)) {
            int64_t axes[TL_MAX_RANK];
            int count = 0;
            for (int axis = 0; axis < x->rank; axis++) {
                axes[count] = axis;
                count += (int)(reduced >> (x->rank - 1 - axis) & 1);
            }
            set_constant(draft, axes, count);
        }
    }
    tl_derive_attr(draft, "keep_dims", tl_boolean(keeps_dims));
    tl_settle_attr(draft, "noop_with_empty_axes");
    conclude_search(draft, draft->readings, "axes");
}

/* Axis 2 is the height or the width. Axis 1 changes the other way if it holds the channels. */
void tl_draft_depth_space(tl_draft *draft) {
    const tl_tensor *x = tl_row_input(draft, 0);
    const tl_tensor *y = tl_row_output(draft, 0);
    if (x->rank != 4 || y->rank != 4 || x->shape[2] <= 0 || y->shape[2] <= 0) {
        draft->reason = &tl_unexplained_tensors;
        return;
    }
    bool grows = y->shape[2] > x->shape[2];
    int64_t block = grows ? y->shape[2] / x->shape[2] : x->shape[2] / y->shape[2];
    bool is_nchw = block == 1 ? x->format != TL_NHWC : (y->shape[1] > x->shape[1]) != grows;
    tl_format format = is_nchw ? TL_NCHW : TL_NHWC;
    draft->request.inputs[0].format = format;
    draft->guess_count = 0; /* here the format is no mere label */
    tl_derive_attr(draft, "block_size", tl_integer(block));
    tl_derive_attr(draft, "data_format", tl_string(tl_format_name(format)));
}
