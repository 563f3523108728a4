/* Edges of a byte image with odd sides, blended back into it. */
#include "../bench/harness.h"
#include <stdlib.h>
#define W 61
#define H 50

static unsigned char image[W * H], edges[W * H];

static void setup(void) {
    for (int i = 0; i < W * H; i++) image[i] = next();
}

static void sobel(const unsigned char *in, unsigned char *out, int w, int h) {
    for (int y = 1; y < h - 1; y++)
        for (int x = 1; x < w - 1; x++) {
            const unsigned char *p = in + y * w + x;
            int gx = p[1 - w] + 2 * p[1] + p[1 + w] - p[-1 - w] - 2 * p[-1] - p[w - 1];
            int gy = p[w - 1] + 2 * p[w] + p[w + 1] - p[-w - 1] - 2 * p[-w] - p[1 - w];
            int size = abs(gx) + abs(gy);
            out[y * w + x] = size > 255 ? 255 : size;
        }
}

static void kernel(void) {
    sobel(image, edges, W, H);
    for (int i = 0; i < W * H; i++) image[i] = (3 * image[i] + edges[i]) >> 2;
}

static void finish(void) {
    for (int i = 0; i < W * H; i++) absorb(image[i]);
}
