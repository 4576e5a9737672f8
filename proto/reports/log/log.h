/* The report on a traceback or on CANN's log files: each failure, and how it compares with a plan.
 */
#ifndef PROTO_REPORTS_LOG_LOG_H
#define PROTO_REPORTS_LOG_LOG_H

#include "proto/reports/reader.h"

extern const tl_reader tl_log_reader;
extern const char *const tl_log_options[];

void tl_write_log_example(tl_buffer *out);

#endif
