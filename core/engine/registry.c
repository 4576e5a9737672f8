/* The operators: a table for each folder under core/ops, with those of a group together. */
#include "core/engine/registry.h"

#include "core/kit/op.h"
#include <ctype.h>

/* clang-format off */
#define FOLDERS(TABLE)                                                                             \
    /* norm */                                                                                     \
    TABLE(tl_rms_norm_ops)                                                                         \
    TABLE(tl_softmax_v2_ops)                                                                       \
    /* quant */                                                                                    \
    TABLE(tl_ascend_quant_v2_ops)                                                                  \
    TABLE(tl_dequant_swiglu_quant_ops)                                                             \
    TABLE(tl_dynamic_quant_ops)                                                                    \
    /* cube */                                                                                     \
    TABLE(tl_mat_mul_v3_ops)                                                                       \
    TABLE(tl_quant_batch_matmul_v3_ops)                                                            \
    TABLE(tl_grouped_matmul_ops)                                                                   \
    /* attention */                                                                                \
    TABLE(tl_fused_infer_attention_ops)                                                            \
    TABLE(tl_scatter_pa_kv_cache_ops)                                                              \
    TABLE(tl_apply_rotary_pos_emb_ops)                                                             \
    /* moe */                                                                                      \
    TABLE(tl_gating_top_k_ops)                                                                     \
    TABLE(tl_init_routing_ops)                                                                     \
    TABLE(tl_token_unpermute_ops)                                                                  \
    /* elementwise */                                                                              \
    TABLE(tl_angle_v2_ops)                                                                         \
    TABLE(tl_swi_glu_ops)                                                                          \
    TABLE(tl_unary_ops)                                                                            \
    TABLE(tl_broadcast_ops)                                                                        \
    TABLE(tl_cast_ops)                                                                             \
    /* reduce */                                                                                   \
    TABLE(tl_reduce_ops)                                                                           \
    /* movement */                                                                                 \
    TABLE(tl_transpose_ops)                                                                        \
    TABLE(tl_depth_space_ops)                                                                      \
    /* queries */                                                                                  \
    TABLE(tl_ascend_quant_tmp_size_ops)                                                            \
    TABLE(tl_matmul_static_ops)                                                                    \
    TABLE(tl_matmul_tiling_ops)                                                                    \
    /* end of the list */
/* clang-format on */

#define DECLARE(table) extern const tl_op_table table;
#define ADDRESS(table) &(table),

FOLDERS(DECLARE)
static const tl_op_table *const TABLES[] = {FOLDERS(ADDRESS) NULL};

const tl_op *tl_op_at(int index) {
    for (const tl_op_table *const *table = TABLES; *table != NULL && index >= 0; table++) {
        if (index < (*table)->count) {
            return &(*table)->ops[index];
        }
        index -= (*table)->count;
    }
    return NULL;
}

static bool same_in_any_case(const char *name, const char *sent) {
    while (*name != '\0' && tolower((unsigned char)*name) == tolower((unsigned char)*sent)) {
        name++, sent++;
    }
    return *name == '\0' && *sent == '\0';
}

const tl_op *tl_find_op_in_any_case(const char *name) {
    int initial = toupper((unsigned char)name[0]);
    for (const tl_op_table *const *table = TABLES; *table != NULL; table++) {
        for (const tl_op *op = (*table)->ops; op < (*table)->ops + (*table)->count; op++) {
            if (op->name[0] == initial && same_in_any_case(op->name, name)) {
                return op;
            }
        }
    }
    return NULL;
}

const tl_op *tl_find_op(const char *name) {
    const tl_op *op = name == NULL ? NULL : tl_find_op_in_any_case(name);
    return op != NULL && strcmp(op->name, name) == 0 ? op : NULL;
}

const char *tl_version(void) {
    return TL_VERSION;
}

const char *tl_reference(void) {
    return "ops-nn e5c3fa9, ops-math c419332, ops-transformer 3a280bc, opbase 2cd7568, "
           "asc-devkit 82b89a1, vllm-ascend 182b75e";
}
