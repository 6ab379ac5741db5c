// Dynamic bounds.
#include "core.h"

static void release_bound(void *bound) {
    eddy_dynamic_bound_release(bound);
}

static const eddy_py_kind BOUND = {"eddy_dynamic_bound", release_bound};

static int as_bound(PyObject *capsule, void *out) {
    eddy_dynamic_bound *bound = eddy_py_unwrap(&BOUND, capsule);
    *(eddy_dynamic_bound **)out = bound;
    return bound != NULL;
}

static PyObject *bound_new(PyObject *Py_UNUSED(module), PyObject *handle) {
    const eddy_dtype *dtype = eddy_py_unwrap(&EDDY_PY_DTYPE, handle);
    if (dtype == NULL)
        return NULL;
    eddy_error err;
    eddy_dynamic_bound *bound = NULL;
    eddy_status status = eddy_dynamic_bound_new(&bound, eddy_py_context, dtype, &err);
    return eddy_py_result(status, &BOUND, bound, &err);
}

static PyObject *bound_set(PyObject *Py_UNUSED(module), PyObject *arguments) {
    eddy_dynamic_bound *bound = NULL;
    PyObject *handle = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O", as_bound, &bound, &handle))
        return NULL;
    const eddy_scalar *value = eddy_py_unwrap(&EDDY_PY_SCALAR, handle);
    if (value == NULL)
        return NULL;
    eddy_error err;
    eddy_status status = eddy_dynamic_bound_set(bound, value, &err);
    return status == EDDY_OK ? Py_NewRef(Py_None) : eddy_py_raise(&err);
}

static PyObject *bound_get(PyObject *Py_UNUSED(module), PyObject *handle) {
    const eddy_dynamic_bound *bound = eddy_py_unwrap(&BOUND, handle);
    if (bound == NULL)
        return NULL;
    eddy_scalar *value = eddy_dynamic_bound_get(bound);
    return value != NULL ? eddy_py_wrap(&EDDY_PY_SCALAR, value) : Py_NewRef(Py_None);
}

// Every row passes while the bound has no value.
static PyObject *bound_compare(PyObject *Py_UNUSED(module), PyObject *arguments) {
    eddy_expr *operand = NULL;
    int comparison = 0;
    eddy_dynamic_bound *bound = NULL;
    if (!PyArg_ParseTuple(arguments, "O&iO&", eddy_py_as_expr, &operand, &comparison, as_bound,
                          &bound))
        return NULL;
    eddy_error err;
    eddy_expr *expr = NULL;
    eddy_status status =
        eddy_expr_compare_dynamic(&expr, operand, (eddy_comparison)comparison, bound, true, &err);
    return eddy_py_result(status, &EDDY_PY_EXPR, expr, &err);
}

PyMethodDef eddy_py_bound_functions[] = {
    {"bound_new", bound_new, METH_O, NULL},
    {"bound_set", bound_set, METH_VARARGS, NULL},
    {"bound_get", bound_get, METH_O, NULL},
    {"bound_compare", bound_compare, METH_VARARGS, NULL},
    {0},
};
