for (i = 0; i < n; i++)
    count[pixel[i] & 255]++;
