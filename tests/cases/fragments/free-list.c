struct node { int value; struct node *next; };

int drain(struct node *head) {
    int total = 0;
    while (head) {
        struct node *next = head->next;
        total += head->value;
        free(head);
        head = next;
    }
    return total;
}
