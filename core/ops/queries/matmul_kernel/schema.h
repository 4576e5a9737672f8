/* For the tables of attrs of the matmul queries: the choices that they share. */
#ifndef CORE_OPS_QUERIES_MATMUL_KERNEL_SCHEMA_H
#define CORE_OPS_QUERIES_MATMUL_KERNEL_SCHEMA_H

#include "core/kit/attr_rows.h"
#include "kernel.h"

enum { MOST_BASE = 1024, MOST_BASE_K = 2048 };

/* clang-format off */
#define FLOAT_CHOICES {"float32", TL_FLOAT32}, {"float16", TL_FLOAT16}, {"bfloat16", TL_BFLOAT16}

static const tl_choice BIAS_DTYPES[] = {FLOAT_CHOICES, {"int32", TL_INT32}, {0}};
static const tl_choice POSITIONS[] = {
    {"gm", TL_MATMUL_IN_GM}, {"ub", TL_MATMUL_IN_UB}, {"l1", TL_MATMUL_IN_L1}, {0}};
static const tl_choice C_POSITIONS[] = {{"gm", TL_MATMUL_IN_GM}, {"ub", TL_MATMUL_IN_UB}, {0}};
static const tl_choice SCHEDULES[] = {
    {"inner_product", MATMUL_INNER_PRODUCT}, {"outer_product", MATMUL_OUTER_PRODUCT}, {0}};
static const tl_choice ORDERS[] = {{"m", TL_MATMUL_ORDER_M}, {"n", TL_MATMUL_ORDER_N}, {0}};
/* clang-format on */

#endif
