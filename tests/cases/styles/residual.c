/* A smoothing sweep that also sums its squared changes, in order. */
#include "../bench/harness.h"
#define N 50

static float grid[N][N], smooth[N][N], change;

static void setup(void) {
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) grid[i][j] = next_float();
}

static void kernel(void) {
    for (int i = 1; i < N - 1; i++)
        for (int j = 1; j < N - 1; j++) {
            smooth[i][j] = 0.2f * (grid[i][j] + grid[i - 1][j] + grid[i + 1][j] + grid[i][j - 1] + grid[i][j + 1]);
            change += (smooth[i][j] - grid[i][j]) * (smooth[i][j] - grid[i][j]);
        }
    for (int i = 1; i < N - 1; i++)
        for (int j = 1; j < N - 1; j++) grid[i][j] = smooth[i][j];
}

static void finish(void) { absorb_float(change); }
