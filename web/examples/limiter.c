/* Two gains, each clipped to [-1, 1]. */
void limit(float left[64], float right[64],
           float a, float b)
{
    for (int n = 0; n < 64; n++) {
        float l = left[n] * a + right[n] * b;
        float r = right[n] * a - left[n] * b;
        if (l > 1) l = 1;
        if (l < -1) l = -1;
        if (r > 1) r = 1;
        if (r < -1) r = -1;
        left[n] = l;
        right[n] = r;
        a += 0.01f;
    }
}
