#include "compress/string_dictionary.h"

#include "compress/string_hash.h"

enum {
    FIRST_SLOT_BITS = 9,
    SLOTS_PER_ENTRY = 4, // At least: a collision costs a mispredicted branch.
    FIRST_HEAP_SIZE = 2048
};

void eddy_string_dictionary_release(eddy_string_dictionary *dictionary) {
    eddy_buffer_release(&dictionary->views);
    eddy_buffer_release(&dictionary->heap.bytes);
    eddy_buffer_release(&dictionary->slots);
    *dictionary = (eddy_string_dictionary){.context = dictionary->context,
                                           .limit = dictionary->limit,
                                           .byte_limit = dictionary->byte_limit};
}

static eddy_status grow(eddy_buffer *buffer, eddy_context *context, size_t used, size_t size,
                        eddy_error *err) {
    eddy_buffer grown;
    EDDY_TRY(eddy_buffer_new(&grown, context, size, err));
    eddy_copy(grown.data, buffer->data, used);
    eddy_buffer_release(buffer);
    *buffer = grown;
    return EDDY_OK;
}

// Gives an entry the first free slot from its own on.
static void place(eddy_string_dictionary *dictionary, size_t code) {
    uint16_t *slots = (uint16_t *)dictionary->slots.data;
    const eddy_view *view = (const eddy_view *)dictionary->views.data + code;
    size_t slot = eddy_hash_view(view, &dictionary->heap) >> (64 - dictionary->slot_bits);
    while (slots[slot] != 0)
        slot = (slot + 1) & eddy_low_bits(dictionary->slot_bits);
    slots[slot] = (uint16_t)(code + 1);
}

static void place_all(eddy_string_dictionary *dictionary) {
    memset(dictionary->slots.data, 0, dictionary->slots.size);
    for (size_t code = 0; code < dictionary->count; code++)
        place(dictionary, code);
}

static eddy_status grow_table(eddy_string_dictionary *dictionary, eddy_error *err) {
    unsigned bits = dictionary->slot_bits == 0 ? FIRST_SLOT_BITS : dictionary->slot_bits + 3;
    size_t slot_count = (size_t)1 << bits;
    EDDY_TRY(grow(&dictionary->views, dictionary->context, dictionary->count * sizeof(eddy_view),
                  slot_count / SLOTS_PER_ENTRY * sizeof(eddy_view), err));
    EDDY_TRY(grow(&dictionary->slots, dictionary->context, 0, slot_count * sizeof(uint16_t), err));
    dictionary->slot_bits = bits;
    place_all(dictionary);
    return EDDY_OK;
}

// `slot` is the free one at which the search for the value ended.
static eddy_status add(eddy_string_dictionary *dictionary, size_t slot, const eddy_view *view,
                       const eddy_heap_entry *heap, eddy_error *err) {
    bool is_full = dictionary->count * SLOTS_PER_ENTRY == (size_t)1 << dictionary->slot_bits;
    if (is_full)
        EDDY_TRY(grow_table(dictionary, err));
    eddy_view entry = *view;
    if (view->size > EDDY_INLINE_SIZE) {
        eddy_buffer *bytes = &dictionary->heap.bytes;
        size_t used = dictionary->heap_used;
        if (used + view->size > bytes->size) {
            size_t size = EDDY_MAX(2 * (used + view->size), FIRST_HEAP_SIZE);
            EDDY_TRY(grow(bytes, dictionary->context, used, EDDY_MIN(size, INT32_MAX), err));
        }
        memcpy(bytes->data + used, eddy_view_bytes(view, heap).data, view->size);
        entry.source = 0;
        entry.offset = (uint32_t)used;
        dictionary->heap_used += view->size;
    }
    size_t code = dictionary->count++;
    dictionary->byte_count += view->size;
    ((eddy_view *)dictionary->views.data)[code] = entry;
    if (is_full)
        place(dictionary, code);
    else
        ((uint16_t *)dictionary->slots.data)[slot] = (uint16_t)(code + 1);
    return EDDY_OK;
}

// Codes the rows from `row` on, and returns the first whose value is new, with a slot for it.
static inline size_t code_known(size_t *free_slot, const eddy_string_dictionary *dictionary,
                                uint16_t *codes, const eddy_vector *values, const uint64_t *valid,
                                size_t row) {
    const eddy_view *views = values->data;
    const eddy_heap_entry *heap = values->heap;
    const eddy_view *entries = (const eddy_view *)dictionary->views.data;
    const eddy_heap_entry own_heap = dictionary->heap;
    const uint16_t *slots = (const uint16_t *)dictionary->slots.data;
    unsigned bits = dictionary->slot_bits;
    for (size_t count = values->count; row < count; row++) {
        if (!eddy_bit_or_all(valid, row)) {
            uint16_t code = row > 0 ? codes[row - 1] : 0;
            size_t last = valid[row / 64] == 0 ? EDDY_MIN(row | 63, count - 1) : row;
            for (; row < last; row++)
                codes[row] = code;
            codes[row] = code;
            continue;
        }
        size_t slot = eddy_hash_view(&views[row], heap) >> (64 - bits);
        for (;; slot = (slot + 1) & eddy_low_bits(bits)) {
            if (EDDY_UNLIKELY(slots[slot] == 0)) {
                *free_slot = slot;
                return row;
            }
            if (eddy_views_equal(&views[row], heap, &entries[slots[slot] - 1], &own_heap))
                break;
        }
        codes[row] = (uint16_t)(slots[slot] - 1);
    }
    return row;
}

eddy_status eddy_string_dictionary_encode(size_t *done, eddy_string_dictionary *dictionary,
                                          uint16_t *codes, const eddy_vector *values,
                                          eddy_error *err) {
    *done = 0;
    if (dictionary->slot_bits == 0)
        EDDY_TRY(grow_table(dictionary, err));
    size_t row = 0;
    for (;; row++) {
        size_t slot = 0;
        row = code_known(&slot, dictionary, codes, values, values->valid, row);
        if (row == values->count)
            break;
        const eddy_view *view = (const eddy_view *)values->data + row;
        if (dictionary->count >= dictionary->limit ||
            dictionary->byte_count + view->size > dictionary->byte_limit)
            break;
        codes[row] = (uint16_t)dictionary->count;
        EDDY_TRY(add(dictionary, slot, view, values->heap, err));
    }
    *done = row;
    return EDDY_OK;
}

void eddy_string_dictionary_truncate(eddy_string_dictionary *dictionary, size_t count) {
    if (count >= dictionary->count)
        return;
    const eddy_view *views = (const eddy_view *)dictionary->views.data;
    for (size_t code = count; code < dictionary->count; code++) {
        dictionary->byte_count -= views[code].size;
        dictionary->heap_used -= views[code].size > EDDY_INLINE_SIZE ? views[code].size : 0;
    }
    dictionary->count = count;
    place_all(dictionary);
}
