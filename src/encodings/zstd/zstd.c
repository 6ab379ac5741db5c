// vortex.zstd: the valid rows' numbers or strings, in zstd frames.
#include <inttypes.h>

#include "array/node.h"
#include "array/node_writer.h"
#include "encodings/strings/heap.h"
#include "encodings/strings/rows.h"
#include "encodings/valid_rows.h"
#include "encodings/zstd/encode.h"
#include "encodings/zstd/frame.h"
#include "encodings/zstd/node.h"
#include "kernels/move.h"

typedef struct zstd_cursor {
    eddy_cursor base;
    eddy_lane lane;
    size_t frame_count;
    const uint64_t *starts;
    eddy_zstd_decoder decoder;
    // The frame last decompressed.
    size_t frame;
    eddy_buffer bytes;
    eddy_buffer views;
    const uint8_t *values; // The one or the other; NULL if there is no such frame.
    eddy_string_heap heap;
    uint64_t *places;
} zstd_cursor;

static eddy_status parse_frame(uint64_t *size, uint64_t *count, eddy_bytes message, eddy_lane lane,
                               eddy_error *err) {
    eddy_proto_message frame;
    EDDY_TRY(eddy_proto_parse(&frame, message, err));
    *size = frame.field[eddy_proto_has(&frame, 3) ? 3 : 1].value; // Only Vortex 0.39 has field 3.
    bool is_string = lane == EDDY_LANE_VIEW;
    *count = is_string ? frame.field[2].value : *size / eddy_lane_size(lane);
    if (is_string ? *count > *size / sizeof(uint32_t) : *size % eddy_lane_size(lane) != 0) {
        return eddy_fail_corrupt(err, "a frame of %" PRIu64 " bytes cannot hold %" PRIu64 " values",
                                 *size, *count);
    }
    return EDDY_OK;
}

static eddy_status parse_frames(eddy_zstd_state *state, const eddy_node *node, eddy_error *err) {
    uint64_t *starts = state->table;
    uint64_t *sizes = starts + state->frame_count + 1;
    const eddy_buffer *frames = node->buffers + (node->buffer_count - state->frame_count);
    size_t listed = 0;
    for (eddy_bytes rest = node->metadata; rest.size > 0;) {
        eddy_proto_field field;
        EDDY_TRY(eddy_proto_next_field(&field, &rest, err));
        if (field.number != 2 || listed++ >= state->frame_count)
            continue;
        size_t i = listed - 1;
        uint64_t count = 0;
        EDDY_TRY(parse_frame(&sizes[i], &count, field.bytes, node->dtype->storage->lane, err));
        EDDY_TRY(eddy_zstd_expect_size(frames[i].size, sizes[i], err));
        if (count > node->length - starts[i])
            return eddy_fail_corrupt(err, "its frames hold more values than it has rows");
        starts[i + 1] = starts[i] + count;
    }
    if (listed != state->frame_count) {
        return eddy_fail_corrupt(err, "it lists %zu frames, but has %" PRIu64, listed,
                                 state->frame_count);
    }
    return EDDY_OK;
}

static eddy_status zstd_deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    const eddy_dtype *dtype = node->dtype->storage;
    eddy_proto_message metadata;
    EDDY_TRY(eddy_node_expect_dtype(
        node, dtype->kind == EDDY_KIND_PRIMITIVE || eddy_dtype_is_string(dtype), err));
    EDDY_TRY(eddy_node_expect(node, node->buffer_count, 0, 1, err));
    EDDY_TRY(eddy_proto_parse(&metadata, node->metadata, err));
    uint64_t dictionary_size = metadata.field[1].value;
    if (dictionary_size > 0 &&
        (node->buffer_count == 0 || node->buffers[0].size != dictionary_size))
        return eddy_fail_corrupt(err, "it lacks its dictionary of %" PRIu64 " bytes",
                                 dictionary_size);

    size_t frame_count = node->buffer_count - (dictionary_size > 0);
    size_t state_size = eddy_zstd_state_size(frame_count);
    eddy_zstd_state *state = eddy_arena_zeroed(node->arena, 1, state_size);
    if (state == NULL)
        return eddy_fail_memory(err);
    state->frame_count = frame_count;
    EDDY_TRY(parse_frames(state, node, err));
    eddy_array *validity = NULL;
    EDDY_TRY(eddy_node_validity(&validity, node, 0, err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_zstd,
        .buffers = node->buffers,
        .buffer_count = node->buffer_count,
        .validity = validity,
        .state = state,
        .state_size = state_size,
    };
    return eddy_node_finish(out, node, parts, err);
}

static eddy_status zstd_serialize(eddy_node_writer *node, const eddy_array *array,
                                  eddy_error *err) {
    unsigned first_reader = array->validity != NULL ? EDDY_ZSTD_NULL_STRINGS_FIRST_READER
                                                    : EDDY_ZSTD_STRINGS_FIRST_READER;
    if (eddy_dtype_is_string(array->dtype->storage) && node->oldest_reader < first_reader)
        return eddy_node_decline(node);
    const eddy_zstd_state *state = array->state;
    if (array->buffer_count > state->frame_count)
        eddy_proto_put_uint(&node->metadata, 1, array->buffers[0].size);
    for (size_t i = 0; i < state->frame_count; i++) {
        size_t begun = eddy_proto_begin(&node->metadata, 2);
        eddy_proto_put_uint(&node->metadata, 1, state->table[state->frame_count + 1 + i]);
        eddy_proto_put_uint(&node->metadata, 2, state->table[i + 1] - state->table[i]);
        eddy_proto_end(&node->metadata, begun);
    }
    for (size_t i = 0; i < array->buffer_count; i++)
        EDDY_TRY(eddy_node_put_buffer(node, array->buffers[i], 1, err));
    return eddy_node_put_validity(node, array, err);
}

static void drop_frame(void *object) {
    zstd_cursor *cursor = object;
    eddy_allowance_release(cursor->decoder.allowance, &cursor->bytes);
    eddy_allowance_release(cursor->decoder.allowance, &cursor->views);
    cursor->values = NULL;
}

static eddy_status view_strings(zstd_cursor *cursor, size_t count, eddy_error *err) {
    eddy_isa isa = eddy_cursor_isa(&cursor->base);
    EDDY_TRY(eddy_allowance_spend(cursor->decoder.allowance, count * sizeof(eddy_view),
                                  "the strings of a zstd frame", err));
    EDDY_TRY(eddy_buffer_new_items(&cursor->views, cursor->base.binding->reader->context, count,
                                   sizeof(eddy_view), err));
    if (!eddy_text_kernels_for(isa)->view_sized_strings(
            (eddy_view *)cursor->views.data, cursor->bytes.data, cursor->bytes.size, count))
        return eddy_fail_corrupt(err, "a zstd frame does not hold exactly %zu strings", count);
    // Zeros now part the strings, so the whole is UTF-8 only if each of them is.
    if (eddy_array_needs_utf8_check(cursor->base.array))
        return eddy_expect_utf8(eddy_buffer_bytes(cursor->bytes), isa, err);
    return EDDY_OK;
}

static eddy_status need_frame(zstd_cursor *cursor, size_t frame, eddy_error *err) {
    if (cursor->values != NULL && cursor->frame == frame)
        return EDDY_OK;
    drop_frame(cursor);
    const eddy_array *array = cursor->base.array;
    bool is_string = cursor->lane == EDDY_LANE_VIEW;
    size_t first = array->buffer_count - cursor->frame_count;
    uint64_t size = cursor->starts[cursor->frame_count + 1 + frame];
    if (is_string && size > EDDY_MAX_STRING_SIZE)
        return eddy_fail(err, EDDY_ELIMIT, "a zstd frame of strings passes the limit of 2 GiB");
    EDDY_TRY(eddy_zstd_decompress(&cursor->bytes, &cursor->decoder, array->buffers[first + frame],
                                  first > 0 ? array->buffers[0] : (eddy_buffer){0}, size, err));
    if (is_string)
        EDDY_TRY(view_strings(cursor, cursor->starts[frame + 1] - cursor->starts[frame], err));
    cursor->frame = frame;
    cursor->values = is_string ? cursor->views.data : cursor->bytes.data;
    return EDDY_OK;
}

static size_t frame_of(const zstd_cursor *cursor, uint64_t value) {
    return eddy_upper_bound(cursor->starts, cursor->frame_count, value) - 1;
}

// Gives the values where they lie in their frame, or else joins them in `storage`.
static eddy_status read_range(const void **out, uint8_t *storage, zstd_cursor *cursor,
                              const eddy_rows *rows, eddy_error *err) {
    size_t width = eddy_lane_size(cursor->lane);
    size_t count = 0;
    for (size_t done = 0; done < rows->count; done += count) {
        uint64_t next = rows->start + done;
        size_t frame = frame_of(cursor, next);
        uint8_t *to = storage + done * width;
        count = EDDY_MIN(rows->count - done, cursor->starts[frame + 1] - next);
        if (rows->demand != NULL &&
            eddy_bits_next(rows->demand, done, done + count) >= done + count) {
            memset(to, 0, count * width);
            continue;
        }
        EDDY_TRY(need_frame(cursor, frame, err));
        const void *from = cursor->values + (next - cursor->starts[frame]) * width;
        uint32_t source = 0;
        if (cursor->lane == EDDY_LANE_VIEW)
            EDDY_TRY(eddy_string_heap_share(&source, &cursor->heap, cursor->bytes, err));
        if (count == rows->count)
            *out = from;
        else if (source == 0)
            memcpy(to, from, count * width);
        else
            eddy_move_kernels_for(eddy_cursor_isa(&cursor->base))
                ->rebase_views((eddy_view *)to, from, source, count);
    }
    return EDDY_OK;
}

// Strings are copied, so that a few of them do not keep whole frames alive.
static eddy_status pick(uint8_t *out, zstd_cursor *cursor, size_t index, eddy_error *err) {
    size_t width = eddy_lane_size(cursor->lane);
    if (cursor->lane != EDDY_LANE_VIEW) {
        memcpy(out, cursor->values + index * width, width);
        return EDDY_OK;
    }
    eddy_heap_entry frame = {.bytes = cursor->bytes};
    eddy_bytes text = eddy_view_bytes((const eddy_view *)cursor->values + index, &frame);
    return eddy_string_heap_copy((eddy_view *)out, &cursor->heap, text, err);
}

// Serves all the rows of one frame before the next, so that none is decompressed twice.
static eddy_status read_each(uint8_t *out, zstd_cursor *cursor, const eddy_rows *rows,
                             eddy_error *err) {
    size_t width = eddy_lane_size(cursor->lane);
    uint64_t *places = cursor->places;
    size_t waiting = eddy_wanted_places(places, rows, eddy_cursor_isa(&cursor->base));
    memset(out, 0, rows->count * width);
    for (bool is_first = true; waiting > 0; is_first = false) {
        if (!is_first || cursor->values == NULL)
            EDDY_TRY(need_frame(cursor, frame_of(cursor, eddy_row_at(rows, places[0])), err));
        const uint64_t *bounds = &cursor->starts[cursor->frame];
        size_t left = 0;
        for (size_t i = 0; i < waiting; i++) {
            uint64_t index = eddy_row_at(rows, places[i]) - bounds[0];
            if (index < bounds[1] - bounds[0])
                EDDY_TRY(pick(out + places[i] * width, cursor, index, err));
            else
                places[left++] = places[i];
        }
        waiting = left;
    }
    return EDDY_OK;
}

static eddy_status zstd_read(eddy_vector *out, eddy_cursor *base, const eddy_rows *rows,
                             eddy_error *err) {
    zstd_cursor *cursor = (zstd_cursor *)base;
    eddy_isa isa = eddy_cursor_isa(base);
    uint8_t *storage = eddy_cursor_output(base, rows, cursor->lane);
    const void *values = storage;
    bool is_string = cursor->lane == EDDY_LANE_VIEW;
    eddy_string_heap_restart(&cursor->heap);
    if (is_string ? eddy_rows_are_dense(rows, isa) : rows->indices == NULL)
        EDDY_TRY(read_range(&values, storage, cursor, rows, err));
    else
        EDDY_TRY(read_each(storage, cursor, rows, err));
    eddy_cursor_count(base, EDDY_COUNTER_VALUES_DECODED, eddy_wanted_count(rows, isa));
    *out = is_string ? eddy_string_heap_vector(&cursor->heap, values, rows->count)
                     : eddy_vector_flat(cursor->lane, values, rows->count);
    return EDDY_OK;
}

static eddy_status zstd_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                             eddy_error *err) {
    const eddy_zstd_state *state = array->state;
    eddy_lane lane = array->dtype->storage->lane;
    zstd_cursor *cursor = eddy_cursor_new(binding, array, sizeof *cursor, eddy_block_size(lane));
    uint64_t *places = eddy_arena_allocate(&binding->arena, eddy_block_size(EDDY_LANE_U64));
    if (cursor == NULL || places == NULL)
        return eddy_fail_memory(err);
    cursor->base.read = zstd_read;
    cursor->base.gather = zstd_read;
    cursor->lane = lane;
    cursor->frame_count = state->frame_count;
    cursor->starts = state->table;
    cursor->decoder.arena = &binding->arena;
    cursor->decoder.allowance = &binding->reader->allowance;
    cursor->places = places;
    EDDY_TRY(eddy_string_heap_init(&cursor->heap, binding, err));
    EDDY_TRY(eddy_arena_defer(&binding->arena, drop_frame, cursor, err));
    return eddy_valid_rows_open(out, array, &cursor->base, state->table[state->frame_count],
                                binding, err);
}

static void zstd_describe(eddy_printer *printer, const eddy_array *array) {
    const eddy_zstd_state *state = array->state;
    eddy_print(printer, " frames=%" PRIu64, state->frame_count);
    if (array->buffer_count > state->frame_count)
        eddy_print(printer, " dictionary=%zu", array->buffers[0].size);
}

const eddy_encoding eddy_encoding_zstd = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.zstd",
    .loads_parts = true,
    .deserialize = zstd_deserialize,
    .serialize = zstd_serialize,
    .open = zstd_open,
    .describe = zstd_describe,
};
