/*
 * libtiling_client: tl_tile, answered by a tilingd. The request, the plan and the problem are the
 * structs of <tiling/tiling.h>, so a compiler moves between the two by changing one call.
 *
 * A client keeps one connection open and serves one thread at a time. Give each thread, and each
 * child of fork(), its own. Rules and strings in a result stay valid until the client is closed.
 */
#ifndef TILING_CLIENT_H
#define TILING_CLIENT_H

#include <tiling/tiling.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tl_client tl_client;

/* A member that is zero takes its default. The strings are copied. */
typedef struct {
    /* "http://HOST:PORT", "https://HOST:PORT" or "unix:PATH" [$TILINGD_URL, else 127.0.0.1:8470] */
    const char *url;
    const char *token;      /* sent as a bearer token; "" for none [$TILINGD_TOKEN] */
    const char *ca_file;    /* PEM certificates to trust [$SSL_CERT_FILE, else the system's] */
    int connect_timeout_ms; /* [5000] */
    int timeout_ms;         /* of one attempt; one that runs out is not repeated [60000] */
    /* In all, where a connection fails, an answer is cut off, or the status is 502 or 503 [4] */
    int attempts;
} tl_client_options;

/* The rules of problems that are no verdict on the request. */
extern const tl_rule tl_client_bad_options;
extern const tl_rule tl_client_unreachable; /* also after a timeout, or a 502, 503 or 504 */
extern const tl_rule tl_client_bad_answer;  /* what answers does not speak tilingd's API */

/* `options` may be NULL. The first call connects. NULL with a problem. */
tl_client *tl_client_open(const tl_client_options *options, tl_problem *problem);

/* Takes NULL too. */
void tl_client_close(tl_client *client);

/*
 * The target is sent as its name and what tl_override has changed; the daemon supplies the rest.
 * For a kernel, plan->layout is NULL unless the target is prepared and this build knows the key.
 * A query has no tiling data, so read its fields through plan->layout: each is an int64 here.
 */
bool tl_client_tile(tl_client *client, const tl_request *request, tl_plan *plan,
                    tl_problem *problem);

typedef struct {
    bool planned;
    union {
        tl_plan plan;       /* if planned */
        tl_problem problem; /* if not */
    };
} tl_result;

/*
 * Fills results[i] for requests[i], for any count. A refused request fails alone. It is false only
 * if the daemon gave no results; then `problem` says why, and so does each result that is missing.
 */
bool tl_client_batch(tl_client *client, const tl_request *requests, size_t count,
                     tl_result *results, tl_problem *problem);

typedef struct {
    int status;
    const char *body; /* ends with a NUL, and is valid until the client's next call */
    size_t size;
} tl_reply;

/*
 * Any route of the API, as text: ("POST", "/v1/explain", json) or ("GET", "/v1/ops", NULL). It is
 * true for a refusal too, so look at the status.
 */
bool tl_client_call(tl_client *client, const char *method, const char *path, const char *body,
                    tl_reply *reply, tl_problem *problem);

#ifdef __cplusplus
}
#endif
#endif
