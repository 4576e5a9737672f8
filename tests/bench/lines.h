/* The lines of a file, which stay in memory for the life of a benchmark. */
#ifndef TESTS_BENCH_LINES_H
#define TESTS_BENCH_LINES_H

#include "proto/json/buffer.h"
#include <stdio.h>

enum { MOST_LINES = 4096 };

/* Returns their number: 0 if the file cannot be read. */
static inline int read_lines(const char *path, tl_span lines[MOST_LINES]) {
    static char text[1 << 22];
    FILE *file = fopen(path, "rb");
    if (file == NULL) {
        return 0;
    }
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    int count = 0;
    for (char *line = strtok(text, "\n"); line != NULL && count < MOST_LINES;
         line = strtok(NULL, "\n")) {
        lines[count++] = (tl_span){line, strlen(line)};
    }
    return count;
}

#endif
