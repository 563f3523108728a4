double integrate(double (*f)(double), double a, double b, int n)
{
    double h = (b - a) / n, sum = 0;
    for (int i = 0; i < n; i++) sum += f(a + i * h);
    return sum * h;
}
