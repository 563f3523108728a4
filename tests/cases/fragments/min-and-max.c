x = max(a, b) + min(c, d);
y = abs(x) + pow(x, 2) + exp(-t);
