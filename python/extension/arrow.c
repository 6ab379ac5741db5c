// Arrays and dtypes to and from Arrow's capsules, and raw integers by way of Arrow.
#include "core.h"

#include <errno.h>
#include <stdio.h>

#include "interpreter.h"

static PyObject *import_array(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *schema_capsule = NULL;
    PyObject *array_capsule = NULL;
    if (!PyArg_ParseTuple(arguments, "OO", &schema_capsule, &array_capsule))
        return NULL;
    struct ArrowSchema *schema = eddy_py_unwrap(&EDDY_PY_ARROW_SCHEMA, schema_capsule);
    if (schema == NULL)
        return NULL;
    struct ArrowArray *data = eddy_py_unwrap(&EDDY_PY_ARROW_ARRAY, array_capsule);
    if (data == NULL)
        return NULL;
    if (schema->release == NULL || data->release == NULL)
        return PyErr_Format(PyExc_ValueError, "this Arrow array was consumed already");
    eddy_error err;
    eddy_status status;
    eddy_array *array = NULL;
    WITHOUT_GIL(status = eddy_array_from_arrow(&array, eddy_py_context, schema, data, &err));
    return eddy_py_result(status, &EDDY_PY_ARRAY, array, &err);
}

static eddy_status fail_stream(struct ArrowArrayStream *stream, int code, eddy_error *err) {
    const char *cause = stream->get_last_error(stream);
    (void)snprintf(err->message, sizeof err->message, "reading an Arrow stream: %s",
                   cause != NULL ? cause : strerror(code));
    err->os_error = 0;
    err->status = code == ENOMEM ? EDDY_ENOMEM : code == EIO ? EDDY_EIO : EDDY_EINVAL;
    return err->status;
}

static eddy_status fail_canceled(eddy_error *err) {
    *err = (eddy_error){.status = EDDY_ECANCELED, .message = "the work was canceled"};
    return EDDY_ECANCELED;
}

static eddy_status make_empty(eddy_array **out, const struct ArrowSchema *schema, eddy_error *err) {
    const eddy_dtype *dtype = NULL;
    eddy_scalar *null = NULL;
    eddy_array *nullable = NULL;
    eddy_status status = eddy_dtype_from_arrow(&dtype, eddy_py_context, schema, err);
    if (status == EDDY_OK)
        status = eddy_scalar_null(&null, eddy_py_context, dtype, err);
    if (status == EDDY_OK)
        status = eddy_array_constant(&nullable, null, 0, err);
    if (status == EDDY_OK)
        status = eddy_array_cast(out, nullable, dtype, err);
    eddy_array_release(nullable);
    eddy_scalar_release(null);
    eddy_dtype_release(dtype);
    return status;
}

typedef struct chunk_list {
    eddy_array **items;
    size_t count;
    size_t capacity;
} chunk_list;

static eddy_status make_room(chunk_list *chunks, eddy_error *err) {
    if (chunks->count < chunks->capacity)
        return EDDY_OK;
    size_t capacity = 2 * chunks->capacity + 8;
    eddy_array **items = realloc(chunks->items, capacity * sizeof *items);
    if (items == NULL) {
        *err = (eddy_error){.status = EDDY_ENOMEM, .message = "out of memory"};
        return EDDY_ENOMEM;
    }
    chunks->items = items;
    chunks->capacity = capacity;
    return EDDY_OK;
}

static eddy_status read_chunks(chunk_list *chunks, struct ArrowArrayStream *stream,
                               const struct ArrowSchema *schema, eddy_error *err) {
    for (;;) {
        if (eddy_py_should_stop(NULL))
            return fail_canceled(err);
        eddy_status status = make_room(chunks, err);
        if (status != EDDY_OK)
            return status;
        struct ArrowArray data = {0};
        int code = stream->get_next(stream, &data);
        if (code != 0)
            return fail_stream(stream, code, err);
        if (data.release == NULL)
            return EDDY_OK;
        eddy_array **chunk = &chunks->items[chunks->count];
        status = eddy_array_from_arrow(chunk, eddy_py_context, schema, &data, err);
        if (status != EDDY_OK)
            return status;
        chunks->count++;
    }
}

static eddy_status read_stream(eddy_array **out, struct ArrowArrayStream *stream, eddy_error *err) {
    struct ArrowSchema schema = {0};
    int code = stream->get_schema(stream, &schema);
    if (code != 0)
        return fail_stream(stream, code, err);
    chunk_list chunks = {0};
    eddy_status status = read_chunks(&chunks, stream, &schema, err);
    if (status == EDDY_OK) {
        if (chunks.count == 0)
            status = make_empty(out, &schema, err);
        else if (chunks.count == 1)
            *out = eddy_array_retain(chunks.items[0]);
        else
            status = eddy_array_concatenate(out, chunks.items, chunks.count, err);
    }
    for (size_t i = 0; i < chunks.count; i++)
        eddy_array_release(chunks.items[i]);
    free(chunks.items);
    schema.release(&schema);
    return status;
}

static PyObject *import_stream(PyObject *Py_UNUSED(module), PyObject *capsule) {
    struct ArrowArrayStream *source = eddy_py_unwrap(&EDDY_PY_ARROW_STREAM, capsule);
    if (source == NULL)
        return NULL;
    if (source->release == NULL)
        return PyErr_Format(PyExc_ValueError, "this Arrow stream was consumed already");
    struct ArrowArrayStream stream = *source;
    source->release = NULL;
    eddy_error err;
    eddy_status status;
    eddy_array *array = NULL;
    WITHOUT_GIL(status = read_stream(&array, &stream, &err));
    stream.release(&stream);
    return eddy_py_result(status, &EDDY_PY_ARRAY, array, &err);
}

static PyObject *export_array(PyObject *Py_UNUSED(module), PyObject *arguments) {
    eddy_array *array = NULL;
    int strings = 0;
    if (!PyArg_ParseTuple(arguments, "O&i", eddy_py_as_array, &array, &strings))
        return NULL;
    void *schema = NULL;
    void *data = NULL;
    PyObject *pair = Py_BuildValue(
        "(NN)", eddy_py_new_arrow(&schema, &EDDY_PY_ARROW_SCHEMA, sizeof(struct ArrowSchema)),
        eddy_py_new_arrow(&data, &EDDY_PY_ARROW_ARRAY, sizeof(struct ArrowArray)));
    if (pair == NULL)
        return NULL;
    eddy_error err;
    eddy_status status;
    WITHOUT_GIL(status = eddy_array_to_arrow(data, schema, array, (eddy_strings)strings, &err));
    if (status == EDDY_OK)
        return pair;
    Py_DECREF(pair);
    return eddy_py_raise(&err);
}

static PyObject *export_dtype(PyObject *Py_UNUSED(module), PyObject *handle) {
    const eddy_dtype *dtype = eddy_py_unwrap(&EDDY_PY_DTYPE, handle);
    if (dtype == NULL)
        return NULL;
    void *schema = NULL;
    PyObject *capsule =
        eddy_py_new_arrow(&schema, &EDDY_PY_ARROW_SCHEMA, sizeof(struct ArrowSchema));
    eddy_error err;
    if (capsule == NULL ||
        eddy_dtype_to_arrow(schema, eddy_py_context, dtype, EDDY_STRINGS_DEFAULT, &err) == EDDY_OK)
        return capsule;
    Py_DECREF(capsule);
    return eddy_py_raise(&err);
}

static PyObject *import_dtype(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const struct ArrowSchema *schema = eddy_py_unwrap(&EDDY_PY_ARROW_SCHEMA, capsule);
    if (schema == NULL)
        return NULL;
    if (schema->release == NULL)
        return PyErr_Format(PyExc_ValueError, "this Arrow schema was consumed already");
    eddy_error err;
    const eddy_dtype *dtype = NULL;
    eddy_status status = eddy_dtype_from_arrow(&dtype, eddy_py_context, schema, &err);
    return eddy_py_result(status, &EDDY_PY_DTYPE, dtype, &err);
}

static PyObject *export_integers(PyObject *Py_UNUSED(module), PyObject *handle) {
    const eddy_array *array = eddy_py_unwrap(&EDDY_PY_ARRAY, handle);
    if (array == NULL)
        return NULL;
    eddy_error err;
    eddy_array *wide = NULL;
    struct ArrowArray data = {0};
    eddy_status status = eddy_array_cast(&wide, array, eddy_dtype_primitive(EDDY_I64, false), &err);
    if (status == EDDY_OK)
        WITHOUT_GIL(status = eddy_array_to_arrow(&data, NULL, wide, EDDY_STRINGS_DEFAULT, &err));
    eddy_array_release(wide);
    if (status != EDDY_OK)
        return eddy_py_raise(&err);
    const int64_t *values = data.length > 0 ? (const int64_t *)data.buffers[1] + data.offset : NULL;
    PyObject *bytes =
        PyBytes_FromStringAndSize((const char *)values, data.length * (Py_ssize_t)sizeof *values);
    data.release(&data);
    return bytes;
}

// Reads a count or a size of Arrow's metadata, which need not be aligned.
static Py_ssize_t next_size(const char **place) {
    int32_t size = 0;
    memcpy(&size, *place, sizeof size);
    *place += sizeof size;
    return size;
}

// Keys and values in turn. Keys may repeat.
static PyObject *describe_metadata(const char *place) {
    Py_ssize_t count = place != NULL ? 2 * next_size(&place) : 0;
    PyObject *items = PyList_New(count);
    for (Py_ssize_t i = 0; items != NULL && i < count; i++) {
        Py_ssize_t size = next_size(&place);
        PyObject *item = PyBytes_FromStringAndSize(place, size);
        place += size;
        if (item == NULL || PyList_SetItem(items, i, item) < 0)
            Py_CLEAR(items);
    }
    return items;
}

static PyObject *describe_field(const struct ArrowSchema *field) {
    if (field == NULL)
        return Py_NewRef(Py_None);
    if (Py_EnterRecursiveCall(" while reading an Arrow schema"))
        return NULL;
    PyObject *children = PyList_New((Py_ssize_t)field->n_children);
    for (Py_ssize_t i = 0; children != NULL && i < field->n_children; i++) {
        PyObject *child = describe_field(field->children[i]);
        if (child == NULL || PyList_SetItem(children, i, child) < 0)
            Py_CLEAR(children);
    }
    PyObject *parts = NULL;
    if (children != NULL)
        parts = Py_BuildValue("(ssNNN)", field->format, field->name != NULL ? field->name : "",
                              describe_metadata(field->metadata), children,
                              describe_field(field->dictionary));
    Py_LeaveRecursiveCall();
    return parts;
}

static PyObject *describe_schema(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const struct ArrowSchema *schema = eddy_py_unwrap(&EDDY_PY_ARROW_SCHEMA, capsule);
    return schema == NULL ? NULL : describe_field(schema);
}

PyMethodDef eddy_py_arrow_functions[] = {
    {"import_array", import_array, METH_VARARGS, NULL},
    {"import_stream", import_stream, METH_O, NULL},
    {"import_dtype", import_dtype, METH_O, NULL},
    {"export_array", export_array, METH_VARARGS, NULL},
    {"export_dtype", export_dtype, METH_O, NULL},
    {"export_integers", export_integers, METH_O, NULL},
    {"describe_schema", describe_schema, METH_O, NULL},
    {0},
};
