// The inputs of scenarios, which are prepared once and without faults.
#pragma once

#include "faults.h"

// A path in the repository. It lasts until the next call.
const char *repository_path(const char *relative);

typedef enum table_form {
    PLAIN,
    COMPRESSED,
    COMPACT
} table_form;

// The rows that a scan of a file in the repository gives, as an IPC stream of one array.
eddy_bytes table_stream(const char *relative, eddy_scan_options options, table_form form);

// Of tests/fuzz/all_types.vortex, the usual values and the nulls, many times over.
eddy_bytes all_types_stream(table_form form);

// The same table as text.
eddy_bytes table_text(eddy_bytes stream, eddy_text_format format);

void free_bytes(eddy_bytes bytes);

// In a scenario: the array of such a stream, which is held.
eddy_array *load_table(eddy_bytes stream);
