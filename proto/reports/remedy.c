#include "proto/reports/remedy.h"

#include "core/base/tensor.h"

typedef struct {
    bool is_width;    /* the last dim of the first input; else its first dim */
    int64_t multiple; /* pad to the next multiple of this... */
    int64_t parts;    /* ...or cut into this many */
} resizing;

/* Rows are the easier to change, since the weights fix the width. */
static const resizing RESIZINGS[] = {
    {false, 1, 0}, {false, 8, 0},  {false, 64, 0}, {false, 0, 2}, {false, 0, 4}, {false, 0, 16},
    {true, 32, 0}, {true, 256, 0}, {true, 0, 2},   {true, 0, 4},  {true, 0, 8},
};

static void replace_dim(tl_tensor *tensor, bool is_width, int64_t from, int64_t to) {
    int64_t *dim = &tensor->shape[is_width && tensor->rank > 0 ? tensor->rank - 1 : 0];
    *dim = tensor->rank > 0 && *dim == from ? to : *dim;
}

static void resize(tl_request *request, resizing how) {
    const tl_tensor x = request->inputs[0];
    int64_t from = x.shape[how.is_width ? x.rank - 1 : 0];
    int64_t to = how.parts > 0 ? tl_ceil_div(from, how.parts) : tl_round_up(from + 1, how.multiple);
    for (int i = 0; i < request->input_count; i++) {
        /* A gamma or a weight may be as long as x has rows by chance. */
        if (how.is_width || tl_same_shape(&request->inputs[i], &x)) {
            replace_dim(&request->inputs[i], how.is_width, from, to);
        }
    }
    for (int i = 0; i < request->output_count && !how.is_width; i++) {
        replace_dim(&request->outputs[i], false, from, to);
    }
}

void tl_find_remedy(const tl_request *faulty, tl_text *text) {
    for (int i = 0; i < TL_COUNT(RESIZINGS) && faulty->inputs[0].rank > 0; i++) {
        tl_request request = *faulty;
        tl_plan plan;
        tl_problem problem = {0};
        resize(&request, RESIZINGS[i]);
        if (tl_tile(&request, &plan, &problem) && plan.findings.count == 0 && plan.audit_complete) {
            TL_PRINT(text, "{} to {} avoids it",
                     RESIZINGS[i].parts > 0 ? "splitting the input" : "padding the input",
                     &request.inputs[0]);
            return;
        }
    }
    TL_PRINT(text, "none of the nearby sizes that tilingd tried avoids it");
}
