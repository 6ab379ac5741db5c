// Questions about dtypes, and ways to make them. The trial owns every dtype.
#pragma once

#include "model/big.h"
#include "model/trial.h"

typedef const eddy_dtype *type;

// These do not look through an extension.
bool is_any(type dtype);
bool is_bool(type dtype);
bool is_integer(type dtype);
bool is_signed(type dtype);
bool is_float(type dtype);
bool is_primitive(type dtype);
bool is_decimal(type dtype);
bool is_number(type dtype);
bool is_text(type dtype);
bool is_string(type dtype);
bool is_struct(type dtype);
bool is_list(type dtype); // Of either kind.
bool is_map(type dtype);
bool is_variant(type dtype);
bool is_extension(type dtype);
bool is_timestamp(type dtype);
bool is_nullable(type dtype);

// Functions of text and of lists look through an extension.
bool stores_text(type dtype);
bool stores_strings(type dtype);

// Whether there is no variant or union at any depth.
bool is_comparable(type dtype);
// Whether the values, under any extension, have no items.
bool is_flat(type dtype);
bool is_same_type(type left, type right);

size_t byte_width(type primitive);
// The limits of a boolean, an integer or an unscaled decimal.
big least_of(type dtype);
big greatest_of(type dtype);
bool fits(big number, type dtype);
// How many nanoseconds a temporal type's unit has.
int64_t unit_nanoseconds(eddy_time_unit unit);

type nullable_if(type dtype, bool nullable);
type storage_of(type dtype);
// The type of a struct's field, or of any element.
type item_type(type dtype, size_t index);
type integer_type(bool has_sign, size_t width, bool nullable);
type decimal_type(int precision, int scale, bool nullable);
type temporal_type(eddy_temporal temporal, eddy_time_unit unit, const char *zone, bool nullable);
type struct_type(const eddy_field *fields, size_t count, bool nullable);
type list_type(type element, bool nullable);
type fixed_list_type(type element, size_t size, bool nullable);

// Any type that `accepts` takes.
type draw_type(bool (*accepts)(type));
// NULL for none, or the name of a zone.
const char *draw_zone(void);

const char *type_text(type dtype);
