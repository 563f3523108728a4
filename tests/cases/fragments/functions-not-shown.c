for (i = 0; i < n; i++) {
    y[i] = f(x[i]) + g(x[i], i);
    emit(y[i]);
}
