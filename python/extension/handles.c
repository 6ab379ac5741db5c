// Capsules that own objects of the C API, and the structs of Arrow's PyCapsule interface.
#include "core.h"

static void release_array(void *object) {
    eddy_array_release(object);
}

static void release_dtype(void *object) {
    eddy_dtype_release(object);
}

static void release_expr(void *object) {
    eddy_expr_release(object);
}

static void release_file(void *object) {
    eddy_file_release(object);
}

static void release_scalar(void *object) {
    eddy_scalar_release(object);
}

// A consumer that moves an Arrow struct out of its capsule leaves `release` NULL.

static void release_arrow_array(void *object) {
    struct ArrowArray *array = object;
    if (array->release != NULL)
        array->release(array);
    free(array);
}

static void release_arrow_schema(void *object) {
    struct ArrowSchema *schema = object;
    if (schema->release != NULL)
        schema->release(schema);
    free(schema);
}

static void release_arrow_stream(void *object) {
    struct ArrowArrayStream *stream = object;
    if (stream->release != NULL)
        stream->release(stream);
    free(stream);
}

const eddy_py_kind EDDY_PY_ARRAY = {"eddy_array", release_array};
const eddy_py_kind EDDY_PY_DTYPE = {"eddy_dtype", release_dtype};
const eddy_py_kind EDDY_PY_EXPR = {"eddy_expr", release_expr};
const eddy_py_kind EDDY_PY_FILE = {"eddy_file", release_file};
const eddy_py_kind EDDY_PY_SCALAR = {"eddy_scalar", release_scalar};
const eddy_py_kind EDDY_PY_ARROW_ARRAY = {"arrow_array", release_arrow_array};
const eddy_py_kind EDDY_PY_ARROW_SCHEMA = {"arrow_schema", release_arrow_schema};
const eddy_py_kind EDDY_PY_ARROW_STREAM = {"arrow_array_stream", release_arrow_stream};

static void destroy_capsule(PyObject *capsule) {
    // Releasing imported data can run Python code, which must not see an exception in flight.
    PyObject *type = NULL;
    PyObject *value = NULL;
    PyObject *traceback = NULL;
    PyErr_Fetch(&type, &value, &traceback);
    const eddy_py_kind *kind = PyCapsule_GetContext(capsule);
    kind->release(PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule)));
    PyErr_Restore(type, value, traceback);
}

PyObject *eddy_py_wrap(const eddy_py_kind *kind, const void *object) {
    PyObject *capsule = PyCapsule_New((void *)object, kind->name, destroy_capsule);
    if (capsule == NULL) {
        kind->release((void *)object);
        return NULL;
    }
    PyCapsule_SetContext(capsule, (void *)kind);
    return capsule;
}

PyObject *eddy_py_result(eddy_status status, const eddy_py_kind *kind, const void *object,
                         const eddy_error *err) {
    return status == EDDY_OK ? eddy_py_wrap(kind, object) : eddy_py_raise(err);
}

void *eddy_py_unwrap(const eddy_py_kind *kind, PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, kind->name))
        return PyCapsule_GetPointer(capsule, kind->name);
    PyErr_Format(PyExc_TypeError, "expected a capsule named %s, not %R", kind->name, capsule);
    return NULL;
}

int eddy_py_as_array(PyObject *capsule, void *out) {
    eddy_array *array = eddy_py_unwrap(&EDDY_PY_ARRAY, capsule);
    *(eddy_array **)out = array;
    return array != NULL;
}

int eddy_py_as_optional_array(PyObject *capsule, void *out) {
    *(eddy_array **)out = NULL;
    return capsule == Py_None || eddy_py_as_array(capsule, out);
}

int eddy_py_as_dtype(PyObject *capsule, void *out) {
    const eddy_dtype *dtype = eddy_py_unwrap(&EDDY_PY_DTYPE, capsule);
    *(const eddy_dtype **)out = dtype;
    return dtype != NULL;
}

int eddy_py_as_expr(PyObject *capsule, void *out) {
    eddy_expr *expr = eddy_py_unwrap(&EDDY_PY_EXPR, capsule);
    *(eddy_expr **)out = expr;
    return expr != NULL;
}

int eddy_py_as_optional_expr(PyObject *capsule, void *out) {
    *(eddy_expr **)out = NULL;
    return capsule == Py_None || eddy_py_as_expr(capsule, out);
}

int eddy_py_as_name(PyObject *text, void *out) {
    if (!PyUnicode_Check(text)) {
        PyErr_Format(PyExc_TypeError, "a name must be text, not %R", text);
        return false;
    }
    Py_ssize_t size = 0;
    const char *data = PyUnicode_AsUTF8AndSize(text, &size);
    *(eddy_bytes *)out = (eddy_bytes){(const uint8_t *)data, data != NULL ? (size_t)size : 0};
    return data != NULL;
}

void *eddy_py_unwrap_all(const eddy_py_kind *kind, PyObject *capsules) {
    Py_ssize_t count = PyTuple_Size(capsules);
    if (count < 0)
        return NULL;
    void **objects = PyMem_Calloc((size_t)count, sizeof *objects);
    if (objects == NULL)
        return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count; i++) {
        objects[i] = eddy_py_unwrap(kind, PyTuple_GetItem(capsules, i));
        if (objects[i] == NULL) {
            PyMem_Free(objects);
            return NULL;
        }
    }
    return objects;
}

const char **eddy_py_c_strings(PyObject *tuple) {
    Py_ssize_t count = PyTuple_Size(tuple);
    char **strings = PyMem_Calloc((size_t)count, sizeof *strings);
    if (strings == NULL) {
        PyErr_NoMemory();
        return NULL;
    }
    for (Py_ssize_t i = 0; i < count; i++) {
        if (PyBytes_AsStringAndSize(PyTuple_GetItem(tuple, i), &strings[i], NULL) < 0) {
            PyMem_Free(strings);
            return NULL;
        }
    }
    return (const char **)strings;
}

PyObject *eddy_py_new_arrow(void **out, const eddy_py_kind *kind, size_t size) {
    *out = calloc(1, size);
    return *out == NULL ? PyErr_NoMemory() : eddy_py_wrap(kind, *out);
}
