/* What a run of symbols would cost in each
   of six codes, as a compressor asks. */
int cheapest(unsigned char symbols[200],
             unsigned char bits[6][256])
{
    int c0 = 0, c1 = 0, c2 = 0;
    int c3 = 0, c4 = 0, c5 = 0;
    for (int i = 0; i < 200; i++) {
        int s = symbols[i];
        c0 += bits[0][s];
        c1 += bits[1][s];
        c2 += bits[2][s];
        c3 += bits[3][s];
        c4 += bits[4][s];
        c5 += bits[5][s];
    }
    int best = c0 < c1 ? c0 : c1;
    if (c2 < best) best = c2;
    if (c3 < best) best = c3;
    if (c4 < best) best = c4;
    if (c5 < best) best = c5;
    return best;
}
