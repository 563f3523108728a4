/* Two stages of an 8-point transform. */
a0 = x0*w0 + x4;   a4 = x0*w0 - x4;
a1 = x1*w1 + x5;   a5 = x1*w1 - x5;
a2 = x2*w2 + x6;   a6 = x2*w2 - x6;
a3 = x3*w3 + x7;   a7 = x3*w3 - x7;

b0 = a0*w0 + a2;   b2 = a0*w0 - a2;
b1 = a1*w2 + a3;   b3 = a1*w2 - a3;
b4 = a4*w0 + a6;   b6 = a4*w0 - a6;
b5 = a5*w2 + a7;   b7 = a5*w2 - a7;
