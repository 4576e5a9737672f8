/*
 * What libtiling knows about its operators, as data: enough to parse a request, draw a form or
 * name the numbers of a plan without knowing any operator. A list that has no count ends with NULL,
 * or with a row whose first member is NULL.
 */
#ifndef TILING_SCHEMA_H
#define TILING_SCHEMA_H

#include <tiling/tiling.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Byte layouts ---- */

typedef enum {
    TL_FIELD_INT8,
    TL_FIELD_UINT8,
    TL_FIELD_INT16,
    TL_FIELD_UINT16,
    TL_FIELD_INT32,
    TL_FIELD_UINT32,
    TL_FIELD_INT64,
    TL_FIELD_UINT64,
    TL_FIELD_FLOAT32,
    TL_FIELD_FLOAT64,
    TL_FIELD_STRUCT,
} tl_field_type;

typedef struct {
    const char *name;
    tl_field_type type;
    size_t offset;                  /* from the start of the enclosing struct */
    int count;                      /* elements of an array; 0 for a single value */
    const struct tl_layout *nested; /* for TL_FIELD_STRUCT */
    size_t name_length;
} tl_field;

/* The fields are in order of offset. Bytes that none covers are padding, and zero. */
typedef struct tl_layout {
    size_t size;
    int field_count;
    const tl_field *fields;
} tl_layout;

const char *tl_field_type_name(tl_field_type type);
size_t tl_field_type_size(tl_field_type type);

/*
 * Element `index` (0 for a single value) of a plain field of the struct at `data`: TL_REAL for a
 * float, else TL_INTEGER. A TL_FIELD_UINT64 keeps its bits, so cast it back.
 */
tl_value tl_read_field(const tl_field *field, const unsigned char *data, int index);

/* Visits the plain fields of a layout in order, those of nested structs too. */
typedef struct {
    size_t offset;  /* where the search for the next field begins; start from zero */
    char path[256]; /* "rSplitPara.BlockFactor", "stages[2].rows" */
    tl_field field; /* with its offset from the start of the whole layout */
} tl_field_cursor;

bool tl_next_field(const tl_layout *layout, tl_field_cursor *cursor);

/* ---- Operators ---- */

typedef uint64_t tl_dtype_set;
#define TL_DTYPE(dtype) ((tl_dtype_set)1 << (dtype))

typedef unsigned tl_format_set;
#define TL_FORMAT(format) (1U << (format))

/* The kind of core that a block dim counts. */
typedef enum { TL_VECTOR_CORES, TL_CUBE_CORES } tl_unit;

/* An operator on one family of chips. */
typedef struct tl_support {
    const char *family;
    tl_dtype_set dtypes; /* of the first input; none where tilingd does not cover the kernel */
    int64_t arch;        /* if not 0, every chip of this arch matches, whatever its family */
} tl_support;

/* A position among the inputs or the outputs. */
typedef struct {
    const char *name;
    const char *meaning;
    bool optional;
    bool constant;         /* its const_value is read */
    bool list;             /* it takes a tensor list */
    bool reads_ori_shape;  /* its ori_shape is read */
    bool reads_view;       /* its is_view and stride are read */
    tl_dtype_set dtypes;   /* all that it takes on any family; 0 for those of the tl_support row */
    tl_format_set formats; /* 0 for ND alone */
} tl_port;

static inline tl_format_set tl_port_formats(const tl_port *port) {
    return port->formats != 0 ? port->formats : TL_FORMAT(TL_ND);
}

/* A value of an attr: a string and the operator's code for it, or an integer and its name. */
typedef struct {
    const char *name;
    int64_t number;
} tl_choice;

typedef struct {
    const char *name;
    tl_value_kind type; /* TL_REAL is kept as a float32 */
    const char *meaning;
    bool required;
    tl_value default_value; /* TL_UNSET if there is none or it is derived */
    const char *derived;    /* how a derived default comes about */
    const tl_choice *choices;
    bool open;                /* a value outside `choices` is left for a later rule to refuse */
    int64_t min, max;         /* of a number or of a list's items, where there are no choices */
    int min_count, max_count; /* of a list; items past TL_MAX_ATTR_ITEMS are dropped */
} tl_attr;

struct tl_op {
    const char *name;
    const char *summary;
    const char *group;    /* "norm", for lists of operators */
    bool launches_kernel; /* false for a query, whose answer is fields alone... */
    bool gives_struct;    /* ...unless this is set: then it has their bytes too */
    tl_unit unit;
    const char *work_meaning;   /* what tl_core_work.work counts, or NULL if that is not used */
    const tl_support *supports; /* NULL if the answer is the same on any platform, or none */
    int input_count, output_count, attr_count;
    const tl_port *inputs, *outputs;
    const tl_attr *attrs;
    const char *const *strategies;
    const tl_rule *const *refusals; /* in the order in which they are tested */
    const tl_rule *const *findings; /* NULL for a query that is not audited */
    const char *audit_limit;        /* where the findings may be incomplete, or NULL */
    const tl_layout *info_layout;   /* of tl_compile_info.values */
    const tl_request *example;      /* without op and target */
    const char *example_platform;
    /* The library's own. */
    const struct tl_op_methods *methods;
    const void *row; /* what sets it apart from the operators that share its methods */
};

/* The position of an input or an attr in the schema, or -1. */
int tl_find_input(const tl_op *op, const char *name);
int tl_find_attr(const tl_op *op, const char *name);

/* The position of a finding in the schema, or -1. */
int tl_find_finding(const tl_op *op, const tl_rule *finding);

/* The operator's compile info on a target. False if tilingd has no tiling for it there. */
bool tl_derive_info(const tl_target *target, const tl_op *op, tl_compile_info *info);

/* ---- Platforms ---- */

/* A count or size of tl_platform, with the values that an override may give it. */
typedef struct {
    const char *name;
    size_t offset;
    int64_t min, max, multiple;
} tl_platform_key;

extern const tl_platform_key tl_platform_keys[];

/* The values that no override may change, with the range that a platform file may give them. */
extern const tl_platform_key tl_fixed_platform_keys[];

int64_t tl_platform_value(const tl_platform *platform, const tl_platform_key *key);

#ifdef __cplusplus
}
#endif
#endif
