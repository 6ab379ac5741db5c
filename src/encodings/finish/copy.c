#include "encodings/finish/copy.h"

#include "encodings/plain.h"

static bool is_plain_numbers(const eddy_array *array, eddy_lane lane) {
    return array != NULL && array->encoding == &eddy_encoding_primitive &&
           array->dtype->lane == lane && array->validity == NULL &&
           !eddy_buffer_is_partial(array->buffers[0]);
}

static bool is_blank(const eddy_vector *lists, size_t row) {
    return ((const eddy_span *)lists->data)[row].size == 0 || !eddy_bit_or_all(lists->valid, row);
}

bool eddy_elements_can_be_copied(uint64_t *total, const eddy_builder *spans, uint32_t blank_size,
                                 eddy_lane lane) {
    // With at most 2^30 rows, the total cannot pass the limit on an array's length.
    if (spans->heap_count == 0 || spans->count > EDDY_MAX_ROWS >> 32)
        return false;
    for (size_t i = 0; i < spans->heap_count; i++) {
        if (!is_plain_numbers(spans->heap[i].array, lane))
            return false;
    }
    const eddy_vector lists = eddy_builder_vector(spans);
    uint64_t sum = 0;
    for (size_t i = 0; i < lists.count; i++)
        sum += is_blank(&lists, i) ? blank_size : ((const eddy_span *)lists.data)[i].size;
    *total = sum;
    return true;
}

eddy_status eddy_copy_elements(eddy_builder *out, const eddy_builder *spans, uint32_t blank_size,
                               uint64_t total, eddy_lane lane, eddy_reader *reader,
                               eddy_error *err) {
    EDDY_TRY(eddy_builder_init(out, reader->context, lane, total, err));
    const eddy_vector lists = eddy_builder_vector(spans);
    const eddy_span *span = lists.data;
    unsigned log2 = eddy_lane_log2(lane);
    uint8_t *next = out->values.data;
    for (size_t i = 0; i < lists.count;) {
        if (is_blank(&lists, i)) {
            memset(next, 0, (size_t)blank_size << log2);
            next += (size_t)blank_size << log2;
            i++;
            continue;
        }
        // Lists that lie end to end are one copy.
        eddy_span first = span[i];
        uint64_t count = 0;
        do {
            count += span[i++].size;
        } while (i < lists.count && span[i].offset == first.offset + count &&
                 span[i].source == first.source && !is_blank(&lists, i));
        const uint8_t *elements = lists.heap[first.source].array->buffers[0].data;
        memcpy(next, elements + (first.offset << log2), count << log2);
        next += count << log2;
        reader->counters.of[EDDY_COUNTER_VALUES_DECODED] += count;
    }
    out->count = total;
    return EDDY_OK;
}
