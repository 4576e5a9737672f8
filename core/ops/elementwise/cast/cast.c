/*
 * Cast. As in the elementwise planner, each core takes an equal run of the elements; but the
 * buffers differ in width, and a share is rounded far less.
 */
#include "core/kit/attr_rows.h"
#include "core/kit/vector_950.h"
#include "core/planners/elementwise/elementwise.h"

enum { DST_TYPE };
enum { SHARE_MULTIPLE = 8 };

#define BYTE_DTYPES (TL_I8 | TL_U8 | TL_BOOLS)
#define DTYPES (TL_FLOAT_DTYPES | BYTE_DTYPES | TL_I16 | TL_I32 | TL_I64)

typedef struct {
    int64_t shapeSize;
    int32_t coreNum, ubFormer;
} cast_tiling;
TL_TILING(cast_tiling)

#define FIELD(name) TL_FIELD(cast_tiling, name)
static const tl_field FIELDS[] = {FIELD(shapeSize), FIELD(coreNum), FIELD(ubFormer)};
static const tl_layout LAYOUT = TL_LAYOUT(cast_tiling, FIELDS);

/* CANN's numbers, and their dtypes in the same order. */
static const tl_choice DST_TYPES[] = {
    {"float32", 0}, {"float16", 1}, {"int8", 2},  {"int32", 3},     {"uint8", 4},
    {"int16", 6},   {"int64", 9},   {"bool", 12}, {"bfloat16", 27}, {0}};
static const tl_dtype DST_DTYPES[] = {TL_FLOAT32, TL_FLOAT16, TL_INT8, TL_INT32,   TL_UINT8,
                                      TL_INT16,   TL_INT64,   TL_BOOL, TL_BFLOAT16};

/* TL_ABSENT for a number that is not covered. */
static tl_dtype dtype_numbered(int64_t number) {
    for (int i = 0; i < TL_COUNT(DST_DTYPES); i++) {
        if (DST_TYPES[i].number == number) {
            return DST_DTYPES[i];
        }
    }
    return TL_ABSENT;
}

static bool refuse_dst_type(const tl_task *task, tl_problem *problem) {
    TL_REFUSE(problem, &tl_variant_not_covered, tl_at_attr(task, DST_TYPE),
              "dst_type is {}; the vendor's open code casts to more dtypes, but tilingd covers ",
              tl_attr_integer(task, DST_TYPE));
    for (int i = 0; i < TL_COUNT(DST_DTYPES); i++) {
        TL_ADD_DETAIL(problem, "{}{} ({})", tl_list_separator(i, TL_COUNT(DST_DTYPES)),
                      DST_TYPES[i].number, DST_TYPES[i].name);
    }
    return false;
}

static bool check_pair(const tl_task *task, tl_dtype to, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[0];
    if (x->dtype == TL_OTHER_DTYPE) {
        return tl_check_supported_dtype(task, problem);
    }
    if (!(TL_DTYPE(x->dtype) & DTYPES)) {
        return TL_REFUSE(problem, &tl_variant_not_covered, tl_at_input(0, "dtype"),
                         "x is {}; the vendor's open code casts more dtypes, but tilingd covers {}",
                         tl_show_dtype(x), tl_show_dtypes(DTYPES));
    }
    if (to == TL_ABSENT) {
        return refuse_dst_type(task, problem);
    }
    return to != x->dtype ||
           TL_REFUSE(problem, &tl_unsupported_dtype, tl_at_attr(task, DST_TYPE),
                     "dst_type is {} ({}), which x is already; name another dtype, or skip the "
                     "launch",
                     tl_attr_integer(task, DST_TYPE), tl_dtype_name(to));
}

static bool check(tl_task *task, tl_problem *problem) {
    if (!tl_check_950(task, problem)) {
        return false;
    }
    tl_tensor y =
        tl_tensor_like(&task->request.inputs[0], dtype_numbered(tl_attr_integer(task, DST_TYPE)));
    return check_pair(task, y.dtype, problem) && tl_resolve_grown_y(task, &y, problem) &&
           tl_check_not_empty(task, 0, problem);
}

/* Bytes of the dtype through which the kernel goes, or 0 if it converts in one step. */
static int64_t middle_bytes(tl_dtype from, tl_dtype to) {
    static const struct {
        tl_dtype_set from, to;
        int64_t bytes;
    } DETOURS[] = {
        {BYTE_DTYPES, TL_F32 | TL_BF16, 2},
        {BYTE_DTYPES | TL_I16 | TL_HALF_DTYPES, TL_I64, 4},
        {TL_I16 | TL_I32 | TL_I64, TL_BF16, 4},
        {TL_I64, TL_F16, 4},
        {TL_BOOLS, TL_I16, 4},
    };
    for (int i = 0; i < TL_COUNT(DETOURS); i++) {
        if ((DETOURS[i].from & TL_DTYPE(from)) && (DETOURS[i].to & TL_DTYPE(to))) {
            return DETOURS[i].bytes;
        }
    }
    return 0;
}

/* Bytes of an element at each step. */
typedef struct {
    int64_t from, middle, to;
    bool to_bool;
} conversion;

static conversion conversion_of(const tl_task *task) {
    const tl_tensor *x = &task->request.inputs[0];
    const tl_tensor *y = &task->request.outputs[0];
    return (conversion){tl_element_bytes(x), middle_bytes(x->dtype, y->dtype), tl_element_bytes(y),
                        y->dtype == TL_BOOL};
}

/*
 * Returns the elements that the buffers have room for. The vendor budgets two of each, even of the
 * intermediate, of which the kernel holds one, and keeps back a few blocks.
 */
static int64_t choose_strategy(conversion cast, int64_t ub_size, tl_plan *plan) {
    if (cast.to_bool) {
        plan->strategy = "to_bool";
        return 4 * (ub_size - 192) / (8 * cast.from + 13); /* in quarters, for a mask of bits */
    }
    plan->strategy = cast.middle > 0 ? "two_step" : "direct";
    return (ub_size - (cast.middle > 0 ? 160 : 128)) / (2 * (cast.from + cast.middle + cast.to));
}

static bool make_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    (void)problem;
    tl_vector_info info = tl_vector_info_of(&task->info);
    conversion cast = conversion_of(task);
    int64_t elements = tl_element_count(&task->request.inputs[0]);
    int64_t room = choose_strategy(cast, info.ub_size, plan);
    cast_tiling tiling = {
        .shapeSize = elements,
        .coreNum = (int32_t)tl_wanted_cores(elements * cast.from, info.cores),
        .ubFormer = (int32_t)tl_round_down(room, TL_VECTOR_BYTES / cast.from),
    };
    plan->block_dim = tl_flat_shares(elements, tiling.coreNum, SHARE_MULTIPLE).count;
    tl_add_workspace(plan, TL_SYSTEM_WORKSPACE);
    tl_store_fields(plan, &LAYOUT, &tiling);
    return true;
}

static const tl_layout *layout(const tl_op *op, const tl_compile_info *info, uint64_t key) {
    (void)op, (void)info;
    return key == 0 ? &LAYOUT : NULL;
}

static void work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                 tl_text *part) {
    (void)task;
    cast_tiling tiling = cast_tiling_of(plan);
    tl_work_through_share(tl_flat_shares(tiling.shapeSize, tiling.coreNum, SHARE_MULTIPLE),
                          tiling.ubFormer, core, work, part);
}

static void explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                    tl_text *summary) {
    cast_tiling tiling = cast_tiling_of(plan);
    conversion cast = conversion_of(task);
    int64_t pass = tiling.ubFormer;
    tl_memory *ub = tl_add_ub(task, explanation);
    tl_add_buffer(ub, "x", 2, pass * cast.from);
    tl_add_buffer(ub, "y", 2, pass * cast.to);
    tl_add_buffer(ub, "intermediate", 1, pass * cast.middle);
    TL_PRINT(summary,
             "x is one run of {}, with a core for every {} bytes, and a pass through the unified "
             "buffer (UB) takes up to {} of them. ",
             tl_show_count(tiling.shapeSize, "element"), TL_FLAT_BYTES_PER_CORE, pass);
    if (cast.to_bool) {
        tl_add_buffer(ub, "zeros", 1, pass);
        tl_add_buffer(ub, "mask", 1, tl_whole_blocks(tl_ceil_div(pass, 8)));
        TL_PRINT(summary, "A bool comes from comparing with zero, which takes a mask.");
    } else if (cast.middle > 0) {
        TL_PRINT(summary, "The kernel converts in two steps, through a dtype of {} bytes.",
                 cast.middle);
    } else {
        TL_PRINT(summary, "The kernel converts without a buffer in between.");
    }
}

static const tl_port INPUTS[] = {
    {.name = "x", .meaning = "a tensor of any shape", .formats = TL_ROW_MAJOR_FORMATS}};
static const tl_port OUTPUTS[] = {{.name = "y",
                                   .meaning = "x in the dtype that dst_type names",
                                   .dtypes = DTYPES,
                                   .formats = TL_ROW_MAJOR_FORMATS}};

static const tl_attr ATTRS[] = {
    [DST_TYPE] = ATTR("dst_type", "the dtype of y, by CANN's number", NUMBERED(DST_TYPES),
                      .required = true, .open = true),
};

static const tl_request EXAMPLE = {
    .input_count = 1,
    .inputs = {TL_TENSOR(TL_BFLOAT16, 1, 2048, 4096)},
    .attrs = {[DST_TYPE] = {.kind = TL_INTEGER, .integer = 0}},
};

static const tl_op_methods METHODS = {
    .prepare = tl_prepare_vector_info,
    .check = check,
    .plan = make_plan,
    .audit = tl_no_known_faults,
    .layout = layout,
    .explain = explain,
    .work = work,
};

static const tl_op CAST = {
    .name = "Cast",
    .summary = "Converts a tensor to another dtype",
    .group = "elementwise",
    TL_950_OP(DTYPES),
    TL_INPUTS(INPUTS),
    TL_OUTPUTS(OUTPUTS),
    TL_ATTRS(ATTRS),
    .strategies = TL_NAMES("direct", "two_step", "to_bool"),
    .refusals =
        TL_RULES(TL_950_REFUSALS, &tl_unsupported_dtype, &tl_output_mismatch, &tl_empty_tensor),
    .example = &EXAMPLE,
    .methods = &METHODS,
};

TL_DEFINE_OP(tl_cast_ops, CAST);
