for (i = 0; i < N; i++)
    for (j = 0; j < N; j++) {
        C[i][j] = 0;
        for (k = 0; k < 8; k++)
            C[i][j] += A[i][k] * B[k][j];
    }
