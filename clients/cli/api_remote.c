#include "clients/cli/api.h"
#include "clients/cli/terminal.h"

static bool call_remote(void *state, const char *method, const char *path, const char *body,
                        tl_reply *reply, tl_problem *problem) {
    return tl_client_call(state, method, path, body, reply, problem);
}

static void close_remote(void *state) {
    tl_client_close(state);
}

api open_remote_api(const tl_client_options *settings) {
    tl_problem problem;
    tl_client *client = tl_client_open(settings, &problem);
    if (client == NULL) {
        stop(EXIT_USAGE, "%s", problem.detail);
    }
    return (api){client, call_remote, close_remote};
}
