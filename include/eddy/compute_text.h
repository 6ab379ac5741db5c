/// Lazy functions of text and binary values. The rules of compute.h apply.
///
/// "Strings" are text or binary, and the strings of one call are all the one or all the other.
/// Positions and lengths count code points in text and bytes in binary. Every function looks
/// through an extension dtype to its storage, gives null where an argument is null, and never fails
/// on a row. A string that it makes may not pass 2 GiB: reading one fails with EDDY_ELIMIT.
#ifndef EDDY_COMPUTE_TEXT_H
#define EDDY_COMPUTE_TEXT_H

#include "eddy/compute.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Flags for eddy_array_like(), to be joined by `|`.
typedef enum eddy_like_flag {
    /// Inverts the rows that are not null.
    EDDY_LIKE_NEGATED = 1,
    /// Compares by Unicode's one-to-one case folding: the three Greek sigmas match each other, but
    /// a sharp s does not match "ss".
    EDDY_LIKE_IGNORE_CASE = 2,
} eddy_like_flag;

/// SQL's LIKE: `%` matches any text, `_` one code point, and a backslash escapes. `flags` is 0, or
/// any of those above (EDDY_EINVAL).
EDDY_API EDDY_NODISCARD eddy_status eddy_array_like(eddy_array **out, const eddy_array *text,
                                                    const eddy_array *pattern, unsigned flags,
                                                    eddy_error *err);

/// Whether each string starts with, ends with or contains `part`. All do for an empty one.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_starts_with(eddy_array **out,
                                                           const eddy_array *strings,
                                                           const eddy_array *part, eddy_error *err);
EDDY_API EDDY_NODISCARD eddy_status eddy_array_ends_with(eddy_array **out,
                                                         const eddy_array *strings,
                                                         const eddy_array *part, eddy_error *err);
EDDY_API EDDY_NODISCARD eddy_status eddy_array_contains(eddy_array **out, const eddy_array *strings,
                                                        const eddy_array *part, eddy_error *err);

/// Where `part` first occurs in each string, as i64: from 1, or 0 if it does not.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_strpos(eddy_array **out, const eddy_array *strings,
                                                      const eddy_array *part, eddy_error *err);

/// The number of bytes in each string, as u64. Where sizes or offsets are stored, as in FSST,
/// OnPair and varbin arrays, only those are read.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_byte_length(eddy_array **out,
                                                           const eddy_array *strings,
                                                           eddy_error *err);

/// The number of code points in each text, as u64.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_char_length(eddy_array **out, const eddy_array *text,
                                                           eddy_error *err);

/// Unicode's full lower case, for no language in particular: U+0130 becomes two code points, and a
/// sigma that ends a word takes its final form.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_lower(eddy_array **out, const eddy_array *text,
                                                     eddy_error *err);

/// Unicode's full upper case, for no language in particular: a sharp s becomes "SS".
EDDY_API EDDY_NODISCARD eddy_status eddy_array_upper(eddy_array **out, const eddy_array *text,
                                                     eddy_error *err);

/// Part of each string, as in SQL. `start` counts from 1, or if negative from -1 at the end.
/// `length` may be NULL for all the rest; if negative it takes what comes before `start`. Both are
/// integers of any type. Whatever lies outside the string is left out.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_substring(eddy_array **out,
                                                         const eddy_array *strings,
                                                         const eddy_array *start,
                                                         const eddy_array *length, eddy_error *err);

/// In each row, the left string followed by the right one: SQL's `||`.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_concat_strings(eddy_array **out,
                                                              const eddy_array *left,
                                                              const eddy_array *right,
                                                              eddy_error *err);

#ifdef __cplusplus
}
#endif
#endif
