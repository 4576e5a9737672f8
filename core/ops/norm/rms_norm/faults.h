/*
 * The faults that the plain and the quantising kernels share. Each function reports `finding`,
 * whose advice depends on what repair can do for the operator.
 */
#ifndef CORE_OPS_NORM_FAULTS_H
#define CORE_OPS_NORM_FAULTS_H

#include "norm.h"

#define NORM_ROWS_OVERLAP_TITLE "Junk overwrites part of another row"
#define NORM_TRANSFER_TRUNCATED_TITLE "A transfer is too long for its 16-bit count"

static inline void norm_audit_ub(const norm_matrix *matrix, int64_t used, const tl_rule *finding,
                                 tl_audit *audit) {
    int64_t physical = matrix->info.ub_size + matrix->info.ub_reserve;
    if (used > physical) {
        TL_REPORT(audit, finding, "the kernel allocates {} bytes, but UB has {}{}", used, physical,
                  matrix->info.ub_reserve > 0 ? ", its reserve past ub_size included" : "");
    }
}

static inline void norm_audit_transfer(int64_t bytes, const tl_rule *finding, tl_audit *audit) {
    if (bytes > UINT16_MAX) {
        TL_REPORT(audit, finding,
                  "one transfer has {} bytes, but the kernel counts them in 16 bits, so only {} "
                  "move",
                  bytes, (uint16_t)bytes);
    }
}

/* Ascend310P stores less than a block as a whole block, with junk after the data. */
static inline void norm_audit_last_slice(const norm_matrix *matrix, const norm_tiling *tiling,
                                         int64_t y_bytes, const tl_rule *finding, tl_audit *audit) {
    int64_t bytes = matrix->columns % tiling->buffer * y_bytes;
    if (tiling->strategy == NORM_SPLIT_ROW && matrix->rows > 1 && bytes > 0 &&
        bytes < TL_BLOCK_BYTES) {
        TL_REPORT(audit, finding,
                  "a row's last slice of {} bytes is stored as a whole 32-byte block, so junk "
                  "lands on the finished start of the next row",
                  bytes);
    }
}

#endif
