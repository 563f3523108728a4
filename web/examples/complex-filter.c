/* A complex filter with two taps, a and b. */
void filter(float re[64], float im[64],
            float ar, float ai,
            float br, float bi)
{
    float dr = 0, di = 0;
    for (int n = 0; n < 64; n++) {
        float xr = re[n];
        float xi = im[n];
        re[n] = xr * ar - xi * ai + dr;
        im[n] = xr * ai + xi * ar + di;
        dr = xr * br - xi * bi;
        di = xr * bi + xi * br;
    }
}
