// Each processor is one stage, and passes its results straight to the next one's local memory.
#include <stdio.h>
#include <svm.h>
#define BLOCKS 12
#define N 256
#define BYTES (N * sizeof(float))
#define LAST (SVM_PROCESSORS - 1)

float samples[BLOCKS][N], smoothed[BLOCKS][N];

void smooth(float *out, float *in) {
    float level = in[0];
    for (int i = 0; i < N; i++)
        out[i] = level += (in[i] - level) * 0.5f;
}

void stage(void *unused) {
    int self = svm_processor();
    svm_block source, in, out, next;
    svm_blockInitMain(&source, samples, sizeof samples);
    svm_blockInit(&in, self, 0, BYTES);
    svm_blockInit(&out, self, BYTES, BYTES);
    if (self == LAST) svm_blockInitMain(&next, smoothed, sizeof smoothed);
    else svm_blockInit(&next, self + 1, 0, BYTES);
    svm_kernel move;
    svm_moveInit(&move);
    for (int block = 0; block < BLOCKS; block++) {
        if (self == 0) {
            svm_moveB2B(&move, &in, 0, &source, block * BYTES, BYTES);
            svm_kernelWait(&move);
        } else svm_await(self - 1);                      // The block has come.
        smooth(svm_blockData(&out), svm_blockData(&in));
        if (self > 0) svm_signal(self - 1);              // There is room for another.
        if (self < LAST && block > 0) svm_await(self + 1);
        svm_moveB2B(&move, &next, self == LAST ? block * BYTES : 0, &out, 0, BYTES);
        svm_kernelWait(&move);
        if (self < LAST) svm_signal(self + 1);
    }
}

void kernel(void) {
    svm_kernel stages[SVM_PROCESSORS];
    for (int p = LAST; p >= 0; p--) {
        svm_kernelInit(&stages[p], p, stage, 0, 0);
        svm_kernelRun(&stages[p]);
    }
    svm_kernelWait(&stages[LAST]);
}

int main(void) {
    for (int block = 0; block < BLOCKS; block++)
        for (int i = 0; i < N; i++)
            samples[block][i] = i & 16 ? block : 0;
    kernel();
    printf("%g %g\n", smoothed[1][20], smoothed[BLOCKS - 1][40]);
}
