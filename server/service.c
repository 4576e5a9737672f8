#include "server/service.h"

#include "proto/wire/platform_dir.h"
#include "proto/wire/spelling.h"
#include "server/log.h"
#include "server/metrics.h"
#include <ctype.h>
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

/* Cuts the text of a token file down to the token. Logs the reason if it is false. */
static bool extract_token(const char *path, tl_buffer *text) {
    static const char BLANKS[] = " \t\r\n";
    const char *start = tl_skip_prefix(tl_buffer_text(text), "\xEF\xBB\xBF");
    start += strspn(start, BLANKS);
    size_t size = 0;
    while (isgraph((unsigned char)start[size])) {
        size++;
    }
    if (size == 0 || start + size + strspn(start + size, BLANKS) != text->data + text->size) {
        return FAIL("--token-file {} must hold one token of printable ASCII, without blanks", path);
    }
    memmove(text->data, start, size);
    text->size = size;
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
