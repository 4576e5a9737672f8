/*
 * The sequences' lengths against the tensors, and the limits on sizes. The vendor's tiling takes
 * lengths on trust, and its kernel then addresses the wrong memory. Until these checks pass, a
 * length may be any int64_t, so they compare and never subtract.
 */
#include "fia.h"

enum { MOST_HEADS = 256, MOST_SEQUENCES = 4096, MOST_POSITIONS = 1 << 20 };

TL_DEFINE_REFUSAL(bad_seq_lengths, "The sequence lengths contradict the tensors");

/* `lengths` must be running totals that end at the first dim of `counted`. */
static bool check_totals(const tl_task *task, int lengths, int counted, tl_problem *problem) {
    const tl_port *ports = task->request.op->inputs;
    const int64_t *totals = tl_constant_of(&task->request.inputs[lengths]);
    const tl_tensor *tensor = &task->request.inputs[counted];
    int count = task->request.inputs[lengths].const_count;
    const char *meaning = counted == FIA_QUERY ? "it holds running totals of the query tokens"
                                               : "without block_table it holds running totals of "
                                                 "the keys";
    int64_t total = 0;
    for (int i = 0; i < count; i++) {
        if (totals[i] < total) {
            return TL_REFUSE(problem, &tl_bad_seq_lengths, tl_at_constant(lengths, i),
                             "{} falls from {} to {} at sequence {}, but {}, which never fall",
                             ports[lengths].name, total, totals[i], i, meaning);
        }
        total = totals[i];
    }
    return total == tensor->shape[0] ||
           TL_REFUSE(problem, &tl_bad_seq_lengths, tl_at_constant(lengths, count - 1),
                     "{} ends at {}, but {} {} has {}; {}, so the two must be equal",
                     ports[lengths].name, total, ports[counted].name, tensor,
                     tl_show_count(tensor->shape[0], counted == FIA_QUERY ? "token" : "key"),
                     meaning);
}

static bool check_paged_lengths(const tl_task *task, const fia_call *call, tl_problem *problem) {
    int64_t room = call->table_width * call->page_size;
    for (int64_t i = 0; i < call->sequences; i++) {
        if (call->key_lengths[i] < 0 || call->key_lengths[i] > room) {
            return TL_REFUSE(problem, &tl_bad_seq_lengths, tl_at_constant(FIA_KEY_LENGTHS, i),
                             "actual_seq_lengths_kv gives sequence {} a length of {}, but a row of "
                             "block_table {} holds from 0 to {} keys in pages of {}; with "
                             "block_table the lengths are not running totals",
                             i, call->key_lengths[i], &task->request.inputs[FIA_BLOCK_TABLE], room,
                             call->page_size);
        }
    }
    return true;
}

static bool check_limit(const char *what, int64_t value, int64_t most, tl_place place,
                        tl_problem *problem) {
    return value <= most || TL_REFUSE(problem, &tl_shape_too_large, place,
                                      "{} is {}, but it must be at most {}", what, value, most);
}

/* Within these, every count fits its 32-bit field. */
static bool check_limits(const tl_task *task, const fia_call *call, tl_problem *problem) {
    tl_place lengths = tl_at_input(FIA_KEY_LENGTHS, "const_value");
    return check_limit("num_heads", call->heads, MOST_HEADS, tl_at_attr(task, FIA_NUM_HEADS),
                       problem) &&
           check_limit("the count of sequences", call->sequences, MOST_SEQUENCES, lengths,
                       problem) &&
           check_limit("the first dim of query", call->tokens, MOST_POSITIONS,
                       tl_at_input(FIA_QUERY, "shape"), problem) &&
           check_limit("the longest sequence's count of keys", tl_fia_extremes(call).most.keys,
                       MOST_POSITIONS, lengths, problem) &&
           check_limit("the last dim of block_table", call->table_width, MOST_POSITIONS,
                       tl_at_input(FIA_BLOCK_TABLE, "shape"), problem) &&
           check_limit("the first dim of key", task->request.inputs[FIA_KEY].shape[0], INT32_MAX,
                       tl_at_input(FIA_KEY, "shape"), problem);
}

bool tl_fia_check_lengths(const tl_task *task, const fia_call *call, tl_problem *problem) {
    return (!call->packed || check_totals(task, FIA_QUERY_LENGTHS, FIA_QUERY, problem)) &&
           (call->paged ? check_paged_lengths(task, call, problem)
                        : check_totals(task, FIA_KEY_LENGTHS, FIA_KEY, problem)) &&
           check_limits(task, call, problem);
}
