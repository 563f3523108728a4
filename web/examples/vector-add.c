// doloop promises that the iterations are independent. The compiler writes the blocks and moves.
#include <stdio.h>
#define N 32768

float a[N], b[N], c[N];

void kernel(void) {
    doloop (int i = 0; i < N; i++)
        c[[i]] = a[[i]] + b[[i]];
}

int main(void) {
    for (int i = 0; i < N; i++) {
        a[i] = i;
        b[i] = 0.5f;
    }
    kernel();
    printf("%g %g\n", c[1], c[N - 1]);
}
