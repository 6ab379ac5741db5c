// For encodings that store their values unchanged in child 0, and so need no cursor of their own.
#pragma once

#include "array/cursor.h"

static inline eddy_status eddy_wrapper_open(eddy_cursor **out, const eddy_array *array,
                                            eddy_binding *binding, eddy_error *err) {
    return eddy_cursor_open(out, array->children[0], binding, err);
}

static inline eddy_status eddy_wrapper_open_test(eddy_cursor **out, const eddy_array *array,
                                                 const eddy_predicate *predicate,
                                                 eddy_binding *binding, eddy_error *err) {
    return eddy_cursor_open_test(out, array->children[0], predicate, binding, err);
}
