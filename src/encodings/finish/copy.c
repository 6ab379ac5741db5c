#include "encodings/finish/copy.h"

#include "encodings/plain.h"
#include "kernels/spans.h"

enum {
    SAMPLED_LISTS = 128,
    SHORT_LIST_BYTES = 32,
    LONG_SPAN_BYTES = 4 << 10
};

bool eddy_is_plain_numbers(const eddy_array *array, eddy_lane lane) {
    return array != NULL && array->encoding == &eddy_encoding_primitive &&
           array->dtype->lane == lane && array->validity == NULL &&
           !eddy_buffer_is_partial(array->buffers[0]);
}

void eddy_copy_numbers(eddy_builder *out, const eddy_array *source, uint64_t start, uint64_t count,
                       eddy_reader *reader) {
    unsigned log2 = eddy_lane_log2(out->lane);
    memcpy(out->values.data + (out->count << log2), source->buffers[0].data + (start << log2),
           count << log2);
    if (out->has_nulls)
        eddy_bits_fill((uint64_t *)out->valid.data, out->count, out->count + count, true);
    out->count += count;
    reader->counters.of[EDDY_COUNTER_VALUES_DECODED] += count;
}

static bool is_blank(const eddy_vector *lists, size_t row) {
    return ((const eddy_span *)lists->data)[row].size == 0 || !eddy_bit_or_all(lists->valid, row);
}

// A plan copies lists that lie end to end at once, and packs short ones faster than calls would.
static bool suit_a_plan(const eddy_builder *spans, eddy_lane lane) {
    if (spans->count < SAMPLED_LISTS)
        return false;
    const eddy_span *first = (const eddy_span *)spans->values.data;
    const eddy_span *last = first + SAMPLED_LISTS - 1;
    eddy_span_survey survey =
        eddy_span_kernels_for(spans->context->isa)->survey(first, SAMPLED_LISTS);
    return survey.are_ordered &&
           (survey.total == last->offset + last->size - first->offset ||
            survey.total * eddy_lane_size(lane) <= (uint64_t)SAMPLED_LISTS * SHORT_LIST_BYTES);
}

bool eddy_elements_are_best_copied(uint64_t *total, const eddy_builder *spans, uint32_t blank_size,
                                   eddy_lane lane) {
    // With at most 2^30 rows, the total cannot pass the limit on an array's length.
    if (spans->heap_count == 0 || spans->count == 0 || spans->count > EDDY_MAX_ROWS >> 32)
        return false;
    for (size_t i = 0; i < spans->heap_count; i++) {
        if (!eddy_is_plain_numbers(spans->heap[i].array, lane))
            return false;
    }
    if (suit_a_plan(spans, lane))
        return false;
    const eddy_vector lists = eddy_builder_vector(spans);
    uint64_t sum = 0;
    for (size_t i = 0; i < lists.count; i++)
        sum += is_blank(&lists, i) ? blank_size : ((const eddy_span *)lists.data)[i].size;
    *total = sum;
    // Long spans may be whole blocks of lists, whose elements a plan can share.
    return sum / spans->count < LONG_SPAN_BYTES / eddy_lane_size(lane);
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
