#include <stdio.h>

int average(int *marks, int count)
{
    int sum = 0;
    for (int i = 0; i < count; i++)
        sum += marks[i];
    return sum / count;
}

int main(void)
{
    int marks[8], count = 0;
    while (count < 8 && scanf("%d", &marks[count]) == 1)
        count++;
    printf("%d\n", average(marks, count));
    return 0;
}
