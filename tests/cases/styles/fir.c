/* A fixed-point filter that walks its pointers. */
#include "../bench/harness.h"
#define N 700
#define TAPS 24

static short input[N + TAPS], taps[TAPS], output[N];

static void setup(void) {
    for (int i = 0; i < N + TAPS; i++) input[i] = next();
    for (int i = 0; i < TAPS; i++) taps[i] = next() % 512 - 256;
}

static void fir(const short *in, short *out, int count) {
    while (count--) {
        int sum = 0;
        for (int k = 0; k < TAPS; k++) sum += in[k] * taps[k];
        *out++ = sum >> 10;
        in++;
    }
}

static void kernel(void) {
    fir(input, output, N);
    input[3] = output[N - 1];
}

static void finish(void) {
    for (int i = 0; i < N; i++) absorb(output[i]);
}
