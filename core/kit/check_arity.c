/* Which tensors a request has. */
#include "core/kit/check.h"
#include "core/kit/side.h"
#include <string.h>

static void add_port_names(const tl_task *task, const tl_side *tensors, tl_problem *problem) {
    TL_ADD_DETAIL(problem, ", but {} takes {}", task->request.op->name,
                  tensors->port_count == 0 ? "none" : "");
    for (int i = 0; i < tensors->port_count; i++) {
        TL_ADD_DETAIL(problem, "{}{}{}", i == 0 ? "" : ", ", tensors->ports[i].name,
                      tensors->ports[i].optional ? " (optional)" : "");
    }
}

static bool check_count(const tl_task *task, const tl_side *tensors, tl_problem *problem) {
    int required = tensors->port_count;
    while (required > tensors->count && required > 0 && tensors->ports[required - 1].optional) {
        required--;
    }
    if (tensors->count < required || tensors->count > tensors->port_count) {
        TL_REFUSE(problem, &tl_bad_arity, tl_at(tensors->member), "{} has {}", tensors->member,
                  tl_show_count(tensors->count, "tensor"));
        add_port_names(task, tensors, problem);
        return false;
    }
    return true;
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

TL_COLD static bool check_unusual(tl_task *task, tl_side tensors, tl_tensor *slot,
                                  tl_problem *problem) {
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

static inline bool is_usual(const tl_tensor *tensor, const tl_port *port) {
    if (tensor->member_count != 0 || !tl_is_present(tensor)) {
        return tensor->member_count == 0 && port->optional;
    }
    return is_modest(tensor->shape, tensor->rank) &&
           (tensor->ori_shape == NULL || is_modest(tensor->ori_shape, tensor->ori_rank));
}

/* One pass, which also tells the later checks whether they have anything to look for. */
static inline bool check_side(tl_task *task, tl_side tensors, tl_tensor *slots,
                              tl_problem *problem) {
    if (tensors.count != tensors.port_count && !check_count(task, &tensors, problem)) {
        return false;
    }
    for (int i = 0; i < tensors.count; i++) {
        if (!is_usual(&slots[i], &tensors.ports[i]) &&
            !check_unusual(task, tensors, &slots[i], problem)) {
            return false;
        }
    }
    for (int i = tensors.count; i < tensors.port_count; i++) {
        slots[i] = (tl_tensor){.dtype = TL_ABSENT};
    }
    return true;
}

bool tl_check_arity(tl_task *task, tl_problem *problem) {
    tl_request *request = &task->request;
    task->is_modest = true;
    return check_side(task, tl_inputs_of(task), request->inputs, problem) &&
           (!request->outputs_given ||
            check_side(task, tl_outputs_of(task), request->outputs, problem));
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
