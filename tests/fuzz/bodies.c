/*
 * Any bytes, as the body of each POST route. The parser's arenas stay off, so that the sanitizer
 * sees a string that is used after its document has gone.
 */
#include "proto/reports/decode.h"
#include "proto/wire/answer.h"
#include "proto/wire/batch.h"
#include "proto/wire/sweep.h"
#include "support.h"

/* A sweep may have a million points. The first few show what its body can do. */
enum { MOST_SWEEP_STEPS = 4 };

static void judge(bool answered, tl_buffer *out, const tl_problem *problem) {
    if (answered) {
        must_be_json(out);
    } else {
        must_be_sound_problem(problem, NULL);
    }
    tl_free_buffer(out);
}

static void try_request(tl_span body, const tl_context *context, unsigned options) {
    tl_buffer out = {0};
    tl_problem problem = {0};
    judge(tl_answer_request(body, context, options, &out, &problem), &out, &problem);
}

static void try_decode(tl_span body) {
    tl_buffer out = {0};
    tl_problem problem = {0};
    judge(tl_answer_decode(body, plain_context(), &out, &problem), &out, &problem);
}

static void try_sweep(tl_span body) {
    tl_sweep_answer sweep;
    tl_buffer out = {0};
    tl_problem problem = {0};
    bool accepted = tl_parse_sweep(body, plain_context(), &sweep, &problem);
    for (int step = 0; accepted && tl_continue_sweep(&sweep, &out); step++) {
        if (step == MOST_SWEEP_STEPS) {
            tl_end_sweep(&sweep);
            tl_free_buffer(&out);
            return;
        }
    }
    tl_end_sweep(&sweep);
    judge(accepted, &out, &problem);
}

/* However the network cuts a body up, it has the same items. */
static void must_scan_alike_in_pieces(const tl_batch *whole, tl_span body) {
    tl_batch pieces = {0};
    size_t piece = 1 + body.size % 7;
    for (size_t arrived = piece; arrived < body.size; arrived += piece) {
        tl_scan_batch(&pieces, (tl_span){body.data, arrived});
    }
    tl_scan_batch(&pieces, body);
    assert(pieces.mark_count == whole->mark_count && pieces.past_list == whole->past_list);
    assert(pieces.run_on == whole->run_on);
    assert(memcmp(pieces.marks, whole->marks, sizeof pieces.marks) == 0);
}

static void try_batch(tl_span body) {
    tl_batch batch = {0};
    tl_problem problem = {0};
    tl_scan_batch(&batch, body);
    must_scan_alike_in_pieces(&batch, body);
    if (!tl_open_batch(&batch, body, plain_context()->catalog, &problem)) {
        must_be_sound_problem(&problem, NULL);
        return;
    }
    for (size_t i = 0; i < batch.item_count; i++) {
        try_request(tl_batch_item(&batch, body, i), &batch.context, TL_WITHOUT_FIELDS);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tl_span body = copy_text(data, size);
    try_request(body, plain_context(), TL_WITH_EXPLANATION);
    try_batch(body);
    try_sweep(body);
    try_decode(body);
    free_text(body);
    return 0;
}
