#include "cube.h"

#include "core/planners/matmul/matmul.h"

const tl_cube_memories tl_cube_memories_910b = {524032, 65536, 65536, 131072};
const tl_cube_memories tl_cube_memories_950 = {524288, 65536, 65536, 262144};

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

bool tl_check_same_k(const tl_task *task, bool x1_transposed, bool x2_transposed,
                     tl_problem *problem) {
    const tl_tensor *x1 = &task->request.inputs[0];
    tl_matrix x2 = tl_matrix_of(&task->request.inputs[1]);
    int64_t k = x1->shape[x1_transposed ? 0 : 1];
    int64_t x2_k = x2_transposed ? x2.columns : x2.rows;
    return k == x2_k ||
           TL_REFUSE(problem, &tl_shape_mismatch, tl_at_input(1, "shape"),
                     "x1 {} has K = {}, but x2 [{},{}] has K = {}, as transpose_x2 is {}{}", x1, k,
                     x2.rows, x2.columns, x2_k, x2_transposed ? "true" : "false",
                     k == x2.rows || k == x2.columns ? "; the opposite would make them agree" : "");
}

bool tl_check_output_count(int64_t m, int64_t n, int64_t k, tl_problem *problem) {
    return !tl_matmul_has_too_many_outputs(m, n, k) ||
           TL_REFUSE(problem, &tl_shape_too_large, tl_at_input(m > n ? 0 : 1, "shape"),
                     "M and N are {} and {}, but with K = {} their product must be at most {}, "
                     "where each counts as at least 4096",
                     m, n, k, tl_matmul_most_outputs(k));
}

bool tl_check_assumed_size(const char *key, int64_t size, int64_t assumed, const tl_rule *rule,
                           tl_problem *problem) {
    return size == assumed ||
           TL_REFUSE(problem, rule, tl_at_key("platform", key),
                     "{} is {}, but only {} is covered: the vendor's code is open, but its "
                     "thresholds assume that size",
                     key, size, assumed);
}

bool tl_check_cube_memories(const tl_task *task, const tl_cube_memories *assumed,
                            const tl_rule *rule, tl_problem *problem) {
    const tl_platform *chip = &task->request.target->platform;
    return tl_check_assumed_size("l1_size", chip->l1_size, assumed->l1_size, rule, problem) &&
           tl_check_assumed_size("l0a_size", chip->l0a_size, assumed->l0a_size, rule, problem) &&
           tl_check_assumed_size("l0b_size", chip->l0b_size, assumed->l0b_size, rule, problem) &&
           tl_check_assumed_size("l0c_size", chip->l0c_size, assumed->l0c_size, rule, problem);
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

void tl_cube_name_turns(const tl_grid *grid, tl_seat seat, int64_t turns, tl_text *part) {
    tl_name_turns(part, "block", seat, turns);
    TL_PRINT(part, "{} out of {} of {} by {}", turns > 1 ? "," : "",
             tl_show_count(tl_block_count(grid), "block"), grid->rows.piece, grid->columns.piece);
}
