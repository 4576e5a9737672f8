/* Runs a reader as a route: the body is its file, and the query has its options. */
#ifndef PROTO_API_REPORT_ROUTE_H
#define PROTO_API_REPORT_ROUTE_H

#include "proto/api/host.h"
#include "proto/reports/reader.h"

void tl_receive_report(tl_api_call *call, const tl_reader *reader);
bool tl_handle_report(tl_api_call *call, tl_buffer *out, tl_problem *problem);
bool tl_advance_report(tl_api_call *call, tl_buffer *out);
void tl_release_report(void *state);

/* Defines `name`, the stream of a route whose handler is tl_handle_report. */
#define TL_DEFINE_REPORT_STREAM(name, reader)                                                      \
    static void receive_##name(tl_api_call *call) {                                                \
        tl_receive_report(call, &(reader));                                                        \
    }                                                                                              \
    static const tl_stream_methods name = {.state_size = sizeof(tl_report),                        \
                                           .consumes_body = true,                                  \
                                           .receive = receive_##name,                              \
                                           .advance = tl_advance_report,                           \
                                           .release = tl_release_report}

#endif
