#include "proto/reports/model/config.h"

#include "core/base/nearest.h"
#include "proto/json/json_parse.h"
#include "proto/json/json_read.h"
#include "proto/wire/problem.h"

enum { LARGEST_SIZE = 1 << 24, MOST_LAYERS = 1024 };
enum { REQUIRED = -1 }; /* in place of a default */

typedef enum { NO_BIAS_KEYS, QKV_BIAS_ALWAYS, QKV_BIAS_BY_KEY, EVERY_BIAS_BY_KEY } bias_rule;
typedef enum { NO_EXPERTS, EXPERTS_IN_EVERY_LAYER, EXPERTS_BY_KEYS } expert_rule;

typedef struct {
    const char *name;
    double epsilon;
    int64_t head_dim, window; /* where the key is absent, but not where it is null */
    bias_rule biases;
    expert_rule experts;
    bool has_qk_norm, reads_window;
} model_type;

static const model_type TYPES[] = {
    {"llama", 1e-6, .biases = EVERY_BIAS_BY_KEY},
    {"mistral", 1e-6, .biases = EVERY_BIAS_BY_KEY, .reads_window = true, .window = 4096},
    {"qwen2", 1e-6, .biases = QKV_BIAS_ALWAYS},
    {"qwen3", 1e-6, .biases = QKV_BIAS_BY_KEY, .has_qk_norm = true, .head_dim = 128},
    {"qwen3_moe", 1e-6, .biases = QKV_BIAS_BY_KEY, .has_qk_norm = true, .experts = EXPERTS_BY_KEYS},
    {"mixtral", 1e-5, .reads_window = true, .experts = EXPERTS_IN_EVERY_LAYER},
};

typedef struct {
    const cJSON *top;
    const cJSON *keys;     /* `top`, or its text_config */
    const cJSON *repeated; /* a key that was read, and that its object has twice */
    tl_problem *problem;
} config;

/* NULL if the key is absent or null. */
static const cJSON *find_in(config *file, const cJSON *object, const char *key) {
    const cJSON *found = tl_member(object, key);
    for (const cJSON *other = found; other != NULL; other = other->next) {
        if (other != found && strcmp(other->string, key) == 0) {
            file->repeated = other;
        }
    }
    return cJSON_IsNull(found) ? NULL : found;
}

static const cJSON *find(config *file, const char *key) {
    return find_in(file, file->keys, key);
}

static const cJSON *find_either(config *file, const cJSON *object, const char *key,
                                const char *older_key) {
    const cJSON *found = find_in(file, object, key);
    return found != NULL ? found : find_in(file, object, older_key);
}

/* Starts the detail with the key and its value, which is NULL if it is missing. */
static bool refuse(const config *file, const tl_rule *rule, const char *key, const cJSON *value) {
    bool is_nested =
        file->keys != file->top && (value == NULL || value != tl_member(file->top, key));
    return TL_REFUSE(file->problem, rule, is_nested ? tl_at_key("text_config", key) : tl_at(key),
                     "{}{} is {}", is_nested ? "text_config." : "", key, tl_show_json(value));
}

static bool refuse_value(const config *file, const char *key, const cJSON *value,
                         const char *wanted) {
    refuse(file, &tl_bad_config, key, value);
    TL_ADD_DETAIL(file->problem, ", but it must be {}", wanted);
    return false;
}

static bool is_text(const cJSON *value, const char *text) {
    return value != NULL && cJSON_IsString(value) && strcmp(value->valuestring, text) == 0;
}

static bool is_whole(const cJSON *value, int64_t least, int64_t most, int64_t *number) {
    return tl_json_is_int64(value, number) && *number >= least && *number <= most;
}

static bool read_bounded(config *file, const char *key, int64_t fallback, int64_t most,
                         int64_t *size) {
    const cJSON *value = find(file, key);
    *size = fallback;
    if (value == NULL ? fallback != REQUIRED : is_whole(value, 1, most, size)) {
        return true;
    }
    refuse_value(file, key, value, "a whole number");
    TL_ADD_DETAIL(file->problem, " from 1 to {}", most);
    return false;
}

static bool read_size(config *file, const char *key, int64_t fallback, int64_t *size) {
    return read_bounded(file, key, fallback, LARGEST_SIZE, size);
}

static bool read_switch(config *file, const char *key, bool *is_on) {
    const cJSON *value = find(file, key);
    *is_on = cJSON_IsTrue(value);
    return value == NULL || cJSON_IsBool(value) || refuse_value(file, key, value, "true or false");
}

/* ---- Which models are covered ---- */

static const model_type *read_type(config *file) {
    const cJSON *value = find(file, "model_type");
    if (!cJSON_IsString(value)) {
        refuse_value(file, "model_type", value, "a string, as in a Hugging Face config.json");
        return NULL;
    }
    for (const model_type *type = TYPES; type < TYPES + TL_COUNT(TYPES); type++) {
        if (is_text(value, type->name)) {
            return type;
        }
    }
    refuse(file, &tl_unsupported_model, "model_type", value);
    TL_ADD_DETAIL(file->problem, ", but tilingd lists the kernels only of ");
    tl_list_accepted(TL_NAMES_IN(TYPES, TL_COUNT(TYPES)), TL_LIST_QUOTED, "", file->problem);
    return NULL;
}

static bool is_present(const cJSON *value) {
    return value != NULL;
}

static bool is_not_silu(const cJSON *value) {
    return !is_text(value, "silu");
}

static bool is_true(const cJSON *value) {
    return cJSON_IsTrue(value);
}

static bool has_other_attention(const cJSON *value) {
    const cJSON *item = cJSON_IsArray(value) ? value->child : NULL;
    while (is_text(item, "full_attention")) {
        item = item->next;
    }
    return item != NULL;
}

static bool is_not_zero(const cJSON *value) {
    return !tl_json_is_number(value) || value->valuedouble != 0;
}

static bool check_features(config *file) {
    static const struct {
        const char *key;
        bool (*is_used)(const cJSON *value);
        const char *feature;
    } UNCOVERED[] = {
        {"kv_lora_rank", is_present, "MLA attention"},
        {"hidden_act", is_not_silu, "an activation other than silu"},
        {"use_sliding_window", is_true, "sliding windows in some layers"},
        {"layer_types", has_other_attention, "layers other than full_attention"},
        {"shared_expert_intermediate_size", is_not_zero, "a shared expert"},
    };
    for (int i = 0; i < TL_COUNT(UNCOVERED); i++) {
        const cJSON *value = find(file, UNCOVERED[i].key);
        if (value != NULL && UNCOVERED[i].is_used(value)) {
            refuse(file, &tl_unsupported_model, UNCOVERED[i].key, value);
            TL_ADD_DETAIL(file->problem, "; tilingd does not list the kernels of a model with {}",
                          UNCOVERED[i].feature);
            return false;
        }
    }
    return true;
}

/* ---- What the model is made of ---- */

static int64_t unless_null(const config *file, const char *key, int64_t fallback) {
    return tl_member(file->keys, key) == NULL ? fallback : 0;
}

static bool read_heads(config *file, const model_type *type, tl_model *model) {
    if (!read_size(file, "num_attention_heads", REQUIRED, &model->heads) ||
        !read_size(file, "num_key_value_heads", model->heads, &model->kv_heads)) {
        return false;
    }
    if (model->heads % model->kv_heads != 0) {
        refuse(file, &tl_bad_config, "num_key_value_heads", find(file, "num_key_value_heads"));
        TL_ADD_DETAIL(file->problem, ", but it must divide num_attention_heads, {}", model->heads);
        return false;
    }
    int64_t head_dim = unless_null(file, "head_dim", type->head_dim);
    head_dim = head_dim > 0 ? head_dim : model->hidden / model->heads;
    return read_size(file, "head_dim", head_dim > 0 ? head_dim : REQUIRED, &model->head_dim);
}

static bool read_epsilon(config *file, const model_type *type, tl_model *model) {
    const cJSON *value = find(file, "rms_norm_eps");
    model->epsilon = tl_json_is_number(value) ? value->valuedouble : 0;
    model->epsilon = value == NULL ? type->epsilon : model->epsilon;
    return (model->epsilon > 0 && model->epsilon < 1) ||
           refuse_value(file, "rms_norm_eps", value, "a number above 0 and below 1");
}

/* The server runs a float32 model in bfloat16. */
static bool read_dtype(config *file, tl_model *model) {
    const cJSON *value = find_either(file, file->keys, "dtype", "torch_dtype");
    value = value != NULL ? value : find_either(file, file->top, "dtype", "torch_dtype");
    model->dtype = is_text(value, "float16") ? TL_FLOAT16 : TL_BFLOAT16;
    return value == NULL || is_text(value, "bfloat16") || is_text(value, "float16") ||
           is_text(value, "float32") ||
           refuse_value(file, value->string, value, "\"bfloat16\", \"float16\" or \"float32\"");
}

static bool read_rope(config *file, tl_model *model) {
    const cJSON *rope = find_either(file, file->keys, "rope_parameters", "rope_scaling");
    if (rope != NULL && !cJSON_IsObject(rope)) {
        return refuse_value(file, rope->string, rope, "an object");
    }
    const cJSON *kind = find_either(file, rope, "rope_type", "type");
    model->has_plain_rope = kind == NULL || is_text(kind, "default") || is_text(kind, "yarn");
    return true;
}

static bool read_biases(config *file, bias_rule rule, tl_model *model) {
    if (rule == NO_BIAS_KEYS || rule == QKV_BIAS_ALWAYS) {
        model->has_qkv_bias = rule == QKV_BIAS_ALWAYS;
        return true;
    }
    if (!read_switch(file, "attention_bias", &model->has_qkv_bias)) {
        return false;
    }
    model->has_output_bias = rule == EVERY_BIAS_BY_KEY && model->has_qkv_bias;
    return rule == QKV_BIAS_BY_KEY || read_switch(file, "mlp_bias", &model->has_mlp_bias);
}

static bool read_window(config *file, const model_type *type, tl_model *model) {
    return !type->reads_window ||
           read_size(file, "sliding_window", unless_null(file, "sliding_window", type->window),
                     &model->window);
}

static bool count_expert_layers(config *file, tl_model *model) {
    int64_t period = 0;
    if (!read_size(file, "decoder_sparse_step", 1, &period)) {
        return false;
    }
    const cJSON *list = find(file, "mlp_only_layers");
    bool is_sound = list == NULL || cJSON_IsArray(list);
    bool is_dense[MOST_LAYERS] = {false};
    for (const cJSON *item = list == NULL ? NULL : list->child; item != NULL; item = item->next) {
        int64_t layer = 0;
        is_sound = is_sound && is_whole(item, 0, LARGEST_SIZE, &layer);
        if (is_sound && layer < model->layers) {
            is_dense[layer] = true;
        }
    }
    for (int64_t layer = period - 1; layer < model->layers; layer += period) {
        model->expert_layers += !is_dense[layer];
    }
    return is_sound ||
           refuse_value(file, "mlp_only_layers", list, "a list of whole numbers from 0 to 2^24");
}

static bool read_experts(config *file, expert_rule rule, tl_model *model) {
    if (rule == NO_EXPERTS) {
        return true;
    }
    const cJSON *count = find_either(file, file->keys, "num_experts", "num_local_experts");
    if (!read_size(file, count == NULL ? "num_experts" : count->string, REQUIRED,
                   &model->experts) ||
        !read_bounded(file, "num_experts_per_tok", REQUIRED, model->experts,
                      &model->experts_per_token)) {
        return false;
    }
    if (rule == EXPERTS_IN_EVERY_LAYER) {
        model->expert_layers = model->layers;
        model->expert_inner = model->inner;
        model->renormalises = true;
        return true;
    }
    return read_size(file, "moe_intermediate_size", REQUIRED, &model->expert_inner) &&
           read_switch(file, "norm_topk_prob", &model->renormalises) &&
           count_expert_layers(file, model);
}

static bool read_model(config *file, tl_model *model) {
    const cJSON *language_model = find_in(file, file->top, "text_config");
    file->keys = cJSON_IsObject(language_model) ? language_model : file->top;
    const model_type *type = read_type(file);
    if (type == NULL || !check_features(file)) {
        return false;
    }
    *model = (tl_model){.type = type->name,
                        .has_qk_norm = type->has_qk_norm,
                        .is_quantised = find(file, "quantization_config") != NULL ||
                                        find_in(file, file->top, "quantization_config") != NULL};
    bool is_read = read_size(file, "hidden_size", REQUIRED, &model->hidden) &&
                   read_size(file, "intermediate_size", REQUIRED, &model->inner) &&
                   read_size(file, "vocab_size", REQUIRED, &model->vocab) &&
                   read_bounded(file, "num_hidden_layers", REQUIRED, MOST_LAYERS, &model->layers) &&
                   read_heads(file, type, model) &&
                   read_size(file, "max_position_embeddings", 1, &model->positions) &&
                   read_epsilon(file, type, model) && read_dtype(file, model) &&
                   read_rope(file, model) && read_biases(file, type->biases, model) &&
                   read_window(file, type, model) && read_experts(file, type->experts, model);
    model->dense_layers = model->layers - model->expert_layers;
    return is_read;
}

/* Python takes the last of a repeated key, and someone who edits the file may mean the first. */
static bool check_repeats(const config *file) {
    return file->repeated == NULL ||
           TL_REFUSE(file->problem, &tl_bad_config, tl_at(NULL), "{} is given twice; give it once",
                     file->repeated->string);
}

bool tl_read_config(tl_span text, tl_model *model, tl_problem *problem) {
    if (tl_is_blank(text)) {
        return TL_REFUSE(problem, &tl_bad_config, tl_at(NULL),
                         "the file is empty, but it must be a Hugging Face config.json");
    }
    cJSON *root = tl_json_parse(text, problem);
    if (root == NULL) {
        problem->rule = problem->rule == &tl_bad_json ? &tl_bad_config : problem->rule;
        return false;
    }
    config file = {.top = root, .problem = problem};
    bool is_read = cJSON_IsObject(root)
                       ? read_model(&file, model) && check_repeats(&file)
                       : TL_REFUSE(problem, &tl_bad_config, tl_at(NULL),
                                   "the file holds {}, but a Hugging Face config.json is an object",
                                   tl_show_json(root));
    tl_json_release(root);
    return is_read;
}
