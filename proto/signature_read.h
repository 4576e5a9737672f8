/*
 * A signature back to its request. It holds all that an answer depends on, so a cache need not keep
 * the request beside it.
 */
#ifndef PROTO_SIGNATURE_READ_H
#define PROTO_SIGNATURE_READ_H

#include "proto/buffer.h"
#include <tiling/schema.h>

/*
 * What a signature is about. It shows how a chip differs from the built-in one, but not whether a
 * value came from the request or from a platform file.
 */
typedef struct {
    const tl_op *op;
    const char *chip;    /* NULL if there is none */
    unsigned overridden; /* as in tl_platform */
} tl_subject;

/*
 * Writes the JSON of a request that parses to `signature`. Nothing is checked: the signature must
 * come from tl_write_signature, and a quote or a NUL must follow it.
 */
void tl_write_request_of(tl_buffer *out, const char *signature, const tl_subject *subject);

#endif
