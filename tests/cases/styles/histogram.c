/* Counts grey levels, then maps each pixel through the table that they give. */
#include "../bench/harness.h"
#define N 4000

static struct pixel { unsigned char r, g, b; } pixels[N];
static int counts[64];

static void setup(void) {
    for (int i = 0; i < N; i++) pixels[i] = (struct pixel){next(), next(), next()};
}

static void kernel(void) {
    for (int i = 0; i < N; i++) counts[(77 * pixels[i].r + 150 * pixels[i].g + 29 * pixels[i].b) >> 10]++;
    for (int i = 0; i < N; i++) pixels[i].g += counts[pixels[i].r >> 2];
}

static void finish(void) {
    for (int i = 0; i < 64; i++) absorb(counts[i]);
}
