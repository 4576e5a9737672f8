/* The failures that a log tells of, as they are gathered from its lines. All of it is bounded. */
#ifndef PROTO_REPORTS_LOG_EVENTS_H
#define PROTO_REPORTS_LOG_EVENTS_H

#include "proto/reports/log/scan.h"
#include "proto/reports/reporter.h"

enum {
    TL_MAX_LOG_LINE = 64 << 10,
    TL_MAX_LOG_SOURCES = 4096,
    TL_MAX_LOG_FAULTS = 128,
    TL_MAX_LOG_CALLS = 512, /* that differ */
    TL_MAX_ARGUMENT_WORDS = 2048,
    TL_MAX_LOGGED_TENSORS = 64,
    TL_MAX_LOGGED_RANK = 12,
    TL_MAX_LOGGED_BLOCKS = 256,
    TL_MAX_HOST_INPUTS = 16,
    TL_LOG_TEXT_BYTES = 2048,
};

typedef enum {
    TL_CALL_FAILED,
    TL_TILING_FAILED,
    TL_NOT_INSTALLED,
    TL_KERNEL_FAULT,
} tl_event_kind;

typedef struct {
    bool is_output;
    int rank;
    int64_t shape[TL_MAX_LOGGED_RANK];
    char dtype[32], format[32];
} tl_logged_tensor;

/* Bytes of a launch's arguments, and the index of the word that points at them. */
typedef struct {
    int pointer;
    const unsigned char *data;
    size_t size;
} tl_logged_bytes;

/* What only a kernel's fault has. */
typedef struct {
    tl_logged_number serial, device, stream, task;
    tl_logged_number base; /* the address of the arguments */
    const char *unit;
    char kernel[TL_LOG_NAME_BYTES], function[TL_LOG_NAME_BYTES], node_op[TL_LOG_NAME_BYTES];
    tl_logged_number launch_key, dump_key;
    tl_logged_number launch_block_dim, dump_block_dim, kernel_block_dim;
    int block_count;
    int64_t blocks[TL_MAX_LOGGED_BLOCKS]; /* ascending */
    unsigned char arguments[TL_MAX_ARGUMENT_WORDS][8];
    bool has_argument[TL_MAX_ARGUMENT_WORDS];
    size_t line_size;
    unsigned char line_data[TL_MAX_TILING_BYTES]; /* of the full dump's tiling_data line */
    uint64_t loading;                             /* names the tensor whose size is due, or is 0 */
    int size_count;
    int64_t sizes[TL_MAX_LOGGED_TENSORS];
    uint64_t size_owners[TL_MAX_LOGGED_TENSORS];
    int tensor_count;
    tl_logged_tensor tensors[TL_MAX_LOGGED_TENSORS];
    uint64_t next_index[2]; /* of an input's line, and of an output's */
    bool lacks_an_input;    /* its line is missing or damaged */
    char attrs[TL_LOG_TEXT_BYTES];
    /* Set once the log has ended. */
    tl_logged_number key, block_dim;
    tl_logged_bytes data;
    int host_input_count;
    tl_logged_bytes host_inputs[TL_MAX_HOST_INPUTS];
} tl_fault;

typedef struct {
    tl_event_kind kind;
    int64_t line;
    tl_logged_number pid, status;
    char op[TL_LOG_NAME_BYTES], api[TL_LOG_NAME_BYTES], code[8];
    char reason[TL_LOG_TEXT_BYTES];
    const struct tl_log_source *owner; /* of a fault */
    tl_fault *fault;                   /* NULL for a call */
} tl_event;

/* A call that may get more lines. Its event's line is 0 if there is none. */
typedef struct {
    tl_event event;
    tl_logged_number error_number;
    bool has_call_line, has_message, has_marker;
    bool is_echo; /* a kernel's fault merely surfaced in it */
} tl_open_call;

/* Whose lines they are: ranks interleave line by line. */
typedef struct {
    enum { TL_UNKNOWN_SOURCE, TL_PROCESS, TL_RANK } kind;
    uint64_t number;
} tl_source_name;

typedef struct tl_log_source {
    tl_source_name name;
    tl_logged_number told_pid; /* a parent may print its workers' errors */
    tl_open_call call;
    tl_event *fault; /* the current one */
} tl_log_source;

typedef struct {
    tl_reporter *reporter;
    tl_problem problem; /* has a rule once the log is refused */
    char chip[TL_MAX_NAME];
    int event_count, fault_count, source_count;
    tl_event *events[TL_MAX_LOG_FAULTS + TL_MAX_LOG_CALLS];
    tl_log_source *sources[TL_MAX_LOG_SOURCES]; /* in order of name */
    void *calls;                                /* a tree of tsearch, to find repeats */
    bool is_truncated;                          /* a limit has left failures out */
    /* Of the line at hand. */
    int64_t line;
    tl_source_name source;
    tl_logged_number header_pid;
    bool is_plog_error;
} tl_log_events;

/* ---- events.c ---- */

/* `text` has no line end, and is changed. `is_cut`: its end is missing. */
void tl_read_log_line(tl_log_events *log, char *text, bool is_cut);

/* Completes the events, and sorts them by line. */
void tl_end_events(tl_log_events *log);
void tl_free_events(tl_log_events *log);

/* Zeroed. NULL once the log has a problem. */
void *tl_allocate_for_log(tl_log_events *log, size_t size);

/* The first makes none; the second is NULL only past the limit. */
tl_log_source *tl_known_source(const tl_log_events *log, tl_source_name name);
tl_log_source *tl_source_named(tl_log_events *log, tl_source_name name);

tl_logged_number tl_pid_of_line(const tl_log_events *log);

/* ---- calls.c ---- */

void tl_read_call_line(tl_log_events *log, const char *text);
void tl_close_call(tl_log_events *log, tl_open_call *call);

/* ---- faults.c ---- */

void tl_read_fault_line(tl_log_events *log, const char *text, bool is_cut);
void tl_close_fault(tl_event *event);

/* ---- dumps.c ---- */

/* Whether a line gives arguments, and those arguments. */
const char *tl_find_arguments(const char *text, uint64_t *first_index);
void tl_read_arguments_at(tl_fault *fault, const char *words, uint64_t index, bool is_cut);
void tl_read_dump_line(tl_fault *fault, const char *text);
void tl_locate_tiling_data(tl_fault *fault);

/* Moves `at` past the next "[value]" of a fault's attrs. False at their end. */
bool tl_next_logged_attr(const char **at, char value[TL_LOG_NAME_BYTES]);

/* ---- event_write.c ---- */

const char *tl_fault_cause(const tl_event *event);
void tl_write_event(tl_buffer *out, const tl_event *event, const char *chip);

#endif
