// Destroying objects in any order, from callbacks, under workers, and from an exit handler.
// Takes the number of rounds, or the name of a fault to commit so that a checker can be seen to work.
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "check.h"

#define VECTOR(length) ((int64_t[]){1, length, 1, 8192, 1, 'c'})

enum {
  INTERNER, FILE_, POINTS_, GRAPH, SESSION, RUNNER, REQUEST, STORE, RESULTS, RESULT, TADS, PACK, ROW,
  CONTEXT, FLAG, LIFECYCLE, FUNCTION, META, MANAGER, OBJECTS
};

static st_object world[OBJECTS];
static const st_signature signature = {.inputs = (const char *[]){"x"}, .input_count = 1};

static st_status generate(void *context, const int64_t *const *shapes, size_t count, st_function *made) {
  (void)context, (void)shapes, (void)count;
  return st_function_create(world[LIFECYCLE], "made", world[GRAPH], &signature, false, made);
}

static void unmap(void *arena) {
  CHECK(munmap(arena, ST_ARENA_BYTES(8, 2)) == 0);
  open_loans--;
}

// Pages of its own, so that a worker which is late for it crashes even at full speed.
static st_memory lend_arena(void) {
  void *arena = mmap(NULL, ST_ARENA_BYTES(8, 2), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(arena != MAP_FAILED);
  open_loans++;
  return (st_memory){arena, ST_ARENA_BYTES(8, 2), unmap, arena};
}

// Objects that hold each other in every way that the API allows, over lent memory.
static void make_world(void) {
  st_memory arena = lend_arena(), workspace = lend(NULL, 4096);
  st_memory model = lend_file(MODEL), points = lend_file(POINTS);
  OK(st_interner_create_in(&arena, &(st_config){.capacity = 8, .max_rank = 2}, &world[INTERNER]));
  OK(st_npy_open_memory(&points, &world[FILE_]));
  OK(st_npy_read(world[FILE_], 0, &world[POINTS_]));
  OK(st_graph_load(&model, &world[GRAPH]));
  OK(st_session_create(world[GRAPH], world[INTERNER], &signature, &world[SESSION]));
  OK(st_runner_create_in(&workspace, world[SESSION], &world[RUNNER]));
  OK(st_request_create(&world[REQUEST]));
  OK(st_request_feed(world[REQUEST], "x", world[POINTS_]));
  OK(st_store_create(world[INTERNER], &world[STORE]));
  OK(st_store_register(world[STORE], 1, world[GRAPH]));
  OK(st_store_execute(world[STORE], 1, world[REQUEST], &world[RESULTS]));
  OK(st_results_array(world[RESULTS], 0, &world[RESULT]));
  OK(st_tad_cache_create(world[INTERNER], 4096, &world[TADS]));
  OK(st_tad_cache_pack(world[TADS], world[POINTS_], INTS(1), false, &world[PACK]));
  OK(st_array_tad(world[POINTS_], world[PACK], 1, &world[ROW]));
  OK(st_context_create(0, &world[CONTEXT]));
  OK(st_context_set_inputs(world[CONTEXT], ARRAYS(world[ROW], world[RESULT])));
  OK(st_flag_create(&world[FLAG]));
  OK(st_watch_flag(world[REQUEST], world[FLAG]));
  OK(st_lifecycle_create(world[INTERNER], &world[LIFECYCLE]));
  OK(st_lifecycle_set_phase(world[LIFECYCLE], "serve"));
  OK(st_function_create(world[LIFECYCLE], "f", world[GRAPH], &signature, false, &world[FUNCTION]));
  OK(st_meta_create(world[LIFECYCLE], "m", 1 << 20, generate, NULL, NULL, &world[META]));
  OK(st_function_link(world[FUNCTION], "self", world[FUNCTION]));
  OK(st_function_link(world[FUNCTION], "meta", world[META]));
  OK(st_manager_create(&world[MANAGER]));
  OK(st_manager_manage(world[MANAGER], world[FUNCTION]));
  st_results results;
  OK(st_function_run(world[META], &world[POINTS_], 1, &results));
  OK(st_destroy(results));
}

// Each call works exactly if the handles that it is given are alive, whatever else is gone.
static void use_world(const bool *is_gone) {
#define WORKS(call, is_stale) FAILS((is_stale) ? ST_STALE_HANDLE : ST_OK, call)
  st_results results = 0;
  WORKS(st_runner_run(world[RUNNER], &world[POINTS_], 1, &results), is_gone[RUNNER] || is_gone[POINTS_]);
  st_destroy(results);
  WORKS(st_store_execute(world[STORE], 1, world[REQUEST], &results), is_gone[STORE] || is_gone[REQUEST]);
  st_destroy(results);
  WORKS(st_function_run(world[FUNCTION], &world[RESULT], 1, &results), is_gone[FUNCTION] || is_gone[RESULT]);
  st_destroy(results);
  WORKS(st_context_run(world[CONTEXT], "add"), is_gone[CONTEXT]);
  WORKS(st_array_format(world[ROW], TEXT), is_gone[ROW]);
  WORKS(st_lifecycle_dump(world[LIFECYCLE], TEXT), is_gone[LIFECYCLE]);
  WORKS(st_interner_audit(world[INTERNER]), is_gone[INTERNER]);
}

// As made, then the reverse, then shuffled.
static void in_any_order(int round) {
  int order[OBJECTS];
  bool is_gone[OBJECTS] = {false};
  for (int place = 0; place < OBJECTS; place++) {
    int other = round == 0 ? place : round == 1 ? 0 : rand() % (place + 1);
    memmove(order + other + 1, order + other, (size_t)(place - other) * sizeof *order);
    order[other] = place;
  }
  make_world();
  for (int place = 0; place < OBJECTS; place++) {
    OK(st_destroy(world[order[place]]));
    FAILS(ST_STALE_HANDLE, st_destroy(world[order[place]]));
    is_gone[order[place]] = true;
    use_world(is_gone);
  }
  check_nothing_is_left();
}

static bool destroy_under_visit(void *context, st_shape shape, const int64_t *shown, bool is_resident) {
  (void)context, (void)shape, (void)is_resident;
  OK(st_destroy_all());
  CHECK(open_loans == 1 && shown[0] <= 2);
  return true;
}

static st_status destroy_under_run(void *context, const int64_t *const *shapes, size_t count, st_function *made) {
  OK(st_destroy_all());
  CHECK(shapes[0][1] == 4);
  return generate(context, shapes, count, made);
}

static void destroy_on_release(void *object) { OK(st_destroy(*(st_object *)object)); }

static void from_callbacks(void) {
  make_world();
  OK(st_interner_visit(world[INTERNER], destroy_under_visit, NULL));
  check_nothing_is_left();

  st_meta meta;
  st_results results;
  make_world();
  OK(st_meta_create(world[LIFECYCLE], "m", 0, destroy_under_run, NULL, NULL, &meta));
  FAILS(ST_KERNEL_FAILURE, st_function_run(meta, &world[POINTS_], 1, &results));
  check_nothing_is_left();

  // As a garbage collector might: the end of one loan destroys another object.
  st_interner interner = small_interner();
  st_array inner = floats(INTS(1), FLOATS(1)), outer, outermost;
  OK(st_array_wrap(&(st_memory){words, 4, destroy_on_release, &inner}, VECTOR(1), 0, false, &outer));
  OK(st_array_wrap(&(st_memory){words, 4, destroy_on_release, &outer}, VECTOR(1), 0, false, &outermost));
  FAILS(ST_NULL_HANDLE, st_meta_create(0, "", 0, generate, &interner, destroy_on_release, &meta));
  OK(st_destroy(outermost));
  check_nothing_is_left();
}

static atomic_int busy_workers;

// Each worker goes on until its objects are gone, and says when it is well under way.
static void *intern(void *unused) {
  for (int64_t length = 1;; length++) {
    st_shape shape;
    int64_t copy[ST_WORDS(1)];
    st_status status = st_try_intern(world[INTERNER], VECTOR(length % 50 + 1), &shape);
    if (status == ST_STALE_HANDLE) return unused;
    CHECK(status == ST_OK || status == ST_BUSY);
    if (status == ST_OK && st_resolve(world[INTERNER], shape, copy, COUNT(copy)) == ST_OK) {
      CHECK(copy[1] == length % 50 + 1);
    }
    if (length == 100) busy_workers++;
  }
}

// Two of these share one request, which takes one call at a time.
static void *serve(void *unused) {
  for (int runs = 1;; runs++) {
    st_results results;
    st_status status = st_store_execute(world[STORE], 1, world[REQUEST], &results);
    if (status == ST_STALE_HANDLE) return unused;
    CHECK(status == ST_OK || status == ST_IN_USE);
    if (status == ST_OK) st_destroy(results); else sched_yield();
    if (runs == 2) busy_workers++;
  }
}

static void *(*const jobs[])(void *) = {intern, intern, serve, serve};
static pthread_t workers[COUNT(jobs)];

static void start_workers(void) {
  busy_workers = 0;
  make_world();
  for (size_t place = 0; place < COUNT(jobs); place++) {
    CHECK(pthread_create(&workers[place], NULL, jobs[place], NULL) == 0);
  }
  while (busy_workers < (int)COUNT(jobs)) sched_yield();
}

static void destroy_under_workers(void) {
  OK(st_destroy_all());
  for (size_t place = 0; place < COUNT(jobs); place++) CHECK(pthread_join(workers[place], NULL) == 0);
  check_nothing_is_left();
}

// By now this thread's thread-locals have been destroyed.
static void at_exit(void) {
  st_request request;
  st_results results;
  OK(st_request_create(&request));
  OK(st_request_feed(request, "x", world[POINTS_]));
  OK(st_store_replace(world[STORE], 1, world[GRAPH]));
  OK(st_store_execute(world[STORE], 1, request, &results));

  // This is the first op that is worth the pool of threads.
  st_array large;
  OK(st_array_create(VECTOR(4096), &large));
  OK(st_context_set_inputs(world[CONTEXT], ARRAYS(large)));
  OK(st_context_run(world[CONTEXT], "exp"));

  FAILS(ST_NULL_HANDLE, st_destroy(0));
  CHECK(strcmp(st_error_message(), "the handle is 0") == 0);
  destroy_under_workers();
  puts("torn down");
}

static void *end_thread(void *key) {
  make_world();
  CHECK(pthread_setspecific(*(pthread_key_t *)key, world) == 0);
  return NULL;
}

// This thread first calls the library when it is too late to give a thread-local a destructor.
static void *end_idle_thread(void *key) {
  CHECK(pthread_setspecific(*(pthread_key_t *)key, world) == 0);
  return NULL;
}

static void at_thread_exit(void *unused) {
  (void)unused;
  use_world((bool[OBJECTS]){false});
  OK(st_store_unregister(world[STORE], 1));
  OK(st_destroy_all());
}

int main(int count, char **arguments) {
  CHECK(count == 2);
  if (strcmp(arguments[1], "use-after-destroy") == 0) {
    st_array array = floats(INTS(1), FLOATS(1));
    volatile float *data = inspect(array).data;
    OK(st_destroy(array));
    return *data == 2;
  }
  if (strcmp(arguments[1], "leak") == 0) {
    for (int loans = 0; loans < 8; loans++) lend(NULL, 100);
    return 0;
  }

  int rounds = atoi(arguments[1]);
  CHECK(rounds > 2);
  for (int round = 0; round < rounds; round++) in_any_order(round);
  from_callbacks();
  for (int round = 0; round < rounds; round++) start_workers(), destroy_under_workers();

  pthread_key_t key;
  pthread_t thread;
  CHECK(pthread_key_create(&key, at_thread_exit) == 0);
  CHECK(pthread_create(&thread, NULL, end_thread, &key) == 0 && pthread_join(thread, NULL) == 0);
  check_nothing_is_left();
  make_world();
  CHECK(pthread_create(&thread, NULL, end_idle_thread, &key) == 0 && pthread_join(thread, NULL) == 0);
  check_nothing_is_left();

  CHECK(atexit(at_exit) == 0);
  start_workers();
}
