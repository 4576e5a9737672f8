/* variant_not_covered: the vendor has many more kernels under this name than a server reaches. */
#include "core/base/nearest.h"
#include "fia.h"

enum { PREFILL_ROPE_HEAD_SIZE = 128, LARGEST_PLAIN_HEAD_SIZE = 256 };

#define NOT_COVERED(problem, place, ...)                                                           \
    TL_REFUSE(problem, &tl_variant_not_covered, place, __VA_ARGS__)

static const char *input_name(const tl_task *task, int input) {
    return task->request.op->inputs[input].name;
}

static bool check_values_given(const tl_task *task, int input, tl_problem *problem) {
    const tl_tensor *lengths = &task->request.inputs[input];
    return !tl_is_present(lengths) || tl_has_constant(lengths) ||
           NOT_COVERED(problem, tl_at_input(input, "const_value"),
                       "{} has no const_value, and without the lengths the vendor only bounds the "
                       "workspace; send them as const_value",
                       input_name(task, input));
}

/* The defaults of the operator are not those that a server sends. */
static bool check_defaults(const tl_task *task, const fia_call *call, tl_problem *problem) {
    int64_t inner_precise = tl_attr_integer(task, FIA_INNER_PRECISE);
    if (inner_precise != 0 && !(call->has_rope && inner_precise == 1)) {
        return NOT_COVERED(problem, tl_at_attr(task, FIA_INNER_PRECISE),
                           "inner_precise is {}{}, which selects other kernels than a server runs; "
                           "send 0, as torch_npu does",
                           inner_precise, inner_precise == 1 ? " (the default)" : "");
    }
    if (call->key_heads == 0) {
        return NOT_COVERED(problem, tl_at_attr(task, FIA_NUM_KEY_VALUE_HEADS),
                           "num_key_value_heads is 0 (the default), by which the vendor's tiling "
                           "would divide; send the count of key heads, which is {} if each query "
                           "head has its own",
                           call->heads);
    }
    return check_values_given(task, FIA_QUERY_LENGTHS, problem) &&
           check_values_given(task, FIA_KEY_LENGTHS, problem);
}

static bool check_inputs(const tl_task *task, tl_problem *problem) {
    const unsigned covered = 1U << FIA_QUERY | 1U << FIA_KEY | 1U << FIA_VALUE | 1U << FIA_MASK |
                             1U << FIA_QUERY_LENGTHS | 1U << FIA_KEY_LENGTHS |
                             1U << FIA_BLOCK_TABLE | 1U << FIA_QUERY_ROPE | 1U << FIA_KEY_ROPE |
                             1U << FIA_SINK;
    const tl_tensor *inputs = task->request.inputs;
    for (int i = 0; i < task->request.input_count; i++) {
        if (tl_is_present(&inputs[i]) && !(covered >> i & 1)) {
            return NOT_COVERED(problem, tl_at_input(i, NULL), "{} is given, but it must be absent",
                               input_name(task, i));
        }
    }
    for (int i = FIA_QUERY; i <= FIA_VALUE; i++) {
        if (inputs[i].member_count > 1) {
            return NOT_COVERED(problem, tl_at_input(i, NULL),
                               "{} is a list of {} tensors, but it must be one for the whole batch",
                               input_name(task, i), inputs[i].member_count);
        }
        if (inputs[i].dtype == TL_INT8 || inputs[i].dtype == TL_INT4) {
            return NOT_COVERED(problem, tl_at_input(i, "dtype"),
                               "{} is quantised to {}, but it must be float16 or bfloat16",
                               input_name(task, i), tl_show_dtype(&inputs[i]));
        }
    }
    return tl_same_shape(&inputs[FIA_KEY], &inputs[FIA_VALUE]) ||
           NOT_COVERED(problem, tl_at_input(FIA_VALUE, "shape"),
                       "value is {}, but it must have the shape of key, {}", &inputs[FIA_VALUE],
                       &inputs[FIA_KEY]);
}

static bool check_unused_attrs(const tl_task *task, tl_problem *problem) {
    for (int i = FIA_ANTIQUANT_MODE; i <= FIA_OUT_DTYPE; i++) {
        if (i != FIA_SOFTMAX_LSE_FLAG && tl_attr_integer(task, i) != 0) {
            return NOT_COVERED(problem, tl_at_attr(task, i), "{} is {}, but it must be 0",
                               task->request.op->attrs[i].name, tl_attr_integer(task, i));
        }
    }
    return true;
}

static bool check_masking(const tl_task *task, const fia_call *call, tl_problem *problem) {
    if (call->mode != FIA_UNMASKED && call->mode != FIA_CAUSAL && call->mode != FIA_WINDOW) {
        return NOT_COVERED(
            problem, tl_at_attr(task, FIA_SPARSE_MODE),
            "sparse_mode is {}, but it must be 0 (no mask), 3 (causal) or 4 (window)", call->mode);
    }
    for (int i = FIA_PRE_TOKENS; i <= FIA_NEXT_TOKENS; i++) {
        if (tl_attr_integer(task, i) < 0) {
            return NOT_COVERED(problem, tl_at_attr(task, i), "{} is {}, but it must be at least 0",
                               task->request.op->attrs[i].name, tl_attr_integer(task, i));
        }
    }
    const tl_tensor *mask = &task->request.inputs[FIA_MASK];
    if (tl_is_present(mask) && call->mode == FIA_UNMASKED) {
        return NOT_COVERED(problem, tl_at_input(FIA_MASK, NULL),
                           "atten_mask is given with sparse_mode 0; leave it out, or send "
                           "sparse_mode 3 (causal) or 4 (window)");
    }
    return !tl_is_present(mask) || mask->rank == 2 ||
           NOT_COVERED(problem, tl_at_input(FIA_MASK, "shape"),
                       "atten_mask is {}, but it must be [2048,2048]", mask);
}

static bool check_pages(const tl_task *task, const fia_call *call, tl_problem *problem) {
    const tl_tensor *key = &task->request.inputs[FIA_KEY];
    if (!call->paged) {
        return !call->mla || NOT_COVERED(problem, tl_at_input(FIA_BLOCK_TABLE, NULL),
                                         "block_table is absent, but MLA needs a paged cache");
    }
    if (call->page_size > FIA_BLOCK_KEYS ||
        (call->balanced && FIA_BLOCK_KEYS % call->page_size != 0)) {
        return NOT_COVERED(problem, tl_at_attr(task, FIA_BLOCK_SIZE),
                           "block_size is {}, but it must {} {}", call->page_size,
                           call->balanced ? "divide" : "be at most", FIA_BLOCK_KEYS);
    }
    return call->mla || key->rank == 3 ||
           NOT_COVERED(problem, tl_at_input(FIA_KEY, "shape"),
                       "key is {}, but except for MLA a paged one must be [pages, block_size, "
                       "num_key_value_heads * head size]",
                       key);
}

static bool check_head_size(const fia_call *call, tl_problem *problem) {
    tl_place place = tl_at_input(FIA_QUERY, "shape");
    if (!call->has_rope) {
        return call->head_size <= LARGEST_PLAIN_HEAD_SIZE ||
               NOT_COVERED(problem, place,
                           "the head size is {}, but without query_rope and key_rope it must be at "
                           "most {}",
                           call->head_size, LARGEST_PLAIN_HEAD_SIZE);
    }
    if (!call->mla && call->head_size != PREFILL_ROPE_HEAD_SIZE) {
        return NOT_COVERED(problem, place,
                           "the head size is {}, but with query_rope and key_rope it must be {} or "
                           "{} (MLA)",
                           call->head_size, PREFILL_ROPE_HEAD_SIZE, FIA_MLA_HEAD_SIZE);
    }
    return !call->has_sink ||
           NOT_COVERED(
               problem, tl_at_input(FIA_SINK, NULL),
               "learnable_sink is given, but with query_rope and key_rope it must be absent");
}

static bool check_layout_name(const tl_task *task, const fia_call *call, tl_problem *problem) {
    if (call->mla ? call->form != NULL : call->form == &tl_fia_forms[FIA_TND]) {
        return true;
    }
    const char *sent = task->request.attrs[FIA_INPUT_LAYOUT].text;
    NOT_COVERED(problem, tl_at_attr(task, FIA_INPUT_LAYOUT),
                "input_layout is {}, but it must be {}", tl_show_quoted(sent),
                call->mla ? "" : "\"TND\", except for MLA");
    if (call->mla) {
        const tl_choice *choices = task->request.op->attrs[FIA_INPUT_LAYOUT].choices;
        tl_list_accepted(TL_NAMES_IN(choices, TL_UP_TO_NULL), TL_LIST_QUOTED, "", problem);
    }
    return false;
}

/* A layout that is not packed is covered only for plain decoding. */
static bool check_single_tokens(const tl_task *task, const fia_call *call, tl_problem *problem) {
    const char *layout = task->request.attrs[FIA_INPUT_LAYOUT].text;
    const tl_tensor *query = &task->request.inputs[FIA_QUERY];
    if (tl_is_present(&task->request.inputs[FIA_QUERY_LENGTHS])) {
        return NOT_COVERED(problem, tl_at_input(FIA_QUERY_LENGTHS, NULL),
                           "actual_seq_lengths is given, but under {} it must be absent", layout);
    }
    if (call->mode != FIA_UNMASKED) {
        return NOT_COVERED(problem, tl_at_attr(task, FIA_SPARSE_MODE),
                           "sparse_mode is {}, but under {} it must be 0", call->mode, layout);
    }
    return query->rank != 4 || query->shape[call->form->token_axis] <= 1 ||
           NOT_COVERED(problem, tl_at_input(FIA_QUERY, "shape"),
                       "query is {}, but under {} it must be {}, and several tokens need TND",
                       query, layout, call->form->query_dims);
}

bool tl_fia_check_variant(const tl_task *task, const fia_call *call, tl_problem *problem) {
    if (!tl_check_no_views(task, problem)) {
        return false;
    }
    if (check_defaults(task, call, problem) && check_inputs(task, problem) &&
        check_unused_attrs(task, problem) && check_masking(task, call, problem) &&
        check_head_size(call, problem) && check_layout_name(task, call, problem) &&
        check_pages(task, call, problem) &&
        (call->packed || check_single_tokens(task, call, problem))) {
        return true;
    }
    TL_ADD_DETAIL(problem, ". The vendor's tiling for other variants is open, but tilingd covers "
                           "only those that a server runs without quantisation");
    return false;
}
