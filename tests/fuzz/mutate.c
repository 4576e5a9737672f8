/*
 * Changes a request as its operator's schema allows, where changing bytes would only break the
 * JSON. It knows no operator. Most changes keep equal things equal, such as a dim that two tensors
 * share, since that is how a request gets past the checks and into the planner.
 */
#include "core/kit/op.h"
#include "proto/json/json_parse.h"
#include "proto/json/json_read.h"
#include "proto/wire/request_write.h"
#include "support.h"

static uint64_t random_state;

/* SplitMix64. */
static int64_t below(int64_t bound) {
    uint64_t bits = random_state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
    return (int64_t)((bits ^ (bits >> 31)) % (uint64_t)bound);
}

static bool one_in(int64_t cases) {
    return below(cases) == 0;
}

/* Planners go wrong at small sizes, around powers of two, and next to where they last were. */
static int64_t size_after(int64_t old) {
    int64_t power = INT64_C(1) << below(one_in(3) ? 54 : 18);
    old = tl_min(tl_max(old, 0), TL_MAX_SIZE);
    const int64_t sizes[] = {below(10), power,   power + below(3) - 1, 1 + below(power),
                             old * 2,   old / 2, old + below(65) - 32, 16 * below(64)};
    return sizes[below(TL_COUNT(sizes))];
}

static int kept(int count, int room) {
    return count < room ? count : room;
}

static int tensor_count(const tl_request *request) {
    return request->input_count + request->output_count;
}

static tl_tensor *tensor_at(tl_request *request, int64_t index) {
    return index < request->input_count ? &request->inputs[index]
                                        : &request->outputs[index - request->input_count];
}

/* Changes `tensor` as `old` was changed into `model`, as far as it was like `old`. */
static void follow(tl_tensor *tensor, const tl_tensor *old, const tl_tensor *model) {
    if (!tl_is_present(tensor)) {
        return;
    }
    tensor->dtype = tensor->dtype == old->dtype ? model->dtype : tensor->dtype;
    tensor->format = tensor->format == old->format ? model->format : tensor->format;
    if (tl_same_shape(tensor, old)) {
        tensor->rank = model->rank;
        memcpy(tensor->shape, model->shape, sizeof tensor->shape);
        return;
    }
    for (int axis = 0; old->rank == model->rank && axis < old->rank; axis++) {
        for (int own = 0; old->shape[axis] != model->shape[axis] && own < tensor->rank; own++) {
            if (tensor->shape[own] == old->shape[axis]) {
                tensor->shape[own] = model->shape[axis];
            }
        }
    }
}

static void change_rank(tl_tensor *tensor) {
    int rank = tensor->rank;
    if (rank == TL_MAX_RANK || (rank > 0 && one_in(2))) {
        int64_t *dropped = &tensor->shape[below(rank)];
        memmove(dropped, dropped + 1, (size_t)(&tensor->shape[--tensor->rank] - dropped) * 8);
    } else {
        int64_t *added = &tensor->shape[below(rank + 1)];
        memmove(added + 1, added, (size_t)(&tensor->shape[tensor->rank++] - added) * 8);
        *added = size_after(1);
    }
}

/* A constant becomes an order of the first input's axes, as a permutation is. */
static void shuffle_constants(tl_request *request) {
    for (int i = 0; i < kept(request->input_count, request->op->input_count); i++) {
        tl_tensor *tensor = &request->inputs[i];
        if (!request->op->inputs[i].constant) {
            continue;
        }
        tensor->rank = 1;
        tensor->long_const = NULL;
        tensor->shape[0] = tensor->const_count = request->inputs[0].rank;
        for (int axis = 0; axis < tensor->const_count; axis++) {
            int64_t other = below(axis + 1);
            tensor->const_value[axis] = tensor->const_value[other];
            tensor->const_value[other] = one_in(64) ? below(20) - 10 : axis;
        }
    }
}

/* One value of a constant, such as an axis or a sequence's length. */
static void change_constant(tl_request *request) {
    for (int i = 0; i < kept(request->input_count, request->op->input_count); i++) {
        tl_tensor *tensor = &request->inputs[i];
        if (tensor->const_count > 0 && tensor->long_const == NULL && one_in(2)) {
            int64_t *value = &tensor->const_value[below(kept(tensor->const_count, TL_MAX_RANK))];
            *value = one_in(8) ? -size_after(*value) : size_after(*value);
        }
    }
}

static void change_tensor(tl_request *request) {
    if (tensor_count(request) == 0) {
        return;
    }
    tl_tensor *tensor = tensor_at(request, one_in(2) ? 0 : below(tensor_count(request)));
    const tl_tensor old = *tensor;
    tensor->ori_shape = one_in(8) ? tensor->ori_shape : NULL; /* it then follows from the shape */
    if (one_in(6)) {
        tensor->dtype = (tl_dtype)below(one_in(2) ? TL_DOUBLE : TL_OTHER_DTYPE + 1);
    } else if (one_in(24)) {
        tensor->format = (tl_format)below(TL_OTHER_FORMAT + 1);
    } else if (tensor->rank == 0 || one_in(6)) {
        change_rank(tensor);
    } else {
        int64_t *dim = &tensor->shape[below(tensor->rank)];
        *dim = size_after(*dim);
    }
    bool alone = one_in(5);
    for (int i = 0; !alone && i < tensor_count(request); i++) {
        if (tensor_at(request, i) != tensor) {
            follow(tensor_at(request, i), &old, tensor);
        }
    }
    if (tensor->rank != old.rank) {
        shuffle_constants(request);
    }
}

static void change_input_count(tl_request *request) {
    int count = request->input_count;
    if (count == TL_MAX_TENSORS || (count > 0 && one_in(2))) {
        request->input_count--;
    } else {
        request->inputs[request->input_count++] = request->inputs[count == 0 ? 0 : count - 1];
    }
}

/* Gives the outputs that would be inferred, for later changes to work on; or takes them away. */
static void toggle_outputs(tl_request *request) {
    tl_task task;
    tl_problem problem;
    request->outputs_given = request->output_count == 0 && tl_check(request, &task, &problem);
    request->output_count = request->outputs_given ? task.request.output_count : 0;
    for (int i = 0; i < request->output_count; i++) {
        request->outputs[i] = task.request.outputs[i];
    }
}

static int64_t number_for(const tl_attr *attr, int64_t old) {
    int64_t number = one_in(4) ? below(18) - 9 : size_after(old);
    return one_in(16) ? number : tl_min(tl_max(number, attr->min), attr->max);
}

static tl_value value_for(const tl_attr *attr, tl_value old) {
    if (attr->choices != NULL) {
        int count = 1;
        while (attr->choices[count].name != NULL) {
            count++;
        }
        return tl_choice_value(attr, attr->choices[below(count)].number);
    }
    if (attr->type == TL_INTEGERS || attr->type == TL_BOOLEANS) {
        int most = kept(attr->max_count, TL_MAX_ATTR_ITEMS + 1);
        old = old.kind == attr->type ? old : (tl_value){.kind = attr->type, .items = {0}};
        old.count = attr->min_count + (int)below(most - attr->min_count + 1);
        int64_t *item = &old.items[below(kept(most, TL_MAX_ATTR_ITEMS))];
        *item = attr->type == TL_BOOLEANS ? below(2) : number_for(attr, *item);
        return old;
    }
    if (attr->type == TL_REAL) {
        return tl_real((double)size_after(1) / (double)(INT64_C(1) << below(60)));
    }
    bool was_size = old.kind == TL_REAL && old.real >= 0 && old.real < (double)TL_MAX_SIZE;
    return attr->type == TL_BOOLEAN
               ? tl_boolean(one_in(2))
               : tl_integer(number_for(attr, was_size ? (int64_t)old.real : 1));
}

static void change_attr(tl_request *request) {
    const tl_op *op = request->op;
    if (op->attr_count == 0) {
        shuffle_constants(request);
        return;
    }
    int64_t index = below(op->attr_count);
    tl_value *value = &request->attrs[index];
    *value = one_in(8) ? (tl_value){0} : value_for(&op->attrs[index], *value);
}

static void change_chip(tl_request *request) {
    int count = 1;
    while (tl_platform_at(count) != NULL) {
        count++;
    }
    tl_compile_info info;
    do {
        request->target = tl_chip_at(plain_context()->catalog, (int)below(count));
    } while (!tl_derive_info(request->target, request->op, &info) && !one_in(32));
}

static void override_chip(tl_request *request) {
    static tl_target overridden;
    if (request->target == NULL) {
        return;
    }
    const tl_platform_key *key = tl_platform_keys;
    while (key[1].name != NULL && !one_in(3)) {
        key++;
    }
    tl_platform platform = request->target->platform;
    int64_t value =
        tl_min(tl_max(size_after(tl_platform_value(&platform, key)), key->min), key->max);
    tl_problem problem;
    bool accepted =
        tl_override(&platform, key->name, tl_round_down(value, key->multiple), &problem);
    assert(accepted);
    tl_prepare(&platform, &overridden);
    request->target = &overridden;
}

static tl_request random_example(void) {
    int count = 1;
    while (tl_op_at(count) != NULL) {
        count++;
    }
    const tl_op *op = tl_op_at((int)below(count));
    tl_request request = *op->example;
    request.op = op;
    change_chip(&request);
    return request;
}

/* A request's counts may exceed its arrays, but the changes above work within them. */
static void cut_to_room(tl_request *request) {
    request->input_count = kept(request->input_count, TL_MAX_TENSORS);
    request->output_count = kept(request->output_count, TL_MAX_OUTPUTS);
    tl_unwrap_lists(request->inputs, request->input_count);
    tl_unwrap_lists(request->outputs, request->output_count);
    for (int i = 0; i < tensor_count(request); i++) {
        tensor_at(request, i)->rank = kept(tensor_at(request, i)->rank, TL_MAX_RANK);
    }
}

static bool read_unchecked(const cJSON *root, tl_call *call) {
    static const char *const KEYS[] = {TL_REQUEST_KEYS, NULL};
    const cJSON *members[TL_REQUEST_KEY_COUNT];
    tl_problem problem = {0};
    return tl_read_members(root, tl_at(NULL), KEYS, TL_REFUSE_OTHERS, members, &problem) &&
           tl_read_op_and_chip(members, plain_context(), call, &problem) &&
           tl_read_arguments(members, call, &problem);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    /* A change that stands several times is that much more likely. */
    static void (*const CHANGES[])(tl_request *) = {
        change_tensor,   change_tensor,   change_tensor,      change_tensor,  change_tensor,
        change_tensor,   change_attr,     change_attr,        change_attr,    change_chip,
        override_chip,   override_chip,   change_input_count, toggle_outputs, shuffle_constants,
        change_constant, change_constant,
    };
    random_state = seed;
    tl_span body = copy_text(data, size);
    cJSON *root = tl_json_parse(body, &(tl_problem){0});
    tl_call call;
    tl_begin_call(&call);
    if (root == NULL || !read_unchecked(root, &call) || one_in(256)) {
        call.task.request = random_example();
    }
    cut_to_room(&call.task.request);
    do {
        CHANGES[below(TL_COUNT(CHANGES))](&call.task.request);
    } while (one_in(3));

    tl_buffer out = {0};
    tl_write_request(&out, &call.task.request);
    if (out.size <= room) {
        size = out.size;
        memcpy(data, out.data, size);
    }
    tl_free_buffer(&out);
    tl_end_call(&call);
    tl_json_release(root);
    free_text(body);
    return size;
}
