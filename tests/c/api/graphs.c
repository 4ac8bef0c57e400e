// Graphs, requests, stores, sessions and scopes.
#include "../check.h"

extern const char *folder;

static void loading(void) {
  st_memory file = lend_file(MODEL);
  st_graph graph;
  st_graph_info info;
  st_placeholder_info x;
  FAILS(ST_BAD_INPUT, st_graph_load(&(st_memory){.data = file.data, .size = file.size / 2}, &graph));
  OK(st_graph_load(&file, &graph));
  OK(st_graph_inspect(graph, &info));
  CHECK(info.nodes == 6 && info.placeholders == 1 && info.weight_bytes > 0);
  OK(st_graph_placeholder(graph, 0, &x));
  CHECK(x.rank == 2 && x.dims[0] == -1 && x.dims[1] == 2 && x.dtype == ST_FLOAT32);
  OK(st_graph_placeholder_name(graph, 0, TEXT));
  TEXT_IS("x");
  FAILS(ST_NOT_FOUND, st_graph_placeholder(graph, 1, &x));
  FAILS(ST_IO_ERROR, st_graph_open("no such file", &graph));

  OK(st_graph_open("tests/fixtures/nd4j/graphs/trained_gradients/graph.fb", &graph));
  OK(st_graph_left_out(graph, 0, TEXT));
  CHECK(strstr(text, "needs the unsupported op"));
}

// y = x * [2, 3], and z = -y, by way of a file.
static st_graph built(void) {
  st_array weight = floats(INTS(2), FLOATS(2, 3));
  st_builder builder;
  st_graph graph;
  OK(st_builder_create(&builder));
  OK(st_builder_placeholder(builder, "x", ST_FLOAT32, INTS(2)));
  OK(st_builder_weight(builder, "w", weight));
  OK(st_array_fill(weight, 0));
  OK(st_builder_op(builder, "multiply", NULL, NAMES("x", "w"), NAMES("y")));
  FAILS(ST_BAD_INPUT, st_builder_op(builder, "neg", NULL, NAMES("v"), NAMES("z")));
  FAILS(ST_BAD_GRAPH, st_builder_op(builder, "neg", NULL, NAMES("y"), NAMES("x")));
  OK(st_builder_op(builder, "neg", NULL, NAMES("y"), NAMES("z")));
  OK(st_builder_finish(builder, &graph));
  snprintf(text, sizeof text, "%s/built.fb", folder);
  OK(st_graph_save(graph, text));
  OK(st_graph_open(text, &graph));
  return graph;
}

static void requests(void) {
  st_graph graph = built();
  st_array x = floats(INTS(2), FLOATS(1, 2));
  st_request request;
  st_results results;
  st_address y;
  size_t count;
  OK(st_request_create(&request));
  FAILS(ST_BAD_INPUT, st_graph_run(graph, request, &results));
  OK(st_request_feed(request, "x", x));
  OK(st_request_fetch(request, "z"));
  OK(st_request_fetch(request, "y"));
  OK(st_graph_run(graph, request, &results));
  OK(st_results_count(results, &count));
  OK(st_results_name(results, 1, TEXT));
  OK(st_results_address(results, 1, &y));
  CHECK(count == 2 && strcmp(text, "y") == 0 && result_holds(results, 0, FLOATS(-2, -6)));
  FAILS(ST_NOT_FOUND, st_results_address(results, 2, &y));

  st_placeholder_info input;
  OK(st_graph_placeholder(graph, 0, &input));
  OK(st_request_create(&request));
  OK(st_request_feed_at(request, input.address, x));
  OK(st_request_fetch_at(request, y));
  OK(st_array_fill(x, 10));
  OK(st_graph_run(graph, request, &results));
  CHECK(result_holds(results, 0, FLOATS(20, 30)));

  st_flag flag;
  OK(st_flag_create(&flag));
  OK(st_watch_flag(request, flag));
  OK(st_flag_set(flag, true));
  FAILS(ST_CANCELLED, st_graph_run(graph, request, &results));
  OK(st_flag_set(flag, false));
  OK(st_graph_run(graph, request, &results));
}

static void stores(void) {
  st_graph square = graph_of("square"), neg = graph_of("neg");
  st_array x = floats(INTS(1), FLOATS(3));
  st_interner interner = small_interner();
  st_store store;
  st_request request;
  st_results results;
  size_t count;
  OK(st_store_create(interner, &store));
  OK(st_request_create(&request));
  OK(st_request_feed(request, "x", x));
  OK(st_store_register(store, 7, square));
  FAILS(ST_BAD_INPUT, st_store_register(store, 7, neg));
  OK(st_store_execute(store, 7, request, &results));
  CHECK(result_holds(results, 0, FLOATS(9)));
  OK(st_store_replace(store, 7, neg));
  OK(st_store_execute(store, 7, request, &results));
  CHECK(result_holds(results, 0, FLOATS(-3)));
  OK(st_store_ids(store, WORDS, &count));
  CHECK(count == 1 && words[0] == 7);
  OK(st_store_unregister(store, 7));
  OK(st_store_unregister(store, 7));
  FAILS(ST_NOT_FOUND, st_store_execute(store, 7, request, &results));
}

static void declarations(void) {
  st_graph graph = built();
  st_array matrix = floats(INTS(1, 2), FLOATS(1, 2)), wide, narrow;
  st_request request;
  st_results results;
  size_t length;
  FAILS(ST_NOT_FOUND, st_graph_left_out(graph, 0, NULL, 0, &length));
  OK(st_request_create(&request));
  OK(st_request_feed(request, "x", matrix));
  FAILS(ST_BAD_SHAPE, st_graph_run(graph, request, &results));
  OK(st_set_resize(request, true));
  OK(st_graph_run(graph, request, &results));

  OK(st_array_copy(matrix, ST_FLOAT64, ST_ROW_MAJOR, &wide));
  OK(st_array_fill(wide, 1e300));
  OK(st_request_feed(request, "x", wide));
  FAILS(ST_BAD_INPUT, st_graph_run(graph, request, &results));
  OK(st_set_lossy(request, true));
  OK(st_graph_run(graph, request, &results));

  st_session session;
  st_runner runner;
  OK(st_array_copy(matrix, ST_UINT8, ST_ROW_MAJOR, &narrow));
  for (int is_lossy = 0; is_lossy < 2; is_lossy++) {
    const st_signature signature = {.inputs = NAMES("x"), .may_resize = true, .is_lossy = is_lossy};
    OK(st_session_create(graph, small_interner(), &signature, &session));
    OK(st_runner_create(session, &runner));
    CHECK(st_runner_run_into(runner, ARRAYS(matrix), ARRAYS(narrow)) == (is_lossy ? ST_OK : ST_BAD_INPUT));
  }
}

static void sessions(void) {
  st_graph graph = built();
  st_array x = floats(INTS(2), FLOATS(1, 2)), z = floats(INTS(2), FLOATS(0, 0));
  st_interner interner = small_interner();
  st_session session;
  st_runner runner;
  st_results results;
  st_footprint footprint;
  FAILS(ST_BAD_INPUT, st_session_create(graph, interner, &(st_signature){.inputs = NAMES("v")}, &session));
  OK(st_session_create(graph, interner, &(st_signature){.inputs = NAMES("x")}, &session));
  OK(st_runner_create(session, &runner));
  OK(st_runner_run(runner, ARRAYS(x), &results));
  CHECK(result_holds(results, 0, FLOATS(-2, -6)));
  FAILS(ST_BAD_LENGTH, st_runner_run(runner, ARRAYS(x, x), &results));

  const int64_t *shape = inspect(x).words;
  OK(st_session_footprint(session, &shape, 1, &footprint));
  st_memory workspace = lend(NULL, footprint.workspace_bytes - 1);
  OK(st_runner_create_in(&workspace, session, &runner));
  FAILS(ST_TOO_SMALL, st_runner_run_into(runner, ARRAYS(x), ARRAYS(z)));
  workspace = lend(NULL, footprint.workspace_bytes);
  OK(st_runner_create_in(&workspace, session, &runner));
  OK(st_runner_run_into(runner, ARRAYS(x), ARRAYS(z)));
  CHECK(holds(z, FLOATS(-2, -6)));
  FAILS(ST_BAD_OUTPUT, st_runner_run_into(runner, ARRAYS(x), ARRAYS(x)));

  st_cache_counts plans;
  OK(st_cache_stats(session, &plans));
  CHECK(plans.entries == 1 && plans.misses == 1);
}

#define AT(node, index) {node, index}
#define ADDRESSES(...) LIST(st_address, __VA_ARGS__)

static void scopes(void) {
  enum { CONDITION = 1, DOUBLE, NEGATE };
  st_array limit = floats(NULL, 0, FLOATS(100)), value = floats(NULL, 0, FLOATS(3)), result;
  st_state state;
  bool found;
  OK(st_state_create(&state));
  for (int scope = CONDITION; scope <= NEGATE; scope++) OK(st_state_register_scope(state, scope));
  FAILS(ST_BAD_INPUT, st_state_register_scope(state, DOUBLE));
  OK(st_state_set_variable(state, ((st_address){-1, 0}), limit));
  OK(st_state_attach(state, CONDITION, 10, "less", NULL, ADDRESSES(AT(0, 0), AT(-1, 0))));
  OK(st_state_attach(state, DOUBLE, 20, "add", NULL, ADDRESSES(AT(0, 0), AT(0, 0))));
  OK(st_state_define_return(state, DOUBLE, 21, ADDRESSES(AT(20, 0))));
  OK(st_state_attach(state, NEGATE, 30, "neg", NULL, ADDRESSES(AT(0, 0))));

  const int32_t loop[] = {CONDITION, DOUBLE}, branch[] = {CONDITION, NEGATE, DOUBLE};
  OK(st_state_run(state, ST_WHILE, loop, 2, ARRAYS(value), &result, 1));
  CHECK(holds(result, FLOATS(192)));
  OK(st_state_run(state, ST_CONDITIONAL, branch, 3, ARRAYS(result), &result, 1));
  CHECK(holds(result, FLOATS(-192)));
  OK(st_state_run(state, ST_CONDITIONAL, branch, 3, ARRAYS(value), &result, 1));
  CHECK(holds(result, FLOATS(6)));

  FAILS(ST_BAD_INPUT, st_state_run(state, 30, loop, 2, ARRAYS(value), &result, 1));
  FAILS(ST_BAD_INPUT, st_state_run(state, ST_WHILE, loop, 2, NULL, 0, NULL, 0));
  FAILS(ST_BAD_LENGTH, st_state_run(state, ST_WHILE, loop, 2, ARRAYS(value), &result, 65537));
  OK(st_set_limits(state, &(st_limits){.iterations = 3}));
  FAILS(ST_KERNEL_FAILURE, st_state_run(state, ST_WHILE, loop, 2, ARRAYS(value), &result, 1));
  OK(st_state_forget_scope(state, DOUBLE));
  OK(st_state_has_scope(state, DOUBLE, &found));
  CHECK(!found);
  FAILS(ST_KERNEL_FAILURE, st_state_forget_scope(state, DOUBLE));
}

void test_graphs(void) { loading(), requests(), stores(), declarations(), sessions(), scopes(); }
