#include <stdio.h>

int main(void) {
    int count, sum = 0;
    scanf("%d", &count);
    for (int i = 0; i < count;) {
        int number;
        scanf("%d", &number);
        sum += number * number;
    }
    printf("%d\n", sum);
}
