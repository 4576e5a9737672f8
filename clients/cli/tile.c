#include "clients/cli/plan_view.h"
#include "clients/cli/request.h"
#include <ctype.h>
#include <strings.h>

static void check_emit_flags(const invocation *run) {
    const char *language = value_of(run, FLAG_EMIT);
    const char *prefix = value_of(run, FLAG_PREFIX);
    if (language != NULL && strcasecmp(language, "c") != 0) {
        stop(EXIT_USAGE, "--emit is \"%.64s\", but it must be c", language);
    }
    if (language != NULL && has_flag(run, FLAG_JSON)) {
        stop(EXIT_USAGE, "--emit and --json contradict each other; give one");
    }
    if (prefix == NULL) {
        return;
    }
    if (language == NULL) {
        stop(EXIT_USAGE, "--prefix goes with --emit c");
    }
    bool is_name = isalpha((unsigned char)*prefix);
    for (const char *at = prefix; *at != '\0'; at++) {
        is_name = is_name && (isalnum((unsigned char)*at) || *at == '_');
    }
    if (!is_name) {
        stop(EXIT_USAGE,
             "--prefix is \"%.64s\", but it must be a letter, then letters, digits or _", prefix);
    }
}

/* A header is a plan to launch, though it is made from the answer of /v1/explain. */
static cJSON *read_request_to_launch(invocation *run) {
    cJSON *request = read_request(run);
    const cJSON *policy = tl_member(request, "policy");
    if (policy == NULL || cJSON_IsNull(policy)) {
        set_member(request, "policy", cJSON_CreateString("repair"));
    }
    return request;
}

exit_status run_tile(invocation *run) {
    check_emit_flags(run);
    if (has_flag(run, FLAG_EMIT)) {
        return ask_and_show(run, "POST", "/v1/explain", read_request_to_launch(run), emit_c_header);
    }
    return ask_and_show(run, "POST", "/v1/tile", read_request(run), show_plan);
}
