#include "core/kit/dst_type.h"

const tl_choice tl_dst_types[] = {
    {"int8", 2}, {"int4", 29}, {"hifloat8", 34}, {"float8_e5m2", 35}, {"float8_e4m3fn", 36}, {0},
};

tl_dtype tl_dst_dtype(const tl_task *task, int attr) {
    static const tl_dtype DTYPES[] = {TL_INT8, TL_INT4, TL_HIFLOAT8, TL_FLOAT8_E5M2,
                                      TL_FLOAT8_E4M3FN};
    int row = 0;
    while (row < TL_COUNT(DTYPES) - 1 && tl_dst_types[row].number != tl_attr_integer(task, attr)) {
        row++;
    }
    return DTYPES[row];
}

bool tl_check_dst_type(const tl_task *task, int attr, tl_dtype_set accepted, tl_problem *problem) {
    tl_dtype dtype = tl_dst_dtype(task, attr);
    return (accepted & TL_DTYPE(dtype)) ||
           TL_REFUSE(problem, &tl_unsupported_dtype, tl_at_attr(task, attr),
                     "dst_type is {} ({}), but {} writes {} on family {}",
                     tl_attr_integer(task, attr), tl_dtype_name(dtype), task->request.op->name,
                     tl_show_dtypes(accepted), task->request.target->platform.family);
}

bool tl_check_int4_pairs(const tl_task *task, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[0];
    int64_t last = x->rank == 0 ? 1 : x->shape[x->rank - 1];
    return task->request.outputs[0].dtype != TL_INT4 || last % 2 == 0 ||
           TL_REFUSE(problem, &tl_int4_odd_last_dim, tl_at_input(0, "shape"),
                     "the last dim of x {} is {}, but two int4 values share a byte, so it must "
                     "be even",
                     x, last);
}
