#include "proto/reports/decode.h"
#include "clients/cli/plan_view.h"
#include "clients/cli/request.h"
#include "proto/json/json_parse.h"
#include <inttypes.h>

static void show_warnings(const invocation *run, const cJSON *answer) {
    if (tl_member(answer, "note") != NULL) {
        putchar('\n');
        print_paragraph(WARNING, 0, "Note: %s", text_at(answer, "note"));
    }
    if (has_unread_bytes(answer)) {
        putchar('\n');
        print_paragraph(WARNING, 0,
                        "%s bytes are left over, which is more than padding. Check --encoding "
                        "(int32 or int64), --offset, %s.",
                        text_at(answer, "trailing_bytes"),
                        has_flag(run, FLAG_STRUCT) ? "and --struct-name"
                                                   : "--key and the release of CANN");
    }
}

static void show_decoded(const invocation *run, const cJSON *answer) {
    if (tl_member(answer, "struct_name") != NULL) {
        print_paragraph(BOLD, 0, "%s", text_at(answer, "struct_name"));
    } else {
        show_op_and_chip(answer);
    }
    table rows = {.align = "", .indent = 2};
    add_pair(&rows, "tiling key", tl_member(answer, "tiling_key"));
    add_pair(&rows, "trailing bytes", tl_member(answer, "trailing_bytes"));
    add_pair(&rows, "layout of", tl_member(answer, "reference"));
    print_table(&rows);
    show_warnings(run, answer);
    show_fields(answer, tl_member(answer, "layout"));
    if (tl_member(answer, "differences") != NULL) {
        show_differences(tl_member(answer, "differences"));
    }
}

static cJSON *read_dump(const char *path) {
    tl_buffer text = read_small_file(path);
    if (text.size > TL_MAX_REQUEST_BYTES || strlen(text_of(&text)) != text.size) {
        stop(EXIT_USAGE,
             "%s must be UTF-8 text of at most %d bytes; for a binary dump, pipe xxd -p into "
             "--data-file -",
             path, TL_MAX_REQUEST_BYTES);
    }
    cJSON *dump = cJSON_CreateString(text.data + tl_bom_size(tl_span_of(&text)));
    tl_free_buffer(&text);
    return dump;
}

static cJSON *parse_key(const char *text) {
    uint64_t key = 0;
    if (!tl_parse_tiling_key(text, &key)) {
        stop(EXIT_USAGE,
             "--key is \"%.64s\", but it must be a whole number below 2^64, as in 27 or 0x1b",
             text);
    }
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, key);
    return allocated(cJSON_CreateRaw(digits));
}

static cJSON *read_struct_request(const invocation *run) {
    limit_words(run, 0, "--struct takes the place of the operator");
    check_flags(&run->given,
                ~(FLAG_BIT(PLATFORM) | FLAG_BIT(FILE) | FLAG_BIT(POLICY) | FLAG_BIT(KEY)),
                "decode --struct");
    tl_buffer header = read_header(run);
    cJSON *body = allocated(cJSON_CreateObject());
    set_member(body, "struct", cJSON_CreateString(text_of(&header)));
    if (has_flag(run, FLAG_STRUCT_NAME)) {
        set_member(body, "struct_name", cJSON_CreateString(value_of(run, FLAG_STRUCT_NAME)));
    }
    tl_free_buffer(&header);
    return body;
}

exit_status run_decode(invocation *run) {
    bool has_data = has_flag(run, FLAG_DATA) || has_flag(run, FLAG_DATA_FILE);
    if (has_flag(run, FLAG_DATA) && has_flag(run, FLAG_DATA_FILE)) {
        stop(EXIT_USAGE, "--data and --data-file contradict each other; give one");
    }
    if (!has_flag(run, FLAG_FILE) && !has_data) {
        stop(EXIT_USAGE,
             "decode needs the dump as --data or --data-file, and a kernel's tiling key as --key");
    }
    cJSON *body = wants_struct(run) ? read_struct_request(run) : read_request(run);
    if (has_flag(run, FLAG_KEY)) {
        set_member(body, "tiling_key", parse_key(value_of(run, FLAG_KEY)));
    }
    set_number(body, "offset", run, FLAG_OFFSET);
    if (has_flag(run, FLAG_ENCODING)) {
        set_member(body, "encoding", cJSON_CreateString(value_of(run, FLAG_ENCODING)));
    }
    if (has_data) {
        set_member(body, "tiling_data",
                   has_flag(run, FLAG_DATA) ? cJSON_CreateString(value_of(run, FLAG_DATA))
                                            : read_dump(value_of(run, FLAG_DATA_FILE)));
    }
    return ask_and_show(run, "POST", "/v1/decode", body, show_decoded);
}
