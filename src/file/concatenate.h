// Columns that a table has besides those that its files store.
#pragma once

#include "file/file.h"

// It has one value for all the rows of a container, as a partition folder gives it.
typedef struct eddy_fixed_column {
    eddy_field field;
    const eddy_scalar *value;
} eddy_fixed_column;

// `file` with more columns, which it copies. Each takes the place of a stored one with its name, or
// else comes last. A concatenation keeps them.
eddy_status eddy_file_with_fixed_columns(eddy_file **out, const eddy_file *file,
                                         const eddy_fixed_column *columns, size_t count,
                                         eddy_error *err);
