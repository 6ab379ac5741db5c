// What a file says about itself: statistics, splits, reports on columns, and findings.
#include "core.h"

// PyErr_Occurred() says that a callback stopped the work, and why.
static PyObject *finish_list(PyObject *list, eddy_status status, const eddy_error *err) {
    if (status == EDDY_OK)
        return list;
    Py_DECREF(list);
    return PyErr_Occurred() ? NULL : eddy_py_raise(err);
}

// Takes over `item`.
static bool append(PyObject *list, PyObject *item) {
    bool is_added = item != NULL && PyList_Append(list, item) == 0;
    Py_XDECREF(item);
    return is_added;
}

static PyObject *optional_count(bool is_known, uint64_t count) {
    return is_known ? PyLong_FromUnsignedLongLong(count) : Py_NewRef(Py_None);
}

static PyObject *optional_scalar(const eddy_scalar *scalar) {
    if (scalar == NULL)
        return Py_NewRef(Py_None);
    return eddy_py_wrap(&EDDY_PY_SCALAR, eddy_scalar_retain(scalar));
}

static PyObject *optional_text(const char *text) {
    if (text == NULL)
        return Py_NewRef(Py_None);
    return eddy_py_text((eddy_bytes){(const uint8_t *)text, strlen(text)});
}

PyObject *eddy_py_statistics(const eddy_statistics *statistics) {
    return Py_BuildValue(
        "(NNNNNN)", optional_scalar(statistics->min), optional_scalar(statistics->max),
        PyBool_FromLong(statistics->is_min_exact), PyBool_FromLong(statistics->is_max_exact),
        optional_count(statistics->has_null_count, statistics->null_count),
        optional_count(statistics->has_nan_count, statistics->nan_count));
}

static int as_file(PyObject *capsule, void *out) {
    eddy_file *file = eddy_py_unwrap(&EDDY_PY_FILE, capsule);
    *(eddy_file **)out = file;
    return file != NULL;
}

static PyObject *file_size(PyObject *Py_UNUSED(module), PyObject *handle) {
    const eddy_file *file = eddy_py_unwrap(&EDDY_PY_FILE, handle);
    return file == NULL ? NULL : PyLong_FromUnsignedLongLong(eddy_file_size(file));
}

static PyObject *file_statistics(PyObject *Py_UNUSED(module), PyObject *arguments) {
    eddy_file *file = NULL;
    PyObject *indices = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O!", as_file, &file, &PyTuple_Type, &indices))
        return NULL;
    size_t depth = (size_t)PyTuple_Size(indices);
    size_t *path = PyMem_Calloc(depth, sizeof *path);
    if (path == NULL)
        return PyErr_NoMemory();
    for (size_t i = 0; i < depth && !PyErr_Occurred(); i++)
        path[i] = PyLong_AsSize_t(PyTuple_GetItem(indices, (Py_ssize_t)i));
    PyObject *result = NULL;
    if (!PyErr_Occurred()) {
        eddy_error err;
        eddy_status status;
        eddy_statistics statistics;
        WITHOUT_GIL(status = eddy_file_statistics(&statistics, file, path, depth, &err));
        result = status == EDDY_OK ? eddy_py_statistics(&statistics) : eddy_py_raise(&err);
        eddy_statistics_release(&statistics);
    }
    PyMem_Free(path);
    return result;
}

static PyObject *file_can_match(PyObject *Py_UNUSED(module), PyObject *arguments) {
    eddy_file *file = NULL;
    const char *where = NULL;
    eddy_expr *filter = NULL;
    if (!PyArg_ParseTuple(arguments, "O&zO&:can_match", as_file, &file, &where,
                          eddy_py_as_optional_expr, &filter))
        return NULL;
    eddy_error err;
    eddy_status status;
    bool can_match = true;
    WITHOUT_GIL(status = eddy_file_can_match(&can_match, file, where, filter, &err));
    return status == EDDY_OK ? PyBool_FromLong(can_match) : eddy_py_raise(&err);
}

// A list that callbacks fill while the GIL is otherwise released.
typedef struct collector {
    PyObject *list;
    PyThreadState *thread;
} collector;

static bool collect_split(void *user, eddy_row_range rows) {
    collector *into = user;
    PyEval_RestoreThread(into->thread);
    bool is_added = append(into->list, Py_BuildValue("(KK)", (unsigned long long)rows.start,
                                                     (unsigned long long)rows.stop));
    into->thread = PyEval_SaveThread();
    return is_added;
}

static PyObject *file_splits(PyObject *Py_UNUSED(module), PyObject *arguments) {
    eddy_file *file = NULL;
    unsigned long long rows = 0;
    eddy_split_options options = {.struct_size = sizeof options};
    if (!PyArg_ParseTuple(arguments, "O&KzO&:splits", as_file, &file, &rows, &options.where,
                          eddy_py_as_optional_expr, &options.filter))
        return NULL;
    options.rows = rows;
    collector splits = {.list = PyList_New(0)};
    if (splits.list == NULL)
        return NULL;
    eddy_error err;
    splits.thread = PyEval_SaveThread();
    eddy_status status = eddy_file_splits(file, &options, collect_split, &splits, &err);
    PyEval_RestoreThread(splits.thread);
    return finish_list(splits.list, status, &err);
}

static bool collect_finding(void *user, const eddy_finding *finding) {
    collector *into = user;
    PyEval_RestoreThread(into->thread);
    bool is_added = append(
        into->list,
        Py_BuildValue("(NNKKN)", PyBool_FromLong(finding->status != EDDY_OK),
                      eddy_py_text(finding->column), (unsigned long long)finding->rows.start,
                      (unsigned long long)finding->rows.stop, optional_text(finding->message)));
    into->thread = PyEval_SaveThread();
    return is_added;
}

static PyObject *file_verify(PyObject *Py_UNUSED(module), PyObject *handle) {
    const eddy_file *file = eddy_py_unwrap(&EDDY_PY_FILE, handle);
    collector findings = {.list = file != NULL ? PyList_New(0) : NULL};
    if (findings.list == NULL)
        return NULL;
    eddy_error err;
    findings.thread = PyEval_SaveThread();
    eddy_status status = eddy_file_verify(file, NULL, collect_finding, &findings, &err);
    PyEval_RestoreThread(findings.thread);
    return finish_list(findings.list, status, &err);
}

static PyObject *storage_nodes(const eddy_storage_node *node) {
    PyObject *nodes = PyList_New(0);
    for (; nodes != NULL && node != NULL; node = node->next_sibling) {
        PyObject *children = storage_nodes(node->first_child);
        if (children == NULL ||
            !append(nodes,
                    Py_BuildValue("(NNNNKKN)", eddy_py_text(node->id), eddy_py_text(node->role),
                                  PyBool_FromLong(node->is_layout), PyBool_FromLong(node->is_known),
                                  (unsigned long long)node->count, (unsigned long long)node->size,
                                  children)))
            Py_CLEAR(nodes);
    }
    return nodes;
}

static PyObject *file_inspect(PyObject *Py_UNUSED(module), PyObject *arguments) {
    eddy_file *file = NULL;
    Py_ssize_t column = 0;
    if (!PyArg_ParseTuple(arguments, "O&n", as_file, &file, &column))
        return NULL;
    eddy_error err;
    eddy_status status;
    eddy_column_report *report = NULL;
    WITHOUT_GIL(status = eddy_file_inspect(&report, file, (size_t)column, &err));
    if (status != EDDY_OK)
        return eddy_py_raise(&err);
    PyObject *result =
        Py_BuildValue("(KNNNN)", (unsigned long long)report->size,
                      optional_count(report->has_plain_size, report->plain_size),
                      eddy_py_statistics(report->statistics), storage_nodes(report->storage),
                      optional_text(report->problem));
    eddy_column_report_release(report);
    return result;
}

PyMethodDef eddy_py_metadata_functions[] = {
    {"file_size", file_size, METH_O, NULL},
    {"file_statistics", file_statistics, METH_VARARGS, NULL},
    {"file_can_match", file_can_match, METH_VARARGS, NULL},
    {"file_splits", file_splits, METH_VARARGS, NULL},
    {"file_verify", file_verify, METH_O, NULL},
    {"file_inspect", file_inspect, METH_VARARGS, NULL},
    {0},
};
