/* What is printed of a faulting launch: its arguments, which hold the tiling data, and the dumps.
 */
#include "proto/reports/log/events.h"
#include <ctype.h>
#include <endian.h>

enum { WORD_BYTES = 8 };

/* ---- The arguments ---- */

/* The range's end is the last index in some releases and one more in others, so it is ignored. */
const char *tl_find_arguments(const char *text, uint64_t *first_index) {
    tl_match match = {0};
    const char *words = tl_find_match(text, "args(", "%u to %u) after execute:", &match);
    words =
        words != NULL ? words : tl_find_match(text, "args after execute(", "%u to %u):", &match);
    *first_index = match.numbers[0].value;
    return words;
}

void tl_read_arguments_at(tl_fault *fault, const char *words, uint64_t index, bool is_cut) {
    tl_match match;
    for (; index < TL_MAX_ARGUMENT_WORDS && (words = tl_match_at(words, " %x", &match)) != NULL &&
           !(is_cut && *words == '\0');
         index++, words += *words == ',') {
        if (!fault->has_argument[index]) {
            uint64_t word = htole64(match.numbers[0].value);
            memcpy(fault->arguments[index], &word, WORD_BYTES);
            fault->has_argument[index] = true;
        }
    }
}

/* The index that the word at `index` is the address of, or -1. */
static int target_of(const tl_fault *fault, int index, int count) {
    uint64_t word = 0;
    memcpy(&word, fault->arguments[index], WORD_BYTES);
    uint64_t offset = le64toh(word) - fault->base.value;
    return offset % WORD_BYTES == 0 && offset / WORD_BYTES < (uint64_t)count
               ? (int)(offset / WORD_BYTES)
               : -1;
}

/* They run to the next place that the tiling pointer or a word before it points at. */
static tl_logged_bytes bytes_behind(const tl_fault *fault, int pointer, int tiling_pointer,
                                    int count) {
    int start = target_of(fault, pointer, count);
    int end = count;
    for (int i = 0; i <= tiling_pointer; i++) {
        int other = target_of(fault, i, count);
        end = other > start && other < end ? other : end;
    }
    const unsigned char *block = (const unsigned char *)fault->arguments;
    return (tl_logged_bytes){pointer, block + (size_t)start * WORD_BYTES,
                             (size_t)(end - start) * WORD_BYTES};
}

/*
 * The block holds the tensors' addresses, the workspace's, the tiling data's, one or two more, then
 * the tiling data itself, and then the inputs that the host passed by value.
 */
void tl_locate_tiling_data(tl_fault *fault) {
    int count = 0;
    while (fault->base.is_known && count < TL_MAX_ARGUMENT_WORDS && fault->has_argument[count]) {
        count++;
    }
    int pointer = 0;
    while (pointer < count && target_of(fault, pointer, count) != pointer + 2 &&
           target_of(fault, pointer, count) != pointer + 3) {
        pointer++;
    }
    if (pointer == count) {
        fault->data = (tl_logged_bytes){-1, fault->line_data, fault->line_size};
        return;
    }
    fault->data = bytes_behind(fault, pointer, pointer, count);
    size_t total = 0; /* words that all point at one place must not multiply the answer */
    for (int i = 0; i < pointer && fault->host_input_count < TL_MAX_HOST_INPUTS &&
                    total < sizeof fault->arguments;
         i++) {
        if (target_of(fault, i, count) >= 0) {
            fault->host_inputs[fault->host_input_count] = bytes_behind(fault, i, pointer, count);
            total += fault->host_inputs[fault->host_input_count++].size;
        }
    }
}

/* ---- The brief dump: sizes ---- */

static void begin_loading(tl_fault *fault, const char *what) {
    static const char *const TENSORS[] = {"normal tensor", "input tensor", "output tensor"};
    fault->loading = 0;
    for (int kind = 0; kind < TL_COUNT(TENSORS); kind++) {
        if (tl_starts_with(what, TENSORS[kind])) {
            fault->loading = tl_number_after(what, "index:").value * TL_COUNT(TENSORS) + kind + 1;
        }
    }
    for (int i = 0; i < fault->size_count; i++) { /* the same file may be given twice */
        fault->loading = fault->size_owners[i] == fault->loading ? 0 : fault->loading;
    }
}

static void add_size(tl_fault *fault, uint64_t size) {
    if (fault->loading != 0 && fault->size_count < TL_MAX_LOGGED_TENSORS && size <= INT64_MAX) {
        fault->size_owners[fault->size_count] = fault->loading;
        fault->sizes[fault->size_count++] = (int64_t)size;
    }
}

/* ---- The full dump: tensors, attrs and the start of the tiling data ---- */

static void name_dtype(tl_logged_tensor *tensor, tl_span logged) {
    char name[sizeof tensor->dtype] = "";
    TL_KEEP_FIRST(name, logged);
    for (char *at = name; *at != '\0'; at++) {
        *at = (char)tolower((unsigned char)*at);
    }
    TL_KEEP_FIRST(tensor->dtype, tl_whole(strcmp(name, "float") == 0  ? "float32"
                                          : strcmp(name, "bf16") == 0 ? "bfloat16"
                                                                      : name));
}

static bool parse_tensor(const char *at, tl_logged_tensor *tensor) {
    tl_match match;
    at = tl_match_at(at, ";shape:[", &match);
    while (at != NULL && *at != ']' && tensor->rank < TL_MAX_LOGGED_RANK) {
        bool is_negative = tl_match_at(at, " -", &match) != NULL;
        at = tl_match_at(at, is_negative ? " -%u" : " %u", &match);
        if (at == NULL || match.numbers[0].value > INT64_MAX) {
            return false;
        }
        tensor->shape[tensor->rank++] = (is_negative ? -1 : 1) * (int64_t)match.numbers[0].value;
        at += *at == ',';
    }
    at = tl_match_at(at, "];format:", &match);
    if (tl_find_match(at, ";dtype:DT_", "%w", &match) == NULL) {
        return false;
    }
    TL_KEEP_FIRST(tensor->format, tl_span_until(at, ";"));
    name_dtype(tensor, match.words[0]);
    return true;
}

static void add_tensor(tl_fault *fault, bool is_output, uint64_t index, const char *rest) {
    uint64_t *next = &fault->next_index[is_output];
    tl_logged_tensor tensor = {.is_output = is_output};
    if (index < *next) {
        return;
    }
    bool is_read = fault->tensor_count < TL_MAX_LOGGED_TENSORS && parse_tensor(rest, &tensor);
    fault->lacks_an_input |= !is_output && (index > *next || !is_read);
    *next = index + 1;
    if (is_read) {
        fault->tensors[fault->tensor_count++] = tensor;
    }
}

/* The line is cut anywhere, so only a byte with both its digits counts. */
static void read_data_line(tl_fault *fault, const char *at) {
    tl_match match;
    for (const char *end = NULL; fault->line_size < sizeof fault->line_data; at = end) {
        at += strspn(at, " ");
        end = tl_match_at(at, "%x", &match);
        if (end == NULL || (size_t)(end - at) != strlen("0x5a")) {
            return;
        }
        fault->line_data[fault->line_size++] = (unsigned char)match.numbers[0].value;
    }
}

static void read_info_line(tl_fault *fault, const char *info) {
    tl_match match;
    const char *rest = NULL;
    if ((rest = tl_match_at(info, "input:%u", &match)) != NULL ||
        (rest = tl_match_at(info, "output:%u", &match)) != NULL) {
        add_tensor(fault, *info == 'o', match.numbers[0].value, rest);
    } else if (tl_match_at(info, "block_dim:%u", &match) != NULL) {
        tl_keep_first_number(&fault->dump_block_dim, match.numbers[0]);
    } else if (tl_match_at(info, "tiling_key:%u", &match) != NULL) {
        tl_keep_first_number(&fault->dump_key, match.numbers[0]);
    } else if ((rest = tl_match_at(info, "all_attrs:", &match)) != NULL) {
        TL_KEEP_FIRST(fault->attrs, tl_trimmed(tl_whole(rest)));
    } else if ((rest = tl_match_at(info, "dev_func:", &match)) != NULL) {
        TL_KEEP_FIRST(fault->function, tl_trimmed(tl_whole(rest)));
    } else if ((rest = tl_match_at(info, "tiling_data:", &match)) != NULL &&
               fault->line_size == 0) {
        read_data_line(fault, rest);
    }
}

void tl_read_dump_line(tl_fault *fault, const char *text) {
    tl_match match;
    const char *rest = NULL;
    if ((rest = tl_find_match(text, "[AIC_INFO]", " ", &match)) != NULL) {
        read_info_line(fault, rest);
    } else if ((rest = tl_find_match(text, "[Dump][Exception]", " begin to load ", &match)) !=
               NULL) {
        begin_loading(fault, rest);
    } else if (tl_find_match(text, "exception info dump args data,", " addr:%x; size:%u bytes",
                             &match) != NULL) {
        add_size(fault, match.numbers[1].value);
    }
}

bool tl_next_logged_attr(const char **at, char value[TL_LOG_NAME_BYTES]) {
    const char *start = strchr(*at, '[');
    int depth = 0;
    for (const char *end = start; end != NULL && *end != '\0'; end++) {
        depth += (*end == '[') - (*end == ']');
        if (depth == 0) {
            *value = '\0';
            tl_keep_first_text(value, TL_LOG_NAME_BYTES,
                               (tl_span){start + 1, (size_t)(end - start) - 1});
            *at = end + 1;
            return true;
        }
    }
    return false;
}
