// Files put together node by node, with no check: for shapes that the writer never makes.
#pragma once

#include "support/fake_node.h"
#include "wire/flatbuffer_builder.h"

// One that occurs several times in a tree is stored once, and shared.
typedef struct raw_node {
    const char *id;
    test_message metadata;
    eddy_bytes buffers[TEST_MAX_PARTS];
    size_t buffer_count;
    const struct raw_node *children[TEST_MAX_PARTS]; // Up to the first NULL.
    size_t extra_children;                           // The last one is repeated this often.
} raw_node;

typedef EDDY_LIST(uint8_t) raw_bytes;
typedef EDDY_LIST(const char *) raw_names;

typedef struct raw_segment_spec {
    uint64_t offset;
    uint32_t size;
    uint32_t flags;
} raw_segment_spec;

typedef struct raw_file {
    eddy_arena arena; // Owns all the bytes that are given out.
    eddy_flat_builder layouts;
    raw_bytes bytes;
    uint64_t gap; // Added to every offset, for a source that pretends to have so many bytes first.
    raw_names encodings;
    raw_names layout_kinds;
    EDDY_LIST(raw_segment_spec) segments;
} raw_file;

raw_file raw_file_start(eddy_context *context);
void raw_file_release(raw_file *file);

// A serialized array, whose numbers are those of `file->encodings`.
eddy_bytes raw_serialize(raw_file *file, const raw_node *root);

// Appends a segment, and gives the flat layout over it.
eddy_flat_ref raw_flat(raw_file *file, const raw_node *root, uint64_t rows);

eddy_flat_ref raw_layout(raw_file *file, const char *id, uint64_t rows, eddy_bytes metadata,
                         const eddy_flat_ref *children, size_t child_count);

eddy_bytes raw_dtype(raw_file *file, const eddy_dtype *dtype);

// Appends the footer, and gives the whole file.
eddy_bytes raw_finish(raw_file *file, const eddy_dtype *dtype, eddy_flat_ref root);
