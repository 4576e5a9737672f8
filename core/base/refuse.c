#include "core/base/refuse.h"

TL_DEFINE_REFUSAL(axis_out_of_range, "The axis is out of range");
TL_DEFINE_REFUSAL(bad_arity, "Wrong number of tensors");
TL_DEFINE_REFUSAL(bad_attr, "Bad attribute");
TL_DEFINE_REFUSAL(bad_platform, "Bad platform values");
TL_DEFINE_REFUSAL(bad_rank, "Wrong number of dims");
TL_DEFINE_REFUSAL(bad_request, "Malformed request");
TL_DEFINE_REFUSAL(bad_tiling_data, "The dump cannot be decoded");
TL_DEFINE_REFUSAL(base_too_large, "The base tile is too large");
TL_DEFINE_REFUSAL(base_unaligned, "The base tile is not aligned");
TL_DEFINE_REFUSAL(empty_tensor, "The tensor is empty");
TL_DEFINE_REFUSAL(int4_odd_last_dim, "int4 needs an even last dim");
TL_DEFINE_REFUSAL(missing_input, "A needed input is absent");
TL_DEFINE_REFUSAL(no_l1_plan, "The vendor's search finds no L1 plan");
TL_DEFINE_REFUSAL(no_valid_tile, "No tile suits the transfer instruction");
TL_DEFINE_REFUSAL(odd_split_dim, "The split dim is odd");
TL_DEFINE_REFUSAL(output_mismatch, "An output differs from the inferred one");
TL_DEFINE_REFUSAL(platform_not_covered, "tilingd does not cover the vendor's kernel for this chip");
TL_DEFINE_REFUSAL(rank_too_large, "Too many dims");
TL_DEFINE_REFUSAL(row_not_aligned, "The chip needs aligned rows");
TL_DEFINE_REFUSAL(row_too_long, "A row is too long");
TL_DEFINE_REFUSAL(scalar_input, "The input is a scalar");
TL_DEFINE_REFUSAL(shape_mismatch, "The inputs' shapes do not fit together");
TL_DEFINE_REFUSAL(shape_too_large, "The shape is too large");
TL_DEFINE_REFUSAL(size_overflow, "A size does not fit its 32-bit field");
TL_DEFINE_REFUSAL(top_k_too_large, "Too many experts for each token");
TL_DEFINE_REFUSAL(ub_too_small, "The unified buffer is too small");
TL_DEFINE_REFUSAL(unknown_op, "Unknown operator");
TL_DEFINE_REFUSAL(unknown_platform, "Unknown chip");
TL_DEFINE_REFUSAL(unknown_shape, "A dim is unknown");
TL_DEFINE_REFUSAL(unsafe_plan, "No safe plan");
TL_DEFINE_REFUSAL(unsupported_dtype, "Unsupported dtype");
TL_DEFINE_REFUSAL(unsupported_format, "Unsupported format");
TL_DEFINE_REFUSAL(unsupported_platform, "No tiling for this chip");
TL_DEFINE_REFUSAL(unsupported_variant, "No kernel computes this variant");
TL_DEFINE_REFUSAL(variant_not_covered, "tilingd does not cover this variant");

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

void tl_point_at(tl_problem *problem, tl_place place) {
    tl_text pointer = tl_text_in(problem->pointer, sizeof problem->pointer);
    problem->place = place;
    if (place.member != NULL) {
        print_step(&pointer, place.member);
    }
    if (place.name != NULL) {
        print_step(&pointer, place.name);
    } else if (place.index >= 0) {
        TL_PRINT(&pointer, "/{}", place.index);
    }
    if (place.tensor >= 0) {
        TL_PRINT(&pointer, "/{}", place.tensor);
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
    tl_point_at(problem, place);
    tl_text detail = tl_text_in(problem->detail, sizeof problem->detail);
    tl_print(&detail, args);
}

void tl_add_detail(tl_problem *problem, const tl_arg *args) {
    if (!problem->terse) {
        tl_text detail = tl_text_after(problem->detail, sizeof problem->detail);
        tl_print(&detail, args);
    }
}
