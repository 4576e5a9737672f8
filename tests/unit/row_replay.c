#include "row_replay.h"

enum { MOST_OPS = 256 };

/* Each test has a process of its own. */
static int drawn_row;
static tl_dtype_set reached_dtypes[MOST_OPS];

void draw_row(tl_platform *platform, tl_request *request) {
    tl_platform drawn = *platform;
    *platform = *tl_find_platform("Ascend950PR_9599");
    if (drawn.overridden != 0) {
        tl_problem problem;
        cr_assert(tl_override(platform, "vector_cores", drawn.vector_cores, &problem) &&
                  tl_override(platform, "ub_size", drawn.ub_size, &problem));
    }
    do {
        drawn_row = tl_op_at(drawn_row + 1) == NULL ? 0 : drawn_row + 1;
    } while (tl_op_at(drawn_row)->methods != request->op->methods);
    request->op = tl_op_at(drawn_row);
}

tl_dtype draw_dtype(tl_dtype_set dtypes) {
    for (;;) {
        tl_dtype dtype = (tl_dtype)random_between(TL_FLOAT16, TL_BOOL);
        if (dtypes & TL_DTYPE(dtype)) {
            return dtype;
        }
    }
}

void draw_shape(tl_tensor *tensor, int rank, int64_t most) {
    static const int64_t LONGEST[] = {1, 4, 4, 20, 300, 5000, INT32_MAX};
    tensor->rank = rank;
    int64_t start = random_between(0, rank - 1);
    for (int i = 0; i < rank; i++) {
        int64_t dim = random_between(1, smaller(most, PICK(LONGEST)));
        tensor->shape[(start + i) % rank] = dim;
        most /= dim;
    }
}

void replay_buffers(replay *state, int64_t bytes) {
    if (bytes > state->platform->ub_size || drawn_row >= MOST_OPS) {
        cr_assert_fail("%s needs %lld bytes of UB", state->request->op->name, (long long)bytes);
    }
    state->ub_bytes = bytes;
    reached_dtypes[drawn_row] |= TL_DTYPE(state->request->inputs[0].dtype);
}

void replay_rows(const replay_suite *suite, int count) {
    replay_drawn_requests(suite, count);
    const struct tl_op_methods *methods = tl_find_op(suite->op)->methods;
    for (int i = 0; tl_op_at(i) != NULL; i++) {
        const tl_op *op = tl_op_at(i);
        cr_expect(op->methods != methods || reached_dtypes[i] == op->supports[0].dtypes,
                  "%s was not replayed with each of its dtypes", op->name);
    }
}

void replay_share(replay *state, int64_t first, int64_t end, int64_t pass) {
    for (; first < end; first += pass) {
        replay_store(state, first, smaller(pass, end - first));
        state->passes++;
    }
}

int64_t formula_bytes(const replay *state, int64_t least, int64_t elements) {
    const tl_request *request = state->request;
    tl_task task;
    tl_plan plan;
    tl_explanation explanation;
    must_plan(request, &task, &plan);
    tl_explain(&task, &plan, &explanation);
    const tl_memory *ub = &explanation.memories[0];
    const tl_memory_buffer *formula = &ub->buffers[0];
    bool has_room = formula->count >= least && formula->bytes % 32 == 0 &&
                    formula->bytes >= elements * bytes_of(&request->outputs[0]);
    for (int i = 0; i < request->input_count; i++) {
        has_room &= formula->bytes >= elements * bytes_of(&request->inputs[i]);
    }
    cr_assert(has_room, "%s", explanation.summary);
    int64_t bytes = 0;
    for (int i = 0; i < ub->buffer_count; i++) {
        bytes += ub->buffers[i].count * ub->buffers[i].bytes;
    }
    return bytes;
}
