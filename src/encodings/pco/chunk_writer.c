#include "encodings/pco/chunk_writer.h"

#include "encodings/pco/code_table.h"
#include "encodings/pco/lookback.h"
#include "kernels/pco_split.h"

enum {
    MAX_PAGE_HEADER = 128, // Seven delta states, and four tANS states for each of three variables.
    MAX_BIN_SIZE = 11,
    WINDOW_LOG = 14 // Lookbacks can span the longest page.
};

typedef struct variable {
    unsigned width;    // 0 if the chunk does not have it.
    size_t skipped;    // How many fewer latents than numbers each page stores.
    uint64_t *latents; // Those of each page, one page after another.
    eddy_pco_binning binning;
    eddy_pco_code_table table;
} variable;

typedef struct chunk_writer {
    eddy_encoder *encoder;
    eddy_arena *arena;
    size_t count;
    size_t page_count;
    eddy_pco_recipe recipe;
    variable variables[EDDY_PCO_VARIABLES];
    uint64_t *delta_states; // Of each page.
    uint8_t *body_end;      // Each page's body is written backwards from here. A zero follows it.
} chunk_writer;

// For headers. The first byte starts as zero, and 16 more than are used must be writable.
typedef struct bit_writer {
    uint8_t *bytes;
    size_t at;
} bit_writer;

static void put_bits(bit_writer *out, uint64_t value, unsigned count) {
    uint8_t *first = out->bytes + out->at / 8;
    eddy_u128 bits = (eddy_u128)value << out->at % 8 | *first;
    memcpy(first, &bits, sizeof bits);
    out->at += count;
}

static size_t page_size(const chunk_writer *self, size_t page) {
    return eddy_pco_piece_size(page, self->count, EDDY_PCO_PAGE_VALUES);
}

static size_t first_latent(const variable *of, size_t page) {
    return page * (EDDY_PCO_PAGE_VALUES - of->skipped);
}

// Leaves `state_count` fewer latents for each page, one page after another.
static void take_differences(chunk_writer *self, size_t page) {
    const eddy_pco_split_kernels *kernels = eddy_pco_split_kernels_for(self->arena->context->isa);
    const variable *primary = &self->variables[EDDY_PCO_PRIMARY];
    size_t orders = self->recipe.state_count;
    size_t count = page_size(self, page);
    uint64_t *latents = primary->latents + page * EDDY_PCO_PAGE_VALUES;
    uint64_t centre = (uint64_t)1 << (primary->width - 1);
    for (size_t order = 0; order < orders; order++) {
        bool is_last = order + 1 == orders;
        self->delta_states[page * orders + order] = latents[0];
        kernels->difference(is_last ? primary->latents + first_latent(primary, page) : latents,
                            latents, count - order, is_last ? centre : 0,
                            eddy_low_bits(primary->width));
    }
}

// Fills in the latents of every variable, and may change the recipe to use lookbacks.
static eddy_status make_latents(chunk_writer *self, eddy_pco_binner *binner, const void *numbers,
                                eddy_error *err) {
    eddy_pco_recipe *recipe = &self->recipe;
    variable *primary = &self->variables[EDDY_PCO_PRIMARY];
    variable *secondary = &self->variables[EDDY_PCO_SECONDARY];
    size_t size = self->count * sizeof(uint64_t);
    primary->width = 8 * (unsigned)eddy_lane_size(recipe->join.lane);
    primary->latents = eddy_arena_allocate(self->arena, size);
    secondary->width = recipe->join.mode == EDDY_PCO_CLASSIC ? 0 : primary->width;
    secondary->latents = eddy_arena_allocate(self->arena, secondary->width > 0 ? size : 0);
    self->delta_states = eddy_arena_zeroed(
        self->arena, self->page_count * (recipe->state_count + 1), sizeof *self->delta_states);
    if (primary->latents == NULL || secondary->latents == NULL || self->delta_states == NULL)
        return eddy_fail_memory(err);
    eddy_pco_split_kernels_for(self->arena->context->isa)
        ->split(primary->latents, secondary->latents, &recipe->join, numbers, self->count);

    eddy_pco_lookbacks found;
    EDDY_TRY(eddy_pco_try_lookbacks(&found, self->arena, binner, recipe, primary->latents,
                                    self->count, err));
    if (found.lookbacks != NULL) {
        recipe->delta = EDDY_PCO_LOOKBACK;
        recipe->state_count = 1;
        for (size_t page = 0; page < self->page_count; page++)
            self->delta_states[page] = primary->latents[page * EDDY_PCO_PAGE_VALUES];
        primary->latents = found.differences;
        self->variables[EDDY_PCO_LOOKBACKS] =
            (variable){.width = 32, .skipped = 1, .latents = found.lookbacks};
    }
    primary->skipped = recipe->state_count;
    for (size_t page = 0; recipe->delta == EDDY_PCO_CONSECUTIVE && page < self->page_count; page++)
        take_differences(self, page);
    return EDDY_OK;
}

static eddy_status make_room_for_bodies(chunk_writer *self, eddy_error *err) {
    size_t most_bits = 0;
    for (size_t i = 0; i < EDDY_PCO_VARIABLES; i++)
        most_bits += self->variables[i].table.log + self->variables[i].table.codes.max_offset_bits;
    size_t largest_page = EDDY_MAX(page_size(self, 0), page_size(self, self->page_count - 1));
    size_t size = largest_page * most_bits / 8 + 16;
    uint8_t *body = eddy_arena_allocate(self->arena, size + 1);
    if (body == NULL)
        return eddy_fail_memory(err);
    self->body_end = body + size;
    *self->body_end = 0;
    return EDDY_OK;
}

static void put_recipe(bit_writer *out, const eddy_pco_recipe *recipe, unsigned width) {
    const eddy_pco_join *join = &recipe->join;
    put_bits(out, join->mode, 4);
    if (join->mode == EDDY_PCO_INT_MULT)
        put_bits(out, join->parameter, width);
    else if (join->mode == EDDY_PCO_FLOAT_MULT) // The latent of a positive float.
        put_bits(out, join->parameter | (eddy_low_bits(width) / 2 + 1), width);
    else if (join->mode == EDDY_PCO_FLOAT_QUANT)
        put_bits(out, join->parameter, 8);

    put_bits(out, recipe->delta, 4);
    if (recipe->delta == EDDY_PCO_NO_DELTA)
        return;
    if (recipe->delta == EDDY_PCO_CONSECUTIVE) {
        put_bits(out, recipe->state_count, 3);
    } else {
        put_bits(out, WINDOW_LOG - 1, 5);
        put_bits(out, 0, 4); // One latent of state.
    }
    put_bits(out, 0, 1); // The secondary variable is stored as it is.
}

static void put_bins(bit_writer *out, const variable *of) {
    const eddy_pco_code_table *table = &of->table;
    put_bits(out, table->log, 4);
    put_bits(out, of->binning.bin_count, 15);
    for (size_t i = 0; i < of->binning.bin_count; i++) {
        put_bits(out, table->weights[i] - 1, table->log);
        put_bits(out, table->codes.of_bin[i].lower, of->width);
        put_bits(out, table->codes.of_bin[i].offset_bits, eddy_pco_bit_length(of->width));
    }
}

static eddy_status write_metadata(eddy_buffer *out, chunk_writer *self, eddy_error *err) {
    size_t most = 32;
    for (size_t i = 0; i < EDDY_PCO_VARIABLES; i++)
        most += self->variables[i].binning.bin_count * MAX_BIN_SIZE;
    EDDY_TRY(eddy_encode_buffer(out, self->encoder, most, err));
    bit_writer bits = {out->data, 0};
    bits.bytes[0] = 0;
    put_recipe(&bits, &self->recipe, self->variables[EDDY_PCO_PRIMARY].width);
    for (size_t i = 0; i < EDDY_PCO_VARIABLES; i++)
        if (self->variables[i].width > 0)
            put_bins(&bits, &self->variables[i]);
    out->size = eddy_divide_up(bits.at, 8);
    return EDDY_OK;
}

// Leaves in `states` those with which a reader starts.
static void write_body(eddy_pco_backwards *out, uint32_t states[][4], const chunk_writer *self,
                       size_t page) {
    const eddy_pco_pack_kernels *kernels = eddy_pco_pack_kernels_for(self->arena->context->isa);
    size_t count = page_size(self, page);
    for (size_t batch = eddy_divide_up(count, EDDY_PCO_BATCH); batch-- > 0;) {
        size_t start = batch * EDDY_PCO_BATCH;
        for (size_t i = EDDY_PCO_VARIABLES; i-- > 0;) {
            const variable *each = &self->variables[i];
            if (each->width == 0 || start + each->skipped >= count)
                continue;
            size_t size = EDDY_MIN(count - each->skipped - start, EDDY_PCO_BATCH);
            size_t first = first_latent(each, page) + start;
            const uint16_t *bins = each->binning.bin_of + first;
            if (each->table.codes.max_offset_bits > 0)
                kernels->write_offsets(out, &each->table.codes, bins, each->latents + first, size);
            if (each->table.log > 0)
                kernels->write_symbols(out, states[i], &each->table.codes, bins, size);
        }
    }
}

static eddy_status write_page(eddy_buffer *out, chunk_writer *self, size_t page, eddy_error *err) {
    uint32_t states[EDDY_PCO_VARIABLES][4];
    for (size_t i = 0; i < EDDY_PCO_VARIABLES; i++)
        for (size_t k = 0; k < 4; k++)
            states[i][k] = (uint32_t)1 << self->variables[i].table.log;
    eddy_pco_backwards body = {.at = self->body_end};
    write_body(&body, states, self, page);
    unsigned skip = 8 - (unsigned)body.pending_count;
    body.at[-1] = (uint8_t)(body.pending << skip);
    size_t body_size = (size_t)(self->body_end - body.at) + (body.pending_count > 0);

    EDDY_TRY(eddy_encode_buffer(out, self->encoder, MAX_PAGE_HEADER + body_size, err));
    bit_writer header = {out->data, 0};
    header.bytes[0] = 0;
    size_t state_count = self->recipe.state_count;
    for (size_t i = 0; i < EDDY_PCO_VARIABLES; i++) {
        const variable *each = &self->variables[i];
        for (size_t k = 0; i == EDDY_PCO_PRIMARY && k < state_count; k++)
            put_bits(&header, self->delta_states[page * state_count + k], each->width);
        for (size_t k = 0; k < 4; k++)
            put_bits(&header, states[i][k] & eddy_low_bits(each->table.log), each->table.log);
    }
    size_t header_size = eddy_divide_up(header.at, 8);
    eddy_pco_pack_kernels_for(self->arena->context->isa)
        ->shift_down(out->data + header_size, body.at - 1, body_size, skip);
    out->size = header_size + body_size;
    return EDDY_OK;
}

eddy_status eddy_pco_write_chunk(eddy_buffer *metadata, eddy_buffer *pages, eddy_encoder *encoder,
                                 eddy_arena *arena, const void *numbers, size_t count,
                                 eddy_lane lane, eddy_error *err) {
    chunk_writer self = {.encoder = encoder,
                         .arena = arena,
                         .count = count,
                         .page_count = eddy_pco_piece_count(count, EDDY_PCO_PAGE_VALUES)};
    eddy_pco_binner *binner = eddy_pco_binner_new(arena, count);
    if (binner == NULL)
        return eddy_fail_memory(err);
    EDDY_TRY(eddy_pco_choose(&self.recipe, arena, binner, numbers, count, lane, err));
    EDDY_TRY(make_latents(&self, binner, numbers, err));

    for (variable *each = self.variables; each < self.variables + EDDY_PCO_VARIABLES; each++) {
        if (each->width == 0)
            continue;
        size_t stored = count - self.page_count * each->skipped;
        EDDY_TRY(eddy_pco_bin(&each->binning, binner, each->latents, stored, each->width, err));
        EDDY_TRY(eddy_pco_code_table_make(&each->table, arena, &each->binning, stored, err));
    }
    EDDY_TRY(write_metadata(metadata, &self, err));
    EDDY_TRY(make_room_for_bodies(&self, err));
    for (size_t page = 0; page < self.page_count; page++)
        EDDY_TRY(write_page(&pages[page], &self, page, err));
    return EDDY_OK;
}
