/* Which tensors a request has. */
#include "core/kit/check.h"
#include "core/kit/side.h"
#include <string.h>

typedef tl_side side_getter(const tl_task *task); /* so that only the rare path builds a tl_side */

TL_COLD static bool refuse_count(const tl_task *task, side_getter *side_of, tl_problem *problem) {
    tl_side tensors = side_of(task);
    TL_REFUSE(problem, &tl_bad_arity, tl_at(tensors.member), "{} has {}, but {} takes {}",
              tensors.member, tl_show_count(tensors.count, "tensor"), task->request.op->name,
              tensors.port_count == 0 ? "none" : "");
    for (int i = 0; i < tensors.port_count; i++) {
        TL_ADD_DETAIL(problem, "{}{}{}", i == 0 ? "" : ", ", tensors.ports[i].name,
                      tensors.ports[i].optional ? " (optional)" : "");
    }
    return false;
}

static bool check_list(const tl_task *task, const tl_side *tensors, int index,
                       tl_problem *problem) {
    const tl_tensor *list = &tensors->at[index];
    const char *name = tensors->ports[index].name;
    if (!tensors->ports[index].list) {
        return TL_REFUSE(problem, &tl_bad_arity, tl_place_on(tensors, index, NULL),
                         "{} is a list of {} tensors, but {} takes one there", name,
                         list->member_count, task->request.op->name);
    }
    for (int i = 0; i < list->member_count; i++) {
        if (!tl_is_present(&list->members[i])) {
            return TL_REFUSE(problem, &tl_bad_arity, tl_place_on(tensors, index, NULL),
                             "member {} of {} is null, but a list holds only tensors", i, name);
        }
    }
    return true;
}

/* From 1 to 2^31 - 1 elements, as nearly every tensor has. No shared rule refuses that. */
static inline bool is_modest(const int64_t *dims, int rank) {
    if (rank < 0 || rank > TL_MAX_RANK) {
        return false;
    }
    uint64_t elements = 1;
    for (int axis = 0; axis < rank; axis++) {
        elements *= (uint64_t)dims[axis];
        if ((((uint64_t)dims[axis] - 1) | elements) > INT32_MAX) {
            return false;
        }
    }
    return true;
}

/* False if there are too many tensors, or a port that has none needs one. */
static inline bool fill_missing(tl_side tensors, tl_tensor *slots) {
    if (tensors.count < 0 || tensors.count > tensors.port_count) {
        return false;
    }
    for (int i = tensors.count; i < tensors.port_count; i++) {
        if (!tensors.ports[i].optional) {
            return false;
        }
        tl_clear_tensor(&slots[i]);
    }
    return true;
}

TL_COLD static bool check_unusual(tl_task *task, side_getter *side_of, tl_tensor *slot,
                                  tl_problem *problem) {
    tl_side tensors = side_of(task);
    int index = (int)(slot - tensors.at);
    task->is_modest = task->is_modest && slot->member_count == 0 && !tl_is_present(slot);
    tl_unwrap_lists(slot, 1);
    if (slot->member_count > 0 && !check_list(task, &tensors, index, problem)) {
        return false;
    }
    return tl_is_present(slot) || tensors.ports[index].optional ||
           TL_REFUSE(problem, &tl_bad_arity, tl_place_on(&tensors, index, NULL),
                     "{} is null, but {} needs a tensor there", tensors.ports[index].name,
                     task->request.op->name);
}

/* Bare tasks skip the loops over formats and unread members: a net 16 instructions a tensor. */
static inline bool is_bare(const tl_tensor *tensor) {
    _Static_assert(TL_ND == 0, "a bare tensor has zero in all these members");
    uintptr_t pointers = (uintptr_t)tensor->long_const | (uintptr_t)tensor->ori_shape;
    unsigned numbers = tensor->format | tensor->const_count | tensor->member_count;
    unsigned char flags = tensor->const_given | tensor->unwritten | tensor->is_view;
    return (pointers | numbers | flags) == 0;
}

static inline bool is_usual(tl_task *task, const tl_tensor *tensor, const tl_port *port) {
    if (!is_bare(tensor)) {
        task->is_bare = false;
        if (tensor->member_count != 0 || (tl_is_present(tensor) && tensor->ori_shape != NULL &&
                                          !is_modest(tensor->ori_shape, tensor->ori_rank))) {
            return false;
        }
    }
    return tl_is_present(tensor) ? is_modest(tensor->shape, tensor->rank) : port->optional;
}

/* One pass, which also tells the later steps whether they have anything to look for. */
static inline bool check_side(tl_task *task, side_getter *side_of, tl_tensor *slots,
                              tl_problem *problem) {
    tl_side tensors = side_of(task);
    if (!fill_missing(tensors, slots)) {
        return refuse_count(task, side_of, problem);
    }
    for (int i = 0; i < tensors.count; i++) {
        if (!is_usual(task, &slots[i], &tensors.ports[i]) &&
            !check_unusual(task, side_of, &slots[i], problem)) {
            return false;
        }
    }
    return true;
}

bool tl_check_arity(tl_task *task, tl_problem *problem) {
    tl_request *request = &task->request;
    task->is_modest = task->is_bare = true;
    return check_side(task, tl_inputs_of, request->inputs, problem) &&
           (!request->outputs_given || check_side(task, tl_outputs_of, request->outputs, problem));
}

int tl_find_input(const tl_op *op, const char *name) {
    for (int i = 0; i < op->input_count; i++) {
        if (strcmp(op->inputs[i].name, name) == 0) {
            return i;
        }
    }
    return -1;
}

bool tl_set_input(tl_request *request, const char *name, tl_tensor tensor) {
    int index = request->op == NULL ? -1 : tl_find_input(request->op, name);
    if (index < 0) {
        return false;
    }
    while (request->input_count <= index) {
        request->inputs[request->input_count++] = (tl_tensor){.dtype = TL_ABSENT};
    }
    request->inputs[index] = tensor;
    return true;
}
