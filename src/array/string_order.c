#include "array/string_order.h"

#include "kernels/view_order.h"

enum {
    BYTES_BEFORE_CALL = 32 // Most strings differ this early, and then a call of memcmp costs most.
};

// Negative, zero or positive, for eight bytes of each.
static inline int order_at(const uint8_t *left, const uint8_t *right, size_t at) {
    uint64_t a = __builtin_bswap64(eddy_load_u64(left + at));
    uint64_t b = __builtin_bswap64(eddy_load_u64(right + at));
    return (a > b) - (a < b);
}

static inline int order_of(const uint8_t *left, const uint8_t *right, size_t size) {
    if (size < 8)
        return memcmp(left, right, size);
    for (size_t at = 0; at + 8 < size; at += 8) {
        if (at == BYTES_BEFORE_CALL)
            return memcmp(left + at, right + at, size - at);
        int order = order_at(left, right, at);
        if (order != 0)
            return order;
    }
    return order_at(left, right, size - 8); // What it reads again is equal.
}

static inline bool passes(eddy_bytes left, eddy_bytes right, bool is_less) {
    int order = order_of(left.data, right.data, EDDY_MIN(left.size, right.size));
    bool sizes_pass = is_less ? left.size < right.size : left.size == right.size;
    return (is_less & (order < 0)) | ((order == 0) & sizes_pass);
}

void eddy_strings_compare(uint64_t *out, const eddy_vector *left, const eddy_vector *right,
                          bool is_less, size_t count, const uint64_t *demand, eddy_isa isa) {
    const eddy_view_order_kernels *kernels = eddy_view_order_kernels_for(isa);
    eddy_view_side a = {left->data, left->form == EDDY_FORM_CONSTANT};
    eddy_view_side b = {right->data, right->form == EDDY_FORM_CONSTANT};
    eddy_block_bits unsure;
    (is_less ? kernels->less : kernels->equal)(out, unsure.words, a, b, count);
    for (size_t i = 0; i < eddy_words_for(count); i++) {
        uint64_t word = unsure.words[i] & eddy_low_bits(count - 64 * i);
        uint64_t passed = out[i];
        for (word &= demand != NULL ? demand[i] : UINT64_MAX; word != 0; word &= word - 1) {
            unsigned bit = (unsigned)__builtin_ctzll(word);
            size_t row = 64 * i + bit;
            eddy_bytes first = eddy_view_bytes(&a.views[a.is_constant ? 0 : row], left->heap);
            eddy_bytes second = eddy_view_bytes(&b.views[b.is_constant ? 0 : row], right->heap);
            passed |= (uint64_t)passes(first, second, is_less) << bit;
        }
        out[i] = passed;
    }
}
