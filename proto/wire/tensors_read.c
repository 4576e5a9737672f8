/* A request's inputs and outputs. */
#include "core/base/nearest.h"
#include "core/base/tensor.h"
#include "proto/json/json_read.h"
#include "proto/wire/call.h"
#include "proto/wire/spelling.h"

enum { SHAPE, DTYPE, FORMAT, CONST_VALUE, ORI_SHAPE, IS_VIEW, STRIDE, KEY_COUNT };
static const char *const KEYS[] = {"shape",     "dtype",   "format", "const_value",
                                   "ori_shape", "is_view", "stride", NULL};

/* The port of a tensor that is one too many. */
static const tl_port NO_PORT = {0};

static bool read_dtype_and_format(const cJSON *dtype, const cJSON *format, tl_place place,
                                  tl_tensor *tensor, tl_problem *problem) {
    if (!cJSON_IsString(dtype)) {
        return tl_refuse_type(dtype, tl_place_in(place, "dtype"), "a name such as \"float16\"",
                              problem);
    }
    tensor->dtype = tl_dtype_by_spelling(dtype->valuestring);
    tensor->other_dtype = tensor->dtype == TL_OTHER_DTYPE ? dtype->valuestring : NULL;
    if (format == NULL) {
        return true;
    }
    if (!cJSON_IsString(format)) {
        return tl_refuse_type(format, tl_place_in(place, "format"), "a name such as \"ND\"",
                              problem);
    }
    tensor->format = tl_format_by_spelling(format->valuestring);
    tensor->other_format = tensor->format == TL_OTHER_FORMAT ? format->valuestring : NULL;
    return true;
}

/* Unknown keys are ignored, so "Format" would get the plan for the default format. */
static bool check_letter_case(const cJSON *member, tl_place place, tl_problem *problem) {
    for (int i = 0; i < KEY_COUNT; i++) {
        if (tl_same_name(KEYS[i], member->string) && strcmp(KEYS[i], member->string) != 0) {
            return TL_REFUSE(problem, &tl_bad_request, tl_place_in(place, member->string),
                             "a tensor has the key {}, but it must be in lower case: \"{}\"",
                             tl_show_quoted(member->string), KEYS[i]);
        }
    }
    return true;
}

/* Any number of integers, into memory of the call's. */
static bool read_long_list(const cJSON *list, tl_place place, tl_call *call, const int64_t **items,
                           int *count, tl_problem *problem) {
    int room = cJSON_GetArraySize(list);
    int64_t *memory = tl_allocate_for_call(call, (size_t)room * sizeof *memory, problem);
    *items = memory;
    return memory != NULL && tl_read_integers(list, place, memory, room, count, problem);
}

static bool read_constant(const cJSON *list, tl_place place, tl_call *call, tl_tensor *tensor,
                          tl_problem *problem) {
    tensor->const_given = true;
    return cJSON_GetArraySize(list) > TL_MAX_RANK
               ? read_long_list(list, place, call, &tensor->long_const, &tensor->const_count,
                                problem)
               : tl_read_integers(list, place, tensor->const_value, TL_MAX_RANK,
                                  &tensor->const_count, problem);
}

static bool read_view(const cJSON *const *members, tl_place place, tl_call *call, tl_tensor *tensor,
                      tl_problem *problem) {
    if (!cJSON_IsBool(members[IS_VIEW])) {
        return tl_refuse_type(members[IS_VIEW], tl_place_in(place, "is_view"), "true or false",
                              problem);
    }
    tensor->is_view = cJSON_IsTrue(members[IS_VIEW]);
    return !tensor->is_view || members[STRIDE] == NULL ||
           read_long_list(members[STRIDE], tl_place_in(place, "stride"), call, &tensor->stride,
                          &tensor->stride_count, problem);
}

/* Compilers send these keys for every tensor, so each is read only where the port asks for it. */
static bool read_extras(const cJSON *const *members, tl_place place, const tl_port *port,
                        tl_call *call, tl_tensor *tensor, tl_problem *problem) {
    return (!port->constant || members[CONST_VALUE] == NULL ||
            read_constant(members[CONST_VALUE], tl_place_in(place, "const_value"), call, tensor,
                          problem)) &&
           (!port->reads_ori_shape || members[ORI_SHAPE] == NULL ||
            read_long_list(members[ORI_SHAPE], tl_place_in(place, "ori_shape"), call,
                           &tensor->ori_shape, &tensor->ori_rank, problem)) &&
           (!port->reads_view || members[IS_VIEW] == NULL ||
            read_view(members, place, call, tensor, problem));
}

static bool read_tensor(const cJSON *value, tl_place place, const tl_port *port, tl_call *call,
                        tl_tensor *tensor, tl_problem *problem) {
    const cJSON *members[KEY_COUNT];
    *tensor = (tl_tensor){.dtype = TL_ABSENT};
    if (cJSON_IsNull(value)) {
        return true;
    }
    if (!tl_read_members(value, place, KEYS, TL_IGNORE_OTHERS, members, problem)) {
        return false;
    }
    for (const cJSON *member = value->child; member != NULL; member = member->next) {
        bool is_read =
            member == members[SHAPE] || member == members[DTYPE] || member == members[FORMAT];
        if (!is_read && !check_letter_case(member, place, problem)) {
            return false;
        }
    }
    return tl_read_integers(members[SHAPE], tl_place_in(place, "shape"), tensor->shape, TL_MAX_RANK,
                            &tensor->rank, problem) &&
           read_dtype_and_format(members[DTYPE], members[FORMAT], place, tensor, problem) &&
           read_extras(members, place, port, call, tensor, problem);
}

/* A tensor, null, or a list of tensors. An empty list is an absent tensor. */
static bool read_entry(const cJSON *value, tl_place place, const tl_port *port, tl_call *call,
                       tl_tensor *entry, tl_problem *problem) {
    if (!cJSON_IsArray(value)) {
        return read_tensor(value, place, port, call, entry, problem);
    }
    *entry = (tl_tensor){.member_count = cJSON_GetArraySize(value)};
    if (entry->member_count > TL_MAX_LIST_TENSORS) {
        return TL_REFUSE(problem, &tl_bad_arity, place,
                         "a list has {} tensors; at most {} are accepted", entry->member_count,
                         TL_MAX_LIST_TENSORS);
    }
    tl_tensor *members =
        tl_allocate_for_call(call, (size_t)entry->member_count * sizeof *members, problem);
    entry->members = members;
    place.tensor = 0;
    for (const cJSON *item = value->child; members != NULL && item != NULL; item = item->next) {
        if (!read_tensor(item, place, port, call, &members[place.tensor], problem)) {
            return false;
        }
        place.tensor++;
    }
    return members != NULL;
}

/* The inputs or the outputs, as a list fills them. */
typedef struct {
    const char *member;
    const tl_port *ports;
    int port_count;
    tl_tensor *slots;
    int room;
    int *count;
} destination;

static bool read_by_position(const cJSON *list, const destination *to, tl_call *call,
                             tl_problem *problem) {
    for (const cJSON *item = list->child; item != NULL; item = item->next) {
        int index = (*to->count)++;
        const tl_port *port = index < to->port_count ? &to->ports[index] : &NO_PORT;
        if (index < to->room && !read_entry(item, tl_at_entry(to->member, index, NULL), port, call,
                                            &to->slots[index], problem)) {
            return false;
        }
    }
    return true;
}

static bool refuse_input_name(const tl_op *op, const char *sent, tl_problem *problem) {
    TL_REFUSE(problem, &tl_bad_request, tl_at_key("inputs", sent),
              "{} has no input {}; it takes {}", op->name, tl_show_quoted(sent),
              op->input_count == 0 ? "none" : "");
    tl_list_accepted(TL_NAMES_IN(op->inputs, op->input_count), TL_LIST_PLAIN, sent, problem);
    return false;
}

static bool read_by_name(const cJSON *object, tl_call *call, tl_problem *problem) {
    tl_request *request = &call->task.request;
    const tl_op *op = request->op;
    uint64_t seen = 0;
    call->inputs_by_name = true;
    for (; request->input_count < op->input_count; request->input_count++) {
        request->inputs[request->input_count] = (tl_tensor){.dtype = TL_ABSENT};
    }
    for (const cJSON *member = object->child; member != NULL; member = member->next) {
        int index = tl_find_input(op, member->string);
        if (index < 0) {
            return refuse_input_name(op, member->string, problem);
        }
        tl_place place = tl_at_input(index, NULL);
        place.name = op->inputs[index].name;
        if (seen >> index & 1) {
            return tl_refuse_repeat(place, member->string, problem);
        }
        seen |= UINT64_C(1) << index;
        if (!read_entry(member, place, &op->inputs[index], call, &request->inputs[index],
                        problem)) {
            return false;
        }
    }
    return true;
}

bool tl_read_inputs(const cJSON *value, tl_call *call, tl_problem *problem) {
    tl_request *request = &call->task.request;
    const tl_op *op = request->op;
    if (value == NULL || !(cJSON_IsArray(value) || cJSON_IsObject(value))) {
        return (value == NULL && op->input_count == 0) ||
               tl_refuse_type(value, tl_at("inputs"),
                              "a list of tensors, or an object of tensors by name", problem);
    }
    destination inputs = {"inputs",        op->inputs,     op->input_count,
                          request->inputs, TL_MAX_TENSORS, &request->input_count};
    return cJSON_IsObject(value) ? read_by_name(value, call, problem)
                                 : read_by_position(value, &inputs, call, problem);
}

bool tl_read_outputs(const cJSON *value, tl_call *call, tl_problem *problem) {
    tl_request *request = &call->task.request;
    const tl_op *op = request->op;
    request->outputs_given = value != NULL;
    if (value == NULL) {
        return true;
    }
    destination outputs = {"outputs",        op->outputs,    op->output_count,
                           request->outputs, TL_MAX_OUTPUTS, &request->output_count};
    return cJSON_IsArray(value)
               ? read_by_position(value, &outputs, call, problem)
               : tl_refuse_type(value, tl_at("outputs"), "a list of tensors", problem);
}
