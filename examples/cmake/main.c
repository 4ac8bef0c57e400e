// Tells the kinds of two waves, each of another length. CMake makes waves.h from the model.
#include "board.h"
#include "waves.h"

enum { SINE, SQUARE, SAWTOOTH, NOISE, KINDS };

static uint64_t memory[WAVES_MEMORY_BYTES / sizeof(uint64_t)];
static st_interpreter interpreter;
static float samples[256];

static void classify(size_t length, float probabilities[KINDS]) {
  st_tensor input, output;
  st_dims dims = {(int64_t[]){1, (int64_t)length, 1, 1}, 4};
  CHECK(st_interpreter_plan(&interpreter, &dims, 1) == ST_OK);
  CHECK(st_interpreter_input(&interpreter, 0, &input) == ST_OK);
  CHECK(st_quantize(input.scale, input.zero_point, samples, input.data, length) == ST_OK);
  CHECK(st_interpreter_run(&interpreter) == ST_OK);
  CHECK(st_interpreter_output(&interpreter, 0, &output) == ST_OK);
  CHECK(st_dequantize(output.scale, output.zero_point, output.data, probabilities, KINDS) == ST_OK);
}

void on_tick(void) {}

int main(void) {
  float probabilities[KINDS];
  CHECK(st_interpreter_init(&interpreter, &waves_image, memory, sizeof memory) == ST_OK);

  for (int at = 0; at < 100; at++) samples[at] = at % 20 < 10 ? 0.8f : -0.8f;
  classify(100, probabilities);
  CHECK(probabilities[SQUARE] > 0.9f);
  print("100 samples: a square wave\n");

  for (int at = 0; at < 256; at++) samples[at] = (float)(at % 20) / 10 - 1;
  classify(256, probabilities);
  CHECK(probabilities[SAWTOOTH] > 0.9f);
  print("256 samples: a sawtooth\n");
  return 0;
}
