/* Each processor moves its share of a and b into its local memory, adds them, and moves c back.
   Two sets of blocks take turns, so the moves overlap the work. */
#include <stdio.h>
#include <svm.h>
#define STEP 256
#define STEPS 4
#define N (SVM_PROCESSORS * STEPS * STEP)
#define BYTES (STEP * sizeof(float))

float a[N], b[N], c[N];

void add(void *blocks) {
    svm_block *block = blocks;
    float *x = svm_blockData(&block[0]), *y = svm_blockData(&block[1]), *sum = svm_blockData(&block[2]);
    for (int i = 0; i < STEP; i++) sum[i] = x[i] + y[i];
}

void share(void *unused) {
    int self = svm_processor(), first = self * STEPS * BYTES;
    svm_block main_a, main_b, main_c, local[2][3];
    svm_kernel in[2], work, out;
    svm_blockInitMain(&main_a, a, sizeof a);
    svm_blockInitMain(&main_b, b, sizeof b);
    svm_blockInitMain(&main_c, c, sizeof c);
    for (int k = 0; k < 6; k++) svm_blockInit(&local[k / 3][k % 3], self, k * BYTES, BYTES);
    svm_moveInit(&out);
    for (int step = 0; step <= STEPS; step++) {
        int turn = step % 2;
        if (step < STEPS) {
            svm_moveInit(&in[turn]);
            svm_moveB2B(&in[turn], &local[turn][0], 0, &main_a, first + step * BYTES, BYTES);
            svm_moveB2B(&in[turn], &local[turn][1], 0, &main_b, first + step * BYTES, BYTES);
        }
        if (step > 0) {
            svm_kernelInit(&work, self, add, local[!turn], 0);
            svm_kernelAddDependence(&work, &in[!turn]);
            svm_kernelRun(&work);
            svm_kernelAddDependence(&out, &work);
            svm_moveB2B(&out, &main_c, first + (step - 1) * BYTES, &local[!turn][2], 0, BYTES);
        }
    }
    svm_kernelWait(&out);
}

void vector_add(void) {
    svm_kernel shares[SVM_PROCESSORS];
    for (int p = SVM_PROCESSORS - 1; p >= 0; p--) {
        svm_kernelInit(&shares[p], p, share, 0, 0);
        svm_kernelRun(&shares[p]);
    }
    for (int p = 0; p < SVM_PROCESSORS; p++) svm_kernelWait(&shares[p]);
}

int main(void) {
    for (int i = 0; i < N; i++) a[i] = i, b[i] = 2 * i;
    vector_add();
    printf("%g %g\n", c[1], c[N - 1] / (N - 1));
}
