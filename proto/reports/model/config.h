/* A language model, as its Hugging Face config.json describes it. */
#ifndef PROTO_REPORTS_MODEL_CONFIG_H
#define PROTO_REPORTS_MODEL_CONFIG_H

#include "proto/json/buffer.h"
#include <tiling/tiling.h>

typedef struct {
    const char *type; /* our own copy of model_type */
    tl_dtype dtype;   /* as it is served */
    int64_t hidden, inner, vocab, positions;
    int64_t heads, kv_heads, head_dim;
    int64_t window; /* of attention; 0 for none */
    int64_t layers, dense_layers, expert_layers;
    int64_t experts, experts_per_token, expert_inner;
    double epsilon;
    bool has_qk_norm;
    bool has_plain_rope; /* one that has a kernel of its own */
    bool has_qkv_bias, has_output_bias, has_mlp_bias;
    bool renormalises; /* the weights of a token's experts */
    bool is_quantised; /* it has a quantization_config */
} tl_model;

/* False with bad_config or unsupported_model. One byte after the text must be readable. */
bool tl_read_config(tl_span text, tl_model *model, tl_problem *problem);

#endif
