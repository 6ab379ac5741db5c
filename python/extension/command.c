// The `eddy` command, with two Python functions as its hooks for Parquet and Arrow IPC.
#include "interpreter.h"

#include <errno.h>
#include <stdio.h>

#include "cli.h"

// The command takes over the process, so there is only one at a time.
static PyObject *python_reader;
static PyObject *python_writer;
static eddy_byte_sink *current_sink;
static void *current_user;

// Turns the current exception into `err`.
static eddy_status take_exception(eddy_error *err) {
    PyObject *type = NULL;
    PyObject *value = NULL;
    PyObject *traceback = NULL;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    PyObject *text = PyObject_Str(value);
    const char *message = text != NULL ? PyUnicode_AsUTF8AndSize(text, NULL) : NULL;
    if (message == NULL || message[0] == '\0')
        message = PyErr_GivenExceptionMatches(type, PyExc_MemoryError) ? "out of memory"
                                                                       : "pyarrow has failed";
    *err = (eddy_error){.status = EDDY_EIO};
    (void)snprintf(err->message, sizeof err->message, "%s", message);
    PyErr_Clear();
    Py_XDECREF(text);
    Py_XDECREF(traceback);
    Py_XDECREF(value);
    Py_XDECREF(type);
    return EDDY_EIO;
}

static PyObject *pack_task(const eddy_cli_task *task) {
    return Py_BuildValue("(sIKOO)", task->format, task->threads,
                         (unsigned long long)task->memory_limit, task->compact ? Py_True : Py_False,
                         task->is_for_text ? Py_True : Py_False);
}

static eddy_status read_rows(struct ArrowArrayStream *out, uint64_t *row_count, const char *path,
                             const eddy_cli_task *task, eddy_error *err) {
    PyGILState_STATE state = eddy_py_take_gil();
    PyObject *result = PyObject_CallFunction(python_reader, "yN", path, pack_task(task));
    PyObject *capsule = NULL;
    unsigned long long count = 0;
    struct ArrowArrayStream *stream = NULL;
    if (result != NULL && PyArg_ParseTuple(result, "OK", &capsule, &count))
        stream = eddy_py_unwrap(&EDDY_PY_ARROW_STREAM, capsule);
    eddy_status status = stream != NULL ? EDDY_OK : take_exception(err);
    if (stream != NULL) {
        *out = *stream;
        stream->release = NULL;
        *row_count = count;
    }
    Py_XDECREF(result);
    PyGILState_Release(state);
    return status;
}

static PyObject *write_bytes(PyObject *Py_UNUSED(module), PyObject *data) {
    if (current_sink == NULL)
        return PyErr_Format(PyExc_ValueError, "the output is closed");
    Py_buffer view;
    if (PyObject_GetBuffer(data, &view, PyBUF_SIMPLE) < 0)
        return NULL;
    int code = 0;
    WITHOUT_GIL(code = current_sink(current_user, view.buf, (size_t)view.len));
    PyBuffer_Release(&view);
    if (code == 0)
        return PyLong_FromSsize_t(view.len);
    errno = code;
    return PyErr_SetFromErrno(PyExc_OSError);
}

static eddy_status write_rows(struct ArrowArrayStream *rows, eddy_byte_sink *sink, void *user,
                              const eddy_cli_task *task, eddy_error *err) {
    static PyMethodDef write_definition = {"write", write_bytes, METH_O, NULL};
    PyGILState_STATE state = eddy_py_take_gil();
    current_sink = sink;
    current_user = user;
    void *moved = NULL;
    PyObject *capsule = eddy_py_new_arrow(&moved, &EDDY_PY_ARROW_STREAM, sizeof *rows);
    PyObject *result = NULL;
    if (capsule != NULL) {
        memcpy(moved, rows, sizeof *rows);
        rows->release = NULL;
        result = PyObject_CallFunction(python_writer, "NNN", capsule,
                                       PyCFunction_New(&write_definition, NULL), pack_task(task));
    }
    eddy_status status = result != NULL ? EDDY_OK : take_exception(err);
    Py_XDECREF(result);
    current_sink = NULL;
    PyGILState_Release(state);
    return status;
}

// The command changes its arguments, so each must be a bytearray that ends with a zero.
static PyObject *run_command(PyObject *Py_UNUSED(module), PyObject *arguments) {
    static const eddy_cli_hooks HOOKS = {read_rows, write_rows};
    PyObject *words = NULL;
    if (!PyArg_ParseTuple(arguments, "O!OO", &PyTuple_Type, &words, &python_reader, &python_writer))
        return NULL;
    Py_ssize_t count = PyTuple_Size(words);
    char **pointers = (char **)PyMem_Calloc((size_t)count + 1, sizeof(char *));
    if (pointers == NULL)
        return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *word = PyTuple_GetItem(words, i);
        if (!PyByteArray_Check(word) || PyByteArray_Size(word) == 0) {
            PyMem_Free((void *)pointers);
            return PyErr_Format(PyExc_TypeError, "an argument is not a terminated bytearray");
        }
        pointers[i] = PyByteArray_AsString(word);
    }
    int status = 0;
    WITHOUT_GIL(status = eddy_cli_main((int)count, pointers, &HOOKS));
    PyMem_Free((void *)pointers);
    return PyLong_FromLong(status);
}

PyMethodDef eddy_py_command_functions[] = {
    {"run_command", run_command, METH_VARARGS, NULL},
    {0},
};
