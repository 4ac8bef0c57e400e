// The library with no heap: the main loop and an interrupt handler share an interner in a static.
#include <shapetrie.h>

#include "board.h"

enum { CAPACITY = 16, MAX_RANK = 2, LENGTHS = 40 };

static uint64_t arena[ST_ARENA_BYTES(CAPACITY, MAX_RANK) / sizeof(uint64_t)];
static st_interner shapes;
static volatile uint32_t ticks, releases;

// Interns a matrix. Unless it is evicted at once, its handle gives the same dims back.
static void intern_matrix(int64_t rows) {
  int64_t words[ST_WORDS(MAX_RANK)];
  st_shape shape;
  CHECK(st_shape_dense(ST_INT8, ST_ROW_MAJOR, (int64_t[]){rows, 10}, 2, words, ST_WORDS(2)) == ST_OK);
  st_status status = st_try_intern(shapes, words, &shape);
  if (status == ST_BUSY) return;
  CHECK(status == ST_OK);
  words[1] = 0;
  status = st_resolve(shapes, shape, words, ST_WORDS(MAX_RANK));
  CHECK(status == ST_STALE_HANDLE || (status == ST_OK && words[1] == rows));
}

void on_tick(void) { intern_matrix(++ticks % LENGTHS + 1); }

static void release(void *context) { releases += context == arena; }

int main(void) {
  const st_memory memory = {arena, sizeof arena, release, arena};
  const st_config config = {.capacity = CAPACITY, .max_rank = MAX_RANK};
  CHECK(st_interner_create_in(&memory, &config, &shapes) == ST_OK);

  // The shape of an npy image in flash stays resident through all that follows.
  static const char image[] = "\x93NUMPY\1\0\x3a\0{'descr': '|u1', 'fortran_order': False, 'shape': (3,), }\n\7\10\11";
  st_npy_header header;
  const void *values;
  st_phase boot;
  st_shape resident;
  CHECK(st_npy_parse_header(image, sizeof image - 1, &header) == ST_OK);
  CHECK(st_npy_data(image, sizeof image - 1, &values) == ST_OK && ((const uint8_t *)values)[2] == 9);
  CHECK(st_phase_open(shapes, "boot", &boot) == ST_OK);
  CHECK(st_try_intern_in(shapes, boot, header.words, &resident) == ST_OK);

  st_generator generator;
  int32_t draw;
  CHECK(st_generator_seeded(ST_LIBND4J, 119, &generator) == ST_OK);
  CHECK(st_random_int32(&generator, &draw) == ST_OK && draw == 818704318);

  start_ticks(100003);
  while (ticks < 1000) {
    CHECK(st_random_int32(&generator, &draw) == ST_OK);
    intern_matrix(draw % LENGTHS + 1);
  }
  stop_ticks();

  st_stats stats;
  const int64_t *words;
  CHECK(st_interner_stats(shapes, &stats) == ST_OK && stats.evictions > 100 * CAPACITY);
  CHECK(st_resident_words(shapes, resident, &words) == ST_OK && words[0] == 1 && words[1] == 3);
  CHECK(st_interner_audit(shapes) == ST_OK);

  CHECK(st_touch(shapes, boot) == ST_WRONG_KIND && st_touch(0, resident) == ST_NULL_HANDLE);
  CHECK(st_destroy(shapes) == ST_OK && releases == 1);
  CHECK(st_destroy(shapes) == ST_STALE_HANDLE && st_touch(shapes, resident) == ST_STALE_HANDLE);
  print("no_heap passed\n");
  return 0;
}
