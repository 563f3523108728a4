total = 0;
for (p = head; p != NULL; p = p->next)
    total += p->value;
