/* Each step needs the one before. */
y = c4;
y = y * x + c3;
y = y * x + c2;
y = y * x + c1;
y = y * x + c0;
