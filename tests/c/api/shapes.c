// Shape words. The expected ones are libnd4j's.
#include "../check.h"

enum { F32 = 8192, F64 = 16384 };
static const int64_t matrix[] = {2, 2, 3, 3, 1, F32, 1, 'c'};

static st_shape_info info_of(const int64_t *shape) {
  st_shape_info info;
  OK(st_shape_inspect(shape, &info));
  return info;
}

static void numbers(void) {
  static const struct { st_dtype dtype, number; size_t size; const char *name; } dtypes[] = {
      {ST_BOOL, 1, 1, "bool"},       {ST_FLOAT16, 3, 2, "float16"}, {ST_FLOAT32, 5, 4, "float32"},
      {ST_FLOAT64, 6, 8, "float64"}, {ST_INT8, 7, 1, "int8"},       {ST_INT16, 8, 2, "int16"},
      {ST_INT32, 9, 4, "int32"},     {ST_INT64, 10, 8, "int64"},    {ST_UINT8, 11, 1, "uint8"},
      {ST_UINT16, 12, 2, "uint16"},  {ST_UINT32, 13, 4, "uint32"},  {ST_UINT64, 14, 8, "uint64"},
      {ST_BFLOAT16, 17, 2, "bfloat16"}};
  for (size_t place = 0, size; place < COUNT(dtypes); place++) {
    OK(st_dtype_size(dtypes[place].dtype, &size));
    OK(st_dtype_name(dtypes[place].dtype, TEXT));
    CHECK(dtypes[place].dtype == dtypes[place].number && size == dtypes[place].size);
    TEXT_IS(dtypes[place].name);
  }
  FAILS(ST_BAD_PARAMS, st_dtype_name(2, TEXT));

  static const struct { st_status status; const char *name; } statuses[] = {
      {0, "OK"}, {1, "BAD_INPUT"}, {2, "BAD_SHAPE"}, {3, "BAD_RANK"}, {4, "BAD_PARAMS"},
      {5, "BAD_OUTPUT"}, {6, "BAD_RNG"}, {7, "BAD_EPSILON"}, {8, "BAD_GRADIENTS"}, {9, "BAD_BIAS"},
      {20, "VALIDATION"}, {30, "BAD_GRAPH"}, {31, "BAD_LENGTH"}, {32, "BAD_DIMENSIONS"},
      {33, "BAD_ORDER"}, {34, "BAD_ARGUMENTS"}, {40, "DOUBLE_WRITE"}, {45, "DOUBLE_READ"},
      {50, "KERNEL_FAILURE"}, {100, "TRUE"}, {101, "FALSE"}, {119, "MAYBE"}};
  for (size_t place = 0; place < COUNT(statuses); place++) {
    CHECK(strcmp(st_status_name(statuses[place].status) + 3, statuses[place].name) == 0);
  }
  CHECK(strcmp(st_status_name(-1), "unknown status") == 0);
  CHECK(strcmp(st_version(), VERSION) == 0);
}

static void making(void) {
  OK(st_shape_dense(ST_FLOAT32, ST_COLUMN_MAJOR, INTS(2, 3), WORDS));
  SAME(words, 2, 2, 3, 1, 2, F32, 1, 'f');
  OK(st_shape_strided(ST_FLOAT32, (int64_t[]){2, 3}, INTS(3, 1), WORDS));
  CHECK(memcmp(words, matrix, sizeof matrix) == 0);
  st_shape_info info = info_of(matrix);
  CHECK(info.rank == 2 && info.dtype == ST_FLOAT32 && info.order == ST_ROW_MAJOR && info.ews == 1);
  CHECK(info.length == 6 && info.span == 6 && !info.flags && !info.defects && !info.is_scalar);

  OK(st_shape_described(ST_FLOAT32, ST_ROW_MAJOR, (int64_t[]){2, 3}, INTS(2, 1), 5, WORDS));
  CHECK(info_of(words).defects == 3 && info_of(words).hash != info.hash);
  OK(st_defects_format(3, TEXT));
  TEXT_IS("incorrect strides and ews");

  int64_t length;
  OK(st_shape_padded(ST_FLOAT32, ST_ROW_MAJOR, (int64_t[]){2, 3}, INTS(1, 2), WORDS, &length));
  SAME(words, 2, 2, 3, 5, 1, F32 | ST_FLAG_VIEW, 0, 'c');
  CHECK(length == 15);

  OK(st_shape_dense(ST_FLOAT32, ST_ROW_MAJOR, NULL, 0, WORDS));
  SAME(words, 0, F32, 1, 'c');
  OK(st_shape_six_word_form(words, WORDS));
  SAME(words, 0, 0, 1, F32, 1, 'c');
  CHECK(info_of(words).is_scalar);
  OK(st_shape_from_words(words, 6, WORDS));
  SAME(words, 0, F32, 1, 'c');
  OK(st_shape_with_flags(words, 0, ST_FLAG_EMPTY, WORDS));
  CHECK(info_of(words).length == 0);

  int32_t sign;
  OK(st_shape_compare(matrix, matrix, &sign));
  CHECK(sign == 0);
  OK(st_shape_compare((int64_t[]){0, F32, 1, 'c'}, matrix, &sign));
  CHECK(sign == -1);
  OK(st_shape_format(matrix, TEXT));
  CHECK(strstr(text, "float32") && strstr(text, "[2, 3]"));
}

static void deriving(void) {
  OK(st_shape_cast(matrix, ST_FLOAT64, WORDS));
  SAME(words, 2, 2, 3, 3, 1, F64, 1, 'c');
  OK(st_shape_to_dense(words, ST_FLOAT32, ST_COLUMN_MAJOR, WORDS));
  SAME(words, 2, 2, 3, 1, 2, F32, 1, 'f');

  int64_t flag;
  OK(st_flag_copy_offset(10, &flag));
  CHECK(flag == INT64_C(1) << 37);
  FAILS(ST_BAD_PARAMS, st_flag_copy_offset(11, &flag));
  OK(st_shape_with_flags(matrix, 0, ST_FLAG_NEEDS_COPY | flag, WORDS));
  OK(st_shape_with_flags(words, ST_FLAG_ALL_COPY_OFFSETS, ST_FLAG_VIEW, WORDS));
  CHECK(info_of(words).flags == (ST_FLAG_NEEDS_COPY | ST_FLAG_VIEW));

  OK(st_shape_broadcast(matrix, 3, INTS(0, 2), WORDS));
  SAME(words, 3, 2, 1, 3, 3, 0, 1);
  OK(st_shape_remove_unit_axes(words, INTS(1), WORDS));
  SAME(words, 2, 2, 3, 3, 1);
  OK(st_shape_sub_array(matrix, INTS(1), WORDS));
  SAME(words, 1, 3, 1);
  OK(st_shape_tad(matrix, INTS(0), WORDS));
  SAME(words, 1, 2, 3);
  size_t count;
  OK(st_shape_tad_offsets(matrix, INTS(1), WORDS, &count));
  SAME(words, 0, 3);
  CHECK(count == 2);
}

static void refusals(void) {
  FAILS(ST_BAD_SHAPE, st_shape_dense(ST_FLOAT32, ST_ROW_MAJOR, INTS(-1), WORDS));
  FAILS(ST_BAD_SHAPE, st_shape_dense(ST_FLOAT32, ST_ROW_MAJOR, INTS(INT64_MAX, 2), WORDS));
  FAILS(ST_BAD_ORDER, st_shape_dense(ST_FLOAT32, 'x', INTS(2), WORDS));
  FAILS(ST_BAD_RANK, st_shape_dense(ST_FLOAT32, ST_ROW_MAJOR, (int64_t[33]){0}, 33, WORDS));
  FAILS(ST_BAD_RANK, st_shape_cast((int64_t[]){33}, ST_BOOL, WORDS));
  FAILS(ST_BAD_LENGTH, st_shape_from_words(matrix, 7, WORDS));
  FAILS(ST_BAD_DIMENSIONS, st_shape_sub_array(matrix, INTS(2), WORDS));
  FAILS(ST_TOO_SMALL, st_shape_cast(matrix, ST_BOOL, words, ST_WORDS(2) - 1));

  // Four words without a dtype are not taken for the start of six.
  int64_t *four = calloc(4, sizeof *four);
  CHECK(st_shape_format(four, TEXT) != ST_OK);
  four[2] = 1, four[3] = 'c';
  CHECK(st_shape_format(four, TEXT) != ST_OK);
  free(four);
}

static void untrusted(void) {
  st_byte_range range;
  OK(st_shape_from_strict_words(INTS(2, 2, 3, -4, 1, F32, 0, 'c'), WORDS));
  OK(st_shape_byte_range(words, 5, 32, &range));
  CHECK(range.start == 4 && range.end == 32);
  FAILS(ST_BAD_SHAPE, st_shape_byte_range(words, 5, 31, &range));
  FAILS(ST_BAD_SHAPE, st_shape_byte_range(words, 3, 1000, &range));

  OK(st_shape_dense(ST_INT8, ST_COLUMN_MAJOR, (int64_t[32]){0}, 32, WORDS));
  OK(st_shape_from_strict_words(words, ST_MAX_WORDS, WORDS));
  FAILS(ST_BAD_LENGTH, st_shape_from_strict_words((int64_t[ST_MAX_WORDS + 1]){0}, ST_MAX_WORDS + 1, WORDS));
  FAILS(ST_BAD_LENGTH, st_shape_from_strict_words(INTS(3, 2, 1, F32, 1, 'c'), WORDS));

  const int64_t lenient[][ST_WORDS(1)] = {{1, 5, 1, F32 | ST_FLAG_EMPTY, 1, 'c'},
                                          {1, 5, 2, F32, 1, 'c'},
                                          {1, 5, 1, F32 | 1 << 8, 1, 'c'},
                                          {1, INT64_C(1) << 61, 1, F32, 1, 'c'}};
  for (size_t place = 0; place < COUNT(lenient); place++) {
    OK(st_shape_from_words(lenient[place], ST_WORDS(1), WORDS));
    FAILS(ST_BAD_SHAPE, st_shape_from_strict_words(lenient[place], ST_WORDS(1), WORDS));
    FAILS(ST_BAD_SHAPE, st_shape_byte_range(lenient[place], 0, SIZE_MAX, &range));
  }
}

void test_shapes(void) { numbers(), making(), deriving(), refusals(), untrusted(); }
