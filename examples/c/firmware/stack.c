// The stack that a miss takes through the C API, found by painting, in every state that makes an
// insert take another path: vacancies, collisions, residents, a full arena and no free lane.
#include <shapetrie.h>

#include "board.h"

enum { CAPACITY = 48, MAX_RANK = 4, PAINTED_WORDS = 512, TURNS = 6000 };
enum { MISS_LIMIT = 640, PHASE_LIMIT = 800, VALUE_LIMIT = 1300 };

typedef struct {
  uint32_t parts[8];
} plan;

static uint64_t arena[ST_MAP_BYTES(CAPACITY, MAX_RANK, sizeof(plan), _Alignof(plan)) / 8];
static st_interner shapes;
static st_phase phase;
static st_shape shape;
static int64_t words[ST_WORDS(MAX_RANK)];
static plan value;

static st_status make(void *context, const int64_t *of, void *made) {
  (void)context, ((plan *)made)->parts[0] = (uint32_t)of[1];
  return ST_OK;
}

static void drop(void *context, void *made) { (void)context, (void)made; }

static st_status by_words(void) { return st_try_intern(shapes, words, &shape); }
static st_status by_dims(void) { return st_try_intern_dims(shapes, ST_INT8, words + 1, MAX_RANK, &shape); }
static st_status in_phase(void) { return st_try_intern_in(shapes, phase, words, &shape); }
static st_status value_by_words(void) { return st_get_or_insert(shapes, words, make, NULL, &value, sizeof value, &shape); }
static st_status value_by_dims(void) {
  return st_get_or_insert_dims(shapes, ST_INT8, words + 1, MAX_RANK, make, NULL, &value, sizeof value, &shape);
}

static st_status telling(void) {
  static bool is_stored;
  return st_try_insert(shapes, words, &shape, &is_stored);
}

static st_status known_work(void) {
  volatile uint32_t block[100];
  for (int place = 0; place < 100; place++) block[place] = 0;
  return (st_status)block[0];
}

static struct gauge {
  const char *name;
  st_status (*call)(void);
  uint32_t limit, most;
} gauges[] = {
    {"st_try_intern", by_words, MISS_LIMIT, 0},
    {"st_try_insert", telling, MISS_LIMIT, 0},
    {"st_try_intern_dims", by_dims, MISS_LIMIT, 0},
    {"st_try_intern_in", in_phase, PHASE_LIMIT, 0},
    {"st_get_or_insert", value_by_words, VALUE_LIMIT, 0},
    {"st_get_or_insert_dims", value_by_dims, VALUE_LIMIT, 0},
};
enum { PLAIN_GAUGES = 4, GAUGES = sizeof gauges / sizeof *gauges };

__attribute__((noinline)) static st_status measure(struct gauge *gauge) {
  const uint32_t paint = 0xc5c5c5c5;
  volatile uint32_t *top;
  __asm__ volatile("mov %0, sp" : "=r"(top));
  for (int depth = 1; depth <= PAINTED_WORDS; depth++) top[-depth] = paint;
  st_status status = gauge->call();
  uint32_t depth = PAINTED_WORDS;
  while (depth && *(top - depth) == paint) depth--;
  if (4 * depth > gauge->most) gauge->most = 4 * depth;
  return status;
}

static uint32_t roll(uint32_t sides) {
  static uint32_t state = 1;
  state = state * 1664525 + 1013904223;
  return (state >> 8) % sides;
}

static uint32_t gauge_count, fulls, busies;

static void miss(void) {
  const int64_t dims[] = {1 + roll(40), 1 + roll(40), 3, 2};
  CHECK(st_shape_dense(ST_INT8, ST_ROW_MAJOR, dims, MAX_RANK, words, ST_WORDS(MAX_RANK)) == ST_OK);
  // libnd4j sometimes sets this bit, and then the words have to be copied.
  words[1 + 2 * MAX_RANK] |= roll(4) == 0;
  st_status status = measure(&gauges[roll(gauge_count)]);
  CHECK(status == ST_OK || status == ST_FULL || status == ST_BUSY);
  fulls += status == ST_FULL, busies += status == ST_BUSY;
}

// A visit stops reuse, and takes the only lane.
static bool miss_under_visit(void *context, st_shape seen, const int64_t *of, bool is_resident) {
  (void)context, (void)seen, (void)of, (void)is_resident;
  for (int turn = 0; turn < 40; turn++) miss();
  return false;
}

static void churn(uint32_t gauges_in_use) {
  gauge_count = gauges_in_use, fulls = busies = 0;
  CHECK(st_phase_open(shapes, "", &phase) == ST_OK);
  for (int turn = 1; turn <= TURNS; turn++) {
    miss();
    if (roll(8) == 0) st_evict(shapes, shape);
    if (roll(100) == 0) CHECK(st_interner_visit(shapes, miss_under_visit, NULL) == ST_OK);
    if (turn % 400 == 0) CHECK(st_phase_close(shapes, phase) == ST_OK && st_phase_open(shapes, "", &phase) == ST_OK);
  }
  CHECK(fulls > 0 && busies > 0);
  CHECK(st_interner_audit(shapes) == ST_OK && st_destroy(shapes) == ST_OK);
}

static void print_number(uint32_t number) {
  char digits[11] = {0}, *first = digits + 10;
  do *--first = (char)('0' + number % 10);
  while (number /= 10);
  print(first);
}

void on_tick(void) {}

int main(void) {
  struct gauge control = {"", known_work, 0, 0};
  CHECK(measure(&control) == ST_OK && control.most >= 400 && control.most < 432);

  const st_memory memory = {.data = arena, .size = sizeof arena};
  const st_config config = {.capacity = CAPACITY, .max_rank = MAX_RANK, .participants = 1};
  CHECK(st_interner_create_in(&memory, &config, &shapes) == ST_OK);
  churn(PLAIN_GAUGES);
  CHECK(st_map_create_in(&memory, &config, &(st_value_type){sizeof(plan), _Alignof(plan), drop, NULL}, &shapes) == ST_OK);
  churn(GAUGES);

  int failures = 0;
  for (struct gauge *gauge = gauges; gauge < gauges + GAUGES; gauge++) {
    print(gauge->name), print(": "), print_number(gauge->most), print(" bytes of stack, of at most ");
    print_number(gauge->limit), print("\n");
    failures += gauge->most > gauge->limit;
  }
  return failures;
}
