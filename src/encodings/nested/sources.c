#include "encodings/nested/sources.h"

eddy_status eddy_whole_source(eddy_array **out, const eddy_array *source, const eddy_array *node,
                              eddy_error *err) {
    (void)node;
    (void)err;
    *out = eddy_array_retain(source);
    return EDDY_OK;
}

static void close_source(eddy_open_source *source) {
    eddy_arena_reset(&source->binding.arena);
    eddy_array_release(source->array);
    source->array = NULL;
}

static void close_sources(void *object) {
    eddy_sources *sources = object;
    for (size_t i = 0; i < EDDY_COUNT_OF(sources->open); i++)
        close_source(&sources->open[i]);
}

eddy_status eddy_sources_start(eddy_sources *sources, eddy_binding *binding, eddy_error *err) {
    sources->reader = binding->reader;
    sources->depth = binding->depth + 1;
    return eddy_arena_defer(&binding->arena, close_sources, sources, err);
}

eddy_status eddy_sources_find(eddy_cursor **out, eddy_sources *sources, const eddy_array *source,
                              eddy_error *err) {
    size_t capacity = EDDY_COUNT_OF(sources->open);
    for (size_t i = 0; i < capacity; i++) {
        if (sources->open[i].array == source) {
            *out = sources->open[i].cursor;
            return EDDY_OK;
        }
    }
    eddy_open_source *slot = &sources->open[sources->next_to_close++ % capacity];
    close_source(slot);
    slot->binding = (eddy_binding){.reader = sources->reader,
                                   .arena = {.context = sources->reader->context},
                                   .depth = sources->depth};
    eddy_array *viewed = NULL;
    EDDY_TRY(sources->view(&viewed, source, sources->node, err));
    EDDY_TRY(eddy_array_tie(&slot->binding.arena, viewed, err));
    EDDY_TRY(eddy_cursor_open_test(&slot->cursor, viewed, sources->predicate, &slot->binding, err));
    slot->array = eddy_array_retain(source);
    *out = slot->cursor;
    return EDDY_OK;
}
