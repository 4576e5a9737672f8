/*
 * The chips that a service knows, each prepared for every operator, and their names as people
 * spell them. A catalog is filled at start-up. After that it never changes, and threads share it.
 */
#ifndef PROTO_WIRE_CATALOG_H
#define PROTO_WIRE_CATALOG_H

#include <tiling/schema.h>

typedef struct tl_catalog tl_catalog;

/* Holds the built-in chips. NULL without memory. */
tl_catalog *tl_new_catalog(void);
void tl_free_catalog(tl_catalog *catalog);

/* Checks a chip, then adds it or replaces the one of its name. Earlier lookups become void. */
bool tl_add_chip(tl_catalog *catalog, const tl_platform *platform, tl_problem *problem);

/*
 * The chip's platform file is bad. From now on it is not listed, and is refused with bad_platform
 * and `fault`, so that no built-in chip stands in for it. False without memory.
 */
bool tl_withdraw_chip(tl_catalog *catalog, const char *name, const char *fault);

/* In order of name; NULL past the last. */
const tl_target *tl_chip_at(const tl_catalog *catalog, int index);

/* Any letter case, with or without "Ascend" and blanks. NULL with unknown_platform. */
const tl_target *tl_chip_by_spelling(const tl_catalog *catalog, const char *name,
                                     tl_problem *problem);

#endif
