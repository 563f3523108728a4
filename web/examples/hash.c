#define ROTATE(x, n) ((x) << (n) | (x) >> (32 - (n)))

unsigned mix(unsigned words[64])
{
    unsigned a = 1, b = 2, c = 3, d = 4;
    for (int i = 0; i < 64; i++) {
        unsigned w = words[i];
        unsigned na = ROTATE(a + w, 7) * 2654435761u;
        unsigned nb = ROTATE(b ^ w, 11) * 2246822519u;
        unsigned nc = ROTATE(c - w, 13) * 3266489917u;
        unsigned nd = ROTATE(d + w, 17) * 668265263u;
        a = na ^ b;
        b = nb + c;
        c = nc ^ d;
        d = nd;
    }
    return a ^ b ^ c ^ d;
}
