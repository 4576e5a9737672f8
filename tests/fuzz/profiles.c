/* Any bytes, as a profiler's CSV file. */
#include "proto/reports/profile/profile.h"
#include "reports.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const OPTIONS[][3] = {
        {NULL}, {"platform", "910B2"}, {"platform", "950PR_9589"}};
    must_report_soundly(&tl_profile_reader, OPTIONS[size % TL_COUNT(OPTIONS)],
                        (tl_span){(const char *)data, size});
    return 0;
}
