/* Answers: whole ones, problems, and those that a job writes as the client reads. */
#ifndef SERVER_HTTP_REPLY_H
#define SERVER_HTTP_REPLY_H

#include "server/http/connection.h"

/* Runs the route's handler. MHD_NO closes the connection: there was no memory even for a problem.
 */
enum MHD_Result reply_by_route(connection *client);

/* Sends client->problem. */
enum MHD_Result reply_with_problem(connection *client);

/* The answer is sent, or the client has left. */
void reply_end(connection *client);

#endif
