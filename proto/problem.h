/* The refusals that belong to the service rather than to an operator, and RFC 9457 problems. */
#ifndef PROTO_PROBLEM_H
#define PROTO_PROBLEM_H

#include "core/refuse.h"
#include "proto/buffer.h"

extern const tl_rule tl_bad_json;
extern const tl_rule tl_forbidden_host;
extern const tl_rule tl_method_not_allowed;
extern const tl_rule tl_not_found;
extern const tl_rule tl_overloaded;
extern const tl_rule tl_too_large;
extern const tl_rule tl_unauthorized;

/* Every refusal that no operator's schema lists; NULL past the last. */
const tl_rule *tl_service_rule_at(int index);

int tl_http_status(const tl_rule *rule);

/* An allocation has failed. Fills the problem and is false. */
static inline bool tl_refuse_for_memory(tl_problem *problem) {
    return TL_REFUSE(problem, &tl_overloaded, tl_at(NULL),
                     "there is no memory for this request just now; send it again");
}

void tl_write_problem(tl_buffer *out, const tl_problem *problem);

#endif
