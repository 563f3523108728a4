int determinant(int a, int b, int c,
                int d, int e, int f,
                int g, int h, int i)
{
    int first = a * (e*i - f*h);
    int second = b * (d*i - f*g);
    int third = c * (d*h - e*g);
    return first - second + third;
}
