/* Power iteration: a matrix times a vector, which is then scaled by its largest element. */
#include "../bench/harness.h"
#include <math.h>
#define N 80

static float m[N][N], x[N];

static void setup(void) {
    for (int i = 0; i < N; i++) {
        x[i] = next_float();
        for (int j = 0; j < N; j++) m[i][j] = next_float();
    }
}

static void kernel(void) {
    float y[N], largest = 0;
    for (int i = 0; i < N; i++) {
        y[i] = 0;
        for (int j = 0; j < N; j++) y[i] += m[i][j] * x[j];
    }
    for (int i = 0; i < N; i++)
        if (fabsf(y[i]) > largest) largest = fabsf(y[i]);
    for (int i = 0; i < N; i++) x[i] = y[i] / largest;
}

static void finish(void) {
    for (int i = 0; i < N; i++) absorb_float(x[i]);
}
