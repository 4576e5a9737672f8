#include "proto/wire/signature.h"

#include "core/base/tensor.h"
#include "proto/json/json_write.h"
#include "proto/wire/request_read.h"
#include <stdlib.h>
#include <xxhash.h>

enum { ID_DIGITS = 16, LONGEST_SHOWN_CONSTANT = 16 };

static void put_label(tl_buffer *out, char before, const char *name) {
    tl_put_char(out, before);
    tl_put(out, name);
    tl_put_char(out, '=');
}

static void put_differences(tl_buffer *out, const tl_target *target, const tl_platform_key *key,
                            char *before) {
    for (; key->name != NULL; key++) {
        int64_t value = tl_platform_value(&target->platform, key);
        if (target->builtin == NULL || value != tl_platform_value(target->builtin, key)) {
            put_label(out, *before, key->name);
            tl_put_int(out, value);
            *before = ',';
        }
    }
}

/* The name, then whatever differs from the built-in chip of that name. */
static void put_platform(tl_buffer *out, const tl_target *target) {
    const tl_platform *platform = &target->platform;
    const tl_platform *builtin = target->builtin;
    tl_put_char(out, ' ');
    tl_put(out, platform->name);
    if (target->is_builtin) {
        return;
    }
    char before = '{';
    if (builtin == NULL || builtin->arch != platform->arch ||
        strcmp(builtin->family, platform->family) != 0) {
        put_label(out, before, "family");
        tl_put(out, platform->family);
        before = ',';
        put_label(out, before, "arch");
        tl_put_int(out, platform->arch);
    }
    put_differences(out, target, tl_platform_keys, &before);
    put_differences(out, target, tl_fixed_platform_keys, &before);
    if (before != '{') {
        tl_put_char(out, '}');
    }
}

/* Most significant byte first, as people read hex. */
static void put_hex_number(tl_buffer *out, uint64_t value, int bytes) {
    unsigned char digits[sizeof value];
    for (int i = 0; i < bytes; i++) {
        digits[i] = (unsigned char)(value >> (8 * (bytes - 1 - i)));
    }
    tl_put_hex(out, digits, (size_t)bytes);
}

static bool has_long_constant(const tl_tensor *tensor) {
    return tensor->const_count > LONGEST_SHOWN_CONSTANT && tl_has_constant(tensor);
}

static tl_span bytes_of_constant(const tl_tensor *tensor) {
    return (tl_span){(const char *)tl_constant_of(tensor),
                     (size_t)tensor->const_count * sizeof(int64_t)};
}

static void put_constant(tl_buffer *out, const tl_tensor *tensor) {
    if (!has_long_constant(tensor)) {
        tl_put_ints(out, tl_constant_of(tensor), tl_has_constant(tensor) ? tensor->const_count : 0);
        return;
    }
    tl_put_char(out, '[');
    tl_put_int(out, tensor->const_count);
    tl_put_char(out, '#');
    put_hex_number(out, tl_signature_id(bytes_of_constant(tensor)), sizeof(uint64_t));
    tl_put_char(out, ']');
}

static void put_tensor(tl_buffer *out, const tl_port *port, const tl_tensor *tensor) {
    put_label(out, ' ', port->name);
    tl_put(out, tl_dtype_name(tensor->dtype));
    tl_put_ints(out, tensor->shape, tensor->rank);
    tl_put_char(out, ':');
    tl_put(out, tl_format_name(tensor->format));
    if (port->constant) {
        tl_put_char(out, ':');
        put_constant(out, tensor);
    }
    if (tensor->ori_shape != NULL) {
        tl_put(out, ":of");
        tl_put_ints(out, tensor->ori_shape, tensor->ori_rank);
    }
    if (tensor->is_view) {
        tl_put(out, ":view");
        tl_put_ints(out, tensor->stride, tensor->stride == NULL ? 0 : tensor->stride_count);
    }
}

/* The members of a list each repeat the name of its port. */
static void put_tensors(tl_buffer *out, const tl_port *ports, const tl_tensor *tensors, int count) {
    for (int i = 0; i < count; i++) {
        if (tl_is_present(&tensors[i])) {
            put_tensor(out, &ports[i], &tensors[i]);
        }
        for (int member = 1; member < tensors[i].member_count; member++) {
            put_tensor(out, &ports[i], &tensors[i].members[member]);
        }
    }
}

static void put_float_bits(tl_buffer *out, float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    tl_put(out, "0x");
    put_hex_number(out, bits, sizeof bits);
}

static void put_value(tl_buffer *out, const tl_value *value) {
    switch (value->kind) {
    case TL_BOOLEAN:
        tl_put(out, value->integer ? "true" : "false");
        break;
    case TL_REAL:
        put_float_bits(out, (float)value->real);
        break;
    case TL_STRING:
        tl_put(out, value->text);
        break;
    case TL_INTEGERS:
    case TL_BOOLEANS:
        tl_put_ints(out, value->items, value->count);
        break;
    default:
        tl_put_int(out, value->integer);
    }
}

void tl_write_signature(tl_buffer *out, const tl_task *task) {
    const tl_request *request = &task->request;
    const tl_op *op = request->op;
    tl_put(out, op->name);
    if (request->target != NULL) {
        put_platform(out, request->target);
    }
    tl_put_char(out, ' ');
    tl_put(out, tl_policy_names[request->policy]);
    put_tensors(out, op->inputs, request->inputs, request->input_count);
    for (int i = 0; i < op->attr_count; i++) {
        if (request->attrs[i].kind != TL_UNSET) {
            put_label(out, ' ', op->attrs[i].name);
            put_value(out, &request->attrs[i]);
        }
    }
    if (task->outputs_matter) {
        tl_put(out, " ->");
        put_tensors(out, op->outputs, request->outputs, request->output_count);
    }
}

void tl_write_long_constants(tl_buffer *out, const tl_task *task) {
    for (int i = 0; i < task->request.input_count; i++) {
        if (has_long_constant(&task->request.inputs[i])) {
            tl_span values = bytes_of_constant(&task->request.inputs[i]);
            tl_put_bytes(out, values.data, values.size);
        }
    }
}

uint64_t tl_signature_id(tl_span signature) {
    return XXH3_64bits(signature.data, signature.size);
}

void tl_json_id(tl_buffer *out, const char *key, uint64_t id) {
    tl_json_key(out, key);
    tl_put_char(out, '"');
    put_hex_number(out, id, sizeof id);
    tl_put_char(out, '"');
}

bool tl_parse_id(const char *text, uint64_t *id) {
    *id = strtoull(text, NULL, 16);
    return strspn(text, "0123456789abcdefABCDEF") == ID_DIGITS && text[ID_DIGITS] == '\0';
}
