#include "support/string_samples.h"

#include <zstd.h>

enum {
    ROWS = TEST_STRING_ROWS,
    ROOM = 1 << 19, // Holds any buffer.
    LONG_ROW = 1500,
    SYMBOLS = 200,
    TOKENS = 256 + SYMBOLS
};

static void *allocate(test_strings *strings, size_t size) {
    void *memory = eddy_arena_zeroed(&strings->arena, 1, size);
    assert_non_null(memory);
    return memory;
}

const char *test_character(uint64_t *seed) {
    static const char *const ALPHABET[] = {"a", "a", "a", "b", "b", "c", "d",  "e",  "f", "g", "h",
                                           "i", "j", "k", " ", "%", "_", "\\", "\n", "é", "€", "😀"};
    return ALPHABET[test_random(seed) % EDDY_COUNT_OF(ALPHABET)];
}

static eddy_bytes random_text(test_strings *strings, size_t characters) {
    uint8_t *text = allocate(strings, 4 * characters + 1);
    size_t size = 0;
    for (size_t i = 0; i < characters; i++) {
        eddy_bytes character = eddy_bytes_of(test_character(&strings->seed));
        memcpy(text + size, character.data, character.size);
        size += character.size;
    }
    return (eddy_bytes){text, size};
}

test_strings *test_strings_new(eddy_context *context, bool has_nulls, bool has_garbage) {
    test_strings *strings = test_calloc(1, sizeof *strings);
    strings->arena.context = context;
    strings->seed = 7;
    strings->has_nulls = has_nulls;
    strings->has_garbage = has_garbage;
    for (size_t i = 0; i < ROWS; i++) {
        uint64_t choice = test_random(&strings->seed);
        strings->valid[i] = !has_nulls || i % 7 != 3;
        strings->rows[i] = random_text(strings, i == LONG_ROW ? 3000 : choice % 24);
        if (i > 20 && i != LONG_ROW && choice % 5 == 0)
            strings->rows[i] = strings->rows[test_random(&strings->seed) % 20];
    }
    return strings;
}

void test_strings_free(test_strings *strings) {
    eddy_arena_reset(&strings->arena);
    test_free(strings);
}

static bool is_garbage(const test_strings *strings, size_t row) {
    return strings->has_garbage && !strings->valid[row];
}

static eddy_array *validity_of(test_strings *strings) {
    return strings->has_nulls ? test_bools(strings->arena.context, strings->valid, ROWS) : NULL;
}

static eddy_array *integers(test_strings *strings, eddy_ptype ptype, const uint64_t *values,
                            size_t count) {
    return test_integers(strings->arena.context, ptype, false, values, count, NULL);
}

static test_node node_of(const test_strings *strings, const char *id) {
    return (test_node){.id = id, .dtype = eddy_dtype_utf8(strings->has_nulls), .length = ROWS};
}

static test_node varbin_of(test_strings *strings, const uint8_t *bytes, const uint64_t *offsets) {
    test_node node = node_of(strings, "vortex.varbin");
    test_put_varint(&node.metadata, 1, EDDY_I32);
    node.buffers[node.buffer_count++] = (eddy_bytes){bytes, offsets[ROWS]};
    node.children[0] = integers(strings, EDDY_I32, offsets, ROWS + 1);
    node.children[1] = validity_of(strings);
    return node;
}

static test_node write_varbin(test_strings *strings) {
    uint8_t *bytes = allocate(strings, ROOM);
    uint64_t offsets[ROWS + 1] = {5};
    for (size_t i = 0; i < ROWS; i++) {
        memcpy(bytes + offsets[i], strings->rows[i].data, strings->rows[i].size);
        if (is_garbage(strings, i))
            memset(bytes + offsets[i], 0xff, strings->rows[i].size);
        offsets[i + 1] = offsets[i] + strings->rows[i].size;
    }
    return varbin_of(strings, bytes, offsets);
}

static test_node write_varbinview(test_strings *strings) {
    test_node node = node_of(strings, "vortex.varbinview");
    uint8_t *bytes[2] = {allocate(strings, ROOM), allocate(strings, ROOM)};
    uint32_t sizes[2] = {0, 0};
    uint32_t(*views)[4] = allocate(strings, ROWS * sizeof *views);
    for (size_t i = 0; i < ROWS; i++) {
        eddy_bytes text = strings->rows[i];
        uint32_t source = i / 50 % 2;
        if (strings->has_garbage)
            test_random_bytes(views[i], sizeof views[i], &strings->seed);
        if (is_garbage(strings, i))
            continue;
        views[i][0] = (uint32_t)text.size;
        memcpy(&views[i][1], text.data, text.size <= 12 ? text.size : 4);
        if (text.size > 12) {
            views[i][2] = source;
            views[i][3] = sizes[source];
            memcpy(bytes[source] + sizes[source], text.data, text.size);
            sizes[source] += (uint32_t)text.size;
        }
    }
    node.buffers[node.buffer_count++] = (eddy_bytes){bytes[0], sizes[0]};
    node.buffers[node.buffer_count++] = (eddy_bytes){bytes[1], sizes[1]};
    node.buffers[node.buffer_count++] = (eddy_bytes){(uint8_t *)views, ROWS * sizeof *views};
    node.children[0] = validity_of(strings);
    return node;
}

// Pieces of the rows that repeat.
static void choose_symbols(eddy_bytes *out, test_strings *strings, size_t longest) {
    for (size_t i = 0; i < SYMBOLS;) {
        eddy_bytes text = strings->rows[test_random(&strings->seed) % 20];
        size_t start = test_random(&strings->seed) % 24;
        size_t size = 1 + test_random(&strings->seed) % (i % 2 == 0 ? longest : 3);
        if (start + size <= text.size)
            out[i++] = (eddy_bytes){text.data + start, size};
    }
}

// Any symbol that fits at `*at`, which moves past it; or SYMBOLS, for one byte.
static size_t take_symbol(test_strings *strings, const eddy_bytes *symbols, eddy_bytes text,
                          size_t *at) {
    size_t first = test_random(&strings->seed) % SYMBOLS;
    for (size_t i = 0; i < SYMBOLS; i++) {
        eddy_bytes symbol = symbols[(first + i) % SYMBOLS];
        if (symbol.data[0] == text.data[*at] && symbol.size <= text.size - *at &&
            memcmp(symbol.data, text.data + *at, symbol.size) == 0) {
            *at += symbol.size;
            return (first + i) % SYMBOLS;
        }
    }
    ++*at;
    return SYMBOLS;
}

static eddy_array *lengths_of(test_strings *strings) {
    uint64_t lengths[ROWS];
    for (size_t i = 0; i < ROWS; i++)
        lengths[i] = is_garbage(strings, i) ? i % 99 : strings->rows[i].size;
    return integers(strings, EDDY_U16, lengths, ROWS);
}

static test_node write_fsst(test_strings *strings, bool is_old) {
    eddy_bytes symbols[SYMBOLS];
    choose_symbols(symbols, strings, 8);
    uint8_t *table = allocate(strings, (size_t)8 * SYMBOLS);
    uint8_t *sizes = allocate(strings, SYMBOLS);
    for (size_t i = 0; i < SYMBOLS; i++) {
        memcpy(table + 8 * i, symbols[i].data, symbols[i].size);
        sizes[i] = (uint8_t)symbols[i].size;
    }
    uint8_t *codes = allocate(strings, ROOM);
    uint64_t offsets[ROWS + 1] = {3};
    size_t count = 3;
    for (size_t i = 0; i < ROWS; offsets[++i] = count) {
        eddy_bytes text = strings->rows[i];
        for (size_t at = 0; at < text.size;) {
            size_t symbol = take_symbol(strings, symbols, text, &at);
            codes[count++] = symbol < SYMBOLS ? (uint8_t)symbol : 255;
            if (symbol == SYMBOLS)
                codes[count++] = text.data[at - 1];
        }
        if (is_garbage(strings, i))
            codes[count++] = i % 2 == 0 ? 254 : 255;
    }
    test_node node = node_of(strings, "vortex.fsst");
    test_put_varint(&node.metadata, 1, EDDY_U16);
    node.buffers[node.buffer_count++] = (eddy_bytes){table, (size_t)8 * SYMBOLS};
    node.buffers[node.buffer_count++] = (eddy_bytes){sizes, SYMBOLS};
    if (is_old) {
        test_node varbin = varbin_of(strings, codes, offsets);
        varbin.dtype = eddy_dtype_binary(strings->has_nulls);
        node.children[0] = test_array(strings->arena.context, &varbin);
        node.children[1] = lengths_of(strings);
        return node;
    }
    test_put_varint(&node.metadata, 2, EDDY_U32);
    node.buffers[node.buffer_count++] = (eddy_bytes){codes, count};
    node.children[0] = lengths_of(strings);
    node.children[1] = integers(strings, EDDY_U32, offsets, ROWS + 1);
    node.children[2] = validity_of(strings);
    return node;
}

static test_node write_onpair(test_strings *strings) {
    eddy_bytes symbols[SYMBOLS];
    choose_symbols(symbols, strings, 16);
    uint8_t *bytes = allocate(strings, ROOM);
    uint64_t bounds[TOKENS + 1] = {0};
    for (size_t i = 0; i < TOKENS; i++) {
        uint8_t byte = (uint8_t)i;
        eddy_bytes token = i < 256 ? (eddy_bytes){&byte, 1} : symbols[i - 256];
        memcpy(bytes + bounds[i], token.data, token.size);
        bounds[i + 1] = bounds[i] + token.size;
    }
    uint64_t *codes = allocate(strings, ROOM * sizeof *codes);
    uint64_t offsets[ROWS + 1] = {3};
    size_t count = 3;
    for (size_t i = 0; i < ROWS; offsets[++i] = count) {
        eddy_bytes text = strings->rows[i];
        for (size_t at = 0; at < text.size;) {
            size_t symbol = take_symbol(strings, symbols, text, &at);
            codes[count++] = symbol < SYMBOLS ? 256 + symbol : text.data[at - 1];
        }
        if (is_garbage(strings, i))
            codes[count++] = 60000;
    }
    count += 2;
    test_node node = node_of(strings, "vortex.onpair");
    test_put_varint(&node.metadata, 1, EDDY_U16);
    test_put_varint(&node.metadata, 3, TOKENS);
    test_put_varint(&node.metadata, 4, count);
    test_put_varint(&node.metadata, 5, EDDY_U32);
    test_put_varint(&node.metadata, 6, EDDY_U16);
    test_put_varint(&node.metadata, 7, EDDY_I64);
    node.buffers[node.buffer_count++] = (eddy_bytes){bytes, bounds[TOKENS - 1] + 16};
    node.children[0] = integers(strings, EDDY_U32, bounds, TOKENS + 1);
    node.children[1] = integers(strings, EDDY_U16, codes, count);
    node.children[2] = integers(strings, EDDY_I64, offsets, ROWS + 1);
    node.children[3] = lengths_of(strings);
    node.children[4] = validity_of(strings);
    return node;
}

eddy_bytes test_zstd_frame(eddy_arena *arena, eddy_bytes bytes, eddy_bytes dictionary) {
    size_t room = ZSTD_compressBound(bytes.size);
    uint8_t *frame = eddy_arena_allocate(arena, room);
    assert_non_null(frame);
    ZSTD_CCtx *encoder = ZSTD_createCCtx();
    size_t size = ZSTD_compress_usingDict(encoder, frame, room, bytes.data, bytes.size,
                                          dictionary.data, dictionary.size, 1);
    ZSTD_freeCCtx(encoder);
    assert_false(ZSTD_isError(size));
    return (eddy_bytes){frame, size};
}

static test_node write_zstd(test_strings *strings, bool has_dictionary) {
    static const size_t STOPS[] = {700, 701, 900, 2000, ROWS};
    test_node node = node_of(strings, "vortex.zstd");
    eddy_bytes dictionary = {0};
    if (has_dictionary) {
        dictionary = node.buffers[node.buffer_count++] = strings->rows[LONG_ROW];
        test_put_varint(&node.metadata, 1, dictionary.size);
    }
    uint8_t *bytes = allocate(strings, ROOM);
    size_t row = 0;
    for (size_t frame = 0; frame < EDDY_COUNT_OF(STOPS); frame++) {
        size_t size = 0;
        size_t count = 0;
        for (; row < STOPS[frame]; row++) {
            if (!strings->valid[row])
                continue;
            uint32_t length = (uint32_t)strings->rows[row].size;
            memcpy(bytes + size, &length, 4);
            memcpy(bytes + size + 4, strings->rows[row].data, length);
            size += 4 + length;
            count++;
        }
        test_message message = {0};
        test_put_varint(&message, 1, size);
        test_put_varint(&message, 2, count);
        test_put_bytes(&node.metadata, 2, message.bytes, message.size);
        node.buffers[node.buffer_count++] =
            test_zstd_frame(&strings->arena, (eddy_bytes){bytes, size}, dictionary);
    }
    node.children[0] = validity_of(strings);
    return node;
}

static test_node wrap_in_zstd_buffers(test_strings *strings, test_node inner) {
    test_node node = inner;
    node.id = "vortex.zstd_buffers";
    node.metadata = (test_message){0};
    test_put_bytes(&node.metadata, 1, inner.id, strlen(inner.id));
    test_put_bytes(&node.metadata, 2, inner.metadata.bytes, inner.metadata.size);
    uint8_t sizes[10 * TEST_MAX_PARTS];
    size_t used = 0;
    for (size_t i = 0; i < inner.buffer_count; i++) {
        node.buffers[i] = test_zstd_frame(&strings->arena, inner.buffers[i], (eddy_bytes){0});
        size_t size = inner.buffers[i].size;
        for (; size >= 128; size >>= 7)
            sizes[used++] = (uint8_t)(size | 128);
        sizes[used++] = (uint8_t)size;
    }
    test_put_bytes(&node.metadata, 3, sizes, used);
    return node;
}

test_node test_strings_node(test_strings *strings, test_string_form form) {
    switch (form) {
    case TEST_VARBIN:
        return write_varbin(strings);
    case TEST_VARBINVIEW:
        return write_varbinview(strings);
    case TEST_FSST:
    case TEST_OLD_FSST:
        return write_fsst(strings, form == TEST_OLD_FSST);
    case TEST_ONPAIR:
        return write_onpair(strings);
    case TEST_ZSTD:
    case TEST_ZSTD_WITH_DICTIONARY:
        return write_zstd(strings, form == TEST_ZSTD_WITH_DICTIONARY);
    default:
        return wrap_in_zstd_buffers(strings, write_fsst(strings, false));
    }
}

void test_random_call(test_call *out, uint64_t length, uint64_t *seed) {
    size_t most = test_random(seed) % 4 == 0 ? 3 : EDDY_BLOCK;
    size_t count = test_random(seed) % 4 == 0 ? most : 1 + test_random(seed) % most;
    out->rows = (eddy_rows){.start = test_random(seed) % (length - count + 1), .count = count};
    if (test_random(seed) % 4 == 0) {
        for (size_t i = 0; i < count; i++)
            out->indices[i] = test_random(seed) % length;
        out->rows.indices = out->indices;
    }
    if (test_random(seed) % 2 == 0) {
        uint64_t odds = 2 << test_random(seed) % 7;
        test_random_bytes(&out->demand, sizeof out->demand, seed);
        for (size_t i = 0; i < count; i++)
            eddy_bit_put(out->demand.words, i, test_random(seed) % odds == 0);
        out->rows.demand = out->demand.words;
    }
}
