#include "server/metrics.h"
#include "support.h"

static void expect_line(tl_buffer *text, const char *code, const char *ending) {
    tl_buffer line = {0};
    tl_putf(&line, "tilingd_refusals_total{code=\"%s\"} %s", code, ending);
    cr_assert_not_null(strstr(tl_buffer_text(text), tl_buffer_text(&line)), "%s", code);
    tl_free_buffer(&line);
}

Test(metrics, every_listed_refusal_has_a_series_and_no_other_is_dropped) {
    metrics *counters = metrics_new();
    metrics_count_refusal(counters, &(tl_rule){.id = "in_no_schema"});
    tl_buffer text = {0};
    metrics_write(counters, &(gauges){0}, &text);
    expect_line(&text, "other", "1\n");
    for (int i = 0; tl_op_at(i) != NULL; i++) {
        for (const tl_rule *const *rule = tl_op_at(i)->refusals; *rule != NULL; rule++) {
            expect_line(&text, (*rule)->id, "0\n");
        }
    }
    tl_free_buffer(&text);
    metrics_free(counters);
}
