#include "proto/answer.h"

#include "core/layout.h"
#include "proto/json_write.h"
#include "proto/request_write.h"
#include "proto/signature.h"

static inline void put_element(tl_buffer *out, const tl_field *field, const void *data, int index) {
    if (field->type == TL_FIELD_FLOAT32) {
        tl_json_float(out, NULL, (float)tl_read_field(field, data, index).real);
    } else if (field->type == TL_FIELD_UINT64) {
        tl_put_uint(out, (uint64_t)tl_load_integer(field, data, index));
    } else {
        tl_put_int(out, tl_load_integer(field, data, index));
    }
}

void tl_write_field(tl_buffer *out, const char *key, const tl_field *field, const void *data) {
    tl_json_key(out, key);
    if (field->count == 0) {
        put_element(out, field, data, 0);
        return;
    }
    for (int i = 0; i < field->count; i++) {
        tl_put_char(out, i == 0 ? '[' : ',');
        put_element(out, field, data, i);
    }
    tl_json_end_list(out);
}

static void write_nested(tl_buffer *out, const tl_field *outer, const unsigned char *data) {
    tl_json_object(out, outer->name);
    for (int i = 0; i < outer->nested->field_count; i++) {
        const tl_field *field = &outer->nested->fields[i];
        tl_write_field(out, field->name, field, data + outer->offset);
    }
    tl_json_end_object(out);
}

void tl_write_fields(tl_buffer *out, const char *key, const tl_layout *layout, const void *data) {
    tl_json_object(out, key);
    for (int i = 0; i < layout->field_count; i++) {
        const tl_field *field = &layout->fields[i];
        if (field->type == TL_FIELD_STRUCT) {
            write_nested(out, field, data);
        } else {
            tl_write_field(out, field->name, field, data);
        }
    }
    tl_json_end_object(out);
}

void tl_write_finding_ids(tl_buffer *out, const char *key, const tl_findings *findings) {
    tl_json_list(out, key);
    for (int i = 0; i < findings->count; i++) {
        tl_json_text(out, NULL, findings->rules[i]->id);
    }
    tl_json_end_list(out);
}

static void write_audit(tl_buffer *out, const tl_task *task, const tl_plan *plan) {
    tl_json_list(out, "findings");
    for (int i = 0; i < plan->findings.count; i++) {
        char message[TL_MAX_TEXT];
        tl_describe_finding(task, plan, plan->findings.rules[i], message);
        tl_json_object(out, NULL);
        tl_json_text(out, "id", plan->findings.rules[i]->id);
        tl_json_text(out, "message", message);
        tl_json_end_object(out);
    }
    tl_json_end_list(out);
    if (!plan->audit_complete) {
        tl_json_bool(out, "audit_complete", false);
    }
    if (plan->repaired.count > 0) {
        tl_write_finding_ids(out, "repaired", &plan->repaired);
    }
}

static void write_launch(tl_buffer *out, const tl_plan *plan) {
    tl_json_uint(out, "tiling_key", plan->tiling_key);
    tl_json_int(out, "block_dim", plan->block_dim);
    tl_json_ints(out, "workspaces", plan->workspaces, plan->workspace_count);
    tl_json_int(out, "schedule_mode", plan->schedule_mode);
    tl_json_hex(out, "tiling_data", plan->data, plan->size);
}

static tl_stretch stretch_since(const tl_buffer *out, size_t origin, size_t from) {
    return (tl_stretch){(uint32_t)(from - origin), (uint32_t)(out->size - from)};
}

void tl_write_subject(tl_buffer *out, const tl_request *request) {
    const tl_target *target = request->target;
    tl_json_name(out, "op", request->op->name);
    tl_json_text(out, "platform", target == NULL ? NULL : target->platform.name);
    tl_json_text(out, "family", target == NULL ? NULL : target->platform.family);
}

static void write_identity(tl_buffer *out, const tl_task *task, size_t start, tl_answer_map *map) {
    tl_write_subject(out, &task->request);
    tl_json_key(out, "signature");
    tl_put_char(out, '"');
    size_t signature_start = out->size;
    tl_write_signature(out, task);
    map->signature = stretch_since(out, start, signature_start);
    if (!out->failed) {
        map->id = tl_signature_id((tl_span){out->data + signature_start, map->signature.size});
    }
    tl_put_char(out, '"');
    tl_json_id(out, "id", map->id);
}

tl_answer_map tl_write_answer(tl_buffer *out, const tl_task *task, const tl_plan *plan) {
    const tl_op *op = task->request.op;
    tl_answer_map map = {0};
    size_t start = out->size;
    tl_put_char(out, '{');
    write_identity(out, task, start, &map);
    if (plan->strategy != NULL) {
        tl_json_name(out, "strategy", plan->strategy);
    }
    if (op->launches_kernel) {
        write_launch(out, plan);
    }
    size_t fields_start = out->size;
    tl_write_fields(out, "fields", plan->layout, plan->data);
    if (op->launches_kernel) {
        map.fields = stretch_since(out, start, fields_start);
        tl_write_tensors(out, "outputs", task->request.outputs, task->request.output_count);
    }
    if (op->launches_kernel || op->findings != NULL) {
        write_audit(out, task, plan);
    }
    tl_json_end_object(out);
    map.size = (uint32_t)(out->size - start);
    return map;
}

void tl_drop_fields(tl_buffer *out, const tl_answer_map *map) {
    if (out->failed) {
        return;
    }
    char *fields = out->data + out->size - map->size + map->fields.at;
    memmove(fields, fields + map->fields.size, map->size - map->fields.at - map->fields.size);
    out->size -= map->fields.size;
}

bool tl_answer_request(tl_span text, const tl_context *context, unsigned options, tl_buffer *out,
                       tl_problem *problem) {
    tl_call call;
    tl_plan plan;
    if (!tl_parse_call(text, context, &call, problem) || !tl_plan_call(&call, &plan, problem)) {
        return false;
    }
    tl_answer_map map = tl_write_answer(out, &call.task, &plan);
    if (options & TL_WITHOUT_FIELDS) {
        tl_drop_fields(out, &map);
    }
    if (options & TL_WITH_EXPLANATION) {
        tl_add_explanation(out, &call.task, &plan);
    }
    return true;
}
