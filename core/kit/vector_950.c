#include "core/kit/vector_950.h"

#include "core/kit/side.h"

#define ORDINARY_DTYPES (TL_FLOAT_DTYPES | TL_I8 | TL_U8 | TL_I32 | TL_I64 | TL_BOOLS)
#define UNCOVERED_DTYPES (TL_DTYPE(TL_DOUBLE) | TL_DTYPE(TL_COMPLEX32) | TL_DTYPE(TL_COMPLEX64))

/* Towards the limit on sizes, an element of less than a byte counts as a whole one. */
static bool check_narrow_sizes(const tl_side *side, tl_problem *problem) {
    for (int i = 0; i < side->count; i++) {
        if (tl_dtype_bits(side->at[i].dtype) < 8) {
            tl_tensor bytes = tl_tensor_like(&side->at[i], TL_OTHER_DTYPE); /* one byte wide */
            bytes.other_dtype = tl_dtype_name(side->at[i].dtype);
            if (!tl_check_size(&bytes, side->ports[i].name, tl_place_on(side, i, "shape"),
                               problem)) {
                return false;
            }
        }
    }
    return true;
}

static bool check_covered_dtypes(const tl_task *task, tl_problem *problem) {
    const tl_op *op = task->request.op;
    for (int i = 0; i < op->input_count; i++) {
        const tl_tensor *input = &task->request.inputs[i];
        if (TL_DTYPE(input->dtype) & UNCOVERED_DTYPES) {
            tl_dtype_set own = op->inputs[i].dtypes;
            return TL_REFUSE(problem, &tl_variant_not_covered, tl_at_input(i, "dtype"),
                             "{} is {}, for which a few of the vendor's operators have open "
                             "kernels that tilingd does not cover; for {} it covers {}",
                             op->inputs[i].name, tl_show_dtype(input), op->name,
                             tl_show_dtypes(own != 0 ? own : task->info.support->dtypes));
        }
    }
    return true;
}

/* True of nearly every request, which then needs no closer look at its dtypes and formats. */
static bool are_ordinary(const tl_tensor *tensors, int count) {
    for (int i = 0; i < count; i++) {
        if (tensors[i].format != TL_ND || !(TL_DTYPE(tensors[i].dtype) & ORDINARY_DTYPES)) {
            return false;
        }
    }
    return true;
}

bool tl_check_950(tl_task *task, tl_problem *problem) {
    tl_request *request = &task->request;
    if (!tl_check_arity(task, problem) || !tl_check_shapes(task, problem)) {
        return false;
    }
    if (are_ordinary(request->inputs, request->input_count) &&
        are_ordinary(request->outputs, request->output_count)) {
        return tl_check_support(task, problem) && tl_check_attrs(task, problem);
    }
    tl_side inputs = tl_inputs_of(task);
    tl_side outputs = tl_outputs_of(task);
    bool passes = check_narrow_sizes(&inputs, problem) && check_narrow_sizes(&outputs, problem) &&
                  tl_check_support(task, problem) && tl_check_attrs(task, problem) &&
                  tl_check_formats(task, TL_ROW_MAJOR_FORMATS, problem) &&
                  tl_check_output_formats(task, TL_ROW_MAJOR_FORMATS, problem) &&
                  check_covered_dtypes(task, problem);
    for (int i = 0; i < request->input_count; i++) {
        request->inputs[i].format = TL_ND;
    }
    return passes;
}

bool tl_resolve_grown_y(tl_task *task, const tl_tensor *y, tl_problem *problem) {
    return tl_check_size(y, "y", tl_at("inputs"), problem) &&
           tl_resolve_output(task, 0, y, problem);
}

void tl_work_through_share(tl_cut shares, int64_t pass, int64_t core, tl_core_work *work,
                           tl_text *part) {
    tl_range share = tl_cut_range(shares, core);
    work->elements = share.count;
    work->passes = tl_ceil_div(share.count, pass);
    tl_name_range(part, "element", share);
}

static int64_t indices_before(tl_cut row, int64_t tile) {
    return tile / row.count * tl_cut_length(row, row.count) + tile % row.count * row.piece;
}

tl_range tl_elements_of_tiles(tl_cut row, int64_t inner, tl_range tiles) {
    int64_t first = indices_before(row, tiles.first);
    int64_t end = indices_before(row, tiles.first + tiles.count);
    return (tl_range){first * inner, (end - first) * inner};
}
