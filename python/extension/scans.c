// Scans: their options, and the handles of their passes.
#include "core.h"

#include "interpreter.h"
#include "pass.h"

static void release_pass(void *pass) {
    eddy_py_pass_release(pass);
}

static const eddy_py_kind PASS = {"eddy_pass", release_pass};

static bool check_positions(const int64_t *rows, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (rows[i] < 0) {
            PyErr_Format(PyExc_IndexError, "row %lld is negative", (long long)rows[i]);
            return false;
        }
    }
    return true;
}

// A tuple's items as 64-bit integers, or None unless all are integers and none is a boolean.
static PyObject *pack_positions(PyObject *Py_UNUSED(module), PyObject *items) {
    Py_ssize_t count = PyTuple_Size(items);
    if (count < 0)
        return NULL;
    PyObject *packed = PyBytes_FromStringAndSize(NULL, count * (Py_ssize_t)sizeof(int64_t));
    if (packed == NULL)
        return NULL;
    int64_t *rows = (int64_t *)PyBytes_AsString(packed);
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *item = PyTuple_GetItem(items, i);
        if (!PyLong_CheckExact(item) && (PyBool_Check(item) || !PyIndex_Check(item))) {
            Py_DECREF(packed);
            return Py_NewRef(Py_None);
        }
        int overflow = 0;
        rows[i] = PyLong_AsLongLongAndOverflow(item, &overflow);
        if (overflow != 0)
            PyErr_SetString(PyExc_IndexError, "a row's position does not fit in 64 bits");
        if (rows[i] == -1 && PyErr_Occurred()) {
            Py_DECREF(packed);
            return NULL;
        }
    }
    return packed;
}

static PyObject *row_ranges(PyObject *Py_UNUSED(module), PyObject *positions) {
    const int64_t *rows = (const int64_t *)PyBytes_AsString(positions);
    if (rows == NULL)
        return NULL;
    size_t count = (size_t)PyBytes_Size(positions) / sizeof *rows;
    if (!check_positions(rows, count))
        return NULL;
    eddy_row_range *ranges = PyMem_Malloc(count * sizeof *ranges);
    if (ranges == NULL)
        return PyErr_NoMemory();
    size_t range_count = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t row = (uint64_t)rows[i];
        if (range_count > 0 && ranges[range_count - 1].stop == row)
            ranges[range_count - 1].stop++;
        else
            ranges[range_count++] = (eddy_row_range){row, row + 1};
    }
    PyObject *bytes =
        PyBytes_FromStringAndSize((const char *)ranges, (Py_ssize_t)(range_count * sizeof *ranges));
    PyMem_Free(ranges);
    return bytes;
}

// Reads a tuple of names and expressions in pairs.
static bool parse_outputs(eddy_scan_options *options, PyObject *pairs) {
    size_t count = (size_t)PyTuple_Size(pairs);
    if (count == 0)
        return true;
    eddy_named_expr *outputs = PyMem_Calloc(count, sizeof *outputs);
    if (outputs == NULL) {
        PyErr_NoMemory();
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (!PyArg_ParseTuple(PyTuple_GetItem(pairs, (Py_ssize_t)i), "O&O&", eddy_py_as_name,
                              &outputs[i].name, eddy_py_as_expr, &outputs[i].expr)) {
            PyMem_Free(outputs);
            return false;
        }
    }
    options->outputs = outputs;
    options->output_count = count;
    options->has_outputs = true;
    return true;
}

// The options borrow from `arguments`, but `outputs` is for PyMem_Free(). Returns the file, or NULL
// with an exception.
static const eddy_file *parse_query(eddy_scan_options *options, int *calls_python,
                                    PyObject *arguments) {
    *options = (eddy_scan_options){.struct_size = sizeof *options};
    PyObject *handle = NULL;
    PyObject *outputs = NULL;
    const char *rows = NULL;
    const char *deleted = NULL;
    Py_ssize_t rows_size = 0;
    Py_ssize_t deleted_size = 0;
    long long limit = 0;
    int pruning = 0;
    int checksums = 0;
    int dictionaries = 0;
    int strings = 0;
    if (!PyArg_ParseTuple(arguments, "OzO!zO&z#z#zLppIipp:scan", &handle, &options->select,
                          &PyTuple_Type, &outputs, &options->where, eddy_py_as_optional_expr,
                          &options->filter, &rows, &rows_size, &deleted, &deleted_size,
                          &options->row_index_name, &limit, &pruning, &dictionaries,
                          &options->threads, &strings, &checksums, calls_python))
        return NULL;
    if (*calls_python && eddy_py_is_exiting())
        options->threads = 1;
    options->has_rows = rows != NULL;
    options->rows = (const eddy_row_range *)rows;
    options->row_range_count = (size_t)rows_size / sizeof *options->rows;
    options->deleted_rows = (const uint64_t *)deleted;
    options->deleted_row_count = (size_t)deleted_size / sizeof *options->deleted_rows;
    options->has_limit = limit >= 0;
    options->limit = limit >= 0 ? (uint64_t)limit : 0;
    options->no_pruning = !pruning;
    options->no_checksums = !checksums;
    options->keep_dictionaries = dictionaries;
    options->strings = (eddy_strings)strings;
    if (!check_positions((const int64_t *)deleted, options->deleted_row_count))
        return NULL;
    const eddy_file *file = eddy_py_unwrap(&EDDY_PY_FILE, handle);
    return file != NULL && parse_outputs(options, outputs) ? file : NULL;
}

static eddy_scan *start_scan(int *calls_python, PyObject *query) {
    eddy_scan_options options;
    const eddy_file *file = parse_query(&options, calls_python, query);
    if (file == NULL)
        return NULL;
    eddy_error err;
    eddy_status status;
    eddy_scan *scan = NULL;
    WITHOUT_GIL(status = eddy_scan_new(&scan, file, &options, &err));
    PyMem_Free((void *)options.outputs);
    if (status != EDDY_OK)
        eddy_py_raise(&err);
    return scan;
}

static PyObject *query_start(PyObject *Py_UNUSED(module), PyObject *query) {
    int calls_python = 0;
    eddy_scan *scan = start_scan(&calls_python, query);
    if (scan == NULL)
        return NULL;
    eddy_py_pass *pass = eddy_py_pass_new(scan, calls_python);
    return pass == NULL ? PyErr_NoMemory() : eddy_py_wrap(&PASS, pass);
}

static PyObject *query_dtype(PyObject *Py_UNUSED(module), PyObject *query) {
    int calls_python = 0;
    eddy_scan *scan = start_scan(&calls_python, query);
    if (scan == NULL)
        return NULL;
    const eddy_dtype *dtype = eddy_dtype_retain(eddy_scan_dtype(scan));
    eddy_scan_release(scan);
    return eddy_py_wrap(&EDDY_PY_DTYPE, dtype);
}

static PyObject *query_arrow_schema(PyObject *Py_UNUSED(module), PyObject *query) {
    int calls_python = 0;
    eddy_scan *scan = start_scan(&calls_python, query);
    if (scan == NULL)
        return NULL;
    void *schema = NULL;
    PyObject *capsule =
        eddy_py_new_arrow(&schema, &EDDY_PY_ARROW_SCHEMA, sizeof(struct ArrowSchema));
    eddy_error err;
    if (capsule != NULL && eddy_scan_schema(schema, scan, &err) != EDDY_OK) {
        Py_DECREF(capsule);
        capsule = eddy_py_raise(&err);
    }
    eddy_scan_release(scan);
    return capsule;
}

static PyObject *pass_stream(PyObject *Py_UNUSED(module), PyObject *handle) {
    eddy_py_pass *pass = eddy_py_unwrap(&PASS, handle);
    if (pass == NULL)
        return NULL;
    void *stream = NULL;
    PyObject *capsule =
        eddy_py_new_arrow(&stream, &EDDY_PY_ARROW_STREAM, sizeof(struct ArrowArrayStream));
    if (capsule != NULL)
        eddy_py_pass_stream(stream, pass);
    return capsule;
}

static PyObject *pass_next(PyObject *Py_UNUSED(module), PyObject *handle) {
    eddy_py_pass *pass = eddy_py_unwrap(&PASS, handle);
    if (pass == NULL)
        return NULL;
    eddy_error err;
    eddy_status status;
    eddy_array *batch = NULL;
    WITHOUT_GIL(status = eddy_py_pass_next(&batch, pass, &err));
    if (status == EDDY_OK && batch == NULL)
        return Py_NewRef(Py_None);
    return eddy_py_result(status, &EDDY_PY_ARRAY, batch, &err);
}

static PyObject *pass_next_arrow(PyObject *Py_UNUSED(module), PyObject *handle) {
    eddy_py_pass *pass = eddy_py_unwrap(&PASS, handle);
    if (pass == NULL)
        return NULL;
    void *schema = NULL;
    void *batch = NULL;
    PyObject *pair = Py_BuildValue(
        "(NN)", eddy_py_new_arrow(&schema, &EDDY_PY_ARROW_SCHEMA, sizeof(struct ArrowSchema)),
        eddy_py_new_arrow(&batch, &EDDY_PY_ARROW_ARRAY, sizeof(struct ArrowArray)));
    if (pair == NULL)
        return NULL;
    eddy_error err;
    eddy_status status;
    WITHOUT_GIL(status = eddy_py_pass_next_arrow(batch, schema, pass, &err));
    if (status == EDDY_OK && ((struct ArrowArray *)batch)->release != NULL)
        return pair;
    Py_DECREF(pair);
    return status == EDDY_OK ? Py_NewRef(Py_None) : eddy_py_raise(&err);
}

static PyObject *pass_is_inherited(PyObject *Py_UNUSED(module), PyObject *handle) {
    const eddy_py_pass *pass = eddy_py_unwrap(&PASS, handle);
    return pass == NULL ? NULL : PyBool_FromLong(eddy_py_pass_is_inherited(pass));
}

static PyObject *pass_close(PyObject *Py_UNUSED(module), PyObject *handle) {
    eddy_py_pass *pass = eddy_py_unwrap(&PASS, handle);
    if (pass == NULL)
        return NULL;
    WITHOUT_GIL(eddy_py_pass_close(pass));
    return Py_NewRef(Py_None);
}

static uint64_t read_count(const void *counts, eddy_counter counter) {
    return counter < EDDY_PY_MAX_COUNTERS ? ((const uint64_t *)counts)[counter] : 0;
}

static PyObject *pass_counters(PyObject *Py_UNUSED(module), PyObject *handle) {
    eddy_py_pass *pass = eddy_py_unwrap(&PASS, handle);
    if (pass == NULL)
        return NULL;
    uint64_t counts[EDDY_PY_MAX_COUNTERS];
    WITHOUT_GIL(eddy_py_pass_counters(counts, pass));
    return eddy_py_counters(read_count, counts);
}

static PyObject *pass_explain(PyObject *Py_UNUSED(module), PyObject *handle) {
    eddy_py_pass *pass = eddy_py_unwrap(&PASS, handle);
    if (pass == NULL)
        return NULL;
    char *explanation = NULL;
    WITHOUT_GIL(explanation = eddy_py_pass_explain(pass));
    if (explanation == NULL)
        return PyErr_NoMemory();
    PyObject *text = eddy_py_text((eddy_bytes){(const uint8_t *)explanation, strlen(explanation)});
    free(explanation);
    return text;
}

PyMethodDef eddy_py_scan_functions[] = {
    {"pack_positions", pack_positions, METH_O, NULL},
    {"row_ranges", row_ranges, METH_O, NULL},
    {"query_start", query_start, METH_O, NULL},
    {"query_dtype", query_dtype, METH_O, NULL},
    {"query_arrow_schema", query_arrow_schema, METH_O, NULL},
    {"pass_stream", pass_stream, METH_O, NULL},
    {"pass_next", pass_next, METH_O, NULL},
    {"pass_next_arrow", pass_next_arrow, METH_O, NULL},
    {"pass_is_inherited", pass_is_inherited, METH_O, NULL},
    {"pass_close", pass_close, METH_O, NULL},
    {"pass_counters", pass_counters, METH_O, NULL},
    {"pass_explain", pass_explain, METH_O, NULL},
    {0},
};
