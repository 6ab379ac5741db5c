// Small tools that every folder uses.
#pragma once

#include <stdatomic.h>
#include <string.h>

#include "eddy/dtype.h"

#define EDDY_MIN(a, b) ((a) < (b) ? (a) : (b))
#define EDDY_MAX(a, b) ((a) > (b) ? (a) : (b))
#define EDDY_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// Arrow promises decimals only 8-byte alignment.
typedef __int128 eddy_i128 __attribute__((aligned(8)));
typedef unsigned __int128 eddy_u128 __attribute__((aligned(8)));

static inline uint64_t eddy_divide_up(uint64_t value, uint64_t divisor) {
    return value / divisor + (value % divisor != 0);
}

// `alignment` is a power of two.
static inline size_t eddy_align_up(size_t value, size_t alignment) {
    return (value + alignment - 1) & ~(alignment - 1);
}

// Little-endian loads from any address.
static inline uint16_t eddy_load_u16(const void *from) {
    uint16_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline uint32_t eddy_load_u32(const void *from) {
    uint32_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline uint64_t eddy_load_u64(const void *from) {
    uint64_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

// memcpy() that allows a null pointer when there is nothing to copy.
static inline void eddy_copy(void *to, const void *from, size_t size) {
    if (size > 0)
        memcpy(to, from, size);
}

// The two arguments that printf's "%.*s" needs.
#define EDDY_BYTES_ARGS(bytes) (int)EDDY_MIN((bytes).size, 200), (const char *)(bytes).data

// Orders by unsigned bytes, a prefix first.
static inline int eddy_bytes_compare(eddy_bytes left, eddy_bytes right) {
    size_t shared = EDDY_MIN(left.size, right.size);
    int order = shared > 0 ? memcmp(left.data, right.data, shared) : 0;
    return order != 0 ? order : (left.size > right.size) - (left.size < right.size);
}

static inline bool eddy_bytes_equal(eddy_bytes left, eddy_bytes right) {
    return left.size == right.size && eddy_bytes_compare(left, right) == 0;
}

static inline bool eddy_bytes_are(eddy_bytes bytes, const char *text) {
    return eddy_bytes_equal(bytes, eddy_bytes_of(text));
}

// The first index in ascending `values` whose value is above `value`, or `count`.
static inline size_t eddy_upper_bound(const uint64_t *values, size_t count, uint64_t value) {
    size_t first = 0;
    while (count > 0) {
        size_t half = count / 2;
        bool is_right = values[first + half] <= value;
        first = is_right ? first + half + 1 : first;
        count = is_right ? count - half - 1 : half;
    }
    return first;
}

// The first index in ascending `values` whose value is at least `value`, or `count`.
static inline size_t eddy_lower_bound(const uint64_t *values, size_t count, uint64_t value) {
    return value == 0 ? 0 : eddy_upper_bound(values, count, value - 1);
}

// A reference count. It can change in an object that is otherwise constant.
typedef atomic_size_t eddy_refs;

static inline void eddy_refs_add(const eddy_refs *refs) {
    atomic_fetch_add_explicit((eddy_refs *)refs, 1, memory_order_relaxed);
}

static inline bool eddy_refs_is_sole(const eddy_refs *refs) {
    return atomic_load_explicit((eddy_refs *)refs, memory_order_acquire) == 1;
}

// True for the last reference. A sole owner has nobody to race with, and skips the locked write.
static inline bool eddy_refs_drop(const eddy_refs *refs) {
    return eddy_refs_is_sole(refs) ||
           atomic_fetch_sub_explicit((eddy_refs *)refs, 1, memory_order_acq_rel) == 1;
}
