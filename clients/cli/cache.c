#include "clients/cli/plan_view.h"

static void show_totals(const cJSON *cache) {
    double hits = number_at(cache, "hits");
    double lookups = hits + number_at(cache, "misses");
    print_paragraph(BOLD, 0, "%s of %s entries, %s of %s", text_at(cache, "entries"),
                    text_at(cache, "capacity"), byte_size(number_at(cache, "bytes")).text,
                    byte_size(number_at(cache, "capacity_bytes")).text);
    print_paragraph(PLAIN, 0, "hits %s (%.1f%%), misses %s, evictions %s", text_at(cache, "hits"),
                    lookups > 0 ? 100 * hits / lookups : 0, text_at(cache, "misses"),
                    text_at(cache, "evictions"));
}

static void check_listing(const invocation *run, const cJSON *cache) {
    if (tl_member(cache, "capacity") == NULL) {
        refuse_reply(run);
    }
}

static void show_list(const invocation *run, const cJSON *cache) {
    check_listing(run, cache);
    show_totals(cache);
    table rows = {.align = "lr"};
    if (first_at(cache, "items") != NULL) {
        putchar('\n');
        add_titles(&rows, "ID|HITS|STRATEGY|FINDINGS|SIGNATURE");
    }
    for (const cJSON *item = first_at(cache, "items"); item != NULL; item = item->next) {
        add_value(&rows, ACCENT, tl_member(item, "id"));
        add_members(&rows, item, "hits strategy");
        add_findings(&rows, item);
        add_members(&rows, item, "signature");
        end_row(&rows);
    }
    print_table(&rows);
    int shown = cJSON_GetArraySize(tl_member(cache, "items"));
    if (shown < number_at(cache, "matches")) {
        print_paragraph(FAINT, 0, "These are %d of %s; --limit and --offset give others.", shown,
                        text_at(cache, "matches"));
    }
}

static exit_status list_entries(invocation *run) {
    static const char *const PARAMETERS[FLAG_COUNT] = {
        [FLAG_OP] = "op",        [FLAG_PLATFORM] = "platform", [FLAG_SEARCH] = "q",
        [FLAG_SORT] = "sort",    [FLAG_FINDING] = "finding",   [FLAG_LIMIT] = "limit",
        [FLAG_OFFSET] = "offset"};
    tl_buffer path = {0};
    tl_put(&path, "/v1/cache");
    char separator = '?';
    for (flag each = 0; each < FLAG_COUNT; each++) {
        if (PARAMETERS[each] != NULL && has_flag(run, each)) {
            tl_putf(&path, "%c%s=", separator, PARAMETERS[each]);
            put_escaped(&path, value_of(run, each));
            separator = '&';
        }
    }
    exit_status status = ask_and_show(run, "GET", text_of(&path), NULL, show_list);
    tl_free_buffer(&path);
    return status;
}

static void show_entry(const invocation *run, const cJSON *entry) {
    show_plan(run, tl_member(entry, "answer"));
    if (tl_member(entry, "request") != NULL) {
        tl_buffer request = {0};
        put_json(&request, tl_member(entry, "request"));
        print_heading("Request");
        print_paragraph(PLAIN, 2, "%s", text_of(&request));
        tl_free_buffer(&request);
    }
}

static void show_dropped(const invocation *run, const cJSON *answer) {
    if (tl_member(answer, "dropped") == NULL) {
        refuse_reply(run);
    }
    print_paragraph(PLAIN, 0, "Dropped %s %s.", text_at(answer, "dropped"),
                    number_at(answer, "dropped") == 1 ? "entry" : "entries");
}

static bool holds_only_requests(tl_span text) {
    for (const char *at = text.data, *end = at + text.size; at < end;) {
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        if (newline == NULL) {
            return false;
        }
        cJSON *request = cJSON_ParseWithLength(at, (size_t)(newline - at));
        bool is_request = tl_member(request, "op") != NULL;
        cJSON_Delete(request);
        if (!is_request) {
            return false;
        }
        at = newline + 1;
    }
    return true;
}

/* Nothing is printed unless all of it has come, and from a tilingd. */
static exit_status export_requests(invocation *run) {
    call_api(run, "GET", "/v1/cache/export", NULL);
    stop_if_refused(run);
    if (!holds_only_requests(reply_text(run))) {
        refuse_reply(run);
    }
    if (run->reply.size > 0) {
        print_json(reply_text(run));
        return EXIT_FINE;
    }
    cJSON *cache = ask(run, "GET", "/v1/cache?limit=1", NULL); /* any server can say nothing */
    check_listing(run, cache);
    cJSON_Delete(cache);
    return EXIT_FINE;
}

exit_status run_cache(invocation *run) {
    const char *action = run->given.word_count == 0 ? "list" : run->given.words[0];
    bool shows = strcmp(action, "show") == 0 && run->given.word_count > 1;
    limit_words(run, 1 + shows, "cache takes list, show ID, export or clear");
    if (strcmp(action, "list") == 0) {
        return list_entries(run);
    }
    /* Above all, a filter must not seem to narrow what is cleared. */
    check_flags(&run->given, 0, "cache show, export or clear");
    if (shows) {
        return get_and_show(run, "/v1/cache/", run->given.words[1], show_entry);
    }
    if (strcmp(action, "export") == 0) {
        return export_requests(run);
    }
    if (strcmp(action, "clear") == 0) {
        return ask_and_show(run, "DELETE", "/v1/cache", NULL, show_dropped);
    }
    stop(EXIT_USAGE, "cache takes list, show ID, export or clear, not \"%.64s\"", action);
}
