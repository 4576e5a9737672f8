/* Each read_ function mirrors a put_ function of signature.c, and moves `at` past what it reads. */
#include "proto/signature_read.h"

#include "core/text.h"
#include "proto/request_read.h"
#include "proto/request_write.h"
#include <stdlib.h>

static size_t word_length(const char *word) {
    return strcspn(word, " ={}[],:\"");
}

/* Moves past the separator and the word, if they come next. */
static bool take(const char **at, char separator, const char *word) {
    size_t length = strlen(word);
    bool found =
        **at == separator && word_length(*at + 1) == length && memcmp(*at + 1, word, length) == 0;
    *at += found ? 1 + length : 0;
    return found;
}

/* A separator, then a number in decimal or with 0x. */
static int64_t read_integer(const char **at) {
    char *end = NULL;
    int64_t value = strtoll(*at + 1, &end, 0);
    *at = end;
    return value;
}

/* Returns the count. */
static int read_list(const char **at, int64_t *items) {
    int count = 0;
    *at += (*at)[1] == ']';
    while (**at != ']') {
        items[count++] = read_integer(at);
    }
    ++*at;
    return count;
}

/* An override that the braces leave out had the built-in value. */
static int64_t value_in_braces(const char *at, const char *chip, const tl_platform_key *key) {
    for (; *at == '{' || *at == ','; at += 1 + strcspn(at + 1, ",}")) {
        if (take(&at, *at, key->name)) {
            return read_integer(&at);
        }
    }
    return tl_platform_value(tl_find_platform(chip), key);
}

/* Sets the name and the overrides, which are all that a request says of its platform. */
static void read_platform(const char **at, const tl_subject *subject, tl_platform *platform) {
    tl_text name = tl_text_in(platform->name, sizeof platform->name);
    TL_PRINT(&name, "{}", subject->chip);
    take(at, ' ', subject->chip);
    for (int i = 0; tl_platform_keys[i].name != NULL; i++) {
        const tl_platform_key *key = &tl_platform_keys[i];
        if (subject->overridden & (1U << i)) {
            tl_problem none;
            tl_override(platform, key->name, value_in_braces(*at, subject->chip, key), &none);
        }
    }
    *at += strcspn(*at, " ");
}

static void read_tensor(const char **at, const tl_port *port, tl_tensor *tensor) {
    while (!take(at, '=', tl_dtype_name(tensor->dtype)) && tensor->dtype < TL_OTHER_DTYPE) {
        tensor->dtype++;
    }
    tensor->rank = read_list(at, tensor->shape);
    while (!take(at, ':', tl_format_name(tensor->format)) && tensor->format < TL_OTHER_FORMAT) {
        tensor->format++;
    }
    tensor->const_given = port->constant;
    if (port->constant) {
        ++*at;
        tensor->const_count = read_list(at, tensor->const_value);
    }
}

/* Returns the count up to the last tensor that is present. */
static int read_tensors(const char **at, const tl_port *ports, int port_count, tl_tensor *tensors) {
    int count = 0;
    for (int i = 0; i < port_count; i++) {
        if (take(at, ' ', ports[i].name)) {
            read_tensor(at, &ports[i], &tensors[i]);
            count = i + 1;
        }
    }
    return count;
}

static tl_value read_float_bits(const char **at) {
    uint32_t bits = (uint32_t)read_integer(at);
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return tl_real(value);
}

static tl_value read_choice(const char **at, const tl_choice *choice) {
    while (choice->name != NULL && !take(at, '=', choice->name)) {
        choice++;
    }
    return tl_string(choice->name);
}

static tl_value read_value(const char **at, const tl_attr *attr) {
    tl_value list = {.kind = TL_INTEGERS};
    switch (attr->type) {
    case TL_BOOLEAN:
        return take(at, '=', "false") ? tl_boolean(false) : tl_boolean(take(at, '=', "true"));
    case TL_REAL:
        return read_float_bits(at);
    case TL_STRING:
        return read_choice(at, attr->choices);
    case TL_INTEGERS:
        ++*at;
        list.count = read_list(at, list.items);
        return list;
    default:
        return tl_integer(read_integer(at));
    }
}

static void read_arguments(const char **at, tl_request *request) {
    const tl_op *op = request->op;
    while (!take(at, ' ', tl_policy_names[request->policy])) {
        request->policy++;
    }
    request->input_count = read_tensors(at, op->inputs, op->input_count, request->inputs);
    for (int i = 0; i < op->attr_count; i++) {
        if (take(at, ' ', op->attrs[i].name)) {
            request->attrs[i] = read_value(at, &op->attrs[i]);
        }
    }
    if (take(at, ' ', "->")) {
        read_tensors(at, op->outputs, op->output_count, request->outputs);
        request->output_count = op->output_count;
    }
}

void tl_write_request_of(tl_buffer *out, const char *signature, const tl_subject *subject) {
    const char *at = signature + strlen(subject->op->name);
    tl_request request = {.op = subject->op};
    tl_target target = {0};
    if (subject->chip != NULL) {
        read_platform(&at, subject, &target.platform);
        request.target = &target;
    }
    read_arguments(&at, &request);
    tl_write_request(out, &request);
}
