// Listing files, and joining open ones into a table, for scans that other processes run.
#include "core.h"

#include "interpreter.h"
#include "sources.h"

static bool collect_path(void *list, const char *path) {
    PyGILState_STATE state = eddy_py_take_gil();
    PyObject *text = PyUnicode_DecodeFSDefault(path);
    bool is_added = text != NULL && PyList_Append(list, text) == 0;
    Py_XDECREF(text);
    PyGILState_Release(state);
    return is_added;
}

static PyObject *list_files(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path = NULL;
    PyObject *system = NULL;
    eddy_storage_options storage;
    if (!PyArg_ParseTuple(arguments, "yOO&", &path, &system, eddy_py_storage, &storage))
        return NULL;
    eddy_file_options file_options = {.struct_size = sizeof file_options, .storage = &storage};
    eddy_paths_options options = {.struct_size = sizeof options, .file_options = &file_options};
    if (system != Py_None) {
        options.list = eddy_py_list_folder;
        options.user = system;
    }
    PyObject *list = PyList_New(0);
    if (list == NULL)
        return NULL;
    eddy_error err;
    eddy_status status;
    WITHOUT_GIL(
        status = eddy_path_list_files(eddy_py_context, path, &options, collect_path, list, &err));
    if (status == EDDY_OK)
        return list;
    Py_DECREF(list);
    return PyErr_Occurred() ? NULL : eddy_py_raise(&err);
}

// Each path is exactly one file, which `opener.open_file()` gives.
static PyObject *join_files(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *names = NULL;
    int partitions = 0;
    PyObject *opener = NULL;
    eddy_expr *filter = NULL;
    if (!PyArg_ParseTuple(arguments, "O!pOO&", &PyTuple_Type, &names, &partitions, &opener,
                          eddy_py_as_optional_expr, &filter))
        return NULL;
    eddy_paths_options options = {
        .struct_size = sizeof options,
        .no_partitions = !partitions,
        .filter = filter,
        .open = eddy_py_open_file,
        .user = opener,
    };
    return eddy_py_open_table(names, &options);
}

static void storage_to_tuple(void *out, const eddy_storage_options *options) {
    *(PyObject **)out = Py_BuildValue(
        "(zIIzzzzzzNN)", options->ca_bundle, options->timeout_ms, options->tries, options->endpoint,
        options->region, options->profile, options->access_key_id, options->secret_access_key,
        options->session_token, PyBool_FromLong(options->anonymous),
        PyBool_FromLong(options->virtual_hosted));
}

static PyObject *resolve_storage(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *url = NULL;
    eddy_storage_options given;
    if (!PyArg_ParseTuple(arguments, "yO&", &url, eddy_py_storage, &given))
        return NULL;
    eddy_error err;
    PyObject *resolved = NULL;
    eddy_status status = eddy_storage_resolve(eddy_py_context, url, &given, storage_to_tuple,
                                              (void *)&resolved, &err);
    return status == EDDY_OK ? resolved : eddy_py_raise(&err);
}

static PyObject *file_fingerprint(PyObject *Py_UNUSED(module), PyObject *handle) {
    const eddy_file *file = eddy_py_unwrap(&EDDY_PY_FILE, handle);
    return file == NULL ? NULL : PyLong_FromUnsignedLongLong(eddy_file_fingerprint(file));
}

PyMethodDef eddy_py_planning_functions[] = {
    {"list_files", list_files, METH_VARARGS, NULL},
    {"join_files", join_files, METH_VARARGS, NULL},
    {"resolve_storage", resolve_storage, METH_VARARGS, NULL},
    {"file_fingerprint", file_fingerprint, METH_O, NULL},
    {0},
};
