// The plain encodings: the shapes that Arrow has, and that computing gives.
//
// Each opts in to the mask rule and keeps its nulls in the node's own validity. They are made with
// eddy_array_make() from the parts listed here. Buffers are aligned to their items, up to 8.
#pragma once

#include "array/array.h"

// Nothing but a length.
extern const eddy_encoding eddy_encoding_null;

// Buffer 0: bits. State: eddy_bool_state.
extern const eddy_encoding eddy_encoding_bool;

typedef struct eddy_bool_state {
    uint64_t offset; // Bits to skip.
} eddy_bool_state;

// Buffer 0: a value for each row, in the dtype's lane.
extern const eddy_encoding eddy_encoding_primitive;

// Buffer 0: a value for each row. State: eddy_decimal_state.
extern const eddy_encoding eddy_encoding_decimal;

typedef struct eddy_decimal_state {
    eddy_lane lane; // Any signed integer lane.
} eddy_decimal_state;

// Buffer 0: bytes. Child 0: one more integer offset than there are rows.
extern const eddy_encoding eddy_encoding_varbin;

// Whether plain `offsets` cover less than half of `count` items, as those of a slice do. Storing
// such an array as it is would bring along the items of all the other rows.
static inline bool eddy_offsets_waste_items(const eddy_array *offsets, uint64_t count) {
    if (offsets->encoding != &eddy_encoding_primitive ||
        eddy_buffer_is_partial(offsets->buffers[0]))
        return false;
    const uint8_t *values = offsets->buffers[0].data;
    uint64_t first = eddy_i256_load(values, offsets->dtype->lane, 0).limbs[0];
    uint64_t last = eddy_i256_load(values, offsets->dtype->lane, offsets->length - 1).limbs[0];
    return last - first < count / 2;
}

// Buffers: any number of byte buffers, and then the views.
extern const eddy_encoding eddy_encoding_varbinview;

// Children: the fields.
extern const eddy_encoding eddy_encoding_struct;

// Child 0: the elements. Child 1: one more integer offset than there are rows.
extern const eddy_encoding eddy_encoding_list;

// Children: the elements, and an integer offset and size for each row.
extern const eddy_encoding eddy_encoding_listview;

// Child 0: `list_size` elements for each row, null or not.
extern const eddy_encoding eddy_encoding_fixed_size_list;

// Children: the {key, value} entries, and then offsets as in a list, or offsets and sizes as in a
// list view.
extern const eddy_encoding eddy_encoding_map;
