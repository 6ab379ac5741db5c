// Random values and columns, drawn to reach edges and to suit the encodings.
#pragma once

#include "model/value.h"

// Mostly short, and sometimes on or near the edge of a word or a block.
size_t draw_length(void);

// A value that is not null, unless the type has no other.
cell draw_value(type dtype);
// One of the rows of `near` or a neighbour of one, and sometimes any value. Not null, as above.
cell draw_value_near(column near);

column draw_column(type dtype, size_t length);
// Row by row often equal to `near`, whose type it has, or close to it.
column draw_column_near(column near, bool nullable);
column draw_constant_column(type dtype, size_t length);
// Integers with a fixed step.
column draw_sequence(type dtype, size_t length);
// Makes some rows null, if the type allows: none, a few, most, all, or long stretches.
void scatter_nulls(column rows);
void sort_column(column rows);

// Up to `most` characters, from an alphabet of wildcards, cases and multi-byte letters.
eddy_bytes draw_text(size_t most);
eddy_bytes join_bytes(eddy_bytes left, eddy_bytes right);
