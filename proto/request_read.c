#include "proto/request_read.h"

#include "proto/json_parse.h"
#include "proto/json_read.h"
#include "proto/op_names.h"
#include "proto/spelling.h"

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
        tl_text pointer = tl_text_after(problem->pointer, sizeof problem->pointer);
        TL_PRINT(&pointer, "{}", overrides ? "/base" : "");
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

bool tl_read_subject(const cJSON *const *members, const tl_context *context, tl_call *call,
                     tl_problem *problem) {
    const cJSON *op = members[TL_KEY_OP];
    if (!cJSON_IsString(op)) {
        return tl_refuse_type(op, tl_at("op"), "an operator's name, as /v1/ops lists them",
                              problem);
    }
    bool chip_is_sound = read_platform(members[TL_KEY_PLATFORM], context, &call->chip, problem);
    tl_call_site site = {.target = chip_is_sound ? call->chip.target : NULL,
                         .has_third_output = has_third_output(members[TL_KEY_OUTPUTS])};
    /* If both are unknown, this replaces the chip's problem with the operator's. */
    call->request = (tl_request){.op = tl_op_launched_by(op->valuestring, site, problem),
                                 .target = site.target,
                                 .policy = context->policy};
    memset(call->attr_entries, 0, sizeof call->attr_entries);
    return call->request.op != NULL && chip_is_sound;
}

static bool read_dtype_and_format(const cJSON *dtype, const cJSON *format, tl_place place,
                                  tl_tensor *tensor, tl_problem *problem) {
    if (!cJSON_IsString(dtype)) {
        return tl_refuse_type(dtype, tl_place_in(place, "dtype"), "a name such as \"float16\"",
                              problem);
    }
    tensor->dtype = tl_dtype_by_spelling(dtype->valuestring);
    tensor->other_dtype = tensor->dtype == TL_OTHER_DTYPE ? dtype->valuestring : NULL;
    if (format == NULL) {
        return true;
    }
    if (!cJSON_IsString(format)) {
        return tl_refuse_type(format, tl_place_in(place, "format"), "a name such as \"ND\"",
                              problem);
    }
    tensor->format = tl_format_by_spelling(format->valuestring);
    tensor->other_format = tensor->format == TL_OTHER_FORMAT ? format->valuestring : NULL;
    return true;
}

/* Unknown keys are ignored, so "Format" would get the plan for the default format. */
static bool check_letter_case(const cJSON *member, tl_place place, tl_problem *problem) {
    static const char *const KEYS[] = {"shape",     "dtype",   "format", "const_value",
                                       "ori_shape", "is_view", "stride"};
    for (int i = 0; i < TL_COUNT(KEYS); i++) {
        if (tl_same_name(KEYS[i], member->string) && strcmp(KEYS[i], member->string) != 0) {
            return TL_REFUSE(problem, &tl_bad_request, tl_place_in(place, member->string),
                             "a tensor has the key {}, but it must be in lower case: \"{}\"",
                             tl_show_quoted(member->string), KEYS[i]);
        }
    }
    return true;
}

static bool read_tensor(const cJSON *value, tl_place place, bool constant, tl_tensor *tensor,
                        tl_problem *problem) {
    enum { SHAPE, DTYPE, FORMAT, CONST_VALUE, KEY_COUNT };
    const char *const keys[] = {"shape", "dtype", "format", constant ? "const_value" : NULL, NULL};
    const cJSON *members[KEY_COUNT] = {0};
    value = lone_tensor(value);
    if (cJSON_IsNull(value)) {
        return true;
    }
    if (!tl_read_members(value, place, keys, TL_IGNORE_OTHERS, members, problem)) {
        return false;
    }
    for (const cJSON *member = value->child; member != NULL; member = member->next) {
        bool is_read =
            member == members[SHAPE] || member == members[DTYPE] || member == members[FORMAT];
        if (!is_read && !check_letter_case(member, place, problem)) {
            return false;
        }
    }
    if (!tl_read_integers(members[SHAPE], tl_place_in(place, "shape"), tensor->shape, TL_MAX_RANK,
                          &tensor->rank, problem) ||
        !read_dtype_and_format(members[DTYPE], members[FORMAT], place, tensor, problem)) {
        return false;
    }
    tensor->const_given = members[CONST_VALUE] != NULL;
    return !tensor->const_given ||
           tl_read_integers(members[CONST_VALUE], tl_place_in(place, "const_value"),
                            tensor->const_value, TL_MAX_RANK, &tensor->const_count, problem);
}

/* `ports` says which tensors are constants. */
static bool read_tensors(const cJSON *list, const char *member, const tl_port *ports,
                         int port_count, tl_tensor *tensors, int *count, tl_problem *problem) {
    if (list == NULL || !cJSON_IsArray(list)) {
        return tl_refuse_type(list, tl_at(member), "a list of tensors", problem);
    }
    for (const cJSON *item = list->child; item != NULL; item = item->next, ++*count) {
        tl_place place = {member, *count, NULL, -1};
        bool constant = *count < port_count && ports[*count].constant;
        if (*count < TL_MAX_TENSORS &&
            !read_tensor(item, place, constant, &tensors[*count], problem)) {
            return false;
        }
    }
    return true;
}

bool tl_read_arguments(const cJSON *const *members, tl_call *call, tl_problem *problem) {
    tl_request *request = &call->request;
    const tl_op *op = request->op;
    bool has_inputs = members[TL_KEY_INPUTS] != NULL || op->input_count > 0;
    request->outputs_given = members[TL_KEY_OUTPUTS] != NULL;
    return (!has_inputs ||
            read_tensors(members[TL_KEY_INPUTS], "inputs", op->inputs, op->input_count,
                         request->inputs, &request->input_count, problem)) &&
           (!request->outputs_given ||
            read_tensors(members[TL_KEY_OUTPUTS], "outputs", op->outputs, op->output_count,
                         request->outputs, &request->output_count, problem)) &&
           tl_read_attrs(members[TL_KEY_ATTRS], call, problem) &&
           tl_read_policy(members[TL_KEY_POLICY], &request->policy, problem);
}

/* The core points at an attr by its name, but the list form has positions. */
static bool point_into_list(const tl_call *call, tl_problem *problem) {
    const char *name = tl_skip_prefix(problem->pointer, "/attrs/");
    int attr = name == problem->pointer ? -1 : tl_find_attr(call->request.op, name);
    if (attr >= 0 && call->attr_entries[attr] > 0) {
        tl_text pointer = tl_text_in(problem->pointer, sizeof problem->pointer);
        TL_PRINT(&pointer, "/attrs/{}/value", call->attr_entries[attr] - 1);
    }
    return false;
}

bool tl_check_call(tl_call *call, tl_problem *problem) {
    return tl_check(&call->request, &call->task, problem) || point_into_list(call, problem);
}

bool tl_plan_call(const tl_call *call, tl_plan *plan, tl_problem *problem) {
    return tl_make_plan(&call->task, plan, problem) || point_into_list(call, problem);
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
    cJSON *root = tl_json_parse(text, problem);
    if (root == NULL) {
        return false;
    }
    bool accepted = tl_read_members(root, tl_at(NULL), KEYS, TL_REFUSE_OTHERS, members, problem) &&
                    tl_read_subject(members, context, call, problem) &&
                    tl_read_arguments(members, call, problem) && tl_check_call(call, problem);
    if (!accepted) {
        suggest_route(root, problem);
    }
    tl_json_release(root);
    return accepted;
}
