// A FIR filter in four stages: an FFT, a product with the response, the inverse FFT, a division.
#include <math.h>
#include <stdio.h>
#define SIGNALS 32
#define N 128

double re[SIGNALS][N], im[SIGNALS][N];
double cosine[N / 2], sine[N / 2], response[N];

// Leaves the bins in bit-reversed order, which is the order that `inverse` takes.
static void forward(double *x, double *y) {
    for (int half = N / 2, step = 1; half; half /= 2, step *= 2)
        for (int first = 0; first < N; first += 2 * half)
            for (int k = 0; k < half; k++) {
                int p = first + k, q = p + half;
                double dx = x[p] - x[q], dy = y[p] - y[q];
                x[p] += x[q];
                y[p] += y[q];
                x[q] = dx * cosine[k * step] + dy * sine[k * step];
                y[q] = dy * cosine[k * step] - dx * sine[k * step];
            }
}

static void inverse(double *x, double *y) {
    for (int half = 1, step = N / 2; step; half *= 2, step /= 2)
        for (int first = 0; first < N; first += 2 * half)
            for (int k = 0; k < half; k++) {
                int p = first + k, q = p + half;
                double tx = x[q] * cosine[k * step] - y[q] * sine[k * step];
                double ty = y[q] * cosine[k * step] + x[q] * sine[k * step];
                x[q] = x[p] - tx;
                y[q] = y[p] - ty;
                x[p] += tx;
                y[p] += ty;
            }
}

void kernel(void) {
    doloop (int s = 0; s < SIGNALS; s++) {
        forward(re[s], im[s]);
        for (int k = 0; k < N; k++) {
            re[s][k] *= response[k];
            im[s][k] *= response[k];
        }
        inverse(re[s], im[s]);
        for (int k = 0; k < N; k++) {
            re[s][k] /= N;
            im[s][k] /= N;
        }
    }
}

int main(void) {
    for (int k = 0; k < N / 2; k++) {
        cosine[k] = cos(6.283185307179586 * k / N);
        sine[k] = sin(6.283185307179586 * k / N);
    }
    for (int k = 0; k < N; k++) {
        response[k] = k & 1 ? 0.25 : 1;
        for (int s = 0; s < SIGNALS; s++) re[s][k] = (s * k) & 7;
    }
    kernel();
    printf("%.4f %.4f\n", re[3][5], re[SIGNALS - 1][N - 1]);
}
