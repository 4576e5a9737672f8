/*
 * What an operator implements, and all that it needs to do so. A folder under core/ops defines a
 * table of one or more tl_op, and has a line in core/engine/registry.c.
 */
#ifndef CORE_KIT_OP_H
#define CORE_KIT_OP_H

#include "core/base/layout.h"
#include "core/base/memory.h"
#include "core/base/refuse.h"
#include "core/base/tensor.h"
#include "core/chips/chips.h"
#include "core/kit/axes.h"
#include "core/kit/check.h"
#include "core/kit/findings.h"
#include <string.h>
#include <tiling/diagnose.h>

/*
 * On Kirin chips the vendor plans with all of UB, yet its kernel library keeps the bytes from here
 * on for the compiler. What goes there is not published, so buffers that reach it cannot be
 * audited.
 */
enum { TL_KIRIN_UB_RESERVE_START = 120832 };
#define TL_KIRIN_AUDIT_LIMIT                                                                       \
    "buffers past byte 120832 of a Kirin chip's UB, which the vendor's compiler may use too"

static inline bool tl_runs_on_kirin(const tl_task *task) {
    int64_t arch = task->request.target->platform.arch;
    return arch == TL_ARCH_KIRIN_X90 || arch == TL_ARCH_KIRIN_9030;
}

/* What repair may take away from the chip, in the order in which it tries. */
enum {
    TL_LESS_UB = 1 << 0,
    TL_LESS_L1 = 1 << 1,
    TL_LESS_L0A = 1 << 2,
    TL_LESS_L0B = 1 << 3,
    TL_LESS_L0C = 1 << 4,
    TL_FEWER_CORES = 1 << 5, /* of the operator's unit; cube cores take their vector cores along */
};

typedef enum {
    TL_CANDIDATE, /* the plan is filled in */
    TL_SKIPPED,   /* this attempt gives none, but a later one may */
    TL_NO_MORE,
} tl_attempt;

/*
 * The methods after `plan` read the task and the plan's fields, never the planner's working values,
 * so they judge a repaired plan as well as any other.
 */
typedef struct tl_op_methods {
    /* Derives the compile info of a supported platform. */
    void (*prepare)(const tl_op *op, const tl_platform *platform, tl_compile_info *info);

    /* Tests the refusals in the operator's order, and leaves the request in canonical form. */
    bool (*check)(tl_task *task, tl_problem *problem);

    /* Sets the strategy, the key and the block dim, and calls tl_store_fields. */
    bool (*plan)(const tl_task *task, tl_plan *plan, tl_problem *problem);

    /* Without one, no plan has a complete audit. See tl_no_known_faults. */
    void (*audit)(const tl_task *task, const tl_plan *plan, tl_audit *audit);

    /* Kernels: the layout of a tiling key, or NULL if the platform has no such key. */
    const tl_layout *(*layout)(const tl_op *op, const tl_compile_info *info, uint64_t key);

    /* For a kernel with keys above 20000, too many to try: adds them to a problem's detail. */
    void (*name_keys)(const tl_op *op, tl_problem *problem);

    /* Adds the memories, and says what the strategy does and why it was chosen. */
    void (*explain)(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                    tl_text *summary);

    /* Kernels: one core's elements, passes and work, which start as 0, and its part in words. */
    void (*work)(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                 tl_text *part);

    /*
     * Repair tries `mend`, then `shrink`, then the ladder; each is optional. `mend` is given the
     * vendor's plan with its findings, and changes it or plans it anew. `attempt` counts from 0.
     * It sets repair_note, as in "has a shorter tile than the vendor's plan".
     */
    tl_attempt (*mend)(const tl_task *task, int attempt, tl_plan *plan);

    /* Takes `smaller`, at first a copy of `task`, one step further down. False if there is none. */
    bool (*shrink)(const tl_task *task, tl_task *smaller);

    /* TL_LESS_UB and the like: `prepare` and `plan` are called again for ever less of each. */
    unsigned ladder;

    /* Where the ladder of UB ends, for a planner that copes with less than TL_LEAST_UB_SIZE. */
    int64_t least_ub_size;

    /* Tells the kernel the real size of UB, in a plan that was made for less. */
    void (*restore_ub_size)(const tl_task *task, tl_plan *plan);
} tl_op_methods;

/* The operators of one folder. */
typedef struct {
    const tl_op *ops;
    int count;
} tl_op_table;

#define TL_DEFINE_OPS(name, rows) const tl_op_table name = {rows, TL_COUNT(rows)}
#define TL_DEFINE_OP(name, op) const tl_op_table name = {&(op), 1}

/* Members of a tl_op. */
#define TL_INPUTS(ports) .inputs = (ports), .input_count = TL_COUNT(ports)
#define TL_OUTPUTS(ports) .outputs = (ports), .output_count = TL_COUNT(ports)
#define TL_ATTRS(rows) .attrs = (rows), .attr_count = TL_COUNT(rows)
#define TL_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define TL_RULES(...) ((const tl_rule *const[]){__VA_ARGS__, NULL})
#define TL_NO_RULES ((const tl_rule *const[]){NULL})

/* Those of tl_check_arity and tl_check_shapes, with which an operator on tensors starts. */
#define TL_TENSOR_REFUSALS &tl_bad_arity, &tl_rank_too_large, &tl_unknown_shape, &tl_shape_too_large

/*
 * Defines `type`_of(source), which copies an operator's own struct out of the library's storage.
 * A plain cast would break the aliasing rules, and after memcpy GCC copies the unread members too,
 * at 6 instructions a read.
 */
#define TL_DEFINE_READER(type, source_type, storage)                                               \
    static inline type type##_of(const source_type *source) {                                      \
        _Static_assert(sizeof(type) <= sizeof source->storage, #type " is too large");             \
        _Static_assert(offsetof(source_type, storage) % _Alignof(type) == 0, "misaligned");        \
        typedef struct __attribute__((may_alias)) {                                                \
            type value;                                                                            \
        } stored;                                                                                  \
        return ((const stored *)source->storage)->value;                                           \
    }
#define TL_TILING(type) TL_DEFINE_READER(type, tl_plan, data)

/* Defines `type`_of(info), and `type`_store(prepared, info) for the method `prepare`. */
#define TL_COMPILE_INFO(type)                                                                      \
    TL_DEFINE_READER(type, tl_compile_info, values)                                                \
    static inline void type##_store(const type *prepared, tl_compile_info *info) {                 \
        memcpy(info->values, prepared, sizeof *prepared);                                          \
    }

static inline void tl_store_fields(tl_plan *plan, const tl_layout *layout, const void *fields) {
    plan->layout = layout;
    plan->size = layout->size;
    memcpy(plan->data, fields, layout->size);
}

static inline void tl_add_workspace(tl_plan *plan, int64_t bytes) {
    plan->workspaces[plan->workspace_count++] = bytes;
}

/* Leaves the plan as `plan` expects it. The tiling data, which is large, is left as it is. */
static inline void tl_start_plan(tl_plan *plan) {
    plan->strategy = NULL;
    plan->tiling_key = 0;
    plan->block_dim = plan->local_memory_size = 0;
    plan->schedule_mode = plan->workspace_count = plan->repaired.count = 0;
    plan->core_split[0] = plan->core_split[1] = plan->core_split[2] = 0;
    plan->is_repair = false;
    plan->repair_note = NULL;
}

static inline tl_memory *tl_add_ub(const tl_task *task, tl_explanation *explanation) {
    return tl_add_memory(explanation, "UB", task->request.target->platform.ub_size);
}

/* The next rung of a repair's ladder: 7/8 of `value`, in whole steps, but not below `least`. */
static inline int64_t tl_step_down(int64_t value, int64_t step, int64_t least) {
    return tl_max(tl_round_down(value * 7 / 8, step), least);
}

#endif
