#include "proto/wire/examples.h"

#include "core/base/tensor.h"
#include "proto/json/json_write.h"
#include "proto/wire/request_write.h"

static tl_request first_example(tl_target *target) {
    int index = 0;
    while (!tl_op_at(index)->launches_kernel) {
        index++;
    }
    const tl_op *op = tl_op_at(index);
    tl_request request = *op->example;
    tl_prepare(tl_find_platform(op->example_platform), target);
    request.op = op;
    request.target = target;
    return request;
}

void tl_write_tile_example(tl_buffer *out) {
    tl_target target;
    tl_request request = first_example(&target);
    tl_write_request(out, &request);
}

void tl_write_batch_example(tl_buffer *out) {
    tl_json_object(out, NULL);
    tl_json_list(out, "requests");
    tl_write_tile_example(out);
    tl_json_end_list(out);
    tl_json_end_object(out);
}

void tl_write_decode_example(tl_buffer *out) {
    tl_target target;
    tl_request request = first_example(&target);
    tl_plan plan;
    tl_problem problem;
    if (!tl_tile(&request, &plan, &problem)) {
        return;
    }
    tl_json_object(out, NULL);
    tl_json_text(out, "op", request.op->name);
    tl_json_text(out, "platform", target.platform.name);
    tl_json_uint(out, "tiling_key", plan.tiling_key);
    tl_json_hex(out, "tiling_data", plan.data, plan.size);
    tl_json_end_object(out);
}

void tl_write_sweep_example(tl_buffer *out) {
    tl_target target;
    tl_request request = first_example(&target);
    const tl_tensor first = request.inputs[0];
    for (int i = 0; i < request.input_count; i++) {
        if (tl_same_shape(&request.inputs[i], &first)) {
            request.inputs[i].shape[0] = -1;
        }
    }
    tl_write_request(out, &request);
    tl_json_reopen(out);
    tl_json_object(out, "sweep");
    tl_json_int(out, "from", 1);
    tl_json_int(out, "to", first.shape[0]);
    tl_json_end_object(out);
    tl_json_end_object(out);
}
