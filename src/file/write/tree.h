// The columns that a dtype is stored as. Structs are split into their fields, at any depth.
#pragma once

#include "file/write/column.h"

typedef struct eddy_tree_node {
    const eddy_dtype *dtype;
    const struct eddy_tree_node *parent;
    eddy_bytes name;
    // A struct that is split has these, and a column for its validity if it is nullable. Anything
    // else is one column.
    bool is_split;
    struct eddy_tree_node *fields;
    eddy_column *column;
} eddy_tree_node;

typedef struct eddy_column_tree {
    eddy_tree_node root;
    size_t count;
    eddy_column *columns;         // In the order of the layout.
    const eddy_tree_node **nodes; // That own each of them.
} eddy_column_tree;

// Also shares the memory limit among the columns. Release the tree whether or not this succeeds.
eddy_status eddy_column_tree_init(eddy_column_tree *out, eddy_write_settings *settings,
                                  const eddy_dtype *dtype, eddy_arena *arena, eddy_error *err);
void eddy_column_tree_release(eddy_column_tree *tree);

// Has the column that `choice` names stored in its encoding.
eddy_status eddy_column_tree_choose(eddy_column_tree *tree, const eddy_context *context,
                                    eddy_column_encoding choice, eddy_error *err);

// Fails with EDDY_ETYPE unless a batch of `dtype` can be written.
eddy_status eddy_column_tree_check(const eddy_column_tree *tree, const eddy_dtype *dtype,
                                   eddy_error *err);

// Sets `out[i]` to the rows of column i, which are null wherever a struct above them is. The
// caller releases them, on failure too.
eddy_status eddy_column_tree_split(eddy_array **out, const eddy_column_tree *tree,
                                   const eddy_array *batch, eddy_error *err);

// Once every chunk is committed: writes the zone maps, the statistics and the footer.
eddy_status eddy_column_tree_finish(const eddy_column_tree *tree, const eddy_write_target *target,
                                    uint64_t row_count, eddy_error *err);

// The caller releases `*out`.
eddy_status eddy_tree_node_statistics(eddy_statistics *out, eddy_context *context,
                                      const eddy_tree_node *node, eddy_error *err);

// Puts the column's name before a failure's message.
void eddy_tree_node_blame(const eddy_tree_node *node, eddy_error *err);
