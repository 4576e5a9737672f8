/* The listening sockets: one for each worker thread. */
#ifndef SERVER_HTTP_LISTENER_H
#define SERVER_HTTP_LISTENER_H

#include "server/options.h"
#include <sys/socket.h>

typedef struct listener {
    struct sockaddr_storage address;
    socklen_t address_size;
    const char *unix_path; /* NULL over TCP */
    char authority[128];   /* "127.0.0.1:8470", with the port that was picked */
    int first;             /* the socket that took the address, or -1 once it is closed */
} listener;

/* Takes the address. Clients wait until a worker accepts. Logs the reason if it is false. */
bool listener_claim(listener *self, const options *chosen);

/* A non-blocking socket that listens at the address, or -1 after a line of log. */
int listener_open(listener *self, int worker, const options *chosen);

/*
 * Removes a Unix socket's file. Call it before the workers stop listening: later, the file may be a
 * successor's. Calling it again does nothing.
 */
void listener_close(listener *self);

#endif
