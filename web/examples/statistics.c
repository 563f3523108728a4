#include <math.h>
#include <stdio.h>

int main(void)
{
    double x, sum = 0, squares = 0;
    int count = 0;
    while (scanf("%lf", &x) == 1) {
        sum += x;
        squares += x * x;
        count++;
    }
    if (count == 0) {
        puts("Type numbers under Input.");
        return 1;
    }
    double mean = sum / count;
    double spread = squares / count - mean * mean;
    printf("mean %.2f, deviation %.2f\n",
           mean, sqrt(spread));
    return 0;
}
