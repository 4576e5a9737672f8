/* The query parameters of a call. */
#ifndef PROTO_API_PARAMETERS_H
#define PROTO_API_PARAMETERS_H

#include "proto/api/host.h"

/* NULL if it is absent or empty. */
const char *tl_parameter(const tl_api_call *call, const char *name);

/* Both leave `value` as it is if the parameter is absent, and refuse with bad_request. */
bool tl_integer_parameter(const tl_api_call *call, const char *name, int64_t most, int64_t *value,
                          tl_problem *problem);
bool tl_word_parameter(const tl_api_call *call, const char *name, const char *const *words,
                       int *value, tl_problem *problem);

#endif
