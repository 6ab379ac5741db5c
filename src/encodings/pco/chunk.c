#include "encodings/pco/chunk.h"

#include "encodings/pco/bit_reader.h"

enum {
    NEWEST_MAJOR = 4,
    MAX_TABLE_LOG = 14,
    MAX_WINDOW_LOG = 24
};

typedef struct bin {
    uint64_t lower;
    uint32_t weight;
    unsigned offset_bits;
} bin;

eddy_status eddy_pco_parse_header(unsigned *major, eddy_bytes header, eddy_error *err) {
    if (header.size == 0 || (header.data[0] == NEWEST_MAJOR && header.size < 2))
        return eddy_fail_corrupt(err, "the pco header is cut short");
    *major = header.data[0];
    if (*major > NEWEST_MAJOR)
        return eddy_fail(err, EDDY_EUNSUPPORTED, "pco format %u is newer than Eddy", *major);
    return EDDY_OK;
}

static unsigned width_of(eddy_lane lane) {
    return 8 * (unsigned)eddy_lane_size(lane);
}

static bool is_finite_and_not_zero(uint64_t bits, eddy_lane lane) {
    uint64_t all = eddy_low_bits(width_of(lane) - 1);
    uint64_t infinity = all & ~eddy_low_bits(eddy_pco_mantissa_bits(lane));
    return (bits & all) != 0 && (bits & all) < infinity;
}

static eddy_status parse_dictionary(eddy_pco_chunk *chunk, eddy_pco_bits *bits, eddy_arena *arena,
                                    eddy_error *err) {
    eddy_lane lane = chunk->join.lane;
    size_t size = eddy_lane_size(lane);
    chunk->dictionary_size = eddy_pco_take(bits, 25);
    EDDY_TRY(eddy_pco_align(bits, err));
    EDDY_TRY(eddy_pco_expect(bits, chunk->dictionary_size * width_of(lane), err));
    uint8_t *numbers = eddy_arena_allocate(arena, chunk->dictionary_size * size);
    if (numbers == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < chunk->dictionary_size; i++) {
        uint64_t number = eddy_pco_number_of(eddy_pco_take(bits, width_of(lane)), lane);
        memcpy(numbers + i * size, &number, size);
    }
    chunk->dictionary = numbers;
    return EDDY_OK;
}

static eddy_status parse_mode(eddy_pco_chunk *chunk, eddy_pco_bits *bits, eddy_arena *arena,
                              unsigned major, eddy_error *err) {
    eddy_pco_join *join = &chunk->join;
    unsigned width = width_of(join->lane);
    unsigned mode = (unsigned)eddy_pco_take(bits, 4);
    // Format 0 gave the number of EDDY_PCO_INT_MULT to a mode that was withdrawn.
    if (mode > EDDY_PCO_DICT || (mode == EDDY_PCO_INT_MULT && major == 0))
        return eddy_fail(err, EDDY_EUNSUPPORTED, "pco mode %u is unknown", mode);
    join->mode = (eddy_pco_mode)mode;
    chunk->variables[EDDY_PCO_PRIMARY].width = mode == EDDY_PCO_DICT ? 32 : width;
    if (mode == EDDY_PCO_CLASSIC)
        return EDDY_OK;
    if (mode == EDDY_PCO_DICT)
        return parse_dictionary(chunk, bits, arena, err);

    chunk->variables[EDDY_PCO_SECONDARY].width = width;
    join->parameter = eddy_pco_take(bits, mode == EDDY_PCO_FLOAT_QUANT ? 8 : width);
    bool fits = eddy_lane_is_float(join->lane) == (mode != EDDY_PCO_INT_MULT);
    if (mode == EDDY_PCO_FLOAT_MULT) {
        join->parameter = eddy_pco_number_of(join->parameter, join->lane);
        fits = fits && is_finite_and_not_zero(join->parameter, join->lane);
    } else if (mode == EDDY_PCO_FLOAT_QUANT) {
        fits = fits && join->parameter <= eddy_pco_mantissa_bits(join->lane);
    }
    if (!fits || join->parameter == 0)
        return eddy_fail_corrupt(err, "pco mode %u does not fit its numbers or its parameter",
                                 mode);
    return EDDY_OK;
}

static eddy_status parse_filter(eddy_pco_chunk *chunk, eddy_pco_bits *bits, eddy_error *err) {
    eddy_pco_filter *filter = &chunk->filter;
    filter->shift = (unsigned)eddy_pco_take(bits, 5);
    filter->bias = (int64_t)(eddy_pco_take(bits, 64) ^ (uint64_t)1 << 63);
    filter->order = (unsigned)eddy_pco_take(bits, 5) + 1;
    eddy_i128 total_weight = 0;
    for (size_t i = 0; i < filter->order; i++) {
        filter->weights[i] = (int32_t)(eddy_pco_take(bits, 32) ^ (uint32_t)1 << 31);
        total_weight += EDDY_MAX((int64_t)filter->weights[i], -(int64_t)filter->weights[i]);
    }
    chunk->state_count = filter->order;

    unsigned width = chunk->variables[EDDY_PCO_PRIMARY].width;
    eddy_i128 bias = filter->bias < 0 ? -(eddy_i128)filter->bias : filter->bias;
    if (width > 32 || bias + (total_weight << width) >= (eddy_i128)1 << (2 * width - 1))
        return eddy_fail_corrupt(err, "a pco convolution could overflow");
    return EDDY_OK;
}

static eddy_status parse_delta(eddy_pco_chunk *chunk, eddy_pco_bits *bits, unsigned major,
                               eddy_error *err) {
    if (major < 3) {
        chunk->state_count = eddy_pco_take(bits, 3);
        chunk->delta = chunk->state_count > 0 ? EDDY_PCO_CONSECUTIVE : EDDY_PCO_NO_DELTA;
        chunk->variables[EDDY_PCO_PRIMARY].is_delta = chunk->state_count > 0;
        return EDDY_OK;
    }
    unsigned delta = (unsigned)eddy_pco_take(bits, 4);
    if (delta > EDDY_PCO_CONV1)
        return eddy_fail(err, EDDY_EUNSUPPORTED, "pco delta encoding %u is unknown", delta);
    chunk->delta = (eddy_pco_delta)delta;
    if (delta == EDDY_PCO_NO_DELTA)
        return EDDY_OK;
    chunk->variables[EDDY_PCO_PRIMARY].is_delta = true;
    if (delta == EDDY_PCO_CONV1)
        return parse_filter(chunk, bits, err);

    if (delta == EDDY_PCO_CONSECUTIVE) {
        chunk->state_count = eddy_pco_take(bits, 3);
        if (chunk->state_count == 0)
            return eddy_fail_corrupt(err, "pco differences have an order of 0");
    } else {
        uint64_t window_log = eddy_pco_take(bits, 5) + 1;
        uint64_t state_log = eddy_pco_take(bits, 4);
        if (window_log > MAX_WINDOW_LOG || state_log > window_log)
            return eddy_fail_corrupt(err, "a pco lookback window has an impossible size");
        chunk->window = (uint32_t)1 << window_log;
        chunk->state_count = (size_t)1 << state_log;
        chunk->variables[EDDY_PCO_LOOKBACKS].width = 32;
    }
    chunk->variables[EDDY_PCO_SECONDARY].is_delta = eddy_pco_take(bits, 1) != 0;
    return EDDY_OK;
}

static eddy_status parse_bins(bin *out, eddy_pco_variable *variable, eddy_pco_bits *bits,
                              eddy_error *err) {
    unsigned width = variable->width;
    uint64_t centre = variable->is_delta ? (uint64_t)1 << (width - 1) : 0;
    size_t total_weight = 0;
    for (size_t i = 0; i < variable->bin_count; i++) {
        out[i].weight = (uint32_t)eddy_pco_take(bits, variable->bins.table_log) + 1;
        out[i].lower = eddy_pco_take(bits, width) ^ centre;
        out[i].offset_bits = (unsigned)eddy_pco_take(bits, (unsigned)__builtin_ctz(width) + 1);
        total_weight += out[i].weight;
        variable->bins.max_offset_bits =
            EDDY_MAX(variable->bins.max_offset_bits, out[i].offset_bits);
    }
    EDDY_TRY(eddy_pco_expect(bits, 0, err));
    if (variable->bins.max_offset_bits > width)
        return eddy_fail_corrupt(err, "a pco bin is wider than its numbers");
    if (total_weight != (size_t)1 << variable->bins.table_log)
        return eddy_fail_corrupt(err, "the weights of pco's bins do not fill their table");
    return EDDY_OK;
}

// Bins that span no more than 32 bits fit in the tANS table itself, and decode in vectors. Leaves
// in each `lower` what the table should hold for that bin.
static eddy_status place_lowers(eddy_pco_variable *variable, bin *bins, eddy_arena *arena,
                                eddy_error *err) {
    if (variable->width <= 32)
        return EDDY_OK;
    uint64_t base = bins[0].lower; // Writers sort the bins.
    bool is_narrow = true;
    for (size_t i = 0; i < variable->bin_count; i++)
        is_narrow &=
            (eddy_u128)(bins[i].lower - base) + eddy_low_bits(bins[i].offset_bits) <= UINT32_MAX;
    if (is_narrow) {
        variable->bins.base = base;
        for (size_t i = 0; i < variable->bin_count; i++)
            bins[i].lower -= base;
        return EDDY_OK;
    }
    uint64_t *lowers = eddy_arena_allocate(arena, variable->bin_count * sizeof *lowers);
    if (lowers == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < variable->bin_count; i++) {
        lowers[i] = bins[i].lower;
        bins[i].lower = i;
    }
    variable->bins.lowers = lowers;
    return EDDY_OK;
}

// Uses up the weights.
static void fill_table(uint64_t *entries, unsigned table_log, bin *bins, size_t bin_count) {
    uint32_t size = (uint32_t)1 << table_log;
    uint32_t stride = eddy_pco_stride(size);
    uint32_t state = 0;
    for (size_t i = 0; i < bin_count; i++) {
        for (uint32_t k = 0; k < bins[i].weight; k++) {
            entries[state] = i;
            state = (state + stride) & (size - 1);
        }
    }
    for (state = 0; state < size; state++) {
        bin *owner = &bins[entries[state]];
        uint32_t counter = owner->weight++;
        unsigned state_bits = table_log - (31 - (unsigned)__builtin_clz(counter));
        entries[state] = eddy_pco_entry(state_bits, owner->offset_bits,
                                        (counter << state_bits) - size, (uint32_t)owner->lower);
    }
}

static eddy_status parse_variable(eddy_pco_variable *variable, eddy_pco_bits *bits,
                                  eddy_arena *arena, eddy_error *err) {
    unsigned table_log = (unsigned)eddy_pco_take(bits, 4);
    size_t bin_count = eddy_pco_take(bits, 15);
    size_t size = (size_t)1 << table_log;
    if (table_log > MAX_TABLE_LOG || bin_count > size || (bin_count <= 1 && table_log > 0))
        return eddy_fail_corrupt(err, "%zu pco bins cannot have %zu states", bin_count, size);
    variable->bins.table_log = table_log;
    variable->bin_count = bin_count;
    if (bin_count == 0)
        return EDDY_OK;

    bin *bins = eddy_arena_allocate(arena, bin_count * sizeof *bins);
    uint64_t *entries = eddy_arena_allocate(arena, size * sizeof *entries);
    if (bins == NULL || entries == NULL)
        return eddy_fail_memory(err);
    EDDY_TRY(parse_bins(bins, variable, bits, err));
    EDDY_TRY(place_lowers(variable, bins, arena, err));
    fill_table(entries, table_log, bins, bin_count);
    variable->bins.entries = entries;
    return EDDY_OK;
}

eddy_status eddy_pco_parse_chunk(eddy_pco_chunk *out, eddy_arena *arena, eddy_bytes metadata,
                                 unsigned major, eddy_lane lane, eddy_error *err) {
    *out = (eddy_pco_chunk){.join.lane = lane};
    eddy_pco_bits bits = {.bytes = metadata};
    EDDY_TRY(parse_mode(out, &bits, arena, major, err));
    EDDY_TRY(parse_delta(out, &bits, major, err));
    for (size_t i = 0; i < EDDY_PCO_VARIABLES; i++)
        if (out->variables[i].width > 0)
            EDDY_TRY(parse_variable(&out->variables[i], &bits, arena, err));
    return eddy_pco_align(&bits, err);
}
