/* What unit tests share: seeded random numbers, chips, and plans read through their field names. */
#ifndef TESTS_UNIT_SUPPORT_H
#define TESTS_UNIT_SUPPORT_H

#include <criterion/criterion.h>
#include <tiling/diagnose.h>

/* Each test runs in a process of its own, so each starts from the same seed. */
int64_t random_between(int64_t least, int64_t most);

/* As likely to have few digits as many. */
int64_t random_size(int64_t most);

#define PICK(array) ((array)[random_between(0, sizeof(array) / sizeof *(array)-1)])

/* A built-in chip. Each override that is not 0 applies. */
tl_target chip(const char *name, int64_t vector_cores, int64_t ub_size);

/* Fails the test if the plan has no such field. A nested one is "outer.inner". */
int64_t field(const tl_plan *plan, const char *path);
int64_t field_at(const tl_plan *plan, const char *path, int index);

bool has_finding(const tl_findings *findings, const char *id);

/* Fails the test if the request is refused. */
void must_plan(const tl_request *request, tl_task *task, tl_plan *plan);

#endif
