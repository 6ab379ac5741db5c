// Printing an array's tree of encodings.
#include <inttypes.h>

#include "array/function.h"

// Shared nodes are printed at each use, so a small graph can have a huge tree.
enum {
    MAX_DEPTH = 48,
    MAX_LINES = 4000
};

const char *eddy_array_encoding(const eddy_array *array) {
    const eddy_function *function = eddy_array_function(array);
    return function != NULL ? function->id : array->encoding->id;
}

static void print_line(eddy_printer *printer, const eddy_array *array) {
    eddy_print(printer, "%s %s, %" PRIu64 " %s", eddy_array_encoding(array),
               eddy_dtype_describe(array->dtype).text, array->length,
               array->length == 1 ? "row" : "rows");
    size_t bytes = 0;
    for (size_t i = 0; i < array->buffer_count; i++)
        bytes += array->buffers[i].size;
    if (array->buffer_count > 0)
        eddy_print(printer, ", %zu bytes", bytes);
    if (array->encoding->describe != NULL)
        array->encoding->describe(printer, array);
    eddy_print(printer, "\n");
}

static void print_node(eddy_printer *printer, size_t *lines, const eddy_array *array,
                       const char *label, int depth) {
    if (++*lines > MAX_LINES + 1)
        return;
    eddy_print(printer, "%*s", 2 * depth, "");
    if (*lines > MAX_LINES || depth == MAX_DEPTH) {
        eddy_print(printer, "...\n");
        return;
    }
    if (label != NULL)
        eddy_print(printer, "%s: ", label);
    print_line(printer, array);

    const eddy_dtype *dtype = array->dtype->storage;
    bool has_fields = dtype->kind == EDDY_KIND_STRUCT && array->encoding->mask_rule;
    for (size_t i = 0; i < array->child_count; i++) {
        const char *name = has_fields ? (const char *)dtype->fields[i].name.data : NULL;
        print_node(printer, lines, array->children[i], name, depth + 1);
    }
    if (array->validity != NULL)
        print_node(printer, lines, array->validity, "validity", depth + 1);
}

size_t eddy_array_format_tree(char *out, size_t capacity, const eddy_array *array) {
    eddy_printer printer = eddy_printer_into(out, capacity);
    size_t lines = 0;
    print_node(&printer, &lines, array, NULL, 0);
    return printer.length;
}
