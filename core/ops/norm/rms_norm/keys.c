/* The tiling keys, in both directions. */
#include "norm.h"

/*
 * Before regbase, an RmsNorm key is the number of its strategy. AddRmsNorm has that number in the
 * units, the dtype in the tens, and the variant above them. Their relatives use some of these keys.
 */
static const norm_strategy RMS_MODES[] = {NORM_ROW_BY_ROW, NORM_SPLIT_ROW, NORM_MERGED_ROWS,
                                          NORM_WIDE_ROW};
static const norm_strategy ADD_MODES[] = {NORM_ROW_BY_ROW, NORM_SPLIT_ROW, NORM_MERGED_ROWS,
                                          NORM_ROW_PER_CORE, NORM_MULTI_ROW};
enum { KEY_FLOAT16 = 10, KEY_FLOAT32 = 20, KEY_BFLOAT16 = 30 };
enum { KEY_NO_RSTD = 100, KEY_Y_ONLY = 1000 };

static uint64_t regbase_key(const norm_info *info, norm_strategy strategy) {
    if (strategy == NORM_REGBASE_FULL) {
        return info->adds ? 1000 : 5000;
    }
    return info->adds ? 2000 : 2001;
}

static uint64_t mode_of(const norm_strategy *modes, norm_strategy strategy) {
    uint64_t mode = 0;
    while (modes[mode] != strategy) {
        mode++;
    }
    return mode;
}

static uint64_t dtype_key(tl_dtype dtype) {
    if (dtype == TL_FLOAT32) {
        return KEY_FLOAT32;
    }
    return dtype == TL_FLOAT16 ? KEY_FLOAT16 : KEY_BFLOAT16;
}

static uint64_t variant_key(const tl_task *task) {
    if (!task->outputs_matter) {
        return 0;
    }
    return tl_element_count(&task->request.outputs[NORM_SUM]) == 0 ? KEY_Y_ONLY : KEY_NO_RSTD;
}

uint64_t tl_norm_key(const tl_task *task, norm_strategy strategy) {
    norm_info info = norm_info_of(&task->info);
    if (info.regbase) {
        return regbase_key(&info, strategy);
    }
    if (!info.adds) {
        return mode_of(RMS_MODES, strategy);
    }
    return variant_key(task) + dtype_key(task->request.inputs[NORM_X].dtype) +
           mode_of(ADD_MODES, strategy);
}

static bool read_add_key(const tl_op *op, const norm_info *info, uint64_t key,
                         norm_strategy *strategy) {
    uint64_t mode = key % 10;
    uint64_t dtype = key % 100 - mode;
    uint64_t variant = key - key % 100;
    if (mode >= TL_COUNT(ADD_MODES)) {
        return false;
    }
    *strategy = ADD_MODES[mode];
    if (info->block_stores && (*strategy == NORM_MERGED_ROWS || *strategy == NORM_ROW_PER_CORE)) {
        return false;
    }
    bool known_variant = variant == 0 || (norm_has_reduced_variants(op) &&
                                          (variant == KEY_NO_RSTD || variant == KEY_Y_ONLY));
    switch (dtype) {
    case KEY_FLOAT16:
        return known_variant;
    case KEY_BFLOAT16:
        return known_variant && !info->block_stores &&
               (*strategy != NORM_MULTI_ROW || norm_row_of(op)->kind == NORM_ADD_BIAS);
    case KEY_FLOAT32:
        return variant == 0 && *strategy != NORM_MULTI_ROW;
    default:
        return false;
    }
}

/* False if no plan on this platform has the key. */
bool tl_norm_read_key(const tl_op *op, const norm_info *info, uint64_t key,
                      norm_strategy *strategy) {
    if (info->regbase) {
        bool full = key == regbase_key(info, NORM_REGBASE_FULL);
        *strategy = full ? NORM_REGBASE_FULL : NORM_REGBASE_SPLIT;
        return key == regbase_key(info, *strategy);
    }
    if (info->adds) {
        return read_add_key(op, info, key, strategy);
    }
    if (key >= TL_COUNT(RMS_MODES)) {
        return false;
    }
    *strategy = RMS_MODES[key];
    if (norm_row_of(op)->kind == NORM_GEMMA) {
        return *strategy == NORM_ROW_BY_ROW || *strategy == NORM_SPLIT_ROW;
    }
    return !(info->block_stores && *strategy == NORM_WIDE_ROW);
}
