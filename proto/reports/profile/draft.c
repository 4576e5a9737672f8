#include "proto/reports/profile/draft.h"

#include "core/base/arith.h"
#include "proto/json/json_write.h"

const tl_reason tl_unexplained_tensors = {
    "unexplained_tensors", "no request that tilingd covers has these inputs and outputs"};
const tl_reason tl_missing_values = {
    "missing_values",
    "the plan depends on values that a profile does not hold, such as sequence lengths"};
static const tl_reason DAMAGED = {"damaged", "the row has cells out of place"};
static const tl_reason NO_TENSORS = {"no_tensors", "the profiler recorded no inputs or no outputs"};
static const tl_reason OTHER_FAMILY = {
    "unsupported_platform", "tilingd has this operator's tiling only for other families of chips"};

void tl_settle_attr(tl_draft *draft, const char *name) {
    int attr = tl_find_attr(draft->request.op, name);
    draft->known_attrs |= attr < 0 ? 0 : (uint64_t)1 << attr;
}

void tl_derive_attr(tl_draft *draft, const char *name, tl_value value) {
    tl_set_attr(&draft->request, name, value);
    tl_settle_attr(draft, name);
}

void tl_guess(tl_draft *draft, const char *name) {
    for (int i = 0; i < draft->guess_count; i++) {
        if (strcmp(draft->guesses[i], name) == 0) {
            return;
        }
    }
    if (draft->guess_count < TL_COUNT(draft->guesses)) {
        draft->guesses[draft->guess_count++] = name;
    }
}

static void put_input(tl_draft *draft, int port, const tl_tensor *recorded) {
    tl_request *request = &draft->request;
    /* An empty tensor, which looks like a scalar, stands in for an absent one. */
    if (!tl_is_present(recorded) || (request->op->inputs[port].optional && recorded->rank == 0)) {
        return;
    }
    request->inputs[port] = *recorded;
    request->input_count = port + 1;
    if (tl_is_labelled_plain(recorded)) {
        request->inputs[port].format = TL_ND;
        tl_guess(draft, "format");
    }
}

void tl_give_output(tl_draft *draft) {
    tl_tensor *output = &draft->request.outputs[0];
    *output = *tl_row_output(draft, 0);
    output->format = tl_is_labelled_plain(output) ? TL_ND : output->format;
    draft->request.output_count = 1;
}

void tl_begin_placing(tl_draft *draft) {
    tl_request *request = &draft->request;
    int required = 0;
    while (required < draft->input_count && !request->op->inputs[required].optional) {
        required++;
    }
    for (int i = required; i < draft->input_count; i++) {
        if (!tl_is_present(&request->inputs[i])) {
            return;
        }
    }
    if (draft->input_count < request->op->input_count) {
        memset(&request->inputs[required], 0, (draft->input_count - required) * sizeof(tl_tensor));
        draft->next_input = request->input_count = required;
    }
}

int tl_unplaced_count(const tl_draft *draft) {
    return draft->input_count - draft->next_input;
}

const tl_tensor *tl_unplaced(const tl_draft *draft) {
    static const tl_tensor NONE = {.dtype = TL_ABSENT};
    return tl_unplaced_count(draft) > 0 ? tl_row_input(draft, draft->next_input) : &NONE;
}

bool tl_place_if(tl_draft *draft, const char *port, bool fits) {
    if (!fits || tl_unplaced_count(draft) == 0) {
        return false;
    }
    put_input(draft, tl_find_input(draft->request.op, port), tl_unplaced(draft));
    draft->next_input++;
    return true;
}

/* More than `room` count as one more. */
static int read_tensors(const char *cells, tl_recorded_tensor *tensors, int room) {
    tl_tensor_cells lists = tl_tensors_in(cells);
    int count = 0;
    while (count < room && tl_next_recorded_tensor(&lists, &tensors[count])) {
        count++;
    }
    return count + (lists.dtypes != NULL);
}

static void derive_dst_type(tl_draft *draft) {
    const tl_op *op = draft->request.op;
    int attr = tl_find_attr(op, "dst_type");
    const char *dtype = tl_dtype_name(tl_row_output(draft, 0)->dtype);
    for (const tl_choice *choice = attr < 0 ? NULL : op->attrs[attr].choices;
         choice != NULL && choice->name != NULL; choice++) {
        if (strcmp(choice->name, dtype) == 0) {
            tl_derive_attr(draft, "dst_type", tl_integer(choice->number));
        }
    }
}

static const tl_reason *read_row(tl_draft *draft, const tl_target *chip) {
    const tl_kernel *kernel = draft->kernel;
    const tl_op *op = tl_find_op(kernel->text);
    tl_compile_info info;
    if (kernel->is_damaged) {
        return &DAMAGED;
    }
    if (op == NULL || !op->launches_kernel) {
        return tl_reason_for(kernel->text);
    }
    if (!tl_derive_info(chip, op, &info)) {
        return &OTHER_FAMILY;
    }
    draft->request.op = op;
    draft->request.target = chip;
    draft->input_count = read_tensors(tl_input_cells(kernel), draft->inputs, op->input_count);
    draft->output_count = read_tensors(tl_output_cells(kernel), draft->outputs, TL_MAX_OUTPUTS);
    draft->next_input = draft->input_count;
    if (draft->input_count == 0 || draft->output_count == 0) {
        return &NO_TENSORS;
    }
    return draft->input_count > op->input_count ? &tl_unexplained_tensors : NULL;
}

void tl_draft_request(const tl_kernel *kernel, const tl_target *chip, int reading,
                      tl_draft *draft) {
    *draft = (tl_draft){.kernel = kernel, .reading = reading};
    draft->reason = read_row(draft, chip);
    if (draft->reason != NULL) {
        return;
    }
    for (int i = 0; i < draft->input_count; i++) {
        put_input(draft, i, tl_row_input(draft, i));
    }
    derive_dst_type(draft);
    tl_recipe *recipe = tl_recipe_for(kernel->text);
    if (recipe != NULL) {
        recipe(draft);
    }
    if (draft->reason == NULL && tl_unplaced_count(draft) > 0) {
        draft->reason = &tl_unexplained_tensors;
    }
}

/* Dims of 1 do not count: the framework adds and drops them around a kernel. */
static bool has_same_dims(const tl_tensor *a, const tl_tensor *b) {
    for (int i = 0, j = 0;; i++, j++) {
        while (i < a->rank && a->shape[i] == 1) {
            i++;
        }
        while (j < b->rank && b->shape[j] == 1) {
            j++;
        }
        if (i == a->rank || j == b->rank || a->shape[i] != b->shape[j]) {
            return i == a->rank && j == b->rank;
        }
    }
}

bool tl_explains_row(const tl_draft *draft, const tl_task *task) {
    const tl_tensor *planned = &task->request.outputs[0];
    const tl_tensor *recorded = tl_row_output(draft, 0);
    return planned->unwritten ||
           (planned->dtype == recorded->dtype && has_same_dims(planned, recorded));
}

void tl_write_assumed(tl_buffer *out, const tl_draft *draft) {
    const tl_op *op = draft->request.op;
    tl_json_list(out, "assumed");
    for (int i = 0; i < draft->guess_count; i++) {
        tl_json_name(out, NULL, draft->guesses[i]);
    }
    for (int attr = 0; attr < op->attr_count; attr++) {
        if (!(draft->known_attrs >> attr & 1)) {
            tl_json_name(out, NULL, op->attrs[attr].name);
        }
    }
    tl_json_end_list(out);
}
