/* How a model is served: the options of its report. */
#ifndef PROTO_REPORTS_MODEL_SERVING_H
#define PROTO_REPORTS_MODEL_SERVING_H

#include "proto/reports/model/config.h"
#include "proto/reports/reporter.h"

enum {
    TL_MAX_STEPS = 128,
    TL_MAX_DEVICES = 64,
    TL_MAX_TOKENS = 65536,
    TL_MAX_SEQUENCES = 4096,
    TL_BY_TOKENS = -1, /* a phase or a context that follows from the step's tokens */
};

typedef enum { TL_UNQUANTISED, TL_W8A8, TL_W8A8_DYNAMIC, TL_SCHEME_COUNT } tl_scheme;
typedef enum { TL_ND_WEIGHTS, TL_NZ_INT8_WEIGHTS, TL_NZ_WEIGHTS } tl_weights;
enum { TL_DECODE, TL_PREFILL };

extern const char *const tl_scheme_names[];
extern const char *const tl_phase_names[];

/* All that decides the launches of one step. */
typedef struct {
    const tl_model *model;
    const tl_target *chip;
    int64_t tokens;
    int64_t devices; /* the option tp */
    int64_t context, block_size;
    int phase;
    tl_scheme scheme;
    tl_weights weights;
    tl_dtype dtype;
    bool is_eager;
} tl_serving;

typedef struct {
    int count;
    int64_t tokens[TL_MAX_STEPS];
} tl_token_counts;

/* Checks every step, and leaves serving->tokens unset. False with bad_option or unknown_platform.
 */
bool tl_read_serving(const tl_reporter *reporter, const tl_model *model, tl_serving *serving,
                     tl_token_counts *steps, tl_problem *problem);

/* Whether options that are each in range go together, and with the model. */
bool tl_check_serving(const tl_serving *serving, tl_problem *problem);

int tl_phase_of(const tl_serving *serving);
int64_t tl_context_of(const tl_serving *serving);
int64_t tl_padded_vocab(const tl_model *model);

#endif
