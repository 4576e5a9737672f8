/* The report on a profiler's CSV file: each distinct launch, beside the plan for it. */
#ifndef PROTO_REPORTS_PROFILE_PROFILE_H
#define PROTO_REPORTS_PROFILE_PROFILE_H

#include "proto/reports/reader.h"

extern const tl_reader tl_profile_reader;
extern const char *const tl_profile_options[]; /* ends with NULL */

/* A small profile. */
void tl_write_profile_example(tl_buffer *out);

#endif
