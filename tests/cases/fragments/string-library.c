length = strlen(word);
for (i = 0; i < length; i++)
    if (word[i] == 'a') vowels++;
    else word[i] = toupper(word[i]);
