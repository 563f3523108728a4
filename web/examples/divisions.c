/* A tile divides one pair at a time. */
int ratios(int a, int b, int c, int d,
           int total)
{
    int first = total / (a | 1);
    int second = total / (b | 1);
    int third = total / (c | 1);
    int fourth = total / (d | 1);
    return first + second + third + fourth;
}
