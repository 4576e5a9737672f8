#include "clients/cli/curve_view.h"

#include "proto/reports/reporter.h"

enum { CHART_WIDTH = 64, CHART_HEIGHT = 8, LABEL_WIDTH = 8 };
enum { VALUE, BUSY_CORES, UTILISATION }; /* the items of a point */

/* A fall from one point to the next is named if it loses this share of the utilisation. */
static const double NOTABLE_FALL = 0.1;

/* The utilisation of the points that share a column. Both are 0 where none has a plan. */
typedef struct {
    bool has_points;
    double lowest, highest;
} column;

typedef struct {
    const cJSON *first, *last;
    int width;
    bool shares_columns;
    column columns[CHART_WIDTH];
} chart;

static double item_of(const cJSON *point, int item) {
    const cJSON *value = cJSON_GetArrayItem(point, item);
    return tl_json_is_number(value) ? value->valuedouble : 0;
}

static const char *text_of_item(const cJSON *point, int item) {
    return text_in(cJSON_GetArrayItem(point, item));
}

/* The sweep's step, which the answer does not repeat. */
static double smallest_gap(const cJSON *point) {
    double smallest = TL_MAX_SIZE;
    for (; point->next != NULL; point = point->next) {
        double gap = item_of(point->next, VALUE) - item_of(point, VALUE);
        smallest = gap >= 1 && gap < smallest ? gap : smallest;
    }
    return smallest;
}

static void add_to_column(column *to, double utilisation) {
    to->lowest = to->has_points && to->lowest < utilisation ? to->lowest : utilisation;
    to->highest = to->highest > utilisation ? to->highest : utilisation;
    to->has_points = true;
}

static void fill_columns(chart *drawn) {
    double start = item_of(drawn->first, VALUE);
    double step = smallest_gap(drawn->first);
    double places = (item_of(drawn->last, VALUE) - start) / step + 1;
    double room = (double)tl_max(tl_min(line_width(stdout) - LABEL_WIDTH, CHART_WIDTH), 1);
    drawn->shares_columns = places > room;
    drawn->width = (int)(places >= 1 && places < room ? places : room);
    for (const cJSON *point = drawn->first; point != NULL; point = point->next) {
        double place = (item_of(point, VALUE) - start) / step * drawn->width / places;
        if (place >= 0 && place < drawn->width) {
            add_to_column(&drawn->columns[(int)place], item_of(point, UTILISATION));
        }
    }
}

static void draw_line(const chart *drawn, int below) {
    tl_buffer pieces = {0};
    for (const column *each = drawn->columns; each < drawn->columns + drawn->width; each++) {
        tl_put(&pieces, column_piece(each->lowest * CHART_HEIGHT - below,
                                     each->highest * CHART_HEIGHT - below >= 0.5));
    }
    while (pieces.size > 0 && pieces.data[pieces.size - 1] == ' ') {
        pieces.size--;
    }
    if (below % 2 == 1) {
        print(FAINT, "%5d%% |", 100 * (below + 1) / CHART_HEIGHT);
    } else {
        print(FAINT, "%*s", LABEL_WIDTH, "|");
    }
    print(ACCENT, "%s", text_of(&pieces));
    putchar('\n');
    tl_free_buffer(&pieces);
}

static void draw_axis(const chart *drawn) {
    const char *first = text_of_item(drawn->first, VALUE);
    print(FAINT, "%*s%s %*s", LABEL_WIDTH, "", first,
          (int)tl_max(drawn->width - (int)strlen(first) - 1, 0), text_of_item(drawn->last, VALUE));
    putchar('\n');
}

static void name_steepest_fall(const cJSON *point) {
    const cJSON *top = NULL;
    double steepest = NOTABLE_FALL;
    for (; point->next != NULL; point = point->next) {
        double before = item_of(point, UTILISATION);
        double fall = before > 0 ? 1 - item_of(point->next, UTILISATION) / before : 0;
        if (fall > steepest) {
            steepest = fall;
            top = point;
        }
    }
    if (top == NULL) {
        return;
    }
    tl_buffer text = {0};
    TL_PUT(&text, "The steepest fall is from {} at {} to {} at {}.",
           tl_show_share(item_of(top, UTILISATION)), text_of_item(top, VALUE),
           tl_show_share(item_of(top->next, UTILISATION)), text_of_item(top->next, VALUE));
    print_paragraph(PLAIN, 2, "%s", text_of(&text));
    tl_free_buffer(&text);
}

void show_curve(const cJSON *sweep) {
    const cJSON *first = first_at(sweep, "curve");
    if (first == NULL || first->next == NULL) {
        return;
    }
    chart drawn = {.first = first, .last = first->prev}; /* cJSON links the first to the last */
    fill_columns(&drawn);
    print_heading("Utilisation");
    for (int below = CHART_HEIGHT - 1; below >= 0; below--) {
        draw_line(&drawn, below);
    }
    draw_axis(&drawn);
    if (drawn.shares_columns) {
        print_paragraph(FAINT, 2,
                        "A column is solid to its lowest point, and shaded to its highest.");
    }
    name_steepest_fall(first);
}
