// Finding columns and fields by name.
#pragma once

#include "expr/binder.h"

// Follows the path from the struct `parent`, or from the columns if that is NULL.
eddy_status eddy_bind_path(eddy_operand *out, eddy_binder *binder, const eddy_path *path,
                           const eddy_operand *parent);

// The index of the column that the whole path names, or SIZE_MAX.
eddy_status eddy_find_column(size_t *out, eddy_binder *binder, const eddy_path *path);

// Gives `*name` the case of the field of `dtype` that it stands for, or fails.
eddy_status eddy_respell_field(eddy_bytes *name, eddy_binder *binder, const eddy_dtype *dtype);
