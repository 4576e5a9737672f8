/* The daemon's JSON back to the plan or the problem that tl_tile would have given. */
#include "clients/c/state.h"
#include "core/kit/op.h"
#include "proto/json/exact_json.h"
#include <stdio.h>
#include <stdlib.h>

enum { MOST_QUERY_FIELDS = TL_MAX_TILING_BYTES / sizeof(int64_t) };

static const char *string_at(const cJSON *object, const char *key) {
    const char *text = cJSON_GetStringValue(tl_member(object, key));
    return text == NULL ? "" : text;
}

static const char *intern_text(tl_client *client, const char *text) {
    return *text == '\0' ? NULL : tl_intern(&client->interned, text, strlen(text) + 1);
}

static const tl_rule *find_rule(tl_client *client, const tl_rule *const *rules, const char *id,
                                const char *title) {
    for (; rules != NULL && *rules != NULL; rules++) {
        if (strcmp((*rules)->id, id) == 0) {
            return *rules;
        }
    }
    tl_rule unknown = {intern_text(client, id), intern_text(client, *title == '\0' ? id : title),
                       ""};
    return unknown.id == NULL || unknown.title == NULL
               ? NULL
               : tl_intern(&client->interned, &unknown, sizeof unknown);
}

static bool read_problem(tl_client *client, const tl_op *op, const cJSON *root,
                         tl_problem *problem) {
    *problem = (tl_problem){
        .rule = find_rule(client, op->refusals, string_at(root, "code"), string_at(root, "title"))};
    snprintf(problem->detail, sizeof problem->detail, "%s", string_at(root, "detail"));
    snprintf(problem->pointer, sizeof problem->pointer, "%s", string_at(root, "pointer"));
    return problem->rule != NULL;
}

/* A negative number gives its two's complement. */
static bool read_bits(const cJSON *number, uint64_t *bits) {
    int64_t negative = 0;
    if (tl_json_is_uint64(number, bits)) {
        return true;
    }
    bool fits = tl_json_is_int64(number, &negative);
    *bits = (uint64_t)negative;
    return fits;
}

/* The items are ids, or objects that have one. */
static bool read_findings(tl_client *client, const tl_op *op, const cJSON *list,
                          tl_findings *findings) {
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, list) {
        const char *id = cJSON_IsString(item) ? item->valuestring : string_at(item, "id");
        const tl_rule *rule = find_rule(client, op->findings, id, id);
        if (rule == NULL || findings->count == TL_MAX_FINDINGS) {
            return false;
        }
        findings->rules[findings->count++] = rule;
    }
    return true;
}

static bool read_strategy(tl_client *client, const cJSON *root, tl_plan *plan) {
    const char *name = string_at(root, "strategy");
    plan->strategy = intern_text(client, name);
    return plan->strategy != NULL || *name == '\0';
}

static bool read_tiling_data(const char *hex, tl_plan *plan) {
    size_t digits = hex == NULL ? 1 : strlen(hex);
    if (digits % 2 != 0 || digits / 2 > sizeof plan->data ||
        strspn(hex, "0123456789abcdef") != digits) {
        return false;
    }
    plan->size = digits / 2;
    for (size_t i = 0; i < digits; i++) {
        int digit = hex[i] <= '9' ? hex[i] - '0' : hex[i] - 'a' + 10;
        plan->data[i / 2] = (unsigned char)(plan->data[i / 2] << 4 | digit);
    }
    return true;
}

static bool read_workspaces(const cJSON *list, tl_plan *plan) {
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, list) {
        uint64_t bytes = 0;
        if (plan->workspace_count == TL_MAX_WORKSPACES || !read_bits(item, &bytes)) {
            return false;
        }
        tl_add_workspace(plan, (int64_t)bytes);
    }
    return cJSON_IsArray(list);
}

static bool read_launch(const cJSON *root, tl_plan *plan) {
    uint64_t block_dim = 0;
    uint64_t schedule_mode = 0;
    if (!read_bits(tl_member(root, "tiling_key"), &plan->tiling_key) ||
        !read_bits(tl_member(root, "block_dim"), &block_dim) ||
        !read_bits(tl_member(root, "schedule_mode"), &schedule_mode) ||
        !read_workspaces(tl_member(root, "workspaces"), plan)) {
        return false;
    }
    tl_json_is_int64(tl_member(root, "local_memory_size"), &plan->local_memory_size);
    plan->block_dim = (int64_t)block_dim;
    plan->schedule_mode = (int)schedule_mode;
    return true;
}

static void read_core_split(const cJSON *list, tl_plan *plan) {
    for (int axis = 0; axis < TL_COUNT(plan->core_split); axis++) {
        tl_json_is_int64(cJSON_GetArrayItem(list, axis), &plan->core_split[axis]);
    }
}

static bool read_struct(const tl_request *request, const cJSON *root, tl_plan *plan) {
    if (!read_tiling_data(cJSON_GetStringValue(tl_member(root, "tiling_data")), plan)) {
        return false;
    }
    read_core_split(tl_member(root, "core_split"), plan);
    const tl_op *op = request->op;
    tl_compile_info info;
    const tl_layout *layout = request->target != NULL && tl_derive_info(request->target, op, &info)
                                  ? op->methods->layout(op, &info, plan->tiling_key)
                                  : NULL;
    plan->layout = layout != NULL && layout->size == plan->size ? layout : NULL;
    return true;
}

/* Most queries answer without bytes, in named integers, which get a layout of their own here. */
static bool read_query(tl_client *client, const cJSON *members, tl_plan *plan) {
    tl_field fields[MOST_QUERY_FIELDS];
    tl_layout layout;
    memset(fields, 0, sizeof fields); /* the padding too, since interning compares bytes */
    memset(&layout, 0, sizeof layout);
    if (!cJSON_IsObject(members) || cJSON_GetArraySize(members) > MOST_QUERY_FIELDS) {
        return false;
    }
    for (const cJSON *member = members->child; member != NULL; member = member->next) {
        tl_field *field = &fields[layout.field_count++];
        field->name = intern_text(client, member->string);
        field->name_length = strlen(member->string);
        field->type = TL_FIELD_INT64;
        field->offset = layout.size;
        uint64_t bits = 0;
        if (field->name == NULL || !read_bits(member, &bits)) {
            return false;
        }
        memcpy(plan->data + layout.size, &bits, sizeof bits);
        layout.size += sizeof bits;
    }
    layout.fields =
        tl_intern(&client->interned, fields, (size_t)layout.field_count * sizeof *fields);
    plan->layout = tl_intern(&client->interned, &layout, sizeof layout);
    plan->size = layout.size;
    return layout.fields != NULL && plan->layout != NULL;
}

static bool read_plan(tl_client *client, const tl_request *request, const cJSON *root,
                      tl_plan *plan) {
    const tl_op *op = request->op;
    *plan = (tl_plan){.audit_complete = !cJSON_IsFalse(tl_member(root, "audit_complete")),
                      .is_repair = tl_member(root, "repaired") != NULL};
    return strcmp(string_at(root, "op"), op->name) == 0 && read_strategy(client, root, plan) &&
           read_findings(client, op, tl_member(root, "findings"), &plan->findings) &&
           read_findings(client, op, tl_member(root, "repaired"), &plan->repaired) &&
           (!op->launches_kernel || read_launch(root, plan)) &&
           (op->launches_kernel || op->gives_struct
                ? read_struct(request, root, plan)
                : read_query(client, tl_member(root, "fields"), plan));
}

bool tl_read_result(tl_client *client, const tl_request *request, tl_span text, tl_result *result) {
    cJSON *root = tl_parse_exact(text);
    result->planned = tl_member(root, "code") == NULL;
    bool read = result->planned ? read_plan(client, request, root, &result->plan)
                                : read_problem(client, request->op, root, &result->problem);
    cJSON_Delete(root);
    return read;
}
