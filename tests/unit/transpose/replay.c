#include "replay.h"

#include "kernels.h"
#include "tests/unit/repaired_vectors.h"
#include <stdlib.h>

void random_perm(int rank, int64_t *perm) {
    for (int axis = 0; axis < rank; axis++) {
        int64_t place = random_between(0, axis);
        perm[axis] = place == axis ? axis : perm[place];
        perm[place] = axis;
    }
}

/* ---- The operators' definitions: where the element at an index of x goes in y ---- */

typedef int64_t definition(const tl_request *request, const int64_t *index);

static int64_t transposed(const tl_request *request, const int64_t *index) {
    int64_t offset = 0;
    for (int position = 0; position < request->inputs[0].rank; position++) {
        int64_t axis = request->inputs[1].const_value[position];
        offset = offset * request->inputs[0].shape[axis] + index[axis];
    }
    return offset;
}

typedef struct {
    int64_t image, channel, row, column;
} pixel;

static pixel as_pixel(tl_format format, const int64_t *at) {
    return format == TL_NCHW ? (pixel){at[0], at[1], at[2], at[3]}
                             : (pixel){at[0], at[3], at[1], at[2]};
}

static int64_t pixel_offset(const tl_tensor *y, pixel at) {
    pixel size = as_pixel(y->format, y->shape);
    return y->format == TL_NCHW
               ? ((at.image * size.channel + at.channel) * size.row + at.row) * size.column +
                     at.column
               : ((at.image * size.row + at.row) * size.column + at.column) * size.channel +
                     at.channel;
}

static int64_t spread(const tl_request *request, const int64_t *index) {
    const tl_tensor *y = &request->outputs[0];
    pixel at = as_pixel(y->format, index);
    int64_t block = request->attrs[0].integer;
    int64_t depth = as_pixel(y->format, y->shape).channel;
    bool place_first = request->attrs[1].text[0] == 'D';
    int64_t place = place_first ? at.channel / depth : at.channel % (block * block);
    int64_t channel = place_first ? at.channel % depth : at.channel / (block * block);
    return pixel_offset(y, (pixel){at.image, channel, at.row * block + place / block,
                                   at.column * block + place % block});
}

static int64_t folded(const tl_request *request, const int64_t *index) {
    const tl_tensor *x = &request->inputs[0];
    pixel at = as_pixel(x->format, index);
    int64_t block = request->attrs[0].integer;
    int64_t place = at.row % block * block + at.column % block;
    int64_t channel = x->format == TL_NHWC ? place * x->shape[3] + at.channel
                                           : at.channel * block * block + place;
    return pixel_offset(&request->outputs[0],
                        (pixel){at.image, channel, at.row / block, at.column / block});
}

static definition *definition_of(const tl_op *op) {
    if (op == tl_find_op("Transpose")) {
        return transposed;
    }
    return op == tl_find_op("DepthToSpace") ? spread : folded;
}

static void find_index(const tl_tensor *x, int64_t offset, int64_t *index) {
    for (int axis = x->rank - 1; axis >= 0; axis--) {
        index[axis] = offset % x->shape[axis];
        offset /= x->shape[axis];
    }
}

/* ---- The replay. Criterion's assertions are too slow for each element, so faults are counted.
 * ---- */

typedef struct {
    int64_t elements, passes;
    int64_t first_offset;
} core_tally;

typedef struct {
    const tl_request *request;
    definition *destination;
    int64_t elements;
    uint32_t *output; /* by elements: 1 + the offset in x that each came from, or 0 */
    int64_t *starts;  /* by boxes: where each began in x */
    int64_t start_count, start_room;
    core_tally *cores;
    int64_t core_count;
    int64_t peak_fill, faults;
} replay;

static void copy_elements(replay *run, const moved_box *box, int64_t volume) {
    int64_t index[TL_MAX_RANK] = {0};
    int64_t from = box->from;
    int64_t to = box->to;
    for (int64_t i = 0; i < volume; i++) {
        if (to < 0 || to >= run->elements || run->output[to] != 0) {
            run->faults++;
            return;
        }
        run->output[to] = (uint32_t)from + 1;
        for (int loop = box->rank - 1; loop >= 0; loop--) {
            bool wraps = ++index[loop] == box->loops[loop].count;
            int64_t steps = wraps ? 1 - index[loop] : 1;
            from += steps * box->loops[loop].from;
            to += steps * box->loops[loop].to;
            if (!wraps) {
                break;
            }
            index[loop] = 0;
        }
    }
}

static void compare_elements(replay *run) {
    const tl_tensor *x = &run->request->inputs[0];
    int64_t index[TL_MAX_RANK] = {0};
    for (int64_t from = 0; from < run->elements; from++) {
        run->faults += run->output[run->destination(run->request, index)] != from + 1;
        for (int axis = x->rank - 1; axis >= 0 && ++index[axis] == x->shape[axis]; axis--) {
            index[axis] = 0;
        }
    }
}

static bool lands_right(const replay *run, int64_t from, int64_t to) {
    int64_t index[TL_MAX_RANK];
    find_index(&run->request->inputs[0], from, index);
    return from >= 0 && from < run->elements && run->destination(run->request, index) == to;
}

/* A box that overruns an axis carries into the next, and its far corners then land wrongly. */
static void test_corners(replay *run, const moved_box *box) {
    int64_t from = box->from;
    int64_t to = box->to;
    run->faults += !lands_right(run, from, to);
    for (int loop = 0; loop < box->rank; loop++) {
        from += (box->loops[loop].count - 1) * box->loops[loop].from;
        to += (box->loops[loop].count - 1) * box->loops[loop].to;
        run->faults += !lands_right(run, from, to);
    }
    if (run->start_count < run->start_room) {
        run->starts[run->start_count++] = box->from;
    }
}

static int compare_offsets(const void *a, const void *b) {
    int64_t difference = *(const int64_t *)a - *(const int64_t *)b;
    return (difference > 0) - (difference < 0);
}

static void compare_starts(replay *run) {
    qsort(run->starts, (size_t)run->start_count, sizeof *run->starts, compare_offsets);
    for (int64_t i = 1; i < run->start_count; i++) {
        run->faults += run->starts[i] == run->starts[i - 1];
    }
}

static void move_box(void *context, const moved_box *box) {
    replay *run = context;
    if (box->core >= run->core_count) {
        run->faults++;
        return;
    }
    int64_t volume = 1;
    for (int loop = 0; loop < box->rank; loop++) {
        volume *= box->loops[loop].count;
    }
    core_tally *core = &run->cores[box->core];
    core->first_offset = core->elements == 0 ? box->from : core->first_offset;
    core->elements += volume;
    core->passes += box->fill > 0;
    run->peak_fill = box->fill > run->peak_fill ? box->fill : run->peak_fill;
    if (run->output != NULL) {
        copy_elements(run, box, volume);
    } else if (volume > 0) {
        test_corners(run, box);
    }
}

/* A part that is made of tiles says where in x the first one starts. */
static bool names_start(const tl_tensor *x, const char *part, int64_t offset) {
    int64_t index[TL_MAX_RANK];
    find_index(x, offset, index);
    char *at = strchr(part, '[');
    for (int axis = 0; at != NULL && axis < x->rank; axis++) {
        if (strtoll(at + 1, &at, 10) != index[axis]) {
            return false;
        }
    }
    return true;
}

static void confirm_work(const tl_task *task, const tl_plan *plan, const replay *run) {
    int64_t elements = 0;
    int64_t wrong_cores = 0;
    for (int64_t core = 0; core < plan->block_dim; core++) {
        const core_tally *done = &run->cores[core];
        tl_core_work work;
        tl_explain_core(task, plan, core, &work);
        wrong_cores += work.elements != done->elements || work.passes != done->passes ||
                       !names_start(&task->request.inputs[0], work.part, done->first_offset);
        elements += done->elements;
    }
    cr_assert_eq(wrong_cores, 0, "%s: explain is wrong for %ld cores", plan->strategy, wrong_cores);
    cr_assert_eq(elements, has_finding(&plan->findings, "no_progress") ? 0 : run->elements, "%s",
                 plan->strategy);
}

static void confirm_memory(const tl_task *task, const tl_plan *plan, kernel_buffers buffers,
                           int64_t peak_fill) {
    int64_t ub_size = task->request.target->platform.ub_size;
    int64_t used = buffers.count * (peak_fill > buffers.bytes ? peak_fill : buffers.bytes) +
                   buffers.other_bytes;
    tl_explanation explanation;
    tl_explain(task, plan, &explanation);
    cr_assert_eq(explanation.memory_count > 0 ? explanation.memories[0].used : 0, used, "%s",
                 plan->strategy);
    int64_t room = buffers.bytes + (buffers.count == 1 ? buffers.reserve : 0);
    cr_assert_eq(has_finding(&plan->findings, "ub_overflow"),
                 peak_fill > room || used > ub_size + buffers.reserve, "%s", plan->strategy);
}

static kernel_buffers run_kernel(const kernel_launch *launch) {
    switch (launch->plan->tiling_key) {
    case 10006:
        return run_gather_kernel(launch);
    case 10007:
        return run_vconv_kernel(launch);
    case 10008:
        return run_vconv_021_kernel(launch);
    default:
        return run_general_kernel(launch);
    }
}

void replay_transpose(const tl_task *task, const tl_plan *plan, replay_depth depth) {
    const tl_tensor *x = &task->request.inputs[0];
    replay run = {.request = &task->request,
                  .destination = definition_of(task->request.op),
                  .elements = tl_element_count(x),
                  .cores = calloc((size_t)plan->block_dim, sizeof *run.cores),
                  .core_count = plan->block_dim};
    if (depth == BY_ELEMENTS) {
        run.output = calloc((size_t)run.elements, sizeof *run.output);
    } else {
        run.start_room = explained_totals(task, plan).passes;
        run.starts = calloc((size_t)run.start_room + 1, sizeof *run.starts);
    }
    kernel_launch launch = {plan, tl_dtype_bits(x->dtype) / 8, move_box, &run};
    kernel_buffers buffers = run_kernel(&launch);
    if (depth == BY_BOXES) {
        compare_starts(&run);
    } else if (!has_finding(&plan->findings, "no_progress")) {
        compare_elements(&run);
    }
    cr_assert_eq(run.faults, 0, "%s misplaces elements", plan->strategy);
    confirm_work(task, plan, &run);
    confirm_memory(task, plan, buffers, run.peak_fill);
    free(run.output);
    free(run.starts);
    free(run.cores);
}
