/* The inputs or the outputs of a task, so that a rule is written once for both. */
#ifndef CORE_KIT_SIDE_H
#define CORE_KIT_SIDE_H

#include "core/base/refuse.h"

typedef struct {
    const char *member;
    const tl_tensor *at;
    int count;
    const tl_port *ports;
    int port_count;
} tl_side;

static inline tl_side tl_inputs_of(const tl_task *task) {
    const tl_request *request = &task->request;
    return (tl_side){"inputs", request->inputs, request->input_count, request->op->inputs,
                     request->op->input_count};
}

static inline tl_side tl_outputs_of(const tl_task *task) {
    const tl_request *request = &task->request;
    return (tl_side){"outputs", request->outputs, request->output_count, request->op->outputs,
                     request->op->output_count};
}

static inline tl_place tl_place_on(const tl_side *tensors, int index, const char *key) {
    return tl_at_entry(tensors->member, index, key);
}

#endif
