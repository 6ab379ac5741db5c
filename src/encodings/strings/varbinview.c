// vortex.varbinview: Arrow's string views.
#include "array/node.h"
#include "array/node_writer.h"
#include "base/utf8.h"
#include "encodings/plain.h"
#include "encodings/strings/heap.h"
#include "encodings/strings/rows.h"
#include "kernels/move.h"

typedef struct view_cursor {
    eddy_cursor base;
    eddy_buffer stored; // The views.
    size_t source_count;
    eddy_heap_entry *sources;
    bool must_copy; // Views cannot point into the array's own buffers.
    eddy_string_heap copies;
} view_cursor;

static eddy_status varbinview_deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    size_t count = EDDY_MAX(node->buffer_count, 1);
    eddy_array *validity = NULL;
    EDDY_TRY(eddy_node_expect_dtype(node, eddy_dtype_is_string(node->dtype->storage), err));
    EDDY_TRY(eddy_node_expect(node, count, 0, 1, err));
    EDDY_TRY(eddy_node_expect_no_metadata(node, err));
    eddy_buffer *buffers = eddy_arena_zeroed(node->arena, count, sizeof *buffers);
    if (buffers == NULL)
        return eddy_fail_memory(err);
    memcpy(buffers, node->buffers, count * sizeof *buffers);
    EDDY_TRY(eddy_node_buffer(&buffers[count - 1], node, count - 1, node->length, sizeof(eddy_view),
                              err));
    EDDY_TRY(eddy_node_validity(&validity, node, 0, err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_varbinview,
        .buffers = buffers,
        .buffer_count = count,
        .validity = validity,
    };
    return eddy_node_finish(out, node, parts, err);
}

// The stored views of wanted rows, and empty ones for the others.
static eddy_status pick_views(eddy_view *out, const view_cursor *cursor, const eddy_rows *rows,
                              eddy_error *err) {
    const eddy_view *stored = (const eddy_view *)cursor->stored.data;
    if (eddy_rows_are_dense(rows, eddy_cursor_isa(&cursor->base))) {
        size_t size = rows->count * sizeof *out;
        EDDY_TRY(eddy_buffer_load(cursor->stored, rows->start * sizeof *out, size, err));
        if (rows->demand == NULL)
            memcpy(out, stored + rows->start, size);
        else
            eddy_move_kernels_for(eddy_cursor_isa(&cursor->base))
                ->keep_views(out, stored + rows->start, rows->demand, rows->count);
        return EDDY_OK;
    }
    if (rows->demand != NULL)
        memset(out, 0, rows->count * sizeof *out);
    for (size_t i = 0; i < eddy_words_for(rows->count); i++) {
        uint64_t wanted = rows->demand != NULL ? rows->demand[i] : UINT64_MAX;
        for (wanted &= eddy_low_bits(rows->count - 64 * i); wanted != 0; wanted &= wanted - 1) {
            size_t place = 64 * i + (size_t)__builtin_ctzll(wanted);
            uint64_t row = eddy_row_at(rows, place);
            EDDY_TRY(eddy_buffer_load(cursor->stored, row * sizeof *out, sizeof *out, err));
            out[place] = stored[row];
        }
    }
    return EDDY_OK;
}

typedef uint64_t view_words __attribute__((vector_size(16), aligned(1), may_alias));

// Zeroes the padding, which other readers ignore but our comparisons do not. Returns the view.
static view_words clean_inline(eddy_view *view) {
    static const uint64_t ONES_THEN_ZEROS[4] = {UINT64_MAX, UINT64_MAX, 0, 0};
    const uint8_t *mask = (const uint8_t *)ONES_THEN_ZEROS + EDDY_INLINE_SIZE - view->size;
    return *(view_words *)view &= *(const view_words *)mask;
}

// What follow() would give, or NULL if it has anything to load or to report.
static const uint8_t *peek(const eddy_view *view, const eddy_heap_entry *sources, size_t count) {
    if (view->source >= count ||
        (size_t)view->offset + view->size > sources[view->source].bytes.size)
        return NULL;
    const uint8_t *text = sources[view->source].bytes.data + view->offset;
    return eddy_load_u32(text) == eddy_load_u32(view->prefix) ? text : NULL;
}

static eddy_status follow(eddy_bytes *out, const view_cursor *cursor, const eddy_view *view,
                          eddy_error *err) {
    if (view->source >= cursor->source_count) {
        return eddy_fail_corrupt(err, "a string view names buffer %u of %zu", view->source,
                                 cursor->source_count);
    }
    eddy_buffer bytes = cursor->sources[view->source].bytes;
    if ((size_t)view->offset + view->size > bytes.size)
        return eddy_fail_corrupt(err, "a string view runs past the end of its buffer");
    EDDY_TRY(eddy_buffer_load(bytes, view->offset, view->size, err));
    *out = (eddy_bytes){bytes.data + view->offset, view->size};
    if (eddy_load_u32(out->data) != eddy_load_u32(view->prefix))
        return eddy_fail_corrupt(err, "a string view's prefix differs from its text");
    return EDDY_OK;
}

// Strings that lie end to end are checked for UTF-8 together.
typedef struct text_run {
    const uint8_t *start;
    const uint8_t *end;
} text_run;

static eddy_status check_run(text_run run, const view_cursor *cursor, eddy_error *err) {
    if (run.start == run.end || !eddy_array_needs_utf8_check(cursor->base.array))
        return EDDY_OK;
    eddy_bytes text = {run.start, (size_t)(run.end - run.start)};
    return eddy_expect_utf8(text, eddy_cursor_isa(&cursor->base), err);
}

// A clean inline view is text as a whole, whose size keeps it apart from the one before.
static eddy_status check_inline_text(const eddy_view *views, const view_cursor *cursor,
                                     size_t count, eddy_error *err) {
    for (size_t i = 0; i < count; i++) {
        size_t first = i;
        while (i < count && views[i].size <= EDDY_INLINE_SIZE)
            i++;
        EDDY_TRY(check_run((text_run){(const uint8_t *)&views[first], (const uint8_t *)&views[i]},
                           cursor, err));
    }
    return EDDY_OK;
}

static eddy_status follow_and_copy(const uint8_t **out, view_cursor *cursor, eddy_view *view,
                                   eddy_error *err) {
    eddy_bytes text;
    EDDY_TRY(follow(&text, cursor, view, err));
    *out = text.data;
    return cursor->must_copy ? eddy_string_heap_copy(view, &cursor->copies, text, err) : EDDY_OK;
}

static eddy_status check_views(eddy_view *views, view_cursor *cursor, size_t count,
                               eddy_error *err) {
    const eddy_heap_entry *sources = cursor->sources;
    size_t ready_sources = cursor->must_copy ? 0 : cursor->source_count;
    view_words inline_bits = {0};
    text_run run = {0};
    for (eddy_view *view = views; view < views + count; view++) {
        if (view->size <= EDDY_INLINE_SIZE) {
            inline_bits |= clean_inline(view);
            continue;
        }
        const uint8_t *text = peek(view, sources, ready_sources);
        if (EDDY_UNLIKELY(text == NULL)) {
            const uint8_t *loaded = NULL;
            EDDY_TRY(follow_and_copy(&loaded, cursor, view, err));
            text = loaded;
        }
        if (EDDY_UNLIKELY(text != run.end || eddy_utf8_is_continuation(view->prefix[0]))) {
            EDDY_TRY(check_run(run, cursor, err));
            run.start = text;
        }
        run.end = text + view->size;
    }
    if (((inline_bits[0] | inline_bits[1]) & 0x8080808080808080) != 0)
        EDDY_TRY(check_inline_text(views, cursor, count, err));
    return check_run(run, cursor, err);
}

static eddy_status varbinview_read(eddy_vector *out, eddy_cursor *base, const eddy_rows *rows,
                                   eddy_error *err) {
    view_cursor *cursor = (view_cursor *)base;
    bool is_trusted = base->array->is_checked && !cursor->must_copy;
    size_t wanted = eddy_wanted_count(rows, eddy_cursor_isa(base));
    eddy_cursor_count(base, EDDY_COUNTER_VALUES_DECODED, wanted);
    *out = eddy_vector_flat(EDDY_LANE_VIEW, NULL, rows->count);
    out->heap = cursor->sources;
    out->heap_count = cursor->source_count;
    if (is_trusted && rows->indices == NULL && wanted == rows->count) {
        out->data = (const eddy_view *)cursor->stored.data + rows->start;
        return eddy_buffer_load(cursor->stored, rows->start * sizeof(eddy_view),
                                rows->count * sizeof(eddy_view), err);
    }
    eddy_view *views = eddy_cursor_output(base, rows, EDDY_LANE_VIEW);
    out->data = views;
    EDDY_TRY(pick_views(views, cursor, rows, err));
    if (is_trusted)
        return EDDY_OK;
    eddy_string_heap_restart(&cursor->copies);
    EDDY_TRY(check_views(views, cursor, rows->count, err));
    if (cursor->must_copy)
        *out = eddy_string_heap_vector(&cursor->copies, views, rows->count);
    return EDDY_OK;
}

static eddy_status varbinview_open(eddy_cursor **out, const eddy_array *array,
                                   eddy_binding *binding, eddy_error *err) {
    view_cursor *cursor =
        eddy_cursor_new(binding, array, sizeof *cursor, eddy_block_size(EDDY_LANE_VIEW));
    eddy_heap_entry *sources =
        eddy_arena_zeroed(&binding->arena, array->buffer_count, sizeof *sources);
    if (cursor == NULL || sources == NULL)
        return eddy_fail_memory(err);
    cursor->base.read = varbinview_read;
    cursor->base.gather = varbinview_read;
    cursor->source_count = array->buffer_count - 1;
    cursor->stored = array->buffers[cursor->source_count];
    cursor->sources = sources;
    for (size_t i = 0; i < cursor->source_count; i++) {
        eddy_buffer bytes = array->buffers[i];
        sources[i].bytes = bytes;
        // A file's offsets are unsigned, so in a huge buffer they may be too large for Arrow.
        cursor->must_copy |= eddy_buffer_is_partial(bytes) ||
                             (!array->is_checked && bytes.size > EDDY_MAX_STRING_SIZE);
    }
    *out = &cursor->base;
    return eddy_string_heap_init(&cursor->copies, binding, err);
}

// Views that point nowhere, as those of null rows may, or that leave most of the bytes unused, as
// those of a slice do, are better written afresh.
static bool are_views_worth_storing(const eddy_array *array) {
    size_t source_count = array->buffer_count - 1;
    const eddy_view *views = (const eddy_view *)array->buffers[source_count].data;
    uint64_t used = 0;
    for (uint64_t row = 0; row < array->length; row++) {
        eddy_view view = views[row];
        if (view.size <= EDDY_INLINE_SIZE)
            continue;
        if (view.source >= source_count ||
            (uint64_t)view.offset + view.size > array->buffers[view.source].size)
            return false;
        used += view.size;
    }
    uint64_t held = 0;
    for (size_t i = 0; i < source_count; i++)
        held += array->buffers[i].size;
    return used >= held / 2 && source_count <= array->length;
}

static eddy_status varbinview_serialize(eddy_node_writer *node, const eddy_array *array,
                                        eddy_error *err) {
    size_t source_count = array->buffer_count - 1;
    eddy_buffer views =
        eddy_buffer_slice(array->buffers[source_count], 0, array->length * sizeof(eddy_view));
    EDDY_TRY(eddy_buffer_load_all(views, err));
    if (!are_views_worth_storing(array))
        return eddy_node_decline(node);
    for (size_t i = 0; i < source_count; i++)
        EDDY_TRY(eddy_node_put_buffer(node, array->buffers[i], 1, err));
    EDDY_TRY(eddy_node_put_buffer(node, views, sizeof(eddy_view), err));
    return eddy_node_put_validity(node, array, err);
}

const eddy_encoding eddy_encoding_varbinview = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.varbinview",
    .mask_rule = true,
    .loads_parts = true,
    .deserialize = varbinview_deserialize,
    .serialize = varbinview_serialize,
    .open = varbinview_open,
};
