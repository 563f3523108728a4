// Rescanning, empty arguments, pasting and conditions.
#include <stdio.h>

#define TEXT(...) #__VA_ARGS__
#define SHOW(...) puts(TEXT(__VA_ARGS__))
#define JOIN(a, b, c) a ## b ## c
#define self self + 1
#define outer(x) x * inner
#define inner(x) outer(x)
#define EMPTY
#define CALL(f, ...) f(0 __VA_OPT__(,) __VA_ARGS__ + 1)
#define LATER(f) f EMPTY (1)
#define ONE(x) [x]
#define HAS defined(ONE) && !defined NONE
#define SPLIT_\
NAME 4\
2

int main(void)
{
    SHOW(JOIN(1, 2, 3) JOIN(, 4, 5) JOIN(6, , 7) JOIN(, , 8) JOIN(<, <, =));
    SHOW(self outer(2)(9) ONE(ONE(self)) ONE);
    SHOW(CALL(f) CALL(g, 1, (2, 3)) LATER(ONE) SPLIT_NAME);
    puts(TEXT( a  "b\n"   '\''/* gap */c ));
#if HAS && -1 > 0u && (2 || 1 / 0) && 0x100000000 >> 32 == 1 && 'a' == 97 && (0 ? 1 / 0 : UNKNOWN) == 0
    puts("taken");
#elif 1 / 0
    it isn't read
#else
#error not reached
#endif
#line 100 "other.c"
    printf("%d %s %d\n", __LINE__, __FILE__, (int)sizeof(L"a\u00e9" "b"));
    return 0;
}
