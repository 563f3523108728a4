/* A tiny interpreter. On the array all the cases run side by side, and multiplexers pick one. */
#include <stdio.h>
#define N 4000

unsigned char code[N];

unsigned interpret(void) {
    unsigned a = 1, b = 2;
    for (int pc = 0; pc < N; pc++) {
        unsigned operand = code[pc] >> 3;
        switch (code[pc] & 7) {
        case 0: a += operand; break;
        case 1: a -= b; break;
        case 2: a ^= b >> 3; break;
        case 3: b += a; break;
        case 4: b = operand; break;
        case 5: a = a << 1 | a >> 31; break;
        default: b |= operand;
        }
    }
    return a ^ b;
}

int main(void) {
    unsigned seed = 1;
    for (int i = 0; i < N; i++) {
        seed = seed * 1664525 + 1013904223;
        code[i] = seed >> 24;
    }
    printf("%08x\n", interpret());
}
