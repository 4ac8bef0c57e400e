// TFLite models, and their levels.
#include "../check.h"

static void levels(void) {
  int8_t levels[4];
  float reals[4];
  OK(st_quantize(0.5f, -10, (float[]){1.3f, -0.25f, -200, 200}, levels, 4));
  CHECK(memcmp(levels, (int8_t[]){-7, -11, -128, 127}, sizeof levels) == 0);
  OK(st_dequantize(0.5f, -10, levels, reals, 4));
  CHECK(memcmp(reals, (float[]){1.5f, -0.5f, -59, 68.5f}, sizeof reals) == 0);
  FAILS(ST_BAD_PARAMS, st_quantize(0, 0, reals, levels, 4));
  FAILS(ST_BAD_PARAMS, st_dequantize(1, 128, levels, reals, 4));
}

static void scales(void) {
  st_memory file = lend_file("examples/models/waves.tflite");
  st_graph graph;
  float scale;
  int32_t zero_point;
  OK(st_graph_load(&file, &graph));
  OK(st_graph_quantization(graph, "kind", &scale, &zero_point));
  CHECK(scale == 1.f / 256 && zero_point == -128);
  FAILS(ST_NOT_FOUND, st_graph_quantization(graph, "no such variable", &scale, &zero_point));
  FAILS(ST_BAD_INPUT, st_graph_open("tests/fixtures/tflite/unsupported.tflite", &graph));
  CHECK(strstr(st_error_message(), "custom ops"));
}

// An LSTM's first eight results, for an input whose levels are all 1.
static uint64_t first_results(st_runner runner) {
  float ones[2 * 5 * 7];
  uint64_t first;
  for (size_t place = 0; place < COUNT(ones); place++) ones[place] = 1;
  st_results results;
  st_array result;
  OK(st_runner_run(runner, ARRAYS(floats(INTS(2, 5, 7), ones, COUNT(ones))), &results));
  OK(st_results_array(results, 0, &result));
  memcpy(&first, inspect(result).data, sizeof first);
  return first;
}

static void state(void) {
  st_graph graph;
  st_session session;
  st_runner runner;
  OK(st_graph_open("tests/fixtures/tflite/lstm_int8/model.tflite", &graph));
  OK(st_session_create(graph, small_interner(), &(st_signature){.inputs = (const char *[]){"x0"}, .input_count = 1},
                       &session));
  OK(st_runner_create(session, &runner));
  uint64_t first = first_results(runner);
  CHECK(first_results(runner) != first);
  OK(st_runner_reset(runner));
  CHECK(first_results(runner) == first);
}

void test_quantized(void) {
  levels();
  scales();
  state();
}
