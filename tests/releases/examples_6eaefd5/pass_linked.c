/* A compiler pass that tiles the quantisations of a model, with libtiling linked in. */
#include <inttypes.h>
#include <stdio.h>
#include <tiling/tiling.h>

enum { NODES = 3 };
static const int64_t SHAPES[NODES][2] = {{1, 4096}, {4096, 5120}, {2048, 14336}};

static void emit_launch(int node, const tl_plan *plan) {
    printf("node %d: key %" PRIu64 " on %" PRId64 " cores, workspace %" PRId64 ", data ", node,
           plan->tiling_key, plan->block_dim, plan->workspaces[0]);
    for (size_t i = 0; i < plan->size; i++) {
        printf("%02x", plan->data[i]);
    }
    putchar('\n');
}

int main(void) {
    tl_target chip;
    tl_prepare(tl_find_platform("Ascend910B2"), &chip);

    for (int node = 0; node < NODES; node++) {
        const int64_t *shape = SHAPES[node];
        tl_request request = {
            .op = tl_find_op("AscendQuantV2"),
            .target = &chip,
            .policy = TL_SAFE,
            .input_count = 2,
            .inputs = {{.dtype = TL_FLOAT16, .rank = 2, .shape = {shape[0], shape[1]}},
                       {.dtype = TL_FLOAT16, .rank = 1, .shape = {shape[1]}}},
        };
        tl_set_attr(&request, "round_mode", tl_string("floor"));

        tl_plan plan;
        tl_problem problem;
        if (!tl_tile(&request, &plan, &problem)) {
            fprintf(stderr, "node %d: %s: %s\n", node, problem.rule->id, problem.detail);
            return 1;
        }
        emit_launch(node, &plan);
    }
    return 0;
}
