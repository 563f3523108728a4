// The product of two matrices of doubles: much arithmetic for each byte that moves.
#include <stdio.h>
#define N 80

double a[N][N], b[N][N], c[N][N];

void kernel(void) {
    doloop (int i = 0; i < N; i++)
        doloop (int j = 0; j < N; j++) {
            double sum = 0;
            for (int k = 0; k < N; k++)
                sum += a[i][k] * b[k][j];
            c[i][j] = sum;
        }
}

int main(void) {
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) {
            a[i][j] = i - j;
            b[i][j] = i ^ j;
        }
    kernel();
    printf("%g %g\n", c[1][2], c[N - 1][N - 2]);
}
