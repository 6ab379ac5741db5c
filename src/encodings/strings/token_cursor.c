#include "encodings/strings/token_cursor.h"

#include <inttypes.h>

#include "kernels/move.h"

enum {
    LONGEST_IN_RUN = 1 << 16, // Longer strings gain nothing from one run, whose room this bounds.
    GROUP_CODES = 1024 // Scattered rows share room, and a UTF-8 check, up to this many codes.
};

eddy_status eddy_token_table_new(eddy_token_table *out, eddy_token_cursor *cursor, size_t count,
                                 size_t width, eddy_error *err) {
    size_t size = count * width + EDDY_LONGEST_TOKEN;
    uint8_t *bytes = eddy_arena_allocate(&cursor->base.binding->arena, size + count);
    if (bytes == NULL)
        return eddy_fail_memory(err);
    memset(bytes + count * width, 0, EDDY_LONGEST_TOKEN);
    *out = (eddy_token_table){bytes, bytes + size, count, width};
    return EDDY_OK;
}

eddy_status eddy_token_cursor_need_table(eddy_token_cursor *cursor, eddy_error *err) {
    if (cursor->table.count > 0)
        return EDDY_OK;
    eddy_token_table table;
    EDDY_TRY(cursor->format->load_table(&table, cursor, err));
    cursor->table = table;
    return EDDY_OK;
}

static bool can_do_without_table(const eddy_token_cursor *cursor, uint64_t code_count) {
    return cursor->table.count == 0 && cursor->format->expand_few != NULL &&
           code_count <= EDDY_FEW_CODES - cursor->codes_without_table;
}

// Decodes all the rows' codes in one run and cuts it by their lengths, unless something is amiss in
// any row, wanted or not.
static eddy_status read_run(bool *is_done, eddy_view *views, eddy_token_cursor *cursor,
                            const eddy_rows *rows, eddy_error *err) {
    eddy_isa isa = eddy_cursor_isa(&cursor->base);
    const eddy_text_kernels *text = eddy_text_kernels_for(isa);
    EDDY_TRY(eddy_extents_read_ends(cursor->extents, rows, err));
    eddy_code_walk walk = {.next = cursor->extents->pairs[0],
                           .stop = cursor->extents->pairs[1],
                           .reads_ahead = rows->count > EDDY_FEW_CODES};
    uint64_t code_count = walk.stop - walk.next;
    if (walk.next > walk.stop || walk.stop > cursor->code_count ||
        can_do_without_table(cursor, code_count))
        return EDDY_OK;

    eddy_vector lengths;
    eddy_rows all = {.start = rows->start, .count = rows->count};
    EDDY_TRY(
        eddy_cursor_read_as(&lengths, cursor->lengths, &all, EDDY_LANE_U32, cursor->sizes, err));
    if (eddy_move_kernels_for(isa)->greatest[2](lengths.data, rows->count) > LONGEST_IN_RUN)
        return EDDY_OK;
    uint32_t *bounds = cursor->bounds;
    uint32_t likely_offset = (uint32_t)cursor->heap.used;
    text->bounds_from_sizes(bounds, lengths.data, rows->count, likely_offset);
    size_t expected = bounds[rows->count] - likely_offset;
    if (expected / EDDY_LONGEST_TOKEN > code_count)
        return EDDY_OK;

    // The lengths may lie, so there is room for one piece to overshoot them.
    EDDY_TRY(eddy_token_cursor_need_table(cursor, err));
    size_t overshoot = EDDY_MIN(code_count, EDDY_BLOCK) * cursor->table.width;
    eddy_string_room room;
    cursor->heap.expects_more =
        cursor->base.array->length - rows->start >= 4 * EDDY_BLOCK && rows->count >= EDDY_BLOCK / 2;
    EDDY_TRY(eddy_string_heap_reserve(&room, &cursor->heap, expected + overshoot, err));
    size_t size = 0;
    while (walk.next < walk.stop && size <= expected) {
        EDDY_TRY(cursor->format->next_codes(&walk, cursor, err));
        if (!walk.is_sound)
            return EDDY_OK;
        size += eddy_token_kernels_for(isa)->expand(room.bytes + room.offset + size, &cursor->table,
                                                    walk.codes, walk.count);
    }
    if (size != expected)
        return EDDY_OK;
    if (room.offset != likely_offset)
        text->bounds_from_sizes(bounds, lengths.data, rows->count, room.offset);
    if (eddy_array_needs_utf8_check(cursor->base.array) &&
        !eddy_strings_are_utf8(room.bytes, bounds, rows->count, isa))
        return EDDY_OK;
    eddy_string_heap_commit(&cursor->heap, size);
    text->make_views(views, room.bytes, bounds, rows->count, room.source);
    eddy_cursor_count(&cursor->base, EDDY_COUNTER_VALUES_DECODED, rows->count);
    *is_done = true;
    return EDDY_OK;
}

static eddy_status next_sound_codes(eddy_code_walk *walk, eddy_token_cursor *cursor,
                                    eddy_error *err) {
    EDDY_TRY(cursor->format->next_codes(walk, cursor, err));
    if (!walk->is_sound)
        return eddy_fail_corrupt(err, "a compressed string has a code that stands for nothing");
    return EDDY_OK;
}

static eddy_code_walk walk_of(const eddy_extents *extents, size_t index) {
    const uint64_t *pair = &extents->pairs[2 * index];
    bool next_is_close = index + 1 < extents->count && pair[2] - pair[1] < EDDY_BLOCK / 4;
    return (eddy_code_walk){.next = pair[0], .stop = pair[1], .reads_ahead = next_is_close};
}

// The size of a long row, for which the worst case would be far too much room.
static eddy_status measure_row(uint64_t *out, eddy_token_cursor *cursor, eddy_code_walk walk,
                               eddy_error *err) {
    // No byte takes more than two codes.
    uint64_t least = (walk.stop - walk.next) / 2;
    *out = least > EDDY_MAX_STRING_SIZE ? least : 0;
    while (walk.next < walk.stop && *out <= EDDY_MAX_STRING_SIZE) {
        EDDY_TRY(next_sound_codes(&walk, cursor, err));
        for (size_t i = 0; i < walk.count; i++)
            *out += cursor->table.sizes[walk.codes[i]];
    }
    return EDDY_OK;
}

// Decodes wanted rows `first` up to `stop` end to end, into `views` from `first` on.
static eddy_status read_group(eddy_view *views, eddy_token_cursor *cursor, size_t first,
                              size_t stop, uint64_t most_bytes, eddy_error *err) {
    eddy_isa isa = eddy_cursor_isa(&cursor->base);
    const eddy_token_kernels *kernels = eddy_token_kernels_for(isa);
    eddy_string_room room;
    EDDY_TRY(eddy_string_heap_reserve(&room, &cursor->heap, most_bytes, err));
    uint32_t *bounds = cursor->bounds;
    size_t end = bounds[0] = room.offset;
    for (size_t i = first; i < stop; i++) {
        for (eddy_code_walk walk = walk_of(cursor->extents, i); walk.next < walk.stop;) {
            size_t size = 0;
            EDDY_TRY(next_sound_codes(&walk, cursor, err));
            if (cursor->table.count == 0)
                EDDY_TRY(cursor->format->expand_few(room.bytes + end, &size, cursor, &walk, err));
            else
                size = kernels->expand(room.bytes + end, &cursor->table, walk.codes, walk.count);
            end += size;
        }
        bounds[i + 1 - first] = (uint32_t)end;
    }
    if (eddy_array_needs_utf8_check(cursor->base.array) &&
        !eddy_strings_are_utf8(room.bytes, bounds, stop - first, isa))
        return eddy_fail_utf8(err);
    eddy_string_heap_commit(&cursor->heap, end - room.offset);
    eddy_text_kernels_for(isa)->make_views(views + first, room.bytes, bounds, stop - first,
                                           room.source);
    return EDDY_OK;
}

// Moves the first `extents->count` views to their places, and empties the others.
static void spread_views(eddy_view *views, size_t count, const eddy_extents *extents) {
    memset(views + extents->count, 0, (count - extents->count) * sizeof *views);
    for (size_t i = extents->count; i-- > 0 && extents->places[i] != i;) {
        views[extents->places[i]] = views[i];
        views[i] = (eddy_view){0};
    }
}

static eddy_status read_each(eddy_view *views, eddy_token_cursor *cursor, const eddy_rows *rows,
                             eddy_error *err) {
    eddy_extents *extents = cursor->extents;
    const uint64_t *pairs = extents->pairs;
    EDDY_TRY(eddy_extents_read_wanted(extents, rows, cursor->code_count, err));
    for (size_t first = 0, stop = 0; first < extents->count; first = stop) {
        uint64_t codes = 0;
        do {
            codes += pairs[2 * stop + 1] - pairs[2 * stop];
            stop++;
        } while (stop < extents->count &&
                 codes + pairs[2 * stop + 1] - pairs[2 * stop] <= GROUP_CODES);
        if (can_do_without_table(cursor, codes))
            cursor->codes_without_table += codes;
        else
            EDDY_TRY(eddy_token_cursor_need_table(cursor, err));
        uint64_t most_bytes = codes * EDDY_LONGEST_TOKEN;
        if (codes > GROUP_CODES)
            EDDY_TRY(measure_row(&most_bytes, cursor, walk_of(extents, first), err));
        EDDY_TRY(read_group(views, cursor, first, stop, most_bytes, err));
    }
    spread_views(views, rows->count, extents);
    eddy_cursor_count(&cursor->base, EDDY_COUNTER_VALUES_DECODED, extents->count);
    return EDDY_OK;
}

static eddy_status check_lengths(const eddy_view *views, eddy_token_cursor *cursor,
                                 const eddy_rows *rows, eddy_error *err) {
    eddy_vector lengths;
    eddy_rows same = eddy_rows_untargeted(rows);
    EDDY_TRY(eddy_cursor_read(&lengths, cursor->lengths, &same, err));
    const eddy_vector *values = eddy_vector_values(&lengths);
    for (size_t i = 0; i < cursor->extents->count; i++) {
        size_t place = cursor->extents->places[i];
        uint64_t length =
            eddy_integer_at(values->data, values->lane, eddy_vector_slot(&lengths, place));
        if (length != views[place].size) {
            return eddy_fail_corrupt(
                err, "a compressed string has %u bytes, but its stored length is %" PRId64,
                views[place].size, (int64_t)length);
        }
    }
    return EDDY_OK;
}

static eddy_status token_read(eddy_vector *out, eddy_cursor *base, const eddy_rows *rows,
                              eddy_error *err) {
    eddy_token_cursor *cursor = (eddy_token_cursor *)base;
    if (eddy_rows_want_sizes(rows))
        return eddy_cursor_read_as(out, cursor->lengths, rows, EDDY_SIZES_LANE, rows->target, err);
    eddy_view *views = eddy_cursor_output(base, rows, EDDY_LANE_VIEW);
    bool is_dense = eddy_rows_are_dense(rows, eddy_cursor_isa(base));
    bool is_done = false;
    eddy_string_heap_restart(&cursor->heap);
    if (is_dense)
        EDDY_TRY(read_run(&is_done, views, cursor, rows, err));
    if (!is_done)
        EDDY_TRY(read_each(views, cursor, rows, err));
    // Rows read one by one need no lengths, but those may be what was amiss.
    if (is_dense && !is_done)
        EDDY_TRY(check_lengths(views, cursor, rows, err));
    *out = eddy_string_heap_vector(&cursor->heap, views, rows->count);
    return EDDY_OK;
}

eddy_status eddy_token_cursor_open(eddy_token_cursor **out, const eddy_array *array,
                                   eddy_binding *binding, size_t size,
                                   const eddy_token_format *format, uint64_t code_count,
                                   eddy_error *err) {
    eddy_token_cursor *cursor =
        eddy_cursor_new(binding, array, size, eddy_block_size(EDDY_LANE_VIEW));
    if (cursor == NULL)
        return eddy_fail_memory(err);
    cursor->base.read = token_read;
    cursor->base.gather = token_read;
    cursor->format = format;
    cursor->code_count = code_count;
    cursor->sizes = eddy_arena_allocate(&binding->arena, eddy_block_size(EDDY_LANE_U32));
    cursor->bounds = eddy_arena_allocate(&binding->arena, eddy_block_size(EDDY_LANE_U32));
    cursor->codes = eddy_arena_allocate(&binding->arena, eddy_block_size(EDDY_LANE_U16));
    if (cursor->sizes == NULL || cursor->bounds == NULL || cursor->codes == NULL)
        return eddy_fail_memory(err);
    *out = cursor;
    EDDY_TRY(eddy_string_heap_init(&cursor->heap, binding, err));
    EDDY_TRY(eddy_cursor_open(&cursor->lengths, array->children[EDDY_TOKEN_LENGTHS], binding, err));
    return eddy_extents_open(&cursor->extents, array->children[EDDY_TOKEN_OFFSETS], binding, err);
}
