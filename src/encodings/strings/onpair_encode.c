// Writing vortex.onpair.
#include "base/sort.h"
#include "encodings/strings/token_nodes.h"
#include "encodings/strings/vocabulary.h"

// Numbers tokens, given shortest first, in bytewise order. Two stable sorts on their padded halves
// do that, since of two tokens that differ only in padding the shorter is the lesser.
static void number_in_order(eddy_token *tokens, size_t count, uint64_t *room) {
    uint64_t *keys = room;
    uint64_t *order = room + count;
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    for (size_t half = 2; half-- > 0;) {
        for (size_t i = 0; i < count; i++)
            keys[i] = __builtin_bswap64(tokens[order[i]].words[half]);
        eddy_sort_tagged(keys, order, count, room + 2 * count);
    }
    for (size_t i = 0; i < count; i++)
        tokens[order[i]].code = (uint32_t)i;
}

eddy_status eddy_onpair_vocabulary(eddy_vocabulary *out, eddy_arena *arena,
                                   const eddy_lesson *lesson, eddy_error *err) {
    size_t count = 256 + lesson->count;
    eddy_token *tokens = eddy_arena_allocate(arena, 2 * count * sizeof *tokens);
    uint64_t *room = eddy_arena_allocate(arena, 4 * count * sizeof *room);
    if (tokens == NULL || room == NULL)
        return eddy_fail_memory(err);
    eddy_token *by_size = tokens + count;
    for (size_t byte = 0; byte < 256; byte++)
        by_size[byte] = (eddy_token){.words = {byte}, .size = 1};
    eddy_copy(by_size + 256, lesson->tokens, lesson->count * sizeof *tokens);
    number_in_order(by_size, count, room);
    for (size_t i = 0; i < count; i++)
        tokens[by_size[i].code] = by_size[i];
    *out = (eddy_vocabulary){.scheme = EDDY_SCHEME_ONPAIR, .tokens = tokens, .count = count};
    EDDY_TRY(eddy_token_index_new(&out->index, arena, out->scheme, lesson->count, err));
    eddy_token_parse_kernels_for(arena->context->isa)->index(&out->index, by_size, count, 0);
    return EDDY_OK;
}

// Readers copy 16 bytes from the start of any token, so the last is padded to that.
static eddy_status write_tokens(eddy_buffer *out, eddy_array **bounds_out, eddy_encoder *encoder,
                                const eddy_vocabulary *vocabulary, eddy_error *err) {
    size_t count = vocabulary->count;
    uint32_t *bounds = eddy_encode_scratch(encoder, count + 1, sizeof *bounds);
    if (bounds == NULL)
        return eddy_fail_memory(err);
    bounds[0] = 0;
    for (size_t i = 0; i < count; i++)
        bounds[i + 1] = bounds[i] + vocabulary->tokens[i].size;
    EDDY_TRY(eddy_encode_buffer(out, encoder, bounds[count - 1] + EDDY_LONGEST_TOKEN, err));
    for (size_t i = 0; i < count; i++)
        memcpy(out->data + bounds[i], vocabulary->tokens[i].words, EDDY_LONGEST_TOKEN);
    return eddy_encode_offsets(bounds_out, encoder, bounds, count, err);
}

eddy_status eddy_onpair_encode(eddy_array **out, eddy_encoder *encoder,
                               const eddy_vocabulary *vocabulary, const eddy_joined *text,
                               const eddy_dtype *dtype, eddy_error *err) {
    eddy_parsed parsed;
    eddy_buffer tokens;
    eddy_array *children[EDDY_ONPAIR_CHILD_COUNT] = {NULL};
    EDDY_TRY(eddy_tokens_parse(&parsed, encoder, vocabulary, text, err));
    eddy_vector codes = eddy_vector_flat(EDDY_LANE_U16, parsed.codes, parsed.code_count);
    EDDY_TRY(eddy_encode_integers(&children[EDDY_ONPAIR_CODES], encoder, &codes, false,
                                  EDDY_ROLE_CODES, err));
    EDDY_TRY(write_tokens(&tokens, &children[EDDY_ONPAIR_TOKEN_BOUNDS], encoder, vocabulary, err));
    EDDY_TRY(eddy_encode_lengths(&children[EDDY_TOKEN_LENGTHS], encoder, text, err));
    EDDY_TRY(eddy_encode_offsets(&children[EDDY_TOKEN_OFFSETS], encoder, parsed.offsets,
                                 text->count, err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_onpair,
        .dtype = dtype,
        .buffers = &tokens,
        .buffer_count = 1,
        .children = children,
        .child_count = EDDY_ONPAIR_CHILD_COUNT,
    };
    return eddy_joined_finish(out, encoder, text, parts, err);
}
