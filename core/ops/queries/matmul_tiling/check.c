/* The refusals that come before the search, in their order. */
#include "core/base/nearest.h"
#include "query.h"

TL_DEFINE_REFUSAL(buffer_size_out_of_range, "A buffer size is out of range");

enum { MOST_L0_SIZE = 131072, LEAST_BUFFER_SIZE = 1024, BIAS_TABLE_910B = 256 };

/* ---- Attrs that depend on others ---- */

static bool resolve_mode(tl_task *task, tl_problem *problem) {
    if (tl_attr_integer(task, QUERY_MODE) == QUERY_MULTI_CORE) {
        matmul_derive(task, QUERY_CORES, tl_integer(1));
        matmul_derive(task, QUERY_SPLIT_K, tl_boolean(false));
        return true;
    }
    for (int attr = QUERY_CORES; attr <= QUERY_SINGLE_K; attr++) {
        if (matmul_is_given(task, attr)) {
            return TL_REFUSE(problem, &tl_bad_attr, tl_at_attr(task, attr),
                             "{} is {}, but mode is {}; leave it out, or set mode to multi_core",
                             matmul_attr_name(task, attr), matmul_show_attr(task, attr),
                             matmul_show_attr(task, QUERY_MODE));
        }
    }
    return true;
}

static bool check_layouts(const tl_task *task, tl_problem *problem) {
    for (int attr = QUERY_A_LAYOUT; attr <= QUERY_C_LAYOUT; attr++) {
        if (matmul_is_given(task, attr) && matmul_is_given(task, QUERY_BATCH_INFO)) {
            return TL_REFUSE(problem, &tl_bad_attr, tl_at_attr(task, attr),
                             "{} is {}, but batch_info stands for all three layouts; give either",
                             matmul_attr_name(task, attr), matmul_show_attr(task, attr));
        }
    }
    return true;
}

static void resolve_stored_shape(tl_task *task) {
    for (int axis = 0; axis < 3; axis++) {
        matmul_derive(task, QUERY_ORG_M + axis, task->request.attrs[QUERY_M + axis]);
    }
    matmul_derive(task, QUERY_ORG_KB, task->request.attrs[QUERY_ORG_KA]);
}

/* ---- The chip, dtypes and formats ---- */

static bool check_l0_size(const char *name, int64_t size, tl_problem *problem) {
    return size <= MOST_L0_SIZE ||
           TL_REFUSE(problem, &tl_platform_not_covered, tl_at_key("platform", name),
                     "{} is {}, but tilingd covers the vendor's search only up to {}", name, size,
                     MOST_L0_SIZE);
}

static bool check_platform(const tl_task *task, tl_problem *problem) {
    if (!tl_check_support(task, problem)) {
        problem->rule = &tl_platform_not_covered; /* the vendor's classes plan for any chip */
        return false;
    }
    tl_matmul_chip chip = query_info_of(&task->info);
    return check_l0_size("l0a_size", chip.l0a_size, problem) &&
           check_l0_size("l0b_size", chip.l0b_size, problem);
}

static bool resolve_dtype(tl_task *task, int attr, tl_dtype usual, tl_dtype_set accepted,
                          tl_problem *problem) {
    if (!matmul_is_given(task, attr)) {
        task->request.attrs[attr] = tl_choice_value(&task->request.op->attrs[attr], usual);
    }
    const tl_value *sent = &task->request.attrs[attr];
    if (sent->integer != TL_NO_CHOICE && (accepted & TL_DTYPE(sent->integer))) {
        return true;
    }
    TL_REFUSE(problem, &tl_unsupported_dtype, tl_at_attr(task, attr), "{} is {}, but it must be {}",
              matmul_attr_name(task, attr), tl_show_value(sent), tl_show_dtypes(accepted));
    if (attr == QUERY_A_DTYPE) {
        TL_ADD_DETAIL(problem, " on family {}", task->request.target->platform.family);
    } else if (attr == QUERY_B_DTYPE) {
        TL_ADD_DETAIL(problem, " for a_dtype {}", task->request.attrs[QUERY_A_DTYPE].text);
    }
    if (sent->integer == TL_NO_CHOICE && !problem->terse) {
        tl_suggest_dtype(sent->text, accepted, problem);
    }
    return false;
}

/* Only the sizes of C and the bias matter, and callers pass types that the kernel does not use. */
static bool resolve_dtypes(tl_task *task, tl_problem *problem) {
    if (!resolve_dtype(task, QUERY_A_DTYPE, TL_FLOAT16, task->info.support->dtypes, problem)) {
        return false;
    }
    tl_dtype a = (tl_dtype)tl_attr_integer(task, QUERY_A_DTYPE);
    tl_dtype sums = a == TL_INT8 || a == TL_INT4 ? TL_INT32 : TL_FLOAT32;
    tl_dtype_set b = TL_DTYPE(a) & MATMUL_FLOAT8S ? MATMUL_FLOAT8S : TL_DTYPE(a);
    return resolve_dtype(task, QUERY_B_DTYPE, a, b, problem) &&
           resolve_dtype(task, QUERY_C_DTYPE, sums, QUERY_C_DTYPES, problem) &&
           resolve_dtype(task, QUERY_BIAS_DTYPE, sums, TL_FLOAT_DTYPES | TL_DTYPE(TL_INT32),
                         problem);
}

static bool check_formats(const tl_task *task, tl_problem *problem) {
    for (int attr = QUERY_A_FORMAT; attr <= QUERY_C_FORMAT; attr++) {
        if (tl_attr_integer(task, attr) == TL_NO_CHOICE) {
            TL_REFUSE(problem, &tl_unsupported_format, tl_at_attr(task, attr),
                      "{} is {}, but it must be ", matmul_attr_name(task, attr),
                      matmul_show_attr(task, attr));
            tl_list_accepted(TL_NAMES_IN(task->request.op->attrs[attr].choices, TL_UP_TO_NULL),
                             TL_LIST_QUOTED, task->request.attrs[attr].text, problem);
            return false;
        }
    }
    return true;
}

/* ---- Sizes ---- */

static bool resolve_buffer_size(tl_task *task, int attr, int64_t chips, tl_problem *problem) {
    if (!matmul_is_given(task, attr)) {
        return true;
    }
    int64_t *size = &task->request.attrs[attr].integer;
    if (*size < LEAST_BUFFER_SIZE || *size > chips) {
        return TL_REFUSE(problem, &tl_buffer_size_out_of_range, tl_at_attr(task, attr),
                         "{} is {}, but it must be from {} to the chip's {}; leave it out for all",
                         matmul_attr_name(task, attr), *size, LEAST_BUFFER_SIZE, chips);
    }
    *size = tl_round_down(*size, TL_BLOCK_BYTES);
    return true;
}

static bool check_operand_tile(const tl_task *task, int side, int64_t row_bytes, int64_t l0_size,
                               tl_problem *problem) {
    int attr = QUERY_BASE_M + side;
    int64_t base = matmul_attr_or_zero(task, attr);
    return base * row_bytes <= l0_size ||
           TL_REFUSE(
               problem, &tl_base_too_large, tl_at_attr(task, attr),
               "{} is {}, so with {} bytes along K a tile of {} takes {} bytes, but L0{} has {}",
               matmul_attr_name(task, attr), base, row_bytes, matmul_side_name(side),
               base * row_bytes, matmul_side_name(side), l0_size);
}

static bool check_output_tile(const tl_task *task, const tl_matmul_chip *chip,
                              tl_problem *problem) {
    int64_t base_m = tl_max(matmul_attr_or_zero(task, QUERY_BASE_M), MATMUL_FRACTAL);
    int64_t base_n = tl_max(matmul_attr_or_zero(task, QUERY_BASE_N), MATMUL_FRACTAL);
    int64_t l0c_size = query_buffer_size(task, QUERY_L0C_SIZE, chip->l0c_size);
    if (QUERY_SUM_BYTES * base_m * base_n > l0c_size) {
        return TL_REFUSE(problem, &tl_base_too_large,
                         tl_at_attr(task, base_m > base_n ? QUERY_BASE_M : QUERY_BASE_N),
                         "a tile of C, {} by {}, takes {} bytes, but l0c_size is {}", base_m,
                         base_n, QUERY_SUM_BYTES * base_m * base_n, l0c_size);
    }
    return base_n <= BIAS_TABLE_910B || chip->arch != TL_ARCH_910B ||
           !tl_attr_integer(task, QUERY_BIAS) ||
           TL_REFUSE(problem, &tl_base_too_large, tl_at_attr(task, QUERY_BASE_N),
                     "base_n is {}, but with a bias it must be at most {}, the values that this "
                     "chip's bias table holds",
                     base_n, BIAS_TABLE_910B);
}

static bool resolve_sizes(tl_task *task, tl_problem *problem) {
    tl_matmul_chip chip = query_info_of(&task->info);
    int64_t bits = tl_dtype_bits((tl_dtype)tl_attr_integer(task, QUERY_A_DTYPE));
    int64_t row_bytes = tl_max(matmul_attr_or_zero(task, QUERY_BASE_K) * bits / 8, TL_BLOCK_BYTES);
    return resolve_buffer_size(task, QUERY_L1_SIZE, chip.l1_size, problem) &&
           resolve_buffer_size(task, QUERY_L0C_SIZE, chip.l0c_size, problem) &&
           resolve_buffer_size(task, QUERY_UB_SIZE, chip.ub_size, problem) &&
           matmul_check_multiple(task, QUERY_BASE_M, MATMUL_FRACTAL, problem) &&
           matmul_check_multiple(task, QUERY_BASE_N, MATMUL_FRACTAL, problem) &&
           matmul_check_multiple(task, QUERY_BASE_K, INT64_C(8) * TL_BLOCK_BYTES / bits, problem) &&
           check_operand_tile(task, MATMUL_A, row_bytes, chip.l0a_size, problem) &&
           check_operand_tile(task, MATMUL_B, row_bytes, chip.l0b_size, problem) &&
           check_output_tile(task, &chip, problem);
}

bool tl_matmul_query_check(tl_task *task, tl_problem *problem) {
    if (!tl_check_arity(task, problem) || !tl_check_attrs(task, problem) ||
        !resolve_mode(task, problem) || !check_layouts(task, problem) ||
        !check_platform(task, problem) || !resolve_dtypes(task, problem) ||
        !check_formats(task, problem) || !resolve_sizes(task, problem)) {
        return false;
    }
    resolve_stored_shape(task);
    /* The vendor tests base_k, and then searches for baseK all the same. */
    task->request.attrs[QUERY_BASE_K] = (tl_value){.kind = TL_UNSET};
    return true;
}
