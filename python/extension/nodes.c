// Arrow's structs as trees of tuples, and back, so that Python can read and build arrays without
// pyarrow. _node.Node names the items. No buffer is copied in either direction.
#include "interpreter.h"

#define MAX_BUFFERS 3

static bool starts_with(const char *format, const char *prefix) {
    return strncmp(format, prefix, strlen(prefix)) == 0;
}

// The bytes of a row in the buffer that follows the validity.
static size_t row_size(const char *format) {
    if (format[0] == 'd')
        return strstr(format, ",256") != NULL ? 32 : 16;
    if (format[0] == 'w')
        return strtoul(format + strlen("w:"), NULL, 10);
    if (starts_with(format, "tin"))
        return 16;
    if (format[0] == 't') {
        bool is_narrow =
            starts_with(format, "tdD") || starts_with(format, "tts") || starts_with(format, "ttm");
        return is_narrow ? 4 : 8;
    }
    if (format[0] == '+')
        return strchr(format, 'L') != NULL ? 8 : 4;
    if (strchr("cC", format[0]) != NULL)
        return 1;
    if (strchr("sSe", format[0]) != NULL)
        return 2;
    return strchr("iIfuz", format[0]) != NULL ? 4 : 8;
}

// How much of a buffer the rows reach. The buffers before it must be large enough. Views of strings
// and dictionaries never come here.
static size_t buffer_size(const char *format, const struct ArrowArray *array, int64_t index) {
    size_t rows = (size_t)(array->offset + array->length);
    if (starts_with(format, "+u"))
        return rows;
    if (index == 0 || format[0] == 'b')
        return (rows + 7) / 8;
    size_t size = row_size(format);
    bool is_string = strchr("uUzZ", format[0]) != NULL;
    if (is_string && index == 2) {
        const uint8_t *offsets = array->buffers[1];
        uint64_t last = 0;
        if (offsets != NULL)
            memcpy(&last, offsets + rows * size, size);
        return last;
    }
    bool has_last_offset = is_string || (format[0] == '+' && format[1] != 'v');
    return (rows + has_last_offset) * size;
}

// Metadata is a count, and then that many pairs of strings, each after its size.
static PyObject *metadata_of(const struct ArrowSchema *schema) {
    const char *end = schema->metadata;
    if (end == NULL)
        return Py_NewRef(Py_None);
    int32_t count = 0;
    memcpy(&count, end, sizeof count);
    end += sizeof count;
    for (int64_t i = 0; i < 2 * (int64_t)count; i++) {
        int32_t size = 0;
        memcpy(&size, end, sizeof size);
        end += sizeof size + (size_t)size;
    }
    return PyBytes_FromStringAndSize(schema->metadata, end - schema->metadata);
}

// Takes over `item`. On failure, drops the tuple and returns NULL.
static PyObject *set_item(PyObject *tuple, int64_t index, PyObject *item) {
    if (item == NULL || PyTuple_SetItem(tuple, index, item) < 0)
        Py_CLEAR(tuple);
    return tuple;
}

static PyObject *buffers_of(const char *format, const struct ArrowArray *array, PyObject *owner) {
    int64_t count = array != NULL ? array->n_buffers : 0;
    PyObject *buffers = PyTuple_New(count);
    for (int64_t i = 0; buffers != NULL && i < count; i++) {
        const void *data = array->buffers[i];
        size_t size = data != NULL ? buffer_size(format, array, i) : 0;
        buffers = set_item(buffers, i, eddy_py_view(owner, data, size));
    }
    return buffers;
}

// Without an array, the node has no rows or buffers. Dtypes bound the depth.
static PyObject *node_of(const struct ArrowSchema *schema, const struct ArrowArray *array,
                         PyObject *owner) {
    PyObject *children = PyTuple_New(schema->n_children);
    for (int64_t i = 0; children != NULL && i < schema->n_children; i++) {
        const struct ArrowArray *child = array != NULL ? array->children[i] : NULL;
        children = set_item(children, i, node_of(schema->children[i], child, owner));
    }
    if (children == NULL)
        return NULL;
    return Py_BuildValue("(sNsNLLLN)", schema->format, children,
                         schema->name != NULL ? schema->name : "", metadata_of(schema),
                         (long long)schema->flags, array != NULL ? (long long)array->length : 0LL,
                         array != NULL ? (long long)array->offset : 0LL,
                         buffers_of(schema->format, array, owner));
}

// Takes the capsules of a schema and of an array, or None for that, which Eddy has exported.
static PyObject *arrow_node(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *schema_capsule = NULL;
    PyObject *array_capsule = NULL;
    if (!PyArg_ParseTuple(arguments, "OO", &schema_capsule, &array_capsule))
        return NULL;
    const struct ArrowSchema *schema = eddy_py_unwrap(&EDDY_PY_ARROW_SCHEMA, schema_capsule);
    if (schema == NULL)
        return NULL;
    if (array_capsule == Py_None)
        return node_of(schema, NULL, NULL);
    const struct ArrowArray *array = eddy_py_unwrap(&EDDY_PY_ARROW_ARRAY, array_capsule);
    return array == NULL ? NULL : node_of(schema, array, array_capsule);
}

// The items of a node, all borrowed.
typedef struct node {
    const char *format;
    PyObject *children;
    const char *name;
    const char *metadata;
    long long flags;
    long long length;
    long long offset;
    PyObject *buffers;
} node;

static bool parse_node(node *out, PyObject *tuple) {
    Py_ssize_t metadata_size = 0;
    return PyArg_ParseTuple(tuple, "sO!sz#LLLO!", &out->format, &PyTuple_Type, &out->children,
                            &out->name, &out->metadata, &metadata_size, &out->flags, &out->length,
                            &out->offset, &PyTuple_Type, &out->buffers);
}

// A schema is only lent to the library, so this runs with the GIL.
static void release_schema(struct ArrowSchema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++) {
        if (schema->children[i]->release != NULL)
            release_schema(schema->children[i]);
    }
    Py_DECREF((PyObject *)schema->private_data);
    free(schema->children);
    schema->release = NULL;
}

// On failure too, the caller releases whatever was made.
static bool fill_schema(struct ArrowSchema *out, PyObject *tuple) {
    node from;
    if (!parse_node(&from, tuple))
        return false;
    size_t count = (size_t)PyTuple_Size(from.children);
    struct ArrowSchema **children = calloc(count + 1, sizeof *children + sizeof **children);
    if (children == NULL) {
        PyErr_NoMemory();
        return false;
    }
    *out = (struct ArrowSchema){
        .format = from.format,
        .name = from.name,
        .metadata = from.metadata,
        .flags = from.flags,
        .children = children,
        .release = release_schema,
        .private_data = Py_NewRef(tuple),
    };
    for (size_t i = 0; i < count; i++) {
        children[out->n_children++] = (struct ArrowSchema *)(children + count) + i;
        if (!fill_schema(children[i], PyTuple_GetItem(from.children, (Py_ssize_t)i)))
            return false;
    }
    return true;
}

typedef struct borrowed {
    Py_buffer views[MAX_BUFFERS];
    const void *buffers[MAX_BUFFERS];
    struct ArrowArray *children[]; // The children themselves follow.
} borrowed;

// May come on any thread, with or without the GIL.
static void release_array(struct ArrowArray *array) {
    borrowed *held = array->private_data;
    for (int64_t i = 0; i < array->n_children; i++) {
        if (array->children[i]->release != NULL)
            array->children[i]->release(array->children[i]);
    }
    if (Py_IsInitialized()) {
        PyGILState_STATE gil = eddy_py_take_gil();
        for (int64_t i = 0; i < array->n_buffers; i++)
            PyBuffer_Release(&held->views[i]);
        PyGILState_Release(gil);
    }
    free(held);
    array->release = NULL;
}

static bool borrow_buffers(struct ArrowArray *out, const node *from) {
    borrowed *held = out->private_data;
    Py_ssize_t count = PyTuple_Size(from->buffers);
    bool fits = count <= MAX_BUFFERS && from->length >= 0 && from->offset >= 0;
    for (Py_ssize_t i = 0; fits && i < count; i++) {
        Py_buffer *view = &held->views[i];
        if (PyObject_GetBuffer(PyTuple_GetItem(from->buffers, i), view, PyBUF_SIMPLE) < 0)
            return false;
        out->n_buffers++;
        // An empty buffer stands for a missing one, which the library refuses if it is needed.
        held->buffers[i] = view->len > 0 ? view->buf : NULL;
        fits = view->len == 0 || (size_t)view->len >= buffer_size(from->format, out, i);
    }
    if (!fits)
        PyErr_Format(PyExc_ValueError, "the buffers do not fit %lld rows", from->length);
    return fits;
}

// On failure too, the caller releases whatever was made.
static bool fill_array(struct ArrowArray *out, PyObject *tuple) {
    node from;
    if (!parse_node(&from, tuple))
        return false;
    size_t count = (size_t)PyTuple_Size(from.children);
    borrowed *held =
        calloc(1, sizeof *held + count * (sizeof *held->children + sizeof **held->children));
    if (held == NULL) {
        PyErr_NoMemory();
        return false;
    }
    *out = (struct ArrowArray){
        .length = from.length,
        .null_count = -1,
        .offset = from.offset,
        .buffers = held->buffers,
        .children = held->children,
        .release = release_array,
        .private_data = held,
    };
    for (size_t i = 0; i < count; i++) {
        held->children[out->n_children++] = (struct ArrowArray *)(held->children + count) + i;
        if (!fill_array(held->children[i], PyTuple_GetItem(from.children, (Py_ssize_t)i)))
            return false;
    }
    return borrow_buffers(out, &from);
}

static PyObject *node_schema(PyObject *Py_UNUSED(module), PyObject *tuple) {
    void *schema = NULL;
    PyObject *capsule =
        eddy_py_new_arrow(&schema, &EDDY_PY_ARROW_SCHEMA, sizeof(struct ArrowSchema));
    if (capsule != NULL && !fill_schema(schema, tuple))
        Py_CLEAR(capsule);
    return capsule;
}

static PyObject *node_array(PyObject *Py_UNUSED(module), PyObject *tuple) {
    void *array = NULL;
    PyObject *capsule = eddy_py_new_arrow(&array, &EDDY_PY_ARROW_ARRAY, sizeof(struct ArrowArray));
    if (capsule != NULL && !fill_array(array, tuple))
        Py_CLEAR(capsule);
    return capsule;
}

PyMethodDef eddy_py_node_functions[] = {
    {"arrow_node", arrow_node, METH_VARARGS, NULL},
    {"node_schema", node_schema, METH_O, NULL},
    {"node_array", node_array, METH_O, NULL},
    {0},
};
