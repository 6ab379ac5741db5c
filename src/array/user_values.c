#include "array/user_values.h"

#include "array/predicate.h"
#include "base/utf8.h"
#include "kernels/text.h"

static void spread_bits(bool *out, const uint8_t *bits, size_t count) {
    for (size_t i = 0; i < count; i += 8) {
        // Byte `n` keeps bit `n` of its copy, and the sum carries any bit up to the top one.
        uint64_t own = bits[i / 8] * UINT64_C(0x0101010101010101) & 0x8040201008040201;
        uint64_t flags = (own + 0x7f7f7f7f7f7f7f7f) >> 7 & 0x0101010101010101;
        memcpy(out + i, &flags, sizeof flags);
    }
}

const void *eddy_user_values(const eddy_vector *vector, eddy_lane lane, void *storage,
                             eddy_isa isa) {
    if (lane == EDDY_LANE_BIT) {
        spread_bits(storage, vector->data, vector->count);
        return storage;
    }
    if (lane == EDDY_LANE_VIEW) {
        const eddy_vector *values = eddy_vector_values(vector);
        const eddy_view *views = values->data;
        eddy_bytes *strings = storage;
        for (size_t i = 0; i < vector->count; i++)
            strings[i] = eddy_view_bytes(&views[eddy_vector_slot(vector, i)], values->heap);
        return storage;
    }
    if (vector->form == EDDY_FORM_FLAT && vector->lane == lane)
        return vector->data;
    eddy_vector_write(storage, lane, vector, isa);
    return storage;
}

eddy_status eddy_user_strings(eddy_vector *out, eddy_view *views, eddy_heap_entry *heap,
                              eddy_context *context, const eddy_bytes *strings,
                              const uint64_t *rows, size_t count, eddy_error *err) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        if (eddy_bit_or_all(rows, i) && strings[i].size > EDDY_INLINE_SIZE)
            total += EDDY_MIN(strings[i].size, UINT32_MAX);
    }
    if (total > INT32_MAX)
        return eddy_fail(err, EDDY_ELIMIT, "a block of strings must be smaller than 2 GiB");
    eddy_buffer_release(&heap->bytes);
    if (total > 0)
        EDDY_TRY(eddy_buffer_new(&heap->bytes, context, total, err));
    uint32_t offset = 0;
    for (size_t i = 0; i < count; i++) {
        eddy_bytes string = eddy_bit_or_all(rows, i) ? strings[i] : (eddy_bytes){0};
        views[i] = eddy_view_of(string, 0, offset);
        if (total > 0 && string.size > EDDY_INLINE_SIZE) {
            eddy_copy(heap->bytes.data + offset, string.data, string.size);
            offset += (uint32_t)string.size;
        }
    }
    *out = eddy_vector_flat(EDDY_LANE_VIEW, views, count);
    out->heap = heap;
    out->heap_count = total > 0;
    return EDDY_OK;
}

static bool is_utf8(const eddy_view *view, const eddy_heap_entry *heap, bool is_heap_ascii,
                    eddy_isa isa) {
    eddy_bytes text = eddy_view_bytes(view, heap);
    if (text.size > EDDY_INLINE_SIZE)
        return is_heap_ascii || eddy_text_kernels_for(isa)->is_utf8(text.data, text.size);
    uint64_t joined = eddy_load_u64(text.data) | eddy_load_u32(text.data + sizeof joined);
    return (joined & 0x8080808080808080) == 0 || eddy_utf8_is_valid(text);
}

static void find_bad_text(eddy_block_bits *bad, const eddy_vector *vector, eddy_isa isa) {
    bool is_heap_ascii = true;
    for (size_t i = 0; i < vector->heap_count; i++) {
        eddy_buffer bytes = vector->heap[i].bytes;
        is_heap_ascii &= eddy_text_kernels_for(isa)->is_ascii(bytes.data, bytes.size);
    }
    const eddy_view *views = vector->data;
    for (size_t i = 0; i < vector->count; i++) {
        if (!is_utf8(&views[i], vector->heap, is_heap_ascii, isa))
            eddy_bit_put(bad->words, i, true);
    }
}

static void find_bad_decimals(eddy_block_bits *bad, const eddy_vector *vector, int precision,
                              eddy_isa isa) {
    eddy_i256 greatest;
    eddy_i256_subtract(&greatest, eddy_i256_power_of_ten(precision), eddy_i256_of(1));
    eddy_predicate outside = {.kind = EDDY_PREDICATE_INTEGER_RANGE,
                              .is_negated = true,
                              .integers = {eddy_i256_negate(greatest), greatest}};
    eddy_predicate_test(bad, &outside, vector, NULL, isa);
}

const char *eddy_user_values_check(eddy_block_bits *bad, const eddy_vector *vector,
                                   const eddy_dtype *dtype, const uint64_t *rows, eddy_isa isa) {
    const eddy_dtype *storage = dtype->storage;
    if (storage->kind != EDDY_KIND_UTF8 && storage->kind != EDDY_KIND_DECIMAL)
        return NULL;
    *bad = EDDY_NO_BITS;
    if (storage->kind == EDDY_KIND_UTF8)
        find_bad_text(bad, vector, isa);
    else
        find_bad_decimals(bad, vector, storage->precision, isa);
    if (!eddy_bits_any(eddy_block_and(bad->words, bad->words, rows), vector->count))
        return NULL;
    return storage->kind == EDDY_KIND_UTF8 ? "a value is not UTF-8"
                                           : "a value has more digits than its type allows";
}
