// Runs a model on the points in an npy file, and prints the likeliest class of each.
//
//   cc examples/c/classify.c $(pkg-config --cflags --libs shapetrie) -o classify
//   ./classify examples/models/moons.fb examples/models/points.npy
#include <shapetrie.h>
#include <stdio.h>
#include <stdlib.h>

static void check(st_status status) {
  if (status != ST_OK) {
    fprintf(stderr, "%s: %s\n", st_status_name(status), st_error_message());
    exit(1);
  }
}

static void destroy_all(void) { st_destroy_all(); }

int main(int count, char **arguments) {
  if (count != 3) {
    fprintf(stderr, "usage: %s MODEL.fb POINTS.npy\n", arguments[0]);
    return 2;
  }
  atexit(destroy_all);

  st_interner interner;
  st_graph graph;
  st_session session;
  st_runner runner;
  const char *input = "x", *output = "probabilities";
  const st_signature signature = {.inputs = &input, .input_count = 1, .outputs = &output, .output_count = 1};
  check(st_interner_global(NULL, &interner));
  check(st_graph_open(arguments[1], &graph));
  check(st_session_create(graph, interner, &signature, &session));
  check(st_runner_create(session, &runner));

  st_npy_file file;
  st_array points, probabilities;
  st_results results;
  check(st_npy_open(arguments[2], &file));
  check(st_npy_read(file, 0, &points));
  check(st_runner_run(runner, &points, 1, &results));
  check(st_results_array(results, 0, &probabilities));

  st_array_info info;
  check(st_array_inspect(probabilities, &info));
  if (info.dtype != ST_FLOAT32 || info.rank != 2 || info.dims[1] == 0) {
    fprintf(stderr, "the model gives no row of floats for each point\n");
    return 1;
  }
  for (int64_t point = 0; point < info.dims[0]; point++) {
    // A runner's results are row-major.
    const float *row = (const float *)info.data + point * info.dims[1];
    int best = 0;
    for (int other = 1; other < info.dims[1]; other++) best = row[other] > row[best] ? other : best;
    printf("class %d, probability %.2f\n", best, row[best]);
  }
}
