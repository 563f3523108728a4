#include <stddef.h>
typedef long clock_t;
typedef long time_t;
// `clock` counts cycles, and a cycle is taken for a microsecond.
#define CLOCKS_PER_SEC 1000000L
