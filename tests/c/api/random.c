// Generators. The integers are libnd4j's check values.
#include "../check.h"

void test_random(void) {
  st_generator generator, before;
  int32_t int32;
  int64_t int64, next64;
  float single, next_single;
  double wide, next_wide;

  OK(st_generator_seeded(ST_LIBND4J, 119, &generator));
  CHECK(generator.root == 119 && generator.node == -559038824);
  const int32_t expected[] = {818704318, 228003418, 1334868984};
  for (size_t place = 0; place < COUNT(expected); place++) {
    OK(st_random_int32(&generator, &int32));
    CHECK(int32 == expected[place]);
  }

  OK(st_generator_from_states(ST_PHILOX, 119, 5, &generator));
  OK(st_random_int32_at(&generator, 0, &int32));
  OK(st_random_float_at(&generator, 0, &single));
  CHECK(int32 == 2102728723 && single == (float)(2102728723 >> 9) / (1 << 23));

  // A draw is the value at index 1, and then a step.
  before = generator;
  OK(st_random_int64_at(&generator, 1, &int64));
  OK(st_random_int64(&generator, &next64));
  OK(st_generator_rewind(&before, 0xdeadbeef));
  CHECK(int64 == next64 && int64 >= 0 && generator.node == before.node && generator.node != 5);
  OK(st_random_float_at(&generator, 1, &single));
  OK(st_random_float(&generator, &next_single));
  OK(st_random_double_at(&generator, 1, &wide));
  OK(st_random_double(&generator, &next_wide));
  CHECK(single == next_single && wide == next_wide && 0 < wide && wide < 1);

  float values[3] = {0};
  before = generator;
  OK(st_random_fill(&generator, &(st_distribution){ST_UNIFORM, {0, 2}}, values, 3));
  OK(st_random_float_at(&before, 2, &single));
  CHECK(values[2] == 2 * single && generator.node != before.node);

  // Each other kind, with parameters that leave nothing to chance.
  static const struct { st_distribution fill; float from, to; } fills[] = {
      {{ST_BERNOULLI, {1}}, 5, 1},          {{ST_BERNOULLI_OF_EACH, {0}}, -1, 0},
      {{ST_GAUSSIAN, {7, 0}}, 5, 7},        {{ST_GAUSSIAN_AROUND_EACH, {0}}, 5, 5},
      {{ST_DROPOUT, {2}}, 5, 5},            {{ST_INVERTED_DROPOUT, {2}}, 5, 2.5},
      {{ST_ALPHA_DROPOUT, {1, 2, 3, 4}}, 5, 13}, {{ST_ALPHA_DROPOUT, {0, 2, 3, 4}}, 5, 11}};
  for (size_t place = 0; place < COUNT(fills); place++) {
    values[0] = fills[place].from;
    OK(st_random_fill(&generator, &fills[place].fill, values, 1));
    CHECK(values[0] == fills[place].to);
  }
  before = generator;
  FAILS(ST_BAD_RNG, st_random_fill(&generator, &(st_distribution){.kind = 8}, values, 1));
  CHECK(generator.node == before.node);
  FAILS(ST_BAD_RNG, st_generator_seeded(2, 0, &generator));

  OK(st_generator_from_states(ST_LIBND4J, 0, 0, &generator));
  CHECK(generator.root == 0 && generator.node == 1298567341);
  OK(st_generator_or_clock(&generator));
  CHECK(generator.root != 0);
}
