// What a cast between two flat dtypes does to each value.
#pragma once

#include "array/function.h"

// Booleans, integers, decimals, dates and times are all exact: they store integers.
typedef enum eddy_value_class {
    EDDY_VALUE_EXACT,
    EDDY_VALUE_FLOAT,
    EDDY_VALUE_TEXT,
} eddy_value_class;

// What becomes of digits that the target has no room for.
typedef enum eddy_rounding {
    EDDY_ROUND_NEVER, // Dropping one that is not zero fails.
    EDDY_ROUND_TOWARD_ZERO,
    EDDY_ROUND_NEAREST,
    EDDY_ROUND_DOWN,
    EDDY_ROUND_UP,
    EDDY_ROUND_TIME_OF_DAY, // Down, after dropping whole days.
} eddy_rounding;

typedef struct eddy_conversion {
    const eddy_dtype *from;
    const eddy_dtype *to;
    eddy_value_class from_class;
    eddy_value_class to_class;
    eddy_rounding rounding;
    eddy_integer_range range; // Of an exact target.
    // Between exact values, what the stored integer is multiplied or divided by. One beyond 256
    // bits is held as the greatest value, which has the same effect on any decimal.
    eddy_i256 factor;
    bool divides;
} eddy_conversion;

// Why a value could not be converted. The status is EDDY_OK if it could.
typedef struct eddy_refusal {
    eddy_status status;
    const char *reason;
} eddy_refusal;

#define EDDY_CONVERTED ((eddy_refusal){EDDY_OK, NULL})
#define EDDY_OUT_OF_RANGE                                                                          \
    ((eddy_refusal){EDDY_EOVERFLOW, "overflow in cast: a value does not fit the target type"})
#define EDDY_INEXACT ((eddy_refusal){EDDY_EOVERFLOW, "a cast would drop digits that are not zero"})

// Returns false if there is no such cast. `is_sql` asks for eddy_array_cast_rounding()'s rules.
bool eddy_conversion_plan(eddy_conversion *out, const eddy_dtype *from, const eddy_dtype *to,
                          bool is_sql);

// Whether exact values are only checked against the target's range.
bool eddy_conversion_keeps_integers(const eddy_conversion *conversion);
bool eddy_conversion_can_fail(const eddy_conversion *conversion);

// Converts one value, where neither side is text.
eddy_refusal eddy_convert_number(eddy_number *out, const eddy_conversion *conversion,
                                 eddy_number value);

// What an exact value of at most 64 bits becomes, whether or not the target can hold that. Returns
// false unless greater values never give lesser ones, and only the target's range can fail them.
bool eddy_convert_in_order(eddy_i128 *out, const eddy_conversion *conversion, eddy_i128 value);

eddy_refusal eddy_convert_from_text(eddy_number *out, const eddy_conversion *conversion,
                                    eddy_bytes text);

// Writes at most EDDY_DECIMAL_TEXT_SIZE bytes, and returns how many. An instant shows in UTC.
size_t eddy_convert_to_text(char *out, const eddy_dtype *from, eddy_number value);

// The same for a timestamp with a zone, as clocks `offset` seconds east of UTC show it.
size_t eddy_convert_instant_to_text(char *out, int64_t ticks, eddy_time_unit unit, int32_t offset);

// Converts one block: the `run` of a cast function.
eddy_status eddy_convert_block(eddy_vector *out, const eddy_conversion *conversion, eddy_call *call,
                               eddy_error *err);
