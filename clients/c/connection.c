/*
 * One libcurl handle, which keeps its connection between calls. An answer is a pure function of its
 * request, so whatever fails on the way can simply be sent again.
 */
#include "clients/c/state.h"
#include "proto/json/json_parse.h"
#include "proto/wire/problem.h"
#include <ctype.h>
#include <pthread.h>
#include <stdlib.h>
#include <threads.h>

const tl_rule tl_client_bad_options = {.id = "bad_options", .title = "The options are not usable"};
const tl_rule tl_client_unreachable = {.id = "unreachable", .title = "No answer from the daemon"};
const tl_rule tl_client_bad_answer = {.id = "bad_answer", .title = "The answer is not tilingd's"};

enum {
    FIRST_PAUSE_MS = 50,
    LONGEST_PAUSE_MS = 2000,
    MOST_ANSWER_BYTES = 1 << 30, /* above the export of any likely cache */
    KEPT_BYTES = 8 << 20,
};

static size_t receive(const char *bytes, size_t size, size_t count, void *context) {
    tl_buffer *answer = context;
    if (answer->size + size * count > MOST_ANSWER_BYTES) {
        return 0;
    }
    tl_put_bytes(answer, bytes, size * count);
    return answer->failed ? 0 : size * count;
}

static const char *or_variable(const char *given, const char *variable, const char *otherwise) {
    const char *value = getenv(variable);
    if (given != NULL) {
        return given;
    }
    return value != NULL && *value != '\0' ? value : otherwise;
}

/* A byte-order mark and blanks around a value come from the file or the script that held it. */
static const char *put_trimmed(tl_buffer *out, const char *text) {
    text += tl_bom_size((tl_span){text, strlen(text)});
    text += strspn(text, " \t\r\n");
    size_t size = strlen(text);
    while (size > 0 && isspace((unsigned char)text[size - 1])) {
        size--;
    }
    tl_put_bytes(out, text, size);
    return tl_buffer_text(out);
}

static bool set_token(tl_client *client, const char *given, tl_problem *problem) {
    const char *token = put_trimmed(&client->request, given);
    for (const char *at = token; *at != '\0'; at++) {
        if (*at <= ' ' || *at > '~') {
            return TL_REFUSE(problem, &tl_client_bad_options, tl_at(NULL),
                             "the token must be printable ASCII without blanks, but byte {} is not",
                             at - token + 1);
        }
    }
    return *token == '\0' ||
           (curl_easy_setopt(client->curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER) == CURLE_OK &&
            curl_easy_setopt(client->curl, CURLOPT_XOAUTH2_BEARER, token) == CURLE_OK) ||
           tl_refuse_for_memory(problem);
}

static bool set_trust(CURL *curl, const char *ca_file) {
    if (ca_file == NULL) {
        return true;
    }
    /* Otherwise libcurl goes on trusting the system's directory of certificates beside the file. */
    curl_easy_setopt(curl, CURLOPT_CAPATH, (char *)NULL);
    return curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file) == CURLE_OK;
}

static bool set_transfer(tl_client *client, const tl_client_options *options) {
    CURL *curl = client->curl;
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, client->error);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &client->answer);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS,
                     options->connect_timeout_ms > 0 ? options->connect_timeout_ms : 5000L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS,
                     options->timeout_ms > 0 ? options->timeout_ms : 60000L);
    client->attempts = options->attempts > 0 ? options->attempts : 4;
    client->headers = curl_slist_append(NULL, "Content-Type: application/json");
    return client->headers != NULL &&
           curl_easy_setopt(curl, CURLOPT_HTTPHEADER, client->headers) == CURLE_OK &&
           set_trust(curl, or_variable(options->ca_file, "SSL_CERT_FILE", NULL));
}

/* The first handle also starts libcurl, which before 7.84 only one thread at a time may do. */
static CURL *new_handle(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    CURL *handle = curl_easy_init();
    pthread_mutex_unlock(&lock);
    return handle;
}

static bool configure(tl_client *client, const tl_client_options *options, tl_problem *problem) {
    if (options->connect_timeout_ms < 0 || options->timeout_ms < 0 || options->attempts < 0) {
        return TL_REFUSE(problem, &tl_client_bad_options, tl_at(NULL),
                         "connect_timeout_ms is {}, timeout_ms is {} and attempts is {}, but none "
                         "may be negative",
                         options->connect_timeout_ms, options->timeout_ms, options->attempts);
    }
    client->curl = new_handle();
    if (client->curl == NULL || !set_transfer(client, options)) {
        return tl_refuse_for_memory(problem);
    }
    const char *address = or_variable(options->url, "TILINGD_URL", "http://127.0.0.1:8470");
    if (!tl_set_address(client, put_trimmed(&client->address, address), problem) ||
        !set_token(client, or_variable(options->token, "TILINGD_TOKEN", ""), problem)) {
        return false;
    }
    client->base_size = client->url.size;
    return !(client->url.failed || client->request.failed) || tl_refuse_for_memory(problem);
}

tl_client *tl_client_open(const tl_client_options *options, tl_problem *problem) {
    *problem = (tl_problem){0};
    tl_client *client = calloc(1, sizeof *client);
    if (client == NULL) {
        tl_refuse_for_memory(problem);
        return NULL;
    }
    if (!configure(client, options == NULL ? &(tl_client_options){0} : options, problem)) {
        tl_client_close(client);
        return NULL;
    }
    return client;
}

void tl_client_close(tl_client *client) {
    if (client == NULL) {
        return;
    }
    curl_easy_cleanup(client->curl);
    curl_slist_free_all(client->headers);
    tl_free_buffer(&client->address);
    tl_free_buffer(&client->url);
    tl_free_buffer(&client->request);
    tl_free_buffer(&client->answer);
    tl_free_interned(client->interned);
    free(client);
}

/* A gateway may mark the end of an answer only by closing, and then HTTP cannot see a cut. */
static bool is_cut_off(tl_client *client, bool posted) {
    memset(&client->scan, 0, offsetof(tl_batch, marks));
    if (client->answer.size == 0 || client->answer.data[0] != '{') {
        return posted && client->answer.size == 0;
    }
    tl_scan_batch(&client->scan, tl_span_of(&client->answer));
    return client->scan.depth > 0;
}

static CURLcode attempt(tl_client *client, bool posted, long *status) {
    tl_reset_buffer(&client->answer, KEPT_BYTES);
    CURLcode code = curl_easy_perform(client->curl);
    curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, status);
    return code == CURLE_OK && is_cut_off(client, posted && *status == 200) ? CURLE_PARTIAL_FILE
                                                                            : code;
}

static bool may_pass(CURLcode code, long status) {
    switch (code) {
    case CURLE_OK:
        return status == 502 || status == 503;
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR: /* a drop during the handshake; not a bad certificate */
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
        return true;
    default:
        return false;
    }
}

/* An export is no function of its request: a second one would hide that the first lost entries. */
static bool is_broken_export(const char *path, CURLcode code, long status) {
    return code != CURLE_OK && status == 200 && strstr(path, "v1/cache/export") != NULL;
}

static void pause_after(tl_client *client, int attempts) {
    curl_off_t asked_seconds = 0;
    curl_easy_getinfo(client->curl, CURLINFO_RETRY_AFTER, &asked_seconds);
    int64_t doubled = (int64_t)FIRST_PAUSE_MS << tl_min(attempts - 1, 16);
    int64_t asked = tl_max(tl_min(asked_seconds, LONGEST_PAUSE_MS), 0) * 1000;
    int64_t pause = tl_min(tl_max(doubled, asked), LONGEST_PAUSE_MS);
    thrd_sleep(&(struct timespec){pause / 1000, pause % 1000 * 1000000}, NULL);
}

static bool refuse_transfer(tl_client *client, CURLcode code, long status, int attempts,
                            tl_problem *problem) {
    if (code == CURLE_SSL_CACERT_BADFILE) {
        return TL_REFUSE(problem, &tl_client_bad_options, tl_at(NULL),
                         "the certificates to trust must be a readable PEM file: {}",
                         client->error);
    }
    TL_REFUSE(problem, &tl_client_unreachable, tl_at(NULL),
              "no answer from {} after {}: ", tl_buffer_text(&client->address),
              tl_show_count(attempts, "attempt"));
    long cause = 0;
    curl_easy_getinfo(client->curl, CURLINFO_OS_ERRNO, &cause);
    if (code == CURLE_COULDNT_CONNECT && cause != 0 && client->uses_socket) {
        /* libcurl's own text names port 80 of localhost, which was never tried. */
        TL_ADD_DETAIL(problem, "{}", strerror((int)cause));
    } else if (code == CURLE_OK) {
        TL_ADD_DETAIL(problem, "HTTP status {}: the daemon is overloaded, stopping or down",
                      status);
    } else if (code == CURLE_WRITE_ERROR) {
        TL_ADD_DETAIL(problem, "the answer does not fit in memory, or exceeds {} bytes",
                      MOST_ANSWER_BYTES);
    } else {
        TL_ADD_DETAIL(problem, "{}",
                      client->error[0] != '\0' ? client->error : curl_easy_strerror(code));
    }
    return false;
}

static bool set_request(tl_client *client, const char *method, const char *path, const char *body) {
    client->url.size = client->base_size;
    tl_put(&client->url, *path == '/' ? "" : "/");
    tl_put(&client->url, path);
    if (body == NULL) {
        curl_easy_setopt(client->curl, CURLOPT_HTTPGET, 1L);
    } else {
        curl_easy_setopt(client->curl, CURLOPT_POSTFIELDS, body);
    }
    return !client->url.failed &&
           curl_easy_setopt(client->curl, CURLOPT_CUSTOMREQUEST, method) == CURLE_OK &&
           curl_easy_setopt(client->curl, CURLOPT_URL, tl_buffer_text(&client->url)) == CURLE_OK;
}

bool tl_client_call(tl_client *client, const char *method, const char *path, const char *body,
                    tl_reply *reply, tl_problem *problem) {
    *problem = (tl_problem){0};
    if (!set_request(client, method, path, body)) {
        return tl_refuse_for_memory(problem);
    }
    long status = 0;
    int attempts = 1;
    CURLcode code = attempt(client, body != NULL, &status);
    while (may_pass(code, status) && !is_broken_export(path, code, status) &&
           attempts < client->attempts) {
        pause_after(client, attempts++);
        code = attempt(client, body != NULL, &status);
    }
    if (is_broken_export(path, code, status) && may_pass(code, status)) {
        return TL_REFUSE(problem, &tl_client_unreachable, tl_at(NULL),
                         "the export from {} broke off after {}, so it is incomplete; the cache "
                         "changed too much meanwhile, or the connection was lost. Export it again",
                         tl_buffer_text(&client->address),
                         tl_show_count((int64_t)client->answer.size, "byte"));
    }
    if (code != CURLE_OK || (status >= 502 && status <= 504)) {
        return refuse_transfer(client, code, status, attempts, problem);
    }
    *reply = (tl_reply){(int)status, tl_buffer_text(&client->answer), client->answer.size};
    return true;
}
