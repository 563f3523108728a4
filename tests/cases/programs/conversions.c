// Conversions at the edges of each type, both folded and at run time.
#include <stdio.h>

#define BOTH(from, value, to, format) do { volatile from v = value; printf(format " " format "\n", (to)v, (to)(from)(value)); } while (0)
#define KIND(x) _Generic((x), int: "int", unsigned: "unsigned", long: "long", unsigned long: "unsigned long", \
    long long: "long long", float: "float", double: "double", char *: "string", default: "other")

int main(void)
{
    BOTH(unsigned, 4000000000u, double, "%.1f");
    BOTH(unsigned, 4294967167u, float, "%.1f");
    BOTH(unsigned long long, 0x8000008000000001ull, float, "%.1f");
    BOTH(unsigned long long, -1ull, double, "%.1f");
    BOTH(double, 1.5e19, unsigned long long, "%llu");
    BOTH(float, 3e9f, unsigned, "%u");
    BOTH(double, -2.9, int, "%d");
    BOTH(double, 200.7, unsigned char, "%d");
    BOTH(double, 0.1, _Bool, "%d");
    BOTH(long long, 1ll << 32, _Bool, "%d");
    BOTH(signed char, -1, unsigned short, "%d");
    BOTH(unsigned char, 200, signed char, "%d");
    BOTH(int, -1, unsigned long long, "%llu");
    BOTH(unsigned, -1, long long, "%lld");
    BOTH(double, 0x1.000001p0, float, "%.9g");
    char c = 100;
    unsigned short s = 1;
    _Bool b = 0;
    int i = 7;
    c += 100, s -= 2, b += 2, i *= 0.5, i <<= 1ll;
    printf("%d %d %d %d %d %d %g\n", c, s, b, i, -1 < 1u, -1L < 1u, -0.0 * i);
    printf("%s %s %s %s %s\n", KIND(2147483648), KIND(0x80000000), KIND(1L + 1u), KIND(c + s), KIND('a'));
    printf("%s %s %s %s %s\n", KIND(1 ? 1 : 1.f), KIND("x"), KIND(sizeof c), KIND(c), KIND(0b11 << 1ll));
    return 0;
}
