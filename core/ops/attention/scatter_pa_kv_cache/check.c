/* The refusals in their order, and the outputs. */
#include "scatter.h"

enum { SIZE_BITS = 48, PLAIN_RANK = 4, LARGEST_NZ_PAGE = UINT16_MAX };

TL_DEFINE_REFUSAL(page_too_large, "A page of the cache holds too many tokens");
TL_DEFINE_REFUSAL(cache_too_small, "The cache has fewer slots than there are tokens");

#define OPEN_BUT_NOT_COVERED "; the vendor's tiling for that is open, but tilingd covers only "

static const char *name_of(const tl_task *task, int input) {
    return task->request.op->inputs[input].name;
}

/* Neither the optional inputs nor the lists have an effect in the covered modes. */
static bool check_attrs_and_drop_unread(tl_task *task, tl_problem *problem) {
    tl_request *request = &task->request;
    if (!tl_check_attrs(task, problem)) {
        return false;
    }
    const tl_attr *schema = request->op->attrs;
    request->attrs[SCATTER_CACHE_MODE] =
        tl_choice_value(&schema[SCATTER_CACHE_MODE], tl_attr_integer(task, SCATTER_CACHE_MODE));
    request->attrs[SCATTER_STRIDES].kind = request->attrs[SCATTER_OFFSETS].kind = TL_UNSET;
    if (tl_attr_integer(task, SCATTER_MODE) == SCATTER_AS_IS) {
        request->attrs[SCATTER_MODE] = tl_choice_value(&schema[SCATTER_MODE], SCATTER_AS_IS);
    }
    for (int i = SCATTER_REQUIRED_INPUTS; i < request->input_count; i++) {
        request->inputs[i] = (tl_tensor){.dtype = TL_ABSENT};
    }
    return true;
}

static bool check_view(const tl_task *task, int input, tl_problem *problem) {
    const tl_tensor *cache = &task->request.inputs[input];
    if (!cache->is_view) {
        return true;
    }
    if (scatter_is_nz(task)) {
        return TL_REFUSE(problem, &tl_variant_not_covered, tl_at_input(input, "is_view"),
                         "{} is a view under cache_mode PA_NZ" OPEN_BUT_NOT_COVERED
                         "views of plain caches",
                         name_of(task, input));
    }
    int count = cache->stride == NULL ? 0 : cache->stride_count;
    return (count == PLAIN_RANK && cache->stride[0] >= 0 && cache->stride[0] >> SIZE_BITS == 0) ||
           TL_REFUSE(problem, &tl_variant_not_covered, tl_at_input(input, "stride"),
                     "{} is a view with the stride {}" OPEN_BUT_NOT_COVERED
                     "4 strides, of which the first is from 0 to 2^48 - 1",
                     name_of(task, input), tl_show_list(cache->stride, count));
}

static bool check_variant(const tl_task *task, tl_problem *problem) {
    if (tl_attr_integer(task, SCATTER_MODE) != SCATTER_AS_IS) {
        return TL_REFUSE(problem, &tl_variant_not_covered, tl_at_attr(task, SCATTER_MODE),
                         "scatter_mode is {}" OPEN_BUT_NOT_COVERED "\"None\"",
                         tl_show_quoted(task->request.attrs[SCATTER_MODE].text));
    }
    if (task->request.inputs[SCATTER_VALUE_CACHE].rank == 0) {
        return TL_REFUSE(problem, &tl_variant_not_covered,
                         tl_at_input(SCATTER_VALUE_CACHE, "shape"),
                         "value_cache is [], which makes a cache of keys alone" OPEN_BUT_NOT_COVERED
                         "caches of keys and values");
    }
    return check_view(task, SCATTER_KEY_CACHE, problem) &&
           check_view(task, SCATTER_VALUE_CACHE, problem);
}

static bool check_dtypes(const tl_task *task, tl_problem *problem) {
    const tl_tensor *inputs = task->request.inputs;
    bool may_differ = scatter_is_nz(task) && inputs[SCATTER_VALUE].dtype != TL_INT8;
    return tl_check_port_dtypes(task, problem) &&
           (may_differ || tl_check_same_dtype(task, SCATTER_VALUE, SCATTER_KEY, problem)) &&
           tl_check_same_dtype(task, SCATTER_KEY_CACHE, SCATTER_KEY, problem) &&
           tl_check_same_dtype(task, SCATTER_VALUE_CACHE, SCATTER_VALUE, problem);
}

static bool check_rank(const tl_task *task, int input, int rank, const char *wanted,
                       tl_problem *problem) {
    const tl_tensor *tensor = &task->request.inputs[input];
    return tensor->rank == rank ||
           TL_REFUSE(problem, &tl_bad_rank, tl_at_input(input, "shape"),
                     "{} is {}, but it must have {}", name_of(task, input), tensor, wanted);
}

static bool check_ranks(const tl_task *task, tl_problem *problem) {
    const char *source = "3 dims: tokens, heads and head size";
    bool has_head_axis = scatter_is_nz(task) && task->request.inputs[SCATTER_KEY_CACHE].rank == 5;
    int cache_rank = PLAIN_RANK + has_head_axis;
    return check_rank(task, SCATTER_KEY, 3, source, problem) &&
           check_rank(task, SCATTER_VALUE, 3, source, problem) &&
           check_rank(task, SCATTER_SLOTS, 1, "1 dim", problem) &&
           check_rank(task, SCATTER_KEY_CACHE, cache_rank,
                      "4 dims, or under cache_mode PA_NZ 4 or 5", problem) &&
           check_rank(task, SCATTER_VALUE_CACHE, cache_rank, "as many dims as key_cache", problem);
}

static bool check_whole_pieces(const tl_task *task, int input, tl_problem *problem) {
    const tl_tensor *source = &task->request.inputs[input];
    int64_t bytes = source->shape[2] * tl_element_bytes(source);
    return bytes % TL_BLOCK_BYTES == 0 ||
           TL_REFUSE(problem, &tl_row_not_aligned, tl_at_input(input, "shape"),
                     "a head of {} {} has {}, but cache_mode PA_NZ needs a multiple of {}",
                     name_of(task, input), source, tl_show_count(bytes, "byte"), TL_BLOCK_BYTES);
}

static bool check_cache_shape(const tl_task *task, int input, const tl_tensor *source,
                              tl_problem *problem) {
    const tl_tensor *key_cache = &task->request.inputs[SCATTER_KEY_CACHE];
    int64_t pages = key_cache->shape[0];
    int64_t page_size = scatter_page_size(task);
    int64_t heads = source->shape[1];
    int64_t piece = TL_BLOCK_BYTES / tl_element_bytes(source);
    int64_t pieces = source->shape[2] / piece;
    tl_tensor wanted = TL_TENSOR(source->dtype, pages, page_size, heads, source->shape[2]);
    const char *form = "[pages, page size, heads, head size]";
    if (key_cache->rank > PLAIN_RANK) {
        wanted = (tl_tensor)TL_TENSOR(source->dtype, pages, heads, pieces, page_size, piece);
        form = "[pages, heads, 32-byte pieces of a head, page size, elements of a piece]";
    } else if (scatter_is_nz(task)) {
        wanted = (tl_tensor)TL_TENSOR(source->dtype, pages, heads * pieces, page_size, piece);
        form = "[pages, 32-byte pieces of a token, page size, elements of a piece]";
    }
    return tl_check_shape_is(task, input, &wanted, form, problem);
}

static bool check_input_shapes(const tl_task *task, tl_problem *problem) {
    const tl_tensor *key = &task->request.inputs[SCATTER_KEY];
    const tl_tensor *value = &task->request.inputs[SCATTER_VALUE];
    const tl_tensor *slots = &task->request.inputs[SCATTER_SLOTS];
    if (slots->shape[0] < key->shape[0]) {
        return TL_REFUSE(problem, &tl_shape_mismatch, tl_at_input(SCATTER_SLOTS, "shape"),
                         "slot_mapping is {}, but it needs a slot for each of the {} of key {}",
                         slots, tl_show_count(key->shape[0], "token"), key);
    }
    tl_tensor wanted = TL_TENSOR(value->dtype, key->shape[0], key->shape[1], value->shape[2]);
    return tl_check_shape_is(task, SCATTER_VALUE, &wanted, "of the tokens and heads of key",
                             problem) &&
           check_cache_shape(task, SCATTER_KEY_CACHE, key, problem) &&
           check_cache_shape(task, SCATTER_VALUE_CACHE, value, problem);
}

static bool check_pages(const tl_task *task, tl_problem *problem) {
    const tl_tensor *cache = &task->request.inputs[SCATTER_KEY_CACHE];
    tl_place place = tl_at_input(SCATTER_KEY_CACHE, "shape");
    int64_t page_size = scatter_page_size(task);
    int64_t tokens = task->request.inputs[SCATTER_KEY].shape[0];
    if (scatter_is_nz(task) && page_size > LARGEST_NZ_PAGE) {
        return TL_REFUSE(
            problem, &tl_page_too_large, place,
            "key_cache {} has pages of {} tokens, but cache_mode PA_NZ takes at most {}", cache,
            page_size, LARGEST_NZ_PAGE);
    }
    return cache->shape[0] * page_size >= tokens ||
           TL_REFUSE(problem, &tl_cache_too_small, place,
                     "key_cache {} has {}, but it needs one for each of the {} tokens of key",
                     cache, tl_show_count(cache->shape[0] * page_size, "slot"), tokens);
}

bool tl_scatter_check(tl_task *task, tl_problem *problem) {
    return tl_check_arity(task, problem) && tl_check_shapes_below(task, SIZE_BITS, problem) &&
           tl_check_support(task, problem) && check_attrs_and_drop_unread(task, problem) &&
           check_variant(task, problem) && check_dtypes(task, problem) &&
           tl_check_formats(task, TL_FORMAT(TL_ND), problem) && check_ranks(task, problem) &&
           tl_check_none_empty(task, problem) &&
           (!scatter_is_nz(task) || (check_whole_pieces(task, SCATTER_KEY, problem) &&
                                     check_whole_pieces(task, SCATTER_VALUE, problem))) &&
           check_input_shapes(task, problem) && check_pages(task, problem) &&
           tl_resolve_in_place(task, 0, SCATTER_KEY_CACHE, problem) &&
           tl_resolve_in_place(task, 1, SCATTER_VALUE_CACHE, problem);
}
