// Designators, elided braces, strings, unions, flexible arrays and addresses in initialisers.
#include <stddef.h>
#include <stdio.h>

struct point { int x, y; };
struct shape { char name[4]; struct point corners[2]; union { float f; unsigned u; }; short tail; };
struct packet { int size; unsigned char bytes[]; };

struct shape flat[] = {"abc", 1, 2, 3, 4, 0.5f, 6, {"wxyz", {[1].y = 9}, .u = 7, 8}, [3].corners[0] = {5}};
int sparse[] = {[4] = 1, 2, [1 ... 2] = 7, [4] = 3};
int grid[2][3] = {1, 2, 3, {4}};
struct packet packet = {3, {10, 20, 30}};
int *inside = &grid[1][0] + 1, *listed = (int[]){11, 12};
const char *words[] = {"zero", "one" + 1, &"three"[2]};
struct ring { struct ring *next; int *value; } ring = {&ring, &sparse[5]};
struct point again[2] = {[0] = {1, 2}, [0] = {.y = 5}, [1].x = 3, [1].y = 4};
char where[offsetof(struct shape, corners[1].y) + 1];

static int sum(const int *values, int count)
{
    int total = 0;
    while (count--) total = total * 3 + *values++;
    return total;
}

int main(void)
{
    for (unsigned i = 0; i < sizeof flat / sizeof *flat; i++)
        printf("%.4s %d %d %d %x %d\n", flat[i].name, flat[i].corners[0].x, flat[i].corners[1].x,
               flat[i].corners[1].y, flat[i].u, flat[i].tail);
    printf("%d %d %d %d\n", sum(sparse, 6), sum(grid[0], 6), packet.bytes[2], (int)sizeof where);
    printf("%d %d %s %s %d %d %d\n", inside[-1], listed[1], words[1], words[2], *ring.next->value, again[0].x, again[0].y);
    for (int round = 0; round < 2; round++) {
        int large[100] = {[50] = round + 1}, table[70] = {[0 ... 69] = 2};
        const short fixed[] = {4, 5}, long_fixed[70] = {[0 ... 68] = 6};
        printf("%d %d ", fixed[round], long_fixed[68 + round]);
        char text[40] = "short";
        struct point start = {.y = 3};
        struct shape local = {.corners = {start, {round}}, .name = {"hi"}};
        printf("%d %d %d %d %s %d\n", large[49] + large[50] + large[99], table[69], text[30], start.x, local.name, local.corners[0].y);
        large[49] = large[99] = table[69] = text[30] = start.x = 99;
        start = (struct point){start.y, start.x};
        printf("%d %d %d\n", start.x, start.y, sum((int[]){round, 2, 3}, 3));
    }
    return 0;
}
