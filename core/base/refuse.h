/* How to refuse a request, and the refusals that several operators share. */
#ifndef CORE_BASE_REFUSE_H
#define CORE_BASE_REFUSE_H

#include "core/base/text.h"

static inline tl_place tl_at_entry(const char *member, int index, const char *key) {
    return (tl_place){member, index, NULL, -1, key, -1};
}

static inline tl_place tl_at(const char *member) {
    return tl_at_entry(member, -1, NULL);
}

static inline tl_place tl_at_key(const char *member, const char *key) {
    return tl_at_entry(member, -1, key);
}

static inline tl_place tl_at_input(int index, const char *key) {
    return tl_at_entry("inputs", index, key);
}

/* One of the values of a constant input. */
static inline tl_place tl_at_constant(int input, int64_t item) {
    tl_place place = tl_at_input(input, "const_value");
    place.item = (int)item;
    return place;
}

static inline tl_place tl_at_output(int index, const char *key) {
    return tl_at_entry("outputs", index, key);
}

static inline tl_place tl_at_attr(const tl_task *task, int index) {
    return tl_at_key("attrs", task->request.op->attrs[index].name);
}

/* Sets the problem's place and pointer. */
void tl_point_at(tl_problem *problem, tl_place place);

TL_COLD void tl_set_problem(tl_problem *problem, const tl_rule *rule, tl_place place,
                            const tl_arg *args);
TL_COLD void tl_add_detail(tl_problem *problem, const tl_arg *args);

static inline bool tl_refuse(tl_problem *problem, const tl_rule *rule, tl_place place,
                             const tl_arg *args) {
    tl_set_problem(problem, rule, place, args);
    return false;
}

/* Fills the problem and is false. The detail gives the value sent and what would be accepted. */
#define TL_REFUSE(problem, rule, place, ...) tl_refuse(problem, rule, place, TL_ARGS(__VA_ARGS__))
#define TL_ADD_DETAIL(problem, ...) tl_add_detail(problem, TL_ARGS(__VA_ARGS__))

/* Defines the rule tl_NAME. The linker thus rejects a second refusal of the same id. */
#define TL_DEFINE_REFUSAL(name, text) const tl_rule tl_##name = {.id = #name, .title = (text)}

extern const tl_rule tl_axis_out_of_range;
extern const tl_rule tl_bad_arity;
extern const tl_rule tl_bad_attr;
extern const tl_rule tl_bad_platform;
extern const tl_rule tl_bad_rank;
extern const tl_rule tl_bad_request;
extern const tl_rule tl_bad_tiling_data;
extern const tl_rule tl_base_too_large;
extern const tl_rule tl_base_unaligned;
extern const tl_rule tl_empty_tensor;
extern const tl_rule tl_int4_odd_last_dim;
extern const tl_rule tl_missing_input;
extern const tl_rule tl_no_l1_plan;
extern const tl_rule tl_no_valid_tile;
extern const tl_rule tl_odd_split_dim;
extern const tl_rule tl_output_mismatch;
extern const tl_rule tl_platform_not_covered;
extern const tl_rule tl_rank_too_large;
extern const tl_rule tl_row_not_aligned;
extern const tl_rule tl_row_too_long;
extern const tl_rule tl_scalar_input;
extern const tl_rule tl_shape_mismatch;
extern const tl_rule tl_shape_too_large;
extern const tl_rule tl_size_overflow;
extern const tl_rule tl_top_k_too_large;
extern const tl_rule tl_ub_too_small;
extern const tl_rule tl_unknown_op;
extern const tl_rule tl_unknown_platform;
extern const tl_rule tl_unknown_shape;
extern const tl_rule tl_unsafe_plan;
extern const tl_rule tl_unsupported_dtype;
extern const tl_rule tl_unsupported_format;
extern const tl_rule tl_unsupported_platform;
extern const tl_rule tl_unsupported_variant;
extern const tl_rule tl_variant_not_covered;

#endif
