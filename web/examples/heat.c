#include <stdio.h>
#define N 34

float plate[N][N], next[N][N];

void spread(int steps)
{
    for (int t = 0; t < steps; t++) {
        for (int i = 1; i < N-1; i++)
            for (int j = 1; j < N-1; j++)
                next[i][j] = 0.25f *
                    (plate[i-1][j] + plate[i+1][j] +
                     plate[i][j-1] + plate[i][j+1]);
        for (int i = 1; i < N-1; i++)
            for (int j = 1; j < N-1; j++)
                plate[i][j] = next[i][j];
    }
}

int main(void)
{
    for (int j = 0; j < N; j++)
        plate[0][j] = 100;
    spread(10);
    for (int i = 0; i < 5; i++)
        printf("%.2f\n", plate[i][N/2]);
    return 0;
}
