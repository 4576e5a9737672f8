/*
 * A request, drafted from a kernel's row. The row has tensors but no attrs and no constants, and
 * may leave absent inputs out. A recipe works out what the tensors tell, and guesses the rest.
 */
#ifndef PROTO_REPORTS_PROFILE_DRAFT_H
#define PROTO_REPORTS_PROFILE_DRAFT_H

#include "core/base/tensor.h"
#include "proto/reports/profile/kernels.h"

enum { TL_MAX_READINGS = 6 };

/* Why a kernel has no request. */
typedef struct {
    const char *id, *detail;
} tl_reason;

extern const tl_reason tl_unexplained_tensors;
extern const tl_reason tl_missing_values;

/* The request points into it. */
typedef struct {
    const tl_kernel *kernel;
    tl_recorded_tensor inputs[TL_MAX_TENSORS], outputs[TL_MAX_OUTPUTS]; /* absent past the last */
    int input_count, output_count;
    int next_input;        /* see tl_begin_placing */
    int reading, readings; /* see tl_is_wanted_reading */
    int64_t matrix[3];     /* the ori_shape of a weight */
    tl_request request;    /* a recipe finds the inputs in the row's order */
    const tl_reason *reason;
    uint64_t known_attrs; /* a bit for each that the row settles */
    int guess_count;
    const char *guesses[TL_MAX_TENSORS]; /* all else that it does not */
} tl_draft;

/* Sets `reason` or the request. Start with reading 0, which tells how many there are. */
void tl_draft_request(const tl_kernel *kernel, const tl_target *chip, int reading, tl_draft *draft);

/* Whether the planned request gives the row's first output. */
bool tl_explains_row(const tl_draft *draft, const tl_task *task);

/* The member `assumed`. */
void tl_write_assumed(tl_buffer *out, const tl_draft *draft);

/* ---- For recipes ---- */

typedef void tl_recipe(tl_draft *draft);

/* NULL for an operator that takes a row as it is. */
tl_recipe *tl_recipe_for(const char *type);

/* Why a type that is no operator of ours has no request. */
const tl_reason *tl_reason_for(const char *type);

tl_recipe tl_draft_transpose, tl_draft_reduction, tl_draft_depth_space;
tl_recipe tl_draft_mat_mul, tl_draft_quant_matmul, tl_draft_grouped_matmul;

static inline const tl_tensor *tl_row_input(const tl_draft *draft, int index) {
    return &draft->inputs[index].tensor;
}

static inline const tl_tensor *tl_row_output(const tl_draft *draft, int index) {
    return &draft->outputs[index].tensor;
}

/* Counted from the end, from 1. A dim that the tensor lacks is 1. */
static inline int64_t tl_dim_from_end(const tl_tensor *tensor, int place) {
    return place <= tensor->rank ? tensor->shape[tensor->rank - place] : 1;
}

/* For an operator whose output has the dtype that the caller chooses. */
tl_recipe tl_give_output;

/* An attr that the row settles. One that is set with tl_set_attr, or not at all, is assumed. */
void tl_derive_attr(tl_draft *draft, const char *name, tl_value value);

/* The row settles that the attr has its default, or the attr has no effect. */
void tl_settle_attr(tl_draft *draft, const char *name);

/* Adds an input's name, or another word, to `assumed`. */
void tl_guess(tl_draft *draft, const char *name);

/* A recipe calls this for each request that fits the row, the likeliest first. */
static inline bool tl_is_wanted_reading(tl_draft *draft) {
    return draft->readings++ == draft->reading;
}

/*
 * Where the row marks no input as absent, position does not identify the optional ones. Then this
 * takes them out of the request, and the recipe offers the next of them to each port in turn.
 */
void tl_begin_placing(tl_draft *draft);
int tl_unplaced_count(const tl_draft *draft);
const tl_tensor *tl_unplaced(const tl_draft *draft); /* absent if there is none */
bool tl_place_if(tl_draft *draft, const char *port, bool fits);

#endif
