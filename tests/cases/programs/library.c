// The C library: numbers from text, sorting, the heap, random numbers and exact maths.
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct entry { int key; char name; };
static int by_key(const void *a, const void *b) { return ((const struct entry *)a)->key - ((const struct entry *)b)->key; }
static void goodbye(void) { puts("goodbye"); }

int main(void)
{
    atexit(goodbye);
    char *end, text[64] = ",one,,two three,";
    const char *numbers[] = {" -42x", "0x1F", "017", "99999999999", "-2147483648", "+", "0x"};
    for (int i = 0; i < 7; i++) {
        errno = 0;
        long value = strtol(numbers[i], &end, 0);
        printf("%ld[%s]%d ", value, end, errno == ERANGE);
    }
    double read = strtod("2.5e2e", &end);
    printf("\n%g[%s] %" PRIu64 " %lu\n", read, end, (uint64_t)strtoull("zz", 0, 36), strtoul("-1", 0, 10));
    for (char *word = strtok(text, ", "); word; word = strtok(NULL, ", ")) printf("<%s>", word);
    memmove(strcpy(text, "abcdefgh") + 2, text, 5);
    printf(" %s %s %s %d\n", text, strrchr(text, 'b'), strstr(text, "cd"), !!ispunct('_'));

    int first = rand();
    srand(42);
    struct entry entries[9];
    for (int i = 0; i < 9; i++) entries[i] = (struct entry){rand() % 4, 'a' + i};
    qsort(entries, 9, sizeof *entries, by_key);
    for (int i = 0; i < 9; i++) printf("%d%c ", entries[i].key, entries[i].name);
    printf("%d %d %d\n", first, div(-7, 2).rem, !bsearch(&(struct entry){9}, entries, 9, sizeof *entries, by_key));

    int *grown = NULL, sum = 0;
    for (int i = 0; i < 300; i++) (grown = realloc(grown, (i + 1) * sizeof *grown))[i] = i;
    for (int i = 0; i < 300; i++) sum += grown[i];
    free(grown);
    int *cleared = calloc(300, sizeof *cleared);
    printf("%d %d\n", sum, cleared[299]);

    static volatile double samples[] = {2.5, -2.5, 0.49999999999999994, -0.3, 1e18, 1e-310};
    for (int i = 0; i < 6; i++) {
        int exponent;
        double x = samples[i], fraction = frexp(x, &exponent);
        printf("%g %g %g %g %.17g %g %g %d %g\n", floor(x), ceil(x), round(x), rint(x), fmod(x, 0.7), remainder(x, 2),
               fraction, exponent, ldexp(x, -1030));
    }
    for (int i = 0; i < 4; i++) {
        double x = samples[i] / 3, y = rand() / 7.0;
        printf("%a %a %a %a\n", fma(x, y, -x * y), fma(x, y, 0.1), fmaf(x, y, 0.1f), nextafter(x, 0));
    }
    double (*root)(double) = sqrt;
    int (*say)(const char *, ...) = printf;
    say("%g %d %d\n", root(2), !!isnan(NAN), isinf(-HUGE_VAL) != 0);
    return 0;
}
