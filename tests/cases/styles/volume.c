/* A seven-point stencil on a cube with fewer planes than a large mesh has tiles. */
#include "../bench/harness.h"
#define N 14

static float cube[N][N][N];

static void setup(void) {
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            for (int k = 0; k < N; k++) cube[i][j][k] = next_float();
}

static void kernel(void) {
    float around[N][N][N];
    for (int i = 1; i < N - 1; i++)
        for (int j = 1; j < N - 1; j++)
            for (int k = 1; k < N - 1; k++)
                around[i][j][k] = cube[i - 1][j][k] + cube[i + 1][j][k] + cube[i][j - 1][k] +
                                  cube[i][j + 1][k] + cube[i][j][k - 1] + cube[i][j][k + 1];
    for (int i = 1; i < N - 1; i++)
        for (int j = 1; j < N - 1; j++)
            for (int k = 1; k < N - 1; k++) cube[i][j][k] = 0.4f * cube[i][j][k] + 0.1f * around[i][j][k];
}

static void finish(void) {
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) absorb_float(cube[i][j][(i + j) % N]);
}
