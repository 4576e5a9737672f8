/* --emit c. An answer is text from elsewhere, so only what cannot become code is copied from it. */
#include "clients/cli/plan_view.h"
#include <ctype.h>

enum { ROW_BYTES = 16 };

/* "SomeOpV2" becomes SOME_OP_V2. */
static void put_macro_name(tl_buffer *out, const char *name) {
    for (const unsigned char *at = (const unsigned char *)name; *at != '\0'; at++) {
        bool starts_word = at > (const unsigned char *)name && isupper(*at) && islower(at[-1]);
        tl_put(out, starts_word ? "_" : "");
        tl_put_char(out, (char)(isalnum(*at) ? toupper(*at) : '_'));
    }
}

/* Without "*", "?" and "\", nothing can end or continue a comment. */
static void print_comment_line(const char *label, const char *text) {
    printf(" * %s", label);
    for (; *text != '\0'; text++) {
        putchar(*text < ' ' || *text > '~' || strchr("*?\\", *text) != NULL ? '_' : *text);
    }
    putchar('\n');
}

/* In the header's comment and on standard error, since the header may never be read. */
static void warn(tl_buffer *text) {
    print_comment_line("", text_of(text));
    complain("%s", text_of(text));
    text->size = 0;
}

static void print_warnings(const cJSON *answer) {
    tl_buffer text = {0};
    for (const cJSON *found = first_at(answer, "findings"); found != NULL; found = found->next) {
        tl_putf(&text, "FINDING: %s: %s", text_at(found, "id"), text_at(found, "message"));
        warn(&text);
    }
    if (is_repaired(answer)) {
        tl_put(&text, "This is a repaired plan; the vendor's has ");
        put_repaired(&text, answer);
        warn(&text);
    }
    if (has_incomplete_audit(answer)) {
        tl_put(&text, "The audit of this plan is incomplete");
        warn(&text);
    }
    int index = 0;
    for (const cJSON *each = first_at(answer, "outputs"); each != NULL;
         each = each->next, index++) {
        if (is_unwritten(each)) {
            tl_putf(&text, "Output %d is never written", index);
            warn(&text);
        }
    }
    tl_free_buffer(&text);
}

static void print_origin(const cJSON *answer) {
    puts("/*\n * Written by tilingctl. The plan holds for this request alone:");
    print_comment_line("    ", text_at(answer, "signature"));
    if (tl_member(answer, "strategy") != NULL) {
        print_comment_line("Strategy: ", text_at(answer, "strategy"));
    }
    print_warnings(answer);
    puts(" */");
}

/* The text of a number holds only digits, signs, a point and an exponent. */
static void print_number(const cJSON *number, bool is_float) {
    const char *digits = text_in(number);
    int64_t integer = 0;
    if (!cJSON_IsRaw(number)) { /* a float that is not finite */
        const char *infinity = *digits == '-' ? "(-1.0f / 0.0f)" : "(1.0f / 0.0f)";
        fputs(strstr(digits, "inf") == NULL ? "(0.0f / 0.0f)" : infinity, stdout);
    } else if (is_float) {
        const char *fraction = strpbrk(digits, ".eE") == NULL ? ".0" : "";
        printf(*digits == '-' ? "(%s%sf)" : "%s%sf", digits, fraction);
    } else if (!parse_integer(digits, &integer)) {
        printf("%sULL", digits);
    } else if (integer == INT64_MIN) {
        fputs("(-9223372036854775807LL - 1)", stdout);
    } else {
        printf(integer < 0 ? "(%s)" : "%s", digits);
    }
}

static void print_macro(const char *prefix, const char *name, const cJSON *value, bool is_float) {
    printf("#define %s_%s ", prefix, name);
    if (!cJSON_IsArray(value)) {
        print_number(value, is_float);
    } else {
        fputs(value->child == NULL ? "{0" : "{", stdout);
        for (const cJSON *item = value->child; item != NULL; item = item->next) {
            print_number(item, is_float);
            fputs(item->next == NULL ? "" : ", ", stdout);
        }
        putchar('}');
    }
    putchar('\n');
}

static void print_launch(const char *prefix, const cJSON *answer) {
    const cJSON *workspaces = tl_member(answer, "workspaces");
    print_macro(prefix, "TILING_KEY", tl_member(answer, "tiling_key"), false);
    print_macro(prefix, "BLOCK_DIM", tl_member(answer, "block_dim"), false);
    print_macro(prefix, "SCHEDULE_MODE", tl_member(answer, "schedule_mode"), false);
    const cJSON *local_memory = tl_member(answer, "local_memory_size");
    if (local_memory != NULL) {
        print_macro(prefix, "LOCAL_MEMORY_SIZE", local_memory, false);
    } else {
        printf("#define %s_LOCAL_MEMORY_SIZE 0\n", prefix);
    }
    printf("#define %s_WORKSPACE_COUNT %d\n", prefix, cJSON_GetArraySize(workspaces));
    print_macro(prefix, "WORKSPACES", workspaces, false);
}

static void print_bytes(const char *prefix, const cJSON *answer) {
    const char *hex = text_at(answer, "tiling_data");
    size_t size = strspn(hex, "0123456789abcdef") / 2;
    printf("\n#define %s_TILING_DATA_SIZE %zu\n", prefix, size);
    printf("alignas(8) static const unsigned char %s_TILING_DATA[] = {", prefix);
    for (size_t i = 0; i < size; i++) {
        printf("%s0x%.2s,", i % ROW_BYTES == 0 ? "\n    " : " ", hex + 2 * i);
    }
    puts(size == 0 ? "0};\n" : "\n};\n"); /* C has no empty array */
}

/* Fields keep their own spelling, since kernels use it and two may differ only in case. */
static void print_fields(const char *prefix, const cJSON *answer) {
    cJSON *fields = flat_fields(tl_member(answer, "fields"));
    /* JSON writes the float 1.0 as 1, so only the layout tells. A query has none, and no floats. */
    const cJSON *place = first_at(tl_member(answer, "explain"), "layout");
    tl_buffer name = {0};
    for (const cJSON *field = fields->child; field != NULL; field = field->next) {
        name.size = 0;
        tl_put(&name, "FIELD_");
        for (const char *at = field->string; *at != '\0'; at++) {
            tl_put_char(&name, (char)(isalnum((unsigned char)*at) ? *at : '_'));
        }
        print_macro(prefix, text_of(&name), field, strcmp(text_at(place, "type"), "float32") == 0);
        place = place == NULL ? NULL : place->next;
    }
    tl_free_buffer(&name);
    cJSON_Delete(fields);
}

void emit_c_header(const invocation *run, const cJSON *answer) {
    tl_buffer op = {0};
    put_macro_name(&op, text_at(answer, "op"));
    const char *prefix = has_flag(run, FLAG_PREFIX) ? value_of(run, FLAG_PREFIX) : text_of(&op);
    print_origin(answer);
    /* With the plan's id in the guard, two plans under one prefix clash instead of hiding. */
    const char *id = text_at(answer, "id");
    int id_size = (int)strspn(id, "0123456789abcdef");
    printf("#ifndef %s_PLAN_%.*s\n", prefix, id_size, id);
    printf("#define %s_PLAN_%.*s\n\n", prefix, id_size, id);
    puts("#include <stdalign.h>\n");
    if (tl_member(answer, "tiling_key") != NULL) {
        print_launch(prefix, answer);
    }
    if (tl_member(answer, "core_split") != NULL) {
        print_macro(prefix, "CORE_SPLIT", tl_member(answer, "core_split"), false);
    }
    if (tl_member(answer, "tiling_data") != NULL) {
        print_bytes(prefix, answer);
    }
    print_fields(prefix, answer);
    puts("\n#endif");
    tl_free_buffer(&op);
}
