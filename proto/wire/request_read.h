/*
 * JSON to a tl_request. The reader refuses what is malformed, and unknown operators and chips. It
 * never refuses for an operator, because each has its own order of refusals: it records what it
 * saw, and leaves the verdict to tl_check.
 *
 * Throughout proto, a tl_problem that is passed in starts zeroed.
 */
#ifndef PROTO_WIRE_REQUEST_READ_H
#define PROTO_WIRE_REQUEST_READ_H

#include "proto/json/buffer.h"
#include "proto/wire/call.h"
#include "proto/wire/catalog.h"

/* What a request is read against. All but the catalog are a batch's defaults, and may be zero. */
typedef struct {
    const tl_catalog *catalog;
    const tl_chip_choice *chip;
    const tl_problem *chip_problem; /* why the default platform cannot be used */
    tl_policy policy;
} tl_context;

/* For whatever tells what the vendor's runtime will do, and hands out no plan to launch. */
static inline tl_context tl_diagnosis_context(const tl_context *context) {
    tl_context diagnosis = *context;
    diagnosis.policy = TL_REFERENCE;
    return diagnosis;
}

/*
 * Parses, reads and checks. If it succeeds, call->task is good for as long as the context, until
 * tl_end_call.
 */
bool tl_parse_call(tl_span text, const tl_context *context, tl_call *call, tl_problem *problem);

/* tl_make_plan, with a problem's pointer in the terms of the JSON. */
bool tl_plan_call(const tl_call *call, tl_plan *plan, tl_problem *problem);

/*
 * The core knows inputs by position, attrs by name, and a list by its first tensor. This makes the
 * pointer of its problem fit the form that the JSON has. It is false.
 */
bool tl_point_into_json(const tl_call *call, tl_problem *problem);

/* The steps, for bodies that have further keys. Their names follow TL_REQUEST_KEYS. */
#define TL_REQUEST_KEYS "op", "platform", "inputs", "outputs", "attrs", "policy", "name"
enum {
    TL_KEY_OP,
    TL_KEY_PLATFORM,
    TL_KEY_INPUTS,
    TL_KEY_OUTPUTS,
    TL_KEY_ATTRS,
    TL_KEY_POLICY,
    TL_KEY_NAME,
    TL_REQUEST_KEY_COUNT
};

/* The operator and the platform; then the tensors, attrs and policy; then tl_check. */
bool tl_read_op_and_chip(const cJSON *const *members, const tl_context *context, tl_call *call,
                         tl_problem *problem);
bool tl_read_arguments(const cJSON *const *members, tl_call *call, tl_problem *problem);
bool tl_check_call(tl_call *call, tl_problem *problem);

bool tl_read_chip(const cJSON *value, const tl_catalog *catalog, tl_chip_choice *chip,
                  tl_problem *problem);
bool tl_read_policy(const cJSON *value, tl_policy *policy, tl_problem *problem);

/* By tl_policy; ends with NULL. */
extern const char *const tl_policy_names[];

#endif
