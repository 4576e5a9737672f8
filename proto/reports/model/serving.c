#include "proto/reports/model/serving.h"

#include "core/base/nearest.h"
#include "proto/wire/problem.h"
#include "proto/wire/spelling.h"

enum {
    MOST_DECODE_TOKENS_BY_DEFAULT = 256,
    DECODE_CONTEXT = 2047,
    LONGEST_CONTEXT = 1 << 19,
    BLOCK_SIZE_UNIT = 16,
    USUAL_BLOCK_SIZE = 128,
    LARGEST_BLOCK_SIZE = 512,
    VOCAB_UNIT = 64,
    WIDEST_W8A8_LAYER = 65535,
};

const char *const tl_scheme_names[] = {"none", "w8a8", "w8a8_dynamic", NULL};
const char *const tl_phase_names[] = {"decode", "prefill", NULL};

#define REFUSE(problem, ...) TL_REFUSE(problem, &tl_bad_option, tl_at(NULL), __VA_ARGS__)

int tl_phase_of(const tl_serving *serving) {
    if (serving->phase != TL_BY_TOKENS) {
        return serving->phase;
    }
    return serving->tokens <= MOST_DECODE_TOKENS_BY_DEFAULT ? TL_DECODE : TL_PREFILL;
}

int64_t tl_context_of(const tl_serving *serving) {
    if (serving->context != TL_BY_TOKENS) {
        return serving->context;
    }
    return tl_phase_of(serving) == TL_DECODE ? DECODE_CONTEXT : 0;
}

int64_t tl_padded_vocab(const tl_model *model) {
    return tl_round_up(model->vocab, VOCAB_UNIT);
}

/* ---- Options that must go together ---- */

static bool check_share(const tl_serving *serving, const char *name, int64_t size,
                        tl_problem *problem) {
    return size % serving->devices == 0 ||
           REFUSE(problem, "tp is {}, but it must divide {}, {}", serving->devices, name, size);
}

static bool check_devices(const tl_serving *serving, tl_problem *problem) {
    const tl_model *model = serving->model;
    return check_share(serving, "num_attention_heads", model->heads, problem) &&
           check_share(serving, "the padded vocab_size", tl_padded_vocab(model), problem) &&
           (model->dense_layers == 0 ||
            check_share(serving, "intermediate_size", model->inner, problem)) &&
           (model->expert_layers == 0 ||
            check_share(serving, "the experts' intermediate size", model->expert_inner, problem)) &&
           (model->kv_heads % serving->devices == 0 || serving->devices % model->kv_heads == 0 ||
            REFUSE(problem,
                   "tp is {}, but it must divide num_key_value_heads, {}, or be a multiple",
                   serving->devices, model->kv_heads));
}

bool tl_check_serving(const tl_serving *serving, tl_problem *problem) {
    bool is_decode = tl_phase_of(serving) == TL_DECODE;
    if (is_decode && serving->tokens > TL_MAX_SEQUENCES) {
        return REFUSE(problem, "tokens is {}, but the phase decode takes at most {}",
                      serving->tokens, TL_MAX_SEQUENCES);
    }
    if (is_decode && serving->context == 0) {
        return REFUSE(problem, "context is 0, but the phase decode needs tokens in the cache; give "
                               "a context, or the phase prefill");
    }
    if (serving->scheme != TL_UNQUANTISED && serving->dtype == TL_FLOAT16) {
        return REFUSE(problem,
                      "quant is {}, but with the dtype float16 the server sends scales that the "
                      "kernels do not take; give the dtype bfloat16",
                      tl_scheme_names[serving->scheme]);
    }
    int64_t width = 2 * serving->model->inner / serving->devices;
    return check_devices(serving, problem) &&
           (serving->scheme != TL_W8A8 || serving->model->dense_layers == 0 ||
            width <= WIDEST_W8A8_LAYER ||
            REFUSE(
                problem,
                "quant is w8a8, whose kernel takes at most {} columns, but with tp {} gate_up has "
                "{}; give a larger tp",
                WIDEST_W8A8_LAYER, serving->devices, width));
}

/* ---- Each option by itself. One that is absent leaves its value as it is ---- */

static bool read_word(const tl_reporter *reporter, const char *name, const char *const *words,
                      int *index, tl_problem *problem) {
    const char *text = reporter->option(reporter, name);
    if (text == NULL) {
        return true;
    }
    for (*index = 0; words[*index] != NULL; ++*index) {
        if (tl_same_letters(words[*index], text)) {
            return true;
        }
    }
    REFUSE(problem, "{} is {}, but it must be ", name, tl_show_quoted(text));
    tl_list_accepted(TL_NAMES_IN(words, TL_UP_TO_NULL), TL_LIST_QUOTED, text, problem);
    return false;
}

static bool read_token_counts(const tl_reporter *reporter, tl_token_counts *steps,
                              tl_problem *problem) {
    const char *text = reporter->option(reporter, "tokens");
    const char *at = text == NULL ? "1" : text;
    for (steps->count = 0; steps->count < TL_MAX_STEPS; at++) {
        bool follows_thousands = *at == '0'; /* "4,096" is not 4 and 96 */
        at = tl_take_number(at, 1, TL_MAX_TOKENS, &steps->tokens[steps->count++]);
        if (at == NULL || follows_thousands || (*at != ',' && *at != '\0')) {
            return REFUSE(problem,
                          "tokens is {}, but it must be whole numbers from 1 to {} between commas, "
                          "without thousands separators, as in 1,16,4096",
                          tl_show_quoted(text), TL_MAX_TOKENS);
        }
        if (*at == '\0') {
            return true;
        }
    }
    return REFUSE(problem, "tokens has more than {} values; ask for the rest in another report",
                  TL_MAX_STEPS);
}

static bool read_chip(const tl_reporter *reporter, tl_serving *serving, tl_problem *problem) {
    if (!tl_read_chip_option(reporter, &serving->chip, problem)) {
        return false;
    }
    if (serving->chip == NULL) {
        return REFUSE(problem, "platform is missing; name a chip, such as 910B3");
    }
    const tl_platform *chip = &serving->chip->platform;
    return strcmp(chip->family, "Ascend910B") == 0 || strcmp(chip->family, "Ascend910_93") == 0 ||
           REFUSE(problem,
                  "platform is {}, of family {}, but tilingd knows a model's kernels only for the "
                  "families Ascend910B, such as 910B3, and Ascend910_93",
                  chip->name, chip->family);
}

static bool read_block_size(const tl_reporter *reporter, tl_serving *serving, tl_problem *problem) {
    return tl_read_number_option(reporter, "block_size", BLOCK_SIZE_UNIT, LARGEST_BLOCK_SIZE,
                                 &serving->block_size, problem) &&
           (serving->block_size % BLOCK_SIZE_UNIT == 0 ||
            REFUSE(problem, "block_size is {}, but it must be a multiple of {}",
                   serving->block_size, BLOCK_SIZE_UNIT));
}

static bool read_dtype(const tl_reporter *reporter, tl_serving *serving, tl_problem *problem) {
    const char *text = reporter->option(reporter, "dtype");
    serving->dtype = text == NULL ? serving->model->dtype : tl_dtype_by_spelling(text);
    return serving->dtype == TL_BFLOAT16 || serving->dtype == TL_FLOAT16 ||
           REFUSE(problem, "dtype is {}, but it must be \"bfloat16\" or \"float16\"",
                  tl_show_quoted(text));
}

static bool read_words(const tl_reporter *reporter, tl_serving *serving, tl_problem *problem) {
    static const char *const WEIGHTS[] = {"nd", "auto", "nz", NULL};
    static const char *const TRUTHS[] = {"false", "true", "0", "1", NULL};
    int scheme = TL_UNQUANTISED;
    int weights = TL_NZ_INT8_WEIGHTS;
    int eager = 0;
    bool are_known = read_word(reporter, "quant", tl_scheme_names, &scheme, problem) &&
                     read_word(reporter, "phase", tl_phase_names, &serving->phase, problem) &&
                     read_word(reporter, "weights", WEIGHTS, &weights, problem) &&
                     read_word(reporter, "eager", TRUTHS, &eager, problem);
    serving->scheme = (tl_scheme)scheme;
    serving->weights = (tl_weights)weights;
    serving->is_eager = eager % 2;
    return are_known;
}

bool tl_read_serving(const tl_reporter *reporter, const tl_model *model, tl_serving *serving,
                     tl_token_counts *steps, tl_problem *problem) {
    *serving = (tl_serving){.model = model,
                            .devices = 1,
                            .context = TL_BY_TOKENS,
                            .block_size = USUAL_BLOCK_SIZE,
                            .phase = TL_BY_TOKENS};
    bool is_sound =
        read_chip(reporter, serving, problem) &&
        tl_read_number_option(reporter, "tp", 1, TL_MAX_DEVICES, &serving->devices, problem) &&
        read_words(reporter, serving, problem) && read_token_counts(reporter, steps, problem) &&
        tl_read_number_option(reporter, "context", 0, LONGEST_CONTEXT, &serving->context,
                              problem) &&
        read_block_size(reporter, serving, problem) && read_dtype(reporter, serving, problem) &&
        (!model->is_quantised || reporter->option(reporter, "quant") != NULL ||
         REFUSE(problem,
                "the config has a quantization_config, whose scheme tilingd does not read; "
                "say what is served with quant: none, w8a8 or w8a8_dynamic"));
    for (int i = 0; is_sound && i < steps->count; i++) {
        tl_serving step = *serving;
        step.tokens = steps->tokens[i];
        is_sound = tl_check_serving(&step, problem);
    }
    return is_sound;
}
