// What the encodings share whose one buffer holds an item for each row.
#pragma once

#include "array/cursor.h"
#include "array/node.h"
#include "array/node_writer.h"

// Adds the buffer and the validity to `parts`, and makes the array.
eddy_status eddy_fixed_width_parse(eddy_array **out, eddy_node *node, eddy_array_parts parts,
                                   eddy_lane lane, eddy_error *err);

// Puts the buffer and the validity.
eddy_status eddy_fixed_width_store(eddy_node_writer *node, const eddy_array *array, eddy_lane lane,
                                   eddy_error *err);

// The items at `rows`: in the buffer itself if they are consecutive, or else gathered in `storage`.
eddy_status eddy_fixed_width_fetch(const void **out, const eddy_cursor *cursor,
                                   const eddy_rows *rows, eddy_lane lane, void *storage,
                                   eddy_error *err);

// Opens a cursor that gives the items as they are.
eddy_status eddy_fixed_width_open(eddy_cursor **out, const eddy_array *array, eddy_lane lane,
                                  eddy_binding *binding, eddy_error *err);
