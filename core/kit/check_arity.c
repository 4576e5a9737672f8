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

static bool check_presence(const tl_task *task, const tl_side *tensors, tl_problem *problem) {
    for (int i = 0; i < tensors->count; i++) {
        if (tensors->at[i].member_count > 0 && !check_list(task, tensors, i, problem)) {
            return false;
        }
        if (!tl_is_present(&tensors->at[i]) && !tensors->ports[i].optional) {
            return TL_REFUSE(problem, &tl_bad_arity, tl_place_on(tensors, i, NULL),
                             "{} is null, but {} needs a tensor there", tensors->ports[i].name,
                             task->request.op->name);
        }
    }
    return true;
}

static bool check_side(const tl_task *task, tl_side tensors, tl_tensor *slots,
                       tl_problem *problem) {
    if (!check_count(task, &tensors, problem)) {
        return false;
    }
    tl_unwrap_lists(slots, tensors.count);
    for (int i = tensors.count; i < tensors.port_count; i++) {
        slots[i] = (tl_tensor){.dtype = TL_ABSENT};
    }
    return check_presence(task, &tensors, problem);
}

bool tl_check_arity(tl_task *task, tl_problem *problem) {
    tl_request *request = &task->request;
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
