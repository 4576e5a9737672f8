/*
 * The layout of a tiling struct, from the C or C++ header that defines it. This is no compiler: it
 * knows the declarations that tiling headers use, and refuses a struct with anything else in it.
 */
#ifndef PROTO_REPORTS_HEADER_HEADER_H
#define PROTO_REPORTS_HEADER_HEADER_H

#include <tiling/schema.h>

enum {
    TL_MAX_HEADER_BYTES = 256 << 10,
    TL_MAX_STRUCT_BYTES = 64 << 10,
    TL_MAX_STRUCT_FIELDS = 4096, /* with those of nested structs; an array of numbers is one */
    TL_MAX_STRUCT_DEPTH = 16,
};

/* Starts zeroed. */
typedef struct {
    const char *name;
    const tl_layout *layout;
    struct tl_header *header; /* owns the other two */
} tl_struct;

/* The struct called `name` or, for NULL, the last one. False with bad_struct or too_large. */
bool tl_read_struct(const char *text, const char *name, tl_struct *found, tl_problem *problem);

/* Also after a refusal. */
void tl_free_struct(tl_struct *found);

#endif
