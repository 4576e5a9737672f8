/* From the .ini files of a CANN platform_config directory to the usable values of their chips. */
#ifndef PROTO_WIRE_PLATFORM_DIR_H
#define PROTO_WIRE_PLATFORM_DIR_H

#include "core/base/text.h"
#include "proto/wire/catalog.h"

/* Takes one line for the user, as tl_print does. */
typedef void tl_line_logger(const tl_arg *args);

/*
 * Each file adds a chip or replaces a built-in one. A bad file is logged, and the catalog then
 * refuses the chip of its name. False, after a line of log, if something cannot be read at all.
 */
bool tl_load_platform_dir(tl_catalog *catalog, const char *path, tl_line_logger *log);

#endif
