#include "support/token_rules.h"

#include <stdlib.h>

#include "encodings/strings/token_nodes.h"

typedef struct token_list {
    eddy_bytes *items;
    size_t count;
} token_list;

static uint64_t *integers_of(const eddy_array *array) {
    eddy_array *plain = NULL;
    assert_ok(eddy_array_compute(&plain, array, EDDY_STRINGS_DEFAULT, &test_error));
    uint64_t *values = calloc(array->length + 1, sizeof *values);
    for (size_t i = 0; i < array->length; i++)
        values[i] = eddy_integer_at(plain->buffers[0].data, plain->dtype->lane, i);
    eddy_array_release(plain);
    return values;
}

static token_list fsst_symbols(const eddy_array *array) {
    eddy_buffer sizes = array->buffers[EDDY_FSST_SYMBOL_SIZES];
    assert_in_range(sizes.size, 0, 255);
    assert_int_equal(array->buffers[EDDY_FSST_SYMBOLS].size, 8 * sizes.size);
    token_list list = {calloc(sizes.size + 1, sizeof *list.items), sizes.size};
    bool is_taken[2048] = {false};
    size_t last_place = 2;
    for (size_t i = 0; i < list.count; i++) {
        eddy_bytes symbol = {array->buffers[EDDY_FSST_SYMBOLS].data + 8 * i, sizes.data[i]};
        assert_in_range(symbol.size, 1, 8);
        size_t place = symbol.size == 1 ? 9 : symbol.size;
        assert_true(place >= last_place);
        last_place = place;
        for (size_t j = symbol.size; j < 8; j++)
            assert_int_equal(symbol.data[j], 0);
        assert_true(symbol.size == 1 || symbol.data[symbol.size - 1] != 0);
        for (size_t j = 0; j < i; j++)
            assert_false(eddy_bytes_equal(symbol, list.items[j]));
        if (symbol.size >= 3) {
            uint64_t prefix = symbol.data[0] | symbol.data[1] << 8 | symbol.data[2] << 16;
            size_t slot = ((prefix * 2971215073) ^ (prefix >> 15)) & 2047;
            assert_false(is_taken[slot]);
            is_taken[slot] = true;
        }
        list.items[i] = symbol;
    }
    return list;
}

static token_list onpair_tokens(const eddy_array *array) {
    uint64_t *bounds = integers_of(array->children[EDDY_ONPAIR_TOKEN_BOUNDS]);
    size_t count = array->children[EDDY_ONPAIR_TOKEN_BOUNDS]->length - 1;
    assert_in_range(count, 256, 65536);
    assert_int_equal(bounds[0], 0);
    assert_true(array->buffers[0].size >= bounds[count - 1] + 16);
    token_list list = {calloc(count, sizeof *list.items), count};
    size_t singles = 0;
    for (size_t i = 0; i < count; i++) {
        list.items[i] = (eddy_bytes){array->buffers[0].data + bounds[i], bounds[i + 1] - bounds[i]};
        assert_in_range(list.items[i].size, 1, 16);
        assert_true(i == 0 || eddy_bytes_compare(list.items[i - 1], list.items[i]) < 0);
        singles += list.items[i].size == 1;
    }
    assert_int_equal(singles, 256);
    free(bounds);
    return list;
}

// Gives the number of tokens if none matches.
static size_t longest_match(token_list tokens, const uint8_t *text, size_t size) {
    size_t best = tokens.count;
    size_t best_size = 0;
    for (size_t i = 0; i < tokens.count; i++) {
        eddy_bytes token = tokens.items[i];
        if (token.data[0] == text[0] && token.size > best_size && token.size <= size &&
            memcmp(token.data, text, token.size) == 0) {
            best = i;
            best_size = token.size;
        }
    }
    return best;
}

void test_expect_token_rules(const eddy_array *array, const eddy_vector *values) {
    bool is_fsst = array->encoding == &eddy_encoding_fsst;
    token_list tokens = is_fsst ? fsst_symbols(array) : onpair_tokens(array);
    uint64_t *lengths = integers_of(array->children[EDDY_TOKEN_LENGTHS]);
    uint64_t *offsets = integers_of(array->children[EDDY_TOKEN_OFFSETS]);
    uint64_t *codes = is_fsst ? NULL : integers_of(array->children[EDDY_ONPAIR_CODES]);
    const uint8_t *bytes = is_fsst ? array->buffers[EDDY_FSST_CODES].data : NULL;
    for (size_t row = 0; row < values->count; row++) {
        eddy_bytes text = {0};
        if (eddy_bit_or_all(values->valid, row))
            text = eddy_view_bytes((const eddy_view *)values->data + row, values->heap);
        assert_int_equal(lengths[row], text.size);
        size_t next = offsets[row];
        for (size_t at = 0; at < text.size;) {
            size_t code = longest_match(tokens, text.data + at, text.size - at);
            if (is_fsst && code == tokens.count) {
                assert_int_equal(bytes[next++], 255);
                assert_int_equal(bytes[next++], text.data[at++]);
                continue;
            }
            assert_int_equal(is_fsst ? bytes[next] : codes[next], code);
            next++;
            at += tokens.items[code].size;
        }
        assert_int_equal(offsets[row + 1], next);
    }
    free(codes);
    free(offsets);
    free(lengths);
    free(tokens.items);
}
