#include "core/base/layout.h"
#include "proto/json/digits.h"
#include "proto/json/exact_json.h"
#include "proto/json/json_parse.h"
#include "proto/json/json_write.h"
#include "proto/wire/answer.h"
#include "proto/wire/batch.h"
#include "proto/wire/fields_write.h"
#include "proto/wire/request_write.h"
#include "proto/wire/signature.h"
#include "support.h"
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static tl_buffer out;
static tl_catalog *catalog;

static void set_up(void) {
    catalog = tl_new_catalog();
}

static void tear_down(void) {
    tl_free_catalog(catalog);
    tl_free_buffer(&out);
}

TestSuite(proto, .init = set_up, .fini = tear_down);

Test(proto, integers_and_text_are_written_exactly) {
    tl_json_list(&out, NULL);
    tl_json_int(&out, NULL, INT64_MIN);
    tl_json_uint(&out, NULL, UINT64_MAX);
    tl_json_int(&out, NULL, 4509000000003609);
    tl_json_text(&out, NULL, "\"\\\n\xC3\xA9\xF0\x9F\x98\x80\xC0\x80\xE2\x82");
    tl_json_float(&out, NULL, -INFINITY);
    tl_json_float(&out, NULL, NAN);
    tl_json_end_list(&out);
    cr_assert_str_eq(tl_buffer_text(&out),
                     "[-9223372036854775808,18446744073709551615,4509000000003609,"
                     "\"\\\"\\\\\\u000a\xC3\xA9\xF0\x9F\x98\x80\\ufffd\\ufffd\\ufffd\\ufffd\","
                     "\"-inf\",\"nan\"]");
}

static bool is_written_as_printf_does(uint64_t bits) {
    char expected[64];
    snprintf(expected, sizeof expected, "%" PRIu64 " %" PRId64, bits, (int64_t)bits);
    out.size = 0;
    tl_put_uint(&out, bits);
    tl_put_char(&out, ' ');
    tl_put_int(&out, (int64_t)bits);
    return strcmp(tl_buffer_text(&out), expected) == 0;
}

Test(proto, an_integer_of_any_length_is_written_as_printf_does) {
    int wrong = 0;
    for (int64_t value = -20000; value <= 20000; value++) {
        wrong += !is_written_as_printf_does((uint64_t)value);
        wrong += !is_written_as_printf_does((uint64_t)random_size(INT64_MAX / 2) * 3);
    }
    uint64_t power = 1;
    for (int digits = 1; digits <= TL_INT_BYTES; digits++, power *= 10) {
        for (uint64_t value = power - 1; value <= power + 1; value++) {
            wrong += !is_written_as_printf_does(value) + !is_written_as_printf_does(0 - value);
        }
    }
    cr_assert_eq(wrong, 0);
}

Test(proto, every_byte_is_written_in_hex) {
    unsigned char bytes[256];
    char expected[2 * sizeof bytes + 1];
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (unsigned char)i;
        snprintf(expected + 2 * i, 3, "%02zx", i);
    }
    tl_put_hex(&out, bytes, sizeof bytes);
    cr_assert_str_eq(tl_buffer_text(&out), expected);
}

typedef struct {
    int8_t bytes[500];
    float real;
    int32_t a_name_of_thirty_characters___;
} widest_tiling;

static const tl_field FIELDS[] = {TL_ARRAY_FIELD(widest_tiling, bytes),
                                  TL_FIELD(widest_tiling, real),
                                  TL_FIELD(widest_tiling, a_name_of_thirty_characters___)};

/* In an empty buffer, which gets no more room than the writer asks for. */
Test(proto, fields_with_the_longest_text_fit_their_room) {
    widest_tiling data = {{0}, -1.17549435e-38F, INT32_MIN};
    memset(data.bytes, INT8_MIN, sizeof data.bytes);
    tl_write_fields(&out, NULL, &(tl_layout)TL_LAYOUT(widest_tiling, FIELDS), &data);
    cr_assert_lt(out.size, out.capacity);
    cr_assert_str_eq(strchr(tl_buffer_text(&out), ']') - 9,
                     "-128,-128],\"real\":-1.1754944e-38,"
                     "\"a_name_of_thirty_characters___\":-2147483648}");
}

Test(proto, a_float_has_the_fewest_digits_that_read_back) {
    int wrong = 0;
    for (int round = 0; round < 20000; round++) {
        uint32_t bits = (uint32_t)random_between(0, 0x7F7FFFFF);
        float value = 1.0F / (float)random_size(1 << 20);
        if (round % 2 == 0) {
            memcpy(&value, &bits, sizeof value);
        }
        char shortest[320];
        int digits = 1;
        do {
            snprintf(shortest, sizeof shortest, "%.*g", digits++, value);
        } while (strtof(shortest, NULL) != value);
        out.size = 0;
        tl_json_float(&out, NULL, value);
        wrong += strtod(tl_buffer_text(&out), NULL) != strtod(shortest, NULL);
    }
    cr_assert_eq(wrong, 0);
}

static tl_request example_on(const tl_op *op, tl_target *target) {
    int64_t ub_size = op->unit == TL_CUBE_CORES ? 0 : 65536; /* their memories are fixed */
    *target = chip(op->supports == NULL ? "Ascend910B2" : op->example_platform, 7, ub_size);
    tl_request request = *op->example;
    request.op = op;
    request.target = target;
    return request;
}

static bool parse_back(const tl_request *request, tl_call *call, tl_problem *problem) {
    out.size = 0;
    tl_write_request(&out, request);
    return tl_parse_call(tl_span_of(&out), &(tl_context){.catalog = catalog}, call, problem);
}

Test(proto, a_written_request_parses_to_its_signature) {
    for (int i = 0; tl_op_at(i) != NULL; i++) {
        tl_target target;
        tl_request request = example_on(tl_op_at(i), &target);
        tl_task task;
        tl_call call;
        tl_problem problem = {0};
        cr_assert(tl_check(&request, &task, &problem), "%s", problem.detail);
        cr_assert(parse_back(&task.request, &call, &problem), "%s", problem.detail);
        out.size = 0;
        tl_write_signature(&out, &task);
        size_t size = out.size;
        tl_write_signature(&out, &call.task);
        cr_assert_eq(out.size, 2 * size);
        cr_assert_arr_eq(out.data, out.data + size, size, "%s", tl_buffer_text(&out));
    }
}

static void spoil(tl_request *request, int how) {
    switch (how) {
    case 0:
        tl_set_attr(request, "no \"such\" attr", tl_integer(1));
        break;
    case 1:
        request->input_count = request->op->input_count + 1;
        break;
    case 2:
        request->inputs[0] = (tl_tensor){.dtype = TL_FLOAT16, .rank = 12};
        request->input_count += request->input_count == 0;
        break;
    default:
        request->output_count = TL_MAX_TENSORS;
    }
}

Test(proto, a_written_request_is_refused_as_the_core_refuses_it) {
    for (int i = 0; tl_op_at(i) != NULL; i++) {
        for (int how = 0; how < 4; how++) {
            tl_target target;
            tl_request request = example_on(tl_op_at(i), &target);
            spoil(&request, how);
            tl_call call;
            tl_problem direct = {0};
            tl_problem parsed = {0};
            cr_assert_not(tl_check(&request, &call.task, &direct), "%s %d", request.op->name, how);
            cr_assert_not(parse_back(&request, &call, &parsed));
            cr_assert_str_eq(parsed.detail, direct.detail);
        }
    }
}

Test(proto, a_negative_rank_is_not_written_as_a_scalar) {
    for (int rank = -1; rank >= -1000; rank *= 10) {
        tl_target target;
        tl_request request = example_on(tl_find_op("AngleV2"), &target);
        request.inputs[0].rank = rank;
        tl_call call;
        tl_problem direct = {0};
        tl_problem parsed = {0};
        cr_assert_not(tl_check(&request, &call.task, &direct));
        cr_assert_not(parse_back(&request, &call, &parsed));
        cr_assert_eq(parsed.rule, direct.rule);
    }
}

Test(proto, large_numbers_keep_their_digits_whatever_comes_before_them) {
    static const char TEXT[] = "[\"1 \\\" 2\",-3,{\"4\":[5e0,true]},18446744073709551615,6.5,"
                               "-9223372036854775807]";
    tl_span text = {TEXT, sizeof TEXT - 1};
    cJSON *root = tl_json_parse(text, &(tl_problem){0});
    uint64_t key = 0;
    int64_t integer = 0;
    cr_assert(tl_json_is_uint64(cJSON_GetArrayItem(root, 3), &key) && key == UINT64_MAX);
    cr_assert_not(tl_json_is_int64(cJSON_GetArrayItem(root, 3), &integer));
    cr_assert(tl_json_is_int64(cJSON_GetArrayItem(root, 5), &integer) && integer == -INT64_MAX);
    cr_assert(tl_keep_digits(root, text));
    char *printed = cJSON_PrintUnformatted(root);
    cr_assert_str_eq(printed, TEXT);
    cJSON_free(printed);
    tl_json_release(root);
}

Test(proto, a_batch_is_cut_alike_wherever_its_upload_pauses) {
    static const char BODY[] =
        "{\"requests\":[{\"a\":\"\\\\\"},\"\\\"],\",[1,[2]]],\"policy\":\"safe\"}";
    static const char *const ITEMS[] = {"{\"a\":\"\\\\\"}", "\"\\\"],\"", "[1,[2]]"};
    static tl_batch batch;
    tl_span body = {BODY, sizeof BODY - 1};
    for (size_t pause = 0; pause <= body.size; pause++) {
        memset(&batch, 0, sizeof batch);
        tl_scan_batch(&batch, (tl_span){BODY, pause});
        tl_scan_batch(&batch, body);
        tl_problem problem = {0};
        cr_assert(tl_open_batch(&batch, body, catalog, &problem), "%zu: %s", pause, problem.detail);
        cr_assert(batch.item_count == 3 && batch.context.policy == TL_SAFE);
        for (size_t i = 0; i < 3; i++) {
            tl_span item = tl_batch_item(&batch, body, i);
            cr_assert(item.size == strlen(ITEMS[i]) && memcmp(item.data, ITEMS[i], item.size) == 0);
        }
    }
}
