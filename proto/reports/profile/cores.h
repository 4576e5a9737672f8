/* What the block dims of a profile tell of its chip, which the file does not name. */
#ifndef PROTO_REPORTS_PROFILE_CORES_H
#define PROTO_REPORTS_PROFILE_CORES_H

#include "proto/reports/profile/rows.h"

/* The column "Accelerator Core". A row with any other is no launch. */
typedef enum { TL_NO_AI_CORE, TL_AI_CORE, TL_MIX_AIC, TL_AI_VECTOR_CORE } tl_core_kind;

tl_core_kind tl_core_kind_of(const tl_row *row);

enum { TL_MOST_CUBE_CORES = 36 };

/* Start it zeroed. */
typedef struct {
    int64_t largest_cube_dim, largest_dim;
    int64_t vector_launches[2 * TL_MOST_CUBE_CORES + 1]; /* by block dim */
    bool has_launch, has_mix_column, has_divided_cores;
} tl_core_evidence;

void tl_note_cores(tl_core_evidence *evidence, const tl_row *row, tl_core_kind kind);

/* The name of a chip with the core counts that the rows suggest. */
const char *tl_likely_chip(const tl_core_evidence *evidence);

#endif
