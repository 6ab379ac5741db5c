// The kinds of array that exist only over files.
#include "array/cursor.h"
#include "file/scan/fetch.h"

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

static size_t segment_count(const eddy_array *array) {
    return array->state_size / (sizeof(eddy_segment_state) + sizeof(uint64_t));
}

static const uint64_t *segment_starts(const eddy_array *array) {
    return (const uint64_t *)((const eddy_segment_state *)array->state + segment_count(array));
}

static eddy_status get_segment(eddy_array **out, const eddy_array *array, size_t index,
                               eddy_error *err) {
    const uint64_t *starts = segment_starts(array);
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_segment,
        .dtype = array->dtype,
        .length = starts[index + 1] - starts[index],
        .state = (const eddy_segment_state *)array->state + index,
        .state_size = sizeof(eddy_segment_state),
    };
    return eddy_array_make(out, array->context, &parts, err);
}

eddy_chunks eddy_layout_chunks(const eddy_array *array) {
    if (array->encoding == &eddy_encoding_chunked)
        return eddy_chunked_chunks(array);
    if (array->encoding != &eddy_encoding_segments)
        return (eddy_chunks){0};
    return (eddy_chunks){segment_count(array), segment_starts(array), get_segment};
}

static eddy_status segments_open_test(eddy_cursor **out, const eddy_array *array,
                                      const eddy_predicate *predicate, eddy_binding *binding,
                                      eddy_error *err) {
    return eddy_chunks_open(out, array, eddy_layout_chunks(array), predicate, binding, err);
}

static eddy_status segments_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                                 eddy_error *err) {
    return segments_open_test(out, array, NULL, binding, err);
}

const eddy_encoding eddy_encoding_segments = {
    .struct_size = sizeof(eddy_encoding),
    .id = "eddy.segments",
    .nulls = EDDY_NULLS_CUSTOM,
    .open = segments_open,
    .open_test = segments_open_test,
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
