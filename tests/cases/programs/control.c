// Jumps into loops, sparse switches, arrays made in loops, old-style calls and GNU expressions.
#include <stdarg.h>
#include <stdio.h>

#define MAX(a, b) ({ __typeof__(a) x_ = (a), y_ = (b); x_ > y_ ? x_ : y_; })
#define SAY(format, ...) printf(format "\n", ##__VA_ARGS__)

struct pair { double first; char second; };

static double old(a, b, c) float a; char b; int *c; { return a * b + *c; }
static struct pair flip(struct pair p) { return (struct pair){p.second, p.first}; }
static int twice(int x) { return 2 * x; }
static int (*pick(int which))(int) { return which ? twice : 0; }

static double add_pairs(int count, ...)
{
    va_list list, copy;
    va_start(list, count);
    va_copy(copy, list);
    double sum = va_arg(copy, struct pair).second;
    while (count--) sum += va_arg(list, struct pair).first;
    va_end(list);
    return sum;
}

static int classify(long long x)
{
    switch (x) {
    case -5000000000: return 1;
    case -1: case 0: case 1: case 2: case 4: return 2;
    default: x = 0;
    case 'a' ... 'z': return 3 + !x;
    case 1000: case 100000: case 1ll << 40: return 5;
    }
}

static int duff(int n)
{
    int rounds = (n + 3) / 4, total = 0;
    switch (n % 4) {
    case 0: do { total += 1;
    case 3: total += 10;
    case 2: total += 100;
    case 1: total += 1000;
            } while (--rounds > 0);
    }
    return total;
}

int main(void)
{
    int one = 1, total = 0;
    long long probes[] = {-5000000000, -2, -1, 3, 4, 'q', 1000, 1ll << 40, (1ll << 32) + 1};
    for (int i = 0; i < 9; i++) printf("%d", classify(probes[i]));
    SAY("");
    SAY("%d %d %g %d", duff(6), duff(8), old(1.5, 3, &one), MAX(MAX(one, 3), 2));
    struct pair p = {65, 7};
    p = flip(p);
    SAY("%g %c %g %d", p.first, p.second, add_pairs(2, p, one ? flip(p) : p), (*pick(1))(21));
    for (int i = 0; i < 300; i++) {
        int outer[2000 + i];
        outer[1999] = i;
        if (i % 2) continue;
        char inner[i + 1][50];
        inner[i][49] = 1;
        total += outer[1999] + inner[i][49];
    }
    int k = 3;
    total += (k++ ?: 100) + (k - 4 ?: 20);
    k--;
    goto middle;
    while (k < 6) {
        total += 100;
    middle:
        k++;
    }
    SAY("%d %s", total, __func__);
    return 0;
}
