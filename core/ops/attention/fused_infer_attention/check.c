/* The refusals in their order, and the outputs. */
#include "fia.h"

enum { PAGE_MULTIPLE = 16, NZ_PIECE = 16 };

TL_DEFINE_REFUSAL(unsupported_heads, "The kernel does not take this count of heads");

/* Other operators take a list of one for its tensor. Here a list betrays a shifted position. */
static bool check_no_stray_list(const tl_task *task, tl_problem *problem) {
    const tl_port *ports = task->request.op->inputs;
    for (int i = 0; i < task->request.input_count; i++) {
        if (task->request.inputs[i].members != NULL && !ports[i].list) {
            return TL_REFUSE(problem, &tl_bad_arity, tl_at_input(i, NULL),
                             "{} is a list, but only key and value may be one", ports[i].name);
        }
    }
    return true;
}

static bool check_core_count(const tl_platform *chip, tl_problem *problem) {
    return chip->cube_cores <= FIA_MOST_CORES ||
           TL_REFUSE(problem, &tl_platform_not_covered, tl_at_key("platform", "cube_cores"),
                     "cube_cores is {}, but the kernels' tables have room for at most {}",
                     chip->cube_cores, FIA_MOST_CORES);
}

static bool check_core_pairs(const tl_platform *chip, tl_problem *problem) {
    return chip->vector_cores == 2 * chip->cube_cores ||
           TL_REFUSE(problem, &tl_platform_not_covered, tl_at_key("platform", "vector_cores"),
                     "vector_cores is {}, but the kernels for this request need two for each cube "
                     "core, which makes {}",
                     chip->vector_cores, 2 * chip->cube_cores);
}

static bool check_attrs(tl_task *task, tl_problem *problem) {
    if (!tl_check_attrs(task, problem)) {
        return false;
    }
    tl_value *attrs = task->request.attrs;
    int64_t heads = attrs[FIA_NUM_HEADS].integer;
    int64_t key_heads = attrs[FIA_NUM_KEY_VALUE_HEADS].integer;
    if (key_heads > 0 && heads % key_heads != 0) {
        return TL_REFUSE(problem, &tl_bad_attr, tl_at_attr(task, FIA_NUM_KEY_VALUE_HEADS),
                         "num_key_value_heads is {}, but it must divide num_heads, {}", key_heads,
                         heads);
    }
    attrs[FIA_PRE_TOKENS].integer = tl_min(attrs[FIA_PRE_TOKENS].integer, INT32_MAX);
    attrs[FIA_NEXT_TOKENS].integer = tl_min(attrs[FIA_NEXT_TOKENS].integer, INT32_MAX);
    if (!tl_is_present(&task->request.inputs[FIA_BLOCK_TABLE])) {
        attrs[FIA_BLOCK_SIZE].integer = 0;
        return true;
    }
    int64_t page_size = attrs[FIA_BLOCK_SIZE].integer;
    return (page_size > 0 && page_size % PAGE_MULTIPLE == 0) ||
           TL_REFUSE(problem, &tl_bad_attr, tl_at_attr(task, FIA_BLOCK_SIZE),
                     "block_size is {}, but with block_table it must be a positive multiple of {}",
                     page_size, PAGE_MULTIPLE);
}

static bool check_given(const tl_task *task, int input, const char *needed_by,
                        tl_problem *problem) {
    return tl_is_present(&task->request.inputs[input]) ||
           TL_REFUSE(problem, &tl_missing_input, tl_at_input(input, NULL),
                     "{} is absent, but {} needs it", task->request.op->inputs[input].name,
                     needed_by);
}

static bool check_presence(const tl_task *task, const fia_call *call, tl_problem *problem) {
    return check_given(task, FIA_KEY_LENGTHS, "every plan", problem) &&
           (!call->packed || check_given(task, FIA_QUERY_LENGTHS, "a TND query", problem)) &&
           (call->mode == FIA_UNMASKED ||
            check_given(task, FIA_MASK, "a sparse_mode of 3 or 4", problem)) &&
           (!call->has_rope || (check_given(task, FIA_QUERY_ROPE, "key_rope", problem) &&
                                check_given(task, FIA_KEY_ROPE, "query_rope", problem)));
}

static bool check_dtypes(const tl_task *task, tl_problem *problem) {
    static const int LIKE_QUERY[] = {FIA_KEY, FIA_VALUE, FIA_QUERY_ROPE, FIA_KEY_ROPE, FIA_SINK};
    bool passed = tl_check_port_dtypes(task, problem);
    for (int i = 0; passed && i < TL_COUNT(LIKE_QUERY); i++) {
        passed = tl_check_same_dtype(task, LIKE_QUERY[i], FIA_QUERY, problem);
    }
    return passed;
}

static bool check_mla_heads(const tl_task *task, const fia_call *call, tl_problem *problem) {
    if (call->key_heads != 1) {
        return TL_REFUSE(problem, &tl_unsupported_heads, tl_at_attr(task, FIA_NUM_KEY_VALUE_HEADS),
                         "num_key_value_heads is {}, but MLA needs 1", call->key_heads);
    }
    return FIA_TASK_ROWS % call->heads == 0 ||
           TL_REFUSE(problem, &tl_unsupported_heads, tl_at_attr(task, FIA_NUM_HEADS),
                     "num_heads is {}, but for MLA it must divide {}", call->heads, FIA_TASK_ROWS);
}

/* For query and query_rope. */
static bool check_query_shape(const tl_task *task, const fia_call *call, int input,
                              int64_t head_size, tl_problem *problem) {
    tl_tensor wanted = {.rank = call->packed ? 3 : 4, .shape = {call->tokens, 1, 1}};
    wanted.shape[call->form->head_axis] = call->heads;
    wanted.shape[wanted.rank - 1] = head_size;
    const char *form = input == FIA_QUERY ? call->form->query_dims : "query with a head size of 64";
    return tl_check_shape_is(task, input, &wanted, form, problem);
}

/* For key and key_rope. The rank of key tells the form of an MLA cache. */
static bool check_key_shape(const tl_task *task, const fia_call *call, int input, int64_t head_size,
                            tl_problem *problem) {
    const tl_tensor *key = &task->request.inputs[FIA_KEY];
    int64_t length = key->rank > 0 ? key->shape[0] : 1;
    tl_tensor wanted = {.rank = 3, .shape = {length, call->page_size, call->key_heads * head_size}};
    const char *form = "[pages, block_size, num_key_value_heads * head size]";
    if (!call->paged) {
        wanted.shape[1] = call->key_heads;
        wanted.shape[2] = head_size;
        form = "[keys, num_key_value_heads, head size] without block_table";
    } else if (key->rank == 4) {
        wanted = (tl_tensor)TL_TENSOR(key->dtype, length, 1, call->page_size, head_size);
        form = "[pages, 1, block_size, head size]";
    } else if (key->rank == 5) {
        wanted = (tl_tensor)TL_TENSOR(key->dtype, length, 1, head_size / NZ_PIECE, call->page_size,
                                      NZ_PIECE);
        form = "[pages, 1, head size / 16, block_size, 16]";
    }
    return tl_check_shape_is(task, input, &wanted,
                             input == FIA_KEY ? form : "key with a head size of 64", problem);
}

static bool check_length_counts(const tl_task *task, const fia_call *call, tl_problem *problem) {
    tl_tensor wanted = {.rank = 1, .shape = {call->sequences}};
    int count = task->request.inputs[FIA_KEY_LENGTHS].const_count;
    if (!tl_check_shape_is(task, FIA_QUERY_LENGTHS, &wanted, "as long as its const_value",
                           problem)) {
        return false;
    }
    if (count != call->sequences) {
        return TL_REFUSE(problem, &tl_shape_mismatch, tl_at_input(FIA_KEY_LENGTHS, "const_value"),
                         "actual_seq_lengths_kv has {}, but {} has {}",
                         tl_show_count(count, "value"),
                         call->packed ? "actual_seq_lengths" : "query",
                         tl_show_count(call->sequences, "sequence"));
    }
    return tl_check_shape_is(task, FIA_KEY_LENGTHS, &wanted, "as long as its const_value", problem);
}

static bool check_table_shape(const tl_task *task, const fia_call *call, tl_problem *problem) {
    const tl_tensor *table = &task->request.inputs[FIA_BLOCK_TABLE];
    tl_tensor wanted = {.rank = 2, .shape = {call->sequences, call->table_width}};
    if (!call->balanced && table->rank == 2) { /* the plain kernels let spare rows be */
        wanted.shape[0] = tl_max(call->sequences, table->shape[0]);
    }
    return tl_check_shape_is(task, FIA_BLOCK_TABLE, &wanted, "[sequences, pages of a sequence]",
                             problem);
}

/* query comes first: it bounds the heads, whose product with the head size is taken next. */
static bool check_input_shapes(const tl_task *task, const fia_call *call, tl_problem *problem) {
    static const tl_tensor MASK = TL_TENSOR(TL_BOOL, FIA_MASK_SIDE, FIA_MASK_SIDE);
    return check_query_shape(task, call, FIA_QUERY, call->head_size, problem) &&
           check_key_shape(task, call, FIA_KEY, call->head_size, problem) &&
           tl_check_shape_is(task, FIA_MASK, &MASK, "of one size for any lengths", problem) &&
           check_length_counts(task, call, problem) && check_table_shape(task, call, problem) &&
           (!call->has_rope ||
            (check_query_shape(task, call, FIA_QUERY_ROPE, FIA_ROPE_SIZE, problem) &&
             check_key_shape(task, call, FIA_KEY_ROPE, FIA_ROPE_SIZE, problem))) &&
           (!call->has_sink ||
            tl_check_shape_is(task, FIA_SINK, &(tl_tensor)TL_TENSOR(TL_FLOAT16, call->heads),
                              "[num_heads]", problem));
}

static bool resolve_outputs(tl_task *task, const fia_call *call, tl_problem *problem) {
    const tl_tensor *query = &task->request.inputs[FIA_QUERY];
    tl_tensor out = tl_tensor_like(query, query->dtype);
    if (call->form->heads_first) {
        out.shape[0] = call->heads;
        out.shape[1] = call->tokens;
        out.shape[2] = call->packed ? call->head_size : 1;
    }
    if (!tl_resolve_output(task, FIA_ATTENTION_OUT, &out, problem)) {
        return false;
    }
    if (!call->wants_lse) { /* callers then pass any placeholder */
        task->request.outputs[FIA_SOFTMAX_LSE] = (tl_tensor)TL_TENSOR(TL_FLOAT32, 0);
        return true;
    }
    tl_tensor lse = TL_TENSOR(TL_FLOAT32, call->tokens, call->heads, 1, 1);
    lse.rank = query->rank;
    return tl_resolve_output(task, FIA_SOFTMAX_LSE, &lse, problem);
}

bool tl_fia_check(tl_task *task, tl_problem *problem) {
    const tl_platform *chip = &task->request.target->platform;
    if (!(tl_check_arity(task, problem) && check_no_stray_list(task, problem) &&
          tl_check_shapes(task, problem) && tl_check_support(task, problem) &&
          check_core_count(chip, problem) && check_attrs(task, problem) &&
          tl_check_formats(task, TL_FORMAT(TL_ND), problem))) {
        return false;
    }
    fia_call call = tl_fia_call(task);
    return tl_fia_check_variant(task, &call, problem) &&
           (!call.balanced || check_core_pairs(chip, problem)) &&
           check_presence(task, &call, problem) && check_dtypes(task, problem) &&
           tl_check_none_empty(task, problem) &&
           (!call.mla || check_mla_heads(task, &call, problem)) &&
           check_input_shapes(task, &call, problem) && tl_fia_check_lengths(task, &call, problem) &&
           resolve_outputs(task, &call, problem);
}
