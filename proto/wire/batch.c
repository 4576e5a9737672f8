#include "proto/wire/batch.h"

#include "proto/json/json_parse.h"
#include "proto/json/json_read.h"
#include "proto/wire/problem.h"

/* The items are the first list that is a member of the body. No other member may be a list. */
enum { LIST_DEPTH = 2 };

/* A sound frame has about a dozen. Parsing 160,000 more would come on top of opening the batch. */
enum { MOST_OTHER_COMMAS = 10000 };

static void add_mark(tl_batch *batch, size_t offset) {
    if (batch->mark_count <= TL_MAX_BATCH_ITEMS) {
        batch->marks[batch->mark_count] = (uint32_t)offset;
    }
    batch->mark_count++;
}

static void scan_punctuation(tl_batch *batch, char character, size_t offset) {
    bool between_items = batch->in_list && batch->depth == LIST_DEPTH;
    if (character == '[' || character == '{') {
        if (batch->after_value && batch->run_on == 0 && (between_items || batch->depth == 0)) {
            batch->run_on = offset;
        }
        if (++batch->depth == LIST_DEPTH && character == '[' && batch->mark_count == 0) {
            batch->in_list = true;
            add_mark(batch, offset);
        }
    } else if (character == ']' || character == '}') {
        batch->depth--;
        batch->after_value = true;
        if (between_items) {
            batch->in_list = false;
            batch->past_list = true;
            add_mark(batch, offset);
        }
    } else if (character == ',') {
        batch->after_value = false;
        batch->other_commas += !batch->in_list;
        if (between_items) {
            add_mark(batch, offset);
        }
    }
}

/* Within a string, so the opening quote ends the search at the latest. */
static bool is_escaped(const char *quote) {
    const char *backslashes = quote;
    while (backslashes[-1] == '\\') {
        backslashes--;
    }
    return (quote - backslashes) % 2 == 1;
}

/* Returns the offset after the closing quote, or the end if there is none yet. */
static size_t scan_string(tl_batch *batch, tl_span body, size_t offset) {
    const char *quote = NULL;
    do {
        quote = memchr(body.data + offset, '"', body.size - offset);
        offset = quote == NULL ? body.size : (size_t)(quote - body.data) + 1;
    } while (quote != NULL && is_escaped(quote));
    batch->in_string = quote == NULL;
    return offset;
}

void tl_scan_batch(tl_batch *batch, tl_span body) {
    size_t offset = batch->in_string ? scan_string(batch, body, batch->scanned) : batch->scanned;
    while (offset < body.size) {
        if (body.data[offset] == '"') {
            offset = scan_string(batch, body, offset + 1);
        } else {
            scan_punctuation(batch, body.data[offset], offset);
            offset++;
        }
    }
    batch->scanned = offset;
}

tl_span tl_batch_item(const tl_batch *batch, tl_span body, size_t index) {
    size_t start = batch->marks[index] + 1;
    return (tl_span){body.data + start, batch->marks[index + 1] - start};
}

static bool count_items(tl_batch *batch, tl_span body, tl_problem *problem) {
    size_t count = batch->mark_count - 1;
    if (count > TL_MAX_BATCH_ITEMS) {
        return TL_REFUSE(problem, &tl_too_large, tl_at("requests"),
                         "the batch has {} requests; at most {} are accepted", count,
                         TL_MAX_BATCH_ITEMS);
    }
    batch->item_count = count == 1 && tl_is_blank(tl_batch_item(batch, body, 0)) ? 0 : count;
    for (size_t i = 0; count > 1 && i < count; i++) {
        if (tl_is_blank(tl_batch_item(batch, body, i))) {
            return tl_refuse_json(body, batch->marks[i], problem); /* a stray comma */
        }
    }
    return true;
}

static bool read_defaults(tl_batch *batch, const cJSON *root, tl_problem *problem) {
    static const char *const KEYS[] = {"requests", "platform", "policy", NULL};
    enum { REQUESTS, PLATFORM, POLICY, KEY_COUNT };
    const cJSON *members[KEY_COUNT];
    if (!cJSON_IsObject(root)) {
        return tl_refuse_type(root, tl_at(NULL), "an object: {\"requests\":[...]}", problem);
    }
    if (!tl_read_members(root, tl_at(NULL), KEYS, TL_REFUSE_OTHERS, members, problem) ||
        !tl_read_policy(members[POLICY], &batch->context.policy, problem)) {
        return false;
    }
    if (!cJSON_IsArray(members[REQUESTS])) {
        return tl_refuse_type(members[REQUESTS], tl_at("requests"), "a list of requests", problem);
    }
    if (members[PLATFORM] == NULL) {
        return true;
    }
    if (tl_read_chip(members[PLATFORM], batch->context.catalog, &batch->chip, problem)) {
        batch->context.chip = &batch->chip;
        return true;
    }
    /* An unusable default fails the items that rely on it, as it would if they gave it. */
    batch->chip_problem = *problem;
    batch->context.chip_problem = &batch->chip_problem;
    return problem->rule != &tl_bad_request;
}

/* An error in the body without its items has another line and column in the body as it was sent. */
static void relocate(const tl_batch *batch, tl_span body, tl_span frame, tl_problem *problem) {
    size_t offset = tl_json_error_offset(frame, problem);
    size_t cut = body.size - frame.size;
    tl_refuse_json(body, offset > batch->marks[0] ? offset + cut : offset, problem);
}

static bool read_frame(tl_batch *batch, tl_span body, tl_span frame, tl_problem *problem) {
    cJSON *root = tl_json_parse(frame, problem);
    if (root == NULL) {
        if (problem->rule == &tl_bad_json && frame.size < body.size) {
            relocate(batch, body, frame, problem);
        }
        return false;
    }
    bool read = read_defaults(batch, root, problem);
    tl_json_release(root);
    return read;
}

bool tl_open_batch(tl_batch *batch, tl_span body, const tl_catalog *catalog, tl_problem *problem) {
    batch->context = (tl_context){.catalog = catalog};
    if (batch->run_on != 0) { /* taken for one item, it would pair later results wrongly */
        return tl_refuse_json_at(body, batch->run_on,
                                 "one value follows another without a comma; a batch is one "
                                 "object, {\"requests\":[...]}, and not JSON Lines",
                                 problem);
    }
    if (!batch->past_list) {
        /* It cannot be a batch, and the parser finds the reason. */
        if (body.size > TL_MAX_REQUEST_BYTES) {
            return batch->depth != 0 || batch->in_string
                       ? tl_refuse_json(body, body.size - 1, problem)
                       : tl_refuse_type(NULL, tl_at("requests"), "a list of requests", problem);
        }
        return read_frame(batch, body, body, problem) && tl_refuse_json(body, 0, problem);
    }
    if (!count_items(batch, body, problem)) {
        return false;
    }
    size_t list_end = batch->marks[batch->mark_count - 1];
    size_t frame_size = batch->marks[0] + 1 + body.size - list_end;
    if (frame_size > TL_MAX_REQUEST_BYTES) {
        return TL_REFUSE(problem, &tl_too_large, tl_at(NULL),
                         "the batch has {} bytes outside its list; at most {} are accepted",
                         frame_size, TL_MAX_REQUEST_BYTES);
    }
    if (batch->other_commas > MOST_OTHER_COMMAS) {
        return TL_REFUSE(problem, &tl_too_large, tl_at(NULL),
                         "the batch has over {} values outside its first list; beside requests, it "
                         "takes only platform and policy",
                         MOST_OTHER_COMMAS);
    }
    tl_buffer frame = {0};
    tl_put_bytes(&frame, body.data, batch->marks[0] + 1);
    tl_put_bytes(&frame, body.data + list_end, body.size - list_end);
    bool read = frame.failed ? tl_refuse_for_memory(problem)
                             : read_frame(batch, body, tl_span_of(&frame), problem);
    tl_free_buffer(&frame);
    return read;
}
