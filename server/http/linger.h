/*
 * Closing a socket that has unread data resets it, and a client that is still sending an oversized
 * body would see a broken pipe in place of our 413. So such a socket is kept for a moment after the
 * HTTP library lets go of it, and what arrives is thrown away.
 */
#ifndef SERVER_HTTP_LINGER_H
#define SERVER_HTTP_LINGER_H

#include <sys/queue.h>
#include <uv.h>

enum { MOST_LINGERING_SOCKETS = 16 }; /* in one list; further sockets are just closed */

/* The lingering sockets of one loop. Starts zeroed. */
typedef struct {
    LIST_HEAD(, lingering_socket) sockets;
    int count;
} linger_list;

/* Works on a duplicate, so the caller still closes `socket`. */
void linger_on(linger_list *list, uv_loop_t *loop, int socket);

/* Closes those that are due at `time` on the loop's clock. */
void linger_expire(linger_list *list, uint64_t time);

#endif
