// Circuits: what runs a term that is nothing but logic on plain bitmaps, and on comparisons of
// plain numbers.
//
// A block of bits is only four registers, so a machine would spend far longer on its steps than in
// them. Nothing here can fail and nothing is decoded, so a circuit needs no demand and no schedule,
// and takes several blocks at a time.
#pragma once

#include "array/builder.h"
#include "engine/term.h"

typedef struct eddy_circuit eddy_circuit;

// For a term that `is_bitwise`, and that is to give `rows` rows in all. It lives in the arena of
// the terms, which can have only one circuit.
eddy_status eddy_circuit_new(eddy_circuit **out, eddy_terms *terms, eddy_term *output,
                             uint64_t rows, eddy_reader *reader, eddy_error *err);

// Computes the first of the rows from `start` up to `stop`: at least one, and maybe more than a
// block. The result lasts until the next run, and has a validity if the term `has_nulls`.
eddy_vector eddy_circuit_run(eddy_circuit *circuit, uint64_t start, uint64_t stop);

// Computes all of those rows straight into an empty builder.
eddy_status eddy_circuit_fill(eddy_builder *out, eddy_circuit *circuit, uint64_t start,
                              uint64_t stop, eddy_error *err);
