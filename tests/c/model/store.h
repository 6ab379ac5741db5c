// Storing a column as a random cascade of encodings, with garbage under its nulls.
#pragma once

#include "model/draw.h"
#include "support/fake_node.h"

// One way to store a column. Most write the bytes as the format describes them, and parse those.
typedef struct recipe {
    const char *id;
    bool (*takes)(type dtype);
    // Gives NULL if these values do not suit it. Its children get one less `depth`.
    eddy_array *(*write)(column rows, unsigned depth);
    unsigned weight; // How often it is chosen; costly ones are rare.
    bool is_plain;   // It may end a cascade.
    // Optional: draws values that do suit it.
    column (*draw)(type dtype, size_t length);
} recipe;

// NULL past the last.
const recipe *recipe_at(size_t index);

// A cascade of up to `depth` encodings above the plain ones.
eddy_array *store(column rows, unsigned depth);

// The bytes that each decimal takes in the arrays that are stored next, which must be enough for
// its values; or 0 for any.
extern size_t decimal_width;

// What follows is for the recipes. Each list ends with an empty one.
extern const recipe GENERIC_RECIPES[], INTEGER_RECIPES[], PLAIN_RECIPES[], NESTED_RECIPES[],
    PART_RECIPES[], ENCODER_RECIPES[];

// A node under construction, whose children stay the trial's.
test_node node_for(const char *id, column rows);
void add_child(test_node *node, eddy_array *child);
void add_buffer(test_node *node, const void *bytes, size_t size);
// Adds the validity of `rows`, though not always if no row is null.
void add_validity(test_node *node, column rows, unsigned depth);
// Adds integers in a random type that holds them, which goes in metadata `field`. A negative `sign`
// asks for a signed type, a positive one for an unsigned type, and 0 for either.
void add_integers(test_node *node, uint32_t field, column rows, int sign, unsigned depth);
// Adds the two children of patches for the rows that are `patched`, and their message as `field`.
void add_patches(test_node *node, uint32_t field, column rows, const bool *patched, unsigned depth);
eddy_array *finish_node(const test_node *node);

// Non-nullable integers, for add_integers() to settle their type.
column new_integers(size_t length);
type draw_holding_type(column integers, int sign);
// The same rows under the non-nullable type, with random values for the nulls.
column without_nulls(column rows);
bool has_nulls(column rows);

// Bit for bit, which matches() is not for a computed NaN; those are alike to any reader.
bool are_identical(cell left, cell right);
