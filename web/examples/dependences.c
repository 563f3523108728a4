// Three kernels, each of which must wait for another.
#include <stdio.h>
#include <svm.h>

void report(void *unused) {
    printf("processor %d ran\n", svm_processor());
}

int main(void) {
    svm_kernel first, second, third;
    svm_kernelInit(&first, 1, report, 0, 0);
    svm_kernelInit(&second, 2, report, 0, 0);
    svm_kernelInit(&third, 3, report, 0, 0);
    svm_kernelAddDependence(&second, &first);
    svm_kernelAddDependence(&third, &second);
    svm_kernelAddDependence(&first, &third); // Delete this line to break the circle.
    svm_kernelRun(&first);
    svm_kernelRun(&second);
    svm_kernelRun(&third);
    svm_kernelWait(&third);
}
