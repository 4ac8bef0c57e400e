// What heap.c counts.
#include <stddef.h>

extern volatile size_t blocks_made, blocks_freed;
