#include "core/refuse.h"

#define REFUSAL(name, text) const tl_rule tl_##name = {.id = #name, .title = (text)}

REFUSAL(axis_out_of_range, "The axis is out of range");
REFUSAL(bad_arity, "Wrong number of tensors");
REFUSAL(bad_attr, "Bad attribute");
REFUSAL(bad_platform, "Bad platform values");
REFUSAL(bad_request, "Malformed request");
REFUSAL(empty_tensor, "The tensor is empty");
REFUSAL(int4_odd_last_dim, "int4 needs an even last dim");
REFUSAL(output_mismatch, "An output differs from the inferred one");
REFUSAL(platform_not_covered, "tilingd does not cover the vendor's kernel for this chip");
REFUSAL(rank_too_large, "Too many dims");
REFUSAL(scalar_input, "The input is a scalar");
REFUSAL(shape_too_large, "The shape is too large");
REFUSAL(size_overflow, "A size does not fit its 32-bit field");
REFUSAL(unknown_op, "Unknown operator");
REFUSAL(unknown_shape, "A dim is unknown");
REFUSAL(unsafe_plan, "No safe plan");
REFUSAL(unsupported_dtype, "Unsupported dtype");
REFUSAL(unsupported_format, "Unsupported format");
REFUSAL(unsupported_platform, "No tiling for this chip");

/* RFC 6901 escapes two characters. A step may be a key that the user made up. */
static void print_step(tl_text *pointer, const char *step) {
    TL_PRINT(pointer, "/");
    for (const char *at = step; *at != '\0' && pointer->at < pointer->end; at++) {
        char plain[] = {*at, '\0'};
        if (*at == '~' || *at == '/') {
            TL_PRINT(pointer, "~{}", *at == '~' ? 0 : 1);
        } else {
            TL_PRINT(pointer, "{}", plain);
        }
    }
}

static void print_place(tl_text pointer, tl_place place) {
    if (place.member != NULL) {
        print_step(&pointer, place.member);
    }
    if (place.index >= 0) {
        TL_PRINT(&pointer, "/{}", place.index);
    }
    if (place.key != NULL) {
        print_step(&pointer, place.key);
    }
    if (place.item >= 0) {
        TL_PRINT(&pointer, "/{}", place.item);
    }
}

void tl_set_problem(tl_problem *problem, const tl_rule *rule, tl_place place, const tl_arg *args) {
    problem->rule = rule;
    if (problem->terse) {
        return;
    }
    problem->line = problem->column = 0;
    print_place(tl_text_in(problem->pointer, sizeof problem->pointer), place);
    tl_text detail = tl_text_in(problem->detail, sizeof problem->detail);
    tl_print(&detail, args);
}

void tl_add_detail(tl_problem *problem, const tl_arg *args) {
    if (!problem->terse) {
        tl_text detail = tl_text_after(problem->detail, sizeof problem->detail);
        tl_print(&detail, args);
    }
}
