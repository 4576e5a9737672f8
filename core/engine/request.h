#ifndef CORE_ENGINE_REQUEST_H
#define CORE_ENGINE_REQUEST_H

#include "core/base/arith.h"
#include "core/base/tensor.h"

/* Copies the slots that the request's operator has, which for most is a small part of the room. */
static inline void tl_copy_request(tl_request *to, const tl_request *from) {
    to->op = from->op;
    to->target = from->target;
    to->policy = from->policy;
    to->input_count = from->input_count;
    to->output_count = from->output_count;
    to->outputs_given = from->outputs_given;
    to->unknown_attr = from->unknown_attr;
    tl_copy_tensors(to->inputs, from->inputs, tl_min(from->input_count, TL_MAX_TENSORS));
    if (from->output_count > 0) {
        tl_copy_tensors(to->outputs, from->outputs, tl_min(from->output_count, TL_MAX_OUTPUTS));
    }
    if (from->op != NULL && from->op->attr_count > 0) {
        memcpy(to->attrs, from->attrs, (size_t)from->op->attr_count * sizeof to->attrs[0]);
    }
}

#endif
