#include "proto/wire/request_file.h"

#include "proto/json/json_parse.h"
#include "proto/wire/problem.h"
#include <ctype.h>
#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_BYTES = 1 << 18 };

tl_request_file tl_open_request_file(int descriptor) {
    struct stat facts;
    bool is_regular = fstat(descriptor, &facts) == 0 && S_ISREG(facts.st_mode);
    return (tl_request_file){.descriptor = descriptor,
                             .position = {.line = 1, .column = 1},
                             .size = is_regular ? facts.st_size : 0};
}

void tl_close_request_file(tl_request_file *file) {
    if (file->spool != NULL) {
        fclose(file->spool);
    }
    tl_free_buffer(&file->envelope);
    tl_free_buffer(&file->input);
    tl_free_buffer(&file->text);
}

static void fail(tl_request_file *file, int error) {
    file->error = error;
    file->input_ended = true;
}

static void read_more(tl_request_file *file) {
    tl_buffer *input = &file->input;
    if (!tl_reserve(input, READ_BYTES)) {
        fail(file, ENOMEM);
        return;
    }
    input->size -= file->start;
    memmove(input->data, input->data + file->start, input->size);
    file->start = 0;
    if (file->before_waiting != NULL &&
        poll(&(struct pollfd){.fd = file->descriptor, .events = POLLIN}, 1, 0) == 0) {
        file->before_waiting(file->context);
    }
    ssize_t size = read(file->descriptor, tl_end_of(input), READ_BYTES);
    if (size < 0) {
        fail(file, errno);
        return;
    }
    input->size += (size_t)size;
    file->input_ended = size == 0;
}

/* The byte that lies `ahead` of the next one to take, or EOF. */
static int peek(tl_request_file *file, size_t ahead) {
    while (file->start + ahead >= file->input.size) {
        if (file->input_ended) {
            return EOF;
        }
        read_more(file);
    }
    return (unsigned char)file->input.data[file->start + ahead];
}

static bool is_line_end(int byte) {
    return byte == '\n' || byte == '\r';
}

/* Moves a byte that has been peeked at to the text. Every line there ends with one LF. */
static void take(tl_request_file *file) {
    char byte = file->input.data[file->start++];
    bool completes_crlf = file->after_cr && byte == '\n';
    file->after_cr = byte == '\r';
    file->position.bytes++;
    if (completes_crlf) {
        return;
    }
    if (is_line_end(byte)) {
        byte = '\n';
        file->position.line++;
        file->position.column = 0;
    }
    file->position.column += (byte & 0xC0) != 0x80;
    if (++file->text_size <= TL_MAX_REQUEST_BYTES) {
        tl_put_char(&file->text, byte);
    }
}

static void clear_text(tl_request_file *file) {
    file->text.size = file->text_size = 0;
}

/* Files that were joined have a byte-order mark at each joint. */
static bool skip_bom(tl_request_file *file) {
    bool found = peek(file, 0) == 0xEF && peek(file, 1) == 0xBB && peek(file, 2) == 0xBF;
    file->start += found ? 3 : 0;
    file->position.bytes += found ? 3 : 0;
    return found;
}

/* Returns the first byte after what may lie between two requests. */
static int skip_separators(tl_request_file *file) {
    do {
        while (isspace(peek(file, 0)) || (file->in_list && peek(file, 0) == ',')) {
            take(file);
        }
    } while (skip_bom(file));
    clear_text(file);
    return peek(file, 0);
}

typedef struct {
    int64_t depth;
    bool in_string, escaped;
} nesting;

/* No string spans lines, so a missing quote does no harm beyond its own. */
static void follow(nesting *state, int byte) {
    if (state->in_string) {
        state->in_string = !is_line_end(byte) && (state->escaped || byte != '"');
        state->escaped = state->in_string && !state->escaped && byte == '\\';
    } else {
        state->in_string = byte == '"';
        state->depth += (byte == '{' || byte == '[') - (byte == '}' || byte == ']');
    }
}

static void take_line(tl_request_file *file) {
    while (peek(file, 0) != EOF && !is_line_end(peek(file, 0))) {
        take(file);
    }
}

/* Up to its closing bracket, or for a value without brackets up to the end of the list's item. */
static void take_value(tl_request_file *file) {
    nesting state = {0};
    for (int byte = peek(file, 0); byte != EOF; byte = peek(file, 0)) {
        if (state.depth == 0 && !state.in_string && (byte == ',' || byte == ']')) {
            return;
        }
        int64_t depth = state.depth;
        follow(&state, byte);
        take(file);
        if (state.depth < depth && state.depth <= 0) {
            return;
        }
    }
}

typedef enum { ONE_LINE, SEVERAL_LINES, BATCH_BODY } object_form;

/* Looks ahead through the object that comes next. One that never closes is a malformed line. */
static object_form classify_object(tl_request_file *file, size_t *list_offset) {
    static const char KEY[] = "\"requests\"";
    nesting state = {0};
    object_form form = ONE_LINE;
    size_t latest_string = 0;
    for (size_t at = 0; at < TL_MAX_REQUEST_BYTES && peek(file, at) != EOF; at++) {
        int byte = peek(file, at);
        if (is_line_end(byte) && state.in_string) {
            break;
        }
        form = is_line_end(byte) ? SEVERAL_LINES : form;
        latest_string = byte == '"' && !state.in_string ? at : latest_string;
        if (byte == '[' && state.depth == 1 && !state.in_string &&
            at - latest_string > strlen(KEY) &&
            memcmp(file->input.data + file->start + latest_string, KEY, strlen(KEY)) == 0) {
            *list_offset = at + 1;
            return BATCH_BODY;
        }
        follow(&state, byte);
        if (state.depth == 0) {
            return form;
        }
    }
    return ONE_LINE;
}

/* Copies the rest of a pipe to a temporary file, which then takes its place. */
static void spool(tl_request_file *file) {
    file->spool = tmpfile();
    bool copied = file->spool != NULL;
    for (; copied && peek(file, 0) != EOF; file->start = file->input.size) {
        size_t size = file->input.size - file->start;
        copied = fwrite(file->input.data + file->start, 1, size, file->spool) == size;
    }
    if (!copied || fflush(file->spool) != 0) {
        fail(file, errno);
        return;
    }
    file->descriptor = fileno(file->spool);
}

static void seek(tl_request_file *file, off_t offset) {
    file->start = file->input.size = 0;
    file->input_ended = file->error != 0;
    if (file->error == 0 && lseek(file->descriptor, offset, SEEK_SET) < 0) {
        fail(file, errno);
    }
}

static void refuse_open_list(const tl_request_file *file, tl_problem *problem) {
    tl_refuse_json_at(
        (tl_span){"", 0}, 0,
        "the file ends before its list does; it is cut short, or a bracket is missing", problem);
    tl_move_json_problem(problem, file->position.line, file->position.column);
}

static bool refuse_long_text(const tl_request_file *file, const char *what, tl_problem *problem) {
    return TL_REFUSE(problem, &tl_too_large, tl_at(NULL),
                     "{} has {} bytes; at most {} are accepted", what, file->text_size,
                     TL_MAX_REQUEST_BYTES);
}

/* The head of the envelope starts at `head` in the file, and what follows the list at `tail`. */
static bool check_envelope(tl_request_file *file, tl_file_position head, tl_file_position tail,
                           tl_problem *problem) {
    tl_span envelope = {tl_buffer_text(&file->envelope), file->envelope.size};
    cJSON *root = tl_json_parse(envelope, problem);
    if (root != NULL) {
        tl_json_release(root);
        return true;
    }
    size_t offset = tl_json_error_offset(envelope, problem);
    if (offset < file->list_offset) {
        tl_move_json_problem(problem, head.line, head.column);
    } else {
        tl_refuse_json(tl_span_of(&file->text), offset - file->list_offset, problem);
        tl_move_json_problem(problem, tail.line, tail.column);
    }
    return false;
}

/* Passes over the list, and adds the rest of the file to the envelope. */
static bool finish_envelope(tl_request_file *file, tl_file_position head, tl_problem *problem) {
    while (skip_separators(file) != ']') {
        if (peek(file, 0) == EOF) {
            refuse_open_list(file, problem);
            return false;
        }
        take_value(file);
    }
    tl_file_position tail = file->position;
    while (peek(file, 0) != EOF) {
        take(file);
    }
    if (file->list_offset + file->text_size > TL_MAX_REQUEST_BYTES) {
        return refuse_long_text(file, "what follows the list of requests", problem);
    }
    tl_put_bytes(&file->envelope, tl_buffer_text(&file->text), file->text.size);
    return check_envelope(file, head, tail, problem);
}

/* The defaults of a batch may follow its requests, so the list is read twice. */
static bool open_batch_body(tl_request_file *file, size_t list_offset, tl_problem *problem) {
    tl_file_position head = file->position;
    for (size_t i = 0; i < list_offset; i++) {
        take(file);
    }
    tl_put_bytes(&file->envelope, tl_buffer_text(&file->text), file->text.size);
    file->list_offset = file->envelope.size;
    file->in_list = true;
    tl_file_position list = file->position;
    off_t offset = 0;
    if (file->size > 0) {
        offset = lseek(file->descriptor, 0, SEEK_CUR) - (off_t)(file->input.size - file->start);
    } else {
        spool(file);
        seek(file, offset);
    }
    if (!finish_envelope(file, head, problem)) {
        file->envelope.size = 0;
        return false;
    }
    seek(file, offset);
    file->position = list;
    file->after_cr = false;
    return true;
}

/* Each of the next two is true if it has taken a request or found a problem. */
static bool step_in_list(tl_request_file *file, int first, tl_file_request *request) {
    if (first == EOF) {
        refuse_open_list(file, &request->problem);
        file->finished = true;
    } else if (first == ']') {
        take(file);
        file->in_list = false;
        file->finished = file->envelope.size > 0;
    } else {
        request->item = file->count + 1;
        take_value(file);
    }
    return first != ']';
}

/* Once a file has proved to be JSON Lines, an open bracket cannot swallow the lines after it. */
static bool step_outside_list(tl_request_file *file, int first, tl_file_request *request) {
    if (first == EOF) {
        file->finished = true;
        return false;
    }
    if (first == '[' && !file->is_json_lines) {
        take(file);
        file->in_list = true;
        return false;
    }
    size_t list_offset = 0;
    bool may_span_lines = first == '{' && !file->is_json_lines;
    object_form form = may_span_lines ? classify_object(file, &list_offset) : ONE_LINE;
    if (form == BATCH_BODY && file->count == 0) {
        file->finished = !open_batch_body(file, list_offset, &request->problem);
        clear_text(file);
        return file->finished;
    }
    if (form == ONE_LINE) {
        file->is_json_lines = file->is_json_lines || first == '{';
        take_line(file);
    } else {
        take_value(file);
    }
    return true;
}

bool tl_next_request(tl_request_file *file, tl_file_request *request) {
    bool found = false;
    while (!found && !file->finished) {
        int first = skip_separators(file);
        *request = (tl_file_request){.position = file->position};
        found = file->in_list ? step_in_list(file, first, request)
                              : step_outside_list(file, first, request);
    }
    if (file->text_size > TL_MAX_REQUEST_BYTES) {
        refuse_long_text(file, "the request", &request->problem);
    }
    request->text = (tl_span){tl_buffer_text(&file->text), file->text.size};
    if (file->text.failed || file->envelope.failed) {
        fail(file, ENOMEM);
    }
    file->count += found;
    return found && file->error == 0;
}
