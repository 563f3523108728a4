#include <stdio.h>
#include <stdlib.h>

struct node { int value; struct node *next; };

int total(struct node *list)
{
    int sum = 0;
    for (; list; list = list->next)
        sum += list->value;
    return sum;
}

int main(void)
{
    struct node *list = NULL;
    for (int i = 1; i <= 100; i++) {
        struct node *first = malloc(sizeof *first);
        first->value = i;
        first->next = list;
        list = first;
    }
    printf("%d\n", total(list));
    return 0;
}
