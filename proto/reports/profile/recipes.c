/* The table of recipes, and the short ones. */
#include "proto/reports/profile/draft.h"

/* An empty rstd or x, which the file writes like a scalar, chooses a reduced variant. */
static void draft_add_rms_norm(tl_draft *draft) {
    tl_request *request = &draft->request;
    if (draft->output_count != request->op->output_count || tl_row_output(draft, 1)->rank > 0) {
        return;
    }
    request->output_count = draft->output_count;
    for (int i = 0; i < draft->output_count; i++) {
        tl_tensor *output = &request->outputs[i];
        *output = *tl_row_output(draft, i);
        output->format = TL_ND;
        output->rank += output->rank == 0;
    }
}

/* A quantisation that is off has a y of shape [1]. */
static bool quantises_into(const tl_draft *draft, int output) {
    return tl_same_shape(tl_row_output(draft, output), tl_row_input(draft, 0));
}

/* Beside bfloat16 scales, zero points look just like beta. vllm-ascend always sends them. */
static void draft_norm_quant(tl_draft *draft) {
    bool is_twice = quantises_into(draft, 1);
    tl_dtype zero_points = tl_row_input(draft, 3)->dtype == TL_BFLOAT16 ? TL_BFLOAT16 : TL_INT32;
    tl_begin_placing(draft);
    tl_place_if(draft, "scales2", is_twice);
    bool has_first = tl_place_if(draft, "zero_points1", tl_unplaced(draft)->dtype == zero_points);
    bool may_be_second = is_twice || zero_points == TL_INT32 || tl_unplaced_count(draft) > 1;
    bool has_second = tl_place_if(draft, "zero_points2",
                                  may_be_second && tl_unplaced(draft)->dtype == zero_points);
    if (has_first && (!has_second || zero_points == TL_BFLOAT16)) {
        tl_guess(draft, "zero_points1");
    }
    if (tl_place_if(draft, "beta", true) && zero_points == TL_BFLOAT16) {
        tl_guess(draft, "beta");
    }
    tl_settle_attr(draft, "axis");
}

/* Smoothing scales look just like beta, which is what vllm-ascend sends, with a mask. */
static void draft_norm_dynamic_quant(tl_draft *draft) {
    bool mask[] = {quantises_into(draft, 0), quantises_into(draft, 1)};
    int scales = mask[0] + mask[1];
    tl_set_attr(&draft->request, "output_mask", tl_booleans(mask, TL_COUNT(mask)));
    tl_begin_placing(draft);
    int extras = tl_unplaced_count(draft);
    bool smooths = extras >= 2;
    tl_place_if(draft, "smooth_scale1", smooths && mask[0]);
    tl_place_if(draft, "smooth_scale2", smooths && mask[1]);
    bool has_beta = tl_place_if(draft, "beta", true);
    if (extras > 0 && extras <= scales) {
        tl_guess(draft, has_beta ? "beta" : "smooth_scale2");
    }
}

/* The last dim, unless only the one before it is as long as the scale. */
static void draft_ascend_quant(tl_draft *draft) {
    const tl_tensor *x = tl_row_input(draft, 0);
    const tl_tensor *scale = tl_row_input(draft, 1);
    int64_t length = scale->rank > 1 ? tl_dim_from_end(scale, 2) : 1;
    bool lies_across = length > 1;
    length = lies_across ? length : tl_dim_from_end(scale, 1);
    bool fits_last = !lies_across && (length == 1 || tl_dim_from_end(x, 1) == length);
    bool fits_other = length > 1 && tl_dim_from_end(x, 2) == length;
    if (tl_is_present(tl_row_input(draft, 2)) && tl_row_input(draft, 2)->rank == 0) {
        tl_guess(draft, "offset"); /* it may be a scalar rather than absent */
    }
    if (fits_other && !fits_last) {
        tl_derive_attr(draft, "axis", tl_integer(-2));
    } else if (!fits_other || scale->rank > 1) {
        tl_settle_attr(draft, "axis");
    }
}

static void draft_dynamic_quant(tl_draft *draft) {
    tl_begin_placing(draft);
    tl_place_if(draft, "smooth_scales", tl_unplaced(draft)->dtype != TL_INT32);
    tl_place_if(draft, "group_index", true);
}

/* An offset is listed even where nothing writes it, so this stays a guess. */
static void draft_dynamic_quant_v2(tl_draft *draft) {
    draft_dynamic_quant(draft);
    tl_set_attr(&draft->request, "is_symmetrical", tl_boolean(tl_row_output(draft, 2)->rank == 0));
    if (tl_row_output(draft, 1)->rank != tl_row_input(draft, 0)->rank - 1) {
        draft->reason = &tl_unexplained_tensors; /* the scales are not one for each token */
    }
}

static void draft_swi_glu(tl_draft *draft) {
    const tl_tensor *x = tl_row_input(draft, 0);
    for (int place = 1; place <= x->rank; place++) {
        if (tl_dim_from_end(x, place) == 2 * tl_dim_from_end(tl_row_output(draft, 0), place)) {
            tl_derive_attr(draft, "dim", tl_integer(-place));
            return;
        }
    }
    draft->reason = &tl_unexplained_tensors;
}

/* The tensor has that many elements. Its dims are as yet unchecked. */
static bool has_elements(const tl_tensor *tensor, double count) {
    double elements = 1;
    for (int axis = 0; axis < tensor->rank; axis++) {
        elements *= (double)tensor->shape[axis];
    }
    return elements == count;
}

/* vllm-ascend ships a copy of this operator, which a profile gives the same type. */
static void draft_dequant_swiglu(tl_draft *draft) {
    const tl_tensor *x = tl_row_input(draft, 0);
    int64_t width = tl_dim_from_end(x, 1);
    double rows = 1;
    for (int place = 2; place <= x->rank; place++) {
        rows *= (double)tl_dim_from_end(x, place);
    }
    tl_begin_placing(draft);
    tl_place_if(draft, "weight_scale", tl_dim_from_end(tl_unplaced(draft), 1) == width);
    tl_place_if(draft, "activation_scale",
                tl_unplaced(draft)->dtype == TL_FLOAT32 && has_elements(tl_unplaced(draft), rows));
    bool is_index = tl_unplaced(draft)->dtype == TL_INT64;
    tl_place_if(draft, "bias", !is_index && tl_dim_from_end(tl_unplaced(draft), 1) == width);
    tl_place_if(draft, "quant_scale", tl_unplaced(draft)->dtype != TL_INT64);
    tl_place_if(draft, "quant_offset", tl_unplaced(draft)->dtype != TL_INT64);
    tl_place_if(draft, "group_index", true);
    draft->readings = 2;
    draft->request.op =
        draft->reading == 0 ? draft->request.op : tl_find_op("DequantSwigluQuantVllm");
    tl_guess(draft, "op");
    tl_set_attr(&draft->request, "quant_mode", tl_string("dynamic"));
    tl_settle_attr(draft, "dst_type");
    tl_settle_attr(draft, "activate_dim");
}

static void draft_real_div(tl_draft *draft) {
    if (tl_row_input(draft, 0)->dtype != tl_row_output(draft, 0)->dtype) {
        tl_give_output(draft);
    }
}

static void draft_softmax(tl_draft *draft) {
    bool widens = tl_row_input(draft, 0)->dtype != tl_row_output(draft, 0)->dtype;
    tl_derive_attr(draft, "half_to_float", tl_boolean(widens));
}

/* The factor is copied into the tiling data, and changes nothing else. */
static void draft_muls(tl_draft *draft) {
    tl_set_attr(&draft->request, "value", tl_real(1));
}

static void draft_rotary(tl_draft *draft) {
    enum { TND = 4 };
    if (tl_row_input(draft, 0)->rank == 3) {
        tl_derive_attr(draft, "layout", tl_integer(TND));
    }
}

/* A plain cache is [pages, tokens, heads, head size]. An NZ one is ND to the operator too. */
static void draft_kv_cache(tl_draft *draft) {
    const tl_tensor *key = tl_row_input(draft, 0);
    const tl_tensor *cache = tl_row_input(draft, 1);
    bool is_plain = cache->rank == 4 && tl_dim_from_end(cache, 1) == tl_dim_from_end(key, 1) &&
                    tl_dim_from_end(cache, 2) == tl_dim_from_end(key, 2);
    tl_derive_attr(draft, "cache_mode", tl_string(is_plain ? "Norm" : "PA_NZ"));
    for (int i = 0; i < draft->request.input_count; i++) {
        tl_tensor *input = &draft->request.inputs[i];
        input->format = input->format == TL_FRACTAL_NZ ? TL_ND : input->format;
    }
    tl_guess(draft, "stride");
    tl_settle_attr(draft, "strides");
    tl_settle_attr(draft, "offsets");
}

static void draft_top_k(tl_draft *draft) {
    tl_derive_attr(draft, "k", tl_integer(tl_dim_from_end(tl_row_output(draft, 0), 1)));
}

/* The counts are those of the device's own experts, which are taken to be all. */
static void draft_routing(tl_draft *draft) {
    enum { COUNTS = 1, DYNAMIC = 1, UNQUANTISED = -1 };
    const tl_tensor *rows = tl_row_output(draft, 0);
    const tl_tensor *counts = tl_row_output(draft, 2);
    if (counts->rank != 1 || rows->rank != 2) {
        draft->reason = counts->rank == 0 ? &tl_missing_values : &tl_unexplained_tensors;
        return;
    }
    bool quantises = rows->dtype != tl_row_input(draft, 0)->dtype;
    tl_derive_attr(draft, "quant_mode", tl_integer(quantises ? DYNAMIC : UNQUANTISED));
    tl_settle_attr(draft, "drop_pad_mode");
    tl_set_attr(&draft->request, "active_num", tl_integer(rows->shape[0]));
    tl_set_attr(&draft->request, "expert_num", tl_integer(counts->shape[0]));
    tl_set_attr(&draft->request, "expert_tokens_num_type", tl_integer(COUNTS));
    tl_set_attr(&draft->request, "expert_tokens_num_flag", tl_boolean(true));
}

static void draft_unpermute(tl_draft *draft) {
    tl_settle_attr(draft, "restore_shape");
}

static void lack_values(tl_draft *draft) {
    draft->reason = &tl_missing_values;
}

static const struct {
    const char *type;
    tl_recipe *recipe;
} RECIPES[] = {
    {"AddRmsNorm", draft_add_rms_norm},
    {"AddRmsNormDynamicQuant", draft_norm_dynamic_quant},
    {"AddRmsNormQuant", draft_norm_quant},
    {"ApplyRotaryPosEmb", draft_rotary},
    {"AscendQuantV2", draft_ascend_quant},
    {"DepthToSpace", tl_draft_depth_space},
    {"DequantSwigluQuant", draft_dequant_swiglu},
    {"DynamicQuant", draft_dynamic_quant},
    {"DynamicQuantV2", draft_dynamic_quant_v2},
    {"FusedInferAttentionScore", lack_values},
    {"GroupedMatmul", tl_draft_grouped_matmul},
    {"MatMulV3", tl_draft_mat_mul},
    {"MoeGatingTopK", draft_top_k},
    {"MoeInitRoutingV3", draft_routing},
    {"MoeTokenUnpermute", draft_unpermute},
    {"Muls", draft_muls},
    {"QuantBatchMatmulV3", tl_draft_quant_matmul},
    {"RealDiv", draft_real_div},
    {"ReduceMax", tl_draft_reduction},
    {"ReduceMean", tl_draft_reduction},
    {"ReduceMin", tl_draft_reduction},
    {"ReduceSum", tl_draft_reduction},
    {"ScatterPaKvCache", draft_kv_cache},
    {"SoftmaxV2", draft_softmax},
    {"SpaceToDepth", tl_draft_depth_space},
    {"SwiGlu", draft_swi_glu},
    {"Transpose", tl_draft_transpose},
};

tl_recipe *tl_recipe_for(const char *type) {
    for (int i = 0; i < TL_COUNT(RECIPES); i++) {
        if (strcmp(RECIPES[i].type, type) == 0) {
            return RECIPES[i].recipe;
        }
    }
    return NULL;
}

const tl_reason *tl_reason_for(const char *type) {
    static const tl_reason NO_TILING = {"no_tiling", "tilingd has no tiling for this type"};
    static const tl_reason CLOSED = {"closed", "the vendor has not published this tiling"};
    return strcmp(type, "MatMulV2") == 0 ? &CLOSED : &NO_TILING;
}
