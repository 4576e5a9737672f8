/* A sweep's utilisation, drawn along its dim. */
#ifndef CLIENTS_CLI_CURVE_VIEW_H
#define CLIENTS_CLI_CURVE_VIEW_H

#include "clients/cli/command.h"

/* Prints nothing for a curve of fewer than two points. */
void show_curve(const cJSON *sweep);

#endif
