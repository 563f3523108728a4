/* Gravity among an array of structures: every body reads all the others. */
#include "../bench/harness.h"
#include <math.h>
#define N 48

static struct body { float x, y, vx, vy, mass; } bodies[N];

static void setup(void) {
    for (int i = 0; i < N; i++)
        bodies[i] = (struct body){next_float(), next_float(), 0, 0, 1 + i % 3};
}

static void kernel(void) {
    for (int i = 0; i < N; i++) {
        float ax = 0, ay = 0;
        for (int j = 0; j < N; j++) {
            float dx = bodies[j].x - bodies[i].x, dy = bodies[j].y - bodies[i].y;
            float pull = bodies[j].mass / (dx * dx + dy * dy + 0.01f);
            ax += pull * dx, ay += pull * dy;
        }
        bodies[i].vx += ax * 0.001f, bodies[i].vy += ay * 0.001f;
    }
    for (int i = 0; i < N; i++) bodies[i].x += bodies[i].vx, bodies[i].y += bodies[i].vy;
}

static void finish(void) {
    for (int i = 0; i < N; i++) absorb_float(bodies[i].x), absorb_float(bodies[i].y);
}
