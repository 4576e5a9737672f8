/* The report on a Hugging Face config.json: every kernel of a forward step, for some token counts.
 */
#ifndef PROTO_REPORTS_MODEL_MODEL_H
#define PROTO_REPORTS_MODEL_MODEL_H

#include "proto/reports/reader.h"

/* It takes one file. */
extern const tl_reader tl_model_reader;

/* The names of its options; ends with NULL. */
extern const char *const tl_model_options[];

/* A config that it accepts. */
void tl_write_model_example(tl_buffer *out);

#endif
