// Recipes that use the library's own encoders, for the encodings that need a search. Their children
// come back here to be stored at random.
#include "encodings/encode_numbers.h"
#include "encodings/pco/encode.h"
#include "encodings/strings/vocabulary.h"
#include "encodings/zstd/encode.h"
#include "model/store.h"

typedef struct random_encoder {
    eddy_encoder base;
    eddy_arena arena;
    unsigned depth;
} random_encoder;

static cell cell_of_vector(const eddy_vector *values, type dtype, size_t row) {
    if (!eddy_bit_or_all(values->valid, row))
        return NULL_CELL;
    if (is_bool(dtype))
        return bool_cell(eddy_bit_get(values->data, row));
    size_t width = byte_width(dtype);
    uint64_t bits = 0;
    memcpy(&bits, (const uint8_t *)values->data + row * width, width);
    return is_float(dtype) ? float_cell_of_bits(bits, dtype)
                           : big_cell(big_load(&bits, width, is_signed(dtype)));
}

static eddy_status store_child(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                               const eddy_dtype *dtype, eddy_role role, eddy_error *err) {
    (void)role;
    (void)err;
    column rows = new_column(dtype, values->count);
    for (size_t i = 0; i < rows.length; i++)
        rows.cells[i] = cell_of_vector(values, dtype, i);
    *out = store(rows, ((random_encoder *)encoder)->depth);
    return EDDY_OK;
}

static void reset_arena(void *arena) {
    eddy_arena_reset(arena);
}

static eddy_encoder *new_encoder(unsigned depth) {
    random_encoder *encoder = NEW(random_encoder, 1);
    encoder->arena.context = trial_context;
    encoder->depth = depth;
    encoder->base = (eddy_encoder){.context = trial_context,
                                   .arena = &encoder->arena,
                                   .oldest_reader = EDDY_LATEST_READER,
                                   .compress = store_child};
    trial_own(&encoder->arena, reset_arena);
    return &encoder->base;
}

// Returns whether any row is valid, which the encoders need.
static bool make_vector(eddy_vector *out, column rows) {
    eddy_lane lane = rows.dtype->lane;
    size_t width = eddy_lane_size(lane);
    uint8_t *data = NEW(uint8_t, rows.length * width + EDDY_SLACK);
    uint64_t *valid = NEW(uint64_t, rows.length / 64 + EDDY_BLOCK_WORDS);
    eddy_heap_entry *heap = NEW(eddy_heap_entry, is_string(rows.dtype) ? rows.length : 0);
    for (size_t i = 0; i < rows.length; i++) {
        const datum *row = rows.cells[i].value;
        if (row == NULL)
            continue;
        eddy_bit_put(valid, i, true);
        if (row->tag == TAG_BYTES) {
            heap[i].bytes = (eddy_buffer){.data = (uint8_t *)row->bytes.data, row->bytes.size};
            ((eddy_view *)data)[i] = eddy_view_of(row->bytes, (uint32_t)i, 0);
        } else if (row->tag == TAG_FLOAT) {
            memcpy(data + i * width, &row->bits, width);
        } else {
            big_store(data + i * width, width, row->integer);
        }
    }
    *out = eddy_vector_flat(lane, data, rows.length);
    out->valid = has_nulls(rows) ? valid : NULL;
    out->heap = heap;
    out->heap_count = is_string(rows.dtype) ? rows.length : 0;
    return eddy_bits_any(valid, rows.length);
}

static bool is_wide_float(type dtype) {
    return is_float(dtype) && byte_width(dtype) > 2;
}

static eddy_array *write_floats(column rows, unsigned depth, bool splits_bits) {
    eddy_vector raw;
    if (!make_vector(&raw, rows))
        return NULL;
    eddy_encoder *encoder = new_encoder(depth);
    eddy_vector values;
    expect_ok(eddy_encode_fill_nulls(&values, encoder, &raw, &test_error));
    eddy_vector sample = eddy_vector_flat(values.lane, values.data, smaller(values.count, 16));
    eddy_array *array = NULL;
    if (splits_bits) {
        eddy_alprd_plan plan;
        expect_ok(eddy_alprd_search(&plan, encoder, &sample, &test_error));
        expect_ok(eddy_alprd_encode(&array, encoder, &values, rows.dtype, &plan, &test_error));
    } else {
        eddy_alp_plan plan = {.e = (unsigned)draw(byte_width(rows.dtype) == 4 ? 11 : 19)};
        plan.f = plan.e - (unsigned)smaller(plan.e, draw(4));
        expect_ok(eddy_alp_encode(&array, encoder, &values, rows.dtype, plan, &test_error));
    }
    return array;
}

static eddy_array *write_alp(column rows, unsigned depth) {
    return write_floats(rows, depth, false);
}

static eddy_array *write_alprd(column rows, unsigned depth) {
    return write_floats(rows, depth, true);
}

static bool suits_pco(type dtype) {
    return is_primitive(dtype) && byte_width(dtype) > 1;
}

static eddy_array *write_pco(column rows, unsigned depth) {
    eddy_vector values;
    eddy_array *array = NULL;
    if (make_vector(&values, rows))
        expect_ok(eddy_pco_encode(&array, new_encoder(depth), &values, rows.dtype, &test_error));
    return array;
}

static bool suits_zstd(type dtype) {
    return is_primitive(dtype) || is_string(dtype);
}

static eddy_array *write_zstd(column rows, unsigned depth) {
    eddy_vector values;
    eddy_array *array = NULL;
    if (make_vector(&values, rows))
        expect_ok(eddy_zstd_encode(&array, new_encoder(depth), &values, rows.dtype, &test_error));
    return array;
}

static eddy_array *write_tokens(column rows, unsigned depth, eddy_token_scheme scheme) {
    eddy_vector values;
    if (!make_vector(&values, rows) || eddy_views_size(&values) == 0)
        return NULL;
    bool is_fsst = scheme == EDDY_SCHEME_FSST;
    eddy_encoder *encoder = new_encoder(depth);
    eddy_joined text;
    eddy_lesson lesson;
    eddy_vocabulary vocabulary;
    eddy_array *array = NULL;
    expect_ok(eddy_join_views(&text, encoder, &values, eddy_views_size(&values), &test_error));
    expect_ok(eddy_tokens_learn(&lesson, encoder, &text, scheme, &test_error));
    expect_ok((is_fsst ? eddy_fsst_vocabulary : eddy_onpair_vocabulary)(&vocabulary, encoder->arena,
                                                                        &lesson, &test_error));
    expect_ok((is_fsst ? eddy_fsst_encode : eddy_onpair_encode)(&array, encoder, &vocabulary, &text,
                                                                rows.dtype, &test_error));
    return array;
}

static eddy_array *write_fsst(column rows, unsigned depth) {
    return write_tokens(rows, depth, EDDY_SCHEME_FSST);
}

static eddy_array *write_onpair(column rows, unsigned depth) {
    return write_tokens(rows, depth, EDDY_SCHEME_ONPAIR);
}

const recipe ENCODER_RECIPES[] = {
    {"vortex.alp", is_wide_float, write_alp, 40, false, NULL},
    {"vortex.alprd", is_wide_float, write_alprd, 10, false, NULL},
    {"vortex.pco", suits_pco, write_pco, 2, false, NULL},
    {"vortex.zstd", suits_zstd, write_zstd, 2, false, NULL},
    {"vortex.fsst", is_string, write_fsst, 20, false, NULL},
    {"vortex.onpair", is_string, write_onpair, 12, false, NULL},
    {0},
};
