// Arrays, views, constants and TAD packs.
#include "../check.h"

static const int64_t matrix[] = {2, 2, 3, 3, 1, 8192, 1, 'c'};

static st_array counting(void) { return floats(INTS(2, 3), FLOATS(0, 1, 2, 3, 4, 5)); }

static void making(void) {
  st_array zeros, wrapped, over;
  st_live_counts live;
  OK(st_array_create(matrix, &zeros));
  CHECK(holds(zeros, FLOATS(0, 0, 0, 0, 0, 0)));
  OK(st_live(&live));
  CHECK(live.objects == 1 && live.arrays == 1 && live.array_bytes == 24 && live.buffers == 1);
  FAILS(ST_BAD_LENGTH, st_array_from_data(ST_FLOAT32, INTS(2), (float[]){1}, 4, &over));
  FAILS(ST_OUT_OF_MEMORY, st_array_create(((int64_t[]){1, INT64_MAX, 1, 8192, 1, 'c'}), &over));

  // Lent memory is used where it lies.
  st_memory memory = lend((float[]){9, 0, 1, 2, 3, 4, 5}, 28);
  float *own = memory.data;
  OK(st_array_wrap(&memory, matrix, 1, true, &wrapped));
  st_array_info info = inspect(wrapped);
  CHECK(info.buffer == own && info.data == own + 1 && info.offset == 1 && info.buffer_length == 7);
  CHECK(info.length == 6 && info.word_count == 8 && info.rank == 2 && info.dtype == ST_FLOAT32);
  CHECK(info.dims[1] == 3 && info.strides[0] == 3 && info.is_contiguous && info.is_writable);
  CHECK(memcmp(info.words, matrix, sizeof matrix) == 0);
  OK(st_array_create_over(wrapped, ((int64_t[]){1, 2, 6, 8192, 6, 'c'}), 0, &over));
  OK(st_array_fill(over, -1));
  CHECK(own[0] == -1 && own[1] == 0 && own[6] == -1);
  FAILS(ST_BAD_SHAPE, st_array_create_over(wrapped, matrix, 2, &zeros));
  OK(st_destroy(wrapped));
  CHECK(open_loans == 1);
  OK(st_destroy(over));
  CHECK(open_loans == 0);

  static const float fixed[6] = {0};
  OK(st_array_wrap(&(st_memory){.data = (void *)fixed, .size = 24}, matrix, 0, false, &wrapped));
  OK(st_array_index(wrapped, 0, 0, &over));
  FAILS(ST_READ_ONLY, st_array_fill(wrapped, 1));
  FAILS(ST_READ_ONLY, st_array_assign(over, over));

  st_interner interner = small_interner();
  st_shape shape, same;
  OK(st_array_intern(zeros, interner, &shape));
  OK(st_lookup(interner, matrix, &same));
  CHECK(shape == same);
}

static void views(void) {
  st_array array = counting(), view, other;
  OK(st_array_slice(array, 1, ST_NO_BOUND, ST_NO_BOUND, -2, &view));
  CHECK(holds(view, FLOATS(2, 0, 5, 3)));
  FAILS(ST_BAD_SHAPE, st_array_reshape(view, INTS(4), &other));
  OK(st_array_permute(array, INTS(1, 0), &view));
  CHECK(holds(view, FLOATS(0, 3, 1, 4, 2, 5)));
  OK(st_array_reshape(array, INTS(3, 2), &other));
  OK(st_array_format(other, TEXT));
  TEXT_IS("[[0. 1.]\n [2. 3.]\n [4. 5.]]");

  // The source is read as it was, though it shares the buffer.
  OK(st_array_assign(other, view));
  CHECK(holds(array, FLOATS(0, 3, 1, 4, 2, 5)));
  OK(st_array_index(array, 0, -1, &view));
  OK(st_array_broadcast(view, INTS(2, 3), &other));
  CHECK(holds(other, FLOATS(4, 2, 5, 4, 2, 5)));
  FAILS(ST_READ_ONLY, st_array_fill(other, 0));

  uint64_t base;
  FAILS(ST_NOT_FOUND, st_array_device_base(array, &base));
  OK(st_array_with_device_base(array, 0x8000, &other));
  OK(st_array_index(other, 0, 1, &view));
  OK(st_array_device_base(view, &base));
  CHECK(base == 0x8000);
}

static void elements(void) {
  st_array array = counting(), view;
  float read[6];
  size_t size, found;
  OK(st_array_read(array, read, sizeof read, &size));
  CHECK(size == 24 && read[5] == 5);
  OK(st_array_estimate_threshold(array, 5, 3, &found));
  CHECK(found == 2);
  OK(st_array_copy_buffer(array, 2, array, 1, 3));
  CHECK(holds(array, FLOATS(0, 1, 1, 2, 3, 5)));
  CHECK(st_array_copy_buffer(array, 4, array, 0, 3) != ST_OK);

  // Into its own memory.
  OK(st_array_permute(array, INTS(1, 0), &view));
  void *own = inspect(array).data;
  OK(st_array_read(view, own, 24, NULL));
  OK(st_array_read(array, own, 24, NULL));
  CHECK(holds(array, FLOATS(0, 2, 1, 3, 1, 5)));

  st_generator generator, copy;
  OK(st_generator_seeded(ST_PHILOX, 1, &generator));
  copy = generator;
  OK(st_array_fill_random(array, &generator, &(st_distribution){ST_UNIFORM, {-1, 1}}));
  OK(st_random_fill(&copy, &(st_distribution){ST_UNIFORM, {-1, 1}}, read, 6));
  CHECK(holds(array, read, 6) && copy.node == generator.node);
}

static void caches(void) {
  st_constant_cache constants;
  st_array first, second;
  st_cache_counts counts;
  OK(st_constant_cache_create(4096, &constants));
  OK(st_constant_from_int64(constants, INTS(1, 2), ST_INT32, &first));
  OK(st_constant_from_int64(constants, INTS(1, 2), ST_INT32, &second));
  CHECK(inspect(first).data == inspect(second).data && ((int32_t *)inspect(first).data)[1] == 2);
  OK(st_constant_from_double(constants, LIST(double, 0.5), ST_FLOAT16, &second));
  CHECK(*(uint16_t *)inspect(second).data == 0x3800);
  OK(st_cache_stats(constants, &counts));
  CHECK(counts.entries == 2 && counts.hits == 1 && counts.misses == 2);
  OK(st_cache_clear(constants));
  OK(st_cache_stats(constants, &counts));
  CHECK(counts.entries == 0 && holds(first, FLOATS(1, 2)));
  FAILS(ST_READ_ONLY, st_array_fill(first, 0));

  st_array array = counting(), column;
  st_interner interner = small_interner();
  st_tad_cache tads;
  st_tad_pack pack, ranked;
  st_tad_info info;
  OK(st_tad_cache_create(interner, 4096, &tads));
  OK(st_tad_cache_pack(tads, array, INTS(0), false, &pack));
  OK(st_tad_cache_pack(tads, array, INTS(0), true, &ranked));
  OK(st_destroy(tads));
  OK(st_tad_pack_inspect(pack, &info));
  CHECK(info.count == 3 && info.offsets[2] == 2);
  SAME(info.words, 1, 2, 3);
  OK(st_tad_pack_inspect(ranked, &info));
  SAME(info.words, 2, 2, 1);
  OK(st_array_tad(array, pack, 1, &column));
  CHECK(holds(column, FLOATS(1, 4)));
  FAILS(ST_BAD_SHAPE, st_array_tad(column, pack, 0, &first));
}

void test_arrays(void) { making(), views(), elements(), caches(); }
