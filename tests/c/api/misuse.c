// The misuse that probes.py cannot make from the header.
#include <pthread.h>

#include "../check.h"

static void handles(void) {
  st_array array = floats(INTS(1), FLOATS(1));
  st_interner interner = small_interner();
  st_flag flag;
  OK(st_flag_create(&flag));
  FAILS(ST_WRONG_KIND, st_array_fill(flag, 0));
  CHECK(strcmp(st_error_message(), "expected st_array, found an st_flag") == 0);
  FAILS(ST_WRONG_KIND, st_array_fill(interner, 0));
  FAILS(ST_WRONG_KIND, st_interner_audit(array));
  FAILS(ST_WRONG_KIND, st_cache_clear(array));
  FAILS(ST_WRONG_KIND, st_trace_start(array, 1));
  FAILS(ST_WRONG_KIND, st_destroy((uintptr_t)&flag & ~(uint64_t)0xffffff));

  // No handle that is one bit away from a live one names anything but a live one.
  for (int bit = 0; bit < 64; bit++) {
    CHECK(st_array_fill(array ^ UINT64_C(1) << bit, 0) != ST_OK);
    CHECK(st_interner_audit(interner ^ UINT64_C(1) << bit) != ST_OK);
  }

  // A destroyed handle stays stale when its place is taken.
  OK(st_destroy(array));
  OK(st_destroy(interner));
  st_array next = floats(INTS(1), FLOATS(2));
  st_interner next_interner = small_interner();
  CHECK((uint32_t)next == (uint32_t)array && (uint32_t)next_interner == (uint32_t)interner);
  FAILS(ST_STALE_HANDLE, st_destroy(array));
  FAILS(ST_STALE_HANDLE, st_destroy(interner));
  FAILS(ST_STALE_HANDLE, st_array_fill(array, 0));
  FAILS(ST_STALE_HANDLE, st_interner_audit(interner));
  CHECK(holds(next, FLOATS(2)));

  st_status status;
  int made = 1;
  while ((status = st_interner_create(&(st_config){.capacity = 1}, &interner)) == ST_OK) made++;
  CHECK(status == ST_FULL && made == 256);
  st_memory arena = lend(NULL, ST_ARENA_BYTES(1, 0));
  FAILS(ST_FULL, st_interner_create_in(&arena, &(st_config){.capacity = 1}, &interner));
  CHECK(open_loans == 0);
}

static void pointers(void) {
  char small[4] = "???";
  size_t length;
  OK(st_dtype_name(ST_FLOAT32, NULL, 0, &length));
  CHECK(length == 7);
  FAILS(ST_TOO_SMALL, st_dtype_name(ST_FLOAT32, small, sizeof small, &length));
  CHECK(length == 7 && strcmp(small, "flo") == 0);
  FAILS(ST_TOO_SMALL, st_dtype_name(ST_BOOL, text, 4, NULL));

  int64_t hash;
  st_array array;
  FAILS(ST_BAD_PARAMS, st_op_hash("\xff", &hash));
  FAILS(ST_BAD_PARAMS, st_op_hash("add", (int64_t *)((uintptr_t)words + 1)));
  FAILS(ST_BAD_LENGTH, st_shape_from_words(words, SIZE_MAX, WORDS));
  const st_memory odd = {.data = (char *)words + 1, .size = 4}, null = {.size = 4};
  FAILS(ST_BAD_PARAMS, st_array_wrap(&odd, ((int64_t[]){0, 8192, 1, 'c'}), 0, true, &array));
  FAILS(ST_NULL_POINTER, st_array_wrap(&null, ((int64_t[]){0, 8192, 1, 'c'}), 0, true, &array));
  FAILS(ST_BAD_PARAMS, st_array_from_data(ST_BOOL, NULL, 0, "\2", 1, &array));

  // A result that may be declined is checked before the call does anything.
  const int64_t scalar[] = {0, 8192, 1, 'c'};
  st_interner interner = small_interner();
  st_shape shape;
  OK(st_intern(interner, scalar, &shape));
  FAILS(ST_BAD_PARAMS, st_interner_clear(interner, (size_t *)((uintptr_t)words + 1)));
  CHECK(st_lookup(interner, scalar, &shape) == ST_OK);
  OK(st_destroy(interner));
}

static void *fail_elsewhere(void *unused) {
  CHECK(st_error_status() == ST_OK && !*st_error_message());
  FAILS(ST_NULL_HANDLE, st_destroy(0));
  return unused;
}

static void fail_on_release(void *unused) { (void)unused, FAILS(ST_NULL_HANDLE, st_destroy(0)); }

static void messages(void) {
  pthread_t thread;
  FAILS(ST_BAD_PARAMS, st_dtype_name(1234, TEXT));
  CHECK(pthread_create(&thread, NULL, fail_elsewhere, NULL) == 0 && pthread_join(thread, NULL) == 0);
  CHECK(st_dtype_name(ST_BOOL, TEXT) == ST_OK);
  CHECK(st_error_status() == ST_BAD_PARAMS && strstr(st_error_message(), "1234"));

  // A failure inside a release does not take the place of the one that ended the loan.
  st_graph graph;
  st_status status = st_graph_load(&(st_memory){.release = fail_on_release}, &graph);
  CHECK(status == ST_BAD_INPUT && st_error_status() == status && !strstr(st_error_message(), "handle"));
  st_error_clear();
  CHECK(st_error_status() == ST_OK && !*st_error_message());
}

void test_misuse(void) { pointers(), messages(), handles(); }
