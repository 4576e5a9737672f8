/* --local: the routes that need no cache, with the bytes that a daemon would send. */
#include "clients/cli/api.h"
#include "clients/cli/terminal.h"
#include "proto/wire/answer.h"
#include "proto/wire/batch.h"
#include "proto/wire/decode.h"
#include "proto/wire/describe.h"
#include "proto/wire/op_names.h"
#include "proto/wire/problem.h"
#include "proto/wire/spelling.h"
#include "proto/wire/sweep.h"
#include <stdlib.h>

typedef struct {
    tl_catalog *catalog;
    tl_context context;
    tl_span body;
    const char *rest; /* of the path: a name, or the query */
    tl_buffer out;
    tl_problem problem;
} local_call;

static unsigned field_options(const local_call *call) {
    return strcmp(call->rest, "?fields=false") == 0 ? TL_WITHOUT_FIELDS : 0;
}

static bool answer_tile(local_call *call) {
    return tl_answer_request(call->body, &call->context, field_options(call), &call->out,
                             &call->problem);
}

static bool answer_explain(local_call *call) {
    return tl_answer_request(call->body, &call->context, field_options(call) | TL_WITH_EXPLANATION,
                             &call->out, &call->problem);
}

static bool answer_decode(local_call *call) {
    return tl_answer_decode(call->body, &call->context, &call->out, &call->problem);
}

static bool answer_sweep(local_call *call) {
    tl_sweep_answer sweep;
    bool accepted = tl_parse_sweep(call->body, &call->context, &sweep, &call->problem);
    for (bool more = accepted; more;) {
        more = tl_continue_sweep(&sweep, &call->out);
    }
    tl_end_sweep(&sweep);
    return accepted;
}

static bool answer_batch(local_call *call) {
    tl_batch batch = {0};
    tl_scan_batch(&batch, call->body);
    if (!tl_open_batch(&batch, call->body, call->catalog, &call->problem)) {
        return false;
    }
    tl_put(&call->out, "{\"results\":[");
    for (size_t i = 0; i < batch.item_count; i++) {
        tl_problem problem = {0};
        tl_put(&call->out, i > 0 ? "," : "");
        if (!tl_answer_request(tl_batch_item(&batch, call->body, i), &batch.context,
                               field_options(call), &call->out, &problem)) {
            tl_write_problem(&call->out, &problem);
        }
    }
    tl_put(&call->out, "]}");
    return true;
}

/* In a path, an unknown name is a missing resource. */
static bool found(const void *resource, local_call *call) {
    call->problem.rule = &tl_not_found;
    call->problem.pointer[0] = '\0';
    return resource != NULL;
}

static bool answer_op(local_call *call) {
    const tl_op *op = tl_op_by_spelling(call->rest, &call->problem);
    if (op != NULL) {
        tl_write_op(&call->out, op);
    }
    return found(op, call);
}

static bool answer_chip(local_call *call) {
    const tl_target *target = tl_chip_by_spelling(call->catalog, call->rest, &call->problem);
    if (target != NULL) {
        tl_write_chip(&call->out, target);
    }
    return found(target, call);
}

static bool answer_ops(local_call *call) {
    tl_write_ops(&call->out);
    return true;
}

static bool answer_chips(local_call *call) {
    tl_write_chips(&call->out, call->catalog);
    return true;
}

static const struct {
    const char *start; /* of the path */
    bool (*answer)(local_call *call);
} ROUTES[] = {
    {"/v1/tile", answer_tile},   {"/v1/explain", answer_explain}, {"/v1/decode", answer_decode},
    {"/v1/sweep", answer_sweep}, {"/v1/batch", answer_batch},     {"/v1/ops/", answer_op},
    {"/v1/ops", answer_ops},     {"/v1/platforms/", answer_chip}, {"/v1/platforms", answer_chips},
};

static void put_unescaped(tl_buffer *out, const char *path) {
    while (*path != '\0') {
        bool escaped = *path == '%'; /* by put_escaped, so two digits follow */
        tl_put_char(out, (char)(escaped ? strtol((char[]){path[1], path[2], 0}, NULL, 16) : *path));
        path += escaped ? 3 : 1;
    }
}

static bool dispatch(local_call *call, const char *path) {
    for (int i = 0; i < TL_COUNT(ROUTES); i++) {
        call->rest = tl_skip_prefix(path, ROUTES[i].start);
        if (call->rest != path) {
            return ROUTES[i].answer(call);
        }
    }
    stop(EXIT_USAGE, "only a daemon has %.*s, so it does not go with --local",
         (int)strcspn(path, "?"), path);
}

static bool call_local(void *state, const char *method, const char *path, const char *body,
                       tl_reply *reply, tl_problem *problem) {
    (void)method; /* each path here has one */
    (void)problem;
    local_call *call = state;
    call->body = body == NULL ? (tl_span){"", 0} : (tl_span){body, strlen(body)};
    call->problem = (tl_problem){0};
    call->out.size = 0;
    tl_buffer plain_path = {0};
    put_unescaped(&plain_path, path);
    bool answered = dispatch(call, text_of(&plain_path));
    tl_free_buffer(&plain_path);
    if (!answered) {
        call->out.size = 0;
        tl_write_problem(&call->out, &call->problem);
    }
    *reply = (tl_reply){answered ? 200 : tl_http_status(call->problem.rule), text_of(&call->out),
                        call->out.size};
    return true;
}

static void close_local(void *state) {
    local_call *call = state;
    tl_free_catalog(call->catalog);
    tl_free_buffer(&call->out);
    free(call);
}

api open_local_api(void) {
    local_call *call = allocated(calloc(1, sizeof *call));
    call->catalog = allocated(tl_new_catalog());
    call->context.catalog = call->catalog;
    return (api){call, call_local, close_local};
}
