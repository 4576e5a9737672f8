/* What generic code takes for granted about every operator. */
#include "core/base/layout.h"
#include "support.h"
#include <string.h>

static void check_layout(const tl_op *op, const tl_layout *layout, const unsigned char *data) {
    size_t end = 0;
    for (tl_field_cursor cursor = {0}; tl_next_field(layout, &cursor);) {
        const tl_field *field = &cursor.field;
        cr_assert_eq(field->name_length, strlen(field->name), "%s", cursor.path);
        cr_assert(field->offset >= end, "%s: %s overlaps", op->name, cursor.path);
        for (; end < field->offset; end++) {
            cr_assert(data[end] == 0, "%s: padding at %zu is not zero", op->name, end);
        }
        end += tl_field_type_size(field->type) * (size_t)(field->count == 0 ? 1 : field->count);
    }
    cr_assert(end <= layout->size && layout->size <= TL_MAX_TILING_BYTES);
}

Test(schema, examples_are_planned_and_explained) {
    for (int i = 0; tl_op_at(i) != NULL; i++) {
        const tl_op *op = tl_op_at(i);
        tl_target target = chip(op->supports == NULL ? "Ascend910B2" : op->example_platform, 0, 0);
        tl_request request = *op->example;
        request.op = op;
        request.target = &target;
        tl_task task;
        tl_plan plan;
        tl_explanation explanation;
        must_plan(&request, &task, &plan);
        tl_explain(&task, &plan, &explanation);
        cr_assert(strlen(explanation.summary) > 40, "%s", op->name);
        if (op->launches_kernel) {
            check_layout(op, plan.layout, plan.data);
        }
    }
}

Test(schema, operators_fit_a_request_and_are_found) {
    for (int i = 0; tl_op_at(i) != NULL; i++) {
        const tl_op *op = tl_op_at(i);
        cr_assert(op->input_count <= TL_MAX_TENSORS && op->output_count <= TL_MAX_OUTPUTS);
        cr_assert(op->attr_count <= TL_MAX_ATTRS);
        cr_assert(tl_find_op(op->name) == op);
        cr_assert(op->group != NULL, "%s", op->name);
    }
}

static bool is_one_word(const char *name) {
    return name[strcspn(name, " ={}[],:\"\\")] == '\0';
}

static void check_attr_names(const tl_op *op, const tl_attr *attr) {
    cr_assert(is_one_word(attr->name), "%s", attr->name);
    cr_assert(attr->default_value.kind == TL_UNSET || attr->default_value.kind == attr->type,
              "%s of %s", attr->name, op->name);
    for (int i = 0; i < op->input_count; i++) {
        cr_assert_str_neq(attr->name, op->inputs[i].name, "%s", op->name);
    }
    if (attr->type == TL_STRING) {
        for (const tl_choice *choice = attr->choices; choice->name != NULL; choice++) {
            cr_assert(is_one_word(choice->name), "%s", choice->name);
        }
    }
}

/* In a signature, and in tilingctl's short form, an input looks like an attr. */
Test(schema, names_can_be_told_apart_in_a_signature) {
    for (int i = 0; tl_op_at(i) != NULL; i++) {
        const tl_op *op = tl_op_at(i);
        for (int k = 0; k < op->input_count + op->output_count; k++) {
            const tl_port *port =
                k < op->input_count ? &op->inputs[k] : &op->outputs[k - op->input_count];
            cr_assert(is_one_word(port->name), "%s", port->name);
        }
        for (int k = 0; k < op->attr_count; k++) {
            check_attr_names(op, &op->attrs[k]);
        }
    }
}

Test(schema, findings_are_in_order_and_give_advice) {
    for (int i = 0; tl_op_at(i) != NULL; i++) {
        const tl_rule *const *findings = tl_op_at(i)->findings;
        for (int k = 0; findings != NULL && findings[k] != NULL; k++) {
            cr_assert(k < TL_MAX_FINDINGS && findings[k]->advice != NULL, "%s", findings[k]->id);
            cr_assert(k == 0 || strcmp(findings[k - 1]->id, findings[k]->id) < 0, "%s of %s",
                      findings[k]->id, tl_op_at(i)->name);
        }
    }
}

static void check_title(const tl_rule *rule, const tl_rule *const *others) {
    for (; others != NULL && *others != NULL; others++) {
        if (strcmp(rule->id, (*others)->id) == 0) {
            cr_assert_str_eq(rule->title, (*others)->title, "%s has two titles", rule->id);
        }
    }
}

Test(schema, a_finding_has_one_title_whatever_the_operator) {
    for (int i = 0; tl_op_at(i) != NULL; i++) {
        const tl_rule *const *findings = tl_op_at(i)->findings;
        for (; findings != NULL && *findings != NULL; findings++) {
            for (int earlier = 0; earlier < i; earlier++) {
                check_title(*findings, tl_op_at(earlier)->findings);
            }
        }
    }
}

Test(schema, every_builtin_chip_is_found_and_passes_the_check) {
    int count = 0;
    for (; tl_platform_at(count) != NULL; count++) {
        const tl_platform *platform = tl_platform_at(count);
        tl_problem problem;
        cr_assert(tl_find_platform(platform->name) == platform);
        cr_assert(tl_check_platform(platform, &problem), "%s: %s", platform->name, problem.detail);
    }
    cr_assert_eq(count, 74);
}
