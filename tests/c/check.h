// What the C tests share.
#ifndef CHECK_H
#define CHECK_H

#include <shapetrie.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

// A list and its length, as two arguments.
#define LIST(type, ...) (type[]){__VA_ARGS__}, COUNT(((type[]){__VA_ARGS__}))
#define INTS(...) LIST(int64_t, __VA_ARGS__)
#define FLOATS(...) LIST(float, __VA_ARGS__)
#define NAMES(...) LIST(const char *, __VA_ARGS__)
#define ARRAYS(...) LIST(st_array, __VA_ARGS__)

// Room for a result, as the arguments that a call takes for it.
#define WORDS words, ST_MAX_WORDS
#define TEXT text, sizeof text, NULL
extern int64_t words[ST_MAX_WORDS];
extern char text[1 << 16];

#define CHECK(condition) ((condition) ? (void)0 : failed(__FILE__, __LINE__, #condition))
#define FAILS(status, call) CHECK((call) == (status))
#define SAME(left, ...) CHECK(memcmp(left, (int64_t[]){__VA_ARGS__}, sizeof (int64_t[]){__VA_ARGS__}) == 0)
#define TEXT_IS(expected) CHECK(strcmp(text, expected) == 0)

// The call must succeed. Where probes.py's wrappers are linked, they first try to misuse it.
#define OK(call) (should_succeed = __LINE__, CHECK((call) == ST_OK))
extern _Thread_local int should_succeed;

_Noreturn void failed(const char *file, int line, const char *what);

// Lends a copy of some bytes. The release frees it, so that a memory checker sees any later use.
st_memory lend(const void *bytes, size_t size);
st_memory lend_file(const char *path);
extern _Atomic int open_loans;

// A row-major float array.
st_array floats(const int64_t *dims, size_t rank, const float *values, size_t count);
// Whether an array's elements are these, within 1e-5, in row-major sequence.
bool holds(st_array array, const float *values, size_t count);
bool result_holds(st_results results, size_t index, const float *values, size_t count);
st_array_info inspect(st_array array);
st_interner small_interner(void);
// The graph of `y = op(x)`, for a float vector.
st_graph graph_of(const char *op);
// Checks that no object is alive and no loan is open.
void check_nothing_is_left(void);

#define MODEL "examples/models/moons.fb"
#define POINTS "examples/models/points.npy"

#endif
