/*
 * What only a C caller can send: counts that are negative or exceed their arrays, and borrowed
 * memory on any tensor. Each array has its exact size, so a sanitizer sees a read past its end.
 */
#include "core/base/arith.h"
#include "core/base/tensor.h"
#include "proto/wire/answer.h"
#include "proto/wire/request_read.h"
#include "proto/wire/request_write.h"
#include "support.h"
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 45, MOST_CHANGES = 3 };

static void *lent[MOST_CHANGES];

static void *lend(int change, int count, size_t size) {
    return lent[change] = malloc(count > 0 ? (size_t)count * size : 1);
}

static const int64_t *lend_numbers(int change, int count, const tl_tensor *model) {
    int64_t *numbers = lend(change, count, sizeof *numbers);
    for (int i = 0; i < count; i++) {
        numbers[i] = i < TL_MAX_RANK && model->shape[i] > 0 ? model->shape[i] : i;
    }
    return numbers;
}

static void make_list(int change, int count, tl_tensor *tensor) {
    tl_tensor *members = lend(change, count, sizeof *members);
    for (int i = 0; i < count; i++) {
        members[i] = *tensor;
    }
    *tensor = (tl_tensor){.members = members, .member_count = count};
}

static tl_tensor *pick_tensor(tl_request *request) {
    tl_tensor *input =
        &request->inputs[random_between(0, request->op->input_count) % TL_MAX_TENSORS];
    return tl_is_present(input) ? input : &request->outputs[0];
}

static void change_request(tl_request *request, int change) {
    static const int COUNTS[] = {-100000, -1, 0, 1, 2, 3, 4, 8, 9, 17, 40, 5000};
    int count = PICK(COUNTS);
    tl_tensor *tensor = pick_tensor(request);
    switch (random_between(0, 8)) {
    case 0:
        *(random_between(0, 1) ? &request->input_count : &request->output_count) = count;
        break;
    case 1:
        tensor->rank = count;
        break;
    case 2:
        tensor->long_const = NULL;
        tensor->const_count = count;
        break;
    case 3:
        tensor->long_const = lend_numbers(change, count, tensor);
        tensor->const_count = count;
        break;
    case 4:
        tensor->format = TL_FRACTAL_NZ;
        /* fall through */
    case 5:
        tensor->ori_shape = lend_numbers(change, count, tensor);
        tensor->ori_rank = count;
        break;
    case 6:
        tensor->is_view = true;
        tensor->stride = random_between(0, 3) ? lend_numbers(change, count, tensor) : NULL;
        tensor->stride_count = count;
        break;
    case 7:
        make_list(change, abs(count) % 50, tensor);
        break;
    default:
        request->attrs[random_between(0, request->op->attr_count) % TL_MAX_ATTRS].count = count;
    }
}

/* The answer, or "refused". */
static void write_verdict(tl_buffer *out, const tl_task *task, bool is_checked) {
    tl_plan plan;
    tl_problem problem;
    if (is_checked && tl_make_plan(task, &plan, &problem)) {
        tl_write_answer(out, task, &plan);
    } else {
        tl_put(out, "refused");
    }
}

/* Frees `json`. */
static void must_get(const char *wanted, tl_buffer *json, const tl_context *context) {
    tl_call call;
    tl_problem problem = {0};
    tl_buffer got = {0};
    write_verdict(&got, &call.task, tl_parse_call(tl_span_of(json), context, &call, &problem));
    cr_expect(strcmp(tl_buffer_text(&got), wanted) == 0, "%.600s gets %.200s %.200s, not %.200s",
              tl_buffer_text(json), tl_buffer_text(&got), problem.detail, wanted);
    tl_end_call(&call);
    tl_free_buffer(&got);
    tl_free_buffer(json);
}

static void sweep_first_dim(tl_request request) {
    tl_sweep sweep;
    tl_segment segment;
    tl_problem problem;
    request.inputs[0].shape[0] = -1;
    if (tl_start_sweep(&request, (tl_sweep_range){1, 2, 1}, &sweep, &problem)) {
        cr_assert_eq(tl_next_segment(&sweep, 2, &segment), TL_SWEEP_SEGMENT);
    }
}

static bool is_planned(const tl_request *request, const tl_context *context) {
    tl_task task;
    tl_problem problem;
    tl_buffer linked = {0};
    tl_buffer json = {0};
    sweep_first_dim(*request);
    write_verdict(&linked, &task, tl_check(request, &task, &problem));
    tl_write_request(&json, request);
    must_get(tl_buffer_text(&linked), &json, context);
    bool planned = linked.data[0] == '{';
    if (planned) {
        json = (tl_buffer){0};
        tl_write_checked_request(&json, &task);
        must_get(tl_buffer_text(&linked), &json, context);
    }
    tl_free_buffer(&linked);
    return planned;
}

Test(borrowed, the_client_invents_no_value_of_a_constant) {
    tl_request request = *tl_find_op("FusedInferAttentionScore")->example;
    request.op = tl_find_op("FusedInferAttentionScore");
    request.inputs[tl_find_input(request.op, "actual_seq_lengths_kv")].const_count = 16;
    tl_buffer json = {0};
    tl_write_request(&json, &request);
    cr_assert_null(strstr(tl_buffer_text(&json), ",1,1]"), "%s", json.data);
    tl_free_buffer(&json);
}

Test(borrowed, the_library_the_client_and_the_export_agree_on_any_count) {
    tl_catalog *catalog = tl_new_catalog();
    tl_context context = {.catalog = catalog};
    int planned = 0;
    int refused = 0;
    for (int i = 0; tl_op_at(i) != NULL; i++) {
        const tl_op *op = tl_op_at(i);
        tl_target target = chip(op->supports == NULL ? "Ascend910B2" : op->example_platform, 0, 0);
        for (int round = 0; round < ROUNDS; round++) {
            tl_request request = *op->example;
            request.op = op;
            request.target = &target;
            for (int change = 0; change <= round % MOST_CHANGES; change++) {
                change_request(&request, change);
            }
            ++*(is_planned(&request, &context) ? &planned : &refused);
            for (int change = 0; change < MOST_CHANGES; change++) {
                free(lent[change]);
                lent[change] = NULL;
            }
        }
    }
    tl_free_catalog(catalog);
    cr_assert(planned > ROUNDS && refused > ROUNDS);
}

/* Each member comes alone, so that no other can make the check look at the tensor. */
Test(borrowed, a_task_keeps_no_member_that_its_operator_ignores) {
    static const int64_t NUMBERS[] = {4, 8};
    static const tl_tensor SENT[] = {
        {.const_count = 2},     {.const_given = true}, {.long_const = NUMBERS},
        {.ori_shape = NUMBERS}, {.is_view = true},     {.unwritten = true},
    };
    tl_target chip;
    tl_prepare(tl_find_platform("Ascend910B2"), &chip);
    for (int i = 0; i < TL_COUNT(SENT); i++) {
        tl_request request = {
            .op = tl_find_op("AngleV2"), .target = &chip, .input_count = 1, .inputs = {SENT[i]}};
        request.inputs[0].dtype = TL_FLOAT16;
        request.inputs[0].shape[request.inputs[0].rank++] = 64;
        tl_task task;
        tl_problem problem;
        cr_assert(tl_check(&request, &task, &problem), "%s", problem.detail);
        const tl_tensor *kept = &task.request.inputs[0];
        cr_assert(kept->const_count == 0 && !kept->const_given && kept->long_const == NULL &&
                      kept->ori_shape == NULL && !kept->is_view && !kept->unwritten,
                  "member %d is kept", i);
    }
}
