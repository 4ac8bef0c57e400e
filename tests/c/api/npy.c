// npy images, and npy and npz files.
#include "../check.h"

extern const char *folder;

static const char *path(const char *name) {
  static char joined[4096];
  snprintf(joined, sizeof joined, "%s/%s", folder, name);
  return joined;
}

void test_npy(void) {
  st_array array = floats(INTS(2, 2), FLOATS(1, 2, 3, 4)), other = floats(NULL, 0, FLOATS(5)), read;
  size_t size, count;
  OK(st_npy_encode(array, NULL, 0, &size));
  st_memory image = lend(NULL, size);
  OK(st_npy_encode(array, image.data, size, NULL));
  CHECK(size == 128 + 16 && memcmp(image.data, "\x93NUMPY", 6) == 0);

  st_npy_header header;
  const void *data;
  OK(st_npy_parse_header(image.data, 128, &header));
  SAME(header.words, 2, 2, 2, 2, 1, 8192, 1, 'c');
  CHECK(header.data_offset == 128 && header.data_size == 16 && header.is_native);
  OK(st_npy_data(image.data, size, &data));
  CHECK(data == (char *)image.data + 128);
  FAILS(ST_BAD_LENGTH, st_npy_parse_header(image.data, 127, &header));
  FAILS(ST_BAD_LENGTH, st_npy_data(image.data, size - 1, &data));
  FAILS(ST_BAD_INPUT, st_npy_parse_header(text, sizeof text, &header));

  st_npy_file file;
  OK(st_npy_open_memory(&image, &file));
  OK(st_npy_read(file, 0, &read));
  OK(st_destroy(file));
  CHECK(inspect(read).data == data && !inspect(read).is_writable && open_loans == 1);

  OK(st_npy_save(path("one.npy"), array));
  OK(st_npy_open(path("one.npy"), &file));
  OK(st_npy_read(file, 0, &read));
  CHECK(holds(read, FLOATS(1, 2, 3, 4)) && inspect(read).is_writable);

  OK(st_npz_save(path("two.npz"), (const char *[]){"a", "b"}, ARRAYS(array, other)));
  OK(st_npy_open(path("two.npz"), &file));
  OK(st_npy_count(file, &count));
  OK(st_npy_name(file, 1, TEXT));
  OK(st_npy_read_named(file, text, &read));
  CHECK(count == 2 && strcmp(text, "b") == 0 && holds(read, FLOATS(5)) && inspect(read).rank == 0);
  FAILS(ST_NOT_FOUND, st_npy_read_named(file, "c", &read));
  FAILS(ST_NOT_FOUND, st_npy_read(file, 2, &read));
  FAILS(ST_IO_ERROR, st_npy_open(path("none.npy"), &file));
  FAILS(ST_IO_ERROR, st_npy_save(path("none/one.npy"), array));
}
