// Every function, used rightly and, through probes.py, wrongly. Takes a folder to write files in.
#include "../check.h"

void test_shapes(void), test_interner(void), test_values(void), test_random(void), test_arrays(void), test_npy(void),
    test_ops(void), test_graphs(void), test_lifecycle(void), test_misuse(void);
void test_quantized(void), test_images(void);

const char *folder;
// For the probes: no call takes both of these kinds at one place.
uint64_t a_shape, a_phase;

int main(int count, char **arguments) {
  CHECK(count == 2);
  folder = arguments[1];
  st_interner interner;
  CHECK(st_interner_create(&(st_config){.capacity = 1}, &interner) == ST_OK);
  CHECK(st_phase_open(interner, "", &a_phase) == ST_OK);
  CHECK(st_intern(interner, (int64_t[]){0, 8192, 1, 99}, &a_shape) == ST_OK);

  void (*tests[])(void) = {test_shapes, test_interner, test_values, test_random,    test_arrays, test_npy,
                           test_ops,    test_graphs,   test_lifecycle, test_misuse,
                           test_quantized, test_images};
  for (size_t test = 0; test < COUNT(tests); test++) {
    tests[test]();
    OK(st_destroy_all());
    check_nothing_is_left();
  }
}
