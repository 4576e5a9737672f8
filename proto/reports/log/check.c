#include "proto/reports/log/check.h"

#include "core/base/layout.h"
#include "core/engine/decode.h"
#include "proto/json/json_write.h"
#include "proto/wire/answer.h"
#include "proto/wire/fields_write.h"
#include "proto/wire/problem.h"
#include "proto/wire/spelling.h"
#include <stdlib.h>

/* A header of one-byte fields could make the answer a hundred times the log. */
enum { MOST_FIELD_BYTES = 256 << 10 };

/* The dump leaves out what the host passes by value. These are int64, one for each dim of input 0.
 */
static const struct {
    const char *op;
    int input;
} HOST_INPUTS[] = {{"Transpose", 1}};

/* ---- The request ---- */

static bool has_inputs(const tl_fault *fault) {
    return fault != NULL && fault->next_index[0] > 0 && !fault->lacks_an_input;
}

static void add_input(tl_log_check *check, const tl_logged_tensor *logged) {
    tl_request *request = &check->request;
    int index = request->input_count++;
    if (index >= TL_MAX_TENSORS) {
        return;
    }
    const tl_port *port = index < request->op->input_count ? &request->op->inputs[index] : NULL;
    tl_tensor tensor = {.dtype = tl_dtype_by_spelling(logged->dtype),
                        .format = tl_format_by_spelling(logged->format),
                        .rank = logged->rank,
                        .other_dtype = logged->dtype,
                        .other_format = logged->format};
    if (port != NULL && tl_is_labelled_plain(&tensor) &&
        (tensor.format == TL_OTHER_FORMAT ||
         (tl_port_formats(port) & TL_FORMAT(tensor.format)) == 0)) {
        tensor.format = TL_ND;
    }
    memcpy(tensor.shape, logged->shape, sizeof tensor.shape);
    check->members[index] = tensor;
    request->inputs[index] = port != NULL && port->list
                                 ? (tl_tensor){.member_count = 1, .members = &check->members[index]}
                                 : tensor;
}

static void add_host_input(tl_request *request, const tl_logged_bytes *bytes) {
    int count = (int)tl_min(tl_min(request->inputs[0].rank, TL_MAX_RANK),
                            (int64_t)(bytes->size / sizeof(int64_t)));
    tl_tensor *constant = &request->inputs[request->input_count++];
    *constant = (tl_tensor){
        .dtype = TL_INT64, .rank = 1, .shape = {count}, .const_count = count, .const_given = true};
    for (int i = 0; i < count; i++) {
        constant->const_value[i] = TL_LOAD(int64_t, bytes->data, i);
    }
}

static void add_host_inputs(tl_request *request, const tl_fault *fault) {
    for (int row = 0; row < TL_COUNT(HOST_INPUTS); row++) {
        for (int i = 0; i < fault->host_input_count; i++) {
            if (strcmp(HOST_INPUTS[row].op, request->op->name) == 0 &&
                HOST_INPUTS[row].input == request->input_count &&
                HOST_INPUTS[row].input == fault->host_inputs[i].pointer) {
                add_host_input(request, &fault->host_inputs[i]);
            }
        }
    }
}

/* What does not read as the attr's type stays a string, for the operator to refuse. */
static tl_value attr_value(const tl_attr *attr, const char *text) {
    char *end = NULL;
    if (attr->type == TL_REAL) {
        double real = strtod(text, &end);
        return *end == '\0' && __builtin_isfinite(real) ? tl_real(real) : tl_string(text);
    }
    tl_value list = {.kind = attr->type};
    const char *at = text;
    while (attr->type != TL_STRING && *(at += strspn(at, "[], ")) != '\0' &&
           list.count < TL_MAX_ATTR_ITEMS) {
        list.items[list.count++] = strtoll(at, &end, 10);
        if (end == at) {
            return tl_string(text);
        }
        at = end;
    }
    if (*at == '\0' && (attr->type == TL_INTEGERS || attr->type == TL_BOOLEANS)) {
        return list;
    }
    if (list.count != 1) {
        return tl_string(text);
    }
    return attr->type == TL_BOOLEAN ? tl_boolean(list.items[0] != 0) : tl_integer(list.items[0]);
}

static void build_request(tl_log_check *check) {
    const tl_fault *fault = check->event->fault;
    tl_request *request = &check->request;
    for (int i = 0; i < fault->tensor_count; i++) {
        if (!fault->tensors[i].is_output) {
            add_input(check, &fault->tensors[i]);
        }
    }
    add_host_inputs(request, fault);
    const char *at = fault->attrs;
    for (int i = 0; i < request->op->attr_count && tl_next_logged_attr(&at, check->attr_texts[i]);
         i++) {
        if (*check->attr_texts[i] != '\0') {
            request->attrs[i] = attr_value(&request->op->attrs[i], check->attr_texts[i]);
        }
    }
    check->has_request = true;
}

/* ---- The check ---- */

static bool fill_layout(tl_log_check *check, const char *owner) {
    size_t logged = check->event->fault->data.size;
    size_t size = check->decoded.layout->size;
    check->decoded.trailing_bytes = logged - size;
    return logged >= size || TL_REFUSE(&check->problem, &tl_bad_tiling_data, tl_at("tiling_data"),
                                       "the log has {} of tiling data, but {} takes {}",
                                       tl_show_count((int64_t)logged, "byte"), owner, size);
}

static bool decode(tl_log_check *check) {
    const tl_fault *fault = check->event->fault;
    tl_dump dump = {
        .op = check->request.op, .target = check->request.target, .tiling_key = fault->key.value};
    if (!fault->key.is_known) {
        return TL_REFUSE(&check->problem, &tl_bad_tiling_data, tl_at("tiling_key"),
                         "the log has no tiling key, which the layout depends on");
    }
    if (!tl_find_dump_layout(&dump, &check->decoded, &check->problem) ||
        !fill_layout(check, dump.op->name)) {
        return false;
    }
    memcpy(check->decoded.data, fault->data.data, check->decoded.layout->size);
    return true;
}

static bool has_planned_key(const tl_log_check *check) {
    return check->event->fault->key.value == check->planned.plan.tiling_key;
}

static tl_log_outcome compare(tl_log_check *check) {
    build_request(check);
    if (!tl_plan_for_report(&check->request, &check->planned)) {
        check->problem = check->planned.problem;
        return TL_LOG_REFUSED;
    }
    if (check->event->fault->data.size == 0 || !decode(check)) {
        return TL_LOG_PLANNED;
    }
    check->difference_count = !has_planned_key(check);
    for (tl_field_cursor cursor = {0};
         has_planned_key(check) &&
         tl_next_difference(&check->decoded, &check->planned.plan, &cursor);) {
        check->difference_count++;
    }
    return TL_LOG_COMPARED;
}

static tl_log_outcome outcome_of(const tl_log_checker *checker, tl_log_check *check) {
    const tl_fault *fault = check->event->fault;
    const tl_op *op = check->request.op;
    bool has_data = fault != NULL && fault->data.size > 0;
    bool has_header = has_data && checker->given.layout != NULL;
    if (op != NULL && has_inputs(fault) && checker->chip != NULL) {
        tl_log_outcome outcome = compare(check);
        if (outcome != TL_LOG_REFUSED || !has_header) {
            return outcome;
        }
    }
    if (has_header) {
        check->problem = (tl_problem){0};
        check->is_by_header = true;
        check->decoded.layout = checker->given.layout;
        return fill_layout(check, checker->given.name) ? TL_LOG_DECODED : TL_LOG_REFUSED;
    }
    if (op == NULL || !(has_data || has_inputs(fault))) {
        return op == NULL ? TL_LOG_NOT_COVERED : TL_LOG_NAMED;
    }
    if (checker->chip == NULL) {
        check->problem = checker->chip_problem;
        return check->problem.rule == NULL ? TL_LOG_NEEDS_CHIP : TL_LOG_REFUSED;
    }
    return decode(check) ? TL_LOG_DECODED : TL_LOG_REFUSED;
}

void tl_check_event(const tl_log_checker *checker, const tl_event *event, tl_log_check *check) {
    const tl_op *op = tl_find_op(event->op);
    memset(check, 0, sizeof *check);
    check->event = event;
    check->request.op = op != NULL && op->launches_kernel ? op : NULL;
    check->request.target = checker->chip;
    check->outcome = outcome_of(checker, check);
    check->has_too_many_blocks =
        (tl_check_has_plan(check) || tl_check_has_fields(check)) && checker->chip != NULL &&
        event->fault->block_dim.value > (uint64_t)checker->chip->platform.vector_cores;
}

/* ---- As JSON ---- */

static void write_different_fields(tl_buffer *out, const tl_log_check *check) {
    tl_json_list(out, "differences");
    if (!has_planned_key(check)) {
        tl_json_name(out, NULL, "tiling_key");
    }
    for (tl_field_cursor cursor = {0};
         has_planned_key(check) &&
         tl_next_difference(&check->decoded, &check->planned.plan, &cursor);) {
        tl_json_name(out, NULL, cursor.path);
    }
    tl_json_end_list(out);
}

void tl_write_check(tl_buffer *out, const tl_log_check *check) {
    static const char *const OUTCOMES[] = {
        [TL_LOG_NOT_COVERED] = "not_covered", [TL_LOG_NAMED] = "named",
        [TL_LOG_NEEDS_CHIP] = "needs_chip",   [TL_LOG_REFUSED] = "refused",
        [TL_LOG_DECODED] = "decoded",         [TL_LOG_PLANNED] = "planned",
        [TL_LOG_COMPARED] = "compared"};
    tl_json_object(out, NULL);
    tl_json_name(out, "outcome", OUTCOMES[check->outcome]);
    if (tl_check_has_plan(check)) {
        tl_write_finding_ids(out, "findings", &check->planned.plan.findings);
        tl_json_int(out, "planned_block_dim", check->planned.plan.block_dim);
    }
    if (check->problem.rule != NULL) {
        tl_json_name(out, "refusal", check->problem.rule->id);
    }
    if (tl_check_has_fields(check)) {
        tl_json_uint(out, "trailing_bytes", check->decoded.trailing_bytes);
    }
    if (check->outcome == TL_LOG_COMPARED) {
        write_different_fields(out, check);
    }
    if (check->has_too_many_blocks) {
        tl_json_bool(out, "too_many_blocks", true);
    }
    tl_json_end_object(out);
}

void tl_write_check_details(tl_buffer *out, tl_log_checker *checker, const tl_log_check *check) {
    const tl_fault *fault = check->event->fault;
    bool shows_fields = tl_check_has_fields(check) && checker->field_bytes < MOST_FIELD_BYTES;
    tl_buffer text = {0};
    tl_json_object(out, NULL);
    tl_tell_verdict(&text, checker, check);
    tl_report_words(out, "verdict", &text);
    tl_tell_next_step(&text, checker, check);
    if (tl_check_has_fields(check) && !shows_fields) {
        tl_put(&text, text.size > 0 ? " " : "");
        tl_put(&text,
               "This report has no room for more fields; decode the event's tiling_data alone.");
    }
    tl_report_words(out, "advice", &text);
    if (check->has_request) {
        tl_report_request(checker->reporter, out, &check->request);
        tl_report_result(checker->reporter, out, &check->planned);
    }
    if (shows_fields) {
        size_t start = out->size;
        tl_write_fields(out, "fields", check->decoded.layout, fault->data.data);
        if (check->outcome == TL_LOG_COMPARED) {
            tl_write_differences(out, fault->key.value, &check->decoded, &check->planned.plan);
        }
        checker->field_bytes += out->size - start;
    }
    tl_json_end_object(out);
}
