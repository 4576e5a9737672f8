/* Any bytes, as a traceback or a plog file. */
#include "proto/reports/log/log.h"
#include "reports.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const OPTIONS[][3] = {{NULL},
                                             {"platform", "910B2"},
                                             {"platform", "950PR_9599"},
                                             {"struct", "struct T { bool a; float b[3]; };"}};
    /* An archive is known by the start of its first piece, so no file here starts as one. */
    if (size == 0 || !(data[0] == 0x1f || data[0] == 'P' || data[0] == 0xfd || data[0] == 0x28)) {
        must_report_soundly(&tl_log_reader, OPTIONS[size % TL_COUNT(OPTIONS)],
                            (tl_span){(const char *)data, size});
    }
    return 0;
}
