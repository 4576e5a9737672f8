/* The descriptor. */
#include "core/kit/attr_rows.h"
#include "scatter.h"

enum { KEPT_UB_BYTES = 1024 };

#define INFO(name) TL_FIELD(scatter_info, name)
static const tl_field INFO_FIELDS[] = {INFO(cores), INFO(buffer_bytes)};
static const tl_layout INFO_LAYOUT = TL_LAYOUT(scatter_info, INFO_FIELDS);

static void prepare(const tl_op *op, const tl_platform *platform, tl_compile_info *info) {
    (void)op;
    scatter_info_store(&(scatter_info){platform->vector_cores, platform->ub_size - KEPT_UB_BYTES},
                       info);
}

static const tl_support SUPPORTS[] = {
    {.family = tl_ascend_910b, .dtypes = SCATTER_DTYPES},
    {.family = tl_ascend_910_93, .dtypes = SCATTER_DTYPES},
    {.family = tl_ascend_950},
    {0},
};

/* clang-format off */
#define IGNORED_INPUT(port)                                                                        \
    {.name = #port, .meaning = "ignored in the covered modes", .dtypes = TL_INDEX_DTYPES,          \
     .optional = true}
#define IGNORED_LIST(attr, item)                                                                   \
    ATTR(#attr, "no effect in the covered modes", ANY_INTEGERS,                                    \
         .default_value = {.kind = TL_INTEGERS, .count = 2, .items = {item, item}},                \
         .max_count = TL_ANY_COUNT)
/* clang-format on */

static const tl_port INPUTS[] = {
    [SCATTER_KEY] = {.name = "key", .meaning = "[tokens, heads, head size]"},
    [SCATTER_KEY_CACHE] = {.name = "key_cache",
                           .meaning = "[pages, page size, heads, head size], or the NZ form",
                           .reads_view = true},
    [SCATTER_SLOTS] = {.name = "slot_mapping",
                       .meaning = "each token's slot; a negative one is skipped",
                       .dtypes = TL_INDEX_DTYPES},
    [SCATTER_VALUE] = {.name = "value", .meaning = "as key, with a head size of its own"},
    [SCATTER_VALUE_CACHE] = {.name = "value_cache",
                             .meaning = "as key_cache, for value",
                             .reads_view = true},
    IGNORED_INPUT(compress_lens),
    IGNORED_INPUT(compress_seq_offset),
    IGNORED_INPUT(seq_lens),
};

static const tl_port OUTPUTS[] = {
    {.name = "key_cache", .meaning = "the input, written in place"},
    {.name = "value_cache", .meaning = "the input, written in place"},
};

static const tl_choice CACHE_MODES[] = {
    {"Norm", SCATTER_PLAIN}, {"PA_NZ", SCATTER_NZ}, {"", SCATTER_PLAIN}, {0}};

static const tl_choice SCATTER_MODES[] = {
    {"None", SCATTER_AS_IS},     {"Alibi", SCATTER_UNCOVERED},
    {"Rope", SCATTER_UNCOVERED}, {"Omni", SCATTER_UNCOVERED},
    {"Nct", SCATTER_UNCOVERED},  {"NHSD", SCATTER_UNCOVERED},
    {"", SCATTER_AS_IS},         {0},
};

static const tl_attr ATTRS[] = {
    [SCATTER_CACHE_MODE] = ATTR("cache_mode",
                                "Norm for plain caches; PA_NZ for pages that hold tokens in pieces "
                                "of 32 bytes",
                                ONE_OF(CACHE_MODES), WORD("Norm")),
    [SCATTER_MODE] =
        ATTR("scatter_mode", "only None is covered", ONE_OF(SCATTER_MODES), WORD("None")),
    [SCATTER_STRIDES] = IGNORED_LIST(strides, 1),
    [SCATTER_OFFSETS] = IGNORED_LIST(offsets, 0),
};

static const tl_request EXAMPLE = {
    .input_count = SCATTER_REQUIRED_INPUTS,
    .inputs = {TL_TENSOR(TL_BFLOAT16, 12, 4, 128), TL_TENSOR(TL_BFLOAT16, 3238, 128, 4, 128),
               TL_TENSOR(TL_INT32, 12), TL_TENSOR(TL_BFLOAT16, 12, 4, 128),
               TL_TENSOR(TL_BFLOAT16, 3238, 128, 4, 128)},
};

static const tl_op_methods METHODS = {
    .prepare = prepare,
    .check = tl_scatter_check,
    .plan = tl_scatter_plan,
    .audit = tl_no_known_faults,
    .layout = tl_scatter_layout,
    .explain = tl_scatter_explain,
    .work = tl_scatter_work,
};

static const tl_op OP = {
    .name = "ScatterPaKvCache",
    .summary = "Writes the keys and values of new tokens into a paged cache",
    .group = "attention",
    .launches_kernel = true,
    .supports = SUPPORTS,
    TL_INPUTS(INPUTS),
    TL_OUTPUTS(OUTPUTS),
    TL_ATTRS(ATTRS),
    .strategies = tl_scatter_strategies,
    .refusals =
        TL_RULES(TL_TENSOR_REFUSALS, &tl_platform_not_covered, &tl_unsupported_platform,
                 &tl_bad_attr, &tl_variant_not_covered, &tl_unsupported_dtype,
                 &tl_unsupported_format, &tl_bad_rank, &tl_empty_tensor, &tl_row_not_aligned,
                 &tl_shape_mismatch, &tl_page_too_large, &tl_cache_too_small, &tl_output_mismatch),
    .findings = TL_NO_RULES,
    .info_layout = &INFO_LAYOUT,
    .example = &EXAMPLE,
    .example_platform = "Ascend910B2",
    .methods = &METHODS,
};

TL_DEFINE_OP(tl_scatter_pa_kv_cache_ops, OP);
