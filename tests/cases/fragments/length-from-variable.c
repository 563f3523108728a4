int n = 100;
float a[n], b[n];
for (int i = 0; i < n; i++) a[i] = b[i] * 2;
