#ifndef CORE_REGISTRY_H
#define CORE_REGISTRY_H

#include <tiling/schema.h>

/* The position of a registered operator, as for tl_op_at. */
int tl_op_index(const tl_op *op);

#endif
