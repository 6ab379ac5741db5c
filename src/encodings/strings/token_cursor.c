#include "encodings/strings/token_cursor.h"

#include <inttypes.h>

#include "encodings/bounds.h"
#include "kernels/move.h"

enum {
    LONGEST_IN_RUN = 1 << 16 // Longer strings gain nothing from one run, whose room this bounds.
};

eddy_status eddy_token_table_new(eddy_token_table *out, eddy_token_cursor *cursor,
                                 eddy_error *err) {
    size_t count = cursor->token_count;
    size_t margin = EDDY_TOKEN_TABLE_MARGIN * sizeof(eddy_token_bytes);
    size_t size = margin + count * sizeof(eddy_token_bytes) + margin;
    uint8_t *bytes = eddy_arena_allocate(&cursor->base.binding->arena, size + count);
    if (bytes == NULL)
        return eddy_fail_memory(err);
    memset(bytes, 0, margin);
    memset(bytes + size - margin, 0, margin);
    *out = (eddy_token_table){
        .tokens = (eddy_token_bytes *)(bytes + margin), .sizes = bytes + size, .count = count};
    return EDDY_OK;
}

// OnPair's tokens are sorted and FSST's escapes come last, so ASCII text uses only these.
static size_t count_leading_ascii(const eddy_token_table *table, eddy_isa isa) {
    const eddy_text_kernels *kernels = eddy_text_kernels_for(isa);
    size_t count = 0;
    for (size_t step = 256; step > 0; step /= 16) {
        while (count + step <= table->count &&
               kernels->is_ascii((const uint8_t *)&table->tokens[count], step * EDDY_LONGEST_TOKEN))
            count += step;
    }
    return count;
}

eddy_status eddy_token_cursor_need_table(eddy_token_cursor *cursor, eddy_error *err) {
    if (cursor->table.count > 0)
        return EDDY_OK;
    eddy_token_table table;
    EDDY_TRY(cursor->format->load_table(&table, cursor, err));
    cursor->table = table;
    return EDDY_OK;
}

bool eddy_token_cursor_accepts(const eddy_token_cursor *cursor, const uint8_t *bytes, size_t count,
                               size_t ceiling) {
    return !eddy_array_needs_utf8_check(cursor->base.array) || ceiling < cursor->ascii_count ||
           eddy_strings_are_utf8(bytes, cursor->bounds, count, eddy_cursor_isa(&cursor->base));
}

// Sets the cursor's `bounds` by the rows' lengths. `*size` is SIZE_MAX if those are too great.
static eddy_status bound_by_lengths(size_t *size, eddy_token_cursor *cursor, const eddy_rows *rows,
                                    uint32_t first, eddy_error *err) {
    eddy_isa isa = eddy_cursor_isa(&cursor->base);
    eddy_vector lengths;
    eddy_rows all = {.start = rows->start, .count = rows->count};
    EDDY_TRY(
        eddy_cursor_read_as(&lengths, cursor->lengths, &all, EDDY_LANE_U32, cursor->sizes, err));
    *size = SIZE_MAX;
    if (eddy_move_kernels_for(isa)->greatest[2](lengths.data, rows->count) > LONGEST_IN_RUN)
        return EDDY_OK;
    eddy_text_kernels_for(isa)->bounds_from_sizes(cursor->bounds, lengths.data, rows->count, first);
    *size = cursor->bounds[rows->count] - first;
    return EDDY_OK;
}

// Decodes a walk into `bytes`, at the cursor's `bounds`. Says whether it gave just those strings.
static eddy_status expand_run(bool *is_sound, uint8_t *bytes, eddy_token_cursor *cursor,
                              eddy_code_walk walk, size_t row_count, eddy_error *err) {
    eddy_isa isa = eddy_cursor_isa(&cursor->base);
    EDDY_TRY(eddy_token_cursor_need_table(cursor, err));
    if (cursor->ascii_count == 0 && eddy_array_needs_utf8_check(cursor->base.array))
        cursor->ascii_count = count_leading_ascii(&cursor->table, isa);
    size_t end = cursor->bounds[0];
    size_t expected_end = cursor->bounds[row_count];
    while (walk.next < walk.stop && end <= expected_end) {
        size_t count = 0;
        EDDY_TRY(eddy_code_walk_next(cursor->codes, &count, &walk, cursor, err));
        if (!eddy_code_walk_is_sound(&walk, cursor))
            return EDDY_OK;
        end +=
            eddy_token_kernels_for(isa)->expand(bytes + end, &cursor->table, cursor->codes, count);
    }
    *is_sound =
        end == expected_end && eddy_token_cursor_accepts(cursor, bytes, row_count, walk.ceiling);
    return EDDY_OK;
}

// Makes room in the cursor's heap for a run, and moves the cursor's `bounds` there.
static eddy_status reserve_run(eddy_string_room *out, eddy_token_cursor *cursor,
                               const eddy_rows *rows, size_t size, eddy_error *err) {
    cursor->heap.expects_more =
        cursor->base.array->length - rows->start >= 4 * EDDY_BLOCK && rows->count >= EDDY_BLOCK / 2;
    EDDY_TRY(eddy_string_heap_reserve(out, &cursor->heap, size, err));
    uint32_t *bounds = cursor->bounds;
    uint32_t shift = out->offset - bounds[0];
    for (size_t i = 0, count = rows->count; shift != 0 && i <= count; i++)
        bounds[i] += shift;
    return EDDY_OK;
}

// Decodes all the rows' codes in one run and cuts it by their lengths, unless something is amiss in
// any row, wanted or not.
static eddy_status read_run(bool *is_done, eddy_vector *out, eddy_token_cursor *cursor,
                            const eddy_rows *rows, eddy_error *err) {
    EDDY_TRY(eddy_extents_read_ends(cursor->extents, rows, err));
    eddy_code_walk walk = {.next = cursor->extents->pairs[0], .stop = cursor->extents->pairs[1]};
    uint64_t code_count = walk.stop - walk.next;
    if (walk.next > walk.stop || walk.stop > cursor->code_count ||
        eddy_token_cursor_can_skip_table(cursor, code_count))
        return EDDY_OK;
    const eddy_bounds_target *target = eddy_rows_bounds_target(rows);
    size_t likely_offset = target != NULL ? target->used : cursor->heap.used;
    size_t size = 0;
    EDDY_TRY(bound_by_lengths(&size, cursor, rows, (uint32_t)likely_offset, err));
    if (size == SIZE_MAX || size / EDDY_LONGEST_TOKEN > code_count)
        return EDDY_OK;

    // The lengths may lie, so there is room for one piece to overshoot them.
    size_t needed = size + EDDY_MIN(code_count, EDDY_BLOCK) * EDDY_LONGEST_TOKEN;
    bool gives_bounds = target != NULL && eddy_unwanted_rows_are_empty(rows, cursor->bounds);
    if (gives_bounds && target->room.bytes.size > target->used + needed) {
        *out = eddy_vector_of_bounds(cursor->bounds, rows->count, &target->room);
        return expand_run(is_done, target->room.bytes.data, cursor, walk, rows->count, err);
    }
    eddy_string_room room;
    EDDY_TRY(reserve_run(&room, cursor, rows, needed, err));
    EDDY_TRY(expand_run(is_done, room.bytes, cursor, walk, rows->count, err));
    if (!*is_done)
        return EDDY_OK;
    eddy_string_heap_commit(&cursor->heap, size);
    if (gives_bounds) {
        *out = eddy_vector_of_bounds(cursor->bounds, rows->count,
                                     &cursor->heap.entries.items[room.source]);
        return EDDY_OK;
    }
    eddy_view *views = eddy_cursor_output(&cursor->base, rows, EDDY_LANE_VIEW);
    eddy_text_kernels_for(eddy_cursor_isa(&cursor->base))
        ->make_views(views, room.bytes, cursor->bounds, rows->count, room.source);
    *out = eddy_string_heap_vector(&cursor->heap, views, rows->count);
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
    bool is_dense = eddy_rows_are_dense(rows, eddy_cursor_isa(base));
    bool is_done = false;
    eddy_string_heap_restart(&cursor->heap);
    if (is_dense)
        EDDY_TRY(read_run(&is_done, out, cursor, rows, err));
    if (is_done) {
        eddy_cursor_count(base, EDDY_COUNTER_VALUES_DECODED, rows->count);
        return EDDY_OK;
    }
    eddy_view *views = eddy_cursor_output(base, rows, EDDY_LANE_VIEW);
    EDDY_TRY(eddy_token_gather(views, cursor, rows, err));
    spread_views(views, rows->count, cursor->extents);
    // Rows read one by one need no lengths, but those may be what was amiss.
    if (is_dense)
        EDDY_TRY(check_lengths(views, cursor, rows, err));
    *out = eddy_string_heap_vector(&cursor->heap, views, rows->count);
    return EDDY_OK;
}

eddy_status eddy_token_cursor_open(eddy_token_cursor **out, const eddy_array *array,
                                   eddy_binding *binding, size_t size,
                                   const eddy_token_format *format, eddy_error *err) {
    eddy_token_cursor *cursor =
        eddy_cursor_new(binding, array, size, eddy_block_size(EDDY_LANE_VIEW));
    if (cursor == NULL)
        return eddy_fail_memory(err);
    cursor->base.read = token_read;
    cursor->base.gather = token_read;
    cursor->format = format;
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
