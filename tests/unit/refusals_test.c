/* The refusals that operators share, each tested once, on the example of every operator. */
#include "core/base/tensor.h"
#include "support.h"
#include <string.h>

/* Spoils an example. False if the operator has nothing of the kind to spoil. */
typedef bool spoiler(tl_request *request);

static void each_op_refuses(spoiler *spoil, const char *id, const char *pointer) {
    int spoilt = 0;
    for (int i = 0; tl_op_at(i) != NULL; i++) {
        const tl_op *op = tl_op_at(i);
        tl_target target = chip(op->supports == NULL ? "Ascend910B2" : op->example_platform, 0, 0);
        tl_request request = *op->example;
        request.op = op;
        request.target = &target;
        if (!spoil(&request)) {
            continue;
        }
        tl_plan plan;
        tl_problem problem;
        cr_assert_not(tl_tile(&request, &plan, &problem), "%s", op->name);
        cr_expect_str_eq(problem.rule->id, id, "%s: %s", op->name, problem.detail);
        cr_expect(strncmp(problem.pointer, pointer, strlen(pointer)) == 0, "%s points to %s",
                  op->name, problem.pointer);
        spoilt++;
    }
    cr_assert_gt(spoilt, 0);
}

static bool has_inputs(const tl_request *request) {
    return request->input_count > 0;
}

static bool add_inputs(tl_request *request) {
    while (request->input_count <= request->op->input_count &&
           request->input_count < TL_MAX_TENSORS) {
        request->inputs[request->input_count++] = (tl_tensor)TL_TENSOR(TL_FLOAT16, 16);
    }
    request->input_count = request->op->input_count + 1;
    return true;
}

static bool drop_first_input(tl_request *request) {
    request->inputs[0] = (tl_tensor){.dtype = TL_ABSENT};
    return has_inputs(request);
}

static bool list_first_input(tl_request *request) {
    static tl_tensor members[2];
    members[0] = members[1] = request->inputs[0];
    request->inputs[0] = (tl_tensor){.member_count = 2, .members = members};
    return has_inputs(request) && !request->op->inputs[0].list;
}

Test(refusals, bad_arity) {
    each_op_refuses(add_inputs, "bad_arity", "/inputs");
    each_op_refuses(drop_first_input, "bad_arity", "/inputs/0");
    each_op_refuses(list_first_input, "bad_arity", "/inputs/0");
}

static bool raise_rank(tl_request *request) {
    request->inputs[0].rank = TL_MAX_RANK + 1;
    return has_inputs(request);
}

static bool hide_dim(tl_request *request) {
    request->inputs[0].shape[0] = -1;
    return has_inputs(request);
}

Test(refusals, shapes) {
    each_op_refuses(raise_rank, "rank_too_large", "/inputs/0/shape");
    each_op_refuses(hide_dim, "unknown_shape", "/inputs/0/shape");
}

static bool add_attr(tl_request *request) {
    tl_set_attr(request, "no_such_attr", tl_integer(1));
    return true;
}

static bool mistype_attr(tl_request *request) {
    request->attrs[0] = (tl_value){.kind = TL_OTHER_VALUE};
    return request->op->attr_count > 0;
}

Test(refusals, bad_attr) {
    each_op_refuses(add_attr, "bad_attr", "/attrs/no_such_attr");
    each_op_refuses(mistype_attr, "bad_attr", "/attrs/");
}

static bool choose_unknown_chip(tl_request *request) {
    static tl_target unknown;
    tl_prepare(tl_find_platform("910B3"), &unknown);
    request->target = &unknown;
    return true;
}

static bool choose_chip_without_kernels(tl_request *request) {
    static tl_target plain;
    tl_prepare(tl_find_platform("Ascend035"), &plain);
    request->target = &plain;
    return request->op->launches_kernel;
}

Test(refusals, platforms) {
    each_op_refuses(choose_unknown_chip, "unknown_platform", "/platform");
    each_op_refuses(choose_chip_without_kernels, "unsupported_platform", "/platform");
}

static bool misname_format(tl_request *request) {
    request->inputs[0].format = TL_OTHER_FORMAT;
    return request->op->launches_kernel;
}

Test(refusals, unsupported_format) {
    each_op_refuses(misname_format, "unsupported_format", "/inputs/0/format");
}

static bool lengthen_output(tl_request *request) {
    tl_task task;
    tl_problem problem;
    cr_assert(tl_check(request, &task, &problem), "%s", problem.detail);
    request->output_count = task.request.output_count;
    memcpy(request->outputs, task.request.outputs,
           (size_t)request->output_count * sizeof request->outputs[0]);
    request->outputs[0].shape[request->outputs[0].rank++] = 3;
    return request->output_count > 0;
}

Test(refusals, output_mismatch) {
    each_op_refuses(lengthen_output, "output_mismatch", "/outputs/0/shape");
}
