/*
 * vconv_021: a batch of N matrices of H rows by W columns. The cores share the matrices, and passes
 * cut the longer side. Where a few wide matrices would leave cores idle, they share bands of rows.
 */
#include "squares.h"

enum { LEAST_SIDE = 9, LEAST_AREA = 448, LEAST_BYTES = 70000, FEW_MATRICES = 4 };

/* An "Align" field counts groups or blocks, and the one beside it elements. */
typedef struct {
    int64_t UbAlignFactor, UbFactor, UbCount, UbTailAlignFactor, UbTailFactor;
} pass_split;

typedef struct {
    int64_t AvailableUbSize, UsedCoreNum, NLen, HLen, WLen, HAlignBlockElem, WAlignBlockElem;
    int64_t NPerCore, NTailCore, UbLoopCount;
    uint8_t UseRConv, UseHSplit, padding[6];
    int64_t HPerCore, HTailCore;
    pass_split rUbSplitPara, cUbSplitPara;
} batch_tiling;
TL_TILING(batch_tiling)

#define PASS(name) TL_FIELD(pass_split, name)
#define ONE(name) TL_FIELD(batch_tiling, name)
/* clang-format off */
static const tl_field PASS_FIELDS[] = {
    PASS(UbAlignFactor), PASS(UbFactor), PASS(UbCount), PASS(UbTailAlignFactor), PASS(UbTailFactor),
};
static const tl_layout PASS_LAYOUT = TL_LAYOUT(pass_split, PASS_FIELDS);

static const tl_field FIELDS[] = {
    ONE(AvailableUbSize), ONE(UsedCoreNum), ONE(NLen), ONE(HLen), ONE(WLen),
    ONE(HAlignBlockElem), ONE(WAlignBlockElem), ONE(NPerCore), ONE(NTailCore), ONE(UbLoopCount),
    ONE(UseRConv), ONE(UseHSplit), ONE(HPerCore), ONE(HTailCore),
    TL_STRUCT_FIELD(batch_tiling, rUbSplitPara, &PASS_LAYOUT),
    TL_STRUCT_FIELD(batch_tiling, cUbSplitPara, &PASS_LAYOUT),
};
/* clang-format on */
static const tl_layout LAYOUT = TL_LAYOUT(batch_tiling, FIELDS);

/* The rows that the instruction takes at a time. */
static int64_t strip_rows(int64_t element_bytes) {
    return element_bytes == 1 ? 2 * SQUARE_SIDE : SQUARE_SIDE;
}

static bool admits(const transpose_job *job) {
    if (job->rank != 3 || job->perm[0] != 0 || job->element_bytes == 8) {
        return false; /* a fused perm of three that starts with 0 is [0,2,1] */
    }
    int64_t rows = job->shape[1];
    int64_t columns = job->shape[2];
    return rows >= LEAST_SIDE && columns >= LEAST_SIDE && rows * columns >= LEAST_AREA &&
           2 * rows * columns >
               tl_round_up(rows, SQUARE_SIDE) * tl_round_up(columns, SQUARE_SIDE) &&
           job->elements * job->element_bytes >= LEAST_BYTES;
}

/* Bands that were only tried leave their heights in the fields too. */
static void share_among_cores(const transpose_job *job, batch_tiling *tiling) {
    int64_t matrices = tiling->NLen;
    tl_cut shares = tl_cut_among(matrices, job->chip.cores);
    if (!tiling->UseRConv && matrices <= FEW_MATRICES && tiling->HLen >= SQUARE_SIDE * matrices) {
        int64_t rows = tiling->HAlignBlockElem;
        int64_t least_band = job->element_bytes == 4 ? SQUARE_SIDE : 2 * SQUARE_SIDE;
        int64_t cores = tl_min(job->chip.cores, tl_ceil_div(rows, least_band));
        tl_cut bands = squares_chop(
            rows, tl_round_up(tl_ceil_div(rows, cores), strip_rows(job->element_bytes)));
        tiling->HPerCore = bands.piece;
        tiling->HTailCore = bands.last;
        tiling->UseHSplit = bands.count >= tl_max(2, tl_min(matrices, job->chip.cores));
        if (tiling->UseHSplit) {
            shares = (tl_cut){matrices, bands.count, matrices};
        }
    }
    tiling->UsedCoreNum = shares.count;
    tiling->NPerCore = shares.piece;
    tiling->NTailCore = shares.last;
}

static pass_split in_one_pass(int64_t units, int64_t padded_length) {
    return (pass_split){units, padded_length, 1, units, padded_length};
}

static pass_split in_passes(tl_cut cut, int64_t unit) {
    return (pass_split){cut.piece, unit * cut.piece, cut.count, cut.last, unit * cut.last};
}

/* Cuts a side into passes of whole strips, of at most `most` groups. */
static pass_split cut_side(int64_t length, int64_t most, int64_t strip_groups) {
    int64_t groups = tl_ceil_div(length, SQUARE_SIDE);
    int64_t padded = tl_round_up(groups, strip_groups);
    if (padded <= most) {
        return in_one_pass(groups, SQUARE_SIDE * padded);
    }
    /* With room for half a strip the vendor carries on, with empty pieces and then all the rest. */
    int64_t piece = tl_round_down(most, strip_groups);
    tl_cut cut = piece == 0 ? (tl_cut){0, groups, groups} : squares_chop(groups, piece);
    cut.last = tl_round_up(cut.last, strip_groups);
    return in_passes(cut, SQUARE_SIDE);
}

static bool cut_matrices(const transpose_job *job, batch_tiling *tiling) {
    int64_t strip_groups = strip_rows(job->element_bytes) / SQUARE_SIDE;
    int64_t whole = tiling->UseRConv ? tiling->WAlignBlockElem : tiling->HAlignBlockElem;
    int64_t most = tiling->AvailableUbSize / (SQUARE_SIDE * job->element_bytes * whole);
    if (most < (tiling->UseRConv ? 1 : strip_groups)) {
        return false;
    }
    if (tiling->UseRConv) {
        tiling->rUbSplitPara = cut_side(tiling->HLen, most, strip_groups);
        tiling->cUbSplitPara = in_one_pass(whole / job->block, whole);
    } else {
        tiling->rUbSplitPara = in_one_pass(tl_ceil_div(tiling->HLen, SQUARE_SIDE), whole);
        tiling->cUbSplitPara = cut_side(tiling->WLen, most, strip_groups);
    }
    return true;
}

/* Where bands cannot be cut, the vendor does not go back to sharing the matrices. */
static bool cut_bands(const transpose_job *job, batch_tiling *tiling) {
    int64_t most = tiling->AvailableUbSize / (TL_BLOCK_BYTES * tiling->HPerCore);
    if (job->element_bytes == 1 || most == 0) {
        return false;
    }
    tl_cut bands = {tiling->HPerCore / SQUARE_SIDE, 1, tiling->HTailCore / SQUARE_SIDE};
    tiling->rUbSplitPara = in_passes(bands, SQUARE_SIDE);
    tiling->cUbSplitPara =
        in_passes(squares_chop(tl_ceil_div(tiling->WLen, job->block), most), job->block);
    return true;
}

static const pass_split *cut_side_of(const batch_tiling *tiling) {
    return tiling->UseRConv ? &tiling->rUbSplitPara : &tiling->cUbSplitPara;
}

bool tl_plan_vconv_021(const transpose_job *job, tl_plan *plan) {
    if (!admits(job)) {
        return false;
    }
    int64_t strip = strip_rows(job->element_bytes);
    bool tall = job->shape[1] >= job->shape[2];
    batch_tiling tiling = {
        .AvailableUbSize = job->chip.ub_size / SQUARE_BUFFERS,
        .NLen = job->shape[0],
        .HLen = job->shape[1],
        .WLen = job->shape[2],
        .HAlignBlockElem = tl_round_up(job->shape[1], strip),
        .WAlignBlockElem = tl_round_up(job->shape[2], tall ? job->block : strip),
        .UseRConv = tall,
    };
    share_among_cores(job, &tiling);
    if (!(tiling.UseHSplit ? cut_bands(job, &tiling) : cut_matrices(job, &tiling))) {
        return false;
    }
    tiling.UbLoopCount = cut_side_of(&tiling)->UbCount;
    plan->block_dim = tiling.UsedCoreNum;
    tl_store_fields(plan, &LAYOUT, &tiling);
    return true;
}

static squares_walk read_walk(const tl_task *task, const tl_plan *plan) {
    batch_tiling tiling = batch_tiling_of(plan);
    int64_t element_bytes = transpose_element_bytes(task);
    int64_t rows = tl_max(tiling.rUbSplitPara.UbFactor, tiling.rUbSplitPara.UbTailFactor);
    int64_t columns = tl_max(tiling.cUbSplitPara.UbFactor, tiling.cUbSplitPara.UbTailFactor);
    return (squares_walk){
        .lengths = {tiling.NLen, tiling.HLen, tiling.WLen},
        .shared = tiling.UseHSplit ? SQUARES_ROWS : SQUARES_MATRICES,
        .cut = tiling.UseRConv ? SQUARES_ROWS : SQUARES_COLUMNS,
        .share = tiling.UseHSplit ? tiling.HPerCore : tiling.NPerCore,
        .passes = tiling.UbLoopCount,
        .last_core_passes = tiling.UbLoopCount,
        .tile_rows = rows,
        .tile_columns = columns,
        .repeats = element_bytes == 1 || tiling.UseRConv ? rows / strip_rows(element_bytes)
                                                         : columns * element_bytes / TL_BLOCK_BYTES,
        .pass_limit = UINT32_MAX,
        .buffer_bytes = tiling.AvailableUbSize,
    };
}

static void audit_batch(const tl_task *task, const tl_plan *plan, tl_audit *audit) {
    batch_tiling tiling = batch_tiling_of(plan);
    squares_walk walk = read_walk(task, plan);
    const pass_split *cut = cut_side_of(&tiling);
    if (cut->UbFactor == 0) {
        TL_REPORT(audit, &tl_transpose_ub_overflow,
                  "the rows of a pass are rounded down to 0, so the last pass loads a whole padded "
                  "matrix of {} bytes; its buffer has {}",
                  squares_fill_bytes(task, &walk), walk.buffer_bytes);
        return;
    }
    tl_squares_audit(task, &walk, audit);
    int64_t last_start = (tiling.UbLoopCount - 1) * cut->UbFactor;
    int64_t excess = last_start + cut->UbTailFactor - walk.lengths[walk.cut];
    if (last_start > INT32_MAX && excess > 0) {
        TL_REPORT(audit, &tl_transpose_out_of_bounds,
                  "the last pass starts at index {}, which wraps in 32 bits, so the kernel takes "
                  "{} of padding for data and {}",
                  last_start, tl_show_count(excess, tiling.UseRConv ? "row" : "column"),
                  tiling.UseHSplit ? "reads past the end of x" : "goes past the ends of x and y");
    }
}

static void explain(const tl_task *task, const tl_plan *plan, tl_memory *ub, tl_text *summary) {
    squares_walk walk = read_walk(task, plan);
    tl_squares_explain(task, &walk, ub, summary);
}

static void find_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                      tl_text *part) {
    squares_walk walk = read_walk(task, plan);
    tl_squares_work(&walk, core, work, part);
}

const transpose_kernel tl_vconv_021_kernel = {"vconv_021", &LAYOUT, audit_batch, explain,
                                              find_work};
