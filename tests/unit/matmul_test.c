/* The matmul queries over the whole range of their attrs and of the platform's sizes. */
#include "core/ops/queries/matmul_static/matmul.h"
#include "support.h"
#include <stdlib.h>

enum { ROUNDS = 20000 };

Test(matmul, largest_divisor_agrees_with_counting_down) {
    for (int round = 0; round < ROUNDS; round++) {
        int64_t total = random_size(16384);
        int64_t limit = random_size(32768) - 2;
        int64_t expected = tl_max(0, tl_min(total, limit));
        while (expected > 0 && total % expected != 0) {
            expected--;
        }
        if (tl_matmul_largest_divisor(total, limit) != expected) {
            cr_assert_fail("%ld up to %ld", total, limit);
        }
    }
}

/* ---- Random requests ---- */

static bool one_in(int chances) {
    return random_between(1, chances) == 1;
}

static int64_t edge_or_size(int64_t least, int64_t most) {
    if (one_in(12)) {
        return one_in(2) ? least : most;
    }
    return least * random_size(most / least);
}

static tl_target random_chip(const char *name) {
    tl_platform platform = *tl_find_platform(name);
    for (const tl_platform_key *key = tl_platform_keys; key->name != NULL; key++) {
        tl_problem problem;
        if (key->name[0] == 'l' && one_in(3) &&
            !tl_override(&platform, key->name, edge_or_size(key->min, key->max), &problem)) {
            cr_assert_fail("%s", problem.detail);
        }
    }
    tl_target target;
    tl_prepare(&platform, &target);
    return target;
}

static tl_value random_value(const tl_attr *attr) {
    if (attr->type == TL_BOOLEAN) {
        return tl_boolean(one_in(2));
    }
    if (attr->type == TL_INTEGER) {
        return tl_integer(edge_or_size(1, attr->max));
    }
    if (attr->type == TL_INTEGERS) {
        int64_t items[TL_MAX_ATTR_ITEMS];
        for (int i = 0; i < TL_MAX_ATTR_ITEMS; i++) {
            items[i] = edge_or_size(1, attr->max) - 1;
        }
        return tl_integers(items, (int)random_between(attr->min_count, attr->max_count));
    }
    int count = 0;
    while (attr->choices[count].name != NULL) {
        count++;
    }
    return tl_string(attr->choices[random_between(0, count - 1)].name);
}

/* Most attrs are left out of any one request, so that about half are accepted. */
static tl_request random_request(tl_target *target) {
    static const char *const CHIPS[] = {"Ascend910B2", "Ascend950PR_9599", "Ascend350_354f",
                                        "KirinX90"};
    tl_request request = {.op = one_in(5) ? tl_find_op("MatmulMxScale")
                                          : tl_find_op("MatmulStaticTiling"),
                          .policy = TL_REFERENCE,
                          .target = target};
    *target = random_chip(PICK(CHIPS));
    for (int i = 0; i < request.op->attr_count; i++) {
        bool fragile = strstr(request.op->attrs[i].name, "scale_") != NULL || i == MATMUL_B_DTYPE ||
                       i == MATMUL_BIAS_DTYPE || i >= MATMUL_L1_SHAPE;
        if (i <= MATMUL_SINGLE_K ? !one_in(50) : one_in(fragile ? 20 : 4)) {
            request.attrs[i] = random_value(&request.op->attrs[i]);
        }
    }
    request.attrs[MATMUL_BASE_M] = tl_integer(edge_or_size(16, 1024));
    request.attrs[MATMUL_BASE_N] = tl_integer(edge_or_size(16, 1024));
    request.attrs[MATMUL_BASE_K] = tl_integer(edge_or_size(32, 2048));
    request.attrs[MATMUL_L1_SIZE] =
        one_in(2) ? tl_integer(edge_or_size(MATMUL_LEAST_L1, MATMUL_MOST_L1)) : (tl_value){0};
    return request;
}

typedef struct {
    tl_target target;
    tl_task task;
    tl_plan plan;
} sample;

static void draw_answered(sample *drawn) {
    tl_problem problem;
    tl_request request;
    do {
        request = random_request(&drawn->target);
    } while (!tl_check(&request, &drawn->task, &problem) ||
             !tl_make_plan(&drawn->task, &drawn->plan, &problem));
}

/* Criterion reports every assertion that passes, which would take most of the time. */
#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            cr_assert_fail("%s", #condition);                                                      \
        }                                                                                          \
    } while (0)

static bool same_answer(const tl_plan *a, const tl_plan *b) {
    return a->strategy == b->strategy && a->layout == b->layout &&
           memcmp(a->data, b->data, a->size) == 0 && a->findings.count == b->findings.count;
}

static bool overruns(const tl_explanation *explanation, const char *name) {
    for (int i = 0; i < explanation->memory_count; i++) {
        const tl_memory *memory = &explanation->memories[i];
        if (strcmp(memory->name, name) == 0) {
            return memory->used > memory->capacity;
        }
    }
    return false;
}

/* ---- Properties ---- */

Test(matmul, a_checked_request_is_canonical) {
    for (int round = 0; round < ROUNDS / 4; round++) {
        sample first;
        draw_answered(&first);
        tl_task task;
        tl_plan plan;
        must_plan(&first.task.request, &task, &plan);
        REQUIRE(same_answer(&plan, &first.plan));
        for (int i = 0; i < task.request.op->attr_count; i++) {
            const tl_value *before = &first.task.request.attrs[i];
            const tl_value *after = &task.request.attrs[i];
            REQUIRE(before->kind == after->kind && before->integer == after->integer);
        }
    }
}

Test(matmul, a_memory_is_explained_as_overrun_exactly_when_it_has_a_finding) {
    int l1_overflows = 0;
    for (int round = 0; round < ROUNDS / 2; round++) {
        sample drawn;
        draw_answered(&drawn);
        const tl_findings *findings = &drawn.plan.findings;
        tl_explanation explanation;
        tl_explain(&drawn.task, &drawn.plan, &explanation);
        REQUIRE(overruns(&explanation, "L1") == has_finding(findings, "l1_overflow"));
        REQUIRE(overruns(&explanation, "L0A") == has_finding(findings, "l0a_overflow"));
        REQUIRE(overruns(&explanation, "L0B") == has_finding(findings, "l0b_overflow"));
        REQUIRE(overruns(&explanation, "L0C") == has_finding(findings, "l0c_overflow"));
        REQUIRE(strlen(explanation.summary) < TL_MAX_TEXT - 1);
        for (tl_field_cursor cursor = {0}; tl_next_field(drawn.plan.layout, &cursor);) {
            REQUIRE(tl_read_field(&cursor.field, drawn.plan.data, 0).integer >= 0);
        }
        l1_overflows += has_finding(findings, "l1_overflow");
    }
    cr_assert_gt(l1_overflows, 500);
}

/* The summary names an l1_size. The vendor's plan for it must be the repaired one. */
static void check_repair(const tl_task *task, const tl_plan *plan) {
    static const char PHRASE[] = "makes this plan for an l1_size of ";
    tl_explanation explanation;
    tl_explain(task, plan, &explanation);
    const char *named = strstr(explanation.summary, PHRASE);
    REQUIRE(named != NULL);
    int64_t l1_size = strtoll(named + strlen(PHRASE), NULL, 10);
    REQUIRE(l1_size < tl_attr_integer(task, MATMUL_L1_SIZE));

    tl_request request = task->request;
    request.policy = TL_REFERENCE;
    request.attrs[MATMUL_L1_SIZE] = tl_integer(l1_size);
    tl_task smaller;
    tl_plan vendors;
    must_plan(&request, &smaller, &vendors);
    REQUIRE(same_answer(&vendors, plan));
}

Test(matmul, a_safe_plan_is_clean_and_one_that_the_vendor_makes) {
    int repairs = 0;
    for (int round = 0; round < ROUNDS / 2; round++) {
        sample drawn;
        draw_answered(&drawn);
        bool clean = drawn.plan.findings.count == 0 && drawn.plan.audit_complete;
        drawn.task.request.policy = TL_SAFE;
        tl_plan safe;
        tl_problem problem;
        if (!tl_make_plan(&drawn.task, &safe, &problem)) {
            REQUIRE(!clean && problem.rule == &tl_unsafe_plan);
        } else if (clean) {
            REQUIRE(same_answer(&safe, &drawn.plan) && safe.repaired.count == 0);
        } else {
            REQUIRE(safe.findings.count == 0 && safe.audit_complete);
            check_repair(&drawn.task, &safe);
            repairs++;
        }
    }
    cr_assert_gt(repairs, 100);
}
