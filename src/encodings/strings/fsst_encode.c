// Writing vortex.fsst.
#include "encodings/strings/token_nodes.h"
#include "encodings/strings/vocabulary.h"

eddy_status eddy_fsst_vocabulary(eddy_vocabulary *out, eddy_arena *arena, const eddy_lesson *lesson,
                                 eddy_error *err) {
    size_t count = lesson->count;
    eddy_token *symbols = eddy_arena_allocate(arena, 2 * count * sizeof *symbols);
    if (symbols == NULL)
        return eddy_fail_memory(err);
    // Vortex demands the symbols in order of size, but with the single bytes last.
    size_t singles = 0;
    while (singles < count && lesson->tokens[singles].size == 1)
        singles++;
    eddy_token *by_size = symbols + count;
    for (size_t i = 0; i < count; i++) {
        by_size[i] = lesson->tokens[i];
        by_size[i].code = (uint32_t)(i < singles ? count - singles + i : i - singles);
        symbols[by_size[i].code] = by_size[i];
    }
    *out = (eddy_vocabulary){.scheme = EDDY_SCHEME_FSST, .tokens = symbols, .count = count};
    EDDY_TRY(eddy_token_index_new(&out->index, arena, out->scheme, count, err));
    eddy_token_parse_kernels_for(arena->context->isa)
        ->index(&out->index, by_size, count, EDDY_FSST_LITERALS);
    return EDDY_OK;
}

static eddy_status write_symbols(eddy_buffer *buffers, eddy_encoder *encoder,
                                 const eddy_vocabulary *vocabulary, eddy_error *err) {
    eddy_buffer *symbols = &buffers[EDDY_FSST_SYMBOLS];
    eddy_buffer *sizes = &buffers[EDDY_FSST_SYMBOL_SIZES];
    EDDY_TRY(eddy_encode_buffer(symbols, encoder, vocabulary->count * EDDY_FSST_TOKEN_WIDTH, err));
    EDDY_TRY(eddy_encode_buffer(sizes, encoder, vocabulary->count, err));
    for (size_t i = 0; i < vocabulary->count; i++) {
        ((uint64_t *)symbols->data)[i] = vocabulary->tokens[i].words[0];
        sizes->data[i] = (uint8_t)vocabulary->tokens[i].size;
    }
    return EDDY_OK;
}

// Narrows the codes to bytes, and makes the offsets count those.
static eddy_status write_codes(eddy_buffer *out, eddy_encoder *encoder, eddy_parsed parsed,
                               size_t row_count, eddy_error *err) {
    size_t size = parsed.code_count;
    for (size_t i = 0; i < parsed.code_count; i++)
        size += parsed.codes[i] / EDDY_FSST_LITERALS;
    EDDY_TRY(eddy_encode_buffer(out, encoder, size, err));
    uint32_t *places = eddy_encode_scratch(encoder, parsed.code_count + 1, sizeof *places);
    if (places == NULL)
        return eddy_fail_memory(err);
    uint8_t *bytes = out->data;
    uint32_t used = 0;
    for (size_t i = 0; i < parsed.code_count; i++) {
        uint16_t code = parsed.codes[i];
        places[i] = used;
        bytes[used] = EDDY_FSST_ESCAPE;
        used += code / EDDY_FSST_LITERALS;
        bytes[used++] = (uint8_t)code;
    }
    places[parsed.code_count] = used;
    for (size_t row = 0; row <= row_count; row++)
        parsed.offsets[row] = places[parsed.offsets[row]];
    return EDDY_OK;
}

eddy_status eddy_fsst_encode(eddy_array **out, eddy_encoder *encoder,
                             const eddy_vocabulary *vocabulary, const eddy_joined *text,
                             const eddy_dtype *dtype, eddy_error *err) {
    eddy_parsed parsed;
    eddy_buffer buffers[EDDY_FSST_BUFFER_COUNT];
    eddy_array *children[2] = {NULL, NULL};
    EDDY_TRY(eddy_tokens_parse(&parsed, encoder, vocabulary, text, err));
    EDDY_TRY(write_symbols(buffers, encoder, vocabulary, err));
    EDDY_TRY(write_codes(&buffers[EDDY_FSST_CODES], encoder, parsed, text->count, err));
    EDDY_TRY(eddy_encode_lengths(&children[EDDY_TOKEN_LENGTHS], encoder, text, err));
    EDDY_TRY(eddy_encode_offsets(&children[EDDY_TOKEN_OFFSETS], encoder, parsed.offsets,
                                 text->count, err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_fsst,
        .dtype = dtype,
        .buffers = buffers,
        .buffer_count = EDDY_FSST_BUFFER_COUNT,
        .children = children,
        .child_count = 2,
    };
    return eddy_joined_finish(out, encoder, text, parts, err);
}
