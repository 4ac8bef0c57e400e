// Interners, phases, holds and statistics.
#include "../check.h"

#define VECTOR(length) ((int64_t[]){1, length, 1, 8192, 1, 'c'})

static st_stats stats_of(st_interner interner) {
  st_stats stats;
  OK(st_interner_stats(interner, &stats));
  return stats;
}

static void arena_sizes(void) {
  size_t capacities[] = {1, 2, 7, 31, 32, 33, 100, 511, 512, 513, 1000, 4097, 65536, 1 << 23}, bytes;
  for (size_t place = 0; place < COUNT(capacities); place++) {
    for (size_t rank = 0; rank <= ST_MAX_RANK; rank++) {
      OK(st_config_bytes(&(st_config){.capacity = capacities[place], .max_rank = rank}, &bytes));
      CHECK(bytes == ST_ARENA_BYTES(capacities[place], rank));
    }
  }
  FAILS(ST_BAD_PARAMS, st_config_bytes(&(st_config){0}, &bytes));
}

static void interning(void) {
  st_config config = {.capacity = 4, .max_rank = 1};
  st_memory arena = lend(NULL, ST_ARENA_BYTES(4, 1));
  st_memory same = {.data = arena.data, .size = arena.size};
  st_interner interner, peer;
  st_shape first, again;
  same.size--;
  FAILS(ST_TOO_SMALL, st_interner_create_in(&same, &config, &interner));
  same.size++;
  OK(st_interner_create_in(&arena, &config, &interner));
  OK(st_interner_attach(&same, &peer));
  OK(st_interner_set_deadline(interner, 1));

  FAILS(ST_NOT_FOUND, st_lookup(interner, VECTOR(1), &first));
  OK(st_try_intern(interner, VECTOR(1), &first));
  OK(st_intern(peer, VECTOR(1), &again));
  CHECK(first == again);
  OK(st_lookup(peer, VECTOR(1), &again));
  OK(st_resolve(peer, again, WORDS));
  SAME(words, 1, 1, 1, 8192, 1, 'c');
  OK(st_destroy(peer));
  OK(st_touch(interner, first));
  OK(st_evict(interner, first));
  FAILS(ST_STALE_HANDLE, st_resolve(interner, first, WORDS));
  FAILS(ST_STALE_HANDLE, st_evict(interner, first));

  // Both forms of rank 0 are one shape.
  OK(st_try_intern(interner, ((int64_t[]){0, 8192, 1, 'c'}), &first));
  OK(st_try_intern(interner, ((int64_t[]){0, 0, 1, 8192, 1, 'c'}), &again));
  CHECK(first == again);
  FAILS(ST_BAD_RANK, st_intern(interner, ((int64_t[]){2, 1, 1, 1, 1, 8192, 1, 'c'}), &first));
  FAILS(ST_BAD_SHAPE, st_intern(interner, VECTOR(-1), &first));

  for (int length = 2; length < 10; length++) OK(st_intern(interner, VECTOR(length), &first));
  st_stats stats = stats_of(interner);
  CHECK(stats.entries == 4 && stats.peak_entries == 4 && stats.misses == 10 && stats.evictions == 6);
  CHECK(stats.config.capacity == 4 && stats.config.reserve == 32 && stats.peak_bytes == 4 * 48);
  size_t cleared;
  bool is_done;
  OK(st_interner_clear(interner, &cleared));
  OK(st_interner_reclaim(interner, &is_done));
  stats = stats_of(interner);
  CHECK(cleared == 4 && is_done && stats.bytes == 0 && stats.free_slots == 36);
  OK(st_interner_audit(interner));
}

static void phases(void) {
  st_memory arena = lend(NULL, ST_ARENA_BYTES(2, 1));
  st_interner interner;
  st_phase boot, open[ST_MAX_PHASES];
  st_shape one, two, three;
  const int64_t *resident;
  uint64_t address;
  size_t count;
  OK(st_interner_create_in(&arena, &(st_config){.capacity = 2, .max_rank = 1}, &interner));
  OK(st_phase_open(interner, "boot", &boot));
  OK(st_phase_name(interner, boot, TEXT));
  TEXT_IS("boot");
  OK(st_interner_phases(interner, open, COUNT(open), &count));
  CHECK(count == 1 && open[0] == boot);

  OK(st_try_intern_in(interner, boot, VECTOR(1), &one));
  OK(st_try_intern(interner, VECTOR(2), &two));
  FAILS(ST_RESIDENCY, st_resident_words(interner, two, &resident));
  OK(st_phase_claim(interner, boot, two));
  OK(st_intern_in(interner, boot, VECTOR(2), &three));
  CHECK(two == three && stats_of(interner).residents == 2);
  FAILS(ST_FULL, st_try_intern(interner, VECTOR(3), &three));
  FAILS(ST_RESIDENCY, st_evict(interner, one));

  OK(st_resident_words(interner, two, &resident));
  SAME(resident, 1, 2, 1, 8192, 1, 'c');
  OK(st_resident_device_address(interner, two, 0x1000, &address));
  CHECK(address == 0x1000 + (uint64_t)((const char *)resident - (char *)arena.data));

  OK(st_phase_close(interner, boot));
  FAILS(ST_STALE_HANDLE, st_phase_close(interner, boot));
  FAILS(ST_STALE_HANDLE, st_try_intern_in(interner, boot, VECTOR(1), &one));
  OK(st_try_intern(interner, VECTOR(3), &three));
  for (size_t place = 0; place < COUNT(open); place++) OK(st_phase_open(interner, "", &open[place]));
  FAILS(ST_FULL, st_phase_open(interner, "", &boot));
  for (size_t place = 0; place < COUNT(open); place++) OK(st_phase_close(interner, open[place]));
}

static void from_dims(void) {
  st_interner interner = small_interner();
  st_shape shape, again;
  bool is_stored;
  OK(st_interner_set_key(interner, 12345));
  FAILS(ST_BAD_PARAMS, st_interner_set_key(interner, 12345));
  OK(st_try_insert(interner, VECTOR(3), &shape, &is_stored));
  CHECK(is_stored);
  OK(st_try_insert(interner, VECTOR(3), &again, &is_stored));
  CHECK(!is_stored && again == shape);

  OK(st_try_intern_dims(interner, ST_FLOAT32, INTS(3), &again));
  CHECK(again == shape);
  OK(st_intern_dims(interner, ST_FLOAT32, INTS(3), &again));
  CHECK(again == shape);

  const int64_t dims[][4] = {{2, 3, 4, 5}, {1, 0, 2, 1}, {INT64_C(1) << 33, 1, 2, 1}};
  for (size_t place = 0; place < COUNT(dims); place++) {
    for (size_t rank = 0; rank <= 4; rank++) {
      CHECK(st_try_intern_dims(interner, ST_INT8, dims[place], rank, &shape) == ST_OK);
      CHECK(st_shape_dense(ST_INT8, ST_ROW_MAJOR, dims[place], rank, WORDS) == ST_OK);
      CHECK(st_lookup(interner, words, &again) == ST_OK && shape == again);
    }
  }
  FAILS(ST_BAD_SHAPE, st_try_intern_dims(interner, ST_INT8, INTS(2, -1), &shape));
  FAILS(ST_BAD_RANK, st_try_intern_dims(interner, ST_INT8, INTS(1, 1, 1, 1, 1), &shape));
  FAILS(ST_BAD_PARAMS, st_try_intern_dims(interner, 2, INTS(1), &shape));
}

// Words are interned in place unless they need mending. Either way, the shape is the one read.
static void spellings(void) {
  st_interner interner;
  OK(st_interner_create(&(st_config){.capacity = 8, .max_rank = 6}, &interner));
  const int64_t odd[] = {0, 1, -1, 8193, 8200, 8192, 'c', 'f', INT64_MAX, INT64_MIN};
  for (size_t rank = 0; rank <= 6; rank++) {
    for (size_t place = 1; place < ST_WORDS(rank); place++) {
      for (size_t choice = 0; choice < COUNT(odd); choice++) {
        int64_t given[ST_MAX_WORDS], stored[ST_MAX_WORDS];
        st_shape shape;
        CHECK(st_shape_dense(ST_FLOAT32, ST_ROW_MAJOR, (int64_t[]){2, 3, 2, 2, 2, 2}, rank, given, COUNT(given)) == ST_OK);
        given[place] = odd[choice];
        st_status status = st_shape_from_words(given, ST_WORDS(rank), WORDS);
        FAILS(status, st_try_intern(interner, given, &shape));
        if (status != ST_OK) continue;
        CHECK(st_resolve(interner, shape, stored, COUNT(stored)) == ST_OK);
        CHECK(memcmp(stored, words, ST_WORDS(rank) * sizeof *words) == 0);
      }
    }
  }

  // A scalar's six words differ from this vector's in the rank alone.
  st_shape vector, long_scalar, scalar;
  OK(st_try_intern(interner, VECTOR(0), &vector));
  OK(st_try_intern(interner, (int64_t[]){0, 0, 1, 8192, 1, 'c'}, &long_scalar));
  OK(st_try_intern(interner, (int64_t[]){0, 8192, 1, 'c'}, &scalar));
  CHECK(long_scalar == scalar && scalar != vector);
}

static void holds_and_slots(void) {
  st_memory arena = lend(NULL, ST_ARENA_BYTES(2, 1));
  st_interner interner;
  st_shape held, other;
  uint64_t address;
  size_t slot, other_slot;
  OK(st_interner_create_in(&arena, &(st_config){.capacity = 2, .max_rank = 1}, &interner));
  OK(st_try_intern(interner, VECTOR(1), &held));
  FAILS(ST_BAD_PARAMS, st_shape_hold(interner, held, UINT64_MAX, &address));
  FAILS(ST_RESIDENCY, st_shape_release(interner, held));
  OK(st_shape_hold(interner, held, (uintptr_t)arena.data, &address));
  OK(st_shape_slot(interner, held, &slot));
  for (int length = 2; length < 100; length++) {
    CHECK(st_try_intern(interner, VECTOR(length), &other) == ST_OK);
    CHECK(st_shape_slot(interner, other, &other_slot) == ST_OK && other_slot != slot && other_slot < ST_SLOTS(2));
  }
  OK(st_interner_repair(interner));
  SAME((const int64_t *)(uintptr_t)address, 1, 1, 1, 8192, 1, 'c');

  for (int count = 1; count < ST_MAX_HOLDS; count++) CHECK(st_shape_hold(interner, held, 0, NULL) == ST_OK);
  FAILS(ST_FULL, st_shape_hold(interner, held, 0, NULL));
  for (int count = 1; count < ST_MAX_HOLDS; count++) CHECK(st_shape_release(interner, held) == ST_OK);
  FAILS(ST_RESIDENCY, st_evict(interner, held));
  OK(st_shape_release(interner, held));
  OK(st_evict(interner, held));
  FAILS(ST_STALE_HANDLE, st_shape_slot(interner, held, &slot));

  // Another interner refuses the handle, though it has a shape in that slot.
  st_interner first = small_interner(), second = small_interner();
  CHECK(st_try_intern(first, VECTOR(1), &held) == ST_OK && st_try_intern(second, VECTOR(1), &other) == ST_OK);
  FAILS(ST_STALE_HANDLE, st_shape_hold(second, held, 0, NULL));
}

static bool add_length(void *sum, st_shape shape, const int64_t *shown, bool is_resident) {
  CHECK(shape && !is_resident);
  *(int64_t *)sum += shown[1];
  return true;
}

static void inspection(void) {
  st_interner interner = small_interner();
  st_shape unrecorded, recorded;
  OK(st_intern(interner, VECTOR(700), &unrecorded));
  OK(st_interner_record_origins(interner));
  OK(st_intern(interner, VECTOR(11), &recorded));
  FAILS(ST_NOT_FOUND, st_interner_origin(interner, unrecorded, TEXT));
  OK(st_interner_origin(interner, recorded, TEXT));
  CHECK(strstr(text, "inspection"));

  int64_t sum = 0;
  OK(st_interner_visit(interner, add_length, &sum));
  CHECK(sum == 711);
  OK(st_interner_dump(interner, SIZE_MAX, SIZE_MAX, TEXT));
  CHECK(strstr(text, "[700]") && strstr(text, "[11]"));
  OK(st_interner_dump(interner, SIZE_MAX, 0, TEXT));
  CHECK(!strstr(text, "[700]"));
}

static void the_global_one(void) {
  st_interner global;
  st_shape shape;
  OK(st_interner_global(&(st_config){.capacity = 50, .max_rank = 4}, &global));
  OK(st_intern(global, VECTOR(5), &shape));
  OK(st_destroy(global));
  FAILS(ST_BAD_PARAMS, st_interner_global(&(st_config){.capacity = 51, .max_rank = 4}, &global));
  OK(st_interner_global(NULL, &global));
  OK(st_touch(global, shape));
}

void test_interner(void) {
  arena_sizes(), interning(), from_dims(), spellings(), phases(), holds_and_slots(), inspection(), the_global_one();
}
