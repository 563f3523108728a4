void scale(int n, int m, float a[n][m], float by)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++) a[i][j] *= by;
}
