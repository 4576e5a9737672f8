#include "server/service.h"

#include "proto/wire/platform_dir.h"
#include "server/http/access.h"
#include "server/log.h"
#include "server/metrics.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { LARGEST_SECRET_FILE = 1 << 20 };

/* Leaves `text` empty if there is no path. */
static bool read_file(const char *flag, const char *path, tl_buffer *text) {
    if (path == NULL) {
        return true;
    }
    FILE *file = fopen(path, "rbe");
    if (file != NULL && tl_reserve(text, LARGEST_SECRET_FILE)) {
        text->size = fread(text->data, 1, LARGEST_SECRET_FILE, file);
    }
    int error = file == NULL || text->failed || ferror(file) ? errno : 0;
    if (file != NULL) {
        fclose(file);
    }
    if (error != 0 || text->size == LARGEST_SECRET_FILE) {
        return FAIL("cannot read {} {}: {}", flag, path, strerror(error != 0 ? error : EFBIG));
    }
    tl_buffer_text(text); /* the TLS library takes C strings */
    return true;
}

bool service_open(service *shared) {
    const options *chosen = &shared->options;
    shared->catalog = tl_new_catalog();
    shared->cache = cache_new(chosen->cache_entries, chosen->cache_bytes);
    shared->memo = memo_new();
    shared->metrics = metrics_new();
    if (shared->catalog == NULL || shared->cache == NULL || shared->memo == NULL ||
        shared->metrics == NULL) {
        return FAIL("there is not enough memory to start");
    }
    return read_file("--token-file", chosen->token_file, &shared->token) &&
           (chosen->token_file == NULL || extract_token(chosen->token_file, &shared->token)) &&
           read_file("--tls-cert", chosen->tls_cert, &shared->tls_cert) &&
           read_file("--tls-key", chosen->tls_key, &shared->tls_key) &&
           (chosen->platform_dir == NULL ||
            tl_load_platform_dir(shared->catalog, chosen->platform_dir, log_line)) &&
           (chosen->warm == NULL || warm_cache(shared, chosen->warm));
}

void service_close(service *shared) {
    metrics_free(shared->metrics);
    free(shared->memo);
    cache_free(shared->cache);
    tl_free_catalog(shared->catalog);
    tl_free_buffer(&shared->token);
    tl_free_buffer(&shared->tls_cert);
    tl_free_buffer(&shared->tls_key);
}
