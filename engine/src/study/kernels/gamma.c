/* Brightens an image. The curve for the rare highlights takes more multipliers than fit. */
#include <stdio.h>
#define N 4000

unsigned char pixel[N];
int k[8] = {3, 141, 59, 26, 53, 58, 97, 93};

void brighten(void) {
    for (int i = 0; i < N; i++) {
        int v = pixel[i];
        if (v > 252) {
            int curve = ((k[0] * v + k[1]) * v >> 8) + k[2];
            curve = ((curve * v >> 8) + k[3]) * v >> 8;
            curve = (((curve + k[4]) * v >> 8) + k[5]) * v >> 8;
            curve = (((curve + k[6]) * v >> 8) + k[7]) * v >> 8;
            v = 192 + (curve & 63);
        } else if (v < 128) {
            v += v >> 1;
        } else {
            v = 128 + (v >> 1);
        }
        pixel[i] = v;
    }
}

int main(void) {
    unsigned seed = 1, sum = 0;
    for (int i = 0; i < N; i++) {
        seed = seed * 1664525 + 1013904223;
        pixel[i] = seed >> 24;
    }
    brighten();
    for (int i = 0; i < N; i++) sum += pixel[i];
    printf("%u\n", sum);
}
