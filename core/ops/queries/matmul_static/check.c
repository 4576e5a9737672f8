/*
 * The refusals of both queries, in their order. A request that passes is canonical: every attr
 * that applies has its value, and every other is unset.
 */
#include "matmul.h"

TL_DEFINE_REFUSAL(l1_size_out_of_range, "The L1 size is out of range");
TL_DEFINE_REFUSAL(unsupported_position, "Unsupported position");
TL_DEFINE_REFUSAL(unsupported_template, "Unsupported template");

enum {
    DEFAULT_BASE_K_BITS = 1024,
    MOST_TILE_BYTES = 262144,
    MOST_EXPLAINED_BASE = 1 << 24, /* so that the bytes of a refused tile fit 64 bits */
    /* Near this size the vendor's bit counts wrap, and a huge operand appears to fit L1. */
    OPERAND_BYTES_LIMIT = 1 << 28,
};

static const char FAMILIES_950[] = "a chip of family Ascend950 or Ascend350";

static const char *chip_name(const tl_task *task) {
    return task->request.target->platform.name;
}

static bool is_950(const tl_task *task) {
    return matmul_info_of(&task->info).arch == TL_ARCH_950;
}

/* ---- Attrs that depend on others ---- */

static bool resolve_mx(tl_task *task) {
    if (matmul_is_scale_query(task)) {
        return true;
    }
    int64_t dtype = tl_attr_integer(task, MATMUL_A_DTYPE);
    matmul_derive(task, MATMUL_MX, tl_boolean(dtype == TL_FLOAT4_E2M1 || dtype == TL_FLOAT4_E1M2));
    return tl_attr_integer(task, MATMUL_MX);
}

static bool resolve_scale_attrs(tl_task *task, bool mx, tl_problem *problem) {
    if (mx) {
        tl_value in_gm =
            tl_choice_value(&task->request.op->attrs[MATMUL_A_POSITION], TL_MATMUL_IN_GM);
        matmul_derive(task, MATMUL_SCALE_A_POSITION, in_gm);
        matmul_derive(task, MATMUL_SCALE_B_POSITION, in_gm);
        matmul_derive(task, MATMUL_SCALE_B_TRANSPOSED, task->request.attrs[MATMUL_B_TRANSPOSED]);
        return true;
    }
    for (int attr = MATMUL_SCALE_A_POSITION; attr <= MATMUL_SCALE_B_TRANSPOSED; attr++) {
        if (matmul_is_given(task, attr)) {
            return TL_REFUSE(problem, &tl_bad_attr, tl_at_attr(task, attr),
                             "{} is {}, but only an MX matmul has scales; leave it out, or set mx "
                             "to true",
                             matmul_attr_name(task, attr), matmul_show_attr(task, attr));
        }
    }
    return true;
}

/* The vendor marks "no block" with a 0, and a block of three numbers has one K for both sides. */
static void normalise_l1_shape(tl_value *shape) {
    if (shape->kind == TL_UNSET) {
        return;
    }
    shape->items[3] = shape->items[shape->count - 1];
    shape->count = 4;
    if (tl_min(tl_min(shape->items[0], shape->items[1]),
               tl_min(shape->items[2], shape->items[3])) == 0) {
        *shape = (tl_value){.kind = TL_UNSET};
    }
}

static bool resolve_l1_shape(tl_task *task, tl_problem *problem) {
    normalise_l1_shape(&task->request.attrs[MATMUL_L1_SHAPE]);
    if (!matmul_is_given(task, MATMUL_L1_SHAPE)) {
        return !matmul_is_given(task, MATMUL_SINGLE_KB) ||
               TL_REFUSE(problem, &tl_bad_attr, tl_at_attr(task, MATMUL_SINGLE_KB),
                         "single_kb is {}, but it is read only with an l1_shape that holds no 0; "
                         "leave it out, or give one",
                         matmul_show_attr(task, MATMUL_SINGLE_KB));
    }
    for (int attr = MATMUL_SINGLE_M; attr <= MATMUL_SINGLE_K; attr++) {
        if (tl_attr_integer(task, attr) == 0) {
            return TL_REFUSE(problem, &tl_bad_attr, tl_at_attr(task, attr),
                             "{} is 0 or missing, but with an l1_shape it must be at least 1",
                             matmul_attr_name(task, attr));
        }
    }
    matmul_derive(task, MATMUL_SINGLE_KB, task->request.attrs[MATMUL_SINGLE_K]);
    return true;
}

static bool resolve_own_attrs(tl_task *task, tl_problem *problem) {
    if (matmul_is_scale_query(task)) {
        for (int side = 0; side < MATMUL_SIDES; side++) {
            int64_t block = tl_attr_integer(task, MATMUL_STEP_M + side) *
                            tl_attr_integer(task, MATMUL_STEP_KA + side);
            matmul_derive(task, MATMUL_DEPTH_A1 + side, tl_integer(2 * block));
        }
        return true;
    }
    if (tl_attr_integer(task, MATMUL_SCHEDULE) != MATMUL_OUTER_PRODUCT) {
        task->request.attrs[MATMUL_ITERATE_ORDER] = (tl_value){.kind = TL_UNSET};
    }
    return resolve_l1_shape(task, problem);
}

/* ---- What the chip and the kernel support ---- */

static bool check_platform(const tl_task *task, bool mx, tl_problem *problem) {
    return tl_check_support(task, problem) &&
           (!mx || is_950(task) ||
            TL_REFUSE(problem, &tl_unsupported_platform, tl_at("platform"),
                      "tilingd has no tiling of an MX matmul for {} (family {}); it needs {}",
                      chip_name(task), task->request.target->platform.family, FAMILIES_950));
}

static bool check_formats(const tl_task *task, tl_problem *problem) {
    for (int attr = MATMUL_A_FORMAT; attr <= MATMUL_C_FORMAT; attr++) {
        if (tl_attr_integer(task, attr) == TL_NO_CHOICE) {
            return TL_REFUSE(problem, &tl_unsupported_format, tl_at_attr(task, attr),
                             "{} is {}, but it must be ND or FRACTAL_NZ",
                             matmul_attr_name(task, attr), matmul_show_attr(task, attr));
        }
    }
    return true;
}

static bool check_bias_position(const tl_task *task, tl_problem *problem) {
    return tl_attr_integer(task, MATMUL_BIAS_POSITION) != TL_MATMUL_IN_L1 || is_950(task) ||
           TL_REFUSE(problem, &tl_unsupported_position, tl_at_attr(task, MATMUL_BIAS_POSITION),
                     "bias_position is \"l1\", which needs {}; on {} it must be gm or ub",
                     FAMILIES_950, chip_name(task));
}

static bool check_template(const tl_task *task, bool mx, tl_problem *problem) {
    int64_t kernel = tl_attr_integer(task, MATMUL_TEMPLATE);
    tl_place place = tl_at_attr(task, MATMUL_TEMPLATE);
    if (kernel == MATMUL_IBSHARE && !is_950(task)) {
        return TL_REFUSE(problem, &tl_unsupported_template, place,
                         "template is \"ibshare\", which needs {}; on {} it must be mdl, norm or "
                         "batch",
                         FAMILIES_950, chip_name(task));
    }
    return !mx || kernel == MATMUL_MDL || kernel == MATMUL_NORM ||
           TL_REFUSE(problem, &tl_unsupported_template, place,
                     "template is {}, but with MX it must be mdl or norm",
                     matmul_show_attr(task, MATMUL_TEMPLATE));
}

static bool check_kernel(const tl_task *task, bool mx, tl_problem *problem) {
    return matmul_is_scale_query(task) ||
           (check_formats(task, problem) && check_bias_position(task, problem) &&
            check_template(task, mx, problem));
}

/* ---- Sizes ---- */

static bool resolve_l1_size(tl_task *task, tl_problem *problem) {
    bool given = matmul_is_given(task, MATMUL_L1_SIZE);
    matmul_derive(task, MATMUL_L1_SIZE, tl_integer(matmul_info_of(&task->info).default_l1_size));
    int64_t size = tl_attr_integer(task, MATMUL_L1_SIZE);
    return (size >= MATMUL_LEAST_L1 && size <= MATMUL_MOST_L1) ||
           TL_REFUSE(problem, &tl_l1_size_out_of_range,
                     given ? tl_at_attr(task, MATMUL_L1_SIZE) : tl_at("platform"),
                     "l1_size is {}{}, but it must be from {} to {}", size,
                     given ? "" : ", as it follows from the platform's", MATMUL_LEAST_L1,
                     MATMUL_MOST_L1);
}

/* Only float32 has granules below a fractal, and only an innermost K may be cut that finely. */
static bool check_alignment(const tl_task *task, const matmul *mm, tl_problem *problem) {
    bool k_innermost = mm->sides[MATMUL_A].k_innermost && mm->sides[MATMUL_B].k_innermost;
    int64_t k_multiple = k_innermost ? mm->granule : tl_max(mm->granule, MATMUL_FRACTAL);
    return matmul_check_multiple(task, MATMUL_BASE_M, MATMUL_FRACTAL, problem) &&
           matmul_check_multiple(task, MATMUL_BASE_N, MATMUL_FRACTAL, problem) &&
           matmul_check_multiple(task, MATMUL_BASE_K, k_multiple, problem);
}

static bool check_tile(const tl_task *task, const matmul *mm, int side, tl_problem *problem) {
    const matmul_operand *operand = &mm->sides[side];
    if (operand->tile_bytes <= MOST_TILE_BYTES) {
        return true;
    }
    TL_REFUSE(problem, &tl_base_too_large, tl_at_attr(task, MATMUL_BASE_M + side),
              "{} {} and base_k {} make a tile of {} of {} bytes, but at most {} are accepted",
              matmul_attr_name(task, MATMUL_BASE_M + side), operand->base, mm->base_k,
              matmul_side_name(side), operand->tile_bytes, MOST_TILE_BYTES);
    tl_matmul_add_l0_overflows(task, problem);
    return false;
}

static bool check_operand(const tl_task *task, const matmul *mm, int side, tl_problem *problem) {
    const matmul_operand *operand = &mm->sides[side];
    int64_t bytes = tl_max(operand->tiles, 2) * mm->k_tiles * operand->tile_bytes;
    return !matmul_has_shape(mm) || bytes < OPERAND_BYTES_LIMIT ||
           TL_REFUSE(problem, &tl_shape_too_large, tl_at_attr(task, MATMUL_SINGLE_M + side),
                     "{} {} and single_k {} make {} {} bytes, in whole tiles and at least two "
                     "tiles wide, but one core's operand must stay below {}",
                     matmul_attr_name(task, MATMUL_SINGLE_M + side), operand->extent, mm->k,
                     matmul_side_name(side), bytes, OPERAND_BYTES_LIMIT);
}

static bool check_block(const tl_task *task, const matmul *mm, int side, tl_problem *problem) {
    if (matmul_is_scale_query(task) || !tl_matmul_has_own_blocks(task)) {
        return true;
    }
    matmul_steps steps = tl_matmul_own_steps(task, mm, side);
    int64_t bytes = matmul_block_tiles(&steps) * mm->sides[side].tile_bytes;
    return bytes < OPERAND_BYTES_LIMIT ||
           TL_REFUSE(problem, &tl_shape_too_large, tl_at_attr(task, MATMUL_L1_SHAPE),
                     "l1_shape {} makes a block of {} of {} bytes, but it must stay below {}",
                     matmul_show_attr(task, MATMUL_L1_SHAPE), matmul_side_name(side), bytes,
                     OPERAND_BYTES_LIMIT);
}

static bool resolve_sizes(tl_task *task, tl_problem *problem) {
    int bits = tl_dtype_bits((tl_dtype)tl_attr_integer(task, MATMUL_A_DTYPE));
    matmul_derive(task, MATMUL_BASE_K, tl_integer(DEFAULT_BASE_K_BITS / bits));
    matmul mm = tl_matmul_of(task);
    return check_alignment(task, &mm, problem) && check_tile(task, &mm, MATMUL_A, problem) &&
           check_tile(task, &mm, MATMUL_B, problem) &&
           check_operand(task, &mm, MATMUL_A, problem) &&
           check_operand(task, &mm, MATMUL_B, problem) &&
           check_block(task, &mm, MATMUL_A, problem) && check_block(task, &mm, MATMUL_B, problem);
}

/* All that follows the schema's check of each attr on its own. */
static bool resolve(tl_task *task, tl_problem *problem) {
    bool mx = resolve_mx(task);
    return resolve_scale_attrs(task, mx, problem) && resolve_own_attrs(task, problem) &&
           check_platform(task, mx, problem) && tl_matmul_check_dtypes(task, mx, problem) &&
           check_kernel(task, mx, problem) && resolve_l1_size(task, problem) &&
           resolve_sizes(task, problem);
}

/* A base extent that is a whole number past its range, or 0. */
static int64_t oversized_base(const tl_task *task, int attr) {
    const tl_value *value = &task->request.attrs[attr];
    double base = value->kind == TL_INTEGER ? (double)value->integer
                  : value->kind == TL_REAL  ? value->real
                                            : 0;
    bool oversized =
        base > (double)task->request.op->attrs[attr].max && base <= MOST_EXPLAINED_BASE;
    return oversized && base == (double)(int64_t)base ? (int64_t)base : 0;
}

/*
 * A bare range does not tell a kernel's author why a base tile is too large. If the request passes
 * with the default in its place, the dtypes and the chip are known, and so is what would overflow.
 */
static void explain_oversized_base(const tl_task *task, tl_problem *problem) {
    tl_task trial = *task;
    for (int attr = MATMUL_BASE_M; attr <= MATMUL_BASE_K; attr++) {
        if (oversized_base(task, attr) > 0) {
            trial.request.attrs[attr].kind = TL_UNSET;
        }
    }
    tl_problem ignored;
    ignored.terse = true;
    if (!tl_check_attrs(&trial, &ignored) || !resolve(&trial, &ignored)) {
        return;
    }
    for (int attr = MATMUL_BASE_M; attr <= MATMUL_BASE_K; attr++) {
        if (oversized_base(task, attr) > 0) {
            trial.request.attrs[attr] = tl_integer(oversized_base(task, attr));
        }
    }
    tl_matmul_add_l0_overflows(&trial, problem);
}

bool tl_matmul_check(tl_task *task, tl_problem *problem) {
    if (!tl_check_arity(task, problem)) {
        return false;
    }
    if (!tl_check_attrs(task, problem)) {
        explain_oversized_base(task, problem);
        return false;
    }
    return resolve(task, problem);
}
