#include <stdio.h>
#define N 16384

float a[N], b[N], c[N];

void vector_add(void) {
    doloop (int i = 0; i < N; i++)
        c[[i]] = a[[i]] + b[[i]];
}

int main(void) {
    for (int i = 0; i < N; i++) a[i] = i, b[i] = 2 * i;
    vector_add();
    printf("%g %g\n", c[1], c[N - 1] / (N - 1));
}
