// The values that literals spell. The caller owns each scalar; `arena` is for scratch. Text that
// spells no such value gives EDDY_EINVAL.
#pragma once

#include "base/arena.h"
#include "types/scalar.h"

// The first of i32, i64, u64 and a decimal that holds the integer, which has at most 76 digits.
eddy_status eddy_literal_from_integer(eddy_scalar **out, eddy_context *context, eddy_i256 value,
                                      eddy_error *err);

// A number token: a double if it has an exponent or over 76 digits, else a decimal if it has a
// point, else an integer.
eddy_status eddy_literal_from_number(eddy_scalar **out, eddy_arena *arena, eddy_bytes text,
                                     eddy_error *err);

// The digits of X'...'.
eddy_status eddy_literal_from_hex(eddy_scalar **out, eddy_arena *arena, eddy_bytes digits,
                                  eddy_error *err);

// Reads text as a value of `dtype`. A time or timestamp that the dtype's unit cannot hold comes in
// a unit that can.
eddy_status eddy_literal_from_text(eddy_scalar **out, eddy_arena *arena, eddy_bytes text,
                                   const eddy_dtype *dtype, eddy_error *err);
