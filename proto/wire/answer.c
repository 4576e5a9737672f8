#include "proto/wire/answer.h"

#include "core/base/arith.h"
#include "proto/json/json_write.h"
#include "proto/wire/fields_write.h"
#include "proto/wire/request_write.h"
#include "proto/wire/signature.h"

void tl_write_finding_ids(tl_buffer *out, const char *key, const tl_findings *findings) {
    tl_json_list(out, key);
    for (int i = 0; i < findings->count; i++) {
        tl_json_text(out, NULL, findings->rules[i]->id);
    }
    tl_json_end_list(out);
}

void tl_mark_incomplete_audit(tl_buffer *out, bool complete) {
    if (!complete) {
        tl_json_bool(out, "audit_complete", false);
    }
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
    tl_mark_incomplete_audit(out, plan->audit_complete);
    if (plan->is_repair) {
        tl_write_finding_ids(out, "repaired", &plan->repaired);
    }
}

static void write_launch(tl_buffer *out, const tl_plan *plan) {
    tl_json_uint(out, "tiling_key", plan->tiling_key);
    tl_json_int(out, "block_dim", plan->block_dim);
    tl_json_ints(out, "workspaces", plan->workspaces, plan->workspace_count);
    tl_json_int(out, "schedule_mode", plan->schedule_mode);
    if (plan->local_memory_size != 0) {
        tl_json_int(out, "local_memory_size", plan->local_memory_size);
    }
}

static tl_byte_range range_since(const tl_buffer *out, size_t origin, size_t from) {
    return (tl_byte_range){(uint32_t)(from - origin), (uint32_t)(out->size - from)};
}

void tl_write_op_and_chip(tl_buffer *out, const tl_request *request) {
    const tl_target *target = request->target;
    tl_json_name(out, "op", request->op->name);
    if (target == NULL) {
        tl_json_text(out, "platform", NULL);
        tl_json_text(out, "family", NULL);
        return;
    }
    tl_json_name(out, "platform", target->platform.name);
    tl_json_name(out, "family", target->platform.family);
}

tl_answer_map tl_write_signed_answer(tl_buffer *out, const tl_task *task, const tl_plan *plan,
                                     tl_span signature, uint64_t id) {
    const tl_op *op = task->request.op;
    size_t start = out->size;
    tl_answer_map map = {.id = id};
    tl_put_char(out, '{');
    tl_write_op_and_chip(out, &task->request);
    tl_put(out, ",\"signature\":\"");
    map.signature = (tl_byte_range){(uint32_t)(out->size - start), (uint32_t)signature.size};
    tl_put_bytes(out, signature.data, signature.size);
    tl_put_char(out, '"');
    tl_json_id(out, "id", id);
    if (plan->strategy != NULL) {
        tl_json_name(out, "strategy", plan->strategy);
    }
    if (op->launches_kernel) {
        write_launch(out, plan);
    }
    if (plan->core_split[0] != 0) {
        tl_json_ints(out, "core_split", plan->core_split, TL_COUNT(plan->core_split));
    }
    bool has_bytes = op->launches_kernel || op->gives_struct;
    if (has_bytes) {
        tl_json_hex(out, "tiling_data", plan->data, plan->size);
    }
    size_t fields_start = out->size;
    tl_write_fields(out, "fields", plan->layout, plan->data);
    if (has_bytes) {
        map.fields = range_since(out, start, fields_start);
    }
    if (op->launches_kernel) {
        tl_write_outputs(out, &task->request);
    }
    if (op->launches_kernel || op->findings != NULL) {
        write_audit(out, task, plan);
    }
    tl_json_end_object(out);
    map.size = (uint32_t)(out->size - start);
    return map;
}

tl_answer_map tl_write_answer(tl_buffer *out, const tl_task *task, const tl_plan *plan) {
    tl_buffer signature = {0};
    tl_write_signature(&signature, task);
    tl_span text = tl_span_of(&signature);
    out->failed = out->failed || signature.failed;
    tl_answer_map map = out->failed
                            ? (tl_answer_map){0}
                            : tl_write_signed_answer(out, task, plan, text, tl_signature_id(text));
    tl_free_buffer(&signature);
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

static void write_as_asked(tl_buffer *out, const tl_task *task, const tl_plan *plan,
                           unsigned options) {
    tl_answer_map map = tl_write_answer(out, task, plan);
    if (options & TL_WITHOUT_FIELDS) {
        tl_drop_fields(out, &map);
    }
    if (options & TL_WITH_EXPLANATION) {
        tl_add_explanation(out, task, plan);
    }
}

bool tl_answer_request(tl_span text, const tl_context *context, unsigned options, tl_buffer *out,
                       tl_problem *problem) {
    tl_call call;
    tl_plan plan;
    tl_context defaults = options & TL_WITH_EXPLANATION ? tl_diagnosis_context(context) : *context;
    bool planned =
        tl_parse_call(text, &defaults, &call, problem) && tl_plan_call(&call, &plan, problem);
    if (planned) {
        write_as_asked(out, &call.task, &plan, options);
    }
    tl_end_call(&call);
    return planned;
}
