/* What the fuzz targets of the readers share. */
#ifndef TESTS_FUZZ_REPORTS_H
#define TESTS_FUZZ_REPORTS_H

#include "proto/reports/reader.h"
#include "support.h"

/*
 * The file gives JSON or a sound problem, and the same however it is cut into pieces. `options`
 * are names and values in turn, and end with NULL.
 */
void must_report_soundly(const tl_reader *reader, const char *const *options, tl_span file);

#endif
