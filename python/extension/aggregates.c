// Aggregates and accumulators. The Python class lets one thread at a time use an accumulator.
#include "core.h"

static void release_accumulator(void *accumulator) {
    eddy_accumulator_release(accumulator);
}

static const eddy_py_kind ACCUMULATOR = {"eddy_accumulator", release_accumulator};

static int as_accumulator(PyObject *capsule, void *out) {
    eddy_accumulator *accumulator = eddy_py_unwrap(&ACCUMULATOR, capsule);
    *(eddy_accumulator **)out = accumulator;
    return accumulator != NULL;
}

typedef struct aggregate {
    eddy_aggregation aggregation;
    eddy_aggregate_options options;
} aggregate;

// Reads an _aggregates.Aggregate.
static int as_aggregate(PyObject *tuple, void *out) {
    int aggregation = 0;
    int skip_nans = 0;
    int strict = 0;
    int keep_nulls = 0;
    eddy_aggregate_options options = {.struct_size = sizeof options};
    if (!PyArg_ParseTuple(tuple, "ipppII", &aggregation, &skip_nans, &strict, &keep_nulls,
                          &options.byte_limit, &options.bloom_blocks))
        return false;
    options.skip_nans = skip_nans;
    options.strict = strict;
    options.keep_nulls = keep_nulls;
    *(aggregate *)out = (aggregate){(eddy_aggregation)aggregation, options};
    return true;
}

static PyObject *nothing_or_error(eddy_status status, const eddy_error *err) {
    return status == EDDY_OK ? Py_NewRef(Py_None) : eddy_py_raise(err);
}

static PyObject *array_aggregate(PyObject *Py_UNUSED(module), PyObject *arguments) {
    eddy_array *array = NULL;
    aggregate wanted;
    if (!PyArg_ParseTuple(arguments, "O&O&", eddy_py_as_array, &array, as_aggregate, &wanted))
        return NULL;
    eddy_error err;
    eddy_status status;
    eddy_scalar *value = NULL;
    WITHOUT_GIL(status =
                    eddy_array_aggregate(&value, array, wanted.aggregation, &wanted.options, &err));
    return eddy_py_result(status, &EDDY_PY_SCALAR, value, &err);
}

static PyObject *accumulator_new(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const eddy_dtype *dtype = NULL;
    aggregate wanted;
    Py_ssize_t groups = 0;
    if (!PyArg_ParseTuple(arguments, "O&O&n", eddy_py_as_dtype, &dtype, as_aggregate, &wanted,
                          &groups))
        return NULL;
    eddy_error err;
    eddy_accumulator *accumulator = NULL;
    eddy_status status =
        eddy_accumulator_new(&accumulator, eddy_py_context, dtype, wanted.aggregation,
                             &wanted.options, (size_t)groups, &err);
    return eddy_py_result(status, &ACCUMULATOR, accumulator, &err);
}

static PyObject *accumulator_groups(PyObject *Py_UNUSED(module), PyObject *handle) {
    const eddy_accumulator *accumulator = eddy_py_unwrap(&ACCUMULATOR, handle);
    return accumulator == NULL ? NULL
                               : PyLong_FromSize_t(eddy_accumulator_group_count(accumulator));
}

static PyObject *accumulator_grow(PyObject *Py_UNUSED(module), PyObject *arguments) {
    eddy_accumulator *accumulator = NULL;
    Py_ssize_t groups = 0;
    if (!PyArg_ParseTuple(arguments, "O&n", as_accumulator, &accumulator, &groups))
        return NULL;
    eddy_error err;
    return nothing_or_error(eddy_accumulator_grow(accumulator, (size_t)groups, &err), &err);
}

typedef eddy_status intake(eddy_accumulator *accumulator, const eddy_array *rows,
                           const eddy_array *groups, eddy_error *err);

static PyObject *take_in(intake *take, PyObject *arguments) {
    eddy_accumulator *accumulator = NULL;
    eddy_array *rows = NULL;
    eddy_array *groups = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", as_accumulator, &accumulator, eddy_py_as_array,
                          &rows, eddy_py_as_optional_array, &groups))
        return NULL;
    eddy_error err;
    eddy_status status;
    WITHOUT_GIL(status = take(accumulator, rows, groups, &err));
    return nothing_or_error(status, &err);
}

static PyObject *accumulator_add(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return take_in(eddy_accumulator_add, arguments);
}

static PyObject *accumulator_merge_partials(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return take_in(eddy_accumulator_merge_partials, arguments);
}

typedef eddy_status outlet(eddy_array **out, const eddy_accumulator *accumulator, eddy_error *err);

static PyObject *give_out(outlet *give, PyObject *handle) {
    const eddy_accumulator *accumulator = eddy_py_unwrap(&ACCUMULATOR, handle);
    if (accumulator == NULL)
        return NULL;
    eddy_error err;
    eddy_status status;
    eddy_array *array = NULL;
    WITHOUT_GIL(status = give(&array, accumulator, &err));
    return eddy_py_result(status, &EDDY_PY_ARRAY, array, &err);
}

static PyObject *accumulator_partials(PyObject *Py_UNUSED(module), PyObject *handle) {
    return give_out(eddy_accumulator_partials, handle);
}

static PyObject *accumulator_finish(PyObject *Py_UNUSED(module), PyObject *handle) {
    return give_out(eddy_accumulator_finish, handle);
}

PyMethodDef eddy_py_aggregate_functions[] = {
    {"array_aggregate", array_aggregate, METH_VARARGS, NULL},
    {"accumulator_new", accumulator_new, METH_VARARGS, NULL},
    {"accumulator_groups", accumulator_groups, METH_O, NULL},
    {"accumulator_grow", accumulator_grow, METH_VARARGS, NULL},
    {"accumulator_add", accumulator_add, METH_VARARGS, NULL},
    {"accumulator_merge_partials", accumulator_merge_partials, METH_VARARGS, NULL},
    {"accumulator_partials", accumulator_partials, METH_O, NULL},
    {"accumulator_finish", accumulator_finish, METH_O, NULL},
    {0},
};
