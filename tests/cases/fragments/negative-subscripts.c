for (n = 0; n < SAMPLES; n++) {
    y[n] = 0;
    for (k = 0; k < TAPS; k++)
        y[n] += h[k] * x[n - k];
}
