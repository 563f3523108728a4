/* A complex filter in transposed form. More
   taps make its graph wider, not deeper. */
#include <stdio.h>
#define TAPS 8
#define N 128

float re[N], im[N], hr[TAPS], hi[TAPS];

void filter(void)
{
    float dr[TAPS + 1] = {0};
    float di[TAPS + 1] = {0};
    for (int n = 0; n < N; n++) {
        float xr = re[n], xi = im[n];
        for (int t = 0; t < TAPS; t++) {
            dr[t] = xr*hr[t] - xi*hi[t] + dr[t+1];
            di[t] = xr*hi[t] + xi*hr[t] + di[t+1];
        }
        re[n] = dr[0];
        im[n] = di[0];
    }
}

int main(void)
{
    for (int n = 0; n < N; n++) {
        re[n] = n % 7;
        im[n] = n % 5;
    }
    for (int t = 0; t < TAPS; t++) {
        hr[t] = 1.0f / (t + 2);
        hi[t] = 1.0f / (t + 3);
    }
    filter();
    printf("%g %g\n", re[N-1], im[N-1]);
    return 0;
}
