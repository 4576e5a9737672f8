/*
 * The kernels that vllm-ascend launches on its first device in one forward step. Listing them is
 * cheap, as a row's request is built only on demand.
 */
#ifndef PROTO_REPORTS_MODEL_STEP_H
#define PROTO_REPORTS_MODEL_STEP_H

#include "proto/reports/model/serving.h"

enum { TL_MAX_STEP_ROWS = 48 };

/* What the request of a row looks like. */
typedef enum {
    TL_NO_REQUEST,
    TL_FIRST_NORM,
    TL_HEAD_NORM,
    TL_ADD_NORM,
    TL_QUANTISING_NORM,
    TL_ONE_MATRIX,
    TL_STATIC_QUANT,
    TL_MATMUL,
    TL_INT8_MATMUL,
    TL_CACHE_WRITE,
    TL_ATTENTION,
    TL_TOP_K,
    TL_DISPATCH,
    TL_EXPERT_MATMUL,
    TL_COMBINE,
} tl_request_form;

/* [rows, depth], times [depth, width] if it is multiplied. */
typedef struct {
    int64_t rows, depth, width;
    bool has_bias;
} tl_operands;

typedef struct {
    const char *name, *op;
    int64_t count;
    const char *reason; /* why it has no request */
    tl_request_form form;
    tl_operands operands;
    bool is_linear;  /* it is the matmul of a linear layer */
    bool is_assumed; /* a closed rule of the vendor's may launch MatMulV2 in its place */
} tl_step_row;

typedef struct {
    tl_serving serving;
    int64_t sequences, query_heads, kv_heads; /* on one device */
    const char *only;                         /* see tl_list_step */
    int row_count;
    tl_step_row rows[TL_MAX_STEP_ROWS];
} tl_step;

/* The options must have passed tl_check_serving. `only` names the one row wanted, or is NULL. */
void tl_list_step(const tl_serving *serving, const char *only, tl_step *step);

/* NULL if the step has no such row. */
const tl_step_row *tl_find_step_row(const tl_step *step, const char *name);

#endif
