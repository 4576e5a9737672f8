#include "proto/wire/problem.h"

#include "proto/json/json_write.h"

TL_DEFINE_REFUSAL(bad_config, "The model's config cannot be read");
TL_DEFINE_REFUSAL(bad_option, "An option of the report is wrong");
TL_DEFINE_REFUSAL(bad_profile, "The file is no usable profile");
TL_DEFINE_REFUSAL(bad_struct, "The header's struct cannot be laid out");
TL_DEFINE_REFUSAL(forbidden_host, "The host is not a loopback name");
TL_DEFINE_REFUSAL(method_not_allowed, "Wrong HTTP method");
TL_DEFINE_REFUSAL(not_found, "Not found");
TL_DEFINE_REFUSAL(unauthorized, "A token is needed");
TL_DEFINE_REFUSAL(unsupported_model, "The model is not covered");

enum { UNPROCESSABLE = 422 };

static const struct {
    const tl_rule *rule;
    int status;
} SERVICE_RULES[] = {
    {&tl_bad_json, 400},
    {&tl_bad_request, 400},
    {&tl_unauthorized, 401},
    {&tl_forbidden_host, 403},
    {&tl_not_found, 404},
    {&tl_method_not_allowed, 405},
    {&tl_too_large, 413},
    {&tl_unknown_op, UNPROCESSABLE},
    {&tl_unknown_platform, UNPROCESSABLE},
    {&tl_bad_platform, UNPROCESSABLE},
    {&tl_unsafe_plan, UNPROCESSABLE},
    {&tl_bad_tiling_data, UNPROCESSABLE},
    {&tl_bad_config, UNPROCESSABLE},
    {&tl_bad_option, UNPROCESSABLE},
    {&tl_unsupported_model, UNPROCESSABLE},
    {&tl_bad_profile, UNPROCESSABLE},
    {&tl_bad_struct, UNPROCESSABLE},
    {&tl_overloaded, 503},
};

const tl_rule *tl_service_rule_at(int index) {
    return index < TL_COUNT(SERVICE_RULES) ? SERVICE_RULES[index].rule : NULL;
}

int tl_http_status(const tl_rule *rule) {
    for (int i = 0; i < TL_COUNT(SERVICE_RULES); i++) {
        if (SERVICE_RULES[i].rule == rule) {
            return SERVICE_RULES[i].status;
        }
    }
    return UNPROCESSABLE;
}

void tl_write_problem(tl_buffer *out, const tl_problem *problem) {
    tl_json_object(out, NULL);
    tl_json_int(out, "status", tl_http_status(problem->rule));
    tl_json_text(out, "code", problem->rule->id);
    tl_json_text(out, "title", problem->rule->title);
    tl_json_text(out, "detail", problem->detail);
    tl_json_text(out, "pointer", problem->pointer);
    if (problem->line > 0) {
        tl_json_int(out, "line", problem->line);
        tl_json_int(out, "column", problem->column);
    }
    tl_json_end_object(out);
}
