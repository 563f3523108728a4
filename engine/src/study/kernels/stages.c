/* Four filters take turns on short blocks. Each gains on the array,
   but together they overflow the cache of configurations. */
#include <stdio.h>
#define N 24
#define BLOCKS 100

unsigned a[N], b[N], k[4] = {3, 5, 7, 11};

unsigned filter(void) {
    unsigned p = k[0], q = k[1], r = k[2], s = k[3];
    for (int block = 0; block < BLOCKS; block++) {
        for (int i = 0; i < N; i++)
            b[i] = (((a[i] * p + q) * a[i] + r) * a[i] + s) * a[i] + block;
        for (int i = 0; i < N; i++)
            a[i] = (((b[i] * q ^ r) * b[i] ^ s) * b[i] ^ p) * b[i] >> 3;
        for (int i = 0; i < N; i++)
            b[i] = (((a[i] * r - s) * a[i] - p) * a[i] - q) * a[i] + i;
        for (int i = 0; i < N; i++)
            a[i] = (((b[i] * s + p) * b[i] ^ q) * b[i] - r) * b[i] >> 5;
    }
    return a[N - 1];
}

int main(void) {
    for (int i = 0; i < 4; i++) k[i] += getchar();
    printf("%08x\n", filter());
}
