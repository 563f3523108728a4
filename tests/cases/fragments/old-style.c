power(base, n)
int base, n;
{
    int p;
    for (p = 1; n > 0; --n) p = p * base % 1000;
    return p;
}
