/* The refusals that reading any text can end in. */
#ifndef PROTO_JSON_JSON_REFUSALS_H
#define PROTO_JSON_JSON_REFUSALS_H

#include "core/base/refuse.h"

extern const tl_rule tl_bad_json;
extern const tl_rule tl_overloaded;
extern const tl_rule tl_too_large;

/* An allocation has failed. Fills the problem and is false. */
static inline bool tl_refuse_for_memory(tl_problem *problem) {
    return TL_REFUSE(problem, &tl_overloaded, tl_at(NULL),
                     "there is no memory for this request just now; send it again");
}

#endif
