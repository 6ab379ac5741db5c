// IPC streams through Python functions, and handing arrays on as an Arrow stream.
#include "core.h"

#include <errno.h>
#include <stdio.h>

#include "interpreter.h"

// The reader runs with the GIL held, since all that takes long is the function that it calls.
typedef struct ipc_pass {
    eddy_ipc_reader *reader;
    PyObject *read;
} ipc_pass;

static void release_ipc_pass(void *object) {
    ipc_pass *pass = object;
    eddy_ipc_reader_release(pass->reader);
    Py_DECREF(pass->read);
    PyMem_Free(pass);
}

static const eddy_py_kind IPC_PASS = {"eddy_ipc_pass", release_ipc_pass};

// A failure leaves its exception set.
static int call_read(void *user, void *into, size_t capacity, size_t *size) {
    PyObject *piece = PyObject_CallFunction(user, "n", (Py_ssize_t)capacity);
    Py_buffer view;
    if (piece == NULL || PyObject_GetBuffer(piece, &view, PyBUF_SIMPLE) < 0) {
        Py_XDECREF(piece);
        return EIO;
    }
    *size = (size_t)view.len;
    if (*size > 0 && *size <= capacity)
        memcpy(into, view.buf, *size);
    PyBuffer_Release(&view);
    Py_DECREF(piece);
    return 0;
}

static PyObject *raise_unless_raised(const eddy_error *err) {
    return PyErr_Occurred() ? NULL : eddy_py_raise(err);
}

static PyObject *ipc_start(PyObject *Py_UNUSED(module), PyObject *read) {
    ipc_pass *pass = PyMem_Malloc(sizeof *pass);
    if (pass == NULL)
        return PyErr_NoMemory();
    pass->read = Py_NewRef(read);
    eddy_error err;
    if (eddy_ipc_reader_new(&pass->reader, eddy_py_context, call_read, read, &err) == EDDY_OK)
        return eddy_py_wrap(&IPC_PASS, pass);
    release_ipc_pass(pass);
    return raise_unless_raised(&err);
}

static PyObject *ipc_dtype(PyObject *Py_UNUSED(module), PyObject *handle) {
    const ipc_pass *pass = eddy_py_unwrap(&IPC_PASS, handle);
    if (pass == NULL)
        return NULL;
    return eddy_py_wrap(&EDDY_PY_DTYPE, eddy_dtype_retain(eddy_ipc_reader_dtype(pass->reader)));
}

static PyObject *ipc_next(PyObject *Py_UNUSED(module), PyObject *handle) {
    const ipc_pass *pass = eddy_py_unwrap(&IPC_PASS, handle);
    if (pass == NULL)
        return NULL;
    eddy_error err;
    eddy_array *array = NULL;
    if (eddy_ipc_reader_next(&array, pass->reader, &err) != EDDY_OK)
        return raise_unless_raised(&err);
    return array != NULL ? eddy_py_wrap(&EDDY_PY_ARRAY, array) : Py_NewRef(Py_None);
}

// Called on the writing thread, with or without the GIL. A failure leaves its exception set.
static int call_write(void *user, const void *bytes, size_t size) {
    PyGILState_STATE gil = eddy_py_take_gil();
    PyObject *result = PyObject_CallFunction(user, "y#", bytes, (Py_ssize_t)size);
    int code = result != NULL ? 0 : EIO;
    Py_XDECREF(result);
    PyGILState_Release(gil);
    return code;
}

static PyObject *ipc_write(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *write = NULL;
    PyObject *dtype_capsule = NULL;
    PyObject *arrays = NULL;
    eddy_ipc_writer_options options = {.struct_size = sizeof options};
    if (!PyArg_ParseTuple(arguments, "OOOz:write_ipc", &write, &dtype_capsule, &arrays,
                          &options.oldest_reader))
        return NULL;
    const eddy_dtype *dtype = eddy_py_unwrap(&EDDY_PY_DTYPE, dtype_capsule);
    if (dtype == NULL)
        return NULL;
    if (!PyIter_Check(arrays))
        return PyErr_Format(PyExc_TypeError, "expected an iterator, not %R", arrays);
    eddy_error err;
    eddy_ipc_writer *writer = NULL;
    eddy_status status =
        eddy_ipc_writer_new(&writer, eddy_py_context, call_write, write, dtype, &options, &err);
    while (status == EDDY_OK) {
        PyObject *capsule = PyIter_Next(arrays);
        const eddy_array *array = capsule != NULL ? eddy_py_unwrap(&EDDY_PY_ARRAY, capsule) : NULL;
        if (array != NULL)
            WITHOUT_GIL(status = eddy_ipc_writer_append(writer, array, &err));
        Py_XDECREF(capsule);
        if (array == NULL)
            break;
    }
    eddy_ipc_writer_release(writer);
    return status != EDDY_OK || PyErr_Occurred() ? raise_unless_raised(&err) : Py_NewRef(Py_None);
}

// Its callbacks may come on any thread, with or without the GIL.
typedef struct array_stream {
    const eddy_dtype *dtype;
    PyObject *arrays; // An iterator of capsules.
    int code;         // Of the first failure, which lasts.
    eddy_error error;
} array_stream;

// Moves the pending exception into the stream.
static void keep_exception(array_stream *self) {
    self->code = PyErr_ExceptionMatches(PyExc_MemoryError) ? ENOMEM : EINVAL;
    self->code = PyErr_ExceptionMatches(PyExc_OSError) ? EIO : self->code;
    (void)eddy_py_keep_exception(&self->error);
}

static int stream_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    array_stream *self = stream->private_data;
    return eddy_status_to_errno(
        eddy_dtype_to_arrow(out, eddy_py_context, self->dtype, EDDY_STRINGS_PLAIN, &self->error));
}

static int stream_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    array_stream *self = stream->private_data;
    out->release = NULL;
    if (self->code != 0)
        return self->code;
    PyGILState_STATE gil;
    if (!eddy_py_enter(&gil)) {
        (void)snprintf(self->error.message, sizeof self->error.message, "Python is exiting");
        return self->code = EIO;
    }
    PyObject *capsule = PyIter_Next(self->arrays);
    const eddy_array *array = capsule != NULL ? eddy_py_unwrap(&EDDY_PY_ARRAY, capsule) : NULL;
    if (array != NULL)
        WITHOUT_GIL(self->code = eddy_status_to_errno(
                        eddy_array_to_arrow(out, NULL, array, EDDY_STRINGS_PLAIN, &self->error)));
    else if (PyErr_Occurred())
        keep_exception(self);
    Py_XDECREF(capsule);
    eddy_py_leave(gil);
    return self->code;
}

static const char *stream_error(struct ArrowArrayStream *stream) {
    const array_stream *self = stream->private_data;
    return self->error.message;
}

static void stream_release(struct ArrowArrayStream *stream) {
    array_stream *self = stream->private_data;
    PyGILState_STATE gil;
    if (eddy_py_enter(&gil)) {
        Py_DECREF(self->arrays);
        eddy_py_leave(gil);
    }
    eddy_dtype_release(self->dtype);
    free(self);
    stream->release = NULL;
}

static PyObject *export_arrays(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *dtype_capsule = NULL;
    PyObject *arrays = NULL;
    if (!PyArg_ParseTuple(arguments, "OO", &dtype_capsule, &arrays))
        return NULL;
    const eddy_dtype *dtype = eddy_py_unwrap(&EDDY_PY_DTYPE, dtype_capsule);
    if (dtype == NULL)
        return NULL;
    if (!PyIter_Check(arrays))
        return PyErr_Format(PyExc_TypeError, "expected an iterator, not %R", arrays);
    void *stream = NULL;
    PyObject *capsule =
        eddy_py_new_arrow(&stream, &EDDY_PY_ARROW_STREAM, sizeof(struct ArrowArrayStream));
    if (capsule == NULL)
        return NULL;
    array_stream *self = calloc(1, sizeof *self);
    if (self == NULL) {
        Py_DECREF(capsule);
        return PyErr_NoMemory();
    }
    self->dtype = eddy_dtype_retain(dtype);
    self->arrays = Py_NewRef(arrays);
    *(struct ArrowArrayStream *)stream =
        (struct ArrowArrayStream){stream_schema, stream_next, stream_error, stream_release, self};
    return capsule;
}

PyMethodDef eddy_py_ipc_functions[] = {
    {"ipc_start", ipc_start, METH_O, NULL},
    {"ipc_dtype", ipc_dtype, METH_O, NULL},
    {"ipc_next", ipc_next, METH_O, NULL},
    {"ipc_write", ipc_write, METH_VARARGS, NULL},
    {"export_arrays", export_arrays, METH_VARARGS, NULL},
    {0},
};
