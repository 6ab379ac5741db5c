// Reading CSV and JSON.
#include "core.h"

#include "interpreter.h"
#include "sources.h"

typedef struct text_pass {
    eddy_text_reader *reader;
    unsigned generation;
} text_pass;

// The reader waits for its threads, which may need the GIL to read.
static void release_text_pass(void *object) {
    text_pass *pass = object;
    if (pass->generation == eddy_py_generation() && !eddy_py_is_exiting())
        WITHOUT_GIL(eddy_text_reader_release(pass->reader));
    PyMem_Free(pass);
}

static const eddy_py_kind TEXT_PASS = {"eddy_text_pass", release_text_pass};

// The options borrow from `tuple`, but their two lists are for PyMem_Free(), on failure too.
static bool parse_options(eddy_text_reader_options *out, PyObject *tuple) {
    *out = (eddy_text_reader_options){.struct_size = sizeof *out};
    int is_json = 0;
    PyObject *types = NULL;
    PyObject *nulls = NULL;
    int encoding = 0;
    Py_ssize_t max_row_bytes = 0;
    int no_quote = 0;
    int date_order = 0;
    int header = 0;
    long long skip_rows = 0;
    int keep_empty_rows = 0;
    int trim = 0;
    int pad_rows = 0;
    int all_text = 0;
    if (!PyArg_ParseTuple(tuple, "pIO!inccpcciiLiippO", &is_json, &out->threads, &PyTuple_Type,
                          &types, &encoding, &max_row_bytes, &out->delimiter, &out->quote,
                          &no_quote, &out->escape, &out->decimal_mark, &date_order, &header,
                          &skip_rows, &keep_empty_rows, &trim, &pad_rows, &all_text, &nulls))
        return false;
    out->format = is_json ? EDDY_TEXT_JSON_LINES : EDDY_TEXT_CSV;
    out->threads = eddy_py_is_exiting() ? 1 : out->threads;
    out->encoding = (eddy_text_encoding)encoding;
    out->max_row_bytes = (size_t)max_row_bytes;
    out->no_quote = no_quote;
    out->date_order = (eddy_date_order)date_order;
    out->header = (eddy_text_choice)header;
    out->has_skip_rows = skip_rows >= 0;
    out->skip_rows = skip_rows >= 0 ? (uint64_t)skip_rows : 0;
    out->keep_empty_rows = (eddy_text_choice)keep_empty_rows;
    out->trim = (eddy_text_choice)trim;
    out->pad_rows = pad_rows;
    out->all_text = all_text;
    out->has_null_values = PyTuple_Check(nulls);
    if (out->has_null_values) {
        out->null_values = eddy_py_c_strings(nulls);
        out->null_value_count = (size_t)PyTuple_Size(nulls);
        if (out->null_values == NULL)
            return false;
    }
    out->column_type_count = (size_t)PyTuple_Size(types);
    eddy_column_type *pairs = PyMem_Calloc(out->column_type_count, sizeof *pairs);
    out->column_types = pairs;
    if (pairs == NULL)
        return PyErr_NoMemory() != NULL;
    for (size_t i = 0; i < out->column_type_count; i++) {
        if (!PyArg_ParseTuple(PyTuple_GetItem(types, (Py_ssize_t)i), "ss:types", &pairs[i].column,
                              &pairs[i].type))
            return false;
    }
    return true;
}

static PyObject *start(PyObject *from, const eddy_text_reader_options *options) {
    char *path = NULL;
    eddy_host_source source;
    bool is_path = PyBytes_Check(from);
    if (is_path ? PyBytes_AsStringAndSize(from, &path, NULL) < 0 : !eddy_py_source(&source, from))
        return NULL;
    eddy_error err;
    eddy_status status;
    eddy_text_reader *reader = NULL;
    if (is_path)
        WITHOUT_GIL(status = eddy_text_reader_open(&reader, eddy_py_context, path, options, &err));
    else
        WITHOUT_GIL(status = eddy_text_reader_open_source(&reader, eddy_py_context, &source,
                                                          options, &err));
    if (status != EDDY_OK)
        return eddy_py_raise(&err);
    text_pass *pass = PyMem_Malloc(sizeof *pass);
    if (pass == NULL) {
        WITHOUT_GIL(eddy_text_reader_release(reader));
        return PyErr_NoMemory();
    }
    *pass = (text_pass){reader, eddy_py_generation()};
    return eddy_py_wrap(&TEXT_PASS, pass);
}

static PyObject *text_start(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *from = NULL;
    PyObject *tuple = NULL;
    eddy_storage_options storage;
    if (!PyArg_ParseTuple(arguments, "OO!O&", &from, &PyTuple_Type, &tuple, eddy_py_storage,
                          &storage))
        return NULL;
    eddy_text_reader_options options;
    bool is_parsed = parse_options(&options, tuple);
    options.storage = &storage;
    PyObject *capsule = is_parsed ? start(from, &options) : NULL;
    PyMem_Free((void *)options.column_types);
    PyMem_Free((void *)options.null_values);
    return capsule;
}

static eddy_text_reader *reader_of(PyObject *handle) {
    const text_pass *pass = eddy_py_unwrap(&TEXT_PASS, handle);
    if (pass == NULL)
        return NULL;
    if (pass->generation == eddy_py_generation())
        return pass->reader;
    PyErr_SetString(PyExc_ValueError, "this pass over the text began before a fork");
    return NULL;
}

static PyObject *text_dtype(PyObject *Py_UNUSED(module), PyObject *handle) {
    const eddy_text_reader *reader = reader_of(handle);
    if (reader == NULL)
        return NULL;
    return eddy_py_wrap(&EDDY_PY_DTYPE, eddy_dtype_retain(eddy_text_reader_dtype(reader)));
}

static size_t describe(char *out, size_t capacity, const void *reader) {
    return eddy_text_reader_describe(out, capacity, reader);
}

static PyObject *text_describe(PyObject *Py_UNUSED(module), PyObject *handle) {
    const eddy_text_reader *reader = reader_of(handle);
    return reader == NULL ? NULL : eddy_py_format(describe, reader);
}

static PyObject *text_next(PyObject *Py_UNUSED(module), PyObject *handle) {
    eddy_text_reader *reader = reader_of(handle);
    if (reader == NULL)
        return NULL;
    eddy_error err;
    eddy_status status;
    eddy_array *batch = NULL;
    WITHOUT_GIL(status = eddy_text_reader_next(&batch, reader, &err));
    if (status == EDDY_OK && batch == NULL)
        return Py_NewRef(Py_None);
    return eddy_py_result(status, &EDDY_PY_ARRAY, batch, &err);
}

PyMethodDef eddy_py_text_functions[] = {
    {"text_start", text_start, METH_VARARGS, NULL},
    {"text_dtype", text_dtype, METH_O, NULL},
    {"text_describe", text_describe, METH_O, NULL},
    {"text_next", text_next, METH_O, NULL},
    {0},
};
