/*
 * A plan points at names, rules and layouts that outlive it. Those that come from a daemon are kept
 * here, each once, so that a client's memory does not grow with its calls.
 */
#ifndef CLIENTS_C_KEEPSAKES_H
#define CLIENTS_C_KEEPSAKES_H

#include <stddef.h>

typedef struct tl_keepsake tl_keepsake;

/* A lasting copy of the bytes. NULL without memory, or for far more than any daemon has. */
const void *tl_keep(tl_keepsake **list, const void *bytes, size_t size);

void tl_free_keepsakes(tl_keepsake *list);

#endif
