#include "cube.h"

static bool check_fractals(const tl_tensor *tensor, const char *name, int input,
                           tl_problem *problem) {
    int64_t width = tl_fractal_width(tensor->dtype);
    return (tensor->rank == 4 && tensor->shape[2] == TL_FRACTAL_ROWS &&
            tensor->shape[3] == width) ||
           TL_REFUSE(problem, &tl_shape_mismatch, tl_at_input(input, "shape"),
                     "{} is {}, but {} in FRACTAL_NZ is stored as [columns / {}, rows / 16, 16, "
                     "{}], rounded up; [rows, columns] goes into ori_shape",
                     name, tensor, tl_show_dtype(tensor), width, width);
}

static bool check_ori_shape(const tl_tensor *tensor, const char *name, int input,
                            tl_problem *problem) {
    const int64_t *logical = tensor->ori_shape;
    tl_arg sent = tl_show_list(logical, (int)tl_min(tensor->ori_rank, TL_MAX_RANK));
    if (tensor->ori_rank != 2 || logical[0] < 0 || logical[1] < 0) {
        return TL_REFUSE(problem, &tl_shape_mismatch, tl_at_input(input, "ori_shape"),
                         "the ori_shape of {} is {}, but it must be the matrix's [rows, columns]",
                         name, sent);
    }
    int64_t stored[] = {tl_ceil_div(logical[1], tensor->shape[3]),
                        tl_ceil_div(logical[0], TL_FRACTAL_ROWS), TL_FRACTAL_ROWS,
                        tensor->shape[3]};
    return (tensor->shape[0] == stored[0] && tensor->shape[1] == stored[1]) ||
           TL_REFUSE(problem, &tl_shape_mismatch, tl_at_input(input, "shape"),
                     "{} is {}, but its ori_shape {} is stored in FRACTAL_NZ as {}", name, tensor,
                     sent, tl_show_list(stored, TL_COUNT(stored)));
}

bool tl_check_nz_matrix(tl_task *task, int input, tl_problem *problem) {
    tl_tensor *tensor = &task->request.inputs[input];
    const char *name = task->request.op->inputs[input].name;
    if (tensor->format != TL_FRACTAL_NZ) {
        return true;
    }
    if (!check_fractals(tensor, name, input, problem) ||
        (tensor->ori_shape != NULL && !check_ori_shape(tensor, name, input, problem))) {
        return false;
    }
    tl_matrix matrix = tl_matrix_of(tensor);
    if (matrix.rows % TL_FRACTAL_ROWS == 0 && matrix.columns % tensor->shape[3] == 0) {
        tensor->ori_shape = NULL;
    }
    return true;
}

tl_memory *tl_add_cube_memories(const tl_task *task, int64_t l1_size, tl_cube_tile tile,
                                tl_explanation *explanation) {
    const tl_op *op = task->request.op;
    const tl_platform *chip = &task->request.target->platform;
    tl_memory *l1 = tl_add_memory(explanation, "L1", l1_size);
    tl_add_buffer(tl_add_memory(explanation, "L0A", chip->l0a_size), op->inputs[0].name, 2,
                  tile.height * tile.depth_bytes);
    tl_add_buffer(tl_add_memory(explanation, "L0B", chip->l0b_size), op->inputs[1].name, 2,
                  tile.width * tile.depth_bytes);
    tl_add_buffer(tl_add_memory(explanation, "L0C", chip->l0c_size), op->outputs[0].name,
                  tile.l0c_copies, 4 * tile.height * tile.width);
    return l1;
}
