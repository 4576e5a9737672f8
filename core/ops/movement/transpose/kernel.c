/* The faults that the kernels share. */
#include "kernel.h"

TL_DEFINE_FINDING(transpose, index_overflow, "A 16-bit gather offset wraps",
                  "Plan for a ub_size of at most 393216");
TL_DEFINE_FINDING(transpose, no_progress, TL_NO_PROGRESS_TITLE,
                  "Plan for more than one core, or for a ub_size below twice the size of x");
TL_DEFINE_FINDING(transpose, out_of_bounds, TL_OUT_OF_BOUNDS_TITLE,
                  "Split x into tensors of fewer than 2^31 elements");
TL_DEFINE_FINDING(transpose, repeat_overflow, "An 8-bit repeat count wraps",
                  "Plan for a ub_size below 524288");
TL_DEFINE_FINDING(transpose, stride_overflow, "A stride does not fit its field",
                  "Split x into tensors of fewer than 2^32 elements");
TL_DEFINE_FINDING(transpose, tile_number_overflow, "A 32-bit tile number wraps",
                  "Split x into tensors of fewer than 2^32 elements");
TL_DEFINE_FINDING(transpose, ub_overflow, TL_UB_OVERFLOW_TITLE,
                  "Plan for less UB, in a multiple of 128 bytes");

void tl_transpose_audit_stride(const char *transfer, int64_t byte_stride, tl_audit *audit) {
    if (byte_stride >= INT64_C(1) << 40) {
        TL_REPORT(audit, &tl_transpose_stride_overflow,
                  "a {} steps {} bytes between rows, but the copy engine keeps that stride in 40 "
                  "bits, so it reaches the wrong elements",
                  transfer, byte_stride);
    }
}
