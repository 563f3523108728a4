/* A checksum that is stirred at each zero byte. The stirring fits on the array,
   but there it would slow every iteration. */
#include <stdio.h>
#define N 4000

unsigned char data[N];

unsigned checksum(void) {
    unsigned sum = 1;
    for (int i = 0; i < N; i++) {
        unsigned byte = data[i];
        if (byte == 0) {
            sum *= sum | 1;
            sum *= sum >> 7 | 1;
        }
        sum = (sum << 5 | sum >> 27) ^ byte;
    }
    return sum;
}

int main(void) {
    unsigned seed = 1;
    for (int i = 0; i < N; i++) {
        seed = seed * 1664525 + 1013904223;
        data[i] = seed >> 24;
    }
    printf("%08x\n", checksum());
}
