typedef struct { float re, im; } complex_t;

complex_t multiply(complex_t a, complex_t b)
{
    complex_t c = { a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re };
    return c;
}
