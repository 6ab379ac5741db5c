// A serialized array node, as an encoding's `serialize` fills it in.
//
// The code that walks the tree sees to the rest. It wraps a node in vortex.ext for an extension
// dtype, and in vortex.masked for a validity of its own that `serialize` did not put. A node that
// has no `serialize`, that the oldest reader lacks, or that declines is stored as plain values.
#pragma once

#include "array/array.h"
#include "array/edition.h"
#include "wire/protobuf_writer.h"

typedef struct eddy_stored_buffer {
    eddy_buffer bytes;
    size_t alignment;
} eddy_stored_buffer;

// Whatever is put is borrowed until the whole tree is written: it must belong to the array, or be
// in `arena` or tied to it.
struct eddy_node_writer {
    eddy_context *context;
    eddy_arena *arena;
    unsigned oldest_reader;        // Write a form that this release and all later ones read.
    const eddy_encoding *encoding; // The array's own. Change it to store under another's id.
    eddy_proto_writer metadata;
    EDDY_LIST(eddy_stored_buffer) buffers;
    EDDY_LIST(const eddy_array *) children;
    // The plain form of an array, tied to the arena, for an encoding that must read a child.
    eddy_status (*compute)(eddy_array **out, eddy_arena *arena, const eddy_array *array,
                           eddy_error *err);
    bool has_validity;
    bool has_declined;
};

// `alignment` is exactly the width of an item: 1 for bytes and bits, and never above 16.
eddy_status eddy_node_put_buffer(eddy_node_writer *node, eddy_buffer bytes, size_t alignment,
                                 eddy_error *err);

// Children are stored in the order that they are put. A reader derives each one's dtype and length
// from the parent, so they must be what it will derive.
eddy_status eddy_node_put_child(eddy_node_writer *node, const eddy_array *child, eddy_error *err);

// Makes an array that lasts until the tree is written, to be put as a child.
eddy_status eddy_node_make_child(eddy_array **out, eddy_node_writer *node,
                                 const eddy_array_parts *parts, eddy_error *err);

// All of the array's children, in their order.
eddy_status eddy_node_put_children(eddy_node_writer *node, const eddy_array *array,
                                   eddy_error *err);

// The array's own validity as the next child, if it has one.
eddy_status eddy_node_put_validity(eddy_node_writer *node, const eddy_array *array,
                                   eddy_error *err);

// Appends a ScalarValue message to the metadata: bare if `number` is 0, and otherwise as that
// field.
void eddy_node_put_scalar(eddy_node_writer *node, uint32_t number, const eddy_scalar *value);

// A buffer that holds a ScalarValue message. Declines if the oldest reader cannot parse the value.
eddy_status eddy_node_put_scalar_buffer(eddy_node_writer *node, const eddy_scalar *value,
                                        eddy_error *err);

// Says that this array has no form that the oldest reader takes. Return its result.
static inline eddy_status eddy_node_decline(eddy_node_writer *node) {
    node->has_declined = true;
    return EDDY_OK;
}
