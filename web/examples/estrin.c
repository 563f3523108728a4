/* A polynomial as a tree, not a chain. */
x2 = x * x;
x4 = x2 * x2;
p01 = c0 + c1 * x;
p23 = c2 + c3 * x;
p45 = c4 + c5 * x;
p67 = c6 + c7 * x;
low = p01 + p23 * x2;
high = p45 + p67 * x2;
y = low + high * x4;
