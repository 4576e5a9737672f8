/* The refusals, in the order in which they are tested, and the GEMM of a request that passes. */
#include "core/planners/matmul/matmul.h"
#include "mat_mul_v3.h"

enum { MODE_PARTIAL_SUMS = 4, MODE_HF32 = 64 };
enum { LEAST_CORES = 4, LEAST_L2_BYTES = 16 << 20, A5_LONGEST_SIDE = 1 << 24 };
enum { A2_UB_SIZE = 196352, A5_UB_SIZE = 253952 };

#define OPEN_BUT_NOT_COVERED "The vendor's code for that is open, but tilingd does not cover it"

static mmv3_operand operand_of(const tl_task *task, int input, int attr) {
    tl_matrix matrix = tl_matrix_of(&task->request.inputs[input]);
    return (mmv3_operand){matrix.rows, matrix.columns, tl_attr_integer(task, attr) != 0};
}

mmv3_gemm tl_mmv3_gemm(const tl_task *task) {
    const tl_tensor *inputs = task->request.inputs;
    mmv3_operand a = operand_of(task, MMV3_X1, MMV3_TRANSPOSE_X1);
    mmv3_operand b = operand_of(task, MMV3_X2, MMV3_TRANSPOSE_X2);
    int64_t bytes = tl_element_bytes(&inputs[MMV3_X1]);
    int64_t mode = tl_attr_integer(task, MMV3_IMPL_MODE);
    return (mmv3_gemm){
        .m = a.transposed ? a.columns : a.rows,
        .n = b.transposed ? b.rows : b.columns,
        .k = a.transposed ? a.rows : a.columns,
        .a = a,
        .b = b,
        .transposes = (a.transposed ? MMV3_ONLY_A : 0) | (b.transposed ? MMV3_ONLY_B : 0),
        .bytes = bytes,
        .y_bytes = tl_element_bytes(&task->request.outputs[0]),
        .bias_bytes = tl_is_present(&inputs[MMV3_BIAS]) ? tl_element_bytes(&inputs[MMV3_BIAS]) : 0,
        .b_is_nz = inputs[MMV3_X2].format == TL_FRACTAL_NZ,
        .hf32 = mode == MODE_HF32,
        .partial_sums = mode == MODE_PARTIAL_SUMS && bytes == 4,
        .chip = mmv3_chip_of(&task->info),
    };
}

static bool check_variant(const tl_task *task, tl_problem *problem) {
    const tl_tensor *inputs = task->request.inputs;
    if (tl_is_present(&inputs[MMV3_OFFSET_W])) {
        return TL_REFUSE(problem, &tl_variant_not_covered, tl_at_input(MMV3_OFFSET_W, NULL),
                         "offset_w is given. " OPEN_BUT_NOT_COVERED "; leave it out");
    }
    return mmv3_is_a5(&task->info) || inputs[MMV3_X1].format != TL_FRACTAL_NZ ||
           inputs[MMV3_X2].format != TL_FRACTAL_NZ ||
           TL_REFUSE(problem, &tl_variant_not_covered, tl_at_input(MMV3_X1, "format"),
                     "x1 and x2 are both FRACTAL_NZ. " OPEN_BUT_NOT_COVERED "; x1 must be ND");
}

static tl_dtype y_dtype(const tl_task *task) {
    const tl_request *request = &task->request;
    return request->outputs_given ? request->outputs[0].dtype : request->inputs[MMV3_X1].dtype;
}

static tl_dtype_set same_or_float32(const tl_task *task) {
    return TL_DTYPE(task->request.inputs[MMV3_X1].dtype) | TL_DTYPE(TL_FLOAT32);
}

static bool check_y_dtype(const tl_task *task, tl_problem *problem) {
    return (same_or_float32(task) & TL_DTYPE(y_dtype(task))) ||
           TL_REFUSE(problem, &tl_unsupported_dtype, tl_at_output(0, "dtype"),
                     "y is {}, but for inputs of {} it must be {}",
                     tl_show_dtype(&task->request.outputs[0]),
                     tl_show_dtype(&task->request.inputs[MMV3_X1]),
                     tl_show_dtypes(same_or_float32(task)));
}

static tl_dtype_set bias_dtypes(const tl_task *task) {
    tl_dtype x = task->request.inputs[MMV3_X1].dtype;
    if (mmv3_is_a5(&task->info)) {
        return same_or_float32(task);
    }
    if (y_dtype(task) != x) {
        return TL_DTYPE(x);
    }
    /* aclnn widens a bfloat16 bias before it calls the operator. */
    return same_or_float32(task) & ~TL_DTYPE(TL_BFLOAT16);
}

static bool check_bias_dtype(const tl_task *task, tl_problem *problem) {
    const tl_tensor *bias = &task->request.inputs[MMV3_BIAS];
    return !tl_is_present(bias) || (bias_dtypes(task) & TL_DTYPE(bias->dtype)) ||
           TL_REFUSE(problem, &tl_unsupported_dtype, tl_at_input(MMV3_BIAS, "dtype"),
                     "bias is {}, but for inputs of {} and a y of {}, family {} takes {}",
                     tl_show_dtype(bias), tl_show_dtype(&task->request.inputs[MMV3_X1]),
                     tl_dtype_name(y_dtype(task)), task->request.target->platform.family,
                     tl_show_dtypes(bias_dtypes(task)));
}

static bool check_rank(const tl_task *task, int input, tl_problem *problem) {
    const tl_tensor *tensor = &task->request.inputs[input];
    bool is_nz = tensor->format == TL_FRACTAL_NZ;
    return tensor->rank == (is_nz ? 4 : 2) ||
           TL_REFUSE(problem, &tl_bad_rank, tl_at_input(input, "shape"), "{} is {}, but {}",
                     task->request.op->inputs[input].name, tensor,
                     is_nz ? "in FRACTAL_NZ its shape has 4 dims, and [rows, columns] goes into "
                             "ori_shape"
                           : "it must be a matrix, with 2 dims");
}

static bool check_shapes_agree(tl_task *task, tl_problem *problem) {
    mmv3_operand a = operand_of(task, MMV3_X1, MMV3_TRANSPOSE_X1);
    mmv3_operand b = operand_of(task, MMV3_X2, MMV3_TRANSPOSE_X2);
    if (!tl_check_same_k(task, a.transposed, b.transposed, problem)) {
        return false;
    }
    int64_t n = b.transposed ? b.rows : b.columns;
    const tl_tensor *bias = &task->request.inputs[MMV3_BIAS];
    bool is_row = bias->rank == 1 || (bias->rank == 2 && bias->shape[0] == 1);
    if (tl_is_present(bias) && !(is_row && bias->shape[bias->rank - 1] == n)) {
        return TL_REFUSE(problem, &tl_shape_mismatch, tl_at_input(MMV3_BIAS, "shape"),
                         "bias is {}, but it must be [{}] or [1,{}]", bias, n, n);
    }
    tl_tensor y = TL_TENSOR(y_dtype(task), a.transposed ? a.columns : a.rows, n);
    task->outputs_matter = y.dtype != task->request.inputs[MMV3_X1].dtype;
    return tl_resolve_output(task, 0, &y, problem);
}

static bool check_not_empty(const tl_task *task, const mmv3_gemm *gemm, tl_problem *problem) {
    bool fills_zeros = mmv3_is_a5(&task->info) && !mmv3_has_bias(gemm);
    return (gemm->m > 0 && gemm->n > 0 && (gemm->k > 0 || fills_zeros)) ||
           TL_REFUSE(problem, &tl_empty_tensor,
                     tl_at_input(gemm->n == 0 ? MMV3_X2 : MMV3_X1, "shape"),
                     "M, N and K are {}, {} and {}, but each must be at least 1", gemm->m, gemm->n,
                     gemm->k);
}

/* The bound of the shared planner, which every plan for this design calls. */
static bool check_a2_size(const mmv3_gemm *gemm, tl_problem *problem) {
    if (gemm->k > TL_MATMUL_MOST_K) {
        return TL_REFUSE(problem, &tl_shape_too_large, tl_at_input(MMV3_X1, "shape"),
                         "K is {}, but at most {} is accepted", gemm->k, TL_MATMUL_MOST_K);
    }
    return tl_check_output_count(gemm->m, gemm->n, gemm->k, problem);
}

static bool check_a5_size(const mmv3_gemm *gemm, tl_problem *problem) {
    return tl_max(tl_max(gemm->m, gemm->n), gemm->k) <= A5_LONGEST_SIDE ||
           TL_REFUSE(problem, &tl_shape_too_large,
                     tl_at_input(gemm->n > A5_LONGEST_SIDE ? MMV3_X2 : MMV3_X1, "shape"),
                     "M, N and K are {}, {} and {}, but each must be at most {}", gemm->m, gemm->n,
                     gemm->k, A5_LONGEST_SIDE);
}

/* For these the vendor has other kernels, which run on the vector cores alone. */
static bool check_a5_uses_cube(const tl_task *task, const mmv3_gemm *gemm, tl_problem *problem) {
    if (gemm->k == 0) {
        return TL_REFUSE(
            problem, &tl_variant_not_covered, tl_at_input(MMV3_X1, "shape"),
            "K is 0, so the vector cores would fill y with zeros. " OPEN_BUT_NOT_COVERED
            "; the nearest size that is covered has K = 1");
    }
    bool plain_linear = gemm->transposes == MMV3_ONLY_B && !mmv3_has_bias(gemm);
    if (!gemm->partial_sums || (gemm->m > 1 && gemm->n > 1 && !plain_linear)) {
        return true;
    }
    TL_REFUSE(problem, &tl_variant_not_covered, tl_at_attr(task, MMV3_IMPL_MODE),
              "with opImplMode 4, the vector cores would multiply float32 that has {}. "
              "" OPEN_BUT_NOT_COVERED ". Any other opImplMode is covered",
              plain_linear ? "only x2 transposed and no bias" : "M = 1 or N = 1");
    if (!plain_linear) {
        TL_ADD_DETAIL(problem, ", and so is the nearest size, M = {} and N = {}",
                      tl_max(gemm->m, 2), tl_max(gemm->n, 2));
    }
    return false;
}

static bool check_memories(const tl_task *task, int64_t ub_size, const tl_cube_memories *cube,
                           tl_problem *problem) {
    return tl_check_assumed_size("ub_size", task->request.target->platform.ub_size, ub_size,
                                 &tl_variant_not_covered, problem) &&
           tl_check_cube_memories(task, cube, &tl_variant_not_covered, problem);
}

static bool check_cores(const tl_platform *chip, int64_t most, tl_problem *problem) {
    return mmv3_within(chip->cube_cores, LEAST_CORES, most) ||
           TL_REFUSE(
               problem, &tl_variant_not_covered, tl_at_key("platform", "cube_cores"),
               "cube_cores is {}, but tilingd covers only {} to {} on family {}; the vendor's "
               "code for other counts is open",
               chip->cube_cores, LEAST_CORES, most, chip->family);
}

/* Only a chip from a platform file can fail this. */
static bool check_known(const tl_platform *chip, const char *key, int64_t value, int64_t least,
                        tl_problem *problem) {
    return value >= least ||
           TL_REFUSE(problem, &tl_bad_platform, tl_at("platform"),
                     "the {} of {} is {}, but MatMulV3 plans by it, and needs at least {}", key,
                     chip->name, value, least);
}

static bool check_gemm(const tl_task *task, tl_problem *problem) {
    const tl_platform *chip = &task->request.target->platform;
    mmv3_gemm gemm = tl_mmv3_gemm(task);
    if (!mmv3_is_a5(&task->info)) {
        return check_not_empty(task, &gemm, problem) && check_a2_size(&gemm, problem) &&
               check_cores(chip, 24, problem) &&
               check_memories(task, A2_UB_SIZE, &tl_cube_memories_910b, problem) &&
               check_known(chip, "l2_size", chip->l2_size, LEAST_L2_BYTES, problem);
    }
    return check_not_empty(task, &gemm, problem) && check_a5_size(&gemm, problem) &&
           check_a5_uses_cube(task, &gemm, problem) && check_cores(chip, 64, problem) &&
           check_memories(task, A5_UB_SIZE, &tl_cube_memories_950, problem) &&
           check_known(chip, "l2_size", chip->l2_size, 1, problem) &&
           check_known(chip, "ddr_rate", chip->ddr_rate, 1, problem) &&
           check_known(chip, "cube_freq", chip->cube_freq, 1, problem);
}

bool tl_mmv3_check(tl_task *task, tl_problem *problem) {
    return tl_check_arity(task, problem) && tl_check_shapes(task, problem) &&
           tl_check_support(task, problem) && tl_check_attrs(task, problem) &&
           check_variant(task, problem) && tl_check_port_formats(task, problem) &&
           tl_check_output_formats(task, TL_FORMAT(TL_ND), problem) &&
           tl_check_supported_dtype(task, problem) &&
           tl_check_same_dtype(task, MMV3_X2, MMV3_X1, problem) && check_y_dtype(task, problem) &&
           check_bias_dtype(task, problem) && check_rank(task, MMV3_X1, problem) &&
           check_rank(task, MMV3_X2, problem) && tl_check_nz_matrix(task, MMV3_X2, problem) &&
           check_shapes_agree(task, problem) && check_gemm(task, problem);
}
