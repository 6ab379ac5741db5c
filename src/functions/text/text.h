// What SQL needs of text beyond eddy/compute_text.h.
#pragma once

#include "eddy/compute_text.h"
#include "types/unicode.h"

// eddy_array_byte_length() and eddy_array_char_length(), as either EDDY_U64 or EDDY_I64.
eddy_status eddy_byte_length_as(eddy_array **out, const eddy_array *strings, eddy_ptype ptype,
                                eddy_error *err);
eddy_status eddy_char_length_as(eddy_array **out, const eddy_array *text, eddy_ptype ptype,
                                eddy_error *err);

eddy_status eddy_array_map_case(eddy_array **out, const eddy_array *text, eddy_case_mapping mapping,
                                eddy_error *err);

// Rewrites LIKE patterns whose escape is the constant `escape`, one character or none, into ones
// whose escape is the backslash. A constant stays a constant.
eddy_status eddy_array_respell_pattern(eddy_array **out, const eddy_array *pattern,
                                       const eddy_scalar *escape, eddy_error *err);

typedef enum eddy_string_ends {
    EDDY_LEFT_END = 1,
    EDDY_RIGHT_END = 2,
    EDDY_BOTH_ENDS = 3,
} eddy_string_ends;

// The `count` characters at one end, or if that is negative, all but so many at the other.
eddy_status eddy_array_string_end(eddy_array **out, const eddy_array *strings,
                                  const eddy_array *count, eddy_string_ends end, eddy_error *err);

// Takes any of `characters` off the ends, or if that is NULL, any kind of space.
eddy_status eddy_array_trim(eddy_array **out, const eddy_array *text, const eddy_array *characters,
                            eddy_string_ends ends, eddy_error *err);

// Puts `to` for each `from`, left to right. An empty `from` occurs nowhere.
eddy_status eddy_array_replace(eddy_array **out, const eddy_array *text, const eddy_array *from,
                               const eddy_array *to, eddy_error *err);
