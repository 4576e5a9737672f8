/* What the kernel does with a tiling, in words, and its L0 memories. */
#include "kernel.h"

void tl_matmul_add_l0(const matmul *mm, const int64_t *copies, int64_t sum_bytes,
                      tl_explanation *explanation) {
    tl_add_buffer(tl_add_memory(explanation, "L0A", mm->chip.l0a_size), "A tiles", copies[MATMUL_A],
                  mm->sides[MATMUL_A].tile_bytes);
    tl_add_buffer(tl_add_memory(explanation, "L0B", mm->chip.l0b_size), "B tiles", copies[MATMUL_B],
                  mm->sides[MATMUL_B].tile_bytes);
    tl_memory_buffer c = tl_matmul_accumulators(mm, sum_bytes);
    tl_add_buffer(tl_add_memory(explanation, "L0C", mm->chip.l0c_size), c.name, c.count, c.bytes);
}

void tl_matmul_describe_tiles(const matmul *mm, tl_text *summary) {
    TL_PRINT(summary,
             "One cube core multiplies tiles of {} x {} from A (in L0A) by tiles of {} x {} from B "
             "(in L0B), and sums them in L0C",
             mm->sides[MATMUL_A].base, mm->base_k, mm->base_k, mm->sides[MATMUL_B].base);
    if (matmul_has_shape(mm)) {
        TL_PRINT(summary, ": C is {} x {} tiles, each the sum of {}", mm->sides[MATMUL_A].tiles,
                 mm->sides[MATMUL_B].tiles, tl_show_count(mm->k_tiles, "product"));
    }
    TL_PRINT(summary, ".");
}

static void describe_operand(const matmul *mm, const matmul_steps *steps, int side,
                             tl_text *summary) {
    const char *name = matmul_side_name(side);
    tl_matmul_position source = tl_matmul_source(mm, mm->sides[side].position);
    if (source != TL_MATMUL_IN_GM) {
        TL_PRINT(summary, " {} is {}.", name,
                 source == TL_MATMUL_IN_L1 ? "already in L1" : "copied whole from UB");
    } else if (mm->kernel == MATMUL_NORM) {
        TL_PRINT(summary, " {} comes tile by tile, and L1 keeps up to {}.", name, steps->depth);
    } else {
        int64_t loads = matmul_loads(mm, steps);
        TL_PRINT(summary, " {} comes in {}-buffered blocks of {}", name,
                 matmul_copies(steps) == 2 ? "double" : "single",
                 tl_show_count(matmul_block_tiles(steps), "tile"));
        if (loads == 1) {
            TL_PRINT(summary, ", which span K and can be used again.");
        } else {
            TL_PRINT(summary, ", so every tile of C takes {} loads of it.", loads);
        }
    }
}

void tl_matmul_describe_operands(const matmul *mm, const matmul_steps *steps, tl_text *summary) {
    describe_operand(mm, &steps[MATMUL_A], MATMUL_A, summary);
    describe_operand(mm, &steps[MATMUL_B], MATMUL_B, summary);
}

void tl_matmul_describe_l0_limit(const int64_t *copies, tl_text *summary) {
    if (copies[MATMUL_A] == 1 && copies[MATMUL_B] == 1) {
        TL_PRINT(summary, " L0A and L0B hold one tile each, so loading them stalls the cube.");
    } else if (copies[MATMUL_A] == 1 || copies[MATMUL_B] == 1) {
        TL_PRINT(summary, " {} holds one tile, so loading it stalls the cube.",
                 copies[MATMUL_A] == 1 ? "L0A" : "L0B");
    }
}
