// Views of memory that something else owns, and the loops over buffers that Python is slow at.
#include "core.h"

typedef struct memory {
    PyObject base;
    PyObject *owner;
    void *data;
    Py_ssize_t size;
} memory;

static PyTypeObject *memory_type;

static int lend_memory(PyObject *object, Py_buffer *view, int flags) {
    const memory *self = (memory *)object;
    return PyBuffer_FillInfo(view, object, self->data, self->size, true, flags);
}

static void free_memory(PyObject *object) {
    Py_XDECREF(((memory *)object)->owner);
    PyObject_Free(object);
    Py_DECREF((PyObject *)memory_type);
}

bool eddy_py_make_memory_type(void) {
    // A slot holds a function as an object pointer, which POSIX allows and ISO C does not.
    PyType_Slot slots[] = {
        {Py_bf_getbuffer, __extension__(void *) lend_memory},
        {Py_tp_dealloc, __extension__(void *) free_memory},
        {0},
    };
    PyType_Spec spec = {
        .name = "eddy._core.Memory",
        .basicsize = sizeof(memory),
        .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
        .slots = slots,
    };
    memory_type = (PyTypeObject *)PyType_FromSpec(&spec);
    return memory_type != NULL;
}

PyObject *eddy_py_view(PyObject *owner, const void *data, size_t size) {
    memory *self = (memory *)PyType_GenericAlloc(memory_type, 0);
    if (self == NULL)
        return NULL;
    self->owner = Py_NewRef(owner);
    self->data = (void *)(data != NULL ? data : "");
    self->size = (Py_ssize_t)size;
    PyObject *view = PyMemoryView_FromObject(&self->base);
    Py_DECREF(&self->base);
    return view;
}

// A bit for each byte, set where that is not zero.
static PyObject *pack_bits(PyObject *Py_UNUSED(module), PyObject *flags) {
    Py_buffer view;
    if (PyObject_GetBuffer(flags, &view, PyBUF_SIMPLE) < 0)
        return NULL;
    size_t count = (size_t)view.len;
    PyObject *packed = PyBytes_FromStringAndSize(NULL, (view.len + 7) / 8);
    if (packed != NULL) {
        const uint8_t *bytes = view.buf;
        uint8_t *bits = (uint8_t *)PyBytes_AsString(packed);
        for (size_t first = 0; first < count; first += 8) {
            unsigned group = 0;
            for (size_t i = 0; i < 8 && first + i < count; i++)
                group |= (unsigned)(bytes[first + i] != 0) << i;
            bits[first / 8] = (uint8_t)group;
        }
    }
    PyBuffer_Release(&view);
    return packed;
}

// A byte of 0 or 1 for each bit from a start up to a stop.
static PyObject *unpack_bits(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Py_buffer view;
    Py_ssize_t start = 0;
    Py_ssize_t stop = 0;
    if (!PyArg_ParseTuple(arguments, "y*nn", &view, &start, &stop))
        return NULL;
    PyObject *flags = start >= 0 && start <= stop && (start == stop || (stop - 1) / 8 < view.len)
                          ? PyByteArray_FromStringAndSize(NULL, stop - start)
                          : PyErr_Format(PyExc_IndexError, "the bits lie outside the buffer");
    if (flags != NULL) {
        const uint8_t *bits = view.buf;
        uint8_t *bytes = (uint8_t *)PyByteArray_AsString(flags);
        for (size_t bit = (size_t)start; bit < (size_t)stop; bit++)
            *bytes++ = (bits[bit / 8] >> (bit % 8)) & 1;
    }
    PyBuffer_Release(&view);
    return flags;
}

// The 64-bit integers of a range, given its start, step and length.
static PyObject *pack_range(PyObject *Py_UNUSED(module), PyObject *arguments) {
    unsigned long long start = 0;
    unsigned long long step = 0;
    Py_ssize_t count = 0;
    if (!PyArg_ParseTuple(arguments, "KKn", &start, &step, &count))
        return NULL;
    if (count > PY_SSIZE_T_MAX / (Py_ssize_t)sizeof(uint64_t))
        return PyErr_NoMemory();
    PyObject *packed = PyBytes_FromStringAndSize(NULL, count * (Py_ssize_t)sizeof(uint64_t));
    if (packed == NULL)
        return NULL;
    uint64_t *values = (uint64_t *)PyBytes_AsString(packed);
    for (size_t i = 0; i < (size_t)count; i++)
        values[i] = start + i * step;
    return packed;
}

PyMethodDef eddy_py_buffer_functions[] = {
    {"pack_bits", pack_bits, METH_O, NULL},
    {"unpack_bits", unpack_bits, METH_VARARGS, NULL},
    {"pack_range", pack_range, METH_VARARGS, NULL},
    {0},
};
