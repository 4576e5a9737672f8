/* Every vector of every operator, from its JSON to the answer's, with no daemon between. */
#include "proto/json/exact_json.h"
#include "proto/wire/answer.h"
#include "proto/wire/request_write.h"
#include "proto/wire/signature.h"
#include "support.h"
#include "vectors.h"
#include <glob.h>

/* Criterion reports each assertion that holds to another process, which would take minutes here. */
#define REQUIRE(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            cr_assert_fail(__VA_ARGS__);                                                           \
        }                                                                                          \
    } while (0)

/* 0.0 is 0, but integers that a double cannot tell apart are compared by their digits. */
static bool same_scalar(const cJSON *want, const cJSON *got) {
    bool has_digits = cJSON_IsRaw(want) && strpbrk(want->valuestring, ".e") == NULL &&
                      strpbrk(got->valuestring, ".e") == NULL;
    return cJSON_IsString(want) || has_digits ? strcmp(want->valuestring, got->valuestring) == 0
                                              : want->valuedouble == got->valuedouble;
}

/* An object may have more keys than are expected, and a finding is expected by its id. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the JSON is */
static bool agrees(const cJSON *want, const cJSON *got) {
    if (cJSON_IsString(want) && cJSON_IsObject(got)) {
        got = tl_member(got, "id");
    }
    if (got == NULL || want->type != got->type) {
        return false;
    }
    const cJSON *item = got->child;
    for (const cJSON *part = want->child; part != NULL; part = part->next) {
        if (!agrees(part, cJSON_IsObject(want) ? tl_member(got, part->string) : item)) {
            return false;
        }
        item = item == NULL ? NULL : item->next;
    }
    return (!cJSON_IsArray(want) || item == NULL) && same_scalar(want, got);
}

static bool is_among(const tl_rule *const *rules, const tl_rule *rule) {
    while (rules != NULL && *rules != NULL && *rules != rule) {
        rules++;
    }
    return rules != NULL && *rules != NULL;
}

static void check_schema_names_all(const test_vector *vector, const tl_op *op,
                                   const tl_plan *plan) {
    for (int i = 0; i < plan->findings.count; i++) {
        REQUIRE(is_among(op->findings, plan->findings.rules[i]), "%s: the schema lacks %s",
                vector->id, plan->findings.rules[i]->id);
    }
    const char *const *strategy = op->strategies;
    while (plan->strategy != NULL && *strategy != NULL && strcmp(*strategy, plan->strategy) != 0) {
        strategy++;
    }
    REQUIRE(plan->strategy == NULL || *strategy != NULL, "%s: the schema lacks %s", vector->id,
            plan->strategy);
}

/* The cache relies on this: what it exports has the same signature, and so the same answer. */
static void check_export(const test_vector *vector, const tl_task *task, tl_buffer *answer) {
    tl_buffer exported = {0};
    tl_buffer again = {0};
    tl_problem problem = {0};
    tl_write_checked_request(&exported, task);
    bool answered = tl_answer_request(
        tl_span_of(&exported), &(tl_context){.catalog = vector->catalog}, 0, &again, &problem);
    REQUIRE(answered && strcmp(tl_buffer_text(answer), tl_buffer_text(&again)) == 0,
            "%s: another answer for %s", vector->id, tl_buffer_text(&exported));
    tl_free_buffer(&exported);
    tl_free_buffer(&again);
}

static void check_answer(const test_vector *vector, const tl_task *task, const tl_plan *plan) {
    tl_buffer text = {0};
    tl_write_answer(&text, task, plan);
    cJSON *answer = tl_parse_exact(tl_span_of(&text));
    for (const cJSON *want = vector->expect->child; want != NULL; want = want->next) {
        REQUIRE(agrees(want, tl_member(answer, want->string)), "%s: wrong %s in %s", vector->id,
                want->string, tl_buffer_text(&text));
    }
    check_export(vector, task, &text);
    cJSON_Delete(answer);
    tl_free_buffer(&text);
}

static void check_default_policy(const test_vector *vector, tl_task *task, const tl_plan *vendors) {
    tl_plan plan;
    tl_problem problem;
    task->request.policy = (tl_request){0}.policy;
    if (!tl_make_plan(task, &plan, &problem)) {
        REQUIRE(vendors->findings.count > 0 && strcmp(problem.rule->id, "unsafe_plan") == 0,
                "%s: %s", vector->id, problem.detail);
        return;
    }
    REQUIRE(plan.findings.count == 0 && plan.repaired.count == vendors->findings.count,
            "%s is faulty by default", vector->id);
    REQUIRE(plan.is_repair || memcmp(plan.data, vendors->data, vendors->size) == 0,
            "%s has other bytes than the vendor's, and does not say so", vector->id);
}

static void replay(const test_vector *vector, void *state) {
    (void)state;
    tl_context context = {.catalog = vector->catalog, .policy = TL_REFERENCE};
    tl_call call;
    tl_plan plan;
    tl_problem problem = {0};
    call.task.request.op = NULL;
    if (tl_parse_call(vector->request, &context, &call, &problem) &&
        tl_plan_call(&call, &plan, &problem)) {
        check_schema_names_all(vector, call.task.request.op, &plan);
        check_answer(vector, &call.task, &plan);
        check_default_policy(vector, &call.task, &plan);
    } else {
        const char *refusal = cJSON_GetStringValue(tl_member(vector->expect, "refuse"));
        REQUIRE(refusal != NULL && strcmp(refusal, problem.rule->id) == 0 &&
                    *problem.detail != '\0',
                "%s: %s: %s", vector->id, problem.rule->id, problem.detail);
        REQUIRE(call.task.request.op == NULL ||
                    is_among(call.task.request.op->refusals, problem.rule),
                "%s: the schema lacks %s", vector->id, problem.rule->id);
    }
    tl_end_call(&call);
}

enum { SHARES = 4 };

/* Criterion runs tests side by side, so the files are dealt to several. */
static void replay_share(size_t share) {
    glob_t samples;
    cr_assert_eq(glob(SOURCE_DIRECTORY "/tests/vectors/*.jsonl", 0, NULL, &samples), 0);
    for (size_t i = share; i < samples.gl_pathc; i += SHARES) {
        char *name = strrchr(samples.gl_pathv[i], '/') + 1;
        *strrchr(name, '.') = '\0';
        each_vector(name, replay, NULL);
    }
    globfree(&samples);
}

Test(vectors, first_share) {
    replay_share(0);
}

Test(vectors, second_share) {
    replay_share(1);
}

Test(vectors, third_share) {
    replay_share(2);
}

Test(vectors, fourth_share) {
    replay_share(3);
}
