/* The rules about the shapes of a request's tensors. */
#include "core/kit/check.h"
#include "core/kit/side.h"
#include <string.h>

/* One shape of a request: a tensor's, a list member's, or an ori_shape. */
typedef struct {
    const tl_tensor *tensor;
    const char *name;
    tl_place place;
    int limit_bits; /* of its count of elements; 0 for the usual limit on its bytes */
} named_shape;

typedef bool shape_rule(const named_shape *shape, tl_problem *problem);

static bool check_rank(const named_shape *shape, tl_problem *problem) {
    int rank = shape->tensor->rank;
    return (rank >= 0 && rank <= TL_MAX_RANK) ||
           TL_REFUSE(problem, &tl_rank_too_large, shape->place,
                     "{} has {} dims; at most {} are accepted", shape->name, rank, TL_MAX_RANK);
}

static bool check_known(const named_shape *shape, tl_problem *problem) {
    for (int axis = 0; axis < shape->tensor->rank; axis++) {
        if (shape->tensor->shape[axis] < 0) {
            return TL_REFUSE(problem, &tl_unknown_shape, shape->place,
                             "dim {} of {} {} is negative, but a plan needs every dim known; "
                             "/v1/sweep gives the plans for a range of a dynamic dim",
                             axis, shape->name, shape->tensor);
        }
    }
    return true;
}

/* A zero dim counts as 1, because planners multiply the other dims too. */
static bool fits_limit(const tl_tensor *tensor) {
    int64_t bits = tl_dtype_bits(tensor->dtype);
    for (int axis = 0; axis < tensor->rank; axis++) {
        int64_t dim = tl_max(tensor->shape[axis], 1);
        /* The estimate rules out overflow; the exact product decides. */
        if (dim > TL_MAX_SIZE || (double)bits * (double)dim > 0x1p62) {
            return false;
        }
        bits *= dim;
    }
    return bits <= TL_MAX_SIZE * 8;
}

bool tl_check_size(const tl_tensor *tensor, const char *name, tl_place place, tl_problem *problem) {
    return fits_limit(tensor) ||
           TL_REFUSE(problem, &tl_shape_too_large, place,
                     "{} is {} {}; its size in bytes, and each dim, must be at most 2^53 - 1 ({})",
                     name, tl_show_dtype(tensor), tensor, TL_MAX_SIZE);
}

static bool has_fewer_elements(const tl_tensor *tensor, int64_t limit) {
    int64_t room = limit - 1;
    for (int axis = 0; axis < tensor->rank; axis++) {
        room /= tl_max(tensor->shape[axis], 1);
    }
    return room > 0;
}

static bool check_size(const named_shape *shape, tl_problem *problem) {
    if (shape->limit_bits == 0) {
        return tl_check_size(shape->tensor, shape->name, shape->place, problem);
    }
    return has_fewer_elements(shape->tensor, INT64_C(1) << shape->limit_bits) ||
           TL_REFUSE(problem, &tl_shape_too_large, shape->place,
                     "{} is {}, but it must have fewer than 2^{} elements", shape->name,
                     shape->tensor, shape->limit_bits);
}

static bool check_ori_shape(named_shape shape, shape_rule *rule, tl_problem *problem) {
    tl_tensor logical = {.rank = shape.tensor->ori_rank};
    for (int axis = 0; axis < tl_min(logical.rank, TL_MAX_RANK); axis++) {
        logical.shape[axis] = shape.tensor->ori_shape[axis];
    }
    shape.tensor = &logical;
    shape.place.key = "ori_shape";
    return rule(&shape, problem);
}

static bool check_port(const tl_side *tensors, int index, tl_shape_demands demands,
                       shape_rule *rule, tl_problem *problem) {
    const tl_tensor *slot = &tensors->at[index];
    named_shape shape = {slot, tensors->ports[index].name, tl_place_on(tensors, index, "shape"),
                         demands.limit_bits};
    for (int member = 0; member < tl_max(slot->member_count, tl_is_present(slot)); member++) {
        if (slot->member_count > 0) {
            shape.tensor = &slot->members[member];
            shape.place.tensor = member;
        }
        bool has_ori_shape = demands.ori_shapes && shape.tensor->ori_shape != NULL;
        if (!rule(&shape, problem) || (has_ori_shape && !check_ori_shape(shape, rule, problem))) {
            return false;
        }
    }
    return true;
}

/* Every tensor meets one rule before any meets the next. */
bool tl_check_each_shape(const tl_task *task, tl_shape_demands demands, tl_problem *problem) {
    static shape_rule *const RULES[] = {check_rank, check_known, check_size};
    const tl_side sides[] = {tl_inputs_of(task), tl_outputs_of(task)};
    for (int rule = 0; rule < TL_COUNT(RULES) - !demands.sizes; rule++) {
        for (const tl_side *side = sides; side <= sides + demands.outputs; side++) {
            for (int i = 0; i < side->count; i++) {
                if (!check_port(side, i, demands, RULES[rule], problem)) {
                    return false;
                }
            }
        }
    }
    return true;
}

void tl_refuse_input_shape(const tl_task *task, int input, const tl_tensor *wanted,
                           const char *form, tl_problem *problem) {
    const tl_tensor *tensor = &task->request.inputs[input];
    TL_REFUSE(problem, &tl_shape_mismatch, tl_at_input(input, "shape"),
              "{} is {}, but it must be {}, which here is {}", task->request.op->inputs[input].name,
              tensor, form, wanted);
}

void tl_refuse_scalar(const tl_task *task, int input, tl_problem *problem) {
    TL_REFUSE(problem, &tl_scalar_input, tl_at_input(input, "shape"),
              "{} has the shape [], but it needs at least one dim",
              task->request.op->inputs[input].name);
}
