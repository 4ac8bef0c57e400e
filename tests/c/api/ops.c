// Single ops, their listing, and traces.
#include "../check.h"

static bool output_holds(st_context context, size_t index, const float *values, size_t count) {
  st_array output;
  OK(st_context_output(context, index, &output));
  return holds(output, values, count);
}

static void running(void) {
  st_array left = floats(INTS(2), FLOATS(1, 2)), right = floats(INTS(2), FLOATS(10, 20)), target;
  st_context context;
  size_t inputs, outputs;
  int64_t hash;
  OK(st_context_create(1, &context));
  OK(st_context_set_inputs(context, ARRAYS(left, right)));
  OK(st_context_run(context, "add"));
  OK(st_context_input_count(context, &inputs));
  OK(st_context_output_count(context, &outputs));
  CHECK(inputs == 2 && outputs == 1 && output_holds(context, 0, FLOATS(11, 22)));
  FAILS(ST_NOT_FOUND, st_context_output(context, 1, &target));
  FAILS(ST_BAD_INPUT, st_context_run(context, "no such op"));
  FAILS(ST_STALE_HANDLE, st_context_set_inputs(context, ARRAYS(right, left + 1000)));

  OK(st_array_copy(left, ST_INT32, ST_ROW_MAJOR, &target));
  OK(st_context_set_output(context, 0, target));
  OK(st_op_hash("subtract", &hash));
  OK(st_context_run_numbered(context, ST_OP_CUSTOM, hash));
  CHECK(holds(target, FLOATS(-9, -18)));
  target = floats(INTS(1), FLOATS(0));
  OK(st_context_set_output(context, 0, target));
  FAILS(ST_BAD_OUTPUT, st_context_run(context, "add"));
  OK(st_context_set_output(context, 0, 0));

  OK(st_context_set_in_place(context, true));
  OK(st_context_run(context, "multiply"));
  CHECK(holds(left, FLOATS(10, 40)));

  // Each result is a view of the input that the other overwrites.
  OK(st_context_set_in_place(context, false));
  OK(st_context_set_output(context, 0, right));
  OK(st_context_set_output(context, 1, left));
  OK(st_context_run(context, "identity_n"));
  CHECK(holds(left, FLOATS(10, 20)) && holds(right, FLOATS(10, 40)));

  const int64_t *shapes[] = {(int64_t[]){2, 2, 3, 3, 1, 8192, 1, 'c'}, (int64_t[]){2, 3, 5, 5, 1, 8192, 1, 'c'}};
  OK(st_context_infer(context, "matmul", shapes, 2, 0, WORDS));
  SAME(words, 2, 2, 5, 5, 1, 8192, 1, 'c');
  FAILS(ST_VALIDATION, st_context_infer(context, "matmul", shapes, 1, 0, WORDS));
}

static void controls(void) {
  st_context context;
  st_generator seeded, after;
  st_array shape;
  float expected[3] = {0};
  OK(st_context_create(1, &context));
  OK(st_array_from_data(ST_INT64, INTS(1), (int64_t[]){3}, 8, &shape));
  OK(st_context_set_inputs(context, ARRAYS(shape)));
  OK(st_context_set_args(context, &(st_args){.floats = (double[]){5, 2}, .float_count = 2}));
  OK(st_generator_seeded(ST_PHILOX, 9, &seeded));
  OK(st_set_generator(context, &seeded));
  OK(st_context_run(context, "random_normal"));
  OK(st_get_generator(context, &after));
  OK(st_random_fill(&seeded, &(st_distribution){ST_GAUSSIAN, {5, 2}}, expected, 3));
  CHECK(output_holds(context, 0, expected, 3) && after.node == seeded.node);
  OK(st_set_limits(context, &(st_limits){.bytes = 8}));
  FAILS(ST_OUT_OF_MEMORY, st_context_run(context, "random_normal"));

  st_thresholds thresholds;
  OK(st_thresholds_set(&(st_thresholds){.tads = 3}));
  OK(st_thresholds_get(&thresholds));
  CHECK(thresholds.elements == 1024 && thresholds.tads == 3);
}

static void listing(void) {
  char entry[100];
  int64_t hash;
  OK(st_op_listing(TEXT));
  OK(st_op_hash("matmul", &hash));
  snprintf(entry, sizeof entry, "%lld:%lld:matmul<<", (long long)hash, (long long)hash);
  CHECK(strstr(text, entry) && strstr(text, "<<-1:0:distribution_uniform<<"));
  CHECK(strstr(text, ">>21 ") && strstr(text, ">>119 -1:0:while<<-1:10:scope<<"));
}

static void tracing(void) {
  st_array input = floats(INTS(3), FLOATS(-5, 0.5, 5));
  st_context context;
  st_trace trace;
  st_trace_info info;
  const st_args args = {.floats = (double[]){0, 1}, .float_count = 2, .ints = INTS(7),
                        .bools = LIST(bool, true), .dtypes = LIST(st_dtype, ST_INT8),
                        .strings = NAMES("note")};
  OK(st_context_create(42, &context));
  FAILS(ST_NOT_FOUND, st_trace_snapshot(context, &trace));
  OK(st_trace_start(context, 1));
  OK(st_context_set_inputs(context, ARRAYS(input)));
  OK(st_context_run(context, "relu"));
  OK(st_context_set_args(context, &args));
  OK(st_context_run(context, "clipbyvalue"));
  CHECK(output_holds(context, 0, FLOATS(0, 0.5, 1)));
  OK(st_trace_snapshot(context, &trace));
  OK(st_destroy(context));

  size_t count;
  const int64_t *shape;
  st_dtype dtype;
  OK(st_trace_count(trace, &count));
  OK(st_trace_inspect(trace, 0, &info));
  CHECK(count == 1 && info.node == 42 && info.input_count == 1 && info.output_count == 1);
  CHECK(info.float_count == 2 && info.floats[1] == 1 && info.ints[0] == 7 && info.bools[0]);
  OK(st_trace_op(trace, 0, TEXT));
  TEXT_IS("clipbyvalue");
  OK(st_trace_string(trace, 0, 0, TEXT));
  TEXT_IS("note");
  OK(st_trace_dtype(trace, 0, 0, &dtype));
  CHECK(dtype == ST_INT8);
  OK(st_trace_input(trace, 0, 0, &shape));
  SAME(shape, 1, 3, 1, 8192);
  OK(st_trace_output(trace, 0, 0, &shape));
  SAME(shape, 1, 3, 1, 8192);
  FAILS(ST_NOT_FOUND, st_trace_output(trace, 0, 1, &shape));
  FAILS(ST_NOT_FOUND, st_trace_inspect(trace, 1, &info));
}

void test_ops(void) { running(), controls(), listing(), tracing(); }
