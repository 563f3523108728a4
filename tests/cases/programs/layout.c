// Bit-fields, packed structures and alignment, read back as bytes.
#include <stdio.h>
#include <string.h>

struct flags { unsigned a : 3; int b : 5; _Bool c : 1; unsigned : 0; unsigned long long d : 40; char e : 4; short f; };
struct __attribute__((packed)) wire { char kind; int length; short parts[3]; double scale; unsigned bits : 12; };
#pragma pack(push, 2)
struct tight { char c; long long wide; float f; };
#pragma pack(pop)
struct roomy { char c; _Alignas(8) int i; enum { LOW, HIGH = 3 } level : 2; };

static void dump(const void *object, unsigned size)
{
    for (unsigned i = 0; i < size; i++) printf("%02x", ((const unsigned char *)object)[i]);
    printf(" (%u)\n", size);
}

int main(void)
{
    static struct flags f = {5, -3, 1, 0x1234567890, -2, 7};
    static struct wire w[2] = {{1, 2, {3, 4, 5}, 0.5, 0xabc}};
    static struct tight t;
    struct roomy r = {.level = HIGH};
    dump(&f, sizeof f);
    printf("%d %d %d %d\n", f.a - 6 < 0, f.b = 17, f.e, (int)(f.d >> 8));
    f.a += 7, f.c = 4, f.d--;
    dump(&f, sizeof f);
    w[1] = w[0];
    for (int i = 0; i < 3; i++) w[1].parts[i] -= 9;
    w[1].length <<= 20, w[1].scale *= 3, w[1].bits++;
    dump(w, sizeof w);
    t.wide = -2, t.f = 1.5f;
    dump(&t, sizeof t);
    printf("%d %g %lld %u %d\n", w[1].parts[2], w[1].scale, t.wide * 3, (unsigned)sizeof r, r.level);
    return 0;
}
