#include "clients/cli/examples.h"

#include "clients/cli/request.h"
#include "core/base/arith.h"
#include "proto/wire/describe.h"

/* On the chips that the example of compare names. */
static bool has_one_input(const tl_op *op) {
    return op->input_count == 1 && strcmp(op->example_platform, "Ascend910B2") == 0;
}

static bool has_optional_input(const tl_op *op) {
    return op->input_count > 0 && op->inputs[op->input_count - 1].optional;
}

static bool has_constant_input(const tl_op *op) {
    return op->input_count > 0 && op->inputs[op->input_count - 1].constant;
}

static void drop_platform(cJSON *request) {
    cJSON_DeleteItemFromObject(request, "platform");
}

static void drop_arguments(cJSON *request) {
    cJSON_DeleteItemFromObject(request, "inputs");
    cJSON_DeleteItemFromObject(request, "attrs");
}

static void keep_name(cJSON *request) {
    drop_platform(request);
    drop_arguments(request);
}

static void make_dynamic(cJSON *request) {
    cJSON_ReplaceItemInArray(tl_member(first_at(request, "inputs"), "shape"), 0, new_integer(-1));
}

typedef struct {
    const char *command;
    bool (*suits)(const tl_op *op); /* NULL for an example without a request */
    void (*change)(cJSON *request);
    const char *flags;
} example;

static const example EXAMPLES[] = {
    {"tile", has_optional_input, NULL, ""},
    {"tile", has_one_input, NULL, " --emit c"},
    {"explain", has_constant_input, NULL, ""},
    {"compare", has_one_input, drop_platform, " -p 910B2,910B4,910B4:vector_cores=8"},
    {"sweep", has_one_input, make_dynamic, " --to 4096"},
    {"decode", has_one_input, drop_arguments, " --key 1 --data-file dump.hex"},
    {"decode", NULL, NULL, " --struct my_tiling.h --data-file dump.hex"},
    {"log", NULL, NULL, " plog-4160_debug.log plog-4160_run.log -p 910B4"},
    {"batch", NULL, NULL, " models.jsonl --strict"},
    {"model", NULL, NULL, " config.json -p 910B3 --tp 4 --quant w8a8 --tokens 1,16,4096"},
    {"profile", NULL, NULL, " kernel_details.csv -p 910B3"},
    {"ops", has_constant_input, keep_name, ""},
    {"platforms", NULL, NULL, " 910B2"},
    {"cache", NULL, NULL, " --sort hits --limit 10"},
};

static void put_request(tl_buffer *out, const example *row) {
    int index = 0;
    while (!tl_op_at(index)->launches_kernel || !row->suits(tl_op_at(index))) {
        index++;
    }
    tl_buffer text = {0};
    tl_write_op(&text, tl_op_at(index));
    cJSON *schema = allocated(tl_parse_exact(tl_span_of(&text)));
    if (row->change != NULL) {
        row->change(tl_member(schema, "example"));
    }
    tl_put_char(out, ' ');
    put_short_form(out, schema);
    cJSON_Delete(schema);
    tl_free_buffer(&text);
}

void print_examples(const char *command) {
    print_heading("Examples");
    for (const example *row = EXAMPLES; row < EXAMPLES + TL_COUNT(EXAMPLES); row++) {
        if (command != NULL && strcmp(command, row->command) != 0) {
            continue;
        }
        tl_buffer request = {0};
        if (row->suits != NULL) {
            put_request(&request, row);
        }
        printf("  tilingctl %s%s%s\n", row->command, text_of(&request), row->flags);
        tl_free_buffer(&request);
    }
}
