// Opening files.
#include "core.h"

#include <errno.h>

#include "sources.h"

static PyObject *open_path(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *path = NULL;
    eddy_file_options options;
    PyObject *encoded = NULL;
    eddy_storage_options storage;
    if (!PyArg_ParseTuple(arguments, "OO&O&", &path, eddy_py_file_options, &options,
                          eddy_py_storage, &storage) ||
        !PyUnicode_FSConverter(path, &encoded))
        return NULL;
    options.storage = &storage;
    const char *name = PyBytes_AsString(encoded);
    bool is_local = !eddy_path_is_url(name);
    eddy_error err;
    eddy_status status;
    eddy_file *file = NULL;
    WITHOUT_GIL(status = eddy_file_open(&file, eddy_py_context, name, &options, &err));
    Py_DECREF(encoded);
    if (status == EDDY_EIO && err.os_error != 0 && is_local) {
        errno = err.os_error;
        return PyErr_SetFromErrnoWithFilenameObject(PyExc_OSError, path);
    }
    return eddy_py_result(status, &EDDY_PY_FILE, file, &err);
}

static size_t redact(char *out, size_t capacity, const void *path) {
    return eddy_path_redact(out, capacity, path);
}

static PyObject *redact_path(PyObject *Py_UNUSED(module), PyObject *path) {
    PyObject *encoded = NULL;
    if (!PyUnicode_FSConverter(path, &encoded))
        return NULL;
    PyObject *name = eddy_py_format(redact, PyBytes_AsString(encoded));
    Py_DECREF(encoded);
    return name;
}

static PyObject *concatenate_files(PyObject *Py_UNUSED(module), PyObject *arguments) {
    size_t count = (size_t)PyTuple_Size(arguments);
    eddy_file **files = PyMem_Calloc(count, sizeof *files);
    if (files == NULL)
        return PyErr_NoMemory();
    for (size_t i = 0; i < count; i++) {
        files[i] = eddy_py_unwrap(&EDDY_PY_FILE, PyTuple_GetItem(arguments, (Py_ssize_t)i));
        if (files[i] == NULL) {
            PyMem_Free(files);
            return NULL;
        }
    }
    eddy_error err;
    eddy_status status;
    eddy_file *table = NULL;
    WITHOUT_GIL(status = eddy_file_concatenate(&table, files, count, &err));
    PyMem_Free(files);
    return eddy_py_result(status, &EDDY_PY_FILE, table, &err);
}

static PyObject *file_row_count(PyObject *Py_UNUSED(module), PyObject *handle) {
    const eddy_file *file = eddy_py_unwrap(&EDDY_PY_FILE, handle);
    return file == NULL ? NULL : PyLong_FromUnsignedLongLong(eddy_file_row_count(file));
}

static PyObject *file_dtype(PyObject *Py_UNUSED(module), PyObject *handle) {
    const eddy_file *file = eddy_py_unwrap(&EDDY_PY_FILE, handle);
    if (file == NULL)
        return NULL;
    return eddy_py_wrap(&EDDY_PY_DTYPE, eddy_dtype_retain(eddy_file_dtype(file)));
}

static PyObject *file_metadata(PyObject *Py_UNUSED(module), PyObject *handle) {
    const eddy_file *file = eddy_py_unwrap(&EDDY_PY_FILE, handle);
    if (file == NULL)
        return NULL;
    eddy_error err;
    eddy_status status;
    eddy_metadata *metadata = NULL;
    WITHOUT_GIL(status = eddy_file_metadata(&metadata, file, &err));
    if (status != EDDY_OK)
        return eddy_py_raise(&err);
    PyObject *result = PyDict_New();
    for (size_t i = 0; result != NULL && i < eddy_metadata_count(metadata); i++) {
        eddy_key_value pair = eddy_metadata_pairs(metadata)[i];
        PyObject *key = eddy_py_text(pair.key);
        PyObject *value =
            PyBytes_FromStringAndSize((const char *)pair.value.data, (Py_ssize_t)pair.value.size);
        if (key == NULL || value == NULL || PyDict_SetItem(result, key, value) < 0)
            Py_CLEAR(result);
        Py_XDECREF(key);
        Py_XDECREF(value);
    }
    eddy_metadata_release(metadata);
    return result;
}

PyMethodDef eddy_py_file_functions[] = {
    {"open_path", open_path, METH_VARARGS, NULL},
    {"redact_path", redact_path, METH_O, NULL},
    {"concatenate_files", concatenate_files, METH_VARARGS, NULL},
    {"file_row_count", file_row_count, METH_O, NULL},
    {"file_dtype", file_dtype, METH_O, NULL},
    {"file_metadata", file_metadata, METH_O, NULL},
    {0},
};
