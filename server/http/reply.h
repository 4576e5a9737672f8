/* Sends answers: whole ones, problems, and streamed ones, which are written as the client reads. */
#ifndef SERVER_HTTP_REPLY_H
#define SERVER_HTTP_REPLY_H

#include "server/http/connection.h"

/*
 * Runs the route's handler. Without memory even for a problem, MHD_NO closes the connection. Where
 * it queues no answer yet, the library calls again once it has been round the other connections.
 */
enum MHD_Result reply_by_route(connection *client);

/* Sends client->problem. */
enum MHD_Result reply_with_problem(connection *client);

/* The answer is sent, or the client has left. */
void reply_end(connection *client);

#endif
