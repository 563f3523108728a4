// Sharpens the picture, blends the result back, and takes its histogram and a checksum.
static void stage_NUMBER(void) {
    doloop (int y = 1; y < HIGH - 1; y++)
        doloop (int x = 1; x < WIDE - 1; x++) {
            int around = picture[y - 1][x] + picture[y + 1][x] + picture[y][x - 1] + picture[y][x + 1];
            int sharp = (picture[y][x] * (8 + NUMBER % 5) - around) >> 2;
            work[y][x] = sharp < 0 ? 0 : sharp > 255 ? 255 : sharp;
        }
    doloop (int y = 0; y < HIGH; y++)
        doloop (int x = 0; x < WIDE; x++)
            picture[y][x] = (picture[y][x] * 3 + (work[y][x] ^ NUMBER) + 2) >> 2;
    for (int y = NUMBER % 4; y < HIGH; y += 4)
        for (int x = 0; x < WIDE; x++)
            levels[picture[y][x] >> 3]++;
    unsigned low = check & 0xffff, high = check >> 16;
    for (int level = 0; level < 32; level++) {
        low = (low + levels[level] * NUMBER) % 65521;
        high = (high + low) % 65521;
    }
    check = high << 16 | low;
}

