while (n--)
    *dst++ = *src++ * gain;
