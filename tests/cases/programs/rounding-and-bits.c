/* The functions that are one instruction, or nearly: on numbers known now, and on others. */
#include <math.h>
#include <stdio.h>

volatile double samples[] = {0.0, -0.0, 0.3, -0.3, 0.5, -0.5, 0.7, -0.7, 1.5, 2.5, -2.5, -3, 8388607.5, 4503599627370495.5, -1e300};
volatile unsigned words[] = {1, 0x80000000, 0x00123400};

static void show(double x) {
    float y = x;
    printf("%g %g %g %g %.17g", rint(x), floor(x), ceil(x), round(x), trunc(x));
    printf(" %.9g %.9g %.9g %.9g\n", rintf(y), floorf(y), ceilf(y), truncf(y));
}

int main(void) {
    for (int i = 0; i < 15; i++) show(samples[i]);
    for (int i = 0; i < 3; i++) {
        unsigned x = words[i];
        printf("%d %d %d %x\n", __builtin_clz(x), __builtin_ctz(x), __builtin_clzll(x), __builtin_bswap32(x));
    }
    printf("%g %g %d\n", rint(6.5), floorf(-6.5f), __builtin_clz(255));
}
