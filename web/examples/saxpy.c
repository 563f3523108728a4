for (i = 0; i < 1024; i++)
    y[i] = a * x[i] + y[i];
