// Patches: a few rows whose values are stored apart from the rest of an array.
#pragma once

#include "array/cursor.h"
#include "array/node.h"
#include "array/node_writer.h"

// Plain bytes, to be kept in the host encoding's state. All zero for an array without patches.
typedef struct eddy_patches {
    uint64_t count;
    uint64_t offset;        // Subtracted from every index.
    size_t stored_children; // How many of the serialized node's children they take: 2 or 3.
} eddy_patches;

// Parses a Patches message whose children start at `first_child`. `children` gets the two that the
// host keeps: the indices, and the values, which are of `values_dtype`.
eddy_status eddy_patches_parse(eddy_patches *out, eddy_array *children[2], eddy_node *node,
                               eddy_bytes message, size_t first_child,
                               const eddy_dtype *values_dtype, eddy_error *err);

// Writes a Patches message as field `number`, if there are any patches. `children` are their two,
// which the caller stores.
void eddy_patches_serialize(eddy_node_writer *node, uint32_t number, const eddy_patches *patches,
                            eddy_array *const *children);

// Prints " patches=N", if there are any.
void eddy_patches_describe(eddy_printer *printer, const eddy_patches *patches);

// Part of a cursor. It reads nothing until it is first asked to find patches.
typedef struct eddy_patch_reader {
    const eddy_cursor *host;
    eddy_patches patches;
    eddy_array *const *children;
    const eddy_predicate *predicate;
    eddy_lane lane;

    // These two may point into the children. They are empty until the first use.
    eddy_vector values;  // One for each patch, flat in `lane`; with a predicate, its outcomes.
    eddy_vector indices; // Ascending, and still with their offset.
    size_t next;         // Where the last search ended.
    size_t hit_capacity;
    uint64_t *hit_rows;
    uint64_t *hit_patches;
} eddy_patch_reader;

// `children` are the two of eddy_patches_parse(), and must outlive the reader. With a `predicate`,
// `lane` is EDDY_LANE_BIT.
static inline eddy_patch_reader eddy_patch_reader_of(const eddy_cursor *host, eddy_patches patches,
                                                     eddy_array *const *children,
                                                     const eddy_predicate *predicate,
                                                     eddy_lane lane) {
    return (eddy_patch_reader){.host = host,
                               .patches = patches,
                               .children = children,
                               .predicate = predicate,
                               .lane = lane};
}

// The patches among the rows of a call, in the order of those. Lasts until the next search.
typedef struct eddy_patch_hits {
    size_t count;
    const uint64_t *rows;    // Counted from the first of the call.
    const uint64_t *patches; // NULL if they count up from `first_patch`.
    size_t first_patch;
} eddy_patch_hits;

// The item of the reader's `values` that hit `i` takes.
static inline size_t eddy_hit_patch(const eddy_patch_hits *hits, size_t i) {
    return hits->patches != NULL ? hits->patches[i] : hits->first_patch + i;
}

// Reads the reader's `indices` and `values`, unless it has or there are no patches.
eddy_status eddy_patches_load(eddy_patch_reader *reader, eddy_error *err);

// Once they are loaded: the host's row that a patch is for,
static inline uint64_t eddy_patch_row(const eddy_patch_reader *reader, size_t patch) {
    return eddy_integer_at(reader->indices.data, reader->indices.lane, patch) -
           reader->patches.offset;
}

// and how many of them come before a row.
size_t eddy_patches_before(const eddy_patch_reader *reader, uint64_t row);

// Makes `*hits` list its patches.
void eddy_patches_list(eddy_patch_hits *hits, eddy_patch_reader *reader);

// Keeps the hits among consecutive rows that `keep` selects, as those rows are once packed
// together.
void eddy_patches_select(eddy_patch_hits *hits, eddy_patch_reader *reader, const uint64_t *keep);

// Finds the patches among consecutive or gathered rows, wanted or not.
eddy_status eddy_patches_find(eddy_patch_hits *out, eddy_patch_reader *reader,
                              const eddy_rows *rows, eddy_error *err);

// Overwrites the rows that were hit in flat `values`, which are in the reader's lane: bits, or at
// most 64 bits wide. Validity is left alone.
void eddy_patches_apply(void *values, const eddy_patch_reader *reader, const eddy_patch_hits *hits);

// The same for integers in a narrower `lane` than the reader's, which must hold the patches.
void eddy_patches_apply_as(void *values, eddy_lane lane, const eddy_patch_reader *reader,
                           const eddy_patch_hits *hits);
