#include "clients/cli/lines.h"

#include "clients/cli/request.h"
#include "proto/json_parse.h"
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_BYTES = 1 << 18 };

line_reader open_lines(const char *path) {
    line_reader reader = {.path = path, .file = open_input(path)};
    struct stat facts;
    if (fstat(reader.file, &facts) == 0 && S_ISREG(facts.st_mode)) {
        reader.size = facts.st_size;
    }
    text_of(&reader.text);
    return reader;
}

void close_lines(line_reader *reader) {
    close(reader->file);
    tl_free_buffer(&reader->text);
}

static const char *find_newline(const line_reader *reader, size_t from) {
    for (size_t at = from; at < reader->text.size; at++) {
        if (reader->text.data[at] == '\n' || reader->text.data[at] == '\r') {
            return reader->text.data + at;
        }
    }
    return NULL;
}

static void finish_crlf(line_reader *reader) {
    if (reader->after_cr && reader->start < reader->text.size) {
        bool is_lf = reader->text.data[reader->start] == '\n';
        reader->start += is_lf;
        reader->taken += is_lf;
        reader->after_cr = false;
    }
}

bool next_line(line_reader *reader, line *found) {
    tl_buffer *text = &reader->text;
    size_t dropped = 0;
    const char *newline = find_newline(reader, reader->start);
    while (newline == NULL && !reader->ended) {
        text->size -= reader->start;
        memmove(text->data, text->data + reader->start, text->size);
        reader->start = 0;
        if (text->size > TL_MAX_REQUEST_BYTES) {
            dropped += text->size - TL_MAX_REQUEST_BYTES;
            text->size = TL_MAX_REQUEST_BYTES;
        }
        size_t searched = text->size;
        reader->ended = !read_input(reader->file, reader->path, text, READ_BYTES);
        finish_crlf(reader);
        newline = find_newline(reader, searched + reader->start);
    }
    const char *start = text->data + reader->start;
    size_t size = newline == NULL ? text->size - reader->start : (size_t)(newline - start);
    if (newline == NULL && size == 0) {
        return false;
    }
    *found = (line){{start, size}, size + dropped};
    reader->start += size + (newline != NULL);
    reader->taken += (int64_t)found->size + (newline != NULL);
    reader->number++;
    reader->after_cr = newline != NULL && *newline == '\r';
    finish_crlf(reader);
    return true;
}

bool would_wait(const line_reader *reader) {
    return !reader->ended && find_newline(reader, reader->start) == NULL &&
           poll(&(struct pollfd){.fd = reader->file, .events = POLLIN}, 1, 0) == 0;
}
