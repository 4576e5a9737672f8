/* Suggests the name that a misspelt one was meant to be. */
#ifndef CORE_BASE_NEAREST_H
#define CORE_BASE_NEAREST_H

#include <tiling/schema.h>

/* Set `sent`, offer every valid name, then suggest. */
typedef struct {
    const char *sent;
    const char *best; /* NULL while no name is near */
    int distance;
} tl_nearest;

void tl_offer_name(tl_nearest *nearest, const char *name);

/* Adds "; did you mean ...?" to a problem's detail, if a name was near. */
void tl_suggest(const tl_nearest *nearest, tl_problem *problem);

/* The names in a table's rows. Each row starts with its name, as tl_attr and tl_choice do. */
typedef struct {
    const void *rows;
    size_t row_size;
    int count; /* or TL_UP_TO_NULL */
} tl_names;

enum { TL_UP_TO_NULL = -1 };

#define TL_NAMES_IN(table, count) ((tl_names){(table), sizeof *(table), (count)})

typedef enum {
    TL_LIST_PLAIN,  /* a, b, c */
    TL_LIST_QUOTED, /* "a", "b" or "c" */
} tl_list_style;

/* Adds the accepted names to a problem's detail, and suggests the one nearest to `sent`. */
void tl_list_accepted(tl_names names, tl_list_style style, const char *sent, tl_problem *problem);

/* All three steps, for the name of a dtype. */
void tl_suggest_dtype(const char *sent, tl_dtype_set accepted, tl_problem *problem);

#endif
