// Reading Variant values as other types, by the rules of eddy_array_cast().
#pragma once

#include "encodings/variant/bytes.h"
#include "functions/casts/conversion.h"

// Fails with EDDY_ETYPE if `dtype` holds a map or a union.
eddy_status eddy_variant_check_target(const eddy_dtype *dtype, eddy_error *err);

// Remembers how each kind of primitive becomes one fixed-width type. Start one as
// `{.arena = arena, .to = dtype}`.
typedef struct eddy_variant_caster {
    eddy_arena *arena;
    const eddy_dtype *to;
    struct eddy_variant_plan *plans[EDDY_VARIANT_UUID + 1];
} eddy_variant_caster;

eddy_status eddy_variant_to_number(eddy_number *out, bool *is_cast, eddy_variant_caster *caster,
                                   const eddy_variant_parts *value, eddy_error *err);

// Whether the value is a string of the kind that `dtype` holds. Text is checked.
eddy_status eddy_variant_is_string(bool *out, const eddy_dtype *dtype,
                                   const eddy_variant_parts *value, eddy_error *err);

// `value`, which may be empty, as a scalar of any type that belongs to `arena`. It is null where
// the cast fails. Inside it, such a field or element is null if it may be, and else its parent is.
eddy_status eddy_variant_cast(eddy_scalar **out, eddy_arena *arena, const eddy_dtype *dtype,
                              const eddy_variant_parts *names, eddy_bytes value, eddy_error *err);
