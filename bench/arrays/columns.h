// Building inputs and reading results, through Arrow as a host would. Every array that is built
// here belongs to the bench.
#pragma once

#include "bench.h"

// A fixed stand-in for the `i`th random draw.
static inline uint64_t draw(size_t i) {
    uint64_t x = (i + 1) * 0x9e3779b97f4a7c15;
    return (x ^ (x >> 32)) * 0xd6e8feb86659fd93 >> 32;
}

static inline bool bit_at(const void *bits, size_t i) {
    return ((const uint8_t *)bits)[i / 8] >> (i % 8) & 1;
}

// Only sets: the bit must start clear.
static inline void put_bit(uint8_t *bits, size_t i, bool value) {
    bits[i / 8] |= (uint8_t)(value << (i % 8));
}

// Zeroed and aligned to a cache line. Whichever column it is given to frees it.
void *new_buffer(size_t size);

// A bitmap that is clear at the multiples of `period`.
uint8_t *null_every(size_t period, size_t rows);

// `format` is Arrow's. The column is nullable if it has a `validity`.
eddy_array *column(bench *self, const char *format, size_t rows, void *values, uint8_t *validity);

// A nullable column without a validity.
eddy_array *all_valid_column(bench *self, const char *format, size_t rows, void *values);

// `(i + shift) % modulus + base` for each row `i`.
int64_t *ramp(size_t rows, size_t shift, size_t modulus, int64_t base);

eddy_array *constant_i64(bench *self, size_t rows, int64_t value, bool is_nullable);

// Non-nullable fixed-size lists.
eddy_array *lists_of(bench *self, const char *format, size_t count, size_t size, void *elements);

// Nullable string views that repeat `cycle`, in which NULL is a null. Long strings are stored once
// for each row.
eddy_array *string_views(bench *self, size_t rows, const char *const *cycle, size_t period);

// Computes `lazy` down to its leaves, and releases it.
eddy_array *compute_and_release(eddy_array *lazy, eddy_strings strings);

// Ends the program unless `result` has `rows` rows and no work left in it. The caller releases what
// this gives, which starts at offset 0.
struct ArrowArray export_computed(const eddy_array *result, size_t rows, eddy_strings strings);

static inline bool is_valid_at(const struct ArrowArray *array, size_t row) {
    return array->buffers[0] == NULL || bit_at(array->buffers[0], row);
}

// Ends the program unless a row of string views is `expected`, in which NULL is a null.
void expect_text(const struct ArrowArray *views, size_t row, const char *expected);
