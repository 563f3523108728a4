#include <stdio.h>

int escape(float cr, float ci)
{
    float r = 0, i = 0;
    int n = 0;
    while (n < 36 && r*r + i*i < 4) {
        float next = r*r - i*i + cr;
        i = 2*r*i + ci;
        r = next;
        n++;
    }
    return n;
}

int main(void)
{
    for (int y = -5; y <= 5; y++) {
        for (int x = -28; x <= 10; x++) {
            int n = escape(x / 14.0f, y / 5.0f);
            putchar(" .:-=+*%#@"[n / 4]);
        }
        putchar('\n');
    }
    return 0;
}
