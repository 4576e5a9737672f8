/*
 * An input or an output as a word of a command line. `port` is its row in the operator's schema.
 *
 *     float16:4096x5120[:FORMAT][:stride=8192x1]   a tensor, perhaps a view
 *     int8:5120x12800:NZ                           a weight in fractals, by its logical shape
 *     float16:64x32+float16:64x48                  a tensor list
 *     2048*15,32768                                a constant
 *     -                                            nothing
 */
#ifndef CLIENTS_CLI_TENSOR_WORD_H
#define CLIENTS_CLI_TENSOR_WORD_H

#include "clients/cli/document.h"

/* Stops if the text is none of these. */
cJSON *parse_entry(const cJSON *port, const char *text);

/* The reverse. */
void put_entry(tl_buffer *out, const cJSON *port, const cJSON *entry);

/* One tensor, with the shape that is stored. */
void put_tensor(tl_buffer *out, const cJSON *tensor);

/* The items of a list, or "[]" if there are none. */
void put_joined(tl_buffer *out, const cJSON *list, const char *separator);

#endif
