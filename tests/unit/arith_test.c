#include "core/base/arith.h"
#include "core/base/text.h"
#include <criterion/criterion.h>

Test(arith, equal_runs_may_leave_cores_idle) {
    static const struct {
        int64_t length, cores;
        tl_cut cut;
    } CASES[] = {
        {4096, 48, {86, 48, 54}}, {10, 8, {2, 5, 2}}, {3, 8, {1, 3, 1}},
        {9, 1, {9, 1, 9}},        {0, 8, {0, 0, 0}},
    };
    for (int i = 0; i < TL_COUNT(CASES); i++) {
        tl_cut cut = tl_cut_among(CASES[i].length, CASES[i].cores);
        cr_assert_arr_eq(&cut, &CASES[i].cut, sizeof cut, "case %d", i);
    }
}

Test(arith, a_deal_gives_the_remainder_to_the_first_cores) {
    static const struct {
        int64_t length, cores;
        tl_deal deal;
    } CASES[] = {
        {10, 8, {2, 2, 1}},
        {16, 8, {0, 2, 2}},
        {3, 8, {3, 1, 0}},
        {0, 8, {0, 0, 0}},
    };
    for (int i = 0; i < TL_COUNT(CASES); i++) {
        tl_deal deal = tl_deal_among(CASES[i].length, CASES[i].cores);
        cr_assert_arr_eq(&deal, &CASES[i].deal, sizeof deal, "case %d", i);
    }
}

Test(arith, dealt_ranges_follow_each_other) {
    static const tl_range RANGES[] = {{0, 4}, {4, 4}, {8, 3}, {11, 3}};
    for (int i = 0; i < TL_COUNT(RANGES); i++) {
        tl_range range = tl_deal_range(tl_deal_among(14, 4), i);
        cr_assert_arr_eq(&range, &RANGES[i], sizeof range, "range %d", i);
    }
}

Test(text, arguments_are_shown_by_their_type) {
    char buffer[128];
    tl_text text = tl_text_in(buffer, sizeof buffer);
    const tl_tensor x = {.rank = 2, .shape = {3, -1}};
    TL_PRINT(&text, "{} {} {} {} {} {}", INT64_MIN, UINT64_MAX, 0.5, &x, tl_show_count(2, "pass"),
             tl_show_quoted("{}\n"));
    cr_assert_str_eq(buffer, "-9223372036854775808 18446744073709551615 0.5 [3,-1] 2 passes "
                             "\"{}\\x0a\"");
}

Test(text, a_range_of_one_does_not_read_as_a_count) {
    char buffer[64];
    tl_text text = tl_text_in(buffer, sizeof buffer);
    tl_name_range(&text, "row", (tl_range){0, 1});
    tl_name_range(&text, ", column", (tl_range){3, 5});
    cr_assert_str_eq(buffer, "row 0, columns 3 to 7");
}

Test(text, what_does_not_fit_is_cut) {
    char buffer[6];
    tl_text text = tl_text_in(buffer, sizeof buffer);
    TL_PRINT(&text, "abc{}", 12345);
    TL_PRINT(&text, "more");
    cr_assert_str_eq(buffer, "abc12");
}
