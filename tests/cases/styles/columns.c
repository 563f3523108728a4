/* Column means and a transposed update: the inner loops are the independent ones. */
#include "../bench/harness.h"
#define N 64

static float data[N][N], turned[N][N], mean[N];

static void setup(void) {
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) data[i][j] = next_float();
}

static void kernel(void) {
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) mean[j] += data[i][j] * (1.0f / N);
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) turned[j][i] += data[i][j] - mean[j];
}

static void finish(void) {
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) absorb_float(turned[i][j]);
}
