#include "compress/dictionary.h"

enum {
    FIRST_SLOT_BITS = 10,
    GROWTH_BITS = 3,
    SLOTS_PER_ENTRY = 8 // At least: a collision costs a mispredicted branch.
};

#define ALWAYS_INLINE static inline __attribute__((always_inline))

void eddy_dictionary_release(eddy_dictionary *dictionary) {
    eddy_buffer_release(&dictionary->entries);
    eddy_buffer_release(&dictionary->slots);
    dictionary->count = 0;
    dictionary->slot_bits = 0;
}

ALWAYS_INLINE size_t first_slot(const uint8_t *value, size_t size, unsigned slot_bits) {
    uint64_t hash = 0;
    for (size_t done = 0; done < size; done += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, value + done, EDDY_MIN(size, sizeof word));
        // Floats differ in their high bits, which a product alone would not spread.
        hash = (hash ^ word ^ (word >> 32)) * 0x9e3779b97f4a7c15;
    }
    return hash >> (64 - slot_bits);
}

static size_t capacity_of(unsigned slot_bits) {
    return ((size_t)1 << slot_bits) / SLOTS_PER_ENTRY;
}

static void place_all(eddy_dictionary *dictionary) {
    uint16_t *slots = (uint16_t *)dictionary->slots.data;
    size_t size = eddy_lane_size(dictionary->lane);
    unsigned bits = dictionary->slot_bits;
    memset(slots, 0, dictionary->slots.size);
    for (size_t code = 0; code < dictionary->count; code++) {
        size_t slot = first_slot(dictionary->entries.data + code * size, size, bits);
        while (slots[slot] != 0)
            slot = (slot + 1) & eddy_low_bits(bits);
        slots[slot] = (uint16_t)(code + 1);
    }
}

static eddy_status grow(eddy_dictionary *dictionary, eddy_error *err) {
    unsigned bits =
        dictionary->slot_bits == 0 ? FIRST_SLOT_BITS : dictionary->slot_bits + GROWTH_BITS;
    size_t size = eddy_lane_size(dictionary->lane);
    eddy_buffer entries = {0};
    eddy_buffer slots = {0};
    EDDY_TRY(eddy_buffer_new(&entries, dictionary->context, capacity_of(bits) * size, err));
    eddy_status status =
        eddy_buffer_new(&slots, dictionary->context, sizeof(uint16_t) << bits, err);
    if (status != EDDY_OK) {
        eddy_buffer_release(&entries);
        return status;
    }
    eddy_copy(entries.data, dictionary->entries.data, dictionary->count * size);
    eddy_buffer_release(&dictionary->entries);
    eddy_buffer_release(&dictionary->slots);
    dictionary->entries = entries;
    dictionary->slots = slots;
    dictionary->slot_bits = bits;
    place_all(dictionary);
    return EDDY_OK;
}

// Codes the rows from `row` up to `stop`, and returns the first whose value is new, with the free
// slot at which its search ended. This loop stores nothing but codes, so all else stays in
// registers.
ALWAYS_INLINE size_t code_known(size_t *free_slot, const eddy_dictionary *dictionary,
                                uint16_t *restrict codes, const uint8_t *data, size_t row,
                                size_t stop, size_t size) {
    const uint8_t *entries = dictionary->entries.data;
    const uint16_t *slots = (const uint16_t *)dictionary->slots.data;
    unsigned bits = dictionary->slot_bits;
    for (; row < stop; row++) {
        const uint8_t *value = data + row * size;
        size_t slot = first_slot(value, size, bits);
        size_t code = slots[slot] - (size_t)1;
        while (EDDY_UNLIKELY(code == SIZE_MAX || memcmp(entries + code * size, value, size) != 0)) {
            if (code == SIZE_MAX) {
                *free_slot = slot;
                return row;
            }
            slot = (slot + 1) & eddy_low_bits(bits);
            code = slots[slot] - (size_t)1;
        }
        codes[row] = (uint16_t)code;
    }
    return row;
}

// Codes the rows from `row` on, and returns the first whose value there is no room for.
ALWAYS_INLINE size_t code_rows(eddy_dictionary *dictionary, uint16_t *codes,
                               const eddy_vector *values, size_t row, size_t size) {
    const uint8_t *data = values->data;
    size_t room = EDDY_MIN(dictionary->limit, capacity_of(dictionary->slot_bits));
    while (row < values->count) {
        uint64_t nulls = values->valid != NULL ? ~values->valid[row / 64] >> (row % 64) : 0;
        if (nulls % 2 != 0) {
            size_t run = ~nulls != 0 ? (size_t)__builtin_ctzll(~nulls) : 64;
            uint16_t code = row > 0 ? codes[row - 1] : 0;
            for (size_t end = EDDY_MIN(row + run, values->count); row < end; row++)
                codes[row] = code;
            continue;
        }
        size_t stop = nulls != 0 ? row + (size_t)__builtin_ctzll(nulls) : (row | 63) + 1;
        stop = values->valid != NULL ? EDDY_MIN(stop, values->count) : values->count;
        size_t slot = 0;
        while ((row = code_known(&slot, dictionary, codes, data, row, stop, size)) < stop) {
            if (dictionary->count >= room)
                return row;
            memcpy(dictionary->entries.data + dictionary->count * size, data + row * size, size);
            codes[row++] = (uint16_t)dictionary->count++;
            ((uint16_t *)dictionary->slots.data)[slot] = (uint16_t)dictionary->count;
        }
    }
    return row;
}

static size_t code_any_rows(eddy_dictionary *dictionary, uint16_t *codes, const eddy_vector *values,
                            size_t row) {
    switch (eddy_lane_size(dictionary->lane)) {
    case 1:
        return code_rows(dictionary, codes, values, row, 1);
    case 2:
        return code_rows(dictionary, codes, values, row, 2);
    case 4:
        return code_rows(dictionary, codes, values, row, 4);
    case 8:
        return code_rows(dictionary, codes, values, row, 8);
    case 16:
        return code_rows(dictionary, codes, values, row, 16);
    default:
        return code_rows(dictionary, codes, values, row, 32);
    }
}

eddy_status eddy_dictionary_encode(size_t *done, eddy_dictionary *dictionary, uint16_t *codes,
                                   const eddy_vector *values, eddy_error *err) {
    *done = 0;
    if (dictionary->slot_bits == 0)
        EDDY_TRY(grow(dictionary, err));
    for (;;) {
        *done = code_any_rows(dictionary, codes, values, *done);
        if (*done == values->count || dictionary->count >= dictionary->limit)
            return EDDY_OK;
        EDDY_TRY(grow(dictionary, err));
    }
}

void eddy_dictionary_truncate(eddy_dictionary *dictionary, size_t count) {
    if (count >= dictionary->count)
        return;
    dictionary->count = count;
    place_all(dictionary);
}

eddy_status eddy_dictionary_of(eddy_vector *codes, eddy_vector *entries, eddy_encoder *encoder,
                               const eddy_vector *values, size_t limit, eddy_error *err) {
    uint16_t *data = eddy_encode_scratch(encoder, values->count, sizeof *data);
    if (data == NULL)
        return eddy_fail_memory(err);
    *codes = eddy_vector_flat(EDDY_LANE_U16, data, values->count);
    codes->valid = values->valid;
    *entries = eddy_vector_flat(values->lane, NULL, 0);

    eddy_dictionary dictionary = {
        .context = encoder->context, .lane = values->lane, .limit = limit};
    size_t done = 0;
    eddy_status status = eddy_dictionary_encode(&done, &dictionary, data, values, err);
    if (status == EDDY_OK && done == values->count) {
        size_t size = eddy_lane_size(values->lane);
        void *copy = eddy_encode_scratch(encoder, dictionary.count, size);
        if (copy != NULL)
            memcpy(copy, dictionary.entries.data, dictionary.count * size);
        else
            status = eddy_fail_memory(err);
        *entries = eddy_vector_flat(values->lane, copy, dictionary.count);
    }
    eddy_dictionary_release(&dictionary);
    return status;
}
