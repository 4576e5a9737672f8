#include "cube_tiling.h"

#include "core/base/layout.h"

#define FIELD(name) TL_FIELD(tl_cube_tiling, name)
static const tl_field FIELDS[] = {TL_CUBE_TILING_FIELDS(FIELD)};

const tl_layout tl_cube_tiling_layout = TL_LAYOUT(tl_cube_tiling, FIELDS);
