#include "proto/reports/decode.h"

#include "core/engine/decode.h"
#include "proto/json/json_parse.h"
#include "proto/json/json_read.h"
#include "proto/json/json_write.h"
#include "proto/reports/header/header.h"
#include "proto/wire/answer.h"
#include "proto/wire/fields_write.h"
#include "proto/wire/problem.h"
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <tiling/diagnose.h>

static const char *const KEYS[] = {TL_REQUEST_KEYS, "tiling_key", "tiling_data", "encoding",
                                   "offset",        "struct",     "struct_name", NULL};
enum {
    TILING_KEY = TL_REQUEST_KEY_COUNT,
    TILING_DATA,
    ENCODING,
    OFFSET,
    STRUCT,
    STRUCT_NAME,
    KEY_COUNT
};

bool tl_parse_tiling_key(const char *text, uint64_t *key) {
    char *end = NULL;
    errno = 0;
    *key = strtoull(text, &end, strpbrk(text, "xX") == NULL ? 10 : 16);
    return isdigit((unsigned char)*text) && errno == 0 && *end == '\0';
}

static bool read_key(const cJSON *value, uint64_t *key, tl_problem *problem) {
    return (cJSON_IsString(value) ? tl_parse_tiling_key(value->valuestring, key)
                                  : tl_json_is_uint64(value, key)) ||
           tl_refuse_type(value, tl_at("tiling_key"),
                          "an integer from 0 to 2^64 - 1, or a decimal or 0x string of one",
                          problem);
}

static bool read_offset(const cJSON *value, uint64_t *offset, tl_problem *problem) {
    return value == NULL || tl_json_is_uint64(value, offset) ||
           tl_refuse_type(value, tl_at("offset"), "an integer from 0 to 2^64 - 1", problem);
}

static bool read_encoding(const cJSON *value, tl_encoding *encoding, tl_problem *problem) {
    static const char *const NAMES[] = {
        [TL_HEX] = "hex", [TL_INT32_WORDS] = "int32", [TL_INT64_WORDS] = "int64", NULL};
    int index = TL_HEX;
    if (!tl_read_word(value, tl_at("encoding"), NAMES, &index, problem)) {
        problem->rule = &tl_bad_tiling_data;
        return false;
    }
    *encoding = (tl_encoding)index;
    return true;
}

/* A list of words becomes the text that a log would have, so that the core has one way in. */
static bool read_word_list(const cJSON *list, tl_buffer *words, tl_problem *problem) {
    tl_place place = tl_at_entry("tiling_data", 0, NULL);
    for (const cJSON *item = list->child; item != NULL; item = item->next, place.index++) {
        int64_t word = 0;
        if (!tl_json_is_integer(item, &word) || word > TL_MAX_SIZE || word < -TL_MAX_SIZE) {
            return TL_REFUSE(problem, &tl_bad_tiling_data, place,
                             "word {} is {}, but a list takes integers below 2^53 in size; send "
                             "larger ones as text",
                             place.index + 1, tl_show_json(item));
        }
        tl_json_int(words, NULL, word);
    }
    return !words->failed || tl_refuse_for_memory(problem);
}

static bool read_text(const cJSON *value, tl_dump *dump, tl_buffer *words, tl_problem *problem) {
    if (value == NULL) {
        return tl_refuse_type(NULL, tl_at("tiling_data"), "the text of a dump", problem);
    }
    if (cJSON_IsString(value)) {
        dump->text = value->valuestring;
        return true;
    }
    if (!cJSON_IsArray(value) || dump->encoding == TL_HEX) {
        return TL_REFUSE(problem, &tl_bad_tiling_data, tl_at("tiling_data"),
                         "tiling_data is {}, but it must be text or, with the encoding int32 or "
                         "int64, a list of integers",
                         tl_show_json(value));
    }
    bool read = read_word_list(value, words, problem);
    dump->text = tl_buffer_text(words);
    return read;
}

/* `words` holds the dump's text if that was sent as a list. */
static bool read_dump(const cJSON *const *members, tl_dump *dump, tl_buffer *words,
                      tl_problem *problem) {
    uint64_t offset = 0;
    bool read = read_offset(members[OFFSET], &offset, problem) &&
                read_encoding(members[ENCODING], &dump->encoding, problem) &&
                read_text(members[TILING_DATA], dump, words, problem);
    dump->offset = offset;
    return read;
}

static bool decode_dump(const cJSON *const *members, tl_dump *dump, tl_decoded *decoded,
                        tl_problem *problem) {
    tl_buffer words = {0};
    bool done =
        (!dump->op->launches_kernel || read_key(members[TILING_KEY], &dump->tiling_key, problem)) &&
        read_dump(members, dump, &words, problem) && tl_decode(dump, decoded, problem);
    tl_free_buffer(&words);
    return done;
}

static void write_remarks(tl_buffer *out, const tl_decoded *decoded) {
    tl_json_uint(out, "trailing_bytes", decoded->trailing_bytes);
    if (decoded->more_than_padding) {
        tl_json_bool(out, "more_than_padding", true);
    }
    if (decoded->note != NULL) {
        tl_json_text(out, "note", decoded->note);
    }
}

static bool read_struct(const cJSON *const *members, tl_struct *found, tl_problem *problem) {
    const cJSON *name = members[STRUCT_NAME];
    for (int key = 0; key <= TILING_KEY; key++) {
        if (members[key] != NULL && key != TL_KEY_NAME) {
            return TL_REFUSE(problem, &tl_bad_request, tl_at(KEYS[key]),
                             "{} does not go with a struct, which alone lays the dump out; leave "
                             "one of them out",
                             KEYS[key]);
        }
    }
    if (!cJSON_IsString(members[STRUCT])) {
        return tl_refuse_type(members[STRUCT], tl_at("struct"), "the text of a header", problem);
    }
    return (name == NULL || cJSON_IsString(name) ||
            tl_refuse_type(name, tl_at("struct_name"), "a string", problem)) &&
           tl_read_struct(members[STRUCT]->valuestring, cJSON_GetStringValue(name), found, problem);
}

static bool answer_by_struct(const cJSON *const *members, tl_buffer *out, tl_problem *problem) {
    tl_struct found = {0};
    tl_dump dump = {0};
    tl_decoded decoded;
    tl_buffer words = {0};
    tl_buffer bytes = {0};
    bool done = read_struct(members, &found, problem) &&
                read_dump(members, &dump, &words, problem) &&
                (tl_reserve(&bytes, found.layout->size) || tl_refuse_for_memory(problem));
    decoded.layout = found.layout;
    done = done && tl_read_dump(&dump, found.name, (unsigned char *)bytes.data, &decoded, problem);
    if (done) {
        tl_json_object(out, NULL);
        tl_json_text(out, "struct_name", found.name);
        tl_write_fields(out, "fields", found.layout, bytes.data);
        write_remarks(out, &decoded);
        tl_write_layout(out, "layout", found.layout);
        tl_json_end_object(out);
    }
    tl_free_buffer(&bytes);
    tl_free_buffer(&words);
    tl_free_struct(&found);
    return done;
}

static bool answer(const cJSON *root, const tl_context *context, tl_call *call, tl_buffer *out,
                   tl_problem *problem) {
    const cJSON *members[KEY_COUNT];
    if (!tl_read_members(root, tl_at(NULL), KEYS, TL_REFUSE_OTHERS, members, problem)) {
        return false;
    }
    if (members[STRUCT] != NULL || members[STRUCT_NAME] != NULL) {
        return answer_by_struct(members, out, problem);
    }
    if (!tl_read_op_and_chip(members, context, call, problem)) {
        return false;
    }
    tl_dump dump = {.op = call->task.request.op, .target = call->task.request.target};
    tl_decoded decoded;
    tl_plan plan;
    bool compares = members[dump.op->input_count > 0 ? TL_KEY_INPUTS : TL_KEY_ATTRS] != NULL;
    if (!decode_dump(members, &dump, &decoded, problem) ||
        (compares && !(tl_read_arguments(members, call, problem) && tl_check_call(call, problem) &&
                       tl_plan_call(call, &plan, problem)))) {
        return false;
    }
    tl_json_object(out, NULL);
    tl_write_op_and_chip(out, &call->task.request);
    if (dump.op->launches_kernel) {
        tl_json_uint(out, "tiling_key", dump.tiling_key);
    }
    tl_write_fields(out, "fields", decoded.layout, decoded.data);
    write_remarks(out, &decoded);
    tl_json_text(out, "reference", tl_reference());
    if (compares) {
        tl_write_differences(out, dump.tiling_key, &decoded, &plan);
    }
    tl_json_end_object(out);
    return true;
}

bool tl_answer_decode(tl_span text, const tl_context *context, tl_buffer *out,
                      tl_problem *problem) {
    cJSON *root = tl_json_parse(text, problem);
    if (root == NULL) {
        return false;
    }
    tl_context defaults = tl_diagnosis_context(context);
    tl_call call;
    tl_begin_call(&call);
    bool answered = answer(root, &defaults, &call, out, problem);
    tl_end_call(&call);
    tl_json_release(root);
    return answered;
}
