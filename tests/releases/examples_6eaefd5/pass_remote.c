/* The pass of pass_linked.c, answered in one round trip by the daemon at $TILINGD_URL. */
#include <inttypes.h>
#include <stdio.h>
#include <tiling/client.h>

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
    tl_target chip = {.platform.name = "Ascend910B2"}; /* the daemon knows the rest */
    tl_request requests[NODES];
    for (int node = 0; node < NODES; node++) {
        const int64_t *shape = SHAPES[node];
        requests[node] = (tl_request){
            .op = tl_find_op("AscendQuantV2"),
            .target = &chip,
            .policy = TL_SAFE,
            .input_count = 2,
            .inputs = {{.dtype = TL_FLOAT16, .rank = 2, .shape = {shape[0], shape[1]}},
                       {.dtype = TL_FLOAT16, .rank = 1, .shape = {shape[1]}}},
        };
        tl_set_attr(&requests[node], "round_mode", tl_string("floor"));
    }

    tl_result results[NODES];
    tl_problem problem;
    tl_client *client = tl_client_open(NULL, &problem);
    bool tiled = client != NULL && tl_client_batch(client, requests, NODES, results, &problem);
    for (int node = 0; tiled && node < NODES; node++) {
        tiled = results[node].planned;
        if (tiled) {
            emit_launch(node, &results[node].plan);
        } else {
            problem = results[node].problem;
        }
    }
    if (!tiled) {
        fprintf(stderr, "%s: %s\n", problem.rule->id, problem.detail);
    }
    tl_client_close(client);
    return !tiled;
}
