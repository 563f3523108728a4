// A corner turn, or transpose: a load and a store for each word that moves.
#include <stdio.h>
#define N 256

int image[N][N], turned[N][N];

void kernel(void) {
    doloop (int i = 0; i < N; i++)
        doloop (int j = 0; j < N; j++)
            turned[j][i] = image[i][j];
}

int main(void) {
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            image[i][j] = 1000 * i + j;
    kernel();
    printf("%d %d\n", turned[1][2], turned[N - 1][7]);
}
