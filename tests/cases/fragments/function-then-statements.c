#define SQUARE(x) ((x) * (x))
float norm(float x, float y) { return sqrtf(SQUARE(x) + SQUARE(y)); }

length = norm(p.x, p.y);
printf("%f %d\n", length, k);
