// The library with no heap: a compiled model runs with changing batch sizes in one static.
// moons.c is from `shapetrie compile moons.fb moons.c --input x=1..8x2`.
#include "../../models/moons.c"
#include "board.h"

static uint64_t memory[MOONS_MEMORY_BYTES / sizeof(uint64_t)];
static st_interpreter interpreter;

void on_tick(void) {}

int main(void) {
  CHECK(st_interpreter_init(&interpreter, &moons_image, memory, sizeof memory) == ST_OK);
  for (int64_t rows = 1; rows <= 8; rows++) {
    st_tensor input, output;
    CHECK(st_interpreter_plan(&interpreter, &(st_dims){(int64_t[]){rows, 2}, 2}, 1) == ST_OK);
    CHECK(st_interpreter_input(&interpreter, 0, &input) == ST_OK);
    // The points lie on each of the two moons in turn.
    float(*points)[2] = input.data;
    for (int row = 0; row < rows; row++) points[row][0] = row % 2, points[row][1] = row % 2 ? -0.5f : 1;

    CHECK(st_interpreter_run(&interpreter) == ST_OK);
    CHECK(st_interpreter_output(&interpreter, 0, &output) == ST_OK && output.dims[0] == rows);
    float(*probabilities)[2] = output.data;
    for (int row = 0; row < rows; row++) CHECK(probabilities[row][row % 2] > 0.9f);
  }

  CHECK(st_interpreter_plan(&interpreter, &(st_dims){(int64_t[]){9, 2}, 2}, 1) == ST_BAD_SHAPE);
  CHECK(interpreter.shortfall.needed == 9 && interpreter.shortfall.available == 8);
  print("compiled passed\n");
  return 0;
}
