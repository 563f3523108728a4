/* A matrix product on rows that were allocated one by one. */
#include "../bench/harness.h"
#include <stdlib.h>
#define N 32

static int **a, **b, **c;

static int **matrix(void) {
    int **m = malloc(N * sizeof *m);
    for (int i = 0; i < N; i++) {
        m[i] = malloc(N * sizeof **m);
        for (int j = 0; j < N; j++) m[i][j] = next() % 19;
    }
    return m;
}

static void setup(void) { a = matrix(), b = matrix(), c = matrix(); }

static void kernel(void) {
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            for (int k = 0; k < N; k++) c[i][j] += a[i][k] * b[k][j];
}

static void finish(void) {
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) absorb(c[i][j]);
}
