/* Any bytes, as a model's config.json. Their size chooses the options. */
#include "proto/reports/model/model.h"
#include "reports.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const OPTIONS[][9] = {
        {"platform", "910B3"},
        {"platform", "910B2", "quant", "w8a8", "tp", "2", "tokens", "21"},
        {"platform", "910B4", "quant", "w8a8_dynamic", "tokens", "300", "weights", "nd"},
        {"platform", "910_9391", "tokens", "65536", "context", "524288", "block_size", "16"},
        {"platform", "910B3", "dtype", "float16", "weights", "nz", "eager", "true"},
        {"platform", "910B1", "quant", "w8a8_dynamic", "tp", "8", "tokens", "2,2048"},
    };
    must_report_soundly(&tl_model_reader, OPTIONS[size % TL_COUNT(OPTIONS)],
                        (tl_span){(const char *)data, size});
    return 0;
}
