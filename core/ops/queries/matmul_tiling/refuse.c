/* The planner's failures, in the words of the attrs. */
#include "query.h"

TL_DEFINE_REFUSAL(no_base_tile, "The vendor's search finds no base tile");
TL_DEFINE_REFUSAL(no_core_split, "The vendor's search finds no split among the cores");
TL_DEFINE_REFUSAL(outer_product_k, "An outer product needs all of K in one tile");
TL_DEFINE_REFUSAL(output_unaligned, "The rows of C in UB are not whole blocks");

/* The attr that gives the search its M, N or K: the caller's own part, or else the whole. */
static int extent_attr(const tl_task *task, int axis) {
    return (matmul_is_given(task, QUERY_SINGLE_M + axis) ? QUERY_SINGLE_M : QUERY_M) + axis;
}

static bool refuse_shape(const tl_task *task, const tl_matmul_problem *asked, tl_problem *problem) {
    int64_t m = tl_attr_integer(task, extent_attr(task, 0));
    int64_t n = tl_attr_integer(task, extent_attr(task, 1));
    int64_t k = tl_attr_integer(task, extent_attr(task, 2));
    if (k > TL_MATMUL_MOST_K) {
        return TL_REFUSE(problem, &tl_shape_too_large, tl_at_attr(task, extent_attr(task, 2)),
                         "K is {}, but it must be at most {}", k, TL_MATMUL_MOST_K);
    }
    if (tl_matmul_has_too_many_outputs(m, n, k)) {
        return TL_REFUSE(problem, &tl_shape_too_large, tl_at_attr(task, extent_attr(task, n >= m)),
                         "M and N are {} and {}, but with a K of {} their product must be at most "
                         "{}, each counting as at least 4096",
                         m, n, k, tl_matmul_most_outputs(k));
    }
    return TL_REFUSE(problem, &tl_shape_too_large, tl_at_attr(task, QUERY_B_POSITION),
                     "b_position is \"l1\", and B is {} by {} of {}, but to be shared among cores "
                     "there it must be smaller than 256 MiB",
                     k, n, tl_dtype_name(asked->dtype));
}

static bool refuse_tile(const tl_matmul_problem *asked, const tl_matmul_result *result,
                        tl_problem *problem) {
    TL_REFUSE(problem, &tl_no_base_tile, tl_at("attrs"),
              "no tile fits one core's part, l0c_size {} and the {} bytes of L1 that are left",
              asked->chip.l0c_size, tl_max(result->l1_size, 0));
    if (asked->base_m != 0) {
        TL_ADD_DETAIL(problem, "; base_m is {}, and may not exceed that part", asked->base_m);
    }
    if (asked->base_n != 0) {
        TL_ADD_DETAIL(problem, "; base_n is {}, and may not exceed that part", asked->base_n);
    }
    TL_ADD_DETAIL(problem, "; leave out what restricts the search: base_m, base_n, the buffer "
                           "sizes, or b_position l1");
    return false;
}

bool tl_matmul_query_refuse(const tl_task *task, const tl_matmul_problem *asked,
                            tl_matmul_status status, const tl_matmul_result *result,
                            tl_problem *problem) {
    const tl_cube_tiling *tiling = &result->tiling;
    switch (status) {
    case TL_MATMUL_SHAPE_TOO_LARGE:
        return refuse_shape(task, asked, problem);
    case TL_MATMUL_NO_CORE_SPLIT:
        return TL_REFUSE(problem, &tl_no_core_split, tl_at_attr(task, QUERY_B_POSITION),
                         "b_position is \"l1\", but with n {} and k {} on {}, two copies of a "
                         "core's part of B never fit l1_size {}; use more cores, or keep B in gm",
                         asked->n, asked->k, tl_show_count(asked->cores, "core"),
                         asked->chip.l1_size);
    case TL_MATMUL_NO_BASE_TILE:
        return refuse_tile(asked, result, problem);
    case TL_MATMUL_NO_L1_PLAN:
        return TL_REFUSE(problem, &tl_no_l1_plan, tl_at("attrs"),
                         "no blocks of A in {} and B in {} fit {} bytes of L1; allow more l1_size, "
                         "fix a smaller base tile, or keep both operands in gm",
                         task->request.attrs[QUERY_A_POSITION].text,
                         task->request.attrs[QUERY_B_POSITION].text, result->l1_size);
    case TL_MATMUL_OUTER_PRODUCT_K:
        return TL_REFUSE(problem, &tl_outer_product_k, tl_at_attr(task, QUERY_SCHEDULE),
                         "schedule is \"outer_product\", but one core's K is {} and baseK only {}; "
                         "use inner_product, or template norm without batch_num",
                         tiling->singleCoreK, tiling->baseK);
    case TL_MATMUL_L1_EXCEEDED:
        return TL_REFUSE(problem, &tl_no_l1_plan, tl_at("attrs"),
                         "the blocks that the search chose take {} bytes, but L1 has {}; allow "
                         "more l1_size, or fix a smaller base tile",
                         tiling->shareL1Size, result->l1_size);
    case TL_MATMUL_OUTPUT_UNALIGNED:
        return TL_REFUSE(problem, &tl_output_unaligned, tl_at_attr(task, QUERY_C_POSITION),
                         "c_position is \"ub\", but one core's {} columns of {} are not a multiple "
                         "of 32 bytes; use c_format ND_ALIGN, or c_position gm",
                         tiling->singleCoreN, tl_dtype_name(asked->c_dtype));
    case TL_MATMUL_FIELD_OVERFLOW:
        return TL_REFUSE(problem, &tl_shape_too_large, tl_at("attrs"),
                         "one core's M, N and K are {}, {} and {}, so an operand in l1 takes "
                         "gigabytes, and its size overflows the tiling's 32-bit fields; give the "
                         "shape of the part that is in L1 at a time, or keep the operand in gm",
                         tiling->singleCoreM, tiling->singleCoreN, tiling->singleCoreK);
    default:
        return TL_REFUSE(problem, &tl_ub_too_small, tl_at_attr(task, QUERY_UB_SIZE),
                         "ub_size is {}, but this chip converts formats in UB, which takes {} "
                         "bytes; allow more, or fix a smaller base tile",
                         asked->chip.ub_size, tiling->shareUbSize);
    }
}
