/* The division of UB between rows and lists. */
#include "unpermute.h"

enum {
    LEAST_COPIES = 2,
    MOST_COPIES = 4,
    LEAST_LIST_BYTES = 5120,
    LIST_PADDING_BYTES = 3 * TL_BLOCK_BYTES, /* each of up to three lists ends on a block */
};

#define FIELD(name) TL_FIELD(unpermute_tiling, name)
static const tl_field FIELDS[] = {
    FIELD(hidden_size),           FIELD(top_k),
    FIELD(num_out_tokens),        FIELD(hidden_splited_length),
    FIELD(hidden_splited_num),    FIELD(hidden_splited_remain),
    FIELD(tokens_core_length),    FIELD(tokens_core_remain),
    FIELD(tokens_splited_length), FIELD(tokens_splited_num),
    FIELD(tokens_splited_remain), FIELD(buffer_num),
};
static const tl_layout LAYOUT = TL_LAYOUT(unpermute_tiling, FIELDS);

/* `copies` input buffers and an output buffer; for 16 bits, also two float32 working copies. */
static int64_t column_bytes(int64_t element_bytes, int64_t copies) {
    return element_bytes * (copies + 1) + (element_bytes == 2 ? 8 : 0);
}

/* The vendor does not take an exact fit, hence the column less. */
static int64_t widest_slice(int64_t ub_size, int64_t element_bytes, int64_t copies) {
    int64_t columns = (ub_size - LEAST_LIST_BYTES) / column_bytes(element_bytes, copies);
    return tl_round_down(columns - 1, UNPERMUTE_COLUMN_STEP);
}

/* An index, its weight as a float32, and a 16-bit weight as it was loaded. */
static int64_t entry_bytes(int64_t weight_bytes) {
    return 4 + weight_bytes + (weight_bytes == 2 ? 4 : 0);
}

static uint64_t dtype_number(tl_dtype dtype) {
    if (dtype == TL_BFLOAT16) {
        return 0;
    }
    return dtype == TL_FLOAT16 ? 1 : 2;
}

static uint64_t key_of(tl_dtype rows, tl_dtype probs) {
    uint64_t key = 2 * dtype_number(rows);
    if (probs == TL_ABSENT) {
        return key;
    }
    return key + 1 + (probs == rows ? 0 : 8 * (dtype_number(probs) + 1));
}

bool tl_unpermute_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    unpermute_info info = unpermute_info_of(&task->info);
    const tl_tensor *rows = &task->request.inputs[UNPERMUTE_ROWS];
    int64_t tokens = task->request.outputs[0].shape[0];
    int64_t columns = rows->shape[1];
    int64_t bytes = tl_element_bytes(rows);
    int64_t top_k = unpermute_top_k(task);

    int64_t width = tl_min(columns, widest_slice(info.ub_size, bytes, LEAST_COPIES));
    int64_t copies = MOST_COPIES;
    while (width > widest_slice(info.ub_size, bytes, copies)) {
        copies--;
    }
    int64_t list_room = info.ub_size - UNPERMUTE_SUM_SPARE_BYTES -
                        tl_round_up(width, UNPERMUTE_COLUMN_STEP) * column_bytes(bytes, copies);
    int64_t token_bytes = top_k * entry_bytes(unpermute_weight_bytes(task));
    if (token_bytes > list_room) {
        return TL_REFUSE(problem, &tl_ub_too_small, tl_at_key("platform", "ub_size"),
                         "ub_size is {}, which leaves {} bytes beside the rows, but the indices "
                         "and weights of one token's {} experts take {}",
                         info.ub_size, list_room, top_k, token_bytes);
    }
    int64_t cores = tl_min(tokens, info.cores);
    int64_t share = tokens / cores;
    int64_t listed = tl_min(share, list_room / token_bytes);
    unpermute_tiling tiling = {
        .hidden_size = columns,
        .top_k = top_k,
        .num_out_tokens = rows->shape[0],
        .hidden_splited_length = width,
        .hidden_splited_num = columns / width,
        .hidden_splited_remain = columns % width,
        .tokens_core_length = share,
        .tokens_core_remain = tokens % cores,
        .tokens_splited_length = listed,
        .tokens_splited_num = share / listed,
        .tokens_splited_remain = share % listed,
        .buffer_num = copies,
    };
    plan->strategy = width == columns ? "whole_row" : "split_row";
    plan->tiling_key = key_of(rows->dtype, task->request.inputs[UNPERMUTE_PROBS].dtype);
    plan->block_dim = cores;
    tl_add_workspace(plan, info.workspace);
    tl_store_fields(plan, &LAYOUT, &tiling);
    return true;
}

/* The vendor forgets the padding of the lists, so repair plans once more without that room. */
bool tl_unpermute_shrink(const tl_task *task, tl_task *smaller) {
    unpermute_info info = unpermute_info_of(&smaller->info);
    bool is_first_step = info.ub_size == unpermute_info_of(&task->info).ub_size;
    info.ub_size -= LIST_PADDING_BYTES;
    unpermute_info_store(&info, &smaller->info);
    return is_first_step;
}

const tl_layout *tl_unpermute_layout(const tl_op *op, const tl_compile_info *info, uint64_t key) {
    (void)op;
    tl_dtype_set for_rows = info->support->dtypes;
    tl_dtype_set for_probs = for_rows | TL_DTYPE(TL_ABSENT);
    for (tl_dtype rows = TL_FLOAT16; rows <= TL_FLOAT32; rows++) {
        for (tl_dtype probs = TL_ABSENT; probs <= TL_FLOAT32; probs++) {
            if ((for_rows & TL_DTYPE(rows)) && (for_probs & TL_DTYPE(probs)) &&
                key_of(rows, probs) == key) {
                return &LAYOUT;
            }
        }
    }
    return NULL;
}
