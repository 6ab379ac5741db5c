// A serialized array node, as an encoding's `deserialize` sees it.
#pragma once

#include "array/array.h"
#include "base/allowance.h"
#include "wire/protobuf.h"

// Everything that a node hands out is borrowed until parsing ends, so a parser owns nothing and can
// return at any point. Failures are prefixed with the encoding's id by the caller.
struct eddy_node {
    eddy_context *context;
    const eddy_encoding *encoding; // Only users' encodings, which share a parser, look at it.
    eddy_arena *arena;             // Reset when the whole tree is parsed.
    const eddy_dtype *dtype; // From the parent, like the length, which is at most EDDY_MAX_ROWS.
    uint64_t length;
    eddy_bytes metadata;
    const eddy_buffer *buffers; // Not necessarily aligned or loaded.
    size_t buffer_count;
    size_t child_count;
    eddy_allowance *allowance; // For what parsing itself expands. It may be NULL.
    // Supplied by whoever walks the serialized tree; call eddy_node_child() instead.
    eddy_status (*parse_child)(eddy_array **out, eddy_node *node, size_t index,
                               const eddy_dtype *dtype, uint64_t length, eddy_error *err);
    void *walker;
};

// Fails unless the node has exactly this many buffers, and from `children` to `children +
// optional_children` children.
eddy_status eddy_node_expect(const eddy_node *node, size_t buffers, size_t children,
                             size_t optional_children, eddy_error *err);

// Fails, naming the node's dtype, unless `fits`.
eddy_status eddy_node_expect_dtype(const eddy_node *node, bool fits, eddy_error *err);

eddy_status eddy_node_expect_no_metadata(const eddy_node *node, eddy_error *err);

eddy_status eddy_node_child(eddy_array **out, eddy_node *node, size_t index,
                            const eddy_dtype *dtype, uint64_t length, eddy_error *err);

// A child of integers whose ptype comes unchecked from the metadata.
eddy_status eddy_node_integer_child(eddy_array **out, eddy_node *node, size_t index, uint64_t ptype,
                                    bool nullable, uint64_t length, eddy_error *err);

// The validity child at `index`, or NULL if the children end before it.
eddy_status eddy_node_validity(eddy_array **out, eddy_node *node, size_t index, eddy_error *err);

// Buffer `index`, which must hold exactly `count` items. A misaligned one is copied.
eddy_status eddy_node_buffer(eddy_buffer *out, eddy_node *node, size_t index, uint64_t count,
                             size_t item_size, eddy_error *err);

// A ScalarValue message as a value of `dtype`.
eddy_status eddy_node_scalar(eddy_scalar **out, eddy_node *node, const eddy_dtype *dtype,
                             eddy_bytes bytes, eddy_error *err);

// Makes the array from `parts`, with the node's dtype and length.
eddy_status eddy_node_finish(eddy_array **out, const eddy_node *node, eddy_array_parts parts,
                             eddy_error *err);
