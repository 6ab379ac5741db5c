#include "encodings/pco/decoder.h"

#include "kernels/move.h"

void eddy_pco_decoder_init(eddy_pco_decoder *out, eddy_context *context, eddy_isa isa) {
    out->isa = isa;
    out->allowance = NULL;
    out->tables = (eddy_arena){.context = context};
    memset(out->streams, 0, sizeof out->streams);
    out->count = 0;
    out->done = 0;
}

void eddy_pco_decoder_release(eddy_pco_decoder *decoder) {
    eddy_arena_reset(&decoder->tables);
    for (size_t i = 0; i < EDDY_PCO_VARIABLES; i++)
        eddy_allowance_release(decoder->allowance, &decoder->streams[i].history);
}

eddy_status eddy_pco_start_chunk(eddy_pco_decoder *decoder, eddy_bytes metadata, unsigned major,
                                 eddy_lane lane, eddy_error *err) {
    eddy_arena_reset(&decoder->tables);
    return eddy_pco_parse_chunk(&decoder->chunk, &decoder->tables, metadata, major, lane, err);
}

// The bytes that hold each latent.
static size_t held_size(const eddy_pco_variable *variable) {
    return variable->width == 64 ? sizeof(uint64_t) : sizeof(uint32_t);
}

static bool has_history(const eddy_pco_chunk *chunk, const eddy_pco_variable *variable) {
    return variable->is_delta && chunk->delta != EDDY_PCO_CONSECUTIVE;
}

static eddy_status read_delta_state(eddy_pco_decoder *decoder, size_t index, eddy_error *err) {
    const eddy_pco_variable *variable = &decoder->chunk.variables[index];
    eddy_pco_stream *stream = &decoder->streams[index];
    size_t state_count = decoder->chunk.state_count;
    if (!has_history(&decoder->chunk, variable)) {
        for (size_t i = 0; i < state_count; i++)
            stream->sums[i] = eddy_pco_take(&decoder->bits, variable->width);
        return EDDY_OK;
    }
    EDDY_TRY(eddy_pco_expect(&decoder->bits, state_count * variable->width, err));
    size_t size = held_size(variable);
    size_t needed = (state_count + stream->stored_count) * size;
    if (stream->history.size < needed) {
        eddy_allowance_release(decoder->allowance, &stream->history);
        EDDY_TRY(eddy_allowance_spend(decoder->allowance, needed, "a pco page", err));
        EDDY_TRY(eddy_buffer_new(&stream->history, decoder->tables.context, needed, err));
    }
    for (size_t i = 0; i < state_count; i++) {
        uint64_t latent = eddy_pco_take(&decoder->bits, variable->width);
        memcpy(stream->history.data + i * size, &latent, size);
    }
    return EDDY_OK;
}

eddy_status eddy_pco_start_page(eddy_pco_decoder *decoder, eddy_bytes page, size_t count,
                                eddy_error *err) {
    const eddy_pco_chunk *chunk = &decoder->chunk;
    decoder->bits = (eddy_pco_bits){.bytes = page};
    decoder->count = count;
    decoder->done = 0;
    for (size_t i = 0; i < EDDY_PCO_VARIABLES; i++) {
        const eddy_pco_variable *variable = &chunk->variables[i];
        eddy_pco_stream *stream = &decoder->streams[i];
        if (variable->width == 0)
            continue;
        bool is_shorter = variable->is_delta || i == EDDY_PCO_LOOKBACKS;
        stream->stored_count = is_shorter ? count - EDDY_MIN(count, chunk->state_count) : count;
        if (stream->stored_count > 0 && variable->bin_count == 0)
            return eddy_fail_corrupt(err, "a pco page has values, but its chunk has no bins");
        if (variable->is_delta)
            EDDY_TRY(read_delta_state(decoder, i, err));
        for (size_t k = 0; k < EDDY_COUNT_OF(stream->states); k++) {
            uint64_t state = eddy_pco_take(&decoder->bits, variable->bins.table_log);
            stream->states[k] = variable->bin_count > 0 ? variable->bins.entries[state] : 0;
        }
    }
    return eddy_pco_align(&decoder->bits, err);
}

// Moves to the padded copy once a batch could reach past the page.
static void keep_within_reach(eddy_pco_decoder *decoder, const eddy_pco_bins *bins) {
    eddy_pco_bits *bits = &decoder->bits;
    size_t left = bits->bytes.size - bits->at / 8;
    size_t reach = EDDY_PCO_BATCH / 8 * (bins->table_log + bins->max_offset_bits);
    if (left >= reach + EDDY_PCO_OVERREAD || bits->bytes.data == decoder->tail)
        return;
    if (left > 0)
        memcpy(decoder->tail, bits->bytes.data + bits->at / 8, left);
    memset(decoder->tail + left, 0, EDDY_PCO_MAX_REACH);
    *bits = (eddy_pco_bits){.bytes = {decoder->tail, left}, .at = bits->at % 8};
}

static eddy_status read_stored(void *out, eddy_pco_decoder *decoder, size_t index, size_t count,
                               eddy_error *err) {
    const eddy_pco_kernels *kernels = eddy_pco_kernels_for(decoder->isa);
    const eddy_pco_variable *variable = &decoder->chunk.variables[index];
    eddy_pco_bits *bits = &decoder->bits;
    keep_within_reach(decoder, &variable->bins);
    bits->at = kernels->read_symbols(decoder->symbols, decoder->streams[index].states,
                                     &variable->bins, bits->bytes.data, bits->at, count);
    bits->at = kernels->read_offsets[variable->width == 64](out, decoder->symbols, &variable->bins,
                                                            bits->bytes.data, bits->at, count);
    return eddy_pco_expect(bits, 0, err);
}

static eddy_status check_lookbacks(const eddy_pco_decoder *decoder, size_t count, eddy_error *err) {
    const uint32_t *lookbacks = (const uint32_t *)decoder->latents[EDDY_PCO_LOOKBACKS];
    uint32_t faults = 0;
    for (size_t i = 0; i < count; i++)
        faults |= lookbacks[i] - 1 >= decoder->chunk.window;
    return faults == 0 ? EDDY_OK : eddy_fail_corrupt(err, "a pco lookback leaves its window");
}

// Gives the next `count` latents of a variable, with its delta encoding undone.
static eddy_status read_latents(const void **out, eddy_pco_decoder *decoder, size_t index,
                                size_t count, eddy_error *err) {
    const eddy_pco_kernels *kernels = eddy_pco_kernels_for(decoder->isa);
    const eddy_pco_chunk *chunk = &decoder->chunk;
    const eddy_pco_variable *variable = &chunk->variables[index];
    eddy_pco_stream *stream = &decoder->streams[index];
    bool is_wide = variable->width == 64;
    size_t size = held_size(variable);
    // The state stands for the first latents, so the stored ones run ahead and end early.
    size_t stored = stream->stored_count - EDDY_MIN(stream->stored_count, decoder->done);
    stored = EDDY_MIN(stored, count);

    if (has_history(chunk, variable)) {
        uint8_t *batch = stream->history.data + decoder->done * size;
        *out = batch;
        if (stored == 0)
            return EDDY_OK;
        EDDY_TRY(read_stored(batch + chunk->state_count * size, decoder, index, stored, err));
        if (chunk->delta == EDDY_PCO_CONV1)
            kernels->convolve((uint32_t *)batch, &chunk->filter,
                              (uint32_t)eddy_low_bits(variable->width), stored);
        else
            kernels->look_back[is_wide](stream->history.data, decoder->done + chunk->state_count,
                                        (const uint32_t *)decoder->latents[EDDY_PCO_LOOKBACKS],
                                        stored);
        return EDDY_OK;
    }

    uint8_t *latents = (uint8_t *)decoder->latents[index];
    *out = latents;
    if (stored > 0)
        EDDY_TRY(read_stored(latents, decoder, index, stored, err));
    if (index == EDDY_PCO_LOOKBACKS)
        return check_lookbacks(decoder, stored, err);
    if (variable->is_delta) {
        memset(latents + stored * size, 0, (count - stored) * size);
        for (size_t i = chunk->state_count; i-- > 0;)
            stream->sums[i] = kernels->running_sum[is_wide](latents, stream->sums[i], count);
    }
    return EDDY_OK;
}

static eddy_status decode_batch(void *out, eddy_pco_decoder *decoder, size_t count,
                                eddy_error *err) {
    const eddy_pco_chunk *chunk = &decoder->chunk;
    const void *latents[EDDY_PCO_VARIABLES] = {NULL};
    for (size_t i = 0; i < EDDY_PCO_VARIABLES; i++)
        if (chunk->variables[i].width > 0)
            EDDY_TRY(read_latents(&latents[i], decoder, i, count, err));

    const void *primary = latents[EDDY_PCO_PRIMARY];
    if (chunk->join.mode != EDDY_PCO_DICT) {
        eddy_pco_join_kernels_for(decoder->isa)
            ->join(out, &chunk->join, primary, latents[EDDY_PCO_SECONDARY], count);
        return EDDY_OK;
    }
    const eddy_move_kernels *move = eddy_move_kernels_for(decoder->isa);
    if (move->greatest[EDDY_LANE_U32](primary, count) >= chunk->dictionary_size)
        return eddy_fail_corrupt(err, "a pco code is outside its dictionary");
    move->lookup[eddy_lane_log2(chunk->join.lane)][EDDY_LANE_U32](out, chunk->dictionary, primary,
                                                                  count);
    return EDDY_OK;
}

eddy_status eddy_pco_decode(void *out, eddy_pco_decoder *decoder, size_t count, eddy_error *err) {
    size_t size = eddy_lane_size(decoder->chunk.join.lane);
    for (size_t at = 0; at < count; at += EDDY_PCO_BATCH) {
        size_t batch = EDDY_MIN(count - at, EDDY_PCO_BATCH);
        EDDY_TRY(decode_batch((uint8_t *)out + at * size, decoder, batch, err));
        decoder->done += batch;
    }
    return decoder->done == decoder->count ? eddy_pco_align(&decoder->bits, err) : EDDY_OK;
}
