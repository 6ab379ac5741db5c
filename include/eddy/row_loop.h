/// The loop behind the macros of row_function.h, which is the header to read. This one is compiled
/// into your program, so its structs only ever grow at their ends. Its names and code may change:
/// use only those that row_function.h speaks of.
#ifndef EDDY_ROW_LOOP_H
#define EDDY_ROW_LOOP_H

#include <string.h>

#include "eddy/dtype.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    EDDY_ROW_MAX_ARGUMENTS = 4,
    EDDY_ROW_GROUP = 64 ///< Rows are run in groups, which have a word in each bitmap.
};

/// One call's work.
typedef struct eddy_row_block {
    size_t struct_size;
    size_t group_count;
    const uint64_t *rows; ///< The rows to run. No other may be read or written.
    const void *arguments[EDDY_ROW_MAX_ARGUMENTS];
    /// The bytes from one group's values to the next's. A constant has one group, and 0 here.
    size_t strides[EDDY_ROW_MAX_ARGUMENTS];
    void *results; ///< Values, or a bitmap of booleans.
    uint64_t *failed;
    /// Item `i` is `1 << i`: loading that vectorises, where shifting may not.
    const uint64_t *bits;
    void *user;
    uint8_t *(*allocate)(const struct eddy_row_block *block, size_t size);
} eddy_row_block;

typedef enum eddy_row_class {
    EDDY_ROW_INTEGER = 0,
    EDDY_ROW_FLOAT = 1,
    EDDY_ROW_BOOL = 2,
    EDDY_ROW_BYTES = 3,
} eddy_row_class;

/// A C type, to be checked against a dtype.
typedef struct eddy_row_type {
    eddy_row_class type_class;
    uint32_t size;
} eddy_row_type;

typedef struct eddy_row_kernel {
    size_t struct_size;
    size_t argument_count;
    eddy_row_type result;
    eddy_row_type arguments[EDDY_ROW_MAX_ARGUMENTS];
    void (*baseline)(const eddy_row_block *block);
    void (*avx2)(const eddy_row_block *block); ///< NULL falls back to the one before.
    void (*avx512)(const eddy_row_block *block);
} eddy_row_kernel;

/// The row that a body is working on. It never reaches the library, and lives in registers.
typedef struct eddy_row {
    const eddy_row_block *block;
    void *user;
    bool failed;
} eddy_row;

/// Runs the body on row `i` of a group. It stores a value, and returns a boolean.
typedef bool eddy_row_step(void *results, const void *const *arguments, size_t i, eddy_row *row);

#ifdef __clang__
#define EDDY_ROW_VECTORISE _Pragma("clang loop interleave_count(2)")
#define EDDY_ROW_STEP_INLINE __attribute__((always_inline, flatten))
#else
// Unrolled whole, the loop runs out of registers.
#define EDDY_ROW_VECTORISE _Pragma("GCC ivdep") _Pragma("GCC unroll 4")
#define EDDY_ROW_STEP_INLINE // Flattening the loop does it, and also works at -Og.
#endif

/// A bit for each of a group's bytes, which are 0 or 1.
static inline uint64_t eddy_row_pack(const uint8_t *bytes) {
    uint64_t word = 0;
#ifdef __SSE2__
    for (size_t i = 0; i < EDDY_ROW_GROUP; i += sizeof(__m128i)) {
        __m128i some;
        memcpy(&some, bytes + i, sizeof some);
        word |= (uint64_t)_mm_movemask_epi8(_mm_slli_epi16(some, 7)) << i;
    }
#else
    for (size_t i = 0; i < EDDY_ROW_GROUP; i += sizeof(uint64_t)) {
        uint64_t some;
        memcpy(&some, bytes + i, sizeof some);
        word |= (some * 0x0102040810204080 >> 56) << i;
    }
#endif
    return word;
}

/// Runs the first of a group's `rows`.
static inline __attribute__((always_inline)) void
eddy_row_first(uint64_t *truths, uint64_t *failures, eddy_row row, eddy_row_step *step,
               void *results, const void *const *arguments, uint64_t rows) {
    size_t i = (unsigned)__builtin_ctzll(rows);
    *truths |= (uint64_t)step(results, arguments, i, &row) << i;
    *failures |= (uint64_t)row.failed << i;
}

/// Everything but `block` is a constant, so each kernel keeps only the branches that it needs.
static inline __attribute__((always_inline)) void eddy_row_loop(const eddy_row_block *block,
                                                                eddy_row_step *step,
                                                                size_t result_size, bool gives_bool,
                                                                bool is_wide) {
    const eddy_row_block own = *block; // No store can change a copy.
    for (size_t group = 0; group < own.group_count; group++) {
        const void *const arguments[EDDY_ROW_MAX_ARGUMENTS] = {
            (const char *)own.arguments[0] + group * own.strides[0],
            (const char *)own.arguments[1] + group * own.strides[1],
            (const char *)own.arguments[2] + group * own.strides[2],
            (const char *)own.arguments[3] + group * own.strides[3],
        };
        void *results =
            (char *)own.results + (gives_bool ? 0 : group * EDDY_ROW_GROUP * result_size);
        uint64_t truths = 0;
        uint64_t failures = 0;
        if (own.rows[group] != UINT64_MAX) {
            // Finding a row has to wait for the one before, so two halves are walked side by side.
            const eddy_row start = {block, own.user, false};
            uint64_t low = own.rows[group] & UINT32_MAX;
            uint64_t high = own.rows[group] ^ low;
            for (; low != 0 && high != 0; low &= low - 1, high &= high - 1) {
                eddy_row_first(&truths, &failures, start, step, results, arguments, low);
                eddy_row_first(&truths, &failures, start, step, results, arguments, high);
            }
            for (uint64_t left = low | high; left != 0; left &= left - 1)
                eddy_row_first(&truths, &failures, start, step, results, arguments, left);
        } else if (is_wide) {
            // In 64-bit lanes, each row can set its own bit of a word.
            EDDY_ROW_VECTORISE
            for (size_t i = 0; i < EDDY_ROW_GROUP; i++) {
                eddy_row row = {block, own.user, false};
                uint64_t bit = own.bits[i];
                truths |= step(results, arguments, i, &row) ? bit : 0;
                failures |= row.failed ? bit : 0;
            }
        } else {
            uint8_t truth_bytes[EDDY_ROW_GROUP];
            uint8_t failure_bytes[EDDY_ROW_GROUP];
            EDDY_ROW_VECTORISE
            for (size_t i = 0; i < EDDY_ROW_GROUP; i++) {
                eddy_row row = {block, own.user, false};
                truth_bytes[i] = step(results, arguments, i, &row);
                failure_bytes[i] = row.failed;
            }
            truths = eddy_row_pack(truth_bytes);
            failures = eddy_row_pack(failure_bytes);
        }
        if (gives_bool)
            ((uint64_t *)own.results)[group] = truths;
        own.failed[group] = failures;
    }
}

// The class of a C type, and a value if it is a boolean or else false.
#ifdef __cplusplus
extern "C++" {
constexpr eddy_row_class eddy_row_class_of(const void *) {
    return EDDY_ROW_INTEGER;
}
constexpr eddy_row_class eddy_row_class_of(const float *) {
    return EDDY_ROW_FLOAT;
}
constexpr eddy_row_class eddy_row_class_of(const double *) {
    return EDDY_ROW_FLOAT;
}
constexpr eddy_row_class eddy_row_class_of(const bool *) {
    return EDDY_ROW_BOOL;
}
constexpr eddy_row_class eddy_row_class_of(const eddy_bytes *) {
    return EDDY_ROW_BYTES;
}
template <typename T> constexpr bool eddy_row_truth(T) {
    return false;
}
constexpr bool eddy_row_truth(bool value) {
    return value;
}
}
#define EDDY_ROW_CLASS(T) eddy_row_class_of(static_cast<T *>(nullptr))
#define EDDY_ROW_TRUTH(value) eddy_row_truth(value)
#else
// clang-format off
#define EDDY_ROW_CLASS(T)                                                                          \
    _Generic((T *)0, float *: EDDY_ROW_FLOAT, double *: EDDY_ROW_FLOAT, bool *: EDDY_ROW_BOOL,     \
             eddy_bytes *: EDDY_ROW_BYTES, default: EDDY_ROW_INTEGER)
#define EDDY_ROW_TRUTH(value) _Generic((value), bool: (value), default: false)
// clang-format on
#endif

#ifdef __x86_64__
#define EDDY_ROW_FOR_AVX2 __attribute__((target("avx2,bmi,bmi2")))
#define EDDY_ROW_FOR_AVX512 __attribute__((target("avx512bw,avx512dq,avx512vl,bmi,bmi2")))
#else
#define EDDY_ROW_FOR_AVX2
#define EDDY_ROW_FOR_AVX512
#endif

// clang-format off
#define EDDY_ROW_TYPE(T) {EDDY_ROW_CLASS(T), sizeof(T)}
#define EDDY_ROW_ARGUMENT(T, index) ((const T *)arguments[index])[i]

#define EDDY_ROW_LOOP(name, step, Result, widths)                                                  \
    __attribute__((flatten)) static void name(const eddy_row_block *block) {                       \
        eddy_row_loop(block, step, sizeof(Result), EDDY_ROW_CLASS(Result) == EDDY_ROW_BOOL,        \
                      (widths) >= sizeof(uint64_t));                                               \
    }

#define EDDY_ROW_KERNEL(name, count, Result, A, B, C, D, call)                                     \
    EDDY_ROW_STEP_INLINE static inline bool name##_step(                                           \
        void *results, const void *const *arguments, size_t i, eddy_row *row) {                    \
        Result value = call;                                                                       \
        if (EDDY_ROW_CLASS(Result) != EDDY_ROW_BOOL)                                               \
            ((Result *)results)[i] = value;                                                        \
        return EDDY_ROW_TRUTH(value);                                                              \
    }                                                                                              \
    enum { name##_widths = sizeof(Result) | sizeof(A) | sizeof(B) | sizeof(C) | sizeof(D) };       \
    EDDY_ROW_LOOP(name##_baseline, name##_step, Result, name##_widths)                             \
    EDDY_ROW_FOR_AVX2 EDDY_ROW_LOOP(name##_avx2, name##_step, Result, name##_widths)               \
    EDDY_ROW_FOR_AVX512 EDDY_ROW_LOOP(name##_avx512, name##_step, Result, name##_widths)           \
    static const eddy_row_kernel name = {                                                          \
        sizeof(eddy_row_kernel), count, EDDY_ROW_TYPE(Result),                                     \
        {EDDY_ROW_TYPE(A), EDDY_ROW_TYPE(B), EDDY_ROW_TYPE(C), EDDY_ROW_TYPE(D)},                  \
        name##_baseline, name##_avx2, name##_avx512}
// clang-format on

#endif
