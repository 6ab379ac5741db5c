// The array node, and the table that makes an encoding.
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/printer.h"
#include "eddy/array.h"
#include "types/scalar.h"

typedef struct eddy_binding eddy_binding;
typedef struct eddy_cursor eddy_cursor;
typedef struct eddy_node eddy_node;
typedef struct eddy_node_writer eddy_node_writer;
typedef struct eddy_predicate eddy_predicate;

// Rows are counted in 62 bits, so that adding two counts cannot overflow.
#define EDDY_MAX_ROWS ((uint64_t)1 << 62)

// Where an encoding's nulls come from. Any node may also have a validity of its own, which the
// code around its cursors applies.
typedef enum eddy_nulls {
    EDDY_NULLS_OWN,         // Nowhere else.
    EDDY_NULLS_FIRST_CHILD, // A row is null where that row of child 0 is.
    EDDY_NULLS_CUSTOM,      // `validity_kind` says what is known, and `open_test` finds the rest.
} eddy_nulls;

typedef struct eddy_encoding {
    size_t struct_size;
    const char *id; // Stored in files, so it never changes.
    eddy_nulls nulls;
    // The mask rule: masking an array without nulls gives the same node with the mask as validity.
    bool mask_rule;
    // Its cursors call eddy_buffer_load() for what they read. Otherwise all of a node's buffers are
    // loaded before it is opened.
    bool loads_parts;
    // Reading it costs next to nothing, so the engine does not narrow its demand.
    bool is_free_to_read;
    // It follows and checks nothing in a row, so a demand saves it no work and no failure.
    bool ignores_demand;
    // Files may give it an extension dtype. Otherwise it is stored under a vortex.ext node.
    bool takes_extension;
    // It reads only the sizes of its child's strings, so a scan need not fetch their bytes.
    bool needs_only_sizes;

    // Checks metadata and sizes, and no contents. NULL for nodes that exist only in memory.
    eddy_status (*deserialize)(eddy_array **out, eddy_node *node, eddy_error *err);
    // Gives the metadata, buffers and children to store. Without it, the values are stored plain.
    eddy_status (*serialize)(eddy_node_writer *node, const eddy_array *array, eddy_error *err);
    // Opens a cursor on the values. It may be a child's cursor.
    eddy_status (*open)(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                        eddy_error *err);
    // Optional: opens a cursor on whether each row is valid and passes `predicate`. Leaving `*out`
    // NULL declines, and then the values are read and tested. It sees EDDY_PREDICATE_VALID only
    // with EDDY_NULLS_CUSTOM.
    eddy_status (*open_test)(eddy_cursor **out, const eddy_array *array,
                             const eddy_predicate *predicate, eddy_binding *binding,
                             eddy_error *err);
    // With EDDY_NULLS_CUSTOM and a nullable dtype: what the children's kinds imply. NULL means that
    // nothing is known.
    eddy_validity_kind (*validity_kind)(const eddy_array *array);
    // Optional: prints the parameters worth seeing in a tree, each after a space.
    void (*describe)(eddy_printer *printer, const eddy_array *array);
} eddy_encoding;

// What a node is made from. All of it is borrowed: the node copies or retains what it needs.
typedef struct eddy_array_parts {
    const eddy_encoding *encoding;
    const eddy_dtype *dtype;
    uint64_t length;
    const eddy_buffer *buffers;
    size_t buffer_count;
    eddy_array *const *children;
    size_t child_count;
    const eddy_array *validity; // Non-nullable booleans, or NULL.
    const eddy_scalar *scalar;  // One value that the encoding needs, such as a fill.
    const void *state;          // The encoding's parsed metadata: plain bytes, owning nothing.
    size_t state_size;
    bool is_checked; // The contents of its buffers are known to be sound in every valid row.
    bool can_fail;   // Computing this node can fail on sound data.
} eddy_array_parts;

// A plain encoding may carry an extension dtype itself, so encodings look at `dtype->storage`.
struct eddy_array {
    eddy_refs refs;
    eddy_context *context;
    const eddy_encoding *encoding;
    const eddy_dtype *dtype;
    uint64_t length;
    eddy_buffer *buffers;
    size_t buffer_count;
    eddy_array **children;
    size_t child_count;
    eddy_array *validity; // Its own; never a constant true.
    eddy_scalar *scalar;
    const void *state;
    size_t state_size;
    eddy_validity_kind validity_kind;
    bool is_checked;
    bool can_fail;         // Here or anywhere below.
    bool ignores_demand;   // Here and everywhere below.
    eddy_array *next_dead; // Links the nodes that wait to be freed.
};

eddy_status eddy_array_make(eddy_array **out, eddy_context *context, const eddy_array_parts *parts,
                            eddy_error *err);

// The parts of an existing node, to make a changed copy from.
eddy_array_parts eddy_array_parts_of(const eddy_array *array);

// These hand the caller's reference to `arena`, on failure too.
eddy_status eddy_array_tie(eddy_arena *arena, eddy_array *array, eddy_error *err);
eddy_status eddy_scalar_tie(eddy_arena *arena, eddy_scalar *scalar, eddy_error *err);
eddy_status eddy_dtype_tie(eddy_arena *arena, const eddy_dtype *dtype, eddy_error *err);

static inline bool eddy_validity_has_no_nulls(eddy_validity_kind kind) {
    return kind == EDDY_NON_NULLABLE || kind == EDDY_ALL_VALID;
}

// Whether the node's own validity is all there is to know about its nulls.
static inline bool eddy_array_has_only_own_nulls(const eddy_array *array) {
    if (array->validity == NULL || array->encoding->nulls == EDDY_NULLS_CUSTOM)
        return false;
    return array->encoding->nulls == EDDY_NULLS_OWN ||
           eddy_validity_has_no_nulls(array->children[0]->validity_kind);
}

// The kind where a row must be valid in both, and where rows come from either.
eddy_validity_kind eddy_validity_both(eddy_validity_kind left, eddy_validity_kind right);
eddy_validity_kind eddy_validity_either(eddy_validity_kind left, eddy_validity_kind right);
