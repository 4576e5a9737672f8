/*
 * What an operator implements, and all that it needs to do so. An operator is a folder under
 * core/ops that defines one tl_op, and a line in core/registry.c.
 */
#ifndef CORE_OP_H
#define CORE_OP_H

#include "core/axes.h"
#include "core/check.h"
#include "core/findings.h"
#include "core/layout.h"
#include "core/refuse.h"
#include "core/tensor.h"
#include <string.h>
#include <tiling/diagnose.h>

/* The architectures, each named after its first family. Kernels are planned by these. */
enum {
    TL_ARCH_910 = 1001,
    TL_ARCH_310P = 2002,
    TL_ARCH_910B = 2201,
    TL_ARCH_KIRIN_X90 = 3003,
    TL_ARCH_KIRIN_9030 = 3113,
    TL_ARCH_950 = 3510,
    TL_ARCH_MC62 = 5102,
};

/* The bytes of UB, and again of L1, that lie past the platform's usable size. */
static inline int64_t tl_reserved_bytes(const tl_platform *platform) {
    return platform->arch == TL_ARCH_910B ? 256 : 0;
}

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

/*
 * The methods after `plan` read the task and the plan's fields, never the planner's working values,
 * so they judge a repaired plan as well as any other.
 */
typedef struct tl_op_methods {
    /* Derives the compile info of a supported platform. */
    void (*prepare)(const tl_platform *platform, tl_compile_info *info);

    /* Tests the refusals in the operator's order, and leaves the request in canonical form. */
    bool (*check)(tl_task *task, tl_problem *problem);

    /* Sets the strategy, the key and the block dim, and calls tl_store_fields. */
    bool (*plan)(const tl_task *task, tl_plan *plan, tl_problem *problem);

    void (*audit)(const tl_task *task, const tl_plan *plan, tl_audit *audit);

    /* Kernels: the layout of a tiling key, or NULL if the platform has no such key. */
    const tl_layout *(*layout)(const tl_compile_info *info, uint64_t key);

    /* Adds the memories, and says what the strategy does and why it was chosen. */
    void (*explain)(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                    tl_text *summary);

    /* Kernels: one core's elements and passes, which start as 0, and its part in words. */
    void (*work)(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                 tl_text *part);

    /*
     * Repair plans again with ever less of the chip: by default less UB, then fewer cores. This
     * replaces that ladder. It takes `smaller`, at first a copy of `task`, one step further down,
     * and is false when there is no further step.
     */
    bool (*shrink)(const tl_task *task, tl_task *smaller);

    /* Where the default ladder ends, for a planner that copes with less than TL_LEAST_UB_SIZE. */
    int64_t least_ub_size;

    /* Tells the kernel the real size of UB, in a plan that was made for less. */
    void (*restore_ub_size)(const tl_task *task, tl_plan *plan);
} tl_op_methods;

/* Rows of a tl_op. */
#define TL_INPUTS(ports) .inputs = (ports), .input_count = TL_COUNT(ports)
#define TL_OUTPUTS(ports) .outputs = (ports), .output_count = TL_COUNT(ports)
#define TL_ATTRS(rows) .attrs = (rows), .attr_count = TL_COUNT(rows)
#define TL_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define TL_RULES(...) ((const tl_rule *const[]){__VA_ARGS__, NULL})

/* Those of tl_check_arity and tl_check_shapes, with which an operator on tensors starts. */
#define TL_TENSOR_REFUSALS &tl_bad_arity, &tl_rank_too_large, &tl_unknown_shape, &tl_shape_too_large

/*
 * Defines `type`_of(source), which copies an operator's own struct out of the library's storage.
 * A cast would break the aliasing rules; the compiler drops the members that go unread.
 */
#define TL_DEFINE_READER(type, source_type, storage)                                               \
    static inline type type##_of(const source_type *source) {                                      \
        _Static_assert(sizeof(type) <= sizeof source->storage, #type " is too large");             \
        type copy;                                                                                 \
        memcpy(&copy, source->storage, sizeof copy);                                               \
        return copy;                                                                               \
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

static inline bool tl_is_family(const tl_platform *platform, const char *family) {
    return strcmp(platform->family, family) == 0;
}

tl_memory *tl_add_memory(tl_explanation *explanation, const char *name, int64_t capacity);

static inline tl_memory *tl_add_ub(const tl_task *task, tl_explanation *explanation) {
    return tl_add_memory(explanation, "UB", task->request.target->platform.ub_size);
}

/* `count` copies of `bytes` each. A buffer of no copies or no bytes is left out. */
void tl_add_buffer(tl_memory *memory, const char *name, int64_t count, int64_t bytes);

/* For a kernel that may use `reserve` bytes past ub_size: if it ends there, they are capacity too.
 */
void tl_allow_ub_reserve(tl_memory *ub, int64_t reserve, tl_text *summary);

/* The next rung of a repair's ladder: 7/8 of `value`, in whole steps, but not below `least`. */
int64_t tl_step_down(int64_t value, int64_t step, int64_t least);

#endif
