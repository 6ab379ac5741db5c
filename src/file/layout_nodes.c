// The two kinds of array that exist only over files.
#include "array/cursor.h"
#include "file/fetch.h"

static eddy_status segment_open_test(eddy_cursor **out, const eddy_array *array,
                                     const eddy_predicate *predicate, eddy_binding *binding,
                                     eddy_error *err) {
    eddy_array *parsed = NULL;
    eddy_status status = eddy_fetch_array(&parsed, binding->reader->fetcher, array, err);
    if (status != EDDY_OK) {
        eddy_error_context(err, "segment %u", ((const eddy_segment_state *)array->state)->index);
        return status;
    }
    EDDY_TRY(eddy_array_tie(&binding->arena, parsed, err));
    return eddy_cursor_open_test(out, parsed, predicate, binding, err);
}

static eddy_status segment_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                                eddy_error *err) {
    return segment_open_test(out, array, NULL, binding, err);
}

const eddy_encoding eddy_encoding_segment = {
    .struct_size = sizeof(eddy_encoding),
    .id = "eddy.segment",
    .nulls = EDDY_NULLS_CUSTOM,
    .open = segment_open,
    .open_test = segment_open_test,
};

static eddy_status zoned_open_test(eddy_cursor **out, const eddy_array *array,
                                   const eddy_predicate *predicate, eddy_binding *binding,
                                   eddy_error *err) {
    return eddy_cursor_open_test(out, array->children[0], predicate, binding, err);
}

static eddy_status zoned_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                              eddy_error *err) {
    return zoned_open_test(out, array, NULL, binding, err);
}

static eddy_validity_kind zoned_validity_kind(const eddy_array *array) {
    return array->children[0]->validity_kind;
}

// Its nulls are not declared to be its child's, or a validity would be found below the statistics
// that can prune it.
const eddy_encoding eddy_encoding_zoned = {
    .struct_size = sizeof(eddy_encoding),
    .id = "eddy.zoned",
    .nulls = EDDY_NULLS_CUSTOM,
    .open = zoned_open,
    .open_test = zoned_open_test,
    .validity_kind = zoned_validity_kind,
};
