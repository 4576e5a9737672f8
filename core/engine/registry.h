#ifndef CORE_ENGINE_REGISTRY_H
#define CORE_ENGINE_REGISTRY_H

#include <tiling/schema.h>

/* tl_find_op, whatever the letter case. */
const tl_op *tl_find_op_in_any_case(const char *name);

#endif
