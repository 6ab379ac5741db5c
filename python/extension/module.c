// The module itself: its context, its exceptions, and facts about the process.
#include "core.h"

#include "interpreter.h"
#include "sources.h"

eddy_context *eddy_py_context;

static PyObject *format_error;
static PyObject *unsupported_error;

static PyObject *exception_class(eddy_status status) {
    switch (status) {
    case EDDY_ETYPE:
        return PyExc_TypeError;
    case EDDY_ENOMEM:
        return PyExc_MemoryError;
    case EDDY_EIO:
        return PyExc_OSError;
    case EDDY_ECORRUPT:
        return format_error;
    case EDDY_EUNSUPPORTED:
        return unsupported_error;
    case EDDY_EOVERFLOW:
        return PyExc_OverflowError;
    case EDDY_EDIVISION:
        return PyExc_ZeroDivisionError;
    case EDDY_EINDEX:
        return PyExc_IndexError;
    case EDDY_ECANCELED:
        return PyExc_InterruptedError;
    default:
        return PyExc_ValueError;
    }
}

PyObject *eddy_py_text(eddy_bytes text) {
    const char *data = text.size > 0 ? (const char *)text.data : "";
    return PyUnicode_DecodeUTF8(data, (Py_ssize_t)text.size, "replace");
}

PyObject *eddy_py_raise(const eddy_error *err) {
    if (eddy_py_raise_kept(err))
        return NULL;
    PyObject *detail =
        eddy_py_text((eddy_bytes){(const uint8_t *)err->message, strlen(err->message)});
    // Given a number, OSError turns itself into the subclass that fits.
    if (detail != NULL && err->status == EDDY_EIO && err->os_error > 0)
        detail = Py_BuildValue("(iN)", err->os_error, detail);
    if (detail == NULL)
        return NULL;
    PyErr_SetObject(exception_class(err->status), detail);
    Py_DECREF(detail);
    return NULL;
}

PyObject *eddy_py_format(eddy_py_formatter *formatter, const void *object) {
    char first_try[256];
    size_t size = formatter(first_try, sizeof first_try, object);
    if (size < sizeof first_try)
        return eddy_py_text((eddy_bytes){(const uint8_t *)first_try, size});
    char *whole = PyMem_Malloc(size + 1);
    if (whole == NULL)
        return PyErr_NoMemory();
    size_t written = formatter(whole, size + 1, object);
    PyObject *text =
        eddy_py_text((eddy_bytes){(const uint8_t *)whole, written < size ? written : size});
    PyMem_Free(whole);
    return text;
}

PyObject *eddy_py_counters(eddy_py_counter_reader *read, const void *object) {
    PyObject *counts = PyDict_New();
    for (eddy_counter counter = 0; counts != NULL && eddy_counter_name(counter) != NULL;
         counter++) {
        PyObject *count = PyLong_FromUnsignedLongLong(read(object, counter));
        if (count == NULL || PyDict_SetItemString(counts, eddy_counter_name(counter), count) < 0)
            Py_CLEAR(counts);
        Py_XDECREF(count);
    }
    return counts;
}

static uint64_t read_context_counter(const void *context, eddy_counter counter) {
    return eddy_context_counter(context, counter);
}

static PyObject *counters(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    return eddy_py_counters(read_context_counter, eddy_py_context);
}

static PyObject *isa(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    return PyUnicode_FromString(eddy_context_isa(eddy_py_context));
}

static PyObject *trim_memory(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    WITHOUT_GIL(eddy_context_trim(eddy_py_context));
    Py_RETURN_NONE;
}

static PyObject *available_threads(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    return PyLong_FromUnsignedLong(eddy_available_threads());
}

static PyMethodDef process_functions[] = {
    {"counters", counters, METH_NOARGS, NULL},
    {"isa", isa, METH_NOARGS, NULL},
    {"trim_memory", trim_memory, METH_NOARGS, NULL},
    {"available_threads", available_threads, METH_NOARGS, NULL},
    {0},
};

static bool make_shared_objects(void) {
    format_error = PyErr_NewExceptionWithDoc(
        "eddy.FormatError", "A file is damaged, or is not a Vortex file.", PyExc_ValueError, NULL);
    if (format_error == NULL)
        return false;
    unsupported_error = PyErr_NewExceptionWithDoc(
        "eddy.UnsupportedError", "Well-formed input uses an encoding or a type that Eddy lacks.",
        PyExc_ValueError, NULL);
    if (unsupported_error == NULL || !eddy_py_make_memory_type())
        return false;
    eddy_error err;
    eddy_context_options options = {.struct_size = sizeof options,
                                    .should_stop = eddy_py_should_stop};
    if (eddy_context_new(&eddy_py_context, &options, &err) == EDDY_OK)
        return eddy_py_watch_forks();
    eddy_py_raise(&err);
    return false;
}

static bool fill_module(PyObject *module) {
    PyMethodDef *const shares[] = {
        eddy_py_aggregate_functions, eddy_py_array_functions,       eddy_py_arrow_functions,
        eddy_py_bound_functions,     eddy_py_buffer_functions,      eddy_py_expr_functions,
        eddy_py_file_functions,      eddy_py_ipc_functions,         eddy_py_metadata_functions,
        eddy_py_node_functions,      eddy_py_scan_functions,        eddy_py_value_functions,
        eddy_py_write_functions,     eddy_py_interpreter_functions, eddy_py_source_functions,
        eddy_py_text_functions,      eddy_py_command_functions,     eddy_py_planning_functions,
    };
    for (size_t i = 0; i < sizeof shares / sizeof *shares; i++) {
        if (PyModule_AddFunctions(module, shares[i]) < 0)
            return false;
    }
    return PyModule_AddObjectRef(module, "FormatError", format_error) == 0 &&
           PyModule_AddObjectRef(module, "UnsupportedError", unsupported_error) == 0 &&
           PyModule_AddStringConstant(module, "VERSION", eddy_version()) == 0;
}

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef definition = {
        .m_base = PyModuleDef_HEAD_INIT,
        .m_name = "eddy._core",
        .m_size = -1,
        .m_methods = process_functions,
    };
    if (eddy_py_context == NULL && !make_shared_objects())
        return NULL;
    PyObject *module = PyModule_Create(&definition);
    if (module != NULL && !fill_module(module))
        Py_CLEAR(module);
    return module;
}
