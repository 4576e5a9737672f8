/* A key names the pattern of axes, and counts the loops over kept axes and over reduced ones. */
#include "reduce.h"

enum { LOOPS_UNIT = 1 << 10, REDUCED_LOOPS_UNIT = 1 << 18 };

/* By the last axis. There are kernels for 1 to 4, 8 and 9 axes. */
static const uint64_t PATTERNS[TL_REDUCE_MAX_AXES] = {100, 11, 20, 31, [7] = 71, 80};

uint64_t tl_reduce_key(tl_reduce_kernel kernel) {
    uint64_t kept_loops = (uint64_t)kernel.kept_axis / 2 + 1;
    uint64_t reduced_loops = (uint64_t)(kernel.reduced_axis + 1) / 2;
    uint64_t loops = kernel.two_stages
                         ? LOOPS_UNIT * (11 * kept_loops + reduced_loops)
                         : LOOPS_UNIT * (10 * kept_loops) + REDUCED_LOOPS_UNIT * reduced_loops;
    return 1 + 4 * PATTERNS[kernel.last_axis] + loops;
}

bool tl_read_reduce_key(uint64_t key, tl_reduce_kernel *kernel) {
    int last = TL_REDUCE_MAX_AXES - 1;
    while (last > 0 && (PATTERNS[last] == 0 || 1 + 4 * PATTERNS[last] != key % LOOPS_UNIT)) {
        last--;
    }
    int loops = (int)(key % REDUCED_LOOPS_UNIT / LOOPS_UNIT);
    int kept_loops = loops / 10;
    bool two_stages = loops % 10 != 0;
    int reduced_loops = two_stages ? loops - 11 * kept_loops : (int)(key / REDUCED_LOOPS_UNIT % 8);
    *kernel = (tl_reduce_kernel){last, 2 * (kept_loops - 1), 2 * reduced_loops - 1, two_stages};
    return kept_loops > 0 && reduced_loops >= (two_stages ? 1 : 0) && kernel->kept_axis <= last &&
           kernel->reduced_axis <= last && tl_reduce_key(*kernel) == key;
}
