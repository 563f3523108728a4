/* Counters that step over the end of their type, and bounds that have wrapped. */
#include <stdio.h>

volatile unsigned zero;
unsigned a[3000];

static unsigned stepping_over(unsigned first, unsigned bound) {
    unsigned sum = 0;
    for (unsigned i = first; i < bound; i += 0x01234567) sum = sum * 3 + i;
    return sum;
}

static unsigned filling(unsigned first, unsigned bound) {
    unsigned k = 0;
    for (unsigned i = first; i <= bound; i += 0x00234567) a[k++] += i * i / 7;
    return k;
}

static unsigned once(int first, int bound) {
    unsigned k = 0;
    do a[k++] += first * 5u / 7; while (++first < bound);
    return k;
}

static unsigned ahead(int first) {
    unsigned k = 0;
    int bound = first + 5u;
    do a[k++] += first; while (++first < bound);
    return k;
}

static unsigned by_words(unsigned n) {
    unsigned k = 0;
    for (unsigned i = 0; i < 4 * n; i += 4) a[k++] += i * i / 7;
    return k;
}

static unsigned narrow(unsigned char first, unsigned char last) {
    unsigned k = 0;
    for (unsigned char i = first; i != last; i++) a[k++] += i;
    return k;
}

int main(void) {
    unsigned totals[5] = {0}, digest = 0;
    for (int round = 0; round < 60; round++) {
        int odd = round % 20 == 19;
        totals[0] += stepping_over(zero + round, zero + (odd ? 0xffe00000 : 0x70000000));
        totals[1] += filling(zero + (odd ? 0xf0000000 : 0), zero + (odd ? 0x70000000 : 0x60000000));
        totals[2] += once(zero + (odd ? 0x7fffff00 : 0), zero + (odd ? 0x80000100 : 900));
        totals[2] += ahead(zero + (odd ? 0x7ffffffd : 0));
        totals[3] += by_words(zero + (odd ? 0x40000100 : 900));
        totals[4] += narrow(zero + 200, zero + round);
    }
    for (int i = 0; i < 3000; i++) digest = digest * 31 + a[i];
    printf("%u %u %u %u %u %u\n", totals[0], totals[1], totals[2], totals[3], totals[4], digest);
}
