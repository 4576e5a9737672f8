#include "core/planners/matmul/cube_tiling.h"
#include "proto/reports/header/state.h"
#include "proto/wire/problem.h"
#include <search.h>
#include <stdlib.h>

enum { MOST_NAMES_LISTED = 12 };

static void define_cube_tiling(tl_symbol *record) {
    *record = (tl_symbol){.name = "TCubeTiling",
                          .kind = TL_TYPE_NAME,
                          .type = {TL_FIELD_STRUCT, record},
                          .layout = tl_cube_tiling_layout,
                          .alignment = _Alignof(tl_cube_tiling),
                          .plain_fields = tl_cube_tiling_layout.field_count};
    for (int i = 0; i < record->layout.field_count; i++) {
        record->longest_path =
            tl_max(record->longest_path, (int64_t)record->layout.fields[i].name_length);
    }
}

static bool is_struct(const tl_symbol *symbol) {
    return symbol != NULL && symbol->kind == TL_TYPE_NAME && symbol->type.record != NULL;
}

/* "T" in whichever namespace it is, or "optiling::T". */
static const tl_symbol *find_named(const tl_header *header, const char *name) {
    char copy[TL_MAX_TEXT];
    tl_text text = tl_text_in(copy, sizeof copy);
    TL_PRINT(&text, "{}", name);
    char *rest = NULL;
    const tl_symbol *found = NULL;
    for (const char *part = strtok_r(copy, ": ", &rest); part != NULL;
         part = found == NULL ? NULL : strtok_r(NULL, ": ", &rest)) {
        const tl_symbol *inner = tl_find_in_scope(header, found, part);
        found = inner == NULL && found == NULL ? tl_find_anywhere(header, part) : inner;
    }
    return found == NULL && strcmp(name, header->cube_tiling.name) == 0 ? &header->cube_tiling
                                                                        : found;
}

static void list_structs(const tl_header *header, tl_problem *problem) {
    int count = 0;
    for (const tl_symbol *each = header->newest; each != NULL; each = each->older) {
        if (is_struct(each) && each->type.record == each && each->name != NULL &&
            count++ < MOST_NAMES_LISTED) {
            TL_ADD_DETAIL(problem, "{}{}", count == 1 ? "; from its end, the header has " : ", ",
                          tl_show_quoted(each->name));
        }
    }
}

static bool refuse_name(const tl_header *header, const char *name, tl_problem *problem) {
    TL_REFUSE(problem, &tl_bad_struct, tl_at("struct_name"), "the header defines no struct {}",
              tl_show_quoted(name));
    list_structs(header, problem);
    return false;
}

static void refuse_layout(const tl_struct *found, const tl_layout_fault *fault,
                          tl_problem *problem) {
    TL_REFUSE(problem, &tl_bad_struct, tl_at("struct"), "{} cannot be laid out: on line {}, {} ",
              tl_show_quoted(found->name), fault->at->line, tl_show_quoted(fault->at->text));
    if (fault->about != NULL) {
        TL_ADD_DETAIL(problem, fault->reason, tl_show_quoted(fault->about->text));
    } else {
        TL_ADD_DETAIL(problem, "{}", fault->reason);
    }
    problem->line = fault->at->line;
    problem->column = fault->at->column;
}

static bool choose_struct(const char *name, tl_struct *found, tl_problem *problem) {
    const tl_header *header = found->header;
    const tl_symbol *chosen = name == NULL ? header->last_struct : find_named(header, name);
    if (chosen == NULL && name == NULL) {
        return TL_REFUSE(problem, &tl_bad_struct, tl_at("struct"),
                         "the text defines no struct; it must be the header's own text, with a "
                         "struct or BEGIN_TILING_DATA_DEF in it");
    }
    if (chosen != NULL && chosen->is_ambiguous) {
        return TL_REFUSE(problem, &tl_bad_struct, tl_at(name == NULL ? "struct" : "struct_name"),
                         "the header defines {} more than once; name its namespace too, or keep "
                         "only the definition that was built",
                         tl_show_quoted(chosen->name));
    }
    if (!is_struct(chosen)) {
        return refuse_name(header, name == NULL ? "" : name, problem);
    }
    const tl_symbol *record = chosen->type.record;
    found->name = chosen->name != NULL ? chosen->name : "struct";
    found->layout = &record->layout;
    if (record->fault.at == NULL) {
        return true;
    }
    refuse_layout(found, &record->fault, problem);
    if (name == NULL) { /* an operator's header tends to end with its compile info */
        TL_ADD_DETAIL(
            problem,
            ". It is the header's last struct, and struct_name (--struct-name) chooses another");
        list_structs(header, problem);
    }
    return false;
}

bool tl_read_struct(const char *text, const char *name, tl_struct *found, tl_problem *problem) {
    if (strlen(text) > TL_MAX_HEADER_BYTES) {
        return TL_REFUSE(problem, &tl_too_large, tl_at("struct"),
                         "the header has {} bytes, but the limit is {}; keep only the struct and "
                         "what it uses",
                         strlen(text), TL_MAX_HEADER_BYTES);
    }
    tl_header *header = found->header = calloc(1, sizeof *header);
    if (header == NULL) {
        return tl_refuse_for_memory(problem);
    }
    define_cube_tiling(&header->cube_tiling);
    tl_split_header(header, text);
    if (!header->lacks_memory) {
        tl_read_declarations((tl_cursor){header, NULL, header->tokens, header->end});
    }
    if (header->lacks_memory) {
        return tl_refuse_for_memory(problem);
    }
    if (header->is_too_deep) {
        return TL_REFUSE(problem, &tl_bad_struct, tl_at("struct"),
                         "the header nests #if, namespaces or definitions past the limit of {}",
                         TL_MAX_NESTING);
    }
    return choose_struct(name, found, problem);
}

static void keep_symbol(void *symbol) {
    (void)symbol;
}

void tl_free_struct(tl_struct *found) {
    tl_header *header = found->header;
    if (header == NULL) {
        return;
    }
    tdestroy(header->by_scope, keep_symbol);
    tdestroy(header->by_name, keep_symbol);
    while (header->newest != NULL) {
        tl_symbol *symbol = header->newest;
        header->newest = symbol->older;
        free(symbol->fields);
        free(symbol);
    }
    free(header->tokens);
    free(header->words);
    free(header);
    *found = (tl_struct){0};
}
