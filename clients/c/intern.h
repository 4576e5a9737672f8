/*
 * A plan points at names, rules and layouts that outlive it. Those that come from a daemon are
 * interned: stored once each, so that a client's memory does not grow with its calls.
 */
#ifndef CLIENTS_C_INTERN_H
#define CLIENTS_C_INTERN_H

#include <stddef.h>

typedef struct tl_interned tl_interned;

/* A lasting copy of the bytes. NULL without memory, or for far more than any daemon has. */
const void *tl_intern(tl_interned **list, const void *bytes, size_t size);

void tl_free_interned(tl_interned *list);

#endif
