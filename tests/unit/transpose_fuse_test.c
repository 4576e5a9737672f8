#include "core/planners/transpose/fuse.h"
#include "support.h"
#include "transpose/replay.h"
#include <string.h>

static bool same_view(const transpose_view *a, const transpose_view *b) {
    return a->rank == b->rank && memcmp(a->shape, b->shape, sizeof a->shape) == 0 &&
           memcmp(a->perm, b->perm, sizeof a->perm) == 0;
}

Test(transpose_fuse, worked_cases) {
    static const transpose_view CASES[][2] = {
        {{4, {8, 64, 56, 56}, {0, 2, 3, 1}}, {3, {8, 64, 3136}, {0, 2, 1}}},
        /* Neighbours only once the axis between them is dropped, in the input or in the output. */
        {{4, {4, 1, 6, 5}, {3, 0, 2, 1}}, {2, {24, 5}, {1, 0}}},
        {{4, {4, 6, 1, 5}, {3, 0, 2, 1}}, {2, {24, 5}, {1, 0}}},
        {{4, {1, 1, 32, 128}, {0, 2, 1, 3}}, {1, {4096}, {0}}},
        {{3, {1, 1, 1}, {2, 0, 1}}, {1, {1}, {0}}},
        /* Neighbours in reverse order stay apart. */
        {{8, {2, 3, 4, 5, 6, 7, 8, 9}, {7, 6, 5, 4, 3, 2, 1, 0}},
         {8, {2, 3, 4, 5, 6, 7, 8, 9}, {7, 6, 5, 4, 3, 2, 1, 0}}},
    };
    for (size_t i = 0; i < sizeof CASES / sizeof CASES[0]; i++) {
        transpose_view fused = tl_fuse_axes(&CASES[i][0]);
        cr_expect(same_view(&fused, &CASES[i][1]), "case %zu", i);
    }
}

static int64_t destination(const transpose_view *view, int64_t source) {
    int64_t index[TL_MAX_RANK] = {0};
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        index[axis] = source % view->shape[axis];
        source /= view->shape[axis];
    }
    cr_assert_eq(source, 0);
    int64_t offset = 0;
    for (int position = 0; position < view->rank; position++) {
        offset = offset * view->shape[view->perm[position]] + index[view->perm[position]];
    }
    return offset;
}

Test(transpose_fuse, moves_the_same_elements_with_nothing_left_to_fuse) {
    for (int round = 0; round < 2000; round++) {
        transpose_view view = {.rank = (int)random_between(1, TL_MAX_RANK)};
        int64_t elements = 1;
        for (int axis = 0; axis < view.rank; axis++) {
            view.shape[axis] = random_between(1, 4);
            elements *= view.shape[axis];
        }
        random_perm(view.rank, view.perm);

        transpose_view fused = tl_fuse_axes(&view);
        for (int64_t source = elements - 1; source >= 0; source -= 1 + elements / 8) {
            cr_assert_eq(destination(&fused, source), destination(&view, source));
        }
        for (int i = 0; i < fused.rank; i++) {
            cr_assert(fused.shape[i] > 1 || elements == 1);
            cr_assert(i == 0 || fused.perm[i] != fused.perm[i - 1] + 1);
        }
    }
}
