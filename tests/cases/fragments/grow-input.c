#include <stdlib.h>

int append_sum(int *items, int n) {
    items = realloc(items, (n + 1) * sizeof *items);
    items[n] = 0;
    for (int i = 0; i < n; i++) items[n] += items[i];
    int sum = items[n];
    free(items);
    return sum;
}
