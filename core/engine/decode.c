/* From the text of a dump to tiling data. The layout tables name the fields. */
#include "core/engine/decode.h"

#include "core/engine/target.h"
#include "core/kit/op.h"
#include <ctype.h>

/* A message lists the keys up to here, unless the operator names them itself. */
enum { LARGEST_KEY = 20000, LONGEST_WORD = 65, LONGEST_DECIMAL = 20 };

static const char BLANKS[] = " \t\r\n";
static const char WORD_SEPARATORS[] = " \t\r\n,[](){}";
static const char USE_WORDS[] = "for a list of numbers, set encoding to int32 or int64";

/* Keeps the bytes that the layout covers, and counts all. */
typedef struct {
    tl_decoded *decoded;
    unsigned char *data;
    size_t offset;
    size_t count;
} byte_sink;

static void put_byte(byte_sink *sink, uint64_t byte) {
    if (sink->count >= sink->offset && sink->count - sink->offset < sink->decoded->layout->size) {
        sink->data[sink->count - sink->offset] = (unsigned char)byte;
    }
    sink->count++;
}

/* 16 for a character that is no digit. */
static unsigned digit_value(char character) {
    if (isdigit((unsigned char)character)) {
        return (unsigned)(character - '0');
    }
    return isxdigit((unsigned char)character)
               ? (unsigned)(tolower((unsigned char)character) - 'a' + 10)
               : 16;
}

static bool has_hex_prefix(const char *text) {
    return text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
}

/* What the words of a dump look like, which tells how it was printed. */
typedef struct {
    size_t count, shortest, longest;
    size_t hex_numbers; /* of hex digits alone */
    size_t decimals;    /* of decimal digits alone, with no zero in front */
    size_t hex_bytes;   /* "0x5a" or "0x5" */
    size_t zeros;       /* "0", which is how %#x prints that byte */
} word_survey;

static size_t count_digits(const char *text, unsigned base) {
    size_t count = 0;
    while (digit_value(text[count]) < base) {
        count++;
    }
    return count;
}

static word_survey survey_words(const char *text, const char *separators) {
    word_survey words = {.shortest = SIZE_MAX};
    for (const char *at = text; *(at += strspn(at, separators)) != '\0'; words.count++) {
        size_t length = strcspn(at, separators);
        words.shortest = length < words.shortest ? length : words.shortest;
        words.longest = length > words.longest ? length : words.longest;
        words.hex_numbers += count_digits(at, 16) == length;
        words.decimals += count_digits(at, 10) == length && (*at != '0' || length == 1);
        words.hex_bytes += has_hex_prefix(at) && (length == 3 || length == 4) &&
                           count_digits(at + 2, 16) == length - 2;
        words.zeros += *at == '0' && length == 1;
        at += length;
    }
    return words;
}

/* As %08x or %016x prints them. */
static bool have_word_width(const word_survey *words) {
    return words->count > 1 && words->shortest == words->longest &&
           (words->longest == 8 || words->longest == 16);
}

/* Decimal words of one width would have neither a letter nor a zero in front. */
static bool are_padded_hex_words(const word_survey *words) {
    return have_word_width(words) && words->hex_numbers == words->count &&
           words->decimals < words->count;
}

/* "48 0 4096": these are hex digits too, but nobody groups bytes like that. */
static bool are_decimal_words(const word_survey *words) {
    return words->decimals == words->count && words->shortest < words->longest &&
           words->longest <= LONGEST_DECIMAL;
}

static bool read_hex_digits(const char *text, byte_sink *sink, tl_problem *problem) {
    const char *at = text + strspn(text, BLANKS);
    size_t digits = 0;
    unsigned byte = 0;
    for (at += has_hex_prefix(at) ? 2 : 0; *(at += strspn(at, BLANKS)) != '\0'; at++) {
        if (digit_value(*at) > 15) {
            return TL_REFUSE(problem, &tl_bad_tiling_data, tl_at("tiling_data"),
                             "character {} is not a hex digit, at {}; {}", at - text + 1,
                             tl_show_quoted(at), USE_WORDS);
        }
        byte = byte << 4 | digit_value(*at);
        if (++digits % 2 == 0) {
            put_byte(sink, byte);
        }
    }
    return digits % 2 == 0 ||
           TL_REFUSE(problem, &tl_bad_tiling_data, tl_at("tiling_data"),
                     "the dump has {} hex digits, an odd number, but a byte takes two; {}", digits,
                     USE_WORDS);
}

/* A signed, unsigned or 0x number of at most `largest`, as its two's complement. */
static bool parse_word(const char *at, const char *end, unsigned base, uint64_t largest,
                       uint64_t *word) {
    bool negative = *at == '-';
    at += negative || *at == '+';
    if (has_hex_prefix(at)) {
        base = 16;
        at += 2;
    }
    uint64_t limit = negative ? largest / 2 + 1 : largest;
    uint64_t size = 0;
    for (const char *digit = at; digit < end; digit++) {
        unsigned value = digit_value(*digit);
        if (value >= base || size > (limit - value) / base) {
            return false;
        }
        size = size * base + value;
    }
    *word = negative ? 0 - size : size;
    return at < end;
}

/* The first word usually rules padded hex out, which saves a pass over a long dump. */
static unsigned base_of_words(const char *text) {
    if (strcspn(text + strspn(text, WORD_SEPARATORS), WORD_SEPARATORS) % 8 != 0) {
        return 10;
    }
    word_survey words = survey_words(text, WORD_SEPARATORS);
    return are_padded_hex_words(&words) ? 16 : 10;
}

static bool read_words(const char *text, int64_t bytes, byte_sink *sink, tl_problem *problem) {
    unsigned base = base_of_words(text);
    uint64_t largest = UINT64_MAX >> (64 - 8 * bytes);
    for (const char *at = text; *(at += strspn(at, WORD_SEPARATORS)) != '\0';) {
        size_t length = strcspn(at, WORD_SEPARATORS);
        uint64_t word = 0;
        if (!parse_word(at, at + length, base, largest, &word)) {
            char sent[LONGEST_WORD + 1] = "";
            memcpy(sent, at, length < LONGEST_WORD ? length : LONGEST_WORD);
            return TL_REFUSE(problem, &tl_bad_tiling_data, tl_at("tiling_data"),
                             "word {} is {}, but it must be a decimal or 0x integer that fits {} "
                             "bits",
                             sink->count / (size_t)bytes + 1, tl_show_quoted(sent), 8 * bytes);
        }
        for (int i = 0; i < bytes; i++) {
            put_byte(sink, word >> (8 * i));
        }
        at += length;
    }
    return true;
}

static bool read_hex(const char *text, byte_sink *sink, tl_problem *problem) {
    word_survey words = survey_words(text, BLANKS);
    if (words.hex_bytes > 0 && words.hex_bytes + words.zeros == words.count) {
        return read_words(text, 1, sink, problem); /* CANN's own form */
    }
    if (are_decimal_words(&words)) {
        return TL_REFUSE(problem, &tl_bad_tiling_data, tl_at("tiling_data"),
                         "the dump {} is decimal numbers, not bytes in hex; {}",
                         tl_show_quoted(text), USE_WORDS);
    }
    if (have_word_width(&words)) {
        sink->decoded->note = "The groups of digits were read as bytes in order. Words printed "
                              "with %08x need the encoding int32, and with %016x int64.";
    }
    return read_hex_digits(text, sink, problem);
}

static bool refuse_short_dump(const tl_dump *dump, const char *owner, const byte_sink *sink,
                              tl_problem *problem) {
    TL_REFUSE(problem, &tl_bad_tiling_data, tl_at("tiling_data"), "the dump has {}, but ",
              tl_show_count((int64_t)sink->count, "byte"));
    if (dump->op != NULL && dump->op->launches_kernel) {
        TL_ADD_DETAIL(problem, "key {} of ", dump->tiling_key);
    }
    TL_ADD_DETAIL(problem, "{} takes {} after an offset of {}", owner, sink->decoded->layout->size,
                  dump->offset);
    if (dump->encoding != TL_INT64_WORDS) {
        TL_ADD_DETAIL(problem, "; {}",
                      dump->encoding == TL_HEX
                          ? USE_WORDS
                          : "if the words have 64 bits, set encoding to int64");
    }
    return false;
}

static bool refuse_key(const tl_dump *dump, const tl_compile_info *info, tl_problem *problem) {
    TL_REFUSE(problem, &tl_bad_tiling_data, tl_at("tiling_key"),
              "{} has no tiling key {} on family {}", dump->op->name, dump->tiling_key,
              dump->target->platform.family);
    const char *separator = "; it has ";
    if (dump->op->methods->name_keys != NULL) {
        TL_ADD_DETAIL(problem, "{}", separator);
        dump->op->methods->name_keys(dump->op, problem);
        return false;
    }
    tl_range run = {0, 0};
    for (int64_t key = 0; key <= LARGEST_KEY; key++) {
        if (dump->op->methods->layout(dump->op, info, (uint64_t)key) != NULL) {
            run = (tl_range){key - run.count, run.count + 1};
        } else if (run.count > 0) {
            TL_ADD_DETAIL(problem, "{}{}", separator, run);
            separator = ", ";
            run.count = 0;
        }
    }
    return false;
}

static bool find_layout(const tl_dump *dump, tl_decoded *decoded, tl_problem *problem) {
    if (!tl_check_op_and_target(dump->op, dump->target, problem)) {
        return false;
    }
    if (dump->op->methods->layout == NULL) {
        return TL_REFUSE(problem, &tl_bad_tiling_data, tl_at("op"),
                         "{} is a query that launches no kernel, so it has no tiling data",
                         dump->op->name);
    }
    tl_task task;
    task.request.op = dump->op;
    task.request.target = dump->target;
    tl_derive_info(dump->target, dump->op, &task.info);
    if (!tl_check_support(&task, problem)) {
        return false;
    }
    decoded->layout = dump->op->methods->layout(dump->op, &task.info, dump->tiling_key);
    return decoded->layout != NULL || refuse_key(dump, &task.info, problem);
}

bool tl_find_dump_layout(const tl_dump *dump, tl_decoded *decoded, tl_problem *problem) {
    problem->terse = false;
    return find_layout(dump, decoded, problem) || tl_warn_of_misleading_name(dump->target, problem);
}

bool tl_read_dump(const tl_dump *dump, const char *owner, unsigned char *data, tl_decoded *decoded,
                  tl_problem *problem) {
    decoded->note = NULL;
    byte_sink sink = {.decoded = decoded, .offset = dump->offset};
    sink.data = data;
    bool read =
        dump->encoding == TL_HEX
            ? read_hex(dump->text, &sink, problem)
            : read_words(dump->text, dump->encoding == TL_INT32_WORDS ? 4 : 8, &sink, problem);
    if (!read) {
        return false;
    }
    size_t size = decoded->layout->size;
    if (sink.count < dump->offset || sink.count - dump->offset < size) {
        return refuse_short_dump(dump, owner, &sink, problem);
    }
    decoded->trailing_bytes = sink.count - dump->offset - size;
    /* Padding is less than a block. Words read at twice their size leave as much as they fill. */
    decoded->more_than_padding =
        decoded->trailing_bytes >= TL_BLOCK_BYTES || (size > 0 && decoded->trailing_bytes >= size);
    return true;
}

bool tl_decode(const tl_dump *dump, tl_decoded *decoded, tl_problem *problem) {
    return tl_find_dump_layout(dump, decoded, problem) &&
           tl_read_dump(dump, dump->op->name, decoded->data, decoded, problem);
}

bool tl_next_difference(const tl_decoded *decoded, const tl_plan *plan, tl_field_cursor *cursor) {
    while (tl_next_field(decoded->layout, cursor)) {
        const tl_field *field = &cursor->field;
        size_t size = tl_field_size(field);
        if (memcmp(decoded->data + field->offset, plan->data + field->offset, size) != 0) {
            return true;
        }
    }
    return false;
}
