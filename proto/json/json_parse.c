#include "proto/json/json_parse.h"

#include "proto/json/exact_json.h"
#include "proto/json/json_refusals.h"
#include <ctype.h>
#include <limits.h>
#include <stdalign.h>
#include <stdlib.h>
#include <sys/mman.h>

/* An ordinary request needs 2 KB. What does not fit the first block spills into further ones. */
enum { BLOCK_BYTES = 32768, SHOWN_BYTES = 24 };

/* Past this, blocks are huge pages: faults on small ones took a quarter of the longest parse. */
enum { SMALL_DOCUMENT_BYTES = 1 << 20, HUGE_PAGE_BYTES = 2 << 20 };

/* Long texts are searched in runs of a fixed length, which lets the compiler use vectors. */
enum { RUN = 64 };

typedef struct spilled_block {
    struct spilled_block *earlier;
    alignas(max_align_t) char bytes[];
} spilled_block;

static _Thread_local struct {
    bool parsing;
    bool out_of_memory;
    char *next;  /* the free part of the latest block */
    size_t room; /* and its size */
    size_t spilled_bytes;
    spilled_block *spilled;
    alignas(max_align_t) char block[BLOCK_BYTES];
} arena;

static bool arenas_in_use;

static spilled_block *allocate_block(size_t size) {
    size_t bytes = sizeof(spilled_block) + size;
    if (bytes != HUGE_PAGE_BYTES) {
        return malloc(bytes);
    }
    spilled_block *page = aligned_alloc(bytes, bytes);
    if (page != NULL) {
        madvise(page, bytes, MADV_HUGEPAGE);
    }
    return page;
}

static size_t usual_block_size(void) {
    bool is_large = arena.spilled_bytes >= SMALL_DOCUMENT_BYTES &&
                    arena.spilled_bytes + HUGE_PAGE_BYTES <= TL_MAX_PARSER_BYTES;
    return is_large ? HUGE_PAGE_BYTES - sizeof(spilled_block) : BLOCK_BYTES;
}

/* NULL past the limit, or without memory. */
static char *spill(size_t size) {
    arena.spilled_bytes += size;
    if (arena.spilled_bytes > TL_MAX_PARSER_BYTES) {
        return NULL;
    }
    spilled_block *added = allocate_block(size);
    if (added == NULL) {
        arena.out_of_memory = true;
        return NULL;
    }
    added->earlier = arena.spilled;
    arena.spilled = added;
    return added->bytes;
}

static bool start_block(void) {
    size_t size = usual_block_size();
    arena.next = spill(size);
    arena.room = arena.next == NULL ? 0 : size;
    return arena.next != NULL;
}

static void *arena_allocate(size_t size) {
    if (!arena.parsing) {
        return malloc(size);
    }
    size_t aligned = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (aligned > arena.room) {
        if (aligned > BLOCK_BYTES) {
            return spill(aligned); /* a block of its own, so that the room is not given up */
        }
        if (!start_block()) {
            return NULL;
        }
    }
    arena.room -= aligned;
    arena.next += aligned;
    return arena.next - aligned;
}

/* A document's memory goes all at once, in tl_json_release. */
static void arena_free(void *memory) {
    if (!arena.parsing) {
        free(memory);
    }
}

void tl_json_use_arenas(void) {
    cJSON_InitHooks(&(cJSON_Hooks){arena_allocate, arena_free});
    arenas_in_use = true;
}

size_t tl_bom_size(tl_span text) {
    return text.size >= 3 && memcmp(text.data, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

static bool is_blank_byte(char byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static bool is_blank_run(const char *bytes) {
    unsigned char all = 1;
    for (size_t i = 0; i < RUN; i++) {
        all = (unsigned char)(all & is_blank_byte(bytes[i]));
    }
    return all;
}

/* Run by run, a batch of 16 MB of blanks holds its thread for 5 ms in place of 23. */
static size_t skip_blanks(tl_span text, size_t offset) {
    while (offset + RUN <= text.size && is_blank_run(text.data + offset)) {
        offset += RUN;
    }
    while (offset < text.size && is_blank_byte(text.data[offset])) {
        offset++;
    }
    return offset;
}

bool tl_is_blank(tl_span text) {
    return skip_blanks(text, tl_bom_size(text)) == text.size;
}

/* Columns count characters, as editors do. */
static void step_over(char byte, int *line, int *column) {
    *line += byte == '\n';
    *column = byte == '\n' ? 1 : *column + ((byte & 0xC0) != 0x80);
}

size_t tl_json_error_offset(tl_span text, const tl_problem *problem) {
    int line = 1;
    int column = 1;
    size_t offset = tl_bom_size(text);
    while (offset < text.size && (line < problem->line || column < problem->column)) {
        step_over(text.data[offset++], &line, &column);
    }
    return offset;
}

/* The start of every bad_json problem. */
static void refuse_at(int64_t line, int64_t column, tl_problem *problem) {
    TL_REFUSE(problem, &tl_bad_json, tl_at(NULL), "at line {}, column {}", line, column);
    problem->line = (int)tl_min(line, INT_MAX);
    problem->column = (int)tl_min(column, INT_MAX);
}

void tl_move_json_problem(tl_problem *problem, int64_t line, int64_t column) {
    if (problem->rule != &tl_bad_json) {
        return;
    }
    tl_problem unmoved = *problem;
    refuse_at(unmoved.line, unmoved.column, problem);
    const char *reason = unmoved.detail + strlen(problem->detail);
    refuse_at(line + unmoved.line - 1, unmoved.column + (unmoved.line == 1 ? column - 1 : 0),
              problem);
    TL_ADD_DETAIL(problem, "{}", reason);
}

/* Those whose bits under `mask` are `value`. */
static int64_t count_bytes(tl_span text, unsigned char mask, unsigned char value) {
    int64_t count = 0;
    size_t at = 0;
    for (; at + RUN <= text.size; at += RUN) {
        unsigned char in_run = 0;
        for (size_t i = 0; i < RUN; i++) {
            in_run = (unsigned char)(in_run + (((unsigned char)text.data[at + i] & mask) == value));
        }
        count += in_run;
    }
    for (; at < text.size; at++) {
        count += ((unsigned char)text.data[at] & mask) == value;
    }
    return count;
}

bool tl_refuse_json_at(tl_span text, size_t offset, const char *reason, tl_problem *problem) {
    size_t start = tl_bom_size(text);
    tl_span before =
        offset > start ? (tl_span){text.data + start, offset - start} : (tl_span){"", 0};
    const char *newline = memrchr(before.data, '\n', before.size);
    size_t line_start = newline == NULL ? 0 : (size_t)(newline - before.data) + 1;
    tl_span own_line = {before.data + line_start, before.size - line_start};
    int64_t line = 1 + count_bytes((tl_span){before.data, line_start}, 0xFF, '\n');
    int64_t column = 1 + (int64_t)own_line.size - count_bytes(own_line, 0xC0, 0x80);
    char near[SHOWN_BYTES + 1] = "";
    for (size_t i = 0; i < SHOWN_BYTES && offset + i < text.size; i++) {
        near[i] = text.data[offset + i];
    }
    near[strcspn(near, "\r\n")] = '\0';
    refuse_at(line, column, problem);
    if (near[0] != '\0') {
        TL_ADD_DETAIL(problem, ", near {}", tl_show_excerpt(near));
    }
    TL_ADD_DETAIL(problem, ": {}", reason);
    return false;
}

bool tl_refuse_json(tl_span text, size_t offset, tl_problem *problem) {
    if (tl_is_blank(text)) {
        return tl_refuse_json_at(text, 0, "the text is empty, but it must be a JSON object",
                                 problem);
    }
    if (memchr(text.data, '\0', text.size) != NULL) {
        return tl_refuse_json_at(text, offset,
                                 "the text holds NUL bytes, as UTF-16 does; send UTF-8", problem);
    }
    return tl_refuse_json_at(
        text, offset,
        skip_blanks(text, offset + 1) >= text.size
            ? "the JSON is cut short, or wrong at its very end"
            : "this is not JSON, which needs double quotes, lower-case true, false and "
              "null, no comments, no trailing commas, and at most 1000 levels",
        problem);
}

/* cJSON would silently end a string at a NUL, at \u0000, or at a \u without four hex digits. */
static bool check_strings(tl_span text, tl_problem *problem) {
    const char *end = text.data + text.size;
    const char *nul = memchr(text.data, '\0', text.size);
    if (nul != NULL) {
        return tl_refuse_json(text, (size_t)(nul - text.data), problem);
    }
    for (const char *at = text.data; at < end; at += 2) {
        at = memchr(at, '\\', (size_t)(end - at));
        if (at == NULL || end - at < 6) {
            break;
        }
        bool sound = at[1] != 'u' || memcmp(at + 2, "0000", 4) != 0;
        for (int i = 2; at[1] == 'u' && i < 6; i++) {
            sound = sound && isxdigit((unsigned char)at[i]);
        }
        if (!sound) {
            return tl_refuse_json_at(text, (size_t)(at - text.data),
                                     "\\u needs four hex digits, and they must not be 0000",
                                     problem);
        }
    }
    return true;
}

/* strtod is slow on these: a megabyte of 1e-320 takes twice as long to parse as one of 1. */
static bool check_numbers(tl_span text, tl_problem *problem) {
    return text.size <= TL_MAX_EXTREME_NUMBERS * strlen("1e39,") ||
           tl_count_extreme_numbers(text) <= TL_MAX_EXTREME_NUMBERS ||
           TL_REFUSE(problem, &tl_too_large, tl_at(NULL),
                     "the text has more than {} numbers with an exponent below {} or above {}; "
                     "nothing reads so many, so leave out the lists that hold them",
                     TL_MAX_EXTREME_NUMBERS, TL_LEAST_USUAL_EXPONENT, TL_MOST_USUAL_EXPONENT);
}

static void refuse_parse(tl_span text, size_t offset, tl_problem *problem) {
    if (arena.spilled_bytes > TL_MAX_PARSER_BYTES) {
        TL_REFUSE(
            problem, &tl_too_large, tl_at(NULL),
            "the request has too many values to parse in {} bytes, which hold 160000 numbers; "
            "leave out each const_value that the operator does not read",
            TL_MAX_PARSER_BYTES);
    } else if (arena.out_of_memory) {
        tl_refuse_for_memory(problem);
    } else {
        tl_refuse_json(text, offset, problem);
    }
}

cJSON *tl_json_parse(tl_span text, tl_problem *problem) {
    if (text.size > TL_MAX_REQUEST_BYTES) {
        TL_REFUSE(problem, &tl_too_large, tl_at(NULL),
                  "the request has {} bytes; at most {} are accepted", text.size,
                  TL_MAX_REQUEST_BYTES);
        return NULL;
    }
    if (text.size == 0) {
        tl_refuse_json(text, 0, problem);
        return NULL;
    }
    if (!check_strings(text, problem) || !check_numbers(text, problem)) {
        return NULL;
    }
    const char *end = text.data;
    arena.next = arena.block;
    arena.room = BLOCK_BYTES;
    arena.spilled_bytes = 0;
    arena.out_of_memory = false;
    arena.parsing = true;
    cJSON *root = cJSON_ParseWithLengthOpts(text.data, text.size, &end, false);
    bool is_parsed = root != NULL && tl_keep_large_digits(root, text);
    arena.parsing = false;
    if (!is_parsed) {
        arena.out_of_memory = arena.out_of_memory || root != NULL;
        tl_json_release(root);
        refuse_parse(text, (size_t)(end - text.data), problem);
        return NULL;
    }
    size_t rest = skip_blanks(text, (size_t)(end - text.data));
    if (rest < text.size) {
        tl_json_release(root);
        tl_refuse_json_at(text, rest,
                          "text follows the end of the JSON; several requests go into a batch, or "
                          "each on its own line of a file",
                          problem);
        return NULL;
    }
    return root;
}

void tl_json_release(cJSON *root) {
    if (!arenas_in_use) {
        cJSON_Delete(root);
    }
    while (arena.spilled != NULL) {
        spilled_block *last = arena.spilled;
        arena.spilled = last->earlier;
        free(last);
    }
#ifndef NDEBUG
    /* So that tests notice a string that is kept too long. */
    memset(arena.block, '#', arena.spilled_bytes > 0 ? BLOCK_BYTES : BLOCK_BYTES - arena.room);
#endif
}
