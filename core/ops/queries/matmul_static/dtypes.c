/* Which dtypes go together on which chip. */
#include "core/base/nearest.h"
#include "matmul.h"

typedef struct {
    int64_t arch;
    tl_dtype_set a;
    tl_dtype accumulator; /* also the default of C and of the bias */
    tl_dtype_set c, bias;
    bool mixed; /* B may be any dtype of `a`; otherwise it is A's */
    bool mx;
} dtype_row;

#define HALVES TL_HALF_DTYPES
#define IEEE TL_IEEE_DTYPES
#define FLOATS TL_FLOAT_DTYPES
#define FP32 TL_DTYPE(TL_FLOAT32)
#define FP16 TL_DTYPE(TL_FLOAT16)
#define BF16 TL_DTYPE(TL_BFLOAT16)
#define HIF8 TL_DTYPE(TL_HIFLOAT8)
#define E4M3 TL_DTYPE(TL_FLOAT8_E4M3FN)
#define I32 TL_DTYPE(TL_INT32)
#define I8 TL_DTYPE(TL_INT8)
#define I4 TL_DTYPE(TL_INT4)

static const dtype_row ROWS[] = {
    {TL_ARCH_910B, FP32, TL_FLOAT32, FLOATS, .bias = IEEE},
    {TL_ARCH_910B, HALVES, TL_FLOAT32, FLOATS | I8, .bias = IEEE},
    {TL_ARCH_910B, I8, TL_INT32, I32 | FP16 | I8, .bias = I32},
    {TL_ARCH_910B, I4, TL_INT32, I32 | FP16, .bias = I32},
    {TL_ARCH_KIRIN_X90, FP16, TL_FLOAT16, FP16, .bias = FP16},
    {TL_ARCH_KIRIN_X90, I8, TL_INT32, I32 | FP16 | I8, .bias = I32},
    {TL_ARCH_950, FP32, TL_FLOAT32, FLOATS, .bias = FLOATS},
    {TL_ARCH_950, HALVES, TL_FLOAT32, FLOATS | I8, .bias = FLOATS},
    {TL_ARCH_950, I8, TL_INT32, I32 | FP16 | I8 | BF16, .bias = I32},
    {TL_ARCH_950, HIF8, TL_FLOAT32, FLOATS | HIF8, .bias = FLOATS},
    {TL_ARCH_950, MATMUL_FLOAT8S, TL_FLOAT32, FLOATS | E4M3, FLOATS, .mixed = true},
    {TL_ARCH_950, MATMUL_FLOAT8S, TL_FLOAT32, FLOATS, FLOATS, .mixed = true, .mx = true},
    {TL_ARCH_950, MATMUL_FLOAT4S, TL_FLOAT32, FLOATS, FLOATS, .mixed = true, .mx = true},
};

static bool is_among(const tl_task *task, int attr, tl_dtype_set dtypes) {
    int64_t dtype = tl_attr_integer(task, attr);
    return dtype != TL_NO_CHOICE && (dtypes & TL_DTYPE(dtype)) != 0;
}

static bool applies(const dtype_row *row, const tl_task *task, bool mx) {
    return row->arch == matmul_info_of(&task->info).arch && row->mx == mx;
}

static tl_dtype_set operand_dtypes(const tl_task *task, bool mx) {
    tl_dtype_set dtypes = 0;
    for (int i = 0; i < TL_COUNT(ROWS); i++) {
        dtypes |= applies(&ROWS[i], task, mx) ? ROWS[i].a : 0;
    }
    return dtypes;
}

/* a_dtype is one of operand_dtypes. */
static const dtype_row *find_row(const tl_task *task, bool mx) {
    const dtype_row *row = ROWS;
    while (!applies(row, task, mx) || !is_among(task, MATMUL_A_DTYPE, row->a)) {
        row++;
    }
    return row;
}

int64_t tl_matmul_sum_bytes(const tl_task *task, bool mx) {
    return tl_dtype_bits(find_row(task, mx)->accumulator) / 8;
}

static bool check_dtype(const tl_task *task, int attr, tl_dtype_set accepted, bool mx,
                        tl_problem *problem) {
    if (is_among(task, attr, accepted)) {
        return true;
    }
    const tl_request *request = &task->request;
    const tl_value *sent = &request->attrs[attr];
    TL_REFUSE(problem, &tl_unsupported_dtype, tl_at_attr(task, attr), "{} is {}, but on {} {} MX",
              request->op->attrs[attr].name, tl_show_value(sent), request->target->platform.name,
              mx ? "with" : "without");
    if (attr != MATMUL_A_DTYPE) {
        TL_ADD_DETAIL(problem, ", for a_dtype {},", request->attrs[MATMUL_A_DTYPE].text);
    }
    TL_ADD_DETAIL(problem, " it must be {}", tl_show_dtypes(accepted));
    if (sent->integer == TL_NO_CHOICE && !problem->terse) {
        tl_suggest_dtype(sent->text, accepted, problem);
    }
    return false;
}

static bool resolve_dtype(tl_task *task, int attr, tl_dtype usual, tl_dtype_set accepted, bool mx,
                          tl_problem *problem) {
    matmul_derive(task, attr, tl_choice_value(&task->request.op->attrs[attr], usual));
    return check_dtype(task, attr, accepted, mx, problem);
}

bool tl_matmul_check_dtypes(tl_task *task, bool mx, tl_problem *problem) {
    if (!check_dtype(task, MATMUL_A_DTYPE, operand_dtypes(task, mx), mx, problem)) {
        return false;
    }
    const dtype_row *row = find_row(task, mx);
    tl_dtype a = (tl_dtype)tl_attr_integer(task, MATMUL_A_DTYPE);
    return resolve_dtype(task, MATMUL_B_DTYPE, a, row->mixed ? row->a : TL_DTYPE(a), mx, problem) &&
           (matmul_is_scale_query(task) ||
            resolve_dtype(task, MATMUL_C_DTYPE, row->accumulator, row->c, mx, problem)) &&
           resolve_dtype(task, MATMUL_BIAS_DTYPE, row->accumulator, row->bias, mx, problem);
}
