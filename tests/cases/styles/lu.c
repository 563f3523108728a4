/* Elimination in place on a copy: a shrinking square that reads the row above it. */
#include "../bench/harness.h"
#include <string.h>
#define N 48

static float source[N][N], a[N][N];

static void setup(void) {
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) source[i][j] = next_float() + (i == j) * N;
}

static void kernel(void) {
    memcpy(a, source, sizeof a);
    for (int k = 0; k < N; k++)
        for (int i = k + 1; i < N; i++) {
            a[i][k] /= a[k][k];
            for (int j = k + 1; j < N; j++) a[i][j] -= a[i][k] * a[k][j];
        }
    source[0][1] = a[N - 1][N - 2];
}

static void finish(void) {
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) absorb_float(a[i][j]);
}
