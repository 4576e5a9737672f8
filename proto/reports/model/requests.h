/* The request that the server makes for a row of a step. */
#ifndef PROTO_REPORTS_MODEL_REQUESTS_H
#define PROTO_REPORTS_MODEL_REQUESTS_H

#include "proto/reports/model/step.h"

/* A request and what it points to. It is large, so a report keeps one and uses it again. */
typedef struct {
    tl_request request;
    int64_t weight_shape[3];
    int64_t query_ends[TL_MAX_SEQUENCES], key_lengths[TL_MAX_SEQUENCES];
} tl_request_room;

/* For a row that has a request. It lasts until the room is used again. */
tl_request *tl_request_for_row(const tl_step *step, const tl_step_row *row, tl_request_room *room);

#endif
