#include "clients/cli/request.h"

#include "clients/cli/typed_text.h"
#include "proto/json/json_parse.h"
#include "proto/json/json_read.h"
#include "proto/json/json_write.h"
#include "proto/wire/problem.h"
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

int open_input(const char *path) {
    int file = strcmp(path, "-") == 0 ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        stop(EXIT_USAGE, "cannot read %s: %s", path, strerror(errno));
    }
    return file;
}

/* Appends up to `most` bytes, as many as one read gives. False at the end. */
static bool read_input(int file, const char *path, tl_buffer *text, size_t most) {
    tl_reserve(text, most);
    text_of(text);
    ssize_t size = read(file, text->data + text->size, most);
    if (size < 0) {
        stop(EXIT_USAGE, "cannot read %s: %s", path, strerror(errno));
    }
    text->size += (size_t)size;
    text_of(text);
    return size > 0;
}

tl_buffer read_small_file(const char *path) {
    tl_buffer text = {0};
    int file = open_input(path);
    for (bool more = true; more && text.size <= TL_MAX_REQUEST_BYTES;) {
        more = read_input(file, path, &text, 65536);
    }
    close(file);
    return text;
}

/* A file that is no JSON gets the problem that the API would give it. */
static cJSON *read_request_file(invocation *run, const char *path) {
    tl_buffer text = read_small_file(path);
    tl_problem problem = {0};
    cJSON *request = NULL;
    if (text.size > TL_MAX_REQUEST_BYTES) {
        TL_REFUSE(&problem, &tl_too_large, tl_at(NULL),
                  "the file has more than the {} bytes that a request may have; for many requests, "
                  "use tilingctl batch",
                  TL_MAX_REQUEST_BYTES);
    } else {
        request = tl_json_parse(tl_span_of(&text), &problem);
    }
    if (request != NULL && !cJSON_IsObject(request)) {
        tl_set_type_problem(request, tl_at(NULL), "an object", &problem);
    }
    if (!cJSON_IsObject(request)) {
        text.size = 0;
        tl_write_problem(&text, &problem);
        run->reply = (tl_reply){tl_http_status(problem.rule), text_of(&text), text.size};
        stop_if_refused(run);
    }
    allocated(tl_keep_digits(request, tl_span_of(&text)) ? request : NULL);
    tl_free_buffer(&text);
    return request;
}

static cJSON *new_request(const char *op) {
    cJSON *request = allocated(cJSON_CreateObject());
    set_member(request, "op", cJSON_CreateString(op));
    return request;
}

cJSON *ask_for_schema(invocation *run, const char *op) {
    tl_buffer path = {0};
    tl_put(&path, "/v1/ops/");
    put_escaped(&path, op);
    cJSON *schema = ask(run, "GET", text_of(&path), NULL);
    tl_free_buffer(&path);
    if (run->reply.status == 404) {
        ask(run, "POST", "/v1/tile", new_request(op)); /* to stop with unknown_op, as -f does */
    }
    stop_if_refused(run);
    if (!cJSON_IsArray(tl_member(schema, "attrs"))) {
        refuse_reply(run);
    }
    return schema;
}

/* The schema is the daemon's own, so this serves operators that are newer than this program. */
static cJSON *read_request_words(invocation *run) {
    for (int i = 0; i < run->given.word_count; i++) {
        make_punctuation_ascii(run->given.words[i]);
    }
    cJSON *schema = ask_for_schema(run, run->given.words[0]);
    cJSON *request = new_request(run->given.words[0]);
    read_short_form(request, schema, run->given.words + 1, run->given.word_count - 1);
    bool needs_inputs = first_at(schema, "inputs") != NULL && !has_flag(run, FLAG_KEY);
    if (needs_inputs && tl_member(request, "inputs") == NULL) {
        set_member(request, "inputs", cJSON_CreateArray()); /* so that the refusal names them */
    }
    cJSON_Delete(schema);
    return request;
}

static cJSON *read_bare_request(invocation *run) {
    if (has_flag(run, FLAG_FILE)) {
        limit_words(run, 0, "the file of -f is the whole request");
        return read_request_file(run, value_of(run, FLAG_FILE));
    }
    if (run->given.word_count == 0) {
        stop(EXIT_USAGE, "name an operator, as tilingctl ops lists them, or give -f FILE");
    }
    return read_request_words(run);
}

/* Turns the last chip of the list into {"base":NAME,...}, if it is not that yet. */
static void add_override(cJSON *chips, char *key, const char *given) {
    char *value = strchr(key, '=');
    *value++ = '\0';
    int last = cJSON_GetArraySize(chips) - 1;
    int64_t number = 0;
    if (last < 0 || !parse_integer(value, &number)) {
        stop(EXIT_USAGE,
             "-p is \"%.64s\", but an override follows its chip and is a whole number, as in "
             "910B2:ub_size=98304",
             given);
    }
    cJSON *chip = cJSON_DetachItemFromArray(chips, last);
    if (cJSON_IsString(chip)) {
        cJSON *base = chip;
        chip = allocated(cJSON_CreateObject());
        set_member(chip, "base", base);
    }
    cJSON_AddItemToObject(chip, key, new_integer(number));
    cJSON_AddItemToArray(chips, chip);
}

static char *trim(char *text) {
    for (size_t size = strlen(text); size > 0 && text[size - 1] == ' '; size--) {
        text[size - 1] = '\0';
    }
    return text + strspn(text, " ");
}

cJSON *read_chips(const invocation *run) {
    const char *given = value_of(run, FLAG_PLATFORM);
    cJSON *chips = allocated(cJSON_CreateArray());
    char *copy = allocated(strdup(given));
    make_punctuation_ascii(copy);
    for (char *part = strtok(copy, ",:"); part != NULL; part = strtok(NULL, ",:")) {
        part = trim(part); /* a blank within is part of the name, as in "Ascend 910B3" */
        if (strchr(part, '=') != NULL) {
            add_override(chips, part, given);
        } else if (*part != '\0') {
            cJSON_AddItemToArray(chips, allocated(cJSON_CreateString(part)));
        }
    }
    free(copy);
    if (chips->child == NULL) {
        stop(EXIT_USAGE, "-p is empty, but it must name a chip, as tilingctl platforms lists them");
    }
    return chips;
}

cJSON *read_replacements(const invocation *run) {
    cJSON *replacements = allocated(cJSON_CreateObject());
    if (has_flag(run, FLAG_PLATFORM)) {
        cJSON *chips = read_chips(run);
        if (cJSON_GetArraySize(chips) > 1) {
            stop(EXIT_USAGE,
                 "-p \"%.64s\" reads as several chips, which only tilingctl compare takes; one is "
                 "written as in 910B2 or 910B2:vector_cores=8",
                 value_of(run, FLAG_PLATFORM));
        }
        set_member(replacements, "platform", cJSON_DetachItemFromArray(chips, 0));
        cJSON_Delete(chips);
    }
    if (has_flag(run, FLAG_POLICY)) {
        set_member(replacements, "policy", cJSON_CreateString(value_of(run, FLAG_POLICY)));
    }
    return replacements;
}

void replace_members(cJSON *request, const cJSON *replacements) {
    for (const cJSON *member = replacements->child; member != NULL && cJSON_IsObject(request);
         member = member->next) {
        set_member(request, member->string, cJSON_Duplicate(member, true));
    }
}

cJSON *read_request(invocation *run) {
    cJSON *replacements = read_replacements(run);
    cJSON *request = read_bare_request(run);
    replace_members(request, replacements);
    cJSON_Delete(replacements);
    return request;
}

void set_number(cJSON *object, const char *key, const invocation *run, flag which) {
    if (has_flag(run, which)) {
        set_member(object, key, new_integer(number_of(&run->given, which, 0, TL_MAX_SIZE)));
    }
}

tl_buffer read_header(const invocation *run) {
    const char *path = value_of(run, FLAG_STRUCT);
    if (path == NULL) {
        stop(EXIT_USAGE, "--struct-name needs the header, as --struct FILE");
    }
    tl_buffer text = read_small_file(path);
    if (strlen(text_of(&text)) != text.size) {
        stop(EXIT_USAGE, "%s has NUL bytes, as UTF-16 does; save the header as UTF-8", path);
    }
    /* Comments may be in GBK or Latin-1, which JSON cannot carry. */
    tl_buffer json = {0};
    tl_json_text(&json, NULL, text_of(&text));
    cJSON *string = allocated(cJSON_Parse(text_of(&json)));
    text.size = 0;
    tl_put(&text, string->valuestring);
    cJSON_Delete(string);
    tl_free_buffer(&json);
    return text;
}
