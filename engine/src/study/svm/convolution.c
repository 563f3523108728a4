// Fast convolution: each spectrum is multiplied, bin by bin, by one response after another.
#include <stdio.h>
#define SPECTRA 32
#define BINS 128
#define RESPONSES 16

double re[SPECTRA][BINS], im[SPECTRA][BINS];
double scale[RESPONSES][BINS], twist[RESPONSES][BINS];

void kernel(void) {
    doloop (int s = 0; s < SPECTRA; s++)
        doloop (int b = 0; b < BINS; b++) {
            double x = re[s][b], y = im[s][b];
            for (int r = 0; r < RESPONSES; r++) {
                double old = x;
                x = old * scale[r][b] - y * twist[r][b];
                y = old * twist[r][b] + y * scale[r][b];
            }
            re[s][b] = x;
            im[s][b] = y;
        }
}

int main(void) {
    for (int b = 0; b < BINS; b++) {
        for (int s = 0; s < SPECTRA; s++) re[s][b] = s + b;
        for (int r = 0; r < RESPONSES; r++) {
            scale[r][b] = 1 - b * 0.001;
            twist[r][b] = r * 0.01;
        }
    }
    kernel();
    printf("%g %g\n", re[3][5], im[SPECTRA - 1][BINS - 1]);
}
