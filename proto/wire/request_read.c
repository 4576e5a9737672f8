#include "proto/wire/request_read.h"

#include "core/engine/pipeline.h"
#include "proto/json/json_parse.h"
#include "proto/json/json_read.h"
#include "proto/wire/op_names.h"

const char *const tl_policy_names[] = {
    [TL_REPAIR] = "repair", [TL_SAFE] = "safe", [TL_REFERENCE] = "reference", NULL};

bool tl_read_policy(const cJSON *value, tl_policy *policy, tl_problem *problem) {
    int index = (int)*policy;
    bool known = tl_read_word(value, tl_at("policy"), tl_policy_names, &index, problem);
    *policy = (tl_policy)index;
    return known;
}

static bool read_override(const cJSON *object, const cJSON *member, tl_platform *platform,
                          tl_problem *problem) {
    tl_place place = tl_at_key("platform", member->string);
    /* An unknown key or a repeat ends the walk, so this looks at no more than eight keys. */
    if (cJSON_GetObjectItemCaseSensitive(object, member->string) != member) {
        return tl_refuse_repeat(place, member->string, problem);
    }
    if (strcmp(member->string, "base") == 0) {
        return true;
    }
    const tl_platform_key *key = tl_platform_keys;
    while (key->name != NULL && strcmp(key->name, member->string) != 0) {
        key++;
    }
    int64_t value = 0;
    if (key->name != NULL && !tl_json_is_integer(member, &value)) {
        return cJSON_IsNull(member) ||
               TL_REFUSE(problem, &tl_bad_platform, place,
                         "{} is {}, but it must be an integer from {} to {}", key->name,
                         tl_show_json(member), key->min, key->max);
    }
    return tl_override(platform, member->string, value, problem);
}

static bool read_overrides(const cJSON *object, tl_chip_choice *chip, tl_problem *problem) {
    tl_platform platform = chip->base->platform;
    for (const cJSON *member = object->child; member != NULL; member = member->next) {
        if (!read_override(object, member, &platform, problem)) {
            return false;
        }
    }
    if (platform.overridden != 0) {
        tl_prepare(&platform, &chip->overridden);
        chip->target = &chip->overridden;
    }
    return true;
}

bool tl_read_chip(const cJSON *value, const tl_catalog *catalog, tl_chip_choice *chip,
                  tl_problem *problem) {
    bool overrides = cJSON_IsObject(value);
    const cJSON *name = overrides ? cJSON_GetObjectItemCaseSensitive(value, "base") : value;
    if (!cJSON_IsString(name)) {
        return overrides
                   ? tl_refuse_type(name, tl_at_key("platform", "base"), "a chip's name", problem)
                   : tl_refuse_type(name, tl_at("platform"),
                                    "a chip's name, or an object with \"base\" and overrides",
                                    problem);
    }
    chip->base = chip->target = tl_chip_by_spelling(catalog, name->valuestring, problem);
    if (chip->base == NULL) {
        tl_point_at(problem, tl_at_key("platform", overrides ? "base" : NULL));
        return false;
    }
    return !overrides || read_overrides(value, chip, problem);
}

static bool read_platform(const cJSON *value, const tl_context *context, tl_chip_choice *chip,
                          tl_problem *problem) {
    if (value != NULL) {
        return tl_read_chip(value, context->catalog, chip, problem);
    }
    if (context->chip_problem != NULL) {
        *problem = *context->chip_problem;
        return false;
    }
    chip->base = context->chip == NULL ? NULL : context->chip->base;
    chip->target = context->chip == NULL ? NULL : context->chip->target;
    return true;
}

/* CANN's form for an input of variable length is a list. With one tensor, it works as that. */
static const cJSON *lone_tensor(const cJSON *value) {
    return cJSON_IsArray(value) && cJSON_IsObject(value->child) && value->child->next == NULL
               ? value->child
               : value;
}

static bool has_third_output(const cJSON *outputs) {
    return outputs != NULL && cJSON_IsObject(lone_tensor(cJSON_GetArrayItem(outputs, 2)));
}

/* Clears only the slots that the operator has. A tensor is cleared as it is read. */
static void start_request(tl_call *call, const tl_op *op, tl_policy policy) {
    tl_request *request = &call->task.request;
    request->op = op;
    request->target = call->chip.target;
    request->policy = policy;
    request->input_count = request->output_count = 0;
    request->outputs_given = call->inputs_by_name = false;
    request->unknown_attr = NULL;
    for (int i = 0; i < op->attr_count; i++) {
        request->attrs[i] = (tl_value){.kind = TL_UNSET};
        call->attr_entries[i] = 0;
    }
}

bool tl_read_op_and_chip(const cJSON *const *members, const tl_context *context, tl_call *call,
                         tl_problem *problem) {
    const cJSON *op = members[TL_KEY_OP];
    tl_begin_call(call);
    if (!cJSON_IsString(op)) {
        return tl_refuse_type(op, tl_at("op"), "an operator's name, as /v1/ops lists them",
                              problem);
    }
    bool chip_is_sound = read_platform(members[TL_KEY_PLATFORM], context, &call->chip, problem);
    tl_call_site site = {.target = chip_is_sound ? call->chip.target : NULL,
                         .has_third_output = has_third_output(members[TL_KEY_OUTPUTS])};
    /* If both are unknown, this replaces the chip's problem with the operator's. */
    const tl_op *found = tl_op_launched_by(op->valuestring, site, problem);
    if (found == NULL || !chip_is_sound) {
        return false;
    }
    start_request(call, found, context->policy);
    return true;
}

bool tl_read_arguments(const cJSON *const *members, tl_call *call, tl_problem *problem) {
    return tl_read_inputs(members[TL_KEY_INPUTS], call, problem) &&
           tl_read_outputs(members[TL_KEY_OUTPUTS], call, problem) &&
           tl_read_attrs(members[TL_KEY_ATTRS], call, problem) &&
           tl_read_policy(members[TL_KEY_POLICY], &call->task.request.policy, problem);
}

static bool is_within(tl_place place, const char *member) {
    return place.member != NULL && strcmp(place.member, member) == 0;
}

bool tl_point_into_json(const tl_call *call, tl_problem *problem) {
    const tl_op *op = call->task.request.op;
    tl_place place = problem->place;
    if (is_within(place, "inputs") && place.index >= 0) {
        const tl_request *request = &call->task.request;
        bool is_list =
            place.index < request->input_count && request->inputs[place.index].members != NULL;
        place.name = call->inputs_by_name ? op->inputs[place.index].name : NULL;
        place.tensor = is_list && place.key != NULL && place.tensor < 0 ? 0 : place.tensor;
    } else if (is_within(place, "attrs") && place.key != NULL) {
        int attr = tl_find_attr(op, place.key);
        if (attr >= 0 && call->attr_entries[attr] > 0) {
            place = tl_at_entry("attrs", call->attr_entries[attr] - 1, "value");
        }
    }
    tl_point_at(problem, place);
    return false;
}

bool tl_check_call(tl_call *call, tl_problem *problem) {
    return tl_check_in_place(&call->task, problem) || tl_point_into_json(call, problem);
}

bool tl_plan_call(const tl_call *call, tl_plan *plan, tl_problem *problem) {
    return tl_make_plan(&call->task, plan, problem) || tl_point_into_json(call, problem);
}

static void suggest_route(const cJSON *root, tl_problem *problem) {
    static const char *const ROUTES[][2] = {
        {"requests", "/v1/batch"}, {"sweep", "/v1/sweep"}, {"tiling_data", "/v1/decode"}};
    for (int i = 0; i < TL_COUNT(ROUTES) && cJSON_IsObject(root); i++) {
        if (cJSON_GetObjectItemCaseSensitive(root, ROUTES[i][0]) != NULL) {
            TL_ADD_DETAIL(problem, ". A body with \"{}\" goes to {}", ROUTES[i][0], ROUTES[i][1]);
        }
    }
}

bool tl_parse_call(tl_span text, const tl_context *context, tl_call *call, tl_problem *problem) {
    static const char *const KEYS[] = {TL_REQUEST_KEYS, NULL};
    const cJSON *members[TL_REQUEST_KEY_COUNT];
    tl_begin_call(call);
    cJSON *root = tl_json_parse(text, problem);
    if (root == NULL) {
        return false;
    }
    bool accepted = tl_read_members(root, tl_at(NULL), KEYS, TL_REFUSE_OTHERS, members, problem) &&
                    tl_read_op_and_chip(members, context, call, problem) &&
                    tl_read_arguments(members, call, problem) && tl_check_call(call, problem);
    if (!accepted) {
        suggest_route(root, problem);
        tl_end_call(call);
    }
    tl_json_release(root);
    return accepted;
}
