/* A request's life: its headers, its body, its route's answer, and its end. */
#ifndef SERVER_HTTP_HTTP_H
#define SERVER_HTTP_HTTP_H

#include <microhttpd.h>

/* The HTTP library's callbacks. */
enum MHD_Result http_on_request(void *context, struct MHD_Connection *http, const char *target,
                                const char *method, const char *version, const char *upload,
                                size_t *upload_size, void **request);
void http_on_completed(void *context, struct MHD_Connection *http, void **request,
                       enum MHD_RequestTerminationCode how);
size_t http_unescape(void *context, struct MHD_Connection *http, char *text);

#endif
