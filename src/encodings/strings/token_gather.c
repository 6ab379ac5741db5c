// Decoding scattered FSST and OnPair rows. The codes of short rows are joined first, so that a
// whole group shares one expansion, one check and one run of views.
#include "encodings/strings/token_cursor.h"

enum {
    LONGEST_IN_GROUP = 256, // In codes.
    LONGEST_UNMEASURED = 4096
};

static eddy_status fail_code(eddy_error *err) {
    return eddy_fail_corrupt(err, "a compressed string has a code that stands for nothing");
}

static eddy_status next_sound_codes(size_t *count, eddy_code_walk *walk, eddy_token_cursor *cursor,
                                    eddy_error *err) {
    EDDY_TRY(eddy_code_walk_next(cursor->codes, count, walk, cursor, err));
    return eddy_code_walk_is_sound(walk, cursor) ? EDDY_OK : fail_code(err);
}

// Checks and keeps the `count` strings that the cursor's `bounds` mark in `room`.
static eddy_status finish_rows(eddy_view *views, eddy_token_cursor *cursor, eddy_string_room room,
                               size_t count, size_t ceiling, eddy_error *err) {
    if (!eddy_token_cursor_accepts(cursor, room.bytes, count, ceiling))
        return eddy_fail_utf8(err);
    eddy_string_heap_commit(&cursor->heap, cursor->bounds[count] - room.offset);
    eddy_text_kernels_for(eddy_cursor_isa(&cursor->base))
        ->make_views(views, room.bytes, cursor->bounds, count, room.source);
    return EDDY_OK;
}

// The size of a long row, for which the worst case would be far too much room.
static eddy_status measure_row(uint64_t *out, eddy_token_cursor *cursor, eddy_code_walk walk,
                               eddy_error *err) {
    // No byte takes more than two codes.
    uint64_t least = (walk.stop - walk.next) / 2;
    uint64_t size = least > EDDY_MAX_STRING_SIZE ? least : 0;
    while (walk.next < walk.stop && size <= EDDY_MAX_STRING_SIZE) {
        size_t count = 0;
        EDDY_TRY(next_sound_codes(&count, &walk, cursor, err));
        for (size_t i = 0; i < count; i++)
            size += cursor->table.sizes[cursor->codes[i]];
    }
    *out = size;
    return EDDY_OK;
}

static eddy_status read_long_row(eddy_view *view, eddy_token_cursor *cursor, const uint64_t *pair,
                                 eddy_error *err) {
    EDDY_TRY(eddy_token_cursor_need_table(cursor, err));
    eddy_code_walk walk = {.next = pair[0], .stop = pair[1]};
    uint64_t most_bytes = (walk.stop - walk.next) * EDDY_LONGEST_TOKEN;
    if (walk.stop - walk.next > LONGEST_UNMEASURED)
        EDDY_TRY(measure_row(&most_bytes, cursor, walk, err));
    eddy_string_room room;
    EDDY_TRY(eddy_string_heap_reserve(&room, &cursor->heap, most_bytes, err));
    const eddy_token_kernels *kernels = eddy_token_kernels_for(eddy_cursor_isa(&cursor->base));
    size_t end = room.offset;
    while (walk.next < walk.stop) {
        size_t count = 0;
        EDDY_TRY(next_sound_codes(&count, &walk, cursor, err));
        end += kernels->expand(room.bytes + end, &cursor->table, cursor->codes, count);
    }
    cursor->bounds[0] = room.offset;
    cursor->bounds[1] = (uint32_t)end;
    return finish_rows(view, cursor, room, 1, walk.ceiling, err);
}

// Joins the first `count` of the cursor's codes, as a format's `expand_few` does.
static eddy_status expand_with_bounds(uint8_t *out, uint32_t *bounds, eddy_token_cursor *cursor,
                                      size_t count, eddy_error *err) {
    if (eddy_token_cursor_can_skip_table(cursor, count)) {
        cursor->codes_without_table += count;
        return cursor->format->expand_few(out, bounds, cursor, count, err);
    }
    EDDY_TRY(eddy_token_cursor_need_table(cursor, err));
    const eddy_token_bytes *tokens = cursor->table.tokens;
    const uint8_t *sizes = cursor->table.sizes;
    const uint16_t *codes = cursor->codes;
    uint32_t end = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        size_t code = codes[i];
        uint32_t start = bounds[i] = end;
        end += sizes[code];
        *(eddy_token_bytes *)(out + start) = tokens[code];
    }
    bounds[count] = end;
    return EDDY_OK;
}

static eddy_status read_group(eddy_view *views, eddy_token_cursor *cursor,
                              const eddy_row_group *group, eddy_error *err) {
    if (group->code_count == 0) {
        memset(views, 0, group->count * sizeof *views);
        return EDDY_OK;
    }
    size_t ceiling = 0;
    EDDY_TRY(cursor->format->gather_codes(&ceiling, cursor, group, err));
    if (ceiling >= cursor->token_count)
        return fail_code(err);

    eddy_string_room room;
    uint32_t *token_bounds = cursor->sizes;
    EDDY_TRY(eddy_string_heap_reserve(&room, &cursor->heap, group->code_count * EDDY_LONGEST_TOKEN,
                                      err));
    EDDY_TRY(
        expand_with_bounds(room.bytes + room.offset, token_bounds, cursor, group->code_count, err));
    cursor->bounds[0] = room.offset;
    for (size_t i = 0, code = 0; i < group->count; i++) {
        code += group->pairs[2 * i + 1] - group->pairs[2 * i];
        cursor->bounds[i + 1] = room.offset + token_bounds[code];
    }
    return finish_rows(views, cursor, room, group->count, ceiling, err);
}

// As many of the wanted rows from `first` on as fit; none if that one is long.
static eddy_row_group group_from(const eddy_extents *extents, size_t first) {
    eddy_row_group group = {.pairs = &extents->pairs[2 * first]};
    for (; first + group.count < extents->count; group.count++) {
        uint64_t codes = group.pairs[2 * group.count + 1] - group.pairs[2 * group.count];
        if (codes > LONGEST_IN_GROUP || group.code_count + codes > EDDY_BLOCK)
            break;
        group.code_count += codes;
    }
    return group;
}

eddy_status eddy_token_gather(eddy_view *views, eddy_token_cursor *cursor, const eddy_rows *rows,
                              eddy_error *err) {
    eddy_extents *extents = cursor->extents;
    EDDY_TRY(eddy_extents_read_wanted(extents, rows, cursor->code_count, err));
    for (size_t first = 0; first < extents->count;) {
        eddy_row_group group = group_from(extents, first);
        if (group.count > 0)
            EDDY_TRY(read_group(views + first, cursor, &group, err));
        else
            EDDY_TRY(read_long_row(views + first, cursor, group.pairs, err));
        first += EDDY_MAX(group.count, 1);
    }
    eddy_cursor_count(&cursor->base, EDDY_COUNTER_VALUES_DECODED, extents->count);
    return EDDY_OK;
}
