// What the values at one place in the rows are like, and then how they are read.
//
// Shapes nest no deeper than JSON or a dtype does, which bounds every recursion over them.
#pragma once

#include "text/read/json_keys.h"
#include "text/read/json_rows.h"
#include "text/read/numbers.h"

// The sorts of value. A set of them has a bit for each.
enum {
    EDDY_SEEN_BOOL = 1 << 0,
    EDDY_SEEN_INTEGER = 1 << 1,
    EDDY_SEEN_FRACTION = 1 << 2,
    EDDY_SEEN_TEXT = 1 << 3,       // A string that is none of the next five.
    EDDY_SEEN_NON_FINITE = 1 << 4, // "NaN", "Infinity" or "-Infinity".
    EDDY_SEEN_DATE = 1 << 5,
    EDDY_SEEN_TIME = 1 << 6,
    EDDY_SEEN_TIMESTAMP = 1 << 7,
    EDDY_SEEN_INSTANT = 1 << 8, // A timestamp with an offset.
    EDDY_SEEN_ARRAY = 1 << 9,
    EDDY_SEEN_OBJECT = 1 << 10,
    EDDY_SEEN_REPEATED_KEY = 1 << 11,

    EDDY_SEEN_NUMBERS = EDDY_SEEN_INTEGER | EDDY_SEEN_FRACTION,
    EDDY_SEEN_MOMENTS = EDDY_SEEN_DATE | EDDY_SEEN_TIME | EDDY_SEEN_TIMESTAMP | EDDY_SEEN_INSTANT,
    EDDY_SEEN_STRINGS = EDDY_SEEN_TEXT | EDDY_SEEN_NON_FINITE | EDDY_SEEN_MOMENTS,
    EDDY_SEEN_SCALARS = EDDY_SEEN_BOOL | EDDY_SEEN_NUMBERS | EDDY_SEEN_STRINGS,
    EDDY_SEEN_ANYTHING = EDDY_SEEN_SCALARS | EDDY_SEEN_ARRAY | EDDY_SEEN_OBJECT
};

// With more keys than this the objects at a place are a map, whatever else is true of them.
enum {
    EDDY_JSON_MOST_FIELDS = 1000,
    EDDY_JSON_MOST_COLUMNS = 50000
};

typedef enum eddy_json_role {
    EDDY_ROLE_SCALAR, // A string gives its contents, and any other value its text.
    EDDY_ROLE_JSON,   // Every value gives its text.
    EDDY_ROLE_EMPTY,  // The same, where there were only objects without keys.
    EDDY_ROLE_LIST,
    EDDY_ROLE_STRUCT,
    EDDY_ROLE_MAP,
} eddy_json_role;

// Start one zeroed.
typedef struct eddy_json_shape {
    uint64_t count; // Of values, nulls included.
    unsigned seen;  // Once it is settled, the sorts that fit.
    eddy_number_survey numbers;
    bool is_not_u64;
    bool needs_nanoseconds;
    bool passes_nanoseconds;         // A timestamp lies beyond what 64 bits of them reach.
    struct eddy_json_shape *element; // Of arrays.
    eddy_json_keys keys;
    // Once objects are a map, all of their values. The keys' own shapes then mean nothing.
    struct eddy_json_shape *map_value;

    // Settling sets the rest.
    eddy_json_role role;
    bool is_given;
    const eddy_dtype *dtype;
} eddy_json_shape;

// A job's state.
typedef struct eddy_json_state {
    eddy_json_layout layout;
    eddy_json_shape row;
    // The table is `row` itself, or else a struct with `row` as its one column.
    eddy_json_shape *table;
    size_t columns; // How many cells each row takes, outside of lists. 0 until it is settled.
} eddy_json_state;

// Whether rows with at most so many `values` leave a wide table almost empty.
bool eddy_json_rows_are_sparse(const eddy_json_state *state, uint64_t rows, uint64_t values);

// Makes `*shape` a new one, unless it is one already.
eddy_status eddy_json_shape_need(eddy_json_shape **shape, eddy_arena *arena, eddy_error *err);

// Adds `from`, and copies what it needs of that. `most_keys` is for `into` itself.
eddy_status eddy_json_shape_merge(eddy_json_shape *into, const eddy_json_shape *from,
                                  size_t most_keys, eddy_arena *arena, eddy_error *err);

eddy_status eddy_json_shape_make_map(eddy_json_shape *shape, eddy_arena *arena, eddy_error *err);

// The sort that a string's outline suggests. Only parsing shows whether such a date exists.
unsigned eddy_json_string_sort(const eddy_json_token *string);

static inline size_t eddy_json_most_row_keys(const eddy_json_layout *layout) {
    return layout->has_objects ? EDDY_JSON_MOST_COLUMNS : EDDY_JSON_MOST_FIELDS;
}

// The parser's steps.
eddy_status eddy_json_survey(void **out, const eddy_text_job *job, eddy_text_chunk *chunk,
                             eddy_error *err);
eddy_status eddy_json_settle(const eddy_dtype **out, eddy_text_job *job, eddy_error *err);
eddy_status eddy_json_convert(eddy_array **out, const eddy_text_job *job, eddy_text_chunk *chunk,
                              eddy_error *err);
