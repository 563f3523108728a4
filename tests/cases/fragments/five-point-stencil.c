for (i = 1; i <= n; i++)
    for (j = 1; j <= m; j++)
        v[i][j] = 0.25 * (u[i-1][j] + u[i+1][j] + u[i][j-1] + u[i][j+1]);
