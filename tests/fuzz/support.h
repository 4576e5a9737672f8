/* What the fuzz targets share. They state their properties with assert. */
#ifndef TESTS_FUZZ_SUPPORT_H
#define TESTS_FUZZ_SUPPORT_H

#ifdef NDEBUG
#error "The fuzz targets need assert: use CMAKE_BUILD_TYPE=Debug"
#endif

#include "proto/wire/request_read.h"
#include <assert.h>

/* libFuzzer calls these, and has no C header for them. */
int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

/* The built-in chips, and no defaults. */
const tl_context *plain_context(void);

/* A copy with a NUL after it and no slack, so that a read beyond that is seen. Free its data. */
tl_span copy_text(const void *data, size_t size);
void free_text(tl_span text);

bool same_text(const tl_buffer *a, const tl_buffer *b);

/* One JSON object, without a raw control character. */
void must_be_json(const tl_buffer *text);

/* It has a detail, a JSON Pointer, and a rule that the service or `op` lists. NULL is any op. */
void must_be_sound_problem(const tl_problem *problem, const tl_op *op);

#endif
