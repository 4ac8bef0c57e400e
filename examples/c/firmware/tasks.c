// Two tasks of fixed priorities share the library: its handles, a cache, a session and a store.
// The tick is the urgent one. It preempts the other anywhere, and never gives way to it.
#include <shapetrie.h>

#include "board.h"
#include "heap.h"

__asm__(".section .rodata; .balign 8; model: .incbin \"examples/models/moons.fb\"; model_end: .previous");
extern const char model[], model_end[];

enum { MAX_ROWS = 3, TICKS = 1500 };

static st_interner interner;
static st_graph graph;
static st_session session;
static st_store store;
static st_constant_cache constants;
static st_tad_cache tads;

static struct task {
  st_runner runner;
  float points[MAX_ROWS][2], probabilities[MAX_ROWS][2];
  volatile uint32_t turns;
} idle, urgent;

static st_array rows_of(float (*values)[2], int64_t rows) {
  const int64_t words[] = {2, rows, 2, 2, 1, 8192, 1, ST_ROW_MAJOR};
  const st_memory memory = {.data = values, .size = MAX_ROWS * sizeof *values};
  st_array array;
  CHECK(st_array_wrap(&memory, words, 0, true, &array) == ST_OK);
  return array;
}

static void classify(struct task *task, int64_t rows) {
  st_array source = rows_of(task->points, rows), target = rows_of(task->probabilities, rows);
  task->points[0][1] = 1, task->probabilities[0][0] = 0;
  CHECK(st_runner_run_into(task->runner, &source, 1, &target, 1) == ST_OK);
  CHECK(task->probabilities[0][0] > 0.9f);
  CHECK(st_destroy(source) == ST_OK && st_destroy(target) == ST_OK);
}

static void take_turn(struct task *task) {
  const int64_t turn = task->turns++, rows = task->turns % MAX_ROWS + 1, value = turn & 15;
  st_array array = rows_of(task->points, rows), constant;
  st_array_info info;
  st_tad_pack pack;
  for (int look = 0; look < 8; look++) {
    CHECK(st_array_inspect(array, &info) == ST_OK && info.data == task->points);
  }
  CHECK(st_constant_from_int64(constants, &value, 1, ST_INT64, &constant) == ST_OK);
  CHECK(st_array_inspect(constant, &info) == ST_OK && *(const int64_t *)info.data == value);
  CHECK((uintptr_t)info.data % sizeof value == 0);
  CHECK(st_tad_cache_pack(tads, array, (int64_t[]){1}, 1, false, &pack) == ST_OK);
  CHECK(st_destroy(array) == ST_OK && st_destroy(constant) == ST_OK && st_destroy(pack) == ST_OK);

  // If a change to the store were lost, its graph would be there already.
  CHECK(st_store_register(store, task == &urgent, graph) == ST_OK);
  classify(task, rows);
  CHECK(st_store_unregister(store, task == &urgent) == ST_OK);
}

// The next tick is counted from the end of this one, and comes at another point each time.
void on_tick(void) {
  stop_ticks();
  take_turn(&urgent);
  if (urgent.turns % TICKS) start_ticks(20011 + 97 * (urgent.turns % 500));
}

static void race(void) {
  const uint32_t end = urgent.turns + TICKS, idle_before = idle.turns;
  start_ticks(20011);
  while (urgent.turns < end) take_turn(&idle);
  CHECK(idle.turns - idle_before > 20);
}

static volatile uint32_t sections;

static uint32_t enter(void) {
  uint32_t state = mask_interrupts();
  return sections++, state;
}

int main(void) {
  const char *input = "x", *output = "probabilities";
  const st_signature signature = {.inputs = &input, .input_count = 1, .outputs = &output, .output_count = 1};
  CHECK(st_interner_create(&(st_config){.capacity = 8, .max_rank = 2}, &interner) == ST_OK);
  CHECK(st_graph_load(&(st_memory){.data = (void *)model, .size = (size_t)(model_end - model)}, &graph) == ST_OK);
  CHECK(st_session_create(graph, interner, &signature, &session) == ST_OK);
  CHECK(st_runner_create(session, &idle.runner) == ST_OK && st_runner_create(session, &urgent.runner) == ST_OK);
  CHECK(st_constant_cache_create(1024, &constants) == ST_OK && st_store_create(interner, &store) == ST_OK);
  CHECK(st_tad_cache_create(interner, 1024, &tads) == ST_OK);

  // First with the library's own critical section, and then with ours.
  race();
  CHECK(st_critical_section_set(enter, NULL) == ST_NULL_POINTER);
  CHECK(st_critical_section_set(enter, restore_interrupts) == ST_OK);
  race();

  // A run on the shapes of the last one looks up its handles, but does not go to the plan cache.
  uint32_t cost[2];
  classify(&idle, 1), classify(&idle, 2);
  for (int run = 0; run < 2; run++) sections = 0, classify(&idle, 1), cost[run] = sections;
  CHECK(cost[1] > 0 && cost[1] < cost[0]);

  CHECK(st_destroy_all() == ST_OK && blocks_freed > 0);
  print("tasks passed\n");
  return 0;
}
