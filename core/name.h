/*
 * A name in a box of one size, with its length. An answer is mostly such names, and copying a whole
 * box takes two moves, where measuring and copying a C string takes two calls.
 */
#ifndef CORE_NAME_H
#define CORE_NAME_H

#include <stdint.h>
#include <string.h>

typedef struct {
    char text[31]; /* with its NUL */
    uint8_t length;
} tl_name;

/* C lets a string's own NUL fall off the end. With a second, the compiler warns of a long name. */
/* clang-format off */
#define TL_NAME(literal) {literal "\0", sizeof(literal) - 1}
/* clang-format on */

/* Needs room for the whole box at `at`. Returns the end of the name. */
static inline char *tl_copy_name(char *at, const tl_name *name) {
    memcpy(at, name, sizeof *name);
    return at + name->length;
}

#endif
