#include "encodings/strings/vocabulary.h"

#include "base/watch.h"
#include "kernels/tokens.h"

// Most slots stay free, since a collision costs a mispredicted branch.
enum {
    SLOTS_PER_TOKEN = 16
};

unsigned eddy_token_slot_bits(size_t count) {
    unsigned bits = 9;
    while ((size_t)1 << bits < SLOTS_PER_TOKEN * count)
        bits++;
    return bits;
}

eddy_status eddy_token_index_new(eddy_token_index *out, eddy_arena *arena, eddy_token_scheme scheme,
                                 size_t count, eddy_error *err) {
    out->slot_bits = eddy_token_slot_bits(count);
    out->longest = scheme == EDDY_SCHEME_FSST ? EDDY_FSST_TOKEN_WIDTH : EDDY_LONGEST_TOKEN;
    size_t room = eddy_token_prefix_room(count);
    out->prefixes = eddy_arena_allocate(arena, room * sizeof *out->prefixes);
    out->codes = eddy_arena_allocate(arena, room * sizeof *out->codes);
    out->slots = eddy_arena_allocate(arena, sizeof *out->slots << out->slot_bits);
    if (out->prefixes == NULL || out->codes == NULL || out->slots == NULL)
        return eddy_fail_memory(err);
    return EDDY_OK;
}

eddy_status eddy_tokens_parse(eddy_parsed *out, eddy_encoder *encoder,
                              const eddy_vocabulary *vocabulary, const eddy_joined *text,
                              eddy_error *err) {
    out->codes =
        eddy_encode_scratch(encoder, text->bytes.size + EDDY_PARSE_LANES, sizeof *out->codes);
    out->offsets = eddy_encode_scratch(encoder, text->count + 1, sizeof *out->offsets);
    if (out->codes == NULL || out->offsets == NULL)
        return eddy_fail_memory(err);
    const eddy_token_parse_kernels *kernels = eddy_token_parse_kernels_for(encoder->context->isa);
    out->offsets[0] = 0;
    for (size_t row = 0; row < text->count; row += EDDY_BLOCK) {
        size_t count = EDDY_MIN(text->count - row, EDDY_BLOCK);
        EDDY_TRY(eddy_poll_for(encoder->context, text->bounds[row + count], err));
        kernels->resume(out->codes, out->offsets + row, &vocabulary->index, text->bytes.data,
                        text->bounds + row, count);
    }
    out->code_count = out->offsets[text->count];
    return EDDY_OK;
}
