/* For the tables of attrs of the matmul queries: the choices that they share, and a shorthand. */
#ifndef CORE_OPS_QUERIES_MATMUL_KERNEL_SCHEMA_H
#define CORE_OPS_QUERIES_MATMUL_KERNEL_SCHEMA_H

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

/* A row is its name and meaning, then one of these types, then one of these defaults. */
#define ATTR(id, text, ...) {.name = (id), .meaning = (text), __VA_ARGS__}

#define BOOLEAN .type = TL_BOOLEAN
#define INTEGER(least, most) .type = TL_INTEGER, .min = (least), .max = (most)
#define ONE_OF(list) .type = TL_STRING, .choices = (list)
#define OPEN(list) ONE_OF(list), .open = true

#define FLAG(value) .default_value = {.kind = TL_BOOLEAN, .integer = (value)}
#define NUMBER(value) .default_value = {.kind = TL_INTEGER, .integer = (value)}
#define WORD(value) .default_value = {.kind = TL_STRING, .text = (value)}
#define DERIVED(how) .derived = (how)

/* clang-format on */

#endif
