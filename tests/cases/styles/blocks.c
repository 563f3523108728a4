/* A separable transform of 8x8 blocks, through a local array. */
#include "../bench/harness.h"
#define BLOCKS 32

static float blocks[BLOCKS][8][8], basis[8][8];

static void setup(void) {
    for (int i = 0; i < 8; i++)
        for (int j = 0; j < 8; j++) {
            basis[i][j] = next_float() / 2;
            for (int b = 0; b < BLOCKS; b++) blocks[b][i][j] = next_float();
        }
}

static void transform(float block[8][8]) {
    float rows[8][8];
    for (int i = 0; i < 8; i++)
        for (int j = 0; j < 8; j++) {
            float sum = 0;
            for (int k = 0; k < 8; k++) sum += block[i][k] * basis[j][k];
            rows[i][j] = sum;
        }
    for (int i = 0; i < 8; i++)
        for (int j = 0; j < 8; j++) {
            float sum = 0;
            for (int k = 0; k < 8; k++) sum += basis[i][k] * rows[k][j];
            block[i][j] = sum;
        }
}

static void kernel(void) {
    for (int b = 0; b < BLOCKS; b++) transform(blocks[b]);
}

static void finish(void) {
    for (int b = 0; b < BLOCKS; b++)
        for (int i = 0; i < 8; i++) absorb_float(blocks[b][i][7 - i]);
}
