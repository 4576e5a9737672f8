/* An event beside the vendor's plan, as far as the log allows. */
#ifndef PROTO_REPORTS_LOG_CHECK_H
#define PROTO_REPORTS_LOG_CHECK_H

#include "proto/reports/header/header.h"
#include "proto/reports/log/events.h"

typedef enum {
    TL_LOG_NOT_COVERED,
    TL_LOG_NAMED, /* there are neither tensors nor tiling data */
    TL_LOG_NEEDS_CHIP,
    TL_LOG_REFUSED,
    TL_LOG_DECODED,
    TL_LOG_PLANNED,
    TL_LOG_COMPARED,
} tl_log_outcome;

/* What all events are checked against. */
typedef struct {
    tl_reporter *reporter;
    const tl_target *chip;   /* or NULL */
    tl_problem chip_problem; /* has a rule if the log names a chip that is unknown */
    tl_struct given;         /* by the option `struct` */
    size_t field_bytes;      /* of JSON so far */
} tl_log_checker;

/* It points into itself. */
typedef struct {
    const tl_event *event;
    tl_log_outcome outcome;
    tl_problem problem; /* of the request or the decoding; its rule is NULL if there is none */
    bool has_request, is_by_header, has_too_many_blocks;
    tl_request request;
    tl_tensor members[TL_MAX_TENSORS]; /* of the inputs that are lists */
    char attr_texts[TL_MAX_ATTRS][TL_LOG_NAME_BYTES];
    tl_outcome planned;
    tl_decoded decoded;
    int difference_count;
} tl_log_check;

void tl_check_event(const tl_log_checker *checker, const tl_event *event, tl_log_check *check);

static inline bool tl_check_has_plan(const tl_log_check *check) {
    return check->outcome == TL_LOG_PLANNED || check->outcome == TL_LOG_COMPARED;
}

static inline bool tl_check_has_fields(const tl_log_check *check) {
    return check->outcome == TL_LOG_DECODED || check->outcome == TL_LOG_COMPARED;
}

/* An item of `checks`, and one of `details`. */
void tl_write_check(tl_buffer *out, const tl_log_check *check);
void tl_write_check_details(tl_buffer *out, tl_log_checker *checker, const tl_log_check *check);

/* ---- words.c ---- */

/* Each appends a sentence, or nothing: what happened, what the check shows, and what would tell
 * more. */
void tl_tell_event(tl_buffer *text, const tl_reporter *reporter, const tl_event *event);
void tl_tell_verdict(tl_buffer *text, const tl_log_checker *checker, const tl_log_check *check);
void tl_tell_next_step(tl_buffer *text, const tl_log_checker *checker, const tl_log_check *check);

#endif
