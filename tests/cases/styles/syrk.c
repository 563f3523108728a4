/* The lower triangle of C += A * transpose(A). */
#include "../bench/harness.h"
#define N 48
#define K 20

static double a[N][K], c[N][N];

static void setup(void) {
    for (int i = 0; i < N; i++)
        for (int k = 0; k < K; k++) a[i][k] = next_float();
}

static void kernel(void) {
    for (int i = 0; i < N; i++)
        for (int j = 0; j <= i; j++)
            for (int k = 0; k < K; k++) c[i][j] += a[i][k] * a[j][k];
}

static void finish(void) {
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) absorb_float(c[i][j]);
}
