/* What someone on torch_npu can do about a finding. They choose sizes, but not plans. */
#ifndef PROTO_REPORTS_REMEDY_H
#define PROTO_REPORTS_REMEDY_H

#include "proto/reports/reporter.h"

/* A clause that names a shape near the request's whose plan is sound, or says that none was found.
 */
void tl_find_remedy(const tl_request *faulty, tl_text *text);

#endif
