/* The shorter structs of a kind are the start of the longest. */
#include "unary.h"

#define BRIEF(name) TL_FIELD(unary_brief, name)
#define BRIEF_START BRIEF(dim0), BRIEF(coreNum), BRIEF(ubFormer)
static const tl_field BRIEF_FIELDS[] = {BRIEF_START, TL_ARRAY_FIELD(unary_brief, scalarData)};
static const tl_field TWO_FLOATS_FIELDS[] = {
    BRIEF_START, TL_ANY_FIELD(unary_brief, scalarData, TL_FIELD_FLOAT32, 2, NULL)};

#define PASS_FIELDS(type)                                                                          \
    TL_FIELD(type, ubLoopOfFormerBlock), TL_FIELD(type, ubLoopOfTailBlock),                        \
        TL_FIELD(type, ubTailOfFormerBlock), TL_FIELD(type, ubTailOfTailBlock),                    \
        TL_FIELD(type, elemNum)

#define LOOPS(name) TL_FIELD(unary_loops, name)
static const tl_field LOOPS_FIELDS[] = {LOOPS(dim0), LOOPS(blockFormer), LOOPS(ubFormer),
                                        PASS_FIELDS(unary_loops)};

#define FULL(name) TL_FIELD(unary_full, name)
static const tl_field FULL_FIELDS[] = {FULL(dim0),        FULL(coreNum),  FULL(ubFormer),
                                       FULL(blockFormer), FULL(blockNum), PASS_FIELDS(unary_full),
                                       FULL(scheMode),    FULL(value)};

const tl_layout tl_unary_layouts[] = {
    [UNARY_BRIEF] = {offsetof(unary_brief, scalarData), TL_COUNT(BRIEF_FIELDS) - 1, BRIEF_FIELDS},
    [UNARY_BRIEF_2_FLOATS] = {offsetof(unary_brief, scalarData[2]), TL_COUNT(TWO_FLOATS_FIELDS),
                              TWO_FLOATS_FIELDS},
    [UNARY_BRIEF_4_FLOATS] = TL_LAYOUT(unary_brief, BRIEF_FIELDS),
    [UNARY_LOOPS] = TL_LAYOUT(unary_loops, LOOPS_FIELDS),
    [UNARY_FULL] = {offsetof(unary_full, value), TL_COUNT(FULL_FIELDS) - 1, FULL_FIELDS},
    [UNARY_FULL_1_FLOAT] = TL_LAYOUT(unary_full, FULL_FIELDS),
};
