// Expressions, and the lazy arrays that they give.
#include "core.h"

// An owned expression for the handle of an array or of an expression, or NULL with an exception.
static eddy_expr *operand_of(PyObject *handle) {
    if (PyCapsule_IsValid(handle, EDDY_PY_EXPR.name))
        return eddy_expr_retain(eddy_py_unwrap(&EDDY_PY_EXPR, handle));
    const eddy_array *array = eddy_py_unwrap(&EDDY_PY_ARRAY, handle);
    eddy_error err;
    eddy_expr *operand = NULL;
    if (array != NULL && eddy_expr_array(&operand, array, &err) != EDDY_OK)
        eddy_py_raise(&err);
    return operand;
}

// An owned call, from a name and a tuple of handles, or NULL with an exception.
static eddy_expr *call_of(PyObject *arguments) {
    const char *name = NULL;
    PyObject *handles = NULL;
    if (!PyArg_ParseTuple(arguments, "sO!", &name, &PyTuple_Type, &handles))
        return NULL;
    size_t count = (size_t)PyTuple_Size(handles);
    eddy_expr **operands = PyMem_Calloc(count, sizeof *operands);
    if (operands == NULL) {
        PyErr_NoMemory();
        return NULL;
    }
    size_t made = 0;
    for (; made < count; made++) {
        operands[made] = operand_of(PyTuple_GetItem(handles, (Py_ssize_t)made));
        if (operands[made] == NULL)
            break;
    }
    eddy_error err;
    eddy_expr *expr = NULL;
    if (made == count && eddy_expr_call(&expr, name, operands, count, &err) != EDDY_OK)
        eddy_py_raise(&err);
    for (size_t i = 0; i < made; i++)
        eddy_expr_release(operands[i]);
    PyMem_Free(operands);
    return expr;
}

static PyObject *apply(const eddy_expr *expr, const eddy_array *table) {
    eddy_error err;
    eddy_array *array = NULL;
    eddy_status status = eddy_expr_apply(&array, expr, table, &err);
    return eddy_py_result(status, &EDDY_PY_ARRAY, array, &err);
}

static PyObject *expr_parse(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *text = NULL;
    if (!PyArg_ParseTuple(arguments, "s:sql", &text))
        return NULL;
    eddy_error err;
    eddy_expr *expr = NULL;
    eddy_status status = eddy_expr_parse(&expr, eddy_py_context, text, &err);
    return eddy_py_result(status, &EDDY_PY_EXPR, expr, &err);
}

static PyObject *expr_column(PyObject *Py_UNUSED(module), PyObject *text) {
    eddy_bytes name;
    if (!eddy_py_as_name(text, &name))
        return NULL;
    eddy_error err;
    eddy_expr *expr = NULL;
    eddy_status status = eddy_expr_column(&expr, eddy_py_context, name, &err);
    return eddy_py_result(status, &EDDY_PY_EXPR, expr, &err);
}

static PyObject *expr_array(PyObject *Py_UNUSED(module), PyObject *handle) {
    eddy_expr *expr = operand_of(handle);
    return expr == NULL ? NULL : eddy_py_wrap(&EDDY_PY_EXPR, expr);
}

static PyObject *expr_call(PyObject *Py_UNUSED(module), PyObject *arguments) {
    eddy_expr *expr = call_of(arguments);
    return expr == NULL ? NULL : eddy_py_wrap(&EDDY_PY_EXPR, expr);
}

static PyObject *expr_cast(PyObject *Py_UNUSED(module), PyObject *arguments) {
    eddy_expr *operand = NULL;
    const eddy_dtype *dtype = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&", eddy_py_as_expr, &operand, eddy_py_as_dtype, &dtype))
        return NULL;
    eddy_error err;
    eddy_expr *expr = NULL;
    eddy_status status = eddy_expr_cast(&expr, operand, dtype, &err);
    return eddy_py_result(status, &EDDY_PY_EXPR, expr, &err);
}

static PyObject *expr_apply(PyObject *Py_UNUSED(module), PyObject *arguments) {
    eddy_expr *expr = NULL;
    eddy_array *table = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&", eddy_py_as_expr, &expr, eddy_py_as_optional_array,
                          &table))
        return NULL;
    return apply(expr, table);
}

// Takes a tuple of names and expressions in pairs, and a table.
static PyObject *expr_select(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *pairs = NULL;
    eddy_array *table = NULL;
    if (!PyArg_ParseTuple(arguments, "O!O&", &PyTuple_Type, &pairs, eddy_py_as_array, &table))
        return NULL;
    size_t count = (size_t)PyTuple_Size(pairs);
    eddy_bytes *names = PyMem_Calloc(count, sizeof *names);
    eddy_expr **exprs = PyMem_Calloc(count, sizeof *exprs);
    bool is_read = names != NULL && exprs != NULL;
    if (!is_read)
        PyErr_NoMemory();
    for (size_t i = 0; i < count && is_read; i++)
        is_read = PyArg_ParseTuple(PyTuple_GetItem(pairs, (Py_ssize_t)i), "O&O&", eddy_py_as_name,
                                   &names[i], eddy_py_as_expr, &exprs[i]);
    PyObject *result = NULL;
    if (is_read) {
        eddy_error err;
        eddy_array *selected = NULL;
        eddy_status status;
        WITHOUT_GIL(status = eddy_expr_select(&selected, names, exprs, count, table, &err));
        result = eddy_py_result(status, &EDDY_PY_ARRAY, selected, &err);
    }
    PyMem_Free(exprs);
    PyMem_Free(names);
    return result;
}

// expr_call() and expr_apply() in one step, for the operators of arrays.
static PyObject *call(PyObject *Py_UNUSED(module), PyObject *arguments) {
    eddy_expr *expr = call_of(arguments);
    PyObject *array = expr != NULL ? apply(expr, NULL) : NULL;
    eddy_expr_release(expr);
    return array;
}

PyMethodDef eddy_py_expr_functions[] = {
    {"expr_parse", expr_parse, METH_VARARGS, NULL},
    {"expr_column", expr_column, METH_O, NULL},
    {"expr_array", expr_array, METH_O, NULL},
    {"expr_call", expr_call, METH_VARARGS, NULL},
    {"expr_cast", expr_cast, METH_VARARGS, NULL},
    {"expr_apply", expr_apply, METH_VARARGS, NULL},
    {"expr_select", expr_select, METH_VARARGS, NULL},
    {"call", call, METH_VARARGS, NULL},
    {0},
};
