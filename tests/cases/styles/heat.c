/* Steps of a one-dimensional stencil that swaps its buffers. */
#include "../bench/harness.h"
#define N 1500

static float left[N], right[N];

static void setup(void) {
    for (int i = 0; i < N; i++) left[i] = right[i] = next_float();
}

static void kernel(void) {
    float *from = left, *to = right;
    for (int step = 0; step < 10; step++) {
        for (int i = 1; i < N - 1; i++) to[i] = from[i] + 0.2f * (from[i - 1] - 2 * from[i] + from[i + 1]);
        to[0] = to[1];
        float *old = from;
        from = to, to = old;
    }
}

static void finish(void) {
    for (int i = 0; i < N; i++) absorb_float(left[i]);
}
