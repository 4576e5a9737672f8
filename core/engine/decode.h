/* The two halves of tl_decode, for a layout or for bytes that come from elsewhere. */
#ifndef CORE_ENGINE_DECODE_H
#define CORE_ENGINE_DECODE_H

#include <tiling/diagnose.h>

/* Sets decoded->layout, from the dump's operator, target and key. */
bool tl_find_dump_layout(const tl_dump *dump, tl_decoded *decoded, tl_problem *problem);

/*
 * Reads the dump's text for decoded->layout, which is that of `owner`. The bytes go to `data`, and
 * the rest to `decoded`. The dump needs no operator.
 */
bool tl_read_dump(const tl_dump *dump, const char *owner, unsigned char *data, tl_decoded *decoded,
                  tl_problem *problem);

#endif
