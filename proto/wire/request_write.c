#include "proto/wire/request_write.h"

#include "core/base/arith.h"
#include "core/base/tensor.h"
#include "proto/json/json_write.h"
#include "proto/wire/request_read.h"

/* A brief request leaves out what goes without saying: the format ND, and empty attrs. */
typedef enum { FULL, BRIEF } verbosity;

/*
 * The length to write for a count of at most `room`. The core refuses a negative count as it does
 * one that is too large, and JSON has only the latter. A wild one must not take gigabytes of text.
 */
static int written_length(int count, int room) {
    enum { MOST_FILLERS = 1000 };
    return count < 0 ? room + 1 : (int)tl_min(count, room + MOST_FILLERS);
}

/* Only the count decides the refusal of a list that is too long, so the rest are written as 1. */
static void put_counted(tl_buffer *out, const int64_t *items, int room, int count) {
    int held = (int)tl_max(tl_min(count, room), 0);
    tl_put_ints(out, items, held);
    for (int i = held; i < written_length(count, room); i++) {
        tl_json_reopen(out);
        tl_put(out, i == 0 ? "1]" : ",1]");
    }
}

/* `sent` is the user's own name for something that we have no name for. */
static void write_name(tl_buffer *out, const char *key, const char *name, const char *sent) {
    if (sent != NULL) {
        tl_json_text(out, key, sent);
    } else {
        tl_json_name(out, key, name);
    }
}

static void write_extras(tl_buffer *out, const tl_tensor *tensor) {
    /* A constant may be of any length, so fillers would pass for values that the caller left out.
     */
    if (tl_has_constant(tensor)) {
        tl_json_ints(out, "const_value", tl_constant_of(tensor), tensor->const_count);
    }
    if (tensor->ori_shape != NULL) {
        tl_json_key(out, "ori_shape");
        put_counted(out, tensor->ori_shape, TL_MAX_RANK, tensor->ori_rank);
    }
    if (tensor->is_view) {
        tl_json_bool(out, "is_view", true);
    }
    if (tensor->is_view && tensor->stride != NULL) {
        tl_json_ints(out, "stride", tensor->stride, (int)tl_max(tensor->stride_count, 0));
    }
    if (tensor->unwritten) {
        tl_json_bool(out, "written", false);
    }
}

static void write_tensor(tl_buffer *out, const tl_tensor *tensor, verbosity style) {
    if (!tl_is_present(tensor)) {
        tl_json_text(out, NULL, NULL);
        return;
    }
    tl_json_object(out, NULL);
    tl_json_key(out, "shape");
    put_counted(out, tensor->shape, TL_MAX_RANK, tensor->rank);
    write_name(out, "dtype", tl_dtype_name(tensor->dtype),
               tensor->dtype == TL_OTHER_DTYPE ? tensor->other_dtype : NULL);
    if (style == FULL || tensor->format != TL_ND) {
        write_name(out, "format", tl_format_name(tensor->format),
                   tensor->format == TL_OTHER_FORMAT ? tensor->other_format : NULL);
    }
    write_extras(out, tensor);
    tl_json_end_object(out);
}

void tl_write_tensor(tl_buffer *out, const tl_tensor *tensor) {
    write_tensor(out, tensor, FULL);
}

static void write_entry(tl_buffer *out, const tl_tensor *entry, verbosity style) {
    if (entry->member_count <= 0) {
        write_tensor(out, entry, style);
        return;
    }
    tl_json_list(out, NULL);
    for (int i = 0; i < entry->member_count; i++) {
        write_tensor(out, &entry->members[i], style);
    }
    tl_json_end_list(out);
}

static void write_entries(tl_buffer *out, const char *key, const tl_tensor *entries, int room,
                          int count, verbosity style) {
    static const tl_tensor ABSENT = {.dtype = TL_ABSENT};
    tl_json_list(out, key);
    for (int i = 0; i < written_length(count, room); i++) {
        write_entry(out, i < tl_min(count, room) ? &entries[i] : &ABSENT, style);
    }
    tl_json_end_list(out);
}

void tl_write_outputs(tl_buffer *out, const tl_request *request) {
    write_entries(out, "outputs", request->outputs, TL_MAX_OUTPUTS, request->output_count, FULL);
}

static void write_booleans(tl_buffer *out, const char *key, const tl_value *list) {
    tl_json_list(out, key);
    for (int i = 0; i < written_length(list->count, TL_MAX_ATTR_ITEMS); i++) {
        tl_json_bool(out, NULL, i < TL_MAX_ATTR_ITEMS && list->items[i] != 0);
    }
    tl_json_end_list(out);
}

static void write_real(tl_buffer *out, const char *key, double value) {
    /* A large whole number may be meant for an integer attr, and must keep all its digits. */
    const double whole_from = 0x1p23;
    if (value > -whole_from && value < whole_from && value == (float)value) {
        tl_json_float(out, key, (float)value);
    } else {
        tl_json_double(out, key, value);
    }
}

void tl_write_value(tl_buffer *out, const char *key, const tl_value *value) {
    switch (value->kind) {
    case TL_BOOLEAN:
        tl_json_bool(out, key, value->integer != 0);
        break;
    case TL_INTEGER:
        tl_json_int(out, key, value->integer);
        break;
    case TL_REAL:
        write_real(out, key, value->real);
        break;
    case TL_STRING:
        tl_json_text(out, key, value->text);
        break;
    case TL_INTEGERS:
        tl_json_key(out, key);
        put_counted(out, value->items, TL_MAX_ATTR_ITEMS, value->count);
        break;
    case TL_BOOLEANS:
        write_booleans(out, key, value);
        break;
    default: /* no attr takes an object */
        tl_json_object(out, key);
        tl_json_end_object(out);
    }
}

static bool sets_attrs(const tl_request *request) {
    for (int i = 0; i < request->op->attr_count; i++) {
        if (request->attrs[i].kind != TL_UNSET) {
            return true;
        }
    }
    return false;
}

static void write_attrs(tl_buffer *out, const tl_request *request, verbosity style) {
    const tl_op *op = request->op;
    if ((style == FULL ? op->attr_count == 0 : !sets_attrs(request)) &&
        request->unknown_attr == NULL) {
        return;
    }
    tl_json_object(out, "attrs");
    if (request->unknown_attr != NULL) {
        tl_json_text(out, NULL, request->unknown_attr);
        tl_put(out, ":null");
    }
    for (int i = 0; i < op->attr_count; i++) {
        if (request->attrs[i].kind != TL_UNSET) {
            tl_write_value(out, op->attrs[i].name, &request->attrs[i]);
        }
    }
    tl_json_end_object(out);
}

static void write_platform(tl_buffer *out, const tl_platform *platform) {
    if (platform->overridden == 0) {
        tl_json_text(out, "platform", platform->name);
        return;
    }
    tl_json_object(out, "platform");
    tl_json_text(out, "base", platform->name);
    for (int i = 0; tl_platform_keys[i].name != NULL; i++) {
        if (platform->overridden & (1U << i)) {
            tl_json_int(out, tl_platform_keys[i].name,
                        tl_platform_value(platform, &tl_platform_keys[i]));
        }
    }
    tl_json_end_object(out);
}

/* Leaves the object open. */
static void write_request(tl_buffer *out, const tl_request *request, const tl_platform *platform,
                          bool with_outputs, verbosity style) {
    tl_json_object(out, NULL);
    tl_json_name(out, "op", request->op->name);
    if (platform != NULL) {
        write_platform(out, platform);
    }
    if (request->input_count != 0 || request->op->input_count > 0) {
        write_entries(out, "inputs", request->inputs, TL_MAX_TENSORS, request->input_count, style);
    }
    if (with_outputs) {
        tl_write_outputs(out, request);
    }
    write_attrs(out, request, style);
}

static const tl_platform *platform_of(const tl_request *request) {
    return request->target == NULL ? NULL : &request->target->platform;
}

static bool gives_outputs(const tl_request *request) {
    return request->outputs_given || request->output_count != 0;
}

static void write_with_policy(tl_buffer *out, const tl_request *request, bool with_outputs) {
    write_request(out, request, platform_of(request), with_outputs, FULL);
    tl_json_text(out, "policy", tl_policy_names[request->policy]);
    tl_json_end_object(out);
}

void tl_write_request(tl_buffer *out, const tl_request *request) {
    write_with_policy(out, request, gives_outputs(request));
}

void tl_write_request_without_policy(tl_buffer *out, const tl_request *request) {
    write_request(out, request, platform_of(request), gives_outputs(request), BRIEF);
    tl_json_end_object(out);
}

void tl_write_checked_request(tl_buffer *out, const tl_task *task) {
    write_with_policy(out, &task->request, task->outputs_matter);
}

void tl_write_example(tl_buffer *out, const char *key, const tl_op *op) {
    tl_request example = *op->example;
    example.op = op;
    tl_json_key(out, key);
    write_request(out, &example,
                  op->example_platform == NULL ? NULL : tl_find_platform(op->example_platform),
                  example.output_count > 0, FULL);
    tl_json_end_object(out);
}
