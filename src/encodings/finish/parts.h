// The steps of finishing, and access to the plain arrays that it makes.
#pragma once

#include "encodings/finish.h"
#include "encodings/finish/read_plan.h"
#include "encodings/plain.h"

// A checked plain array of a fixed-width `dtype`, over values in its lane. `validity` may be NULL.
eddy_status eddy_plain_fixed(eddy_array **out, eddy_context *context, const eddy_dtype *dtype,
                             uint64_t length, eddy_buffer values, const eddy_array *validity,
                             eddy_error *err);

// Gives what eddy_plain_from_builder() would for the rows that `plan` reads, from sources of
// `dtype`.
eddy_status eddy_plain_from_plan(eddy_array **out, const eddy_read_plan *plan,
                                 const eddy_dtype *dtype, eddy_strings strings,
                                 const eddy_binding *binding, eddy_error *err);

// The same for strings as offsets and bytes, for struct nodes, and for the other structs, lists and
// maps.
eddy_status eddy_finish_planned_offsets(eddy_array **out, const eddy_read_plan *plan,
                                        const eddy_dtype *dtype, const eddy_binding *binding,
                                        eddy_error *err);
eddy_status eddy_finish_struct_nodes(eddy_array **out, const eddy_read_plan *plan,
                                     const eddy_dtype *dtype, eddy_strings strings,
                                     const eddy_binding *binding, eddy_error *err);
eddy_status eddy_finish_planned_nested(eddy_array **out, const eddy_read_plan *plan,
                                       const eddy_dtype *dtype, eddy_strings strings,
                                       const eddy_binding *binding, eddy_error *err);

static inline eddy_array_parts eddy_plain_parts(const eddy_dtype *dtype, uint64_t length,
                                                const eddy_array *validity) {
    return (eddy_array_parts){
        .dtype = dtype, .length = length, .validity = validity, .is_checked = true};
}

// These complete such `parts`, and make the array.
eddy_status eddy_finish_views(eddy_array **out, const eddy_builder *builder, eddy_array_parts parts,
                              eddy_allowance *allowance, eddy_error *err);
eddy_status eddy_finish_offsets(eddy_array **out, const eddy_builder *builder,
                                eddy_array_parts parts, eddy_allowance *allowance, eddy_error *err);
eddy_status eddy_finish_nested(eddy_array **out, const eddy_builder *builder,
                               eddy_array_parts parts, eddy_strings strings,
                               const eddy_binding *binding, eddy_error *err);

// The validity that a builder of booleans holds. Leaves `*out` NULL if no row is null.
eddy_status eddy_finish_validity(eddy_array **out, const eddy_builder *valid, eddy_error *err);

static inline eddy_status eddy_spend_on_values(eddy_allowance *allowance, uint64_t count,
                                               eddy_lane lane, eddy_error *err) {
    return eddy_allowance_spend(allowance, eddy_size_of_values(count, lane),
                                "the values of a batch", err);
}

// Whether a result may point into the numbers or the plain strings that it was read from. Only a
// file's may be kept: a writer's copies must outlast its caller's batch, and not keep it alive.
static inline bool eddy_may_share_stored(const eddy_reader *reader) {
    return reader->fetcher != NULL;
}

// Whether strings of `used` bytes are better copied than left to keep `held` bytes alive.
static inline bool eddy_heap_is_wasteful(uint64_t held, uint64_t used) {
    enum {
        SMALL_HEAP = 256 << 10,
        WASTE_FACTOR = 8
    };
    return held > SMALL_HEAP && held / WASTE_FACTOR > used;
}

// A row of a plain array in the shape that finishing gives.
bool eddy_plain_is_valid(const eddy_array *plain, uint64_t row);
bool eddy_plain_bit(const eddy_array *plain, uint64_t row);
eddy_number eddy_plain_number(const eddy_array *plain, uint64_t row);
eddy_bytes eddy_plain_bytes(const eddy_array *plain, uint64_t row);
// The rows of child 0 that make up a list or a map.
eddy_span eddy_plain_elements(const eddy_array *plain, uint64_t row);
