// Arrow fields as Eddy keeps them, and the dtypes that files store them as.
//
// A kept field is a tree of ArrowSchema in an arena. It is never released, no name in it is NULL,
// and the `private_data` of a dictionary field is NULL or an eddy_value_set of its known values.
#pragma once

#include "arrow/formats.h"
#include "base/arena.h"

// With room for its children, which the caller fills in. NULL when out of memory.
struct ArrowSchema *eddy_field_new(eddy_arena *arena, const char *format, size_t child_count);

eddy_status eddy_field_copy(struct ArrowSchema **out, eddy_arena *arena,
                            const struct ArrowSchema *schema, eddy_error *err);

// The dtype that every release of Vortex from `oldest_reader` on can open, where the field has one.
// It belongs to `arena`.
eddy_status eddy_field_stored_dtype(const eddy_dtype **out, eddy_arena *arena,
                                    const struct ArrowSchema *schema, unsigned oldest_reader,
                                    eddy_error *err);

// Of two fields with one stored dtype: whether the same stored values mean the same in both, as
// those of durations in different units do not. NULL stands for the dtype's own field.
bool eddy_fields_mean_the_same(const struct ArrowSchema *left, const struct ArrowSchema *right);

// All the bytes of Arrow's encoded metadata; none if it has no pairs.
eddy_bytes eddy_field_metadata(const struct ArrowSchema *field);

static inline bool eddy_field_is(const struct ArrowSchema *field, const char *format) {
    return strcmp(field->format, format) == 0;
}

// What lies under any dictionaries and runs.
const struct ArrowSchema *eddy_field_values(const struct ArrowSchema *field);

// How many values the indices of a dictionary field tell apart, up to 2^31.
uint64_t eddy_field_index_capacity(const struct ArrowSchema *field);
