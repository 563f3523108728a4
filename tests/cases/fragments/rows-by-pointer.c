void product(float **m, float *v, float *out, int n)
{
    for (int i = 0; i < n; i++) {
        out[i] = 0;
        for (int j = 0; j < n; j++) out[i] += m[i][j] * v[j];
    }
}
