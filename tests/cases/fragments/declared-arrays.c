#define SIZE 10
int a[SIZE], b[SIZE], i;

for (i = 0; i < n; i++)
    a[i] = 3 * b[i] + 1;
