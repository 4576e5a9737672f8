#include "clients/cli/command.h"

static void show_platforms(const invocation *run, const cJSON *answer) {
    (void)run;
    table rows = {.align = "llrrrrrr"};
    add_titles(&rows, "CHIP|FAMILY|ARCH|VECTOR|CUBE|UB|L1|OPS");
    for (const cJSON *chip = first_at(answer, "platforms"); chip != NULL; chip = chip->next) {
        add_value(&rows, BOLD, tl_member(chip, "name"));
        add_members(&rows, chip, "family arch vector_cores cube_cores ub_size l1_size");
        add_cell(&rows, PLAIN, "%d", cJSON_GetArraySize(tl_member(chip, "ops")));
        end_row(&rows);
    }
    print_table(&rows);
}

static void show_platform(const invocation *run, const cJSON *chip) {
    (void)run;
    print_paragraph(BOLD, 0, "%s", text_at(chip, "name"));
    table rows = {.align = "", .indent = 2};
    for (const cJSON *member = chip->child; member != NULL; member = member->next) {
        if (member != tl_member(chip, "name") && !cJSON_IsObject(member)) {
            add_pair(&rows, member->string, member);
        }
    }
    print_table(&rows);
    if (first_at(chip, "compile_info") != NULL) {
        print_heading("Compile info");
    }
    table infos = {.align = "", .indent = 2};
    tl_buffer text = {0};
    for (const cJSON *info = first_at(chip, "compile_info"); info != NULL; info = info->next) {
        text.size = 0;
        for (const cJSON *field = info->child; field != NULL; field = field->next) {
            tl_putf(&text, "%s%s=", text.size == 0 ? "" : " ", key_of(field));
            put_value(&text, field);
        }
        add_cell(&infos, ACCENT, "%s", key_of(info));
        add_cell(&infos, PLAIN, "%s", text_of(&text));
        end_row(&infos);
    }
    tl_free_buffer(&text);
    print_table(&infos);
}

exit_status run_platforms(invocation *run) {
    limit_words(run, 1, "platforms takes at most one chip");
    return run->given.word_count == 0
               ? get_and_show(run, "/v1/platforms", "", show_platforms)
               : get_and_show(run, "/v1/platforms/", run->given.words[0], show_platform);
}
