/* The conformance vectors: a whole file if the shared folder is there, else its committed sample.
 */
#ifndef TESTS_UNIT_VECTORS_H
#define TESTS_UNIT_VECTORS_H

#include "proto/wire/request_read.h"

typedef struct {
    const char *id;
    tl_span request;
    const cJSON *expect;
    const tl_catalog *catalog;
} test_vector;

/* `name` is that of a file in tests/vectors, without its ending. */
void each_vector(const char *name, void (*visit)(const test_vector *vector, void *state),
                 void *state);

#endif
