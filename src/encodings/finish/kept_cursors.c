#include "encodings/finish/kept_cursors.h"

#include "base/pool.h"

// More would hold more memory than opening them again costs.
enum {
    MOST_KEPT = 256
};

typedef struct eddy_kept_cursor {
    struct eddy_kept_cursor *next;
    eddy_array *array;
    eddy_binding binding;
    eddy_cursor *cursor;
    // In this batch. A second user gets a cursor of its own, since it would start further back.
    bool is_used;
} kept_cursor;

static void close_cursor(void *object) {
    kept_cursor *closed = object;
    eddy_arena_reset(&closed->binding.arena);
    eddy_array_release(closed->array);
    eddy_pool_free_object(closed);
}

static kept_cursor *unlink_cursor(eddy_kept_cursors *kept, kept_cursor **link) {
    kept_cursor *unlinked = *link;
    *link = unlinked->next;
    kept->count--;
    return unlinked;
}

// NULL if there is none.
static kept_cursor *take_unused(eddy_kept_cursors *kept, const eddy_array *array) {
    for (kept_cursor **link = &kept->first; *link != NULL; link = &(*link)->next) {
        if ((*link)->array == array && !(*link)->is_used)
            return unlink_cursor(kept, link);
    }
    return NULL;
}

static eddy_status open_apart(kept_cursor **out, const eddy_array *array,
                              const eddy_binding *binding, eddy_error *err) {
    eddy_reader *reader = binding->reader;
    kept_cursor *opened = eddy_pool_new_object(reader->context, sizeof *opened);
    if (opened == NULL)
        return eddy_fail_memory(err);
    *opened = (kept_cursor){
        .array = eddy_array_retain(array),
        .binding = {.reader = reader, .arena.context = reader->context, .depth = binding->depth},
    };
    eddy_status status = eddy_cursor_open(&opened->cursor, array, &opened->binding, err);
    if (status == EDDY_OK)
        *out = opened;
    else
        close_cursor(opened);
    return status;
}

eddy_status eddy_kept_cursor_open(eddy_cursor **out, const eddy_array *array, bool is_needed_later,
                                  eddy_binding *binding, eddy_error *err) {
    eddy_kept_cursors *kept = binding->reader->kept_cursors;
    if (kept == NULL)
        return eddy_cursor_open(out, array, binding, err);
    kept_cursor *found = take_unused(kept, array);
    bool is_kept = is_needed_later && kept->count < MOST_KEPT;
    if (found == NULL && !is_kept)
        return eddy_cursor_open(out, array, binding, err);
    if (found == NULL)
        EDDY_TRY(open_apart(&found, array, binding, err));
    *out = found->cursor;
    if (!is_kept)
        return eddy_arena_defer(&binding->arena, close_cursor, found, err);
    found->is_used = true;
    found->next = kept->first;
    kept->first = found;
    kept->count++;
    return EDDY_OK;
}

void eddy_kept_cursors_end_batch(eddy_kept_cursors *kept) {
    for (kept_cursor **link = &kept->first; *link != NULL;) {
        if ((*link)->is_used) {
            (*link)->is_used = false;
            link = &(*link)->next;
        } else {
            close_cursor(unlink_cursor(kept, link));
        }
    }
}

void eddy_kept_cursors_close(eddy_kept_cursors *kept) {
    while (kept->first != NULL)
        close_cursor(unlink_cursor(kept, &kept->first));
}
