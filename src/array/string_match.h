// Testing strings against a range, a set or a LIKE pattern.
#pragma once

#include "array/predicate.h"

// A compiled pattern: constant, so threads can share it.
typedef struct eddy_like eddy_like;

// Copies what it needs into `arena`. No pattern is invalid.
eddy_status eddy_like_compile(const eddy_like **out, eddy_arena *arena, eddy_bytes pattern,
                              eddy_error *err);

// The same for ILIKE.
eddy_status eddy_like_compile_folded(const eddy_like **out, eddy_arena *arena, eddy_bytes pattern,
                                     eddy_error *err);

bool eddy_like_ignores_case(const eddy_like *like);

// The pattern as it was written.
eddy_bytes eddy_like_pattern(const eddy_like *like);

// The bytes that every match starts with, for pruning; often none.
eddy_bytes eddy_like_prefix(const eddy_like *like);

// These match a pattern that is used once, without compiling it. The second ignores case.
bool eddy_like_matches_once(eddy_bytes pattern, eddy_bytes text);
bool eddy_like_matches_folded(eddy_bytes pattern, eddy_bytes text);

// Whether only `range->low` lies in it.
bool eddy_string_range_is_one_value(const eddy_string_range *range);

// Tests a flat block of views against a string predicate, ignoring validity and `is_negated`. Rows
// outside `demand`, which may be NULL, get arbitrary bits.
void eddy_string_test(eddy_block_bits *out, const eddy_predicate *predicate,
                      const eddy_vector *views, const uint64_t *demand, eddy_isa isa);
