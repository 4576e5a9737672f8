/*
 * Sends answers: whole ones, problems, and streamed ones, which are written as the client reads. A
 * "job", here and in --max-jobs, is a streamed answer in progress.
 */
#ifndef SERVER_HTTP_REPLY_H
#define SERVER_HTTP_REPLY_H

#include "server/http/connection.h"

/* Runs the route's handler. Without memory even for a problem, MHD_NO closes the connection. */
enum MHD_Result reply_by_route(connection *client);

/* Sends client->problem. */
enum MHD_Result reply_with_problem(connection *client);

/* The answer is sent, or the client has left. */
void reply_end(connection *client);

#endif
