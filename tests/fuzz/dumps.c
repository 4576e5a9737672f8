/*
 * The dump decoder. An input's first bytes choose a layout, an encoding and an offset. The rest is
 * tried as a dump's text, and also as tiling data, which must survive being printed and decoded.
 */
#include "core/kit/op.h"
#include "proto/wire/answer.h"
#include "proto/wire/fields_write.h"
#include "support.h"
#include <inttypes.h>

enum { HEADER_BYTES = 3, LARGEST_KEY = 20000, MOST_DUMPS = 1024 };

/* For each operator, one dump for each of its layouts. */
static tl_dump dumps[MOST_DUMPS];
static const tl_layout *layouts[MOST_DUMPS];
static int dump_count;

static void add_dumps(const tl_op *op, const tl_target *target) {
    tl_compile_info info;
    bool is_covered = tl_derive_info(target, op, &info);
    for (uint64_t key = 0; is_covered && key <= LARGEST_KEY; key++) {
        const tl_layout *layout = op->methods->layout(op, &info, key);
        bool known = layout == NULL;
        for (int i = 0; !known && i < dump_count; i++) {
            known = layouts[i] == layout && dumps[i].op == op;
        }
        if (!known) {
            assert(dump_count < MOST_DUMPS);
            layouts[dump_count] = layout;
            dumps[dump_count++] = (tl_dump){.op = op, .target = target, .tiling_key = key};
        }
    }
}

int LLVMFuzzerInitialize(const int *argc, char ***argv) {
    (void)argc;
    (void)argv;
    const char *family = "";
    const tl_target *target = NULL;
    for (int chip = 0; (target = tl_chip_at(plain_context()->catalog, chip)) != NULL; chip++) {
        for (int i = 0; tl_op_at(i) != NULL && !tl_is_family(&target->platform, family); i++) {
            if (tl_op_at(i)->launches_kernel) {
                add_dumps(tl_op_at(i), target);
            }
        }
        family = target->platform.family;
    }
    return 0;
}

static bool decode(tl_dump dump, tl_span text, tl_decoded *decoded) {
    tl_span copy = copy_text(text.data, text.size);
    tl_problem problem = {0};
    dump.text = copy.data;
    bool accepted = tl_decode(&dump, decoded, &problem);
    free_text(copy);
    if (!accepted) {
        assert(problem.rule == &tl_bad_tiling_data);
        must_be_sound_problem(&problem, dump.op);
        return false;
    }
    tl_buffer fields = {0};
    tl_write_fields(&fields, NULL, decoded->layout, decoded->data);
    must_be_json(&fields);
    tl_free_buffer(&fields);
    return true;
}

static void print_word(tl_buffer *text, const uint8_t *bytes, size_t width) {
    uint64_t word = 0;
    memcpy(&word, bytes, width);
    switch (word % 3) {
    case 0:
        tl_putf(text, "%" PRIu64 " ", word);
        break;
    case 1:
        tl_putf(text, "%" PRId64 ", ", width == sizeof(int32_t) ? (int32_t)word : (int64_t)word);
        break;
    default:
        tl_putf(text, "[0x%" PRIX64 "]\r\n", word);
    }
}

static void must_survive_printing(tl_dump dump, const tl_layout *layout, const uint8_t *bytes,
                                  size_t size) {
    static const size_t WIDTHS[] = {[TL_HEX] = 1, [TL_INT32_WORDS] = 4, [TL_INT64_WORDS] = 8};
    size_t width = WIDTHS[dump.encoding];
    size -= size % width;
    tl_buffer text = {0};
    tl_put_char(&text, ' ');
    if (dump.encoding == TL_HEX) {
        tl_put_hex(&text, bytes, size);
    }
    for (size_t at = 0; dump.encoding != TL_HEX && at < size; at += width) {
        print_word(&text, bytes + at, width);
    }
    tl_decoded decoded;
    bool accepted = decode(dump, tl_span_of(&text), &decoded);
    assert(accepted == (size >= dump.offset + layout->size));
    if (accepted) {
        assert(decoded.trailing_bytes == size - dump.offset - layout->size);
        assert(memcmp(decoded.data, bytes + dump.offset, layout->size) == 0);
    }
    tl_free_buffer(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < HEADER_BYTES) {
        return 0;
    }
    int which = data[0] % dump_count;
    tl_dump dump = dumps[which];
    dump.encoding = (tl_encoding)(data[1] % (TL_INT64_WORDS + 1));
    dump.offset = data[2];
    tl_decoded decoded;
    decode(dump, (tl_span){(const char *)data + HEADER_BYTES, size - HEADER_BYTES}, &decoded);
    must_survive_printing(dump, layouts[which], data + HEADER_BYTES, size - HEADER_BYTES);
    return 0;
}
