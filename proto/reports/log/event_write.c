/* An event as JSON. A key without a value is left out. */
#include "proto/json/json_write.h"
#include "proto/reports/log/events.h"

enum { MOST_SHAPES = 8, MOST_SPELLINGS = 5 };

typedef struct {
    const char *name;
    const char *words[MOST_SPELLINGS + 1];
} word_class;

/* There are several hundred error texts, and releases reword them. The first class that fits. */
static const word_class CAUSES[] = {
    {"hardware", {"ECC"}},
    {"timeout_or_trap", {"timeout or trap"}},
    {"out_of_bounds", {"out of bounds", "out of range", "exceeds", "overflow", "invalid GM"}},
    {"misaligned", {"align"}},
    {"conflict", {"conflict"}},
};

static const word_class MEMORIES[] = {
    {"UB", {"UB", "ub", "UUB"}},
    {"L1", {"L1"}},
    {"L0A", {"L0A"}},
    {"L0B", {"L0B"}},
    {"L0C", {"L0C"}},
    {"GM", {"GM", "DDR"}},
};

static bool fits(const word_class *class, const char *text, bool as_whole_word) {
    for (const char *const *word = class->words; *word != NULL; word++) {
        if (as_whole_word ? tl_has_word(text, *word) : strstr(text, *word) != NULL) {
            return true;
        }
    }
    return false;
}

const char *tl_fault_cause(const tl_event *event) {
    for (int i = 0; i < TL_COUNT(CAUSES); i++) {
        if (fits(&CAUSES[i], event->reason, false)) {
            return CAUSES[i].name;
        }
    }
    return *event->reason == '\0' ? "" : "other";
}

static void write_text(tl_buffer *out, const char *key, const char *text) {
    if (text != NULL && *text != '\0') {
        tl_json_text(out, key, text);
    }
}

static void write_number(tl_buffer *out, const char *key, tl_logged_number number) {
    if (number.is_known) {
        tl_json_uint(out, key, number.value);
    }
}

/* Ends the list that began when the buffer had `start` bytes, or takes it back if it is empty. */
static void end_list(tl_buffer *out, size_t start) {
    if (!out->failed && tl_end_of(out)[-1] == '[') {
        out->size = start;
    } else {
        tl_json_end_list(out);
    }
}

static size_t begin_list(tl_buffer *out, const char *key) {
    size_t start = out->size;
    tl_json_list(out, key);
    return start;
}

/* "[5120]" or "[[16, 9727]]", with what parts it from the next. NULL if there is none. */
static const char *write_shape(tl_buffer *out, const char *key, const char *at) {
    tl_match match;
    at = tl_match_at(at, " [", &match);
    if (at == NULL) {
        return NULL;
    }
    at += *at == '[';
    tl_json_list(out, key);
    for (bool more = *at != ']'; more; at += more) {
        bool is_negative = tl_match_at(at, " -", &match) != NULL;
        at = tl_match_at(at, is_negative ? " -%u" : " %u", &match);
        if (at == NULL || match.numbers[0].value > INT64_MAX) {
            return NULL;
        }
        tl_json_int(out, NULL, (is_negative ? -1 : 1) * (int64_t)match.numbers[0].value);
        more = *at == ',';
    }
    tl_json_end_list(out);
    return *at == ']' ? at + strspn(at, "], and") : NULL;
}

/* "Parameters gamma and x of OP have incorrect shapes [5120] and [8, 4096]." */
static void write_shapes(tl_buffer *out, const char *reason) {
    tl_match match;
    const char *names = tl_find_match(reason, "Parameter", "", &match);
    const char *shapes = tl_find_match(names, "incorrect shape", "", &match);
    if (shapes == NULL) {
        return;
    }
    names += *names == 's';
    shapes += *shapes == 's';
    size_t start = out->size;
    tl_json_object(out, "shapes");
    for (int i = 0; i < MOST_SHAPES && shapes != NULL && !tl_starts_with(names, " of "); i++) {
        char name[TL_LOG_NAME_BYTES] = "";
        names += *names == ',';
        names += tl_starts_with(names, " and ") ? strlen(" and") : 0;
        names = tl_match_at(names, " %w", &match);
        TL_KEEP_FIRST(name, match.words[0]);
        shapes = names == NULL ? NULL : write_shape(out, name, shapes);
    }
    tl_json_end_object(out);
    if (shapes == NULL || !tl_starts_with(names, " of ")) {
        out->size = start;
    }
}

static void write_tensors(tl_buffer *out, const tl_fault *fault, bool outputs) {
    size_t start = begin_list(out, outputs ? "outputs" : "inputs");
    for (const tl_logged_tensor *each = fault->tensors; each < fault->tensors + fault->tensor_count;
         each++) {
        if (each->is_output == outputs) {
            tl_json_object(out, NULL);
            tl_json_ints(out, "shape", each->shape, each->rank);
            tl_json_text(out, "dtype", each->dtype);
            tl_json_text(out, "format", each->format);
            tl_json_end_object(out);
        }
    }
    end_list(out, start);
}

static void write_arguments(tl_buffer *out, const tl_fault *fault) {
    char text[TL_LOG_NAME_BYTES];
    if (fault->data.size > 0) {
        tl_json_hex(out, "tiling_data", fault->data.data, fault->data.size);
        tl_json_name(out, "tiling_source", fault->data.pointer < 0 ? "line" : "args");
    }
    if (fault->host_input_count > 0) {
        tl_json_object(out, "host_inputs");
        for (int i = 0; i < fault->host_input_count; i++) {
            tl_text key = tl_text_in(text, sizeof text);
            TL_PRINT(&key, "{}", fault->host_inputs[i].pointer);
            tl_json_hex(out, text, fault->host_inputs[i].data, fault->host_inputs[i].size);
        }
        tl_json_end_object(out);
    }
    if (fault->size_count > 0) {
        tl_json_ints(out, "tensor_bytes", fault->sizes, fault->size_count);
    }
    write_tensors(out, fault, false);
    write_tensors(out, fault, true);
    size_t start = begin_list(out, "attrs");
    for (const char *at = fault->attrs; tl_next_logged_attr(&at, text);) {
        tl_json_text(out, NULL, text);
    }
    end_list(out, start);
}

static void write_fault(tl_buffer *out, const tl_event *event) {
    const tl_fault *fault = event->fault;
    write_number(out, "device", fault->device);
    write_number(out, "stream", fault->stream);
    write_number(out, "task", fault->task);
    write_text(out, "kernel", fault->kernel);
    write_text(out, "unit", fault->unit);
    write_text(out, "cause", tl_fault_cause(event));
    size_t start = begin_list(out, "memory");
    for (int i = 0; i < TL_COUNT(MEMORIES); i++) {
        write_text(out, NULL, fits(&MEMORIES[i], event->reason, true) ? MEMORIES[i].name : "");
    }
    end_list(out, start);
    if (fault->block_count > 0) {
        tl_json_ints(out, "blocks", fault->blocks, fault->block_count);
    }
    if (fault->key.is_known) { /* a string, since keys use all 64 bits */
        tl_json_key(out, "tiling_key");
        tl_put_char(out, '"');
        tl_put_uint(out, fault->key.value);
        tl_put_char(out, '"');
    }
    write_number(out, "block_dim", fault->block_dim);
    write_arguments(out, fault);
}

void tl_write_event(tl_buffer *out, const tl_event *event, const char *chip) {
    static const char *const KINDS[] = {[TL_CALL_FAILED] = "call_failed",
                                        [TL_TILING_FAILED] = "tiling_failed",
                                        [TL_NOT_INSTALLED] = "not_installed",
                                        [TL_KERNEL_FAULT] = "kernel_fault"};
    tl_json_object(out, NULL);
    tl_json_name(out, "kind", KINDS[event->kind]);
    tl_json_int(out, "line", event->line);
    write_number(out, "pid", event->pid);
    write_text(out, "chip", chip);
    write_text(out, "op", event->op);
    write_text(out, "api", event->api);
    write_text(out, "reason", event->reason);
    write_text(out, "code", event->code);
    write_number(out, "status", event->status);
    if (event->fault != NULL) {
        write_fault(out, event);
    } else {
        write_shapes(out, event->reason);
    }
    tl_json_end_object(out);
}
