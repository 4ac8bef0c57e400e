// The library with a heap but no operating system: runs a model whose weights stay in flash.
#include <shapetrie.h>

#include "board.h"
#include "heap.h"

__asm__(".section .rodata; .balign 8; model: .incbin \"examples/models/moons.fb\"; model_end: .previous");
extern const char model[], model_end[];

void on_tick(void) {}

static st_array matrix_over(float (*values)[2][2]) {
  static const int64_t words[] = {2, 2, 2, 2, 1, 8192, 1, ST_ROW_MAJOR};
  st_array array;
  CHECK(st_array_wrap(&(st_memory){.data = values, .size = sizeof *values}, words, 0, true, &array) == ST_OK);
  return array;
}

int main(void) {
  static uint64_t workspace[128];
  const char *input = "x", *output = "probabilities";
  const st_signature signature = {.inputs = &input, .input_count = 1, .outputs = &output, .output_count = 1};
  st_interner interner;
  st_graph graph;
  st_session session;
  st_runner runner;
  CHECK(st_interner_create(&(st_config){.capacity = 8, .max_rank = 2}, &interner) == ST_OK);
  CHECK(st_graph_load(&(st_memory){.data = (void *)model, .size = (size_t)(model_end - model)}, &graph) == ST_OK);
  CHECK(st_session_create(graph, interner, &signature, &session) == ST_OK);
  CHECK(st_runner_create_in(&(st_memory){.data = workspace, .size = sizeof workspace}, session, &runner) == ST_OK);

  float points[2][2] = {{0, 1}, {1, -0.5f}}, probabilities[2][2] = {{0}};
  st_array source = matrix_over(&points), target = matrix_over(&probabilities);
  CHECK(st_runner_run_into(runner, &source, 1, &target, 1) == ST_OK);
  CHECK(probabilities[0][0] > 0.9f && probabilities[1][1] > 0.9f);

  // The first run made the plan. Later ones allocate nothing.
  size_t before = blocks_made;
  points[0][0] = 2, points[0][1] = 0;
  CHECK(st_runner_run_into(runner, &source, 1, &target, 1) == ST_OK);
  CHECK(probabilities[0][1] > 0.9f && blocks_made == before);

  st_live_counts live;
  CHECK(st_destroy_all() == ST_OK && st_live(&live) == ST_OK);
  CHECK(blocks_freed > 0 && live.interners + live.objects + live.buffers + live.graphs == 0);
  print("model passed\n");
  return 0;
}
