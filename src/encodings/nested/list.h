// What reading and writing lists, list views and maps share.
#pragma once

#include "array/node_writer.h"

// Their children. Only a list view has sizes, and a map may.
enum {
    ELEMENTS,
    OFFSETS,
    SIZES
};

// For lists and list views.
eddy_status eddy_list_serialize(eddy_node_writer *node, const eddy_array *array, eddy_error *err);
eddy_status eddy_map_serialize(eddy_node_writer *node, const eddy_array *array, eddy_error *err);
