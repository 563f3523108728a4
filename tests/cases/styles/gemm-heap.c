/* A matrix product on the heap, flat, with a size known only at run time. */
#include "../bench/harness.h"
#include <stdlib.h>

static int n;
static float *a, *b, *c;

static float *matrix(int size) {
    float *m = malloc(size * size * sizeof *m);
    for (int i = 0; i < size * size; i++) m[i] = next_float();
    return m;
}

static void setup(void) {
    n = 30 + (state > 1000000000u);
    a = matrix(n), b = matrix(n), c = matrix(n);
}

static void gemm(int n, const float *a, const float *b, float *c) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            float sum = 0;
            for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = 0.5f * c[i * n + j] + sum;
        }
}

static void kernel(void) {
    gemm(n, a, b, c);
    a[1] = c[n * n - 2] / 8;
}

static void finish(void) {
    for (int i = 0; i < n * n; i++) absorb_float(c[i]);
    free(a), free(b), free(c);
}
