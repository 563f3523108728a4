for (i = 999; i >= 0; i = i - 1)
    x[i] = x[i] + s;
