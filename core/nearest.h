/* Suggests the name that a misspelt one was meant to be. */
#ifndef CORE_NEAREST_H
#define CORE_NEAREST_H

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

/* All three steps, for the name of a dtype. */
void tl_suggest_dtype(const char *sent, tl_dtype_set accepted, tl_problem *problem);

#endif
