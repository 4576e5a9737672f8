/*
 * Closing a socket that has unread data resets it, and a client that is still sending an oversized
 * body would see a broken pipe in place of our 413. So such a socket is kept for a moment after the
 * HTTP library lets go of it, and what arrives is thrown away.
 */
#ifndef SERVER_HTTP_LINGER_H
#define SERVER_HTTP_LINGER_H

#include "server/http/worker.h"

enum { MOST_LINGERERS = 16 }; /* for each worker; further sockets are just closed */

/* Works on a duplicate, so the caller still closes `socket`. */
void linger_on(worker *owner, int socket);

/* Closes those that are due at `time` on the loop's clock. */
void linger_expire(worker *owner, uint64_t time);

#endif
