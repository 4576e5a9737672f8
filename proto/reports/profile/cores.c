#include "proto/reports/profile/cores.h"

#include "core/base/arith.h"
#include "proto/wire/spelling.h"

/* One for each number of cube cores. Each has twice as many vector cores. */
static const struct {
    const char *name;
    int64_t cube_cores;
} DIVIDED_CHIPS[] = {
    {"Ascend910B3", 20},
    {"Ascend910B2", 24},
    {"Ascend950PR_9579", 28},
    {"Ascend950PR_9589", 32},
    {"Ascend950PR_9599", TL_MOST_CUBE_CORES},
};

tl_core_kind tl_core_kind_of(const tl_row *row) {
    const char *core = row->cells[TL_CORE_COLUMN].data;
    if (tl_same_name(core, "AI_VECTOR_CORE") || tl_same_name(core, "MIX_AIV")) {
        return TL_AI_VECTOR_CORE;
    }
    if (tl_same_name(core, "MIX_AIC")) {
        return TL_MIX_AIC;
    }
    return tl_same_name(core, "AI_CORE") ? TL_AI_CORE : TL_NO_AI_CORE;
}

/* Files of 2023 mark vector kernels AI_CORE too, so that is believed only of these. */
static bool multiplies_matrices(const char *type) {
    return strcasestr(type, "matmul") != NULL || strncmp(type, "Conv", strlen("Conv")) == 0;
}

void tl_note_cores(tl_core_evidence *evidence, const tl_row *row, tl_core_kind kind) {
    int64_t dim = row->block_dim;
    evidence->has_launch = true;
    evidence->has_mix_column |= row->cells[TL_MIX_BLOCK_DIM_COLUMN].size > 0;
    evidence->has_divided_cores |= kind != TL_AI_CORE;
    evidence->largest_dim = tl_max(evidence->largest_dim, dim);
    if (kind == TL_MIX_AIC ||
        (kind == TL_AI_CORE && multiplies_matrices(row->cells[TL_TYPE_COLUMN].data))) {
        evidence->largest_cube_dim =
            tl_max(evidence->largest_cube_dim, dim <= TL_MOST_CUBE_CORES ? dim : 0);
    } else if (dim >= 0 && dim < TL_COUNT(evidence->vector_launches)) {
        evidence->vector_launches[dim]++;
    }
}

static const char *undivided_chip(const tl_core_evidence *evidence) {
    int64_t cores =
        evidence->largest_cube_dim > 0 ? evidence->largest_cube_dim : evidence->largest_dim;
    if (evidence->has_divided_cores) {
        return NULL;
    }
    if (!evidence->has_mix_column && (cores == 30 || cores == 32)) {
        return cores == 30 ? "Ascend910ProB" : "Ascend910A";
    }
    return evidence->largest_dim == 8 ? "Ascend310P3" : NULL;
}

static int64_t full_vector_launches(const tl_core_evidence *evidence, int chip) {
    return evidence->vector_launches[2 * DIVIDED_CHIPS[chip].cube_cores];
}

/*
 * The cube kernels give a lower bound, and nearly always the number. A vector kernel's block dim
 * may exceed the cores, so against a chip that the cube kernels fill, it takes a majority.
 */
const char *tl_likely_chip(const tl_core_evidence *evidence) {
    const char *undivided = undivided_chip(evidence);
    if (undivided != NULL) {
        return undivided;
    }
    int chip = 0;
    while (DIVIDED_CHIPS[chip].cube_cores < evidence->largest_cube_dim) {
        chip++;
    }
    for (int larger = chip + 1; larger < TL_COUNT(DIVIDED_CHIPS); larger++) {
        bool is_filled = DIVIDED_CHIPS[chip].cube_cores == evidence->largest_cube_dim;
        if (full_vector_launches(evidence, larger) >
            (is_filled ? full_vector_launches(evidence, chip) : 0)) {
            chip = larger;
        }
    }
    return DIVIDED_CHIPS[chip].name;
}
