// Paths into variants, as eddy_array_variant_get() spells them.
#pragma once

#include "base/arena.h"
#include "encodings/variant/bytes.h"

typedef struct eddy_variant_step {
    eddy_bytes name;
    size_t index;    // SIZE_MAX in a step by name.
    eddy_bytes rest; // The text of the steps after it.
} eddy_variant_step;

typedef EDDY_LIST(eddy_variant_step) eddy_variant_path;

// The names lie in `text` or in `arena`.
eddy_status eddy_variant_path_parse(eddy_variant_path *out, eddy_arena *arena, eddy_bytes text,
                                    eddy_error *err);

// Bytes that start with an object's field, or none.
eddy_status eddy_variant_field(eddy_bytes *out, const eddy_variant_parts *object,
                               const eddy_variant_parts *names, eddy_bytes name, eddy_error *err);

// Moves `*value` to what lies at `path` in it, or makes it empty.
eddy_status eddy_variant_follow(eddy_bytes *value, const eddy_variant_parts *names,
                                const eddy_variant_path *path, eddy_error *err);
