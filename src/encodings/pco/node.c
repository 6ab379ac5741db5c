#include "encodings/pco/node.h"

#include <inttypes.h>

#include "array/node.h"
#include "array/node_writer.h"
#include "encodings/pco/chunk.h"

enum {
    FIRST_READER_OF_FORMAT_4 = 59
};

// `state` has room for `page_count` pages, of which `*pages` are filled.
static eddy_status add_chunk(eddy_pco_state *state, size_t *pages, eddy_bytes message,
                             eddy_error *err) {
    while (message.size > 0) {
        eddy_proto_field field;
        EDDY_TRY(eddy_proto_next_field(&field, &message, err));
        if (field.number != 1)
            continue;
        eddy_proto_message page;
        EDDY_TRY(eddy_proto_parse(&page, field.bytes, err));
        uint64_t count = page.field[1].value;
        if (count > EDDY_PCO_MAX_VALUES)
            return eddy_fail_corrupt(err, "a page of %" PRIu64 " values is too long", count);
        if (*pages == state->page_count)
            return eddy_fail_corrupt(err, "there are more pages than buffers");
        state->largest_page = EDDY_MAX(state->largest_page, count);
        state->page_starts[*pages + 1] = state->page_starts[*pages] + count;
        state->page_starts[state->page_count + 1 + *pages] = state->chunk_count;
        ++*pages;
    }
    state->chunk_count++;
    return EDDY_OK;
}

static eddy_status count_chunks(size_t *out, eddy_bytes metadata, eddy_error *err) {
    *out = 0;
    while (metadata.size > 0) {
        eddy_proto_field field;
        EDDY_TRY(eddy_proto_next_field(&field, &metadata, err));
        *out += field.number == 2;
    }
    return EDDY_OK;
}

static eddy_status parse_metadata(eddy_pco_state *state, eddy_bytes metadata, eddy_error *err) {
    eddy_bytes header = {0};
    size_t pages = 0;
    while (metadata.size > 0) {
        eddy_proto_field field;
        EDDY_TRY(eddy_proto_next_field(&field, &metadata, err));
        if (field.number == 1)
            header = field.bytes;
        else if (field.number == 2)
            EDDY_TRY(add_chunk(state, &pages, field.bytes, err));
    }
    if (pages < state->page_count)
        return eddy_fail_corrupt(err, "there are more buffers than chunks and pages");
    return eddy_pco_parse_header(&state->major, header, err);
}

static eddy_status pco_deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    bool is_numeric = node->dtype->storage->kind == EDDY_KIND_PRIMITIVE;
    EDDY_TRY(
        eddy_node_expect_dtype(node, is_numeric && eddy_lane_size(node->dtype->lane) > 1, err));
    EDDY_TRY(eddy_node_expect(node, node->buffer_count, 0, 1, err));
    size_t chunk_count = 0;
    EDDY_TRY(count_chunks(&chunk_count, node->metadata, err));
    if (chunk_count > node->buffer_count)
        return eddy_fail_corrupt(err, "there are more chunks than buffers");

    size_t page_count = node->buffer_count - chunk_count;
    size_t state_size = eddy_pco_state_size(page_count);
    eddy_pco_state *state = eddy_arena_zeroed(node->arena, 1, state_size);
    if (state == NULL)
        return eddy_fail_memory(err);
    state->page_count = page_count;
    EDDY_TRY(parse_metadata(state, node->metadata, err));

    eddy_array *validity = NULL;
    EDDY_TRY(eddy_node_validity(&validity, node, 0, err));
    uint64_t count = eddy_pco_value_count(state);
    if (count > node->length || (validity == NULL && count < node->length))
        return eddy_fail_corrupt(err, "the pages hold %" PRIu64 " values for %" PRIu64 " rows",
                                 count, node->length);
    eddy_array_parts parts = {.encoding = &eddy_encoding_pco,
                              .buffers = node->buffers,
                              .buffer_count = node->buffer_count,
                              .validity = validity,
                              .state = state,
                              .state_size = state_size};
    return eddy_node_finish(out, node, parts, err);
}

static eddy_status pco_serialize(eddy_node_writer *node, const eddy_array *array, eddy_error *err) {
    const eddy_pco_state *state = array->state;
    bool has_minor = state->major >= 4;
    if (has_minor && node->oldest_reader < FIRST_READER_OF_FORMAT_4)
        return eddy_node_decline(node);
    const uint8_t header[] = {(uint8_t)state->major, 1};
    eddy_proto_writer *metadata = &node->metadata;
    eddy_proto_put_bytes(metadata, 1, (eddy_bytes){header, has_minor ? 2 : 1});
    size_t page = 0;
    for (size_t chunk = 0; chunk < state->chunk_count; chunk++) {
        size_t chunk_field = eddy_proto_begin(metadata, 2);
        for (; page < state->page_count && eddy_pco_chunk_of(state, page) == chunk; page++) {
            size_t page_field = eddy_proto_begin(metadata, 1);
            uint64_t count = state->page_starts[page + 1] - state->page_starts[page];
            eddy_proto_put_uint(metadata, 1, count);
            eddy_proto_end(metadata, page_field);
        }
        eddy_proto_end(metadata, chunk_field);
    }
    for (size_t i = 0; i < array->buffer_count; i++)
        EDDY_TRY(eddy_node_put_buffer(node, array->buffers[i], 1, err));
    return eddy_node_put_validity(node, array, err);
}

static void pco_describe(eddy_printer *printer, const eddy_array *array) {
    const eddy_pco_state *state = array->state;
    eddy_print(printer, " format=%u chunks=%zu pages=%zu", state->major, state->chunk_count,
               state->page_count);
}

const eddy_encoding eddy_encoding_pco = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.pco",
    .loads_parts = true,
    .deserialize = pco_deserialize,
    .serialize = pco_serialize,
    .open = eddy_pco_open,
    .describe = pco_describe,
};
