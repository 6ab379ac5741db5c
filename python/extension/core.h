// eddy._core: the C API as plain Python functions over capsules. The classes that users see are
// written in Python on top of it, and _core.pyi gives each function's signature.
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <stdlib.h>
#include <string.h>

#include "eddy/eddy.h"

// The one context of the process. It is never released, since Arrow data may outlive the module.
extern eddy_context *eddy_py_context;

// Each file's share of the module.
extern PyMethodDef eddy_py_aggregate_functions[];
extern PyMethodDef eddy_py_array_functions[];
extern PyMethodDef eddy_py_arrow_functions[];
extern PyMethodDef eddy_py_bound_functions[];
extern PyMethodDef eddy_py_buffer_functions[];
extern PyMethodDef eddy_py_command_functions[];
extern PyMethodDef eddy_py_expr_functions[];
extern PyMethodDef eddy_py_file_functions[];
extern PyMethodDef eddy_py_ipc_functions[];
extern PyMethodDef eddy_py_metadata_functions[];
extern PyMethodDef eddy_py_node_functions[];
extern PyMethodDef eddy_py_planning_functions[];
extern PyMethodDef eddy_py_scan_functions[];
extern PyMethodDef eddy_py_text_functions[];
extern PyMethodDef eddy_py_value_functions[];
extern PyMethodDef eddy_py_write_functions[];

// Runs one statement, which must not touch Python objects, with the GIL released.
#define WITHOUT_GIL(...)                                                                           \
    do {                                                                                           \
        PyThreadState *saved_thread = PyEval_SaveThread();                                         \
        __VA_ARGS__;                                                                               \
        PyEval_RestoreThread(saved_thread);                                                        \
    } while (0)

// Raises the exception that fits `err`, and returns NULL.
PyObject *eddy_py_raise(const eddy_error *err);

// Text from a file or a message that was cut short need not be valid UTF-8.
PyObject *eddy_py_text(eddy_bytes text);

// The whole output of a function that writes as eddy_dtype_format() does.
typedef size_t eddy_py_formatter(char *out, size_t capacity, const void *object);
PyObject *eddy_py_format(eddy_py_formatter *formatter, const void *object);

// A dict from each counter's name to what `read` gives for it.
typedef uint64_t eddy_py_counter_reader(const void *object, eddy_counter counter);
PyObject *eddy_py_counters(eddy_py_counter_reader *read, const void *object);

// The tuple that _metadata.to_statistics() takes.
PyObject *eddy_py_statistics(const eddy_statistics *statistics);

// What a capsule holds. The constants are in handles.c, beside their release functions.
typedef struct eddy_py_kind {
    const char *name;
    void (*release)(void *object);
} eddy_py_kind;

extern const eddy_py_kind EDDY_PY_ARRAY;
extern const eddy_py_kind EDDY_PY_DTYPE;
extern const eddy_py_kind EDDY_PY_EXPR;
extern const eddy_py_kind EDDY_PY_FILE;
extern const eddy_py_kind EDDY_PY_SCALAR;
extern const eddy_py_kind EDDY_PY_ARROW_ARRAY;
extern const eddy_py_kind EDDY_PY_ARROW_SCHEMA;
extern const eddy_py_kind EDDY_PY_ARROW_STREAM;

// A capsule that owns `object`, which is released on failure too.
PyObject *eddy_py_wrap(const eddy_py_kind *kind, const void *object);

// The same for the output of a call, or the call's error.
PyObject *eddy_py_result(eddy_status status, const eddy_py_kind *kind, const void *object,
                         const eddy_error *err);

// Lends a capsule's object, or raises and returns NULL.
void *eddy_py_unwrap(const eddy_py_kind *kind, PyObject *capsule);

// Converters for PyArg_ParseTuple's "O&", which lend their objects. The optional ones take None.
int eddy_py_as_array(PyObject *capsule, void *out);
int eddy_py_as_optional_array(PyObject *capsule, void *out);
int eddy_py_as_dtype(PyObject *capsule, void *out);
int eddy_py_as_expr(PyObject *capsule, void *out);
int eddy_py_as_optional_expr(PyObject *capsule, void *out);
int eddy_py_as_name(PyObject *text, void *out); // An eddy_bytes.

// Lends the objects of a tuple of capsules, in memory for PyMem_Free(), or raises and returns NULL.
void *eddy_py_unwrap_all(const eddy_py_kind *kind, PyObject *capsules);

// The same for a tuple of `bytes`, none of which may hold a NUL.
const char **eddy_py_c_strings(PyObject *tuple);

// Makes the type behind eddy_py_view(), or raises.
bool eddy_py_make_memory_type(void);

// A read-only memoryview of bytes that last as long as `owner`, which it keeps.
PyObject *eddy_py_view(PyObject *owner, const void *data, size_t size);

// A capsule around a zeroed Arrow struct of `size` bytes, for the caller to fill through `*out`.
PyObject *eddy_py_new_arrow(void **out, const eddy_py_kind *kind, size_t size);
