void copy(int from[64], int to[64])
{
    for (int i = 0; i < 64; i++)
        to[i] = from[i];
}
