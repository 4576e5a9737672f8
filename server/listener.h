/* The listening sockets: one for each worker thread. */
#ifndef SERVER_LISTENER_H
#define SERVER_LISTENER_H

#include "server/options.h"
#include <sys/socket.h>

typedef struct listener {
    struct sockaddr_storage address;
    socklen_t address_size;
    const char *unix_path; /* NULL over TCP */
    char authority[128];   /* "127.0.0.1:8470", with the port that was picked */
    int claim;             /* a bound socket that keeps the address ours, or -1 */
} listener;

/* Takes the address, but accepts nothing yet. Logs the reason if it is false. */
bool listener_claim(listener *self, const options *chosen);

/* A new non-blocking socket that listens at the address, or -1 after a line of log. */
int listener_open(listener *self, const options *chosen);

/* Call it once every worker has its socket. */
void listener_release_claim(listener *self);

/* Also removes a Unix socket's file. */
void listener_close(listener *self);

#endif
