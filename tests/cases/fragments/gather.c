for (i = 0; i < n; i++)
    y[i] += value[i] * x[column[i]];
