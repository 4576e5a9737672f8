/*
 * The cache keys of texts that have come before. A runtime sends the same bytes on every step, and
 * parsing them again would be most of the cost of a hit. The same bytes under the same defaults are
 * checked alike, so this changes no answer.
 *
 * Each text has one slot, which a later text may take. No call waits for another thread, and
 * recalling writes nothing that threads share.
 */
#ifndef SERVER_CACHE_MEMO_H
#define SERVER_CACHE_MEMO_H

#include "proto/wire/request_read.h"

typedef struct memo memo;

/* NULL without memory. Give it to free(). */
memo *memo_new(void);

/*
 * Appends the key, if this very text was noted under the same defaults. A key's bytes are its
 * signature, and then its constants.
 */
bool memo_recall(memo *texts, tl_span text, const tl_context *context, tl_buffer *key,
                 size_t *signature_size);

/* For a text that has passed its check. A long one is not kept. */
void memo_note(memo *texts, tl_span text, const tl_context *context, tl_span key,
               size_t signature_size);

#endif
