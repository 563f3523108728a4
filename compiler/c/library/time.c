// The functions of <time.h>. Time stands still, so that `srand(time(NULL))` repeats.

long clock(void);
double difftime(long end, long start) { return (double)end - start; }

long time(long *copy) {
    if (copy) *copy = 1000000000;
    return 1000000000;
}
