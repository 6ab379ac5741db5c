#include "sources.h"

#include <stdio.h>

#include "interpreter.h"

static PyObject *list_ranges(const eddy_read_request *requests, size_t count) {
    PyObject *ranges = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; ranges != NULL && i < count; i++) {
        PyObject *range = Py_BuildValue("(Kn)", (unsigned long long)requests[i].offset,
                                        (Py_ssize_t)requests[i].size);
        if (range == NULL || PyList_SetItem(ranges, (Py_ssize_t)i, range) < 0)
            Py_CLEAR(ranges);
    }
    return ranges;
}

static bool fill(const eddy_read_request *request, PyObject *piece) {
    Py_buffer view;
    if (piece == NULL || PyObject_GetBuffer(piece, &view, PyBUF_SIMPLE) < 0)
        return false;
    bool is_whole = (size_t)view.len == request->size;
    if (!is_whole)
        PyErr_Format(PyExc_OSError, "asked for %zu bytes at offset %llu, and got %zd",
                     request->size, (unsigned long long)request->offset, view.len);
    else if (request->size > 0)
        memcpy(request->into, view.buf, request->size);
    PyBuffer_Release(&view);
    return is_whole;
}

static eddy_status call_read(void *read, const eddy_read_request *requests, size_t count,
                             eddy_error *err) {
    PyGILState_STATE state;
    if (!eddy_py_enter(&state)) {
        (void)snprintf(err->message, sizeof err->message, "Python is exiting");
        return EDDY_EIO;
    }
    PyObject *pieces = PyObject_CallFunction(read, "(N)", list_ranges(requests, count));
    bool is_read = pieces != NULL;
    for (size_t i = 0; is_read && i < count; i++)
        is_read = fill(&requests[i], PyList_GetItem(pieces, (Py_ssize_t)i));
    eddy_status status = is_read ? EDDY_OK : eddy_py_keep_exception(err);
    Py_XDECREF(pieces);
    eddy_py_leave(state);
    return status;
}

static void release_object(void *object) {
    PyGILState_STATE state;
    if (eddy_py_enter(&state)) {
        Py_DECREF((PyObject *)object);
        eddy_py_leave(state);
    }
}

bool eddy_py_source(eddy_host_source *out, PyObject *parts) {
    PyObject *read = NULL;
    unsigned long long size = 0;
    const char *name = NULL;
    Py_ssize_t request_cost = 0;
    if (!PyArg_ParseTuple(parts, "OKyn", &read, &size, &name, &request_cost))
        return false;
    *out = (eddy_host_source){
        .struct_size = sizeof *out,
        .read = call_read,
        .release = release_object,
        .user = Py_NewRef(read),
        .size = size,
        .name = name,
        .request_cost = (size_t)request_cost,
    };
    return true;
}

int eddy_py_file_options(PyObject *limit, void *out) {
    eddy_file_options *options = out;
    *options = (eddy_file_options){.struct_size = sizeof *options,
                                   .expansion_limit = PyLong_AsUnsignedLongLong(limit)};
    return !PyErr_Occurred();
}

int eddy_py_storage(PyObject *tuple, void *out) {
    eddy_storage_options *options = out;
    *options = (eddy_storage_options){.struct_size = sizeof *options};
    if (tuple == Py_None)
        return true;
    int anonymous = 0;
    int virtual_hosted = 0;
    if (!PyArg_ParseTuple(tuple, "zIIzzzzzzpp:storage_options", &options->ca_bundle,
                          &options->timeout_ms, &options->tries, &options->endpoint,
                          &options->region, &options->profile, &options->access_key_id,
                          &options->secret_access_key, &options->session_token, &anonymous,
                          &virtual_hosted))
        return false;
    options->anonymous = anonymous;
    options->virtual_hosted = virtual_hosted;
    return true;
}

static PyObject *open_source(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *parts = NULL;
    eddy_file_options options;
    eddy_host_source source;
    if (!PyArg_ParseTuple(arguments, "OO&", &parts, eddy_py_file_options, &options) ||
        !eddy_py_source(&source, parts))
        return NULL;
    eddy_error err;
    eddy_status status;
    eddy_file *file = NULL;
    WITHOUT_GIL(status = eddy_file_open_source(&file, eddy_py_context, &source, &options, &err));
    return eddy_py_result(status, &EDDY_PY_FILE, file, &err);
}

// Since `bytes` never change, they need no copy.
static PyObject *open_bytes(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *contents = NULL;
    eddy_file_options options;
    if (!PyArg_ParseTuple(arguments, "SO&", &contents, eddy_py_file_options, &options))
        return NULL;
    const char *data = PyBytes_AsString(contents);
    eddy_bytes bytes = {(const uint8_t *)data, (size_t)PyBytes_Size(contents)};
    Py_INCREF(contents);
    eddy_error err;
    eddy_status status;
    eddy_file *file = NULL;
    WITHOUT_GIL(status = eddy_file_open_borrowed(&file, eddy_py_context, bytes, release_object,
                                                 contents, &options, &err));
    return eddy_py_result(status, &EDDY_PY_FILE, file, &err);
}

static eddy_status call_method(PyObject **out, PyObject *system, const char *name, const char *path,
                               eddy_error *err) {
    *out = PyObject_CallMethod(system, name, "(N)", PyUnicode_DecodeFSDefault(path));
    return *out != NULL ? EDDY_OK : eddy_py_keep_exception(err);
}

eddy_status eddy_py_list_folder(void *system, const char *folder, eddy_listing *listing,
                                eddy_error *err) {
    PyGILState_STATE state = eddy_py_take_gil();
    PyObject *entries = NULL;
    eddy_status status = call_method(&entries, system, "entries", folder, err);
    for (Py_ssize_t i = 0; status == EDDY_OK && i < PyList_Size(entries); i++) {
        const char *name = NULL;
        int is_folder = 0;
        if (PyArg_ParseTuple(PyList_GetItem(entries, i), "yp", &name, &is_folder))
            status = eddy_listing_add(listing, name, is_folder, err);
        else
            status = eddy_py_keep_exception(err);
    }
    Py_XDECREF(entries);
    PyGILState_Release(state);
    return status;
}

eddy_status eddy_py_open_file(eddy_file **out, void *system, const char *path, eddy_error *err) {
    PyGILState_STATE state = eddy_py_take_gil();
    PyObject *handle = NULL;
    eddy_status status = call_method(&handle, system, "open_file", path, err);
    if (status == EDDY_OK) {
        const eddy_file *file = eddy_py_unwrap(&EDDY_PY_FILE, handle);
        if (file != NULL)
            *out = eddy_file_retain(file);
        else
            status = eddy_py_keep_exception(err);
    }
    Py_XDECREF(handle);
    PyGILState_Release(state);
    return status;
}

PyObject *eddy_py_open_table(PyObject *names, const eddy_paths_options *options) {
    const char **paths = eddy_py_c_strings(names);
    if (paths == NULL)
        return NULL;
    size_t count = (size_t)PyTuple_Size(names);
    eddy_error err;
    eddy_status status;
    eddy_file *file = NULL;
    WITHOUT_GIL(status = eddy_file_open_paths(&file, eddy_py_context, paths, count, options, &err));
    PyMem_Free(paths);
    return eddy_py_result(status, &EDDY_PY_FILE, file, &err);
}

static PyObject *open_paths(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *names = NULL;
    int partitions = 0;
    eddy_file_options file_options;
    eddy_storage_options storage;
    if (!PyArg_ParseTuple(arguments, "O!pO&O&", &PyTuple_Type, &names, &partitions,
                          eddy_py_file_options, &file_options, eddy_py_storage, &storage))
        return NULL;
    file_options.storage = &storage;
    eddy_paths_options options = {
        .struct_size = sizeof options, .file_options = &file_options, .no_partitions = !partitions};
    return eddy_py_open_table(names, &options);
}

PyMethodDef eddy_py_source_functions[] = {
    {"open_source", open_source, METH_VARARGS, NULL},
    {"open_bytes", open_bytes, METH_VARARGS, NULL},
    {"open_paths", open_paths, METH_VARARGS, NULL},
    {0},
};
