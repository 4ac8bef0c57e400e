// Function graphs, meta graphs, checkers and sweeps.
#include "../check.h"

static st_lifecycle lifecycle;
static int generated, released;

static st_function function_of(st_lifecycle owner, st_graph graph, bool is_cell) {
  st_function function;
  const st_signature signature = {.inputs = NAMES("x"), .outputs = NAMES("y")};
  OK(st_function_create(owner, "f", graph, &signature, is_cell, &function));
  OK(st_destroy(graph));
  return function;
}

static bool is_dropped(st_function function) {
  bool is_dropped;
  OK(st_function_is_dropped(function, &is_dropped));
  return is_dropped;
}

// Squares one value, negates two, and refuses more.
static st_status generate(void *context, const int64_t *const *shapes, size_t count, st_function *made) {
  CHECK(context == &released && count == 1);
  if (shapes[0][1] > 2) return ST_BAD_SHAPE;
  generated++;
  *made = function_of(lifecycle, graph_of(shapes[0][1] == 1 ? "square" : "neg"), false);
  return ST_OK;
}

static void release(void *count) { ++*(int *)count; }

static bool is_small(void *context, const void *argument) {
  return context == &released && *(const int *)argument < 64;
}

static void calls(void) {
  st_array one = floats(INTS(1), FLOATS(3)), two = floats(INTS(2), FLOATS(3, 4));
  st_builder builder;
  st_graph graph;
  st_meta meta;
  st_results results;
  OK(st_builder_create(&builder));
  OK(st_builder_placeholder(builder, "x", ST_FLOAT32, INTS(-1)));
  OK(st_builder_call(builder, "callee", NAMES("x"), (const char *[]){"y"}, LIST(st_dtype, ST_FLOAT32)));
  OK(st_builder_finish(builder, &graph));
  st_function caller = function_of(lifecycle, graph, false);
  FAILS(ST_NOT_FOUND, st_function_run(caller, ARRAYS(one), &results));

  OK(st_meta_create(lifecycle, "meta", 1 << 20, generate, &released, release, &meta));
  OK(st_function_link(caller, "callee", meta));
  OK(st_function_run(caller, ARRAYS(one), &results));
  CHECK(result_holds(results, 0, FLOATS(9)));
  OK(st_function_run(meta, ARRAYS(two), &results));
  OK(st_function_run(meta, ARRAYS(two), &results));
  CHECK(result_holds(results, 0, FLOATS(-3, -4)) && generated == 2);
  OK(st_lifecycle_clear_meta_graphs(lifecycle));
  OK(st_function_run(meta, ARRAYS(two), &results));
  CHECK(generated == 3);
  st_array three = floats(INTS(3), FLOATS(0, 0, 0));
  FAILS(ST_KERNEL_FAILURE, st_function_run(meta, ARRAYS(three), &results));

  // The first graphs of two life cycles have the same id.
  st_lifecycle global;
  OK(st_lifecycle_global(&global));
  st_function stranger = function_of(global, graph_of("neg"), false);
  FAILS(ST_BAD_INPUT, st_function_link(caller, "callee", stranger));
  OK(st_function_link(caller, "callee", caller));
  FAILS(ST_KERNEL_FAILURE, st_function_run(caller, ARRAYS(one), &results));

  bool is_added, passes;
  OK(st_checker_add(meta, "small", is_small, &released, release, &is_added));
  CHECK(is_added && released == 0);
  OK(st_checker_add(meta, "small", is_small, &released, release, &is_added));
  CHECK(!is_added && released == 1);
  OK(st_check(meta, "small", &(int){64}, &passes));
  CHECK(!passes);
  OK(st_check(meta, "unknown", &(int){64}, &passes));
  CHECK(passes);
  OK(st_destroy(meta));
  OK(st_destroy(caller));
  CHECK(released == 3);
}

static void sweeps(void) {
  size_t count;
  OK(st_lifecycle_set_phase(lifecycle, "train"));
  st_function plain = function_of(lifecycle, graph_of("neg"), false);
  st_function cell = function_of(lifecycle, graph_of("neg"), true);
  OK(st_lifecycle_set_phase(lifecycle, "serve"));
  st_function managed = function_of(lifecycle, graph_of("neg"), false);
  OK(st_function_phase(cell, TEXT));
  TEXT_IS("train");
  OK(st_lifecycle_count(lifecycle, &count));
  CHECK(count == 3);

  FAILS(ST_BAD_PARAMS, st_lifecycle_drop_unused(lifecycle, "train", (size_t *)((uintptr_t)words + 1)));
  OK(st_lifecycle_drop_unused(lifecycle, "train", &count));
  CHECK(count == 1 && is_dropped(plain) && !is_dropped(cell));
  OK(st_lifecycle_clear_cells(lifecycle, "train", &count));
  CHECK(count == 1 && is_dropped(cell));
  OK(st_destroy(plain));
  OK(st_destroy(cell));

  st_manager manager;
  OK(st_manager_create(&manager));
  OK(st_manager_manage(manager, managed));
  OK(st_lifecycle_break_loops(lifecycle, &count));
  CHECK(count == 1 && !is_dropped(managed));
  OK(st_lifecycle_dump(lifecycle, TEXT));
  CHECK(strstr(text, "live graphs: 1\n") && strstr(text, "references 2, managers 1"));
  OK(st_destroy(manager));
  OK(st_lifecycle_break_loops(lifecycle, NULL));
  CHECK(is_dropped(managed));
}

void test_lifecycle(void) {
  st_interner interner = small_interner();
  OK(st_lifecycle_create(interner, &lifecycle));
  calls(), sweeps();
}
