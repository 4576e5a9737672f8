/*
 * The signature: canonical, readable text that holds everything an answer depends on, and nothing
 * else. Two requests get the same answer if they have the same signature.
 *
 *     Op Ascend910B2{vector_cores=8} reference x=float16[8,64]:ND scale=float16[64]:ND axis=-1
 *
 * It has no character that JSON must escape.
 */
#ifndef PROTO_WIRE_SIGNATURE_H
#define PROTO_WIRE_SIGNATURE_H

#include "proto/json/buffer.h"
#include <tiling/schema.h>

void tl_write_signature(tl_buffer *out, const tl_task *task);

/*
 * A long constant stands in the signature as its length and a digest: [4096#9f2c...]. A cache must
 * not trust the digest, and compares these bytes too. Most requests have none.
 */
void tl_write_long_constants(tl_buffer *out, const tl_task *task);

/* A hash of the signature. It names an answer to people, and finds its bucket in a cache. */
uint64_t tl_signature_id(tl_span signature);

/* An id is written as 16 hex digits. */
void tl_json_id(tl_buffer *out, const char *key, uint64_t id);
bool tl_parse_id(const char *text, uint64_t *id);

#endif
