/* Static initialisers that read a string or a constant, which gcc allows. */
#include <stdio.h>

static const short table[] = {3, -4, 5};
static const struct { char tag; double weight; } entry = {'e', 2.5};

char second = "abc"[1], first = "xyz"[0], end = "ab"[2];
int sum = "\xff"[0] + table[1] * 2, tag = entry.tag;
double weight = entry.weight;
const char *tail = &"abc"[1];

int main(void) {
    static int wide = "pq"[1];
    printf("%c %c %d %d %c %g %s %c\n", second, first, end, sum, tag, weight, tail, wide);
}
