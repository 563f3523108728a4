/* A pipeline. Each processor is one stage: it takes a row from the local memory of the one before,
   and only the first and the last touch main memory. */
#include <stdio.h>
#include <svm.h>
#define ROWS 12
#define N 256
#define BYTES (N * sizeof(float))

float rows[ROWS][N];

void smooth(const float *restrict in, float *restrict out) {
    out[0] = in[0];
    for (int i = 1; i < N; i++) out[i] = (out[i - 1] + in[i]) / 2;
}

void stage(void *unused) {
    int self = svm_processor(), last = SVM_PROCESSORS - 1;
    svm_block all, in, out[2], before[2];
    svm_kernel move;
    svm_blockInitMain(&all, rows, sizeof rows);
    svm_blockInit(&in, self, 0, BYTES);
    for (int turn = 0; turn < 2; turn++) {
        svm_blockInit(&out[turn], self, (1 + turn) * BYTES, BYTES);
        if (self > 0) svm_blockInit(&before[turn], self - 1, (1 + turn) * BYTES, BYTES);
    }
    svm_moveInit(&move);
    for (int row = 0; row < ROWS; row++) {
        if (self > 0) {
            svm_await(self - 1); /* the row is ready */
            svm_moveB2B(&move, &in, 0, &before[row % 2], 0, BYTES);
        } else {
            svm_moveB2B(&move, &in, 0, &all, row * BYTES, BYTES);
        }
        svm_kernelWait(&move);
        if (self > 0) svm_signal(self - 1);
        if (self < last && row >= 2) svm_await(self + 1); /* its block has been taken */
        smooth(svm_blockData(&in), svm_blockData(&out[row % 2]));
        if (self < last) svm_signal(self + 1);
        else svm_moveB2B(&move, &all, row * BYTES, &out[row % 2], 0, BYTES);
    }
    svm_kernelWait(&move);
}

void pipeline(void) {
    svm_kernel stages[SVM_PROCESSORS];
    for (int p = SVM_PROCESSORS - 1; p >= 0; p--) {
        svm_kernelInit(&stages[p], p, stage, 0, 0);
        svm_kernelRun(&stages[p]);
    }
    svm_kernelWait(&stages[SVM_PROCESSORS - 1]);
}

int main(void) {
    for (int row = 0; row < ROWS; row++)
        for (int i = 0; i < N; i++) rows[row][i] = row;
    pipeline();
    printf("%g %g\n", rows[1][N - 1], rows[ROWS - 1][N - 1]);
}
