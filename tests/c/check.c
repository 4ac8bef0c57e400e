#include "check.h"

#include <math.h>
#include <unistd.h>

int64_t words[ST_MAX_WORDS];
char text[1 << 16];
_Thread_local int should_succeed;
_Atomic int open_loans;

void failed(const char *file, int line, const char *what) {
  fprintf(stderr, "%s:%d: %s\nthe last failure was %s: %s\n", file, line, what,
          st_status_name(st_error_status()), st_error_message());
  // Not `exit`, as this may be an exit handler.
  _exit(1);
}

static void release(void *block) {
  free(block);
  open_loans--;
}

st_memory lend(const void *bytes, size_t size) {
  void *block = malloc(size);
  CHECK(block);
  if (bytes) memcpy(block, bytes, size);
  open_loans++;
  return (st_memory){block, size, release, block};
}

st_memory lend_file(const char *path) {
  static char bytes[1 << 16];
  FILE *file = fopen(path, "rb");
  CHECK(file);
  size_t size = fread(bytes, 1, sizeof bytes, file);
  CHECK(feof(file) && fclose(file) == 0);
  return lend(bytes, size);
}

st_array floats(const int64_t *dims, size_t rank, const float *values, size_t count) {
  st_array array;
  OK(st_array_from_data(ST_FLOAT32, dims, rank, values, count * sizeof *values, &array));
  return array;
}

bool holds(st_array array, const float *values, size_t count) {
  st_array copy;
  OK(st_array_copy(array, ST_FLOAT32, ST_ROW_MAJOR, &copy));
  st_array_info info = inspect(copy);
  bool is_same = info.length == count;
  for (size_t place = 0; is_same && place < count; place++) {
    is_same = fabsf(((float *)info.data)[place] - values[place]) < 1e-5f;
  }
  OK(st_destroy(copy));
  return is_same;
}

bool result_holds(st_results results, size_t index, const float *values, size_t count) {
  st_array array;
  OK(st_results_array(results, index, &array));
  bool is_same = holds(array, values, count);
  OK(st_destroy(array));
  return is_same;
}

st_array_info inspect(st_array array) {
  st_array_info info;
  OK(st_array_inspect(array, &info));
  return info;
}

st_interner small_interner(void) {
  st_interner interner;
  OK(st_interner_create(&(st_config){.capacity = 64, .max_rank = 4}, &interner));
  return interner;
}

st_graph graph_of(const char *op) {
  st_builder builder;
  st_graph graph;
  OK(st_builder_create(&builder));
  OK(st_builder_placeholder(builder, "x", ST_FLOAT32, INTS(-1)));
  OK(st_builder_op(builder, op, NULL, NAMES("x"), NAMES("y")));
  OK(st_builder_finish(builder, &graph));
  OK(st_destroy(builder));
  return graph;
}

void check_nothing_is_left(void) {
  st_live_counts live;
  OK(st_live(&live));
  CHECK(memcmp(&live, &(st_live_counts){0}, sizeof live) == 0);
  CHECK(open_loans == 0);
}
