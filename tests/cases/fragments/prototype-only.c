double weight(int, double);

double total(double v[], int n)
{
    double sum = 0;
    for (int i = 0; i < n; i++) sum += weight(i, v[i]);
    return sum;
}
