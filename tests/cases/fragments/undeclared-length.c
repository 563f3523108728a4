double a[N], b[N], c[N];
int i;
#pragma omp parallel for
for (i = 0; i < N; i++)
    c[i] = a[i] + b[i];
