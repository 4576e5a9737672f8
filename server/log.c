#include "server/log.h"

#include <ctype.h>
#include <stdio.h>

void log_line(const tl_arg *args) {
    char line[2 * TL_MAX_TEXT];
    tl_text text = tl_text_in(line, sizeof line);
    tl_print(&text, args);
    /* A file name or a URL must not forge a line, or steer a terminal. */
    for (char *at = line; *at != '\0'; at++) {
        *at = iscntrl((unsigned char)*at) ? '?' : *at;
    }
    fprintf(stderr, "tilingd: %s\n", line);
}
