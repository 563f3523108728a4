/* Counts the words of a text. The array cannot call printf, but that path is rare. */
#include <stdio.h>
#define N 4000

char text[N];

int count_words(void) {
    int words = 0, inside = 0;
    for (int i = 0; i < N; i++) {
        int c = text[i];
        if (c < ' ')
            printf("control character at %d\n", i);
        int letter = c > ' ';
        if (letter && !inside)
            words++;
        inside = letter;
    }
    return words;
}

int main(void) {
    unsigned seed = 1;
    for (int i = 0; i < N; i++) {
        seed = seed * 1664525 + 1013904223;
        text[i] = seed >> 29 ? 'a' + (seed >> 20 & 15) : ' ';
    }
    text[1234] = '\t';
    printf("%d words\n", count_words());
}
