// Arrays. Building a lazy node takes less time than passing the GIL on, so only work releases it.
#include "core.h"

static PyObject *array_length(PyObject *Py_UNUSED(module), PyObject *handle) {
    const eddy_array *array = eddy_py_unwrap(&EDDY_PY_ARRAY, handle);
    return array == NULL ? NULL : PyLong_FromUnsignedLongLong(eddy_array_length(array));
}

static PyObject *array_dtype(PyObject *Py_UNUSED(module), PyObject *handle) {
    const eddy_array *array = eddy_py_unwrap(&EDDY_PY_ARRAY, handle);
    if (array == NULL)
        return NULL;
    return eddy_py_wrap(&EDDY_PY_DTYPE, eddy_dtype_retain(eddy_array_dtype(array)));
}

static PyObject *array_encoding(PyObject *Py_UNUSED(module), PyObject *handle) {
    const eddy_array *array = eddy_py_unwrap(&EDDY_PY_ARRAY, handle);
    return array == NULL ? NULL : PyUnicode_FromString(eddy_array_encoding(array));
}

static size_t format_tree(char *out, size_t capacity, const void *array) {
    return eddy_array_format_tree(out, capacity, array);
}

static PyObject *array_tree(PyObject *Py_UNUSED(module), PyObject *handle) {
    const eddy_array *array = eddy_py_unwrap(&EDDY_PY_ARRAY, handle);
    return array == NULL ? NULL : eddy_py_format(format_tree, array);
}

static PyObject *array_validity_kind(PyObject *Py_UNUSED(module), PyObject *handle) {
    const eddy_array *array = eddy_py_unwrap(&EDDY_PY_ARRAY, handle);
    return array == NULL ? NULL : PyLong_FromLong(eddy_array_validity_kind(array));
}

static PyObject *array_validity(PyObject *Py_UNUSED(module), PyObject *handle) {
    const eddy_array *array = eddy_py_unwrap(&EDDY_PY_ARRAY, handle);
    if (array == NULL)
        return NULL;
    eddy_error err;
    eddy_array *validity = NULL;
    eddy_status status = eddy_array_validity(&validity, array, &err);
    return eddy_py_result(status, &EDDY_PY_ARRAY, validity, &err);
}

static PyObject *array_null_count(PyObject *Py_UNUSED(module), PyObject *handle) {
    const eddy_array *array = eddy_py_unwrap(&EDDY_PY_ARRAY, handle);
    if (array == NULL)
        return NULL;
    eddy_error err;
    eddy_status status;
    uint64_t count = 0;
    WITHOUT_GIL(status = eddy_array_null_count(&count, array, &err));
    return status == EDDY_OK ? PyLong_FromUnsignedLongLong(count) : eddy_py_raise(&err);
}

static PyObject *array_field(PyObject *Py_UNUSED(module), PyObject *arguments) {
    eddy_array *array = NULL;
    Py_ssize_t index = 0;
    if (!PyArg_ParseTuple(arguments, "O&n", eddy_py_as_array, &array, &index))
        return NULL;
    eddy_error err;
    eddy_array *field = NULL;
    eddy_status status = eddy_array_field(&field, array, (size_t)index, &err);
    return eddy_py_result(status, &EDDY_PY_ARRAY, field, &err);
}

static PyObject *array_slice(PyObject *Py_UNUSED(module), PyObject *arguments) {
    eddy_array *array = NULL;
    unsigned long long start = 0;
    unsigned long long stop = 0;
    if (!PyArg_ParseTuple(arguments, "O&KK", eddy_py_as_array, &array, &start, &stop))
        return NULL;
    eddy_error err;
    eddy_array *slice = NULL;
    eddy_status status = eddy_array_slice(&slice, array, start, stop, &err);
    return eddy_py_result(status, &EDDY_PY_ARRAY, slice, &err);
}

typedef eddy_status selection(eddy_array **out, const eddy_array *array, const eddy_array *rows,
                              eddy_error *err);

static PyObject *select_rows(selection *select, PyObject *arguments, bool computes) {
    eddy_array *array = NULL;
    eddy_array *rows = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&", eddy_py_as_array, &array, eddy_py_as_array, &rows))
        return NULL;
    eddy_error err;
    eddy_status status;
    eddy_array *selected = NULL;
    if (computes)
        WITHOUT_GIL(status = select(&selected, array, rows, &err));
    else
        status = select(&selected, array, rows, &err);
    return eddy_py_result(status, &EDDY_PY_ARRAY, selected, &err);
}

static PyObject *array_filter(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return select_rows(eddy_array_filter, arguments, true);
}

static PyObject *array_take(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return select_rows(eddy_array_take, arguments, false);
}

static PyObject *array_mask(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return select_rows(eddy_array_mask, arguments, false);
}

static PyObject *array_compute(PyObject *Py_UNUSED(module), PyObject *arguments) {
    eddy_array *array = NULL;
    int strings = 0;
    if (!PyArg_ParseTuple(arguments, "O&i", eddy_py_as_array, &array, &strings))
        return NULL;
    eddy_error err;
    eddy_status status;
    eddy_array *computed = NULL;
    WITHOUT_GIL(status = eddy_array_compute(&computed, array, (eddy_strings)strings, &err));
    return eddy_py_result(status, &EDDY_PY_ARRAY, computed, &err);
}

static PyObject *array_get(PyObject *Py_UNUSED(module), PyObject *arguments) {
    eddy_array *array = NULL;
    unsigned long long row = 0;
    if (!PyArg_ParseTuple(arguments, "O&K", eddy_py_as_array, &array, &row))
        return NULL;
    eddy_error err;
    eddy_status status;
    eddy_scalar *value = NULL;
    WITHOUT_GIL(status = eddy_array_get(&value, array, row, &err));
    return eddy_py_result(status, &EDDY_PY_SCALAR, value, &err);
}

static PyObject *array_concatenate(PyObject *Py_UNUSED(module), PyObject *handles) {
    eddy_array **chunks = eddy_py_unwrap_all(&EDDY_PY_ARRAY, handles);
    if (chunks == NULL)
        return NULL;
    eddy_error err;
    eddy_array *whole = NULL;
    eddy_status status =
        eddy_array_concatenate(&whole, chunks, (size_t)PyTuple_Size(handles), &err);
    PyMem_Free(chunks);
    return eddy_py_result(status, &EDDY_PY_ARRAY, whole, &err);
}

static PyObject *array_pack(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *texts = NULL;
    PyObject *handles = NULL;
    unsigned long long length = 0;
    if (!PyArg_ParseTuple(arguments, "O!O!K", &PyTuple_Type, &texts, &PyTuple_Type, &handles,
                          &length))
        return NULL;
    size_t count = (size_t)PyTuple_Size(handles);
    eddy_bytes *names = PyMem_Calloc(count, sizeof *names);
    if (names == NULL)
        return PyErr_NoMemory();
    PyObject *result = NULL;
    eddy_array **fields = eddy_py_unwrap_all(&EDDY_PY_ARRAY, handles);
    if (fields == NULL)
        goto done;
    for (size_t i = 0; i < count; i++) {
        PyObject *text = PyTuple_GetItem(texts, (Py_ssize_t)i);
        if (text == NULL || !eddy_py_as_name(text, &names[i]))
            goto done;
    }
    eddy_error err;
    eddy_array *table = NULL;
    eddy_status status =
        eddy_array_pack(&table, eddy_py_context, names, fields, count, length, &err);
    result = eddy_py_result(status, &EDDY_PY_ARRAY, table, &err);
done:
    PyMem_Free(fields);
    PyMem_Free(names);
    return result;
}

static PyObject *array_cast(PyObject *Py_UNUSED(module), PyObject *arguments) {
    eddy_array *array = NULL;
    const eddy_dtype *dtype = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&", eddy_py_as_array, &array, eddy_py_as_dtype, &dtype))
        return NULL;
    eddy_error err;
    eddy_array *converted = NULL;
    eddy_status status = eddy_array_cast(&converted, array, dtype, &err);
    return eddy_py_result(status, &EDDY_PY_ARRAY, converted, &err);
}

PyMethodDef eddy_py_array_functions[] = {
    {"array_length", array_length, METH_O, NULL},
    {"array_dtype", array_dtype, METH_O, NULL},
    {"array_encoding", array_encoding, METH_O, NULL},
    {"array_tree", array_tree, METH_O, NULL},
    {"array_validity_kind", array_validity_kind, METH_O, NULL},
    {"array_validity", array_validity, METH_O, NULL},
    {"array_null_count", array_null_count, METH_O, NULL},
    {"array_field", array_field, METH_VARARGS, NULL},
    {"array_slice", array_slice, METH_VARARGS, NULL},
    {"array_filter", array_filter, METH_VARARGS, NULL},
    {"array_take", array_take, METH_VARARGS, NULL},
    {"array_mask", array_mask, METH_VARARGS, NULL},
    {"array_compute", array_compute, METH_VARARGS, NULL},
    {"array_get", array_get, METH_VARARGS, NULL},
    {"array_concatenate", array_concatenate, METH_O, NULL},
    {"array_pack", array_pack, METH_VARARGS, NULL},
    {"array_cast", array_cast, METH_VARARGS, NULL},
    {0},
};
