/* From the address that a user gives to libcurl's options. */
#include "clients/c/state.h"
#include "proto/wire/problem.h"
#include "proto/wire/spelling.h"
#include <arpa/inet.h>
#include <strings.h>
#include <sys/un.h>

static bool is_loopback(const char *host) {
    struct in_addr address;
    if (inet_pton(AF_INET, host, &address) == 1) {
        return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET ||
               address.s_addr == INADDR_ANY;
    }
    const char *dot = strrchr(host, '.');
    return strcasecmp(dot == NULL ? host : dot + 1, "localhost") == 0 ||
           strcmp(host, "[::1]") == 0 || strcmp(host, "[::]") == 0;
}

/* libcurl obeys http_proxy even for this machine, which would hand the token to that proxy. */
static void avoid_proxies(tl_client *client) {
    curl_easy_setopt(client->curl, CURLOPT_PROXY, "");
}

static bool set_socket(tl_client *client, const char *path, tl_problem *problem) {
    const size_t room = sizeof((struct sockaddr_un){0}).sun_path;
    if (*path == '\0' || strlen(path) >= room) {
        return TL_REFUSE(problem, &tl_client_bad_options, tl_at(NULL),
                         "the socket's path {} has {} bytes, but it must have 1 to {}",
                         tl_show_quoted(path), strlen(path), room - 1);
    }
    avoid_proxies(client);
    client->uses_socket = true;
    tl_put(&client->url, "http://localhost");
    return curl_easy_setopt(client->curl, CURLOPT_UNIX_SOCKET_PATH, path) == CURLE_OK ||
           tl_refuse_for_memory(problem);
}

static bool part_is(CURLU *url, CURLUPart part, bool (*test)(const char *text)) {
    char *text = NULL;
    bool passes = curl_url_get(url, part, &text, 0) == CURLUE_OK && test(text);
    curl_free(text);
    return passes;
}

static bool is_http(const char *scheme) {
    return strcmp(scheme, "http") == 0 || strcmp(scheme, "https") == 0;
}

static bool set_url(tl_client *client, CURLU *url, const char *address, tl_problem *problem) {
    /* A path is welcome, for a daemon behind a gateway. A password would end up in messages. */
    if (strpbrk(address, "@?#") != NULL) {
        return TL_REFUSE(problem, &tl_client_bad_options, tl_at(NULL),
                         "the daemon's address must have no user, password, query or fragment; a "
                         "token is given separately");
    }
    tl_put(&client->url, strstr(address, "://") == NULL ? "http://" : "");
    tl_put(&client->url, address);
    if (curl_url_set(url, CURLUPART_URL, tl_buffer_text(&client->url), 0) != CURLUE_OK ||
        !part_is(url, CURLUPART_SCHEME, is_http) || *address == '/') {
        return TL_REFUSE(problem, &tl_client_bad_options, tl_at(NULL),
                         "the daemon's address is {}, but it must be http://HOST:PORT, "
                         "https://HOST:PORT or unix:PATH",
                         tl_show_quoted(address));
    }
    if (part_is(url, CURLUPART_HOST, is_loopback)) {
        avoid_proxies(client);
    }
    while (client->url.data[client->url.size - 1] == '/') {
        client->url.size--;
    }
    return true;
}

bool tl_set_address(tl_client *client, const char *address, tl_problem *problem) {
    const char *path = tl_skip_prefix(address, "unix:");
    if (path != address) {
        return set_socket(client, path, problem);
    }
    CURLU *url = curl_url();
    bool set = url == NULL ? tl_refuse_for_memory(problem) : set_url(client, url, address, problem);
    curl_url_cleanup(url);
    return set;
}
