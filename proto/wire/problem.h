/* The refusals that belong to the service rather than to an operator, and RFC 9457 problems. */
#ifndef PROTO_WIRE_PROBLEM_H
#define PROTO_WIRE_PROBLEM_H

#include "proto/json/buffer.h"
#include "proto/json/json_refusals.h"

extern const tl_rule tl_bad_config;
extern const tl_rule tl_bad_option;
extern const tl_rule tl_bad_profile;
extern const tl_rule tl_bad_struct;
extern const tl_rule tl_forbidden_host;
extern const tl_rule tl_method_not_allowed;
extern const tl_rule tl_not_found;
extern const tl_rule tl_unauthorized;
extern const tl_rule tl_unsupported_model;

/* Every refusal that no operator's schema lists; NULL past the last. */
const tl_rule *tl_service_rule_at(int index);

int tl_http_status(const tl_rule *rule);

void tl_write_problem(tl_buffer *out, const tl_problem *problem);

#endif
