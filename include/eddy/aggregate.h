/// Aggregates: of a whole array at once, or batch by batch and group by group.
///
/// Nulls are skipped unless stated. Values are ordered as by eddy_array_compare(), so NaN is a
/// value like any other, and the greatest. docs/aggregates.md has more.
#ifndef EDDY_AGGREGATE_H
#define EDDY_AGGREGATE_H

#include "eddy/compute.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum eddy_aggregation {
    /// How many rows are not null, as u64.
    EDDY_COUNT = 0,
    /// u64 for booleans and unsigned integers, i64 for signed ones, f64 for floats; a decimal gains
    /// ten digits. Integer and decimal sums are exact: only a final total that does not fit fails,
    /// with EDDY_EOVERFLOW. The sum of nothing is null.
    EDDY_SUM = 1,
    /// A value of the input's type, or null if there is none.
    EDDY_MIN = 2,
    EDDY_MAX = 3,
    /// f64, or null. A decimal gains four digits after the point, and is truncated.
    EDDY_MEAN = 4,
    /// A struct {min, max}, or null.
    EDDY_MIN_MAX = 5,
    /// As EDDY_MIN and EDDY_MAX, but text and binary values longer than `byte_limit` are cut to a
    /// bound that is not above, or not below, any value. The upper one is null if none is so short.
    EDDY_BOUNDED_MIN = 6,
    EDDY_BOUNDED_MAX = 7,
    /// The first or last value of any type, or null.
    EDDY_FIRST = 8,
    EDDY_LAST = 9,
    /// u64. The second takes floats, and a null is not a NaN.
    EDDY_NULL_COUNT = 10,
    EDDY_NAN_COUNT = 11,
    /// Booleans, true of no rows. The last two take floats, and a null is not a NaN.
    EDDY_ALL_NULL = 12,
    EDDY_ALL_NON_NULL = 13,
    EDDY_ALL_NAN = 14,
    EDDY_ALL_NON_NAN = 15,
    /// Whether there are rows, and all are equal or all are null.
    EDDY_IS_CONSTANT = 16,
    /// Whether the rows ascend, with nulls first.
    EDDY_IS_SORTED = 17,
    /// For a struct of two fields of one type: whether they are equal in every row, where null
    /// equals null.
    EDDY_ALL_NON_DISTINCT = 18,
    /// The bytes that the rows take when they are not compressed, as u64.
    EDDY_UNCOMPRESSED_SIZE = 19,
    /// A split-block Bloom filter of UUIDs or of values that are not nested, as binary.
    EDDY_BLOOM_FILTER = 20,
    /// How many different values there are, exactly, as u64.
    EDDY_COUNT_DISTINCT = 21,
} eddy_aggregation;

/// An option has no effect on an aggregate that it does not name.
typedef struct eddy_aggregate_options {
    size_t struct_size;
    /// Counts, sums, means, minima and maxima treat NaN as they treat null, except
    /// that the sum of nothing but NaN is 0.
    bool skip_nans;
    /// EDDY_IS_SORTED allows no two equal rows, and so at most one null.
    bool strict;
    /// EDDY_FIRST and EDDY_LAST give the first or last row even if it is null.
    bool keep_nulls;
    /// For EDDY_BOUNDED_MIN and EDDY_BOUNDED_MAX. The default is 64.
    uint32_t byte_limit;
    /// How many blocks of 32 bytes EDDY_BLOOM_FILTER has. The default is 256.
    uint32_t bloom_blocks;
} eddy_aggregate_options;

/// Computes an aggregate of all the rows now. Fails with EDDY_ETYPE where it does not apply, and
/// otherwise as eddy_array_compute() does.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_aggregate(eddy_scalar **out, const eddy_array *array,
                                                         eddy_aggregation aggregation,
                                                         const eddy_aggregate_options *options,
                                                         eddy_error *err);

/// Whether the result of EDDY_BLOOM_FILTER may hold `value`, which must be of the type that it was
/// made from. False is certain. Fails with EDDY_EINVAL if no filter has that size.
EDDY_API EDDY_NODISCARD eddy_status eddy_bloom_filter_may_contain(bool *out, eddy_bytes filter,
                                                                  const eddy_scalar *value,
                                                                  eddy_error *err);

/// One aggregate's progress in each of some groups, which are numbered from 0. Use it from one
/// thread at a time: give each thread its own, and merge them.
///
/// Where a function takes `groups`, those are integers of any type, which name a group for each
/// row; a null leaves the row out, and an unknown group fails with EDDY_EINDEX. Rows count as
/// coming after all that were added before. If adding or merging fails part of the way, every later
/// call fails with EDDY_EINVAL.
typedef struct eddy_accumulator eddy_accumulator;

/// For values of `input`'s type, nullable or not. Without grouping, `group_count` is 1.
EDDY_API EDDY_NODISCARD eddy_status eddy_accumulator_new(eddy_accumulator **out,
                                                         eddy_context *context,
                                                         const eddy_dtype *input,
                                                         eddy_aggregation aggregation,
                                                         const eddy_aggregate_options *options,
                                                         size_t group_count, eddy_error *err);

EDDY_API void eddy_accumulator_release(eddy_accumulator *accumulator);

/// The dtype of the result.
EDDY_API const eddy_dtype *eddy_accumulator_dtype(const eddy_accumulator *accumulator);
EDDY_API size_t eddy_accumulator_group_count(const eddy_accumulator *accumulator);

/// Adds empty groups, if need be, until there are `group_count`.
EDDY_API EDDY_NODISCARD eddy_status eddy_accumulator_grow(eddy_accumulator *accumulator,
                                                          size_t group_count, eddy_error *err);

/// Adds a batch. With NULL for `groups`, all of it goes to group 0.
EDDY_API EDDY_NODISCARD eddy_status eddy_accumulator_add(eddy_accumulator *accumulator,
                                                         const eddy_array *values,
                                                         const eddy_array *groups, eddy_error *err);

/// Adds what another accumulator with the same type, aggregate and options holds. `groups` has a
/// row for each of `later`'s groups; with NULL, each keeps its number.
EDDY_API EDDY_NODISCARD eddy_status eddy_accumulator_merge(eddy_accumulator *accumulator,
                                                           const eddy_accumulator *later,
                                                           const eddy_array *groups,
                                                           eddy_error *err);

/// The state of each group, as a row of a binary array, which may be stored or sent elsewhere.
EDDY_API EDDY_NODISCARD eddy_status eddy_accumulator_partials(eddy_array **out,
                                                              const eddy_accumulator *accumulator,
                                                              eddy_error *err);

/// Merges such states; null ones are skipped. With NULL for `groups`, row `i` goes to group `i`.
/// Fails with EDDY_ECORRUPT on one that is damaged, or is for another type, aggregate or options.
EDDY_API EDDY_NODISCARD eddy_status eddy_accumulator_merge_partials(eddy_accumulator *accumulator,
                                                                    const eddy_array *partials,
                                                                    const eddy_array *groups,
                                                                    eddy_error *err);

/// The result so far, with a row for each group. More rows may be added afterwards.
EDDY_API EDDY_NODISCARD eddy_status eddy_accumulator_finish(eddy_array **out,
                                                            const eddy_accumulator *accumulator,
                                                            eddy_error *err);

#ifdef __cplusplus
}
#endif
#endif
