/* From the attrs of either query to the one model that the rest works on. */
#include "matmul.h"

/* MatmulMxScale has no say in these. It stands for the default kernel with a float32 C. */
static void read_kernel(const tl_task *task, matmul *mm) {
    if (matmul_is_scale_query(task)) {
        mm->mx = true;
        mm->c_dtype = TL_FLOAT32;
        mm->kernel = MATMUL_MDL;
        mm->bias_position = TL_MATMUL_IN_GM;
        return;
    }
    mm->mx = tl_attr_integer(task, MATMUL_MX);
    mm->c_dtype = (tl_dtype)tl_attr_integer(task, MATMUL_C_DTYPE);
    mm->kernel = (matmul_template)tl_attr_integer(task, MATMUL_TEMPLATE);
    mm->bias_position = (tl_matmul_position)tl_attr_integer(task, MATMUL_BIAS_POSITION);
    mm->quant_vector = tl_attr_integer(task, MATMUL_QUANT_VECTOR);
    mm->outer_product = tl_attr_integer(task, MATMUL_SCHEDULE) == MATMUL_OUTER_PRODUCT;
    mm->order = (tl_matmul_order)matmul_attr_or_zero(task, MATMUL_ITERATE_ORDER);
}

static matmul_operand read_operand(const tl_task *task, const matmul *mm, int side) {
    int64_t extent = tl_attr_integer(task, MATMUL_SINGLE_M + side);
    int64_t base = tl_attr_integer(task, MATMUL_BASE_M + side);
    bool transposed = tl_attr_integer(task, MATMUL_A_TRANSPOSED + side);
    bool paired = mm->order == (side == MATMUL_A ? TL_MATMUL_ORDER_N : TL_MATMUL_ORDER_M) &&
                  matmul_is_basic_template(mm);
    return (matmul_operand){
        .extent = extent,
        .base = base,
        .least_width = paired ? 2 : 1,
        .k_innermost = transposed == (side == MATMUL_B),
        .position = (tl_matmul_position)tl_attr_integer(task, MATMUL_A_POSITION + side),
        .scale_position =
            (tl_matmul_position)matmul_attr_or_zero(task, MATMUL_SCALE_A_POSITION + side),
    };
}

matmul tl_matmul_of(const tl_task *task) {
    matmul_info info = matmul_info_of(&task->info);
    matmul mm = {
        .chip = {.arch = info.arch,
                 .l1_size = info.l1_size,
                 .l0a_size = info.l0a_size,
                 .l0b_size = info.l0b_size,
                 .l0c_size = info.l0c_size},
        .shape_compiled_in = true,
        .k = tl_attr_integer(task, MATMUL_SINGLE_K),
        .base_k = tl_attr_integer(task, MATMUL_BASE_K),
        .bits = tl_dtype_bits((tl_dtype)tl_attr_integer(task, MATMUL_A_DTYPE)),
        .l1_size = tl_attr_integer(task, MATMUL_L1_SIZE),
        .scale_b_transposed = matmul_attr_or_zero(task, MATMUL_SCALE_B_TRANSPOSED),
    };
    if (tl_attr_integer(task, MATMUL_BIAS)) {
        mm.bias_bytes = tl_dtype_bits((tl_dtype)tl_attr_integer(task, MATMUL_BIAS_DTYPE)) / 8;
    }
    read_kernel(task, &mm);
    for (int side = 0; side < MATMUL_SIDES; side++) {
        mm.sides[side] = read_operand(task, &mm, side);
    }
    tl_matmul_derive_sizes(&mm);
    return mm;
}

bool tl_matmul_has_own_blocks(const tl_task *task) {
    return matmul_is_scale_query(task) || task->request.attrs[MATMUL_L1_SHAPE].kind != TL_UNSET;
}

matmul_steps tl_matmul_own_steps(const tl_task *task, const matmul *mm, int side) {
    matmul_steps steps = {.scale_width = 1, .scale_length = 1};
    if (matmul_is_scale_query(task)) {
        steps.width = tl_attr_integer(task, MATMUL_STEP_M + side);
        steps.length = tl_attr_integer(task, MATMUL_STEP_KA + side);
        steps.depth = tl_attr_integer(task, MATMUL_DEPTH_A1 + side);
    } else {
        const int64_t *shape = task->request.attrs[MATMUL_L1_SHAPE].items; /* m, n, ka, kb */
        steps.width = tl_ceil_div(shape[side], mm->sides[side].base);
        steps.length = tl_ceil_div(shape[MATMUL_SIDES + side], mm->base_k);
        steps.depth = 2 * matmul_block_tiles(&steps);
    }
    return steps;
}
