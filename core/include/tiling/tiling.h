/*
 * libtiling: the vendor's tiling plans for Ascend operators, without the vendor's toolkit.
 *
 *     tl_target chip;
 *     tl_prepare(tl_find_platform("Ascend910B2"), &chip);          // once per chip
 *
 *     tl_request request = {
 *         .op = tl_find_op("AngleV2"),
 *         .target = &chip,
 *         .input_count = 1,
 *         .inputs = {{.dtype = TL_FLOAT16, .rank = 2, .shape = {4096, 5120}}},
 *     };
 *     tl_plan plan;
 *     tl_problem problem;
 *     if (!tl_tile(&request, &plan, &problem)) {
 *         puts(problem.detail);
 *     }
 *
 * The library allocates nothing, does no I/O and has no mutable globals, so any thread may call
 * it. The caller owns every struct. Strings that the library returns are static.
 *
 * <tiling/schema.h> describes the operators and their fields. <tiling/diagnose.h> explains plans,
 * decodes dumps and sweeps dynamic dims.
 */
#ifndef TILING_TILING_H
#define TILING_TILING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    TL_MAX_RANK = 8,
    TL_MAX_TENSORS = 31, /* inputs of one operator */
    TL_MAX_OUTPUTS = 5,
    TL_MAX_ATTRS = 48,
    TL_MAX_ATTR_ITEMS = 8,
    TL_MAX_FINDINGS = 12,
    TL_MAX_WORKSPACES = 8,
    TL_MAX_TILING_BYTES = 2560,
    TL_MAX_NAME = 48,   /* bytes of a chip's or a family's name, with the NUL */
    TL_MAX_TEXT = 1280, /* bytes of any message, with the NUL */
};

/* This library's version, and the revisions of the vendor's code whose plans it gives. */
const char *tl_version(void);
const char *tl_reference(void);

/* ---- Refusals and findings ---- */

/* A reason to refuse a request, or a fault that an audit can find in a plan. */
typedef struct {
    const char *id; /* stable, as in "scale_dim_mismatch" */
    const char *title;
    const char *advice; /* findings only: what the caller can change */
} tl_rule;

/* A place in a request. Steps that are NULL or negative are left out. */
typedef struct {
    const char *member; /* "inputs" */
    int index;
    const char *name; /* stands for the index, where inputs are given by name */
    int tensor;       /* of a tensor list */
    const char *key;  /* "shape" */
    int item;
} tl_place;

/* Filled by any function that takes one and returns false. */
typedef struct {
    const tl_rule *rule;
    char pointer[160];        /* the place in the request, as a JSON Pointer */
    char detail[TL_MAX_TEXT]; /* the value sent, and what would be accepted */
    int line, column;         /* the place in a text that could not be read, from 1; else 0 */
    /* The library's own. */
    bool terse;     /* no text is wanted */
    tl_place place; /* what `pointer` was written from */
} tl_problem;

/* ---- Platforms ---- */

/* One chip model. The values are the usable ones, and sizes are bytes per core. */
typedef struct {
    char name[TL_MAX_NAME];
    char family[TL_MAX_NAME];
    int64_t arch;
    int64_t vector_cores, cube_cores;
    int64_t ub_size, l1_size, l0a_size, l0b_size, l0c_size;
    unsigned overridden; /* set by tl_override: a bit for each row of tl_platform_keys */
    /* Of the whole chip, and 0 where they are not known. They cannot be overridden. */
    int64_t l2_size, ddr_rate;
    int64_t cube_freq; /* in MHz */
} tl_platform;

/* What one operator derives from one platform. Its layout is in the operator's schema. */
typedef struct {
    const struct tl_support *support; /* NULL where the operator has no kernel */
    int64_t values[12];
} tl_compile_info;

/* A platform, ready for requests. It never changes, so threads may share it. */
typedef struct {
    tl_platform platform;
    const tl_platform *builtin; /* the built-in chip of the same name, or NULL */
    bool is_builtin;            /* the platform is that chip, unchanged */
    const char *known_family;   /* the library's own */
} tl_target;

/* The built-in chips in order of name: NULL past the last, and for a name that is not exact. */
const tl_platform *tl_platform_at(int index);
const tl_platform *tl_find_platform(const char *name);

/* Replaces a count or size, such as "ub_size", in a copy of a platform, within safe limits. */
bool tl_override(tl_platform *platform, const char *key, int64_t value, tl_problem *problem);

/* Tests a platform whose values were filled in by hand or from a file. */
bool tl_check_platform(const tl_platform *platform, tl_problem *problem);

/*
 * The platform must be built in, overridden with tl_override, or pass tl_check_platform. With NULL,
 * as from tl_find_platform, every request for the target is refused with unknown_platform.
 */
void tl_prepare(const tl_platform *platform, tl_target *target);

/* ---- Requests ---- */

/* clang-format off */
typedef enum {
    TL_ABSENT, /* no tensor at this position */
    TL_FLOAT16, TL_BFLOAT16, TL_FLOAT32, TL_DOUBLE,
    TL_INT8, TL_UINT8, TL_INT16, TL_UINT16, TL_INT32, TL_UINT32, TL_INT64, TL_UINT64, TL_BOOL,
    TL_INT4, TL_HIFLOAT8, TL_FLOAT8_E5M2, TL_FLOAT8_E4M3FN, TL_FLOAT8_E8M0,
    TL_FLOAT6_E3M2, TL_FLOAT6_E2M3, TL_FLOAT4_E2M1, TL_FLOAT4_E1M2, TL_HIFLOAT4,
    TL_COMPLEX32, TL_COMPLEX64, TL_COMPLEX128,
    TL_QINT8, TL_QUINT8, TL_QINT16, TL_QUINT16, TL_QINT32, TL_INT2, TL_UINT2, TL_UINT1,
    TL_OTHER_DTYPE, /* a name that no operator takes */
} tl_dtype;
/* clang-format on */

typedef enum { TL_ND, TL_NCHW, TL_NHWC, TL_FRACTAL_NZ, TL_NCL, TL_OTHER_FORMAT } tl_format;

/* The vendor's names: "float16", "ND". */
const char *tl_dtype_name(tl_dtype dtype);
const char *tl_format_name(tl_format format);
int tl_dtype_bits(tl_dtype dtype);

/*
 * Here and in tl_request, a count is the true one even where it exceeds its array. The array holds
 * what fits, and the request is refused in the order that its operator prescribes. All pointers are
 * borrowed, and each is read only where the operator's schema says so.
 */
typedef struct tl_tensor {
    tl_dtype dtype;
    tl_format format;
    int rank;
    int64_t shape[TL_MAX_RANK];
    int const_count; /* elements of a constant input, such as a permutation; 0 for none */
    int64_t const_value[TL_MAX_RANK];
    bool const_given;                       /* needed only to give a constant of no elements */
    const char *other_dtype, *other_format; /* the names behind TL_OTHER_..., for messages */
    bool unwritten; /* set by tl_check on an output that the kernel never writes */
    bool is_view;   /* its elements lie `stride` apart */
    int ori_rank, stride_count, member_count;
    const int64_t *long_const;       /* takes the place of const_value, for any const_count */
    const int64_t *ori_shape;        /* the logical shape of a FRACTAL_NZ tensor, or NULL */
    const int64_t *stride;           /* in elements */
    const struct tl_tensor *members; /* of a tensor list, which needs nothing else set */
} tl_tensor;

/* The const_count values of a constant. NULL if it is long, and long_const is not set. */
static inline const int64_t *tl_constant_of(const tl_tensor *tensor) {
    if (tensor->long_const != NULL || tensor->const_count > TL_MAX_RANK) {
        return tensor->long_const;
    }
    return tensor->const_value;
}

typedef enum {
    TL_UNSET,
    TL_BOOLEAN, /* `integer` is 0 or 1 */
    TL_INTEGER,
    TL_REAL, /* a whole one also serves as an integer */
    TL_STRING,
    TL_INTEGERS,
    TL_BOOLEANS,    /* each item is 0 or 1 */
    TL_OTHER_VALUE, /* of no type that an attr has; `text` describes it, for messages */
} tl_value_kind;

typedef struct {
    tl_value_kind kind;
    int count; /* of items */
    const char *text;
    union {
        int64_t integer;
        double real;
        int64_t items[TL_MAX_ATTR_ITEMS];
    };
} tl_value;

/* A repair is another plan for the same kernels. Without one, the refusal is unsafe_plan. */
typedef enum {
    TL_REPAIR,    /* the default: the vendor's plan or, if that has findings, a repair */
    TL_SAFE,      /* the same, and its audit must be complete */
    TL_REFERENCE, /* the vendor's plan, with its findings */
} tl_policy;

typedef struct tl_op tl_op;

/*
 * Start from a zeroed request. Its target and strings are borrowed. The library reads only the
 * tensors that are counted and the attrs that the operator has, so the rest costs it nothing.
 */
typedef struct {
    const tl_op *op;
    const tl_target *target; /* may be NULL for an operator that needs no platform */
    tl_policy policy;
    int input_count;
    tl_tensor inputs[TL_MAX_TENSORS];
    int output_count;   /* outputs are checked if given, and inferred if not */
    bool outputs_given; /* needed only to give an empty list */
    tl_tensor outputs[TL_MAX_OUTPUTS];
    const char *unknown_attr;     /* the first name that tl_set_attr did not know */
    tl_value attrs[TL_MAX_ATTRS]; /* in the order of the operator's schema */
} tl_request;

/* The operators, group by group: NULL past the last, and for a name that is not exact. */
const tl_op *tl_op_at(int index);
const tl_op *tl_find_op(const char *name);

/* Set the request's op first. False if that has no input of this name. */
bool tl_set_input(tl_request *request, const char *name, tl_tensor tensor);

/* Set the request's op first. A wrong name or value is refused when the request is checked. */
void tl_set_attr(tl_request *request, const char *name, tl_value value);
tl_value tl_boolean(bool value);
tl_value tl_integer(int64_t value);
tl_value tl_real(double value);
tl_value tl_string(const char *value);
tl_value tl_integers(const int64_t *items, int count);
tl_value tl_booleans(const bool *items, int count);

/* ---- Plans ---- */

typedef struct {
    int count;
    const tl_rule *rules[TL_MAX_FINDINGS]; /* in order of id */
} tl_findings;

typedef struct {
    const char *strategy; /* NULL for a query that has none */
    uint64_t tiling_key;
    int64_t block_dim;
    int schedule_mode;
    int workspace_count;
    int64_t workspaces[TL_MAX_WORKSPACES];
    const struct tl_layout *layout; /* names the fields of `data` */
    size_t size;
    unsigned char data[TL_MAX_TILING_BYTES]; /* the tiling data, or the fields of a query */
    tl_findings findings;
    bool audit_complete;       /* false where the plan may have faults beyond `findings` */
    tl_findings repaired;      /* the findings of the plan that this one replaces */
    bool is_repair;            /* also where that plan's only flaw was an incomplete audit */
    const char *repair_note;   /* how a repair differs from the vendor's plan, as a clause */
    int64_t local_memory_size; /* UB to set aside at the launch; 0 for most kernels */
    int64_t core_split[3];     /* the parts along M, N and K, from a query that splits a matmul */
} tl_plan;

/* Checks, plans and audits. */
bool tl_tile(const tl_request *request, tl_plan *plan, tl_problem *problem);

/* ---- The same in steps, for a caller that wants outputs, messages or a cache of its own ---- */

/*
 * A checked request in canonical form: defaults are filled in, outputs are resolved, and what the
 * operator ignores is gone. It borrows the request's target and the numbers and members that its
 * tensors point to, but no string.
 */
typedef struct {
    tl_request request;
    bool outputs_matter; /* the given outputs chose a variant of the operator */
    tl_compile_info info;
    /* The library's own. */
    bool is_modest; /* no tensor sent is a list, empty, or of 2^31 elements */
    bool is_bare;   /* each was ND, had no ori_shape, and was no list, view or constant */
} tl_task;

bool tl_check(const tl_request *request, tl_task *task, tl_problem *problem);
bool tl_make_plan(const tl_task *task, tl_plan *plan, tl_problem *problem);

/* Says what goes wrong, with the plan's numbers, for one of plan->findings. */
void tl_describe_finding(const tl_task *task, const tl_plan *plan, const tl_rule *finding,
                         char message[TL_MAX_TEXT]);

#ifdef __cplusplus
}
#endif
#endif
