// Dtypes and scalars taken apart for Python, and literals made from Python's values.
#include "core.h"

static size_t format_dtype(char *out, size_t capacity, const void *dtype) {
    return eddy_dtype_format(out, capacity, dtype);
}

static PyObject *dtype_text(PyObject *Py_UNUSED(module), PyObject *handle) {
    const eddy_dtype *dtype = eddy_py_unwrap(&EDDY_PY_DTYPE, handle);
    return dtype == NULL ? NULL : eddy_py_format(format_dtype, dtype);
}

static PyObject *dtype_equal(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *left_handle = NULL;
    PyObject *right_handle = NULL;
    if (!PyArg_ParseTuple(arguments, "OO", &left_handle, &right_handle))
        return NULL;
    const eddy_dtype *left = eddy_py_unwrap(&EDDY_PY_DTYPE, left_handle);
    const eddy_dtype *right = left == NULL ? NULL : eddy_py_unwrap(&EDDY_PY_DTYPE, right_handle);
    return right == NULL ? NULL : PyBool_FromLong(eddy_dtype_equal(left, right));
}

static PyObject *wrap_dtype(const eddy_dtype *dtype) {
    return eddy_py_wrap(&EDDY_PY_DTYPE, eddy_dtype_retain(dtype));
}

static PyObject *dtype_parse(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *text = NULL;
    if (!PyArg_ParseTuple(arguments, "s", &text))
        return NULL;
    eddy_error err;
    const eddy_dtype *dtype = NULL;
    eddy_status status = eddy_dtype_parse(&dtype, eddy_py_context, text, &err);
    return eddy_py_result(status, &EDDY_PY_DTYPE, dtype, &err);
}

static PyObject *dtype_with_nullable(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const eddy_dtype *dtype = NULL;
    int nullable = 0;
    if (!PyArg_ParseTuple(arguments, "O&p", eddy_py_as_dtype, &dtype, &nullable))
        return NULL;
    return wrap_dtype(eddy_dtype_with_nullable(dtype, nullable));
}

static PyObject *dtype_element(PyObject *Py_UNUSED(module), PyObject *handle) {
    const eddy_dtype *dtype = eddy_py_unwrap(&EDDY_PY_DTYPE, handle);
    if (dtype == NULL)
        return NULL;
    const eddy_dtype *element = eddy_dtype_element(eddy_dtype_storage(dtype));
    return element != NULL ? wrap_dtype(element) : Py_NewRef(Py_None);
}

static PyObject *dtype_parts(PyObject *Py_UNUSED(module), PyObject *handle) {
    const eddy_dtype *dtype = eddy_py_unwrap(&EDDY_PY_DTYPE, handle);
    if (dtype == NULL)
        return NULL;
    const eddy_dtype *storage = eddy_dtype_storage(dtype);
    return Py_BuildValue("(iiNiiNiiN)", (int)eddy_dtype_kind(dtype), (int)eddy_dtype_kind(storage),
                         PyBool_FromLong(eddy_dtype_is_nullable(dtype)),
                         (int)eddy_dtype_ptype(storage), eddy_dtype_scale(storage),
                         eddy_py_text(eddy_dtype_extension_id(dtype)),
                         (int)eddy_dtype_temporal_kind(dtype), (int)eddy_dtype_time_unit(dtype),
                         eddy_py_text(eddy_dtype_time_zone(dtype)));
}

// Takes over `item`. On failure, drops the list and returns NULL.
static PyObject *append(PyObject *list, PyObject *item) {
    if (item == NULL || PyList_Append(list, item) < 0)
        Py_CLEAR(list);
    Py_XDECREF(item);
    return list;
}

static PyObject *dtype_fields(PyObject *Py_UNUSED(module), PyObject *handle) {
    const eddy_dtype *dtype = eddy_py_unwrap(&EDDY_PY_DTYPE, handle);
    if (dtype == NULL)
        return NULL;
    dtype = eddy_dtype_storage(dtype);
    PyObject *fields = PyList_New(0);
    for (size_t i = 0; fields != NULL && i < eddy_dtype_field_count(dtype); i++) {
        eddy_field field = eddy_dtype_field(dtype, i);
        fields = append(fields,
                        Py_BuildValue("(NN)", eddy_py_text(field.name), wrap_dtype(field.dtype)));
    }
    return fields;
}

static PyObject *python_bytes(eddy_bytes bytes) {
    return PyBytes_FromStringAndSize((const char *)bytes.data, (Py_ssize_t)bytes.size);
}

static PyObject *scalar_items(const eddy_scalar *scalar) {
    PyObject *items = PyList_New(0);
    for (size_t i = 0; items != NULL && i < eddy_scalar_item_count(scalar); i++) {
        eddy_scalar *item = eddy_scalar_retain(eddy_scalar_item(scalar, i));
        items = append(items, eddy_py_wrap(&EDDY_PY_SCALAR, item));
    }
    return items;
}

static PyObject *stored_value(const eddy_scalar *scalar) {
    if (eddy_scalar_is_null(scalar))
        return Py_NewRef(Py_None);
    const eddy_dtype *storage = eddy_dtype_storage(eddy_scalar_dtype(scalar));
    switch (eddy_dtype_kind(storage)) {
    case EDDY_KIND_BOOL:
        return PyBool_FromLong(eddy_scalar_as_bool(scalar));
    case EDDY_KIND_PRIMITIVE:
        if (eddy_dtype_ptype(storage) >= EDDY_F16)
            return PyFloat_FromDouble(eddy_scalar_as_float(scalar));
        if (eddy_dtype_ptype(storage) == EDDY_U64)
            return PyLong_FromUnsignedLongLong((uint64_t)eddy_scalar_as_int(scalar));
        return PyLong_FromLongLong(eddy_scalar_as_int(scalar));
    case EDDY_KIND_DECIMAL:
        return python_bytes(eddy_scalar_as_wide_int(scalar));
    case EDDY_KIND_UTF8:
        return eddy_py_text(eddy_scalar_as_bytes(scalar));
    case EDDY_KIND_BINARY:
        return python_bytes(eddy_scalar_as_bytes(scalar));
    default:
        return scalar_items(scalar);
    }
}

static PyObject *scalar_parts(PyObject *Py_UNUSED(module), PyObject *handle) {
    const eddy_scalar *scalar = eddy_py_unwrap(&EDDY_PY_SCALAR, handle);
    if (scalar == NULL)
        return NULL;
    return Py_BuildValue("(NN)", wrap_dtype(eddy_scalar_dtype(scalar)), stored_value(scalar));
}

// Takes over `scalar`, the output of a call that returned `status`.
static PyObject *literal_of(eddy_status status, eddy_scalar *scalar, eddy_error *err) {
    eddy_expr *literal = NULL;
    if (status == EDDY_OK)
        status = eddy_expr_literal(&literal, scalar, err);
    eddy_scalar_release(scalar);
    return eddy_py_result(status, &EDDY_PY_EXPR, literal, err);
}

static PyObject *bytes_literal(const eddy_dtype *dtype, const char *data, Py_ssize_t size) {
    if (data == NULL)
        return NULL;
    eddy_error err;
    eddy_scalar *scalar = NULL;
    eddy_bytes bytes = {(const uint8_t *)data, (size_t)size};
    eddy_status status = eddy_scalar_bytes(&scalar, eddy_py_context, dtype, bytes, &err);
    return literal_of(status, scalar, &err);
}

static PyObject *integer_literal(PyObject *value) {
    long long integer = PyLong_AsLongLong(value);
    if (integer == -1 && PyErr_Occurred())
        return NULL;
    // The types that the same digits have in SQL text.
    eddy_ptype ptype = integer >= INT32_MIN && integer <= INT32_MAX ? EDDY_I32 : EDDY_I64;
    eddy_error err;
    eddy_scalar *scalar = NULL;
    eddy_status status = eddy_scalar_int(&scalar, eddy_py_context,
                                         eddy_dtype_primitive(ptype, false), integer, &err);
    return literal_of(status, scalar, &err);
}

static PyObject *literal(PyObject *Py_UNUSED(module), PyObject *value) {
    if (PyUnicode_Check(value)) {
        Py_ssize_t size = 0;
        const char *text = PyUnicode_AsUTF8AndSize(value, &size);
        return bytes_literal(eddy_dtype_utf8(false), text, size);
    }
    if (PyBytes_Check(value))
        return bytes_literal(eddy_dtype_binary(false), PyBytes_AsString(value),
                             PyBytes_Size(value));
    eddy_error err;
    eddy_status status;
    eddy_scalar *scalar = NULL;
    if (value == Py_None) {
        status = eddy_scalar_null(&scalar, eddy_py_context, eddy_dtype_null(), &err);
    } else if (PyBool_Check(value)) {
        status = eddy_scalar_bool(&scalar, eddy_py_context, eddy_dtype_bool(false),
                                  value == Py_True, &err);
    } else if (PyFloat_Check(value)) {
        status = eddy_scalar_float(&scalar, eddy_py_context, eddy_dtype_primitive(EDDY_F64, false),
                                   PyFloat_AsDouble(value), &err);
    } else {
        return integer_literal(value);
    }
    return literal_of(status, scalar, &err);
}

static PyObject *decimal_literal(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *data = NULL;
    Py_ssize_t size = 0;
    int precision = 0;
    int scale = 0;
    if (!PyArg_ParseTuple(arguments, "y#ii", &data, &size, &precision, &scale))
        return NULL;
    eddy_error err;
    const eddy_dtype *dtype = NULL;
    eddy_scalar *scalar = NULL;
    eddy_bytes unscaled = {(const uint8_t *)data, (size_t)size};
    eddy_status status = eddy_dtype_decimal(&dtype, eddy_py_context, precision, scale, false, &err);
    if (status == EDDY_OK)
        status = eddy_scalar_wide_int(&scalar, eddy_py_context, dtype, unscaled, &err);
    eddy_dtype_release(dtype);
    return literal_of(status, scalar, &err);
}

static PyObject *temporal_literal(PyObject *Py_UNUSED(module), PyObject *arguments) {
    long long ticks = 0;
    int temporal = 0;
    int unit = 0;
    const char *zone = NULL;
    if (!PyArg_ParseTuple(arguments, "Liis", &ticks, &temporal, &unit, &zone))
        return NULL;
    eddy_error err;
    const eddy_dtype *dtype = NULL;
    eddy_scalar *scalar = NULL;
    eddy_status status = eddy_dtype_temporal(&dtype, eddy_py_context, (eddy_temporal)temporal,
                                             (eddy_time_unit)unit, zone, false, &err);
    if (status == EDDY_OK)
        status = eddy_scalar_int(&scalar, eddy_py_context, dtype, ticks, &err);
    eddy_dtype_release(dtype);
    return literal_of(status, scalar, &err);
}

static PyObject *scalar_literal(PyObject *Py_UNUSED(module), PyObject *handle) {
    const eddy_scalar *scalar = eddy_py_unwrap(&EDDY_PY_SCALAR, handle);
    eddy_error err;
    return scalar == NULL ? NULL : literal_of(EDDY_OK, eddy_scalar_retain(scalar), &err);
}

PyMethodDef eddy_py_value_functions[] = {
    {"dtype_parse", dtype_parse, METH_VARARGS, NULL},
    {"dtype_with_nullable", dtype_with_nullable, METH_VARARGS, NULL},
    {"dtype_element", dtype_element, METH_O, NULL},
    {"dtype_text", dtype_text, METH_O, NULL},
    {"dtype_equal", dtype_equal, METH_VARARGS, NULL},
    {"dtype_parts", dtype_parts, METH_O, NULL},
    {"dtype_fields", dtype_fields, METH_O, NULL},
    {"scalar_parts", scalar_parts, METH_O, NULL},
    {"literal", literal, METH_O, NULL},
    {"decimal_literal", decimal_literal, METH_VARARGS, NULL},
    {"temporal_literal", temporal_literal, METH_VARARGS, NULL},
    {"scalar_literal", scalar_literal, METH_O, NULL},
    {0},
};
