// Compiled models.
#include "../../../examples/models/moons.c"
#include "../check.h"

#define ROWS(rows) (&(st_dims){(int64_t[]){rows, 2}, 2}), 1

static bool lacks(const st_interpreter *interpreter, int64_t needed, int64_t available) {
  return interpreter->shortfall.needed == needed && interpreter->shortfall.available == available;
}

static void test_runs(st_interpreter *interpreter) {
  st_tensor input, output;
  FAILS(ST_NOT_FOUND, st_interpreter_input(interpreter, 0, &input));
  FAILS(ST_NOT_FOUND, st_interpreter_run(interpreter));
  for (int64_t rows = 1; rows <= 8; rows++) {
    OK(st_interpreter_plan(interpreter, ROWS(rows)));
    FAILS(ST_NOT_FOUND, st_interpreter_output(interpreter, 0, &output));
    OK(st_interpreter_input(interpreter, 0, &input));
    CHECK(input.dtype == ST_FLOAT32 && input.rank == 2 && input.dims[0] == rows && input.scale == 0);
    CHECK(input.size == (size_t)rows * 2 * sizeof(float));
    // A plan serves for any number of runs.
    for (int moon = 0; moon < 2; moon++) {
      float(*points)[2] = input.data;
      for (int row = 0; row < rows; row++) points[row][0] = moon, points[row][1] = 1 - 1.5f * moon;
      OK(st_interpreter_run(interpreter));
      OK(st_interpreter_output(interpreter, 0, &output));
      CHECK(output.dims[0] == rows && ((const float *)output.data)[2 * (rows - 1) + moon] > 0.9f);
    }
  }
  FAILS(ST_NOT_FOUND, st_interpreter_input(interpreter, 1, &input));
  FAILS(ST_NOT_FOUND, st_interpreter_output(interpreter, 1, &output));
  OK(st_interpreter_reset(interpreter));

  FAILS(ST_BAD_SHAPE, st_interpreter_plan(interpreter, ROWS(9)));
  CHECK(lacks(interpreter, 9, 8) && interpreter->shortfall.axis == 0);
  FAILS(ST_NOT_FOUND, st_interpreter_run(interpreter));
  FAILS(ST_BAD_RANK, st_interpreter_plan(interpreter, &(st_dims){NULL, 0}, 1));
  FAILS(ST_NULL_POINTER, st_interpreter_plan(interpreter, &(st_dims){NULL, 2}, 1));
  FAILS(ST_BAD_LENGTH, st_interpreter_plan(interpreter, NULL, 0));
}

void test_images(void) {
  st_image_info info;
  OK(st_image_describe(&moons_image, &info));
  CHECK(info.memory_size == MOONS_MEMORY_BYTES && info.input_count == 1 && info.output_count == 1);

  st_interpreter interpreter = {0};
  char *memory = malloc(MOONS_MEMORY_BYTES);
  FAILS(ST_STALE_HANDLE, st_interpreter_run(&interpreter));
  OK(st_interpreter_init(&interpreter, &moons_image, memory, MOONS_MEMORY_BYTES));
  test_runs(&interpreter);

  OK(st_interpreter_init(&interpreter, &moons_image, memory, MOONS_MEMORY_BYTES - 1));
  OK(st_interpreter_plan(&interpreter, ROWS(7)));
  FAILS(ST_TOO_SMALL, st_interpreter_plan(&interpreter, ROWS(8)));
  CHECK(lacks(&interpreter, MOONS_MEMORY_BYTES, MOONS_MEMORY_BYTES - 1));
  FAILS(ST_TOO_SMALL, st_interpreter_init(&interpreter, &moons_image, memory, 8));
  CHECK(lacks(&interpreter, MOONS_MEMORY_BYTES, 8));
  FAILS(ST_STALE_HANDLE, st_interpreter_plan(&interpreter, ROWS(1)));
  FAILS(ST_BAD_PARAMS, st_interpreter_init(&interpreter, &moons_image, memory + 1, MOONS_MEMORY_BYTES - 1));

  st_image image = moons_image;
  image.kernel_count--;
  FAILS(ST_NOT_FOUND, st_interpreter_init(&interpreter, &image, memory, MOONS_MEMORY_BYTES));
  image.kernel_count += 2;
  FAILS(ST_NULL_POINTER, st_interpreter_init(&interpreter, &image, memory, MOONS_MEMORY_BYTES));

  uint64_t copy[MOONS_IMAGE_BYTES / 8];
  image = moons_image;
  image.data = memcpy(copy, moons_image.data, sizeof copy), image.size -= 8;
  FAILS(ST_BAD_LENGTH, st_interpreter_init(&interpreter, &image, memory, MOONS_MEMORY_BYTES));
  CHECK(lacks(&interpreter, MOONS_IMAGE_BYTES, MOONS_IMAGE_BYTES - 8));
  image.size += 8, copy[40] ^= 1;
  FAILS(ST_BAD_INPUT, st_image_describe(&image, &info));
  free(memory);
}
