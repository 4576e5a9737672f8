/*
 * vconv_021: a batch of N matrices of H rows by W columns. The cores share the matrices, and passes
 * cut the longer side. Where a few wide matrices would leave cores idle, they share bands of rows.
 */
#include "squares.h"

enum { LEAST_SIDE = 9, LEAST_AREA = 448, LEAST_BYTES = 70000, FEW_MATRICES = 4 };

#define PASS(name) TL_FIELD(batch_passes, name)
#define ONE(name) TL_FIELD(batch_tiling, name)
/* clang-format off */
static const tl_field PASS_FIELDS[] = {
    PASS(UbAlignFactor), PASS(UbFactor), PASS(UbCount), PASS(UbTailAlignFactor), PASS(UbTailFactor),
};
static const tl_layout PASS_LAYOUT = TL_LAYOUT(batch_passes, PASS_FIELDS);

static const tl_field FIELDS[] = {
    ONE(AvailableUbSize), ONE(UsedCoreNum), ONE(NLen), ONE(HLen), ONE(WLen),
    ONE(HAlignBlockElem), ONE(WAlignBlockElem), ONE(NPerCore), ONE(NTailCore), ONE(UbLoopCount),
    ONE(UseRConv), ONE(UseHSplit), ONE(HPerCore), ONE(HTailCore),
    TL_STRUCT_FIELD(batch_tiling, rUbSplitPara, &PASS_LAYOUT),
    TL_STRUCT_FIELD(batch_tiling, cUbSplitPara, &PASS_LAYOUT),
};
/* clang-format on */
const tl_layout tl_vconv_021_layout = TL_LAYOUT(batch_tiling, FIELDS);

static bool admits(const transpose_move *move) {
    if (move->rank != 3 || move->perm[0] != 0 || move->element_bytes == 8) {
        return false; /* a fused perm of three that starts with 0 is [0,2,1] */
    }
    int64_t rows = move->shape[1];
    int64_t columns = move->shape[2];
    return rows >= LEAST_SIDE && columns >= LEAST_SIDE && rows * columns >= LEAST_AREA &&
           2 * rows * columns >
               tl_round_up(rows, SQUARE_SIDE) * tl_round_up(columns, SQUARE_SIDE) &&
           move->elements * move->element_bytes >= LEAST_BYTES;
}

/* Bands that were only tried leave their heights in the fields too. */
static void share_among_cores(const transpose_move *move, batch_tiling *tiling) {
    int64_t matrices = tiling->NLen;
    tl_cut shares = tl_cut_among(matrices, move->chip.cores);
    if (!tiling->UseRConv && matrices <= FEW_MATRICES && tiling->HLen >= SQUARE_SIDE * matrices) {
        int64_t rows = tiling->HAlignBlockElem;
        int64_t least_band = move->element_bytes == 4 ? SQUARE_SIDE : 2 * SQUARE_SIDE;
        int64_t cores = tl_min(move->chip.cores, tl_ceil_div(rows, least_band));
        tl_cut bands = tl_cut_up_to(
            rows, tl_round_up(tl_ceil_div(rows, cores), vconv_strip_rows(move->element_bytes)));
        tiling->HPerCore = bands.piece;
        tiling->HTailCore = bands.last;
        tiling->UseHSplit = bands.count >= tl_max(2, tl_min(matrices, move->chip.cores));
        if (tiling->UseHSplit) {
            shares = (tl_cut){matrices, bands.count, matrices};
        }
    }
    tiling->UsedCoreNum = shares.count;
    tiling->NPerCore = shares.piece;
    tiling->NTailCore = shares.last;
}

static batch_passes in_one_pass(int64_t units, int64_t padded_length) {
    return (batch_passes){units, padded_length, 1, units, padded_length};
}

static batch_passes in_passes(tl_cut cut, int64_t unit) {
    return (batch_passes){cut.piece, unit * cut.piece, cut.count, cut.last, unit * cut.last};
}

/* Cuts a side into passes of whole strips, of at most `most` groups. */
static batch_passes cut_side(int64_t length, int64_t most, int64_t strip_groups) {
    int64_t groups = tl_ceil_div(length, SQUARE_SIDE);
    int64_t padded = tl_round_up(groups, strip_groups);
    if (padded <= most) {
        return in_one_pass(groups, SQUARE_SIDE * padded);
    }
    /* With room for half a strip the vendor carries on, with empty pieces and then all the rest. */
    int64_t piece = tl_round_down(most, strip_groups);
    tl_cut cut = piece == 0 ? (tl_cut){0, groups, groups} : tl_cut_up_to(groups, piece);
    cut.last = tl_round_up(cut.last, strip_groups);
    return in_passes(cut, SQUARE_SIDE);
}

static bool cut_matrices(const transpose_move *move, batch_tiling *tiling) {
    int64_t strip_groups = vconv_strip_rows(move->element_bytes) / SQUARE_SIDE;
    int64_t whole = tiling->UseRConv ? tiling->WAlignBlockElem : tiling->HAlignBlockElem;
    int64_t most = tiling->AvailableUbSize / (SQUARE_SIDE * move->element_bytes * whole);
    if (most < (tiling->UseRConv ? 1 : strip_groups)) {
        return false;
    }
    if (tiling->UseRConv) {
        tiling->rUbSplitPara = cut_side(tiling->HLen, most, strip_groups);
        tiling->cUbSplitPara = in_one_pass(whole / move->block, whole);
    } else {
        tiling->rUbSplitPara = in_one_pass(tl_ceil_div(tiling->HLen, SQUARE_SIDE), whole);
        tiling->cUbSplitPara = cut_side(tiling->WLen, most, strip_groups);
    }
    return true;
}

/* Where bands cannot be cut, the vendor does not go back to sharing the matrices. */
static bool cut_bands(const transpose_move *move, batch_tiling *tiling) {
    int64_t most = tiling->AvailableUbSize / (TL_BLOCK_BYTES * tiling->HPerCore);
    if (move->element_bytes == 1 || most == 0) {
        return false;
    }
    tl_cut bands = {tiling->HPerCore / SQUARE_SIDE, 1, tiling->HTailCore / SQUARE_SIDE};
    tiling->rUbSplitPara = in_passes(bands, SQUARE_SIDE);
    tiling->cUbSplitPara =
        in_passes(tl_cut_up_to(tl_ceil_div(tiling->WLen, move->block), most), move->block);
    return true;
}

bool tl_plan_vconv_021(const transpose_move *move, batch_tiling *tiling) {
    if (!admits(move)) {
        return false;
    }
    int64_t strip = vconv_strip_rows(move->element_bytes);
    bool tall = move->shape[1] >= move->shape[2];
    *tiling = (batch_tiling){
        .AvailableUbSize = move->chip.ub_size / SQUARE_BUFFERS,
        .NLen = move->shape[0],
        .HLen = move->shape[1],
        .WLen = move->shape[2],
        .HAlignBlockElem = tl_round_up(move->shape[1], strip),
        .WAlignBlockElem = tl_round_up(move->shape[2], tall ? move->block : strip),
        .UseRConv = tall,
    };
    share_among_cores(move, tiling);
    if (!(tiling->UseHSplit ? cut_bands(move, tiling) : cut_matrices(move, tiling))) {
        return false;
    }
    tiling->UbLoopCount = batch_cut_side(tiling)->UbCount;
    return true;
}
