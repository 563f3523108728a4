/* A search for the nearest vector, with sums, a minimum and its place. */
#include "../bench/harness.h"
#define N 200
#define D 24

static signed char points[N][D], query[D];
static int total, where;

static void setup(void) {
    for (int i = 0; i < N; i++)
        for (int d = 0; d < D; d++) points[i][d] = next();
}

static void kernel(void) {
    int least = 1 << 30;
    for (int i = 0; i < N; i++) {
        int distance = 0;
        for (int d = 0; d < D; d++) distance += (points[i][d] - query[d]) * (points[i][d] - query[d]);
        total += distance;
        if (distance < least) least = distance, where = i;
    }
    query[where % D] += least & 63;
}

static void finish(void) { absorb(total), absorb(where); }
