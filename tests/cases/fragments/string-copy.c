void copy(char *s, const char *t)
{
    while ((*s++ = *t++) != '\0')
        ;
}
