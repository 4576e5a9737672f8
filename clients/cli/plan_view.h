/* The parts of an answer, as several commands show them. */
#ifndef CLIENTS_CLI_PLAN_VIEW_H
#define CLIENTS_CLI_PLAN_VIEW_H

#include "clients/cli/command.h"

/* "AngleV2 on Ascend910B2 (family Ascend910B)". */
void show_op_and_chip(const cJSON *answer);

/* Each finding's message. */
void show_finding_messages(const cJSON *answer);

/* The operator and chip, the launch and the findings. */
void show_overview(const cJSON *answer);

/* `layout` is that of an explanation, or NULL. */
void show_fields(const cJSON *answer, const cJSON *layout);

/* Of a dump from a plan, as /v1/decode lists them. */
void show_differences(const cJSON *differences);

/* All of the above, and the bytes. */
void show_plan(const invocation *run, const cJSON *answer);

/* An output that the kernel leaves as it finds it. */
static inline bool is_unwritten(const cJSON *output) {
    return cJSON_IsFalse(tl_member(output, "written"));
}

/* A cell with the ids of the findings, or "none", and whether the audit is complete. */
void add_findings(table *rows, const cJSON *answer);

/* What was wrong with the plan that a repair replaces, as text or as a cell. Else nothing. */
void put_repaired(tl_buffer *out, const cJSON *answer);
void add_repaired(table *rows, const cJSON *answer);

/* A cell with the size of each workspace. */
void add_workspaces(table *rows, const cJSON *answer);

/* It takes the answer of /v1/explain, for the types of the fields. */
void emit_c_header(const invocation *run, const cJSON *answer);

#endif
