#include "support.h"

#include <string.h>

int64_t random_between(int64_t least, int64_t most) {
    static uint64_t state = 2026;
    state = state * 6364136223846793005U + 1442695040888963407U; /* Knuth's MMIX constants */
    return least + (int64_t)((state ^ (state >> 32)) % (uint64_t)(most - least + 1));
}

int64_t random_size(int64_t most) {
    int bits = 0;
    while (most >> (bits + 1) != 0) {
        bits++;
    }
    return random_between(1, most >> random_between(0, bits));
}

tl_target chip(const char *name, int64_t vector_cores, int64_t ub_size) {
    tl_platform platform = *tl_find_platform(name);
    tl_problem problem;
    if ((vector_cores != 0 && !tl_override(&platform, "vector_cores", vector_cores, &problem)) ||
        (ub_size != 0 && !tl_override(&platform, "ub_size", ub_size, &problem))) {
        cr_assert_fail("%s", problem.detail);
    }
    tl_target target;
    tl_prepare(&platform, &target);
    return target;
}

int64_t field_at(const tl_plan *plan, const char *path, int index) {
    for (tl_field_cursor cursor = {0}; tl_next_field(plan->layout, &cursor);) {
        if (strcmp(cursor.path, path) == 0) {
            return tl_read_field(&cursor.field, plan->data, index).integer;
        }
    }
    cr_assert_fail("there is no field %s", path);
    return 0;
}

int64_t field(const tl_plan *plan, const char *path) {
    return field_at(plan, path, 0);
}

bool has_finding(const tl_findings *findings, const char *id) {
    for (int i = 0; i < findings->count; i++) {
        if (strcmp(findings->rules[i]->id, id) == 0) {
            return true;
        }
    }
    return false;
}

void must_plan(const tl_request *request, tl_task *task, tl_plan *plan) {
    tl_problem problem;
    if (!tl_check(request, task, &problem) || !tl_make_plan(task, plan, &problem)) {
        cr_assert_fail("%s: %s", problem.rule->id, problem.detail);
    }
}
