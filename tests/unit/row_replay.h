/* Draws requests for the small vector operators of Ascend950, over all rows of a table. */
#ifndef TESTS_UNIT_ROW_REPLAY_H
#define TESTS_UNIT_ROW_REPLAY_H

#include "run_replay.h"

/*
 * Moves a drawn chip, with its overrides, to Ascend950. Gives the request the next of the operators
 * that share its methods, so that a new row is replayed without a change to any test.
 */
void draw_row(tl_platform *platform, tl_request *request);

tl_dtype draw_dtype(tl_dtype_set dtypes);

/* Dims of which some are 1, and whose product is at most `most`. */
void draw_shape(tl_tensor *tensor, int rank, int64_t most);

/* For run_core to call: sets the bytes of UB, which must fit, and notes that the row was reached.
 */
void replay_buffers(replay *state, int64_t bytes);

/* replay_drawn_requests, which also fails unless it reaches every row with every dtype. */
void replay_rows(const replay_suite *suite, int count);

/* A core's share of a flat run, stored in passes. */
void replay_share(replay *state, int64_t first, int64_t end, int64_t pass);

/*
 * The bytes that the explanation gives a formula's buffers, whose number only the row knows. There
 * must be `least` or more, each with room for `elements` of every input and of the output.
 */
int64_t formula_bytes(const replay *state, int64_t least, int64_t elements);

static inline int64_t bytes_of(const tl_tensor *tensor) {
    return tl_dtype_bits(tensor->dtype) / 8;
}

static inline int64_t pieces_of(int64_t length, int64_t piece) {
    return (length + piece - 1) / piece;
}

#endif
