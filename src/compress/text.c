#include "compress/text.h"

#include "array/edition.h"
#include "base/watch.h"
#include "encodings/chunked.h"
#include "encodings/encode_rows.h"
#include "encodings/plain.h"
#include "encodings/strings/token_nodes.h"
#include "encodings/zstd/encode.h"

enum {
    // Below these sizes, a scheme cannot pay for its table and its extra children.
    LEAST_FSST_SIZE = 512,
    LEAST_ONPAIR_SIZE = 16 << 10,
    LEAST_ZSTD_SIZE = 64,
    // More text than this is split, which bounds scratch memory and keeps offsets in 32 bits.
    PIECE_SIZE = 64 << 20,
    // A choice is kept for so many chunks. Plain text has no size by which to see it go stale.
    USES_OF_PLAIN = 3,
    USES_OF_OTHERS = 63,
    CHILD_COST = EDDY_NODE_COST + EDDY_BUFFER_COST
};

// Bit-packing pads to whole blocks.
static uint64_t packed_size(uint64_t count, unsigned bits) {
    uint64_t plain_width = bits <= 16 ? (bits + 7) / 8 : 4;
    return CHILD_COST + EDDY_MIN(eddy_align_up(count, EDDY_BLOCK) * bits / 8, count * plain_width);
}

uint64_t eddy_text_guess(size_t count, uint64_t size) {
    uint64_t plain = CHILD_COST + size + packed_size(count + 1, eddy_bit_width(size));
    uint64_t table = EDDY_MIN(LEAST_FSST_SIZE + size / 4, 2048);
    uint64_t lengths = packed_size(count, eddy_bit_width(2 * size / (count + 1)));
    uint64_t codes = size * 2 / 5 + count / 2;
    uint64_t offsets = packed_size(count + 1, eddy_bit_width(codes));
    return EDDY_MIN(plain, CHILD_COST + table + codes + offsets + lengths);
}

static bool may_use_zstd(const eddy_encoder *encoder, const eddy_vector *values, uint64_t size) {
    bool has_nulls = values->valid != NULL && !eddy_bits_all(values->valid, values->count);
    unsigned first_reader =
        has_nulls ? EDDY_ZSTD_NULL_STRINGS_FIRST_READER : EDDY_ZSTD_STRINGS_FIRST_READER;
    return encoder->is_compact && encoder->oldest_reader >= first_reader &&
           size >= LEAST_ZSTD_SIZE && size <= EDDY_ZSTD_LONGEST_STRING;
}

eddy_status eddy_text_try_zstd(eddy_array **best, eddy_encoder *encoder, const eddy_vector *values,
                               const eddy_dtype *dtype, eddy_error *err) {
    if (!encoder->is_compact || !may_use_zstd(encoder, values, eddy_views_size(values)))
        return EDDY_OK;
    eddy_array *trial = NULL;
    EDDY_TRY(eddy_zstd_encode(&trial, encoder, values, dtype, err));
    if (eddy_stored_size(trial) < eddy_stored_size(*best))
        *best = trial;
    return EDDY_OK;
}

// Tokens are slower to read than plain text, so they must save a real part of it.
static bool do_tokens_pay(const eddy_lesson *lesson, const eddy_joined *text) {
    uint32_t shortest = UINT32_MAX;
    uint32_t longest = 0;
    for (size_t row = 0; row < text->count; row++) {
        uint32_t size = text->bounds[row + 1] - text->bounds[row];
        shortest = EDDY_MIN(shortest, size);
        longest = EDDY_MAX(longest, size);
    }
    size_t size = text->bytes.size;
    // Even steps make the offsets a sequence, which is free.
    uint64_t plain =
        size + (shortest == longest ? 0 : packed_size(text->count + 1, eddy_bit_width(size)));
    uint64_t codes = lesson->scheme == EDDY_SCHEME_FSST
                         ? lesson->code_count
                         : packed_size(lesson->code_count, lesson->code_bits);
    uint64_t tokens = CHILD_COST + lesson->table_size + codes +
                      packed_size(text->count + 1, eddy_bit_width(lesson->code_count)) +
                      packed_size(text->count, eddy_bit_width(longest - shortest));
    return tokens + plain / 32 < plain;
}

static eddy_status encode_tokens(eddy_array **out, eddy_encoder *encoder,
                                 const eddy_vocabulary *vocabulary, const eddy_joined *text,
                                 const eddy_dtype *dtype, eddy_error *err) {
    EDDY_TRY(eddy_poll_for(encoder->context, text->bytes.size, err));
    if (vocabulary->scheme == EDDY_SCHEME_FSST)
        return eddy_fsst_encode(out, encoder, vocabulary, text, dtype, err);
    return eddy_onpair_encode(out, encoder, vocabulary, text, dtype, err);
}

// Leaves `*out` NULL if tokens would not pay.
static eddy_status try_new_tokens(eddy_array **out, eddy_encoder *encoder,
                                  eddy_text_history *history, const eddy_joined *text,
                                  const eddy_dtype *dtype, eddy_error *err) {
    if (text->bytes.size < LEAST_FSST_SIZE)
        return EDDY_OK;
    bool is_onpair = text->bytes.size >= LEAST_ONPAIR_SIZE &&
                     eddy_release_reads(encoder->oldest_reader, eddy_encoding_onpair.id);
    eddy_lesson lesson;
    EDDY_TRY(eddy_poll_for(encoder->context, text->bytes.size, err));
    EDDY_TRY(eddy_tokens_learn(&lesson, encoder, text,
                               is_onpair ? EDDY_SCHEME_ONPAIR : EDDY_SCHEME_FSST, err));
    if (!do_tokens_pay(&lesson, text))
        return EDDY_OK;
    eddy_vocabulary passing;
    eddy_vocabulary *vocabulary = history != NULL ? &history->vocabulary : &passing;
    eddy_arena *arena = history != NULL ? &history->arena : encoder->arena;
    EDDY_TRY(is_onpair ? eddy_onpair_vocabulary(vocabulary, arena, &lesson, err)
                       : eddy_fsst_vocabulary(vocabulary, arena, &lesson, err));
    return encode_tokens(out, encoder, vocabulary, text, dtype, err);
}

// Leaves `*out` NULL if the last choice no longer fits.
static eddy_status repeat_choice(eddy_array **out, eddy_encoder *encoder,
                                 eddy_text_history *history, const eddy_vector *values,
                                 const eddy_joined *text, const eddy_dtype *dtype,
                                 eddy_error *err) {
    // How large a table pays depends on the amount of text.
    size_t size = text->bytes.size;
    if (history->uses_left == 0 || size > 4 * history->size || 4 * size < history->size)
        return EDDY_OK;
    history->uses_left--;
    if (history->choice == EDDY_TEXT_PLAIN)
        return eddy_varbin_encode(out, encoder, text, dtype, err);
    if (history->choice == EDDY_TEXT_TOKENS)
        EDDY_TRY(encode_tokens(out, encoder, &history->vocabulary, text, dtype, err));
    else if (may_use_zstd(encoder, values, size))
        EDDY_TRY(eddy_zstd_encode(out, encoder, values, dtype, err));
    uint64_t expected = history->stored_size * size / history->size;
    if (*out != NULL && eddy_stored_size(*out) > expected + expected / 16)
        *out = NULL;
    return EDDY_OK;
}

static void remember(eddy_text_history *history, const eddy_array *result, size_t size) {
    bool has_tokens =
        result->encoding == &eddy_encoding_fsst || result->encoding == &eddy_encoding_onpair;
    bool is_plain = result->encoding == &eddy_encoding_varbin;
    history->choice = is_plain ? EDDY_TEXT_PLAIN : EDDY_TEXT_ZSTD;
    if (has_tokens)
        history->choice = EDDY_TEXT_TOKENS;
    else
        eddy_arena_reset(&history->arena);
    history->size = size;
    history->stored_size = eddy_stored_size(result);
    if (size >= LEAST_FSST_SIZE)
        history->uses_left = is_plain ? USES_OF_PLAIN : USES_OF_OTHERS;
}

static eddy_status compress_piece(eddy_array **out, eddy_encoder *encoder,
                                  eddy_text_history *history, const eddy_vector *values,
                                  size_t size, const eddy_dtype *dtype, eddy_error *err) {
    *out = NULL;
    eddy_joined text;
    EDDY_TRY(eddy_poll_for(encoder->context, size, err));
    EDDY_TRY(eddy_join_views(&text, encoder, values, size, err));
    if (history != NULL) {
        EDDY_TRY(repeat_choice(out, encoder, history, values, &text, dtype, err));
        if (*out != NULL)
            return EDDY_OK;
        history->uses_left = 0;
        eddy_arena_reset(&history->arena);
    }
    // Only a single value can pass the size of a piece, and its codes would take several times
    // that.
    if (size <= PIECE_SIZE)
        EDDY_TRY(try_new_tokens(out, encoder, history, &text, dtype, err));
    if (*out == NULL)
        EDDY_TRY(eddy_varbin_encode(out, encoder, &text, dtype, err));
    EDDY_TRY(eddy_text_try_zstd(out, encoder, values, dtype, err));
    if (history != NULL)
        remember(history, *out, size);
    return EDDY_OK;
}

// The rows from `first` on that fit in a piece, or else that row alone.
static eddy_status cut_piece(eddy_vector *out, size_t *size, eddy_encoder *encoder,
                             const eddy_vector *values, size_t first, eddy_error *err) {
    const eddy_view *views = values->data;
    size_t stop = first;
    for (*size = 0; stop < values->count; stop++) {
        size_t more = eddy_bit_or_all(values->valid, stop) ? views[stop].size : 0;
        if (stop > first && *size + more > PIECE_SIZE)
            break;
        *size += more;
    }
    *out = *values;
    out->data = views + first;
    out->count = stop - first;
    if (values->valid == NULL)
        return EDDY_OK;
    uint64_t *valid = eddy_encode_scratch(encoder, eddy_words_for(out->count), sizeof *valid);
    if (valid == NULL)
        return eddy_fail_memory(err);
    eddy_bits_copy(valid, 0, values->valid, first, out->count);
    out->valid = valid;
    return EDDY_OK;
}

static eddy_status compress_pieces(eddy_array **out, eddy_encoder *encoder,
                                   eddy_text_history *history, const eddy_vector *values,
                                   const eddy_dtype *dtype, eddy_error *err) {
    EDDY_LIST(eddy_array *) pieces = {0};
    eddy_vector rows;
    for (size_t first = 0; first < values->count; first += rows.count) {
        size_t size = 0;
        EDDY_TRY(cut_piece(&rows, &size, encoder, values, first, err));
        // Lends the encoder another arena, so that each piece's scratch memory is freed with it.
        eddy_arena *lasting = encoder->arena;
        eddy_arena scratch = {.context = encoder->context};
        eddy_array *piece = NULL;
        encoder->arena = &scratch;
        eddy_status status = compress_piece(&piece, encoder, history, &rows, size, dtype, err);
        encoder->arena = lasting;
        if (status == EDDY_OK)
            status = eddy_array_tie(lasting, eddy_array_retain(piece), err);
        eddy_arena_reset(&scratch);
        EDDY_TRY(status);
        EDDY_TRY(eddy_list_push(lasting, &pieces, err, piece));
    }
    EDDY_TRY(eddy_chunked_new(out, encoder->context, dtype, pieces.items, pieces.count, err));
    return eddy_array_tie(encoder->arena, *out, err);
}

eddy_status eddy_text_compress(eddy_array **out, eddy_encoder *encoder, eddy_text_history *history,
                               const eddy_vector *values, const eddy_dtype *dtype,
                               eddy_error *err) {
    uint64_t size = eddy_views_size(values);
    if (size > PIECE_SIZE && values->count > 1)
        return compress_pieces(out, encoder, history, values, dtype, err);
    return compress_piece(out, encoder, history, values, size, dtype, err);
}
