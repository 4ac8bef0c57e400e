// Stands in for the C library's allocator. As on ESP-IDF, blocks are aligned to 4 and no more.
#include "heap.h"

#include "board.h"

// Each block has a power of two of words, and the word before it says which.
static _Alignas(8) uint32_t heap[1 << 18];
static uint32_t *vacant[32];
static size_t used;
volatile size_t blocks_made, blocks_freed;

// A real allocator may wait for another task, so it must never be called with interrupts masked.
static void enter(void) { CHECK(mask_interrupts() == 0); }

void *malloc(size_t size) {
  if (size > sizeof heap) return NULL;
  uint32_t order = 1;
  while (sizeof *heap << order < size + sizeof *heap) order++;
  enter();
  uint32_t *block = vacant[order];
  if (block) {
    vacant[order] = (uint32_t *)*block;
  } else if (used + (1u << order) <= sizeof heap / sizeof *heap) {
    heap[used] = order;
    block = heap + used + 1;
    used += 1u << order;
  }
  blocks_made += block != NULL;
  restore_interrupts(0);
  return block;
}

void *calloc(size_t count, size_t size) {
  volatile char *block = size && count > SIZE_MAX / size ? NULL : malloc(count * size);
  for (size_t at = 0; block && at < count * size; at++) block[at] = 0;
  return (void *)block;
}

void free(void *start) {
  uint32_t *block = start;
  if (!block) return;
  enter();
  *block = (uint32_t)vacant[block[-1]];
  vacant[block[-1]] = block;
  blocks_freed++;
  restore_interrupts(0);
}
