/* Each kernel depends on the other, so neither can start. Take out one dependence. */
#include <stdio.h>
#include <svm.h>

void greet(void *unused) { printf("processor %d\n", svm_processor()); }

int main(void) {
    svm_kernel first, second;
    svm_kernelInit(&first, 1, greet, 0, 0);
    svm_kernelInit(&second, 2, greet, 0, 0);
    svm_kernelAddDependence(&second, &first);
    svm_kernelAddDependence(&first, &second);
    svm_kernelRun(&first);
    svm_kernelRun(&second);
    svm_kernelWait(&second);
}
