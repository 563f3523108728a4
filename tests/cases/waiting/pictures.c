// A template for the benchmarks, which fill in copies of stage.c and the calls of them.
#include <stdio.h>

#define HIGH 60
#define WIDE 76

static int picture[HIGH][WIDE], work[HIGH][WIDE], levels[32];
static unsigned check;

STAGES
int main(void) {
    unsigned noise = 2463534242u;
    for (int y = 0; y < HIGH; y++)
        for (int x = 0; x < WIDE; x++) {
            noise ^= noise << 13;
            noise ^= noise >> 17;
            noise ^= noise << 5;
            picture[y][x] = noise & 255;
        }
    for (int frame = 0; frame < FRAMES; frame++) {
        CALLS
    }
    printf("%08x\n", check);
    return 0;
}
