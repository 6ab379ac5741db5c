// Compressing arrays, and writing files.
#include "core.h"

#include <errno.h>

#include "interpreter.h"
#include "sources.h"

static PyObject *array_compress(PyObject *Py_UNUSED(module), PyObject *arguments) {
    eddy_array *array = NULL;
    int compact = 0;
    if (!PyArg_ParseTuple(arguments, "O&p", eddy_py_as_array, &array, &compact))
        return NULL;
    eddy_compress_options options = {.struct_size = sizeof options, .compact = compact};
    eddy_error err;
    eddy_status status;
    eddy_array *compressed = NULL;
    WITHOUT_GIL(status = eddy_array_compress(&compressed, array, &options, &err));
    return eddy_py_result(status, &EDDY_PY_ARRAY, compressed, &err);
}

typedef struct output {
    eddy_writer *file;
    PyObject *destination; // A path as bytes, or a function that takes bytes.
    unsigned generation;
} output;

// The writer waits for its threads, which may need the GIL to release a batch. After a fork, the
// threads and the unfinished file are the parent's.
static void abandon(output *self) {
    eddy_writer *file = self->file;
    self->file = NULL;
    if (file != NULL && self->generation == eddy_py_generation())
        WITHOUT_GIL(eddy_writer_release(file));
}

static void release_output(void *object) {
    output *self = object;
    abandon(self);
    Py_DECREF(self->destination);
    PyMem_Free(self);
}

static const eddy_py_kind WRITER = {"eddy_writer", release_output};

static PyObject *new_output(output **out, PyObject *destination) {
    *out = PyMem_Calloc(1, sizeof **out);
    if (*out == NULL)
        return PyErr_NoMemory();
    (*out)->destination = Py_NewRef(destination);
    (*out)->generation = eddy_py_generation();
    return eddy_py_wrap(&WRITER, *out);
}

// It runs on the thread that called the writer, and a failure leaves its exception set there.
static int call_sink(void *user, const void *bytes, size_t size) {
    PyGILState_STATE gil = eddy_py_take_gil();
    PyObject *result = NULL;
    if (!PyErr_Occurred())
        result = PyObject_CallFunction(user, "y#", size > 0 ? bytes : "", (Py_ssize_t)size);
    int code = result != NULL ? 0 : EIO;
    Py_XDECREF(result);
    PyGILState_Release(gil);
    return code;
}

// Takes over `result`.
static PyObject *outcome(PyObject *result, eddy_status status, const eddy_error *err) {
    if (status == EDDY_OK)
        return result;
    Py_DECREF(result);
    return PyErr_Occurred() ? NULL : eddy_py_raise(err);
}

static bool to_bytes(eddy_bytes *out, PyObject *bytes) {
    out->data = (const uint8_t *)PyBytes_AsString(bytes);
    out->size = out->data != NULL ? (size_t)PyBytes_Size(bytes) : 0;
    return out->data != NULL;
}

// The options borrow from `tuple`. The caller frees their metadata, on failure too.
static bool parse_options(eddy_writer_options *out, PyObject *tuple) {
    *out = (eddy_writer_options){.struct_size = sizeof *out};
    int compact = 0;
    int sync = 0;
    int checksums = 0;
    long long sizes[3] = {0};
    PyObject *items = NULL;
    if (!PyArg_ParseTuple(tuple, "pppIzLLLO!:write", &compact, &sync, &checksums, &out->threads,
                          &out->oldest_reader, &sizes[0], &sizes[1], &sizes[2], &PyTuple_Type,
                          &items))
        return false;
    out->compact = compact;
    out->no_sync = !sync;
    out->no_checksums = !checksums;
    out->chunk_rows = (uint64_t)sizes[0];
    out->zone_rows = (uint64_t)sizes[1];
    out->memory_limit = (size_t)sizes[2];
    out->metadata_count = (size_t)PyTuple_Size(items) / 2;
    eddy_key_value *pairs = PyMem_Calloc(out->metadata_count, sizeof *pairs);
    out->metadata = pairs;
    if (pairs == NULL)
        return PyErr_NoMemory() != NULL;
    for (size_t i = 0; i < out->metadata_count; i++) {
        if (!to_bytes(&pairs[i].key, PyTuple_GetItem(items, 2 * (Py_ssize_t)i)) ||
            !to_bytes(&pairs[i].value, PyTuple_GetItem(items, 2 * (Py_ssize_t)i + 1)))
            return false;
    }
    return true;
}

static PyObject *start(PyObject *to, const struct ArrowSchema *schema,
                       const eddy_writer_options *options) {
    char *path = NULL;
    if (PyBytes_Check(to) && PyBytes_AsStringAndSize(to, &path, NULL) < 0)
        return NULL;
    output *self = NULL;
    PyObject *capsule = new_output(&self, to);
    if (capsule == NULL)
        return NULL;
    eddy_error err;
    eddy_status status;
    if (path != NULL)
        WITHOUT_GIL(status = eddy_writer_open_arrow(&self->file, eddy_py_context, path, schema,
                                                    options, &err));
    else
        WITHOUT_GIL(status = eddy_writer_open_arrow_sink(&self->file, eddy_py_context, call_sink,
                                                         to, schema, options, &err));
    return outcome(capsule, status, &err);
}

static PyObject *writer_start(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *to = NULL;
    PyObject *schema_capsule = NULL;
    PyObject *tuple = NULL;
    eddy_storage_options storage;
    if (!PyArg_ParseTuple(arguments, "OOO!O&", &to, &schema_capsule, &PyTuple_Type, &tuple,
                          eddy_py_storage, &storage))
        return NULL;
    const struct ArrowSchema *schema = eddy_py_unwrap(&EDDY_PY_ARROW_SCHEMA, schema_capsule);
    if (schema == NULL)
        return NULL;
    eddy_writer_options options;
    bool is_parsed = parse_options(&options, tuple);
    options.storage = &storage;
    PyObject *capsule = is_parsed ? start(to, schema, &options) : NULL;
    PyMem_Free((void *)options.metadata);
    return capsule;
}

static int as_writer(PyObject *capsule, void *out) {
    output *self = eddy_py_unwrap(&WRITER, capsule);
    if (self != NULL && self->generation != eddy_py_generation())
        abandon(self);
    if (self != NULL && self->file == NULL)
        PyErr_SetString(PyExc_ValueError, "the writer is closed");
    *(eddy_writer **)out = self != NULL ? self->file : NULL;
    return self != NULL && self->file != NULL;
}

static PyObject *writer_append(PyObject *Py_UNUSED(module), PyObject *arguments) {
    eddy_writer *writer = NULL;
    PyObject *capsules[2] = {0};
    if (!PyArg_ParseTuple(arguments, "O&OO", as_writer, &writer, &capsules[0], &capsules[1]))
        return NULL;
    const struct ArrowSchema *schema = eddy_py_unwrap(&EDDY_PY_ARROW_SCHEMA, capsules[0]);
    struct ArrowArray *batch = schema ? eddy_py_unwrap(&EDDY_PY_ARROW_ARRAY, capsules[1]) : NULL;
    if (batch == NULL)
        return NULL;
    eddy_error err;
    eddy_status status;
    WITHOUT_GIL(status = eddy_writer_append_arrow(writer, schema, batch, &err));
    return outcome(Py_NewRef(Py_None), status, &err);
}

static PyObject *writer_append_stream(PyObject *Py_UNUSED(module), PyObject *arguments) {
    eddy_writer *writer = NULL;
    PyObject *capsule = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O", as_writer, &writer, &capsule))
        return NULL;
    struct ArrowArrayStream *stream = eddy_py_unwrap(&EDDY_PY_ARROW_STREAM, capsule);
    if (stream == NULL)
        return NULL;
    eddy_error err;
    eddy_status status;
    WITHOUT_GIL(status = eddy_writer_append_stream(writer, stream, &err));
    return outcome(Py_NewRef(Py_None), status, &err);
}

static PyObject *writer_finish(PyObject *Py_UNUSED(module), PyObject *handle) {
    eddy_writer *writer = NULL;
    if (!as_writer(handle, &writer))
        return NULL;
    eddy_error err;
    eddy_status status;
    WITHOUT_GIL(status = eddy_writer_finish(writer, &err));
    return outcome(Py_NewRef(Py_None), status, &err);
}

static PyObject *writer_abandon(PyObject *Py_UNUSED(module), PyObject *handle) {
    output *self = eddy_py_unwrap(&WRITER, handle);
    if (self == NULL)
        return NULL;
    abandon(self);
    return Py_NewRef(Py_None);
}

static PyObject *writer_counts(PyObject *Py_UNUSED(module), PyObject *handle) {
    eddy_writer *writer = NULL;
    if (!as_writer(handle, &writer))
        return NULL;
    return Py_BuildValue("(KK)", (unsigned long long)eddy_writer_row_count(writer),
                         (unsigned long long)eddy_writer_byte_count(writer));
}

static PyObject *writer_dtype(PyObject *Py_UNUSED(module), PyObject *handle) {
    eddy_writer *writer = NULL;
    if (!as_writer(handle, &writer))
        return NULL;
    return eddy_py_wrap(&EDDY_PY_DTYPE, eddy_dtype_retain(eddy_writer_dtype(writer)));
}

static PyObject *column_statistics(const eddy_writer *writer, size_t column) {
    eddy_error err;
    eddy_statistics statistics;
    if (eddy_writer_statistics(&statistics, writer, &column, 1, &err) != EDDY_OK)
        return eddy_py_raise(&err);
    PyObject *parts = eddy_py_statistics(&statistics);
    eddy_statistics_release(&statistics);
    return parts;
}

static PyObject *writer_statistics(PyObject *Py_UNUSED(module), PyObject *handle) {
    eddy_writer *writer = NULL;
    if (!as_writer(handle, &writer))
        return NULL;
    const eddy_dtype *dtype = eddy_writer_dtype(writer);
    size_t count = eddy_dtype_kind(dtype) == EDDY_KIND_STRUCT ? eddy_dtype_field_count(dtype) : 1;
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list != NULL && i < count; i++) {
        PyObject *parts = column_statistics(writer, i);
        if (parts == NULL || PyList_SetItem(list, (Py_ssize_t)i, parts) < 0)
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *stream_schema(PyObject *Py_UNUSED(module), PyObject *handle) {
    struct ArrowArrayStream *stream = eddy_py_unwrap(&EDDY_PY_ARROW_STREAM, handle);
    if (stream == NULL)
        return NULL;
    if (stream->release == NULL)
        return PyErr_Format(PyExc_ValueError, "this Arrow stream was consumed already");
    void *schema = NULL;
    PyObject *capsule =
        eddy_py_new_arrow(&schema, &EDDY_PY_ARROW_SCHEMA, sizeof(struct ArrowSchema));
    if (capsule == NULL)
        return NULL;
    int code = 0;
    WITHOUT_GIL(code = stream->get_schema(stream, schema));
    if (code == 0)
        return capsule;
    Py_DECREF(capsule);
    const char *cause = stream->get_last_error(stream);
    return PyErr_Format(code == EIO ? PyExc_OSError : PyExc_ValueError, "reading the source: %s",
                        cause != NULL ? cause : strerror(code));
}

PyMethodDef eddy_py_write_functions[] = {
    {"array_compress", array_compress, METH_VARARGS, NULL},
    {"writer_start", writer_start, METH_VARARGS, NULL},
    {"writer_append", writer_append, METH_VARARGS, NULL},
    {"writer_append_stream", writer_append_stream, METH_VARARGS, NULL},
    {"writer_finish", writer_finish, METH_O, NULL},
    {"writer_abandon", writer_abandon, METH_O, NULL},
    {"writer_counts", writer_counts, METH_O, NULL},
    {"writer_dtype", writer_dtype, METH_O, NULL},
    {"writer_statistics", writer_statistics, METH_O, NULL},
    {"stream_schema", stream_schema, METH_O, NULL},
    {0},
};
