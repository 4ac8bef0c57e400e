// Maps: a value for each shape.
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>

#include "../check.h"

#define VECTOR(length) ((int64_t[]){1, length, 1, 8192, 1, 'c'})
#define VALUE(name) &name, sizeof name

typedef struct {
  int32_t tiles, rest;
} tiling;

static const st_value_type tilings = {sizeof(tiling), alignof(tiling), NULL, NULL};
static const st_config four = {.capacity = 4, .max_rank = 1};

static st_status tile(void *made, const int64_t *shape, void *value) {
  CHECK(memcmp(value, &(tiling){0}, sizeof(tiling)) == 0);
  if (shape[1] == 13) return ST_BAD_ARGUMENTS;
  *(tiling *)value = (tiling){(int32_t)shape[1] / 8, (int32_t)shape[1] % 8};
  ++*(int *)made;
  return ST_OK;
}

static void sizes(void) {
  size_t capacities[] = {1, 2, 7, 32, 33, 512, 513, 1001, 4097}, bytes;
  for (size_t place = 0; place < COUNT(capacities); place++) {
    const size_t capacity = capacities[place];
    for (size_t align = 1; align <= 256; align *= 2) {
      for (size_t size = align; size <= 3 * align; size += align) {
        const st_config config = {.capacity = capacity, .max_rank = size % 5};
        OK(st_map_bytes(&config, &(st_value_type){.size = size, .align = align}, &bytes));
        CHECK(bytes == ST_MAP_BYTES(capacity, size % 5, size, align));
      }
    }
  }
  const size_t bad[][2] = {{0, 1}, {4, 0}, {6, 3}, {4, 8}, {SIZE_MAX, 1}};
  for (size_t place = 0; place < COUNT(bad); place++) {
    const st_value_type type = {.size = bad[place][0], .align = bad[place][1]};
    FAILS(ST_BAD_PARAMS, st_map_bytes(&four, &type, &bytes));
  }
}

static void in_a_static(void) {
  static uint64_t arena[ST_MAP_BYTES(4, 1, sizeof(tiling), alignof(tiling)) / 8];
  const st_memory memory = {.data = arena, .size = sizeof arena};
  st_interner map, peer;
  FAILS(ST_TOO_SMALL, st_map_create_in(&(st_memory){.data = arena, .size = sizeof arena - 8}, &four, &tilings, &map));
  OK(st_map_create_in(&memory, &four, &tilings, &map));
  FAILS(ST_BAD_INPUT, st_interner_attach(&memory, &peer));
  FAILS(ST_BAD_INPUT, st_map_attach(&memory, &(st_value_type){.size = 4, .align = 4}, &peer));
  OK(st_map_attach(&memory, &tilings, &peer));

  int made = 0;
  tiling value;
  st_shape shape, again;
  OK(st_get_or_insert(map, VECTOR(20), tile, &made, VALUE(value), &shape));
  CHECK(made == 1 && value.tiles == 2 && value.rest == 4);
  value.tiles = 0;
  OK(st_get_or_insert_dims(peer, ST_FLOAT32, INTS(20), tile, &made, VALUE(value), &again));
  CHECK(made == 1 && value.tiles == 2 && again == shape);
  CHECK(st_get_or_insert_dims(map, ST_FLOAT32, INTS(9), tile, &made, VALUE(value), NULL) == ST_OK);
  CHECK(made == 2 && value.tiles == 1);
  OK(st_value_copy(peer, shape, VALUE(value)));
  CHECK(value.tiles == 2);

  // No failure makes a value, or writes one.
  FAILS(ST_BAD_LENGTH, st_get_or_insert(map, VECTOR(5), tile, &made, &value, 4, NULL));
  FAILS(ST_BAD_LENGTH, st_value_copy(map, shape, text, sizeof text));
  FAILS(ST_BAD_SHAPE, st_get_or_insert(map, VECTOR(-1), tile, &made, VALUE(value), NULL));
  FAILS(ST_BAD_RANK, st_get_or_insert_dims(map, ST_INT8, INTS(1, 1), tile, &made, VALUE(value), NULL));
  FAILS(ST_WRONG_KIND, st_get_or_insert(small_interner(), VECTOR(5), tile, &made, VALUE(value), NULL));
  FAILS(ST_BAD_ARGUMENTS, st_get_or_insert(map, VECTOR(13), tile, &made, VALUE(value), NULL));
  OK(st_lookup(map, VECTOR(13), &again));
  FAILS(ST_NOT_FOUND, st_value_copy(map, again, VALUE(value)));
  CHECK(made == 2 && value.tiles == 2);

  const void *resident;
  FAILS(ST_RESIDENCY, st_resident_value(map, shape, &resident));
  OK(st_shape_hold(map, shape, 0, NULL));
  OK(st_resident_value(map, shape, &resident));

  // A shape that is only interned does not inherit the value of the slot that it takes.
  for (int length = 100; length < 200; length++) {
    CHECK(st_get_or_insert(map, VECTOR(length), tile, &made, VALUE(value), NULL) == ST_OK);
    CHECK(st_try_intern(peer, VECTOR(length + 100), &again) == ST_OK);
    FAILS(ST_NOT_FOUND, st_value_copy(map, again, VALUE(value)));
  }
  OK(st_interner_repair(map));
  CHECK(memcmp(resident, &(tiling){2, 4}, sizeof(tiling)) == 0);
  OK(st_shape_release(peer, shape));
  OK(st_evict(map, shape));
  FAILS(ST_STALE_HANDLE, st_value_copy(map, shape, VALUE(value)));
  OK(st_interner_audit(map));
}

// These values own a block, so that a memory checker sees one that is dropped early, twice or never.
static atomic_int alive;
static st_interner owners;

static st_status own(void *unused, const int64_t *shape, void *value) {
  int64_t *block = *(int64_t **)value = malloc(sizeof *block);
  (void)unused, CHECK(block);
  *block = shape[1];
  alive++;
  return ST_OK;
}

static void disown(void *count, void *value) {
  free(*(int64_t **)value);
  --*(atomic_int *)count;
}

static const st_value_type blocks = {sizeof(int64_t *), alignof(int64_t *), disown, &alive};

static void expect(void *length, st_shape shape, const void *value) {
  CHECK(shape && **(int64_t *const *)value == *(int64_t *)length);
}

static void evict_under_reader(void *length, st_shape shape, const void *value) {
  CHECK(st_evict(owners, shape) == ST_OK && alive == 1);
  expect(length, shape, value);
}

static void destroy_under_reader(void *length, st_shape shape, const void *value) {
  CHECK(st_destroy(owners) == ST_OK && alive == 1 && open_loans == 1);
  expect(length, shape, value);
}

// Makes the same shape's value first, as an interrupt handler might, and so this one loses.
static st_status lose(void *length, const int64_t *shape, void *value) {
  CHECK(st_get_or_insert_in_place(owners, shape, own, expect, length) == ST_OK);
  return own(NULL, VECTOR(-1), value);
}

static void dropping(void) {
  st_memory arena = lend(NULL, ST_MAP_BYTES(4, 1, sizeof(int64_t *), alignof(int64_t *)));
  const st_memory same = {.data = arena.data, .size = arena.size};
  st_interner peer;
  st_shape shape;
  int64_t length = 7;
  OK(st_map_create_in(&arena, &four, &blocks, &owners));
  FAILS(ST_BAD_PARAMS, st_map_attach(&same, &blocks, &peer));
  FAILS(ST_BAD_INPUT, st_map_attach(&same, &(st_value_type){.size = blocks.size, .align = blocks.align}, &peer));

  OK(st_get_or_insert_in_place(owners, VECTOR(length), lose, expect, &length));
  OK(st_lookup(owners, VECTOR(length), &shape));
  OK(st_value_read(owners, shape, expect, &length));
  CHECK(st_value_read(owners, shape, evict_under_reader, &length) == ST_OK && alive == 0);
  CHECK(st_get_or_insert_in_place(owners, VECTOR(length), own, destroy_under_reader, &length) == ST_OK);
  CHECK(alive == 0 && open_loans == 0);
}

static void *churn(void *unused) {
  for (int64_t turn = 0; turn < 500; turn++) {
    int64_t length = turn * turn % 11 + 1;
    CHECK(st_get_or_insert_in_place(owners, VECTOR(length), own, expect, &length) == ST_OK);
  }
  return unused;
}

static st_status check_alignment(void *unused, const int64_t *shape, void *value) {
  (void)unused, (void)shape;
  return (uintptr_t)value % 256 ? ST_BAD_PARAMS : ST_OK;
}

static void on_the_heap(void) {
  pthread_t threads[4];
  OK(st_map_create(&four, &blocks, &owners));
  for (size_t place = 0; place < COUNT(threads); place++) CHECK(pthread_create(&threads[place], NULL, churn, NULL) == 0);
  for (size_t place = 0; place < COUNT(threads); place++) CHECK(pthread_join(threads[place], NULL) == 0);
  CHECK(alive == 4);
  OK(st_destroy(owners));
  CHECK(alive == 0);

  st_interner map;
  OK(st_map_create(&four, &(st_value_type){.size = 256, .align = 256}, &map));
  CHECK(st_get_or_insert(map, VECTOR(1), check_alignment, NULL, text, 256, NULL) == ST_OK);
}

void test_values(void) { sizes(), in_a_static(), dropping(), on_the_heap(); }
