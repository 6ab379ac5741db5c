#include "array/string_order.h"

#include "kernels/view_order.h"

enum {
    BYTES_BEFORE_CALL = 32 // Most strings differ this early, and then a call of memcmp costs most.
};

static inline bool passes(eddy_bytes left, eddy_bytes right, bool is_less) {
    size_t shared = EDDY_MIN(left.size, right.size);
    size_t at = 0;
    for (; at + 8 <= EDDY_MIN(shared, BYTES_BEFORE_CALL); at += 8) {
        uint64_t a = eddy_load_u64(left.data + at);
        uint64_t b = eddy_load_u64(right.data + at);
        if (a != b)
            return is_less && __builtin_bswap64(a) < __builtin_bswap64(b);
    }
    int order = memcmp(left.data + at, right.data + at, shared - at);
    if (order != 0)
        return is_less && order < 0;
    return is_less ? left.size < right.size : left.size == right.size;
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
