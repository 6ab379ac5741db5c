#include "file/scan/row_width.h"

#include "encodings/chunked.h"
#include "encodings/dict.h"
#include "file/layout.h"

enum {
    GUESSED_STRING_BYTES = 16,
    GUESSED_LIST_SIZE = 4,
    MAX_WIDTH = 1 << 30,
    MAX_VISITS = 256 // Bounds the time and the stack that a wide or deep column takes.
};

static uint64_t width_of_dtype(const eddy_dtype *dtype, unsigned *visits) {
    dtype = dtype->storage;
    uint64_t width = eddy_lane_size(dtype->lane);
    if (dtype->lane == EDDY_LANE_VIEW)
        return width + GUESSED_STRING_BYTES;
    if (dtype->lane != EDDY_LANE_SPAN || ++*visits > MAX_VISITS)
        return width;
    uint64_t elements =
        dtype->kind == EDDY_KIND_FIXED_SIZE_LIST ? dtype->list_size : GUESSED_LIST_SIZE;
    if (dtype->element != NULL)
        width += elements * width_of_dtype(dtype->element, visits);
    for (size_t i = 0; i < dtype->field_count; i++)
        width += width_of_dtype(dtype->fields[i].dtype, visits);
    return EDDY_MIN(width, MAX_WIDTH);
}

static uint64_t segment_width(const eddy_segment_state *segment, uint64_t row_count) {
    eddy_segment_place place;
    if (eddy_container_locate(&place, segment->container, segment->index, NULL) != EDDY_OK)
        return 0;
    return place.size / row_count;
}

// The stored bytes for each row, where the column's middle row lies.
static uint64_t stored_width(const eddy_array *array, unsigned *visits) {
    if (array->length == 0 || ++*visits > MAX_VISITS)
        return 0;
    if (array->encoding == &eddy_encoding_segment)
        return segment_width(array->state, array->length);
    eddy_chunks chunks = eddy_layout_chunks(array);
    if (chunks.count > 0) {
        size_t index = eddy_chunks_find(&chunks, array->length / 2);
        if (array->encoding != &eddy_encoding_segments)
            return stored_width(array->children[index], visits);
        const eddy_segment_state *segments = array->state;
        return segment_width(&segments[index], chunks.starts[index + 1] - chunks.starts[index]);
    }
    if (array->encoding == &eddy_encoding_dict)
        return stored_width(array->children[1], visits);
    uint64_t width = 0;
    for (size_t i = 0; i < array->child_count; i++) {
        const eddy_array *child = array->children[i];
        uint64_t rows_for_each = EDDY_MIN(child->length / array->length, MAX_WIDTH);
        width += EDDY_MAX(rows_for_each, 1) * stored_width(child, visits);
        width = EDDY_MIN(width, MAX_WIDTH);
    }
    return width;
}

uint64_t eddy_guess_stored_width(const eddy_array *array) {
    unsigned visits = 0;
    return stored_width(array, &visits);
}

// The dictionary array that the column's middle row lies in, or NULL.
static const eddy_array *middle_dictionary(const eddy_array *array) {
    while (array->length > 0 && array->encoding != &eddy_encoding_dict) {
        if (array->encoding == &eddy_encoding_zoned) {
            array = array->children[0];
        } else if (array->encoding == &eddy_encoding_chunked) {
            eddy_chunks chunks = eddy_layout_chunks(array);
            array = array->children[eddy_chunks_find(&chunks, array->length / 2)];
        } else {
            return NULL;
        }
    }
    return array->length > 0 ? array : NULL;
}

// Views share the bytes of their dictionary, which count for much only if it serves few rows.
static uint64_t width_of_views(const eddy_array *dictionary) {
    const eddy_array *values = dictionary->children[1];
    uint64_t size = eddy_size_of_items(values->length, eddy_guess_stored_width(values));
    return sizeof(eddy_view) + EDDY_MIN(size / dictionary->length, MAX_WIDTH);
}

uint64_t eddy_guess_row_width(const eddy_array *array, eddy_strings strings) {
    bool gives_views = array->dtype->lane == EDDY_LANE_VIEW && strings == EDDY_STRINGS_VIEW;
    const eddy_array *dictionary = gives_views ? middle_dictionary(array) : NULL;
    if (dictionary != NULL)
        return width_of_views(dictionary);
    unsigned visits = 0;
    uint64_t width = width_of_dtype(array->dtype, &visits);
    if (array->dtype->lane < EDDY_LANE_VIEW)
        return width;
    uint64_t stored = eddy_guess_stored_width(array);
    // Nested values pass through spans and plans on their way, which take room in the cache too.
    return EDDY_MAX(width, stored) * (array->dtype->lane == EDDY_LANE_SPAN ? 2 : 1);
}
