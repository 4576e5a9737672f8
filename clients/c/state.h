/* What the files of the client library share. */
#ifndef CLIENTS_C_STATE_H
#define CLIENTS_C_STATE_H

#include "clients/c/intern.h"
#include "proto/wire/batch.h"
#include <curl/curl.h>
#include <tiling/client.h>

struct tl_client {
    CURL *curl;
    struct curl_slist *headers;
    int attempts;
    bool uses_socket;
    tl_buffer address; /* as the user gave it, for messages */
    tl_buffer url;     /* the base, then the current path */
    size_t base_size;
    tl_buffer request, answer;
    tl_batch scan; /* of the answer: whether it is whole, and where a batch's results lie */
    tl_interned *interned;
    char error[CURL_ERROR_SIZE];
};

/* Points the client's handle at a daemon. */
bool tl_set_address(tl_client *client, const char *address, tl_problem *problem);

/* Reads one answer or problem of the API. False if the text is neither. */
bool tl_read_result(tl_client *client, const tl_request *request, tl_span text, tl_result *result);

#endif
