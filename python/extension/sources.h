// Bytes that Python code reads for the library.
#pragma once

#include "core.h"

extern PyMethodDef eddy_py_source_functions[];

// Makes a source of the tuple (read, size, name, request cost), or raises. `read` takes a list of
// offsets and sizes in pairs, and gives a list of their bytes. The name is lent by the tuple. The
// source must be given to a function that releases it.
bool eddy_py_source(eddy_host_source *out, PyObject *parts);

// A converter for "O&", from an expansion limit to an eddy_file_options.
int eddy_py_file_options(PyObject *limit, void *out);

// For eddy_paths_options. They call the methods `entries` and `open_file` of `system`.
eddy_status eddy_py_list_folder(void *system, const char *folder, eddy_listing *listing,
                                eddy_error *err);
eddy_status eddy_py_open_file(eddy_file **out, void *system, const char *path, eddy_error *err);

// The handle of the files that a tuple of bytes names, as one table.
PyObject *eddy_py_open_table(PyObject *names, const eddy_paths_options *options);

// A converter for "O&": fills an eddy_storage_options from a Storage, whose texts it borrows, or
// from None.
int eddy_py_storage(PyObject *tuple, void *out);
