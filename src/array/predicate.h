// Predicates as data, so that each encoding can restate one for its children.
#pragma once

#include "array/vector.h"
#include "eddy/compute.h"

typedef enum eddy_predicate_kind {
    EDDY_PREDICATE_VALID, // Every value passes, so this reads the validity alone.
    EDDY_PREDICATE_INTEGER_RANGE,
    EDDY_PREDICATE_INTEGER_SET,
    EDDY_PREDICATE_FLOAT_RANGE,
    EDDY_PREDICATE_FLOAT_SET,
    EDDY_PREDICATE_STRING_RANGE,
    EDDY_PREDICATE_STRING_SET,
    EDDY_PREDICATE_LIKE,
} eddy_predicate_kind;

// Booleans, decimals, dates and times are tested as the integers that they store. A range is
// inclusive, and is empty if `low` is above `high`.
typedef struct eddy_integer_range {
    eddy_i256 low;
    eddy_i256 high;
} eddy_integer_range;

// Members are listed, or tabled, or both.
typedef struct eddy_integer_set {
    eddy_integer_range bounds; // No member lies outside.
    const eddy_i256 *members;  // Ascending and distinct; NULL if there is only the table.
    size_t count;
    const uint64_t *table; // If not NULL, bit `i` says whether `bounds.low + i` is a member.
} eddy_integer_set;

// Floats of any width are tested as doubles. NaN is outside the range, and passes by `with_nan`.
typedef struct eddy_float_range {
    double low;
    double high;
    bool with_nan;
} eddy_float_range;

typedef struct eddy_float_set {
    const double *members; // Ascending and distinct, without NaN.
    size_t count;
    bool with_nan;
} eddy_float_set;

typedef struct eddy_string_range {
    eddy_bytes low;  // Inclusive: the least string above `s` is `s` and a zero byte.
    eddy_bytes high; // Exclusive.
    bool has_high;
} eddy_string_range;

typedef struct eddy_string_set {
    const eddy_bytes *members; // Ascending and distinct.
    size_t count;
} eddy_string_set;

// It points only at constant memory, so threads can share it. A null row never passes.
struct eddy_predicate {
    eddy_predicate_kind kind;
    bool is_negated; // Never with EDDY_PREDICATE_VALID.
    union {
        eddy_integer_range integers;
        eddy_integer_set integer_set;
        eddy_float_range floats;
        eddy_float_set float_set;
        eddy_string_range strings;
        eddy_string_set string_set;
        const struct eddy_like *like;
    };
};

extern const eddy_predicate EDDY_IS_VALID;

// `x <comparison> value`, for a value that is not null. What it points at is put in `arena`.
eddy_status eddy_predicate_compare(eddy_predicate *out, eddy_arena *arena,
                                   eddy_comparison comparison, const eddy_scalar *value,
                                   eddy_error *err);

// `x IN (items)` for `x` of `dtype`. Null items match nothing.
eddy_status eddy_predicate_in_list(eddy_predicate *out, eddy_arena *arena, const eddy_dtype *dtype,
                                   eddy_scalar *const *items, size_t count, eddy_error *err);

// The simplest predicate that passes those of the integers from 0 up to `count` whose bit is set in
// `table`, which it may point at. Other integers may pass or not.
eddy_predicate eddy_predicate_from_table(const uint64_t *table, size_t count);

// Narrows `*into` to the values that pass both, if one predicate can say that. Returns whether so.
bool eddy_predicate_intersect(eddy_predicate *into, const eddy_predicate *other);

// False only means "not known to be": sets and patterns are not looked into.
bool eddy_predicate_equal(const eddy_predicate *left, const eddy_predicate *right);

// The part of a range that a lane of at most 64 bits can hold. Returns false if there is none.
bool eddy_integer_range_clamp(eddy_i128 *low, eddy_i128 *high, const eddy_integer_range *range,
                              eddy_lane lane);

// Sets a bit in `out` for each row of a block that is valid and passes. Rows outside `demand`,
// which may be NULL, get arbitrary bits.
void eddy_predicate_test(eddy_block_bits *out, const eddy_predicate *predicate,
                         const eddy_vector *vector, const uint64_t *demand, eddy_isa isa);
