#include "support.h"

#include "proto/wire/problem.h"
#include <stdlib.h>

const tl_context *plain_context(void) {
    static tl_context context;
    if (context.catalog == NULL) {
        context.catalog = tl_new_catalog();
    }
    return &context;
}

tl_span copy_text(const void *data, size_t size) {
    char *copy = calloc(size + 1, 1);
    assert(copy != NULL);
    return (tl_span){memcpy(copy, data, size), size};
}

void free_text(tl_span text) {
    free((char *)text.data);
}

bool same_text(const tl_buffer *a, const tl_buffer *b) {
    return a->size == b->size && memcmp(a->data, b->data, a->size) == 0;
}

void must_be_json(const tl_buffer *text) {
    static const char CONTROLS[] = "\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25\26\27"
                                   "\30\31\32\33\34\35\36\37";
    assert(!text->failed);
    tl_span copy = copy_text(text->data, text->size);
    assert(strcspn(copy.data, CONTROLS) == copy.size);
    cJSON *root = cJSON_ParseWithOpts(copy.data, NULL, true);
    assert(cJSON_IsObject(root));
    cJSON_Delete(root);
    free_text(copy);
}

static bool lists_refusal(const tl_op *op, const tl_rule *rule) {
    const tl_rule *const *each = op->refusals;
    while (*each != NULL && *each != rule) {
        each++;
    }
    return *each != NULL;
}

void must_be_sound_problem(const tl_problem *problem, const tl_op *op) {
    bool listed = false;
    for (int i = 0; tl_service_rule_at(i) != NULL; i++) {
        listed = listed || tl_service_rule_at(i) == problem->rule;
    }
    for (int i = 0; tl_op_at(i) != NULL; i++) {
        listed = listed ||
                 ((op == NULL || op == tl_op_at(i)) && lists_refusal(tl_op_at(i), problem->rule));
    }
    assert(listed);
    assert(problem->detail[0] != '\0');
    assert(problem->pointer[0] == '\0' || problem->pointer[0] == '/');
    tl_buffer text = {0};
    tl_write_problem(&text, problem);
    must_be_json(&text);
    tl_free_buffer(&text);
}
