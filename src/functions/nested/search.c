// Searching lists for an element, and maps for a key.
#include "array/constant.h"
#include "array/logic.h"
#include "encodings/nested/block.h"
#include "functions/nested/nested.h"
#include "functions/nested/order.h"
#include "functions/nested/walk.h"

typedef struct searcher {
    eddy_predicate equals_needle; // A constant needle is tested on the elements as they are stored.
    eddy_walk *walk;
    eddy_walk *validity_walk;
    eddy_binding *block; // For the needles,
    eddy_binding *batch; // and for the elements that they are compared with.
    eddy_builder *kept;
    eddy_block_bits open; // The live rows without a match so far.
    eddy_block_bits found;
    uint32_t places[EDDY_BLOCK]; // Of each first match in its list.
} searcher;

static eddy_status start_searcher(eddy_call *call, eddy_source_view *view, eddy_error *err) {
    eddy_binding *binding = call->binding;
    searcher *self = eddy_arena_zeroed(&binding->arena, 1, sizeof *self);
    if (self == NULL)
        return eddy_fail_memory(err);
    const eddy_scalar *needle = eddy_array_as_constant(call->node->children[1]);
    bool goes_down = needle != NULL && !needle->is_null && needle->dtype->lane != EDDY_LANE_SPAN;
    if (goes_down)
        EDDY_TRY(
            eddy_predicate_compare(&self->equals_needle, &binding->arena, EDDY_EQUAL, needle, err));
    EDDY_TRY(
        eddy_walk_new(&self->walk, binding, view, goes_down ? &self->equals_needle : NULL, err));
    EDDY_TRY(eddy_block_binding_new(&self->block, binding, err));
    EDDY_TRY(eddy_block_binding_new(&self->batch, binding, err));
    *call->state = self;
    return EDDY_OK;
}

static inline void note_match(searcher *self, const eddy_piece *piece, size_t place) {
    uint64_t bit = (uint64_t)(place < piece->count) << (piece->row % 64);
    self->places[piece->row] = piece->skipped + (uint32_t)place;
    self->found.words[piece->row / 64] |= bit;
    self->open.words[piece->row / 64] &= ~bit;
}

static eddy_status compare_batch(searcher *self, const eddy_call *call, const eddy_dtype *element,
                                 const eddy_array *needles, eddy_error *err) {
    const eddy_walk *walk = self->walk;
    eddy_arena_reset(&self->batch->arena);
    eddy_array *elements = NULL;
    EDDY_TRY(eddy_plain_from_vector(&elements, &walk->values, element, NULL, self->batch, err));
    for (size_t i = 0; i < walk->piece_count; i++) {
        const eddy_piece *piece = &walk->pieces[i];
        size_t needle = eddy_vector_slot(&call->arguments[1], piece->row);
        size_t place = 0;
        while (place < piece->count &&
               eddy_plain_order(elements, piece->first + place, needles, needle) != 0)
            place++;
        note_match(self, piece, place);
    }
    return EDDY_OK;
}

// Looks for argument 1 in what `view` shows of the elements of argument 0, which is of `element`.
static eddy_status search(searcher **out, eddy_call *call, eddy_source_view *view,
                          const eddy_dtype *element, eddy_error *err) {
    if (*call->state == NULL)
        EDDY_TRY(start_searcher(call, view, err));
    searcher *self = *out = *call->state;
    eddy_walk *walk = self->walk;
    self->found = EDDY_NO_BITS;
    self->open = EDDY_ALL_BITS;
    eddy_block_and(self->open.words, self->open.words, call->live);
    eddy_array *needles = NULL;
    eddy_arena_reset(&self->block->arena);
    if (walk->sources.predicate == NULL)
        EDDY_TRY(eddy_call_plain_argument(&needles, call, 1, call->live, self->block, err));

    eddy_walk_start(walk, &call->arguments[0], call->count, self->open.words);
    for (;;) {
        EDDY_TRY(eddy_walk_next(walk, err));
        if (walk->piece_count == 0)
            return EDDY_OK;
        if (needles != NULL) {
            EDDY_TRY(compare_batch(self, call, element, needles, err));
        } else if (eddy_bits_any(walk->values.data, walk->values.count)) {
            for (const eddy_piece *piece = walk->pieces; piece < walk->pieces + walk->piece_count;
                 piece++)
                note_match(self, piece, eddy_piece_find(piece, walk->values.data, true));
        }
    }
}

// Clears the bits of the rows without a match whose lists hold a null.
static eddy_status find_unknown(uint64_t *known, searcher *self, const eddy_call *call,
                                eddy_error *err) {
    if (self->validity_walk == NULL)
        EDDY_TRY(eddy_walk_new(&self->validity_walk, call->binding, eddy_whole_source,
                               &EDDY_IS_VALID, err));
    eddy_walk *walk = self->validity_walk;
    eddy_walk_start(walk, &call->arguments[0], call->count, self->open.words);
    do {
        EDDY_TRY(eddy_walk_next(walk, err));
        for (size_t i = 0; i < walk->piece_count; i++) {
            const eddy_piece *piece = &walk->pieces[i];
            if (eddy_piece_find(piece, walk->values.data, false) < piece->count)
                eddy_bit_put(known, piece->row, false);
        }
    } while (walk->piece_count > 0);
    return EDDY_OK;
}

static eddy_status contains_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    searcher *self = NULL;
    const eddy_dtype *element = call->node->children[0]->dtype->storage->element;
    EDDY_TRY(search(&self, call, eddy_whole_source, element, err));
    memcpy(call->storage, &self->found, sizeof self->found);
    *out = eddy_vector_flat(EDDY_LANE_BIT, call->storage, call->count);
    if (eddy_array_function(call->node)->null_class == EDDY_CLASS_STRICT)
        return EDDY_OK;
    out->valid = memcpy(call->valid_storage, &EDDY_ALL_BITS, sizeof EDDY_ALL_BITS);
    return find_unknown(call->valid_storage, self, call, err);
}

static const eddy_function CONTAINS = {
    .struct_size = sizeof(eddy_function),
    .id = "vortex.list.contains",
    .null_class = EDDY_CLASS_STRICT,
    .run = contains_run,
};

static const eddy_function CONTAINS_OR_UNKNOWN = {
    .struct_size = sizeof(eddy_function),
    .id = "vortex.list.contains",
    .null_class = EDDY_CLASS_ADDS_NULLS,
    .run = contains_run,
};

// In what follows, `*out` belongs to `arena`.

static eddy_status in_constant_list(eddy_array **out, eddy_arena *arena, const eddy_scalar *list,
                                    const eddy_array *needle, bool keeps_nulls, eddy_error *err) {
    eddy_scalar **items =
        (eddy_scalar **)eddy_arena_zeroed(arena, list->item_count, sizeof(eddy_scalar *));
    if (items == NULL)
        return eddy_fail_memory(err);
    size_t count = 0;
    for (size_t i = 0; i < list->item_count; i++) {
        if (keeps_nulls || !list->items[i]->is_null)
            items[count++] = list->items[i];
    }
    EDDY_TRY(eddy_array_in_list(out, needle, items, count, err));
    return eddy_array_tie(arena, *out, err);
}

static eddy_status strict_contains(eddy_array **out, eddy_arena *arena, const eddy_array *list,
                                   const eddy_array *needle, bool may_be_unknown, eddy_error *err) {
    const eddy_scalar *constant = eddy_array_as_constant(list);
    if (constant != NULL && !constant->is_null &&
        eddy_dtype_same_type(list->dtype->storage->element, needle->dtype))
        return in_constant_list(out, arena, constant, needle, may_be_unknown, err);
    eddy_array *arguments[] = {(eddy_array *)list, (eddy_array *)needle};
    eddy_function_parts parts = {.function = may_be_unknown ? &CONTAINS_OR_UNKNOWN : &CONTAINS,
                                 .dtype = eddy_dtype_bool(false),
                                 .arguments = arguments,
                                 .argument_count = 2};
    EDDY_TRY(eddy_function_node(out, &parts, err));
    return eddy_array_tie(arena, *out, err);
}

// Makes `*out` false, and no longer null, where the list is empty.
static eddy_status false_if_empty(eddy_array **out, eddy_arena *arena, const eddy_array *list,
                                  eddy_error *err) {
    const eddy_scalar *constant = eddy_array_as_constant(list);
    if (constant != NULL && constant->item_count > 0)
        return EDDY_OK;
    eddy_array *length = NULL;
    EDDY_TRY(eddy_array_list_length(&length, list, err));
    EDDY_TRY(eddy_array_tie(arena, length, err));
    eddy_scalar *zero = NULL;
    EDDY_TRY(eddy_scalar_int(&zero, list->context, eddy_dtype_primitive(EDDY_U64, false), 0, err));
    EDDY_TRY(eddy_scalar_tie(arena, zero, err));
    eddy_array *zeros = NULL;
    EDDY_TRY(eddy_array_constant(&zeros, zero, list->length, err));
    EDDY_TRY(eddy_array_tie(arena, zeros, err));
    eddy_array *has_elements = NULL;
    EDDY_TRY(eddy_array_compare(&has_elements, length, EDDY_GREATER, zeros, err));
    EDDY_TRY(eddy_array_tie(arena, has_elements, err));
    const eddy_array *found = *out;
    EDDY_TRY(eddy_array_and(out, has_elements, found, err));
    return eddy_array_tie(arena, *out, err);
}

eddy_status eddy_array_list_contains(eddy_array **out, const eddy_array *list,
                                     const eddy_array *needle, eddy_list_nulls nulls,
                                     eddy_error *err) {
    *out = NULL;
    if ((unsigned)nulls > EDDY_LIST_NULLS_SQL)
        return eddy_fail(err, EDDY_EINVAL, "unknown rule %d for nulls in a list", (int)nulls);
    EDDY_TRY(eddy_expect_list(list->dtype, "list_contains", err));
    const eddy_dtype *element = list->dtype->storage->element;
    EDDY_TRY(eddy_check_comparable(element, needle->dtype, err));
    EDDY_TRY(eddy_arrays_expect_same_length(list, needle, err));
    bool may_be_unknown = nulls == EDDY_LIST_NULLS_SQL && element->is_nullable;

    eddy_arena arena = {.context = list->context};
    eddy_array *found = NULL;
    eddy_status status = strict_contains(&found, &arena, list, needle, may_be_unknown, err);
    if (status == EDDY_OK && nulls == EDDY_LIST_NULLS_SKIP &&
        !eddy_validity_has_no_nulls(needle->validity_kind))
        status = false_if_empty(&found, &arena, list, err);
    if (status == EDDY_OK && (may_be_unknown || list->dtype->is_nullable))
        status = eddy_array_make_nullable(out, found, err);
    else if (status == EDDY_OK)
        *out = eddy_array_retain(found);
    eddy_arena_reset(&arena);
    return status;
}

static eddy_status view_keys(eddy_array **out, const eddy_array *entries, const eddy_array *node,
                             eddy_error *err) {
    (void)node;
    return eddy_array_field(out, entries, 0, err);
}

static eddy_status locate_key_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    searcher *self = NULL;
    const eddy_dtype *entry = call->node->children[0]->dtype->storage->element;
    EDDY_TRY(search(&self, call, view_keys, entry->fields[0].dtype, err));
    const eddy_vector *maps = &call->arguments[0];
    eddy_span *entries = call->spare[0];
    for (size_t row = 0; row < call->count; row++) {
        eddy_span map = eddy_span_at(maps, row);
        bool is_found = eddy_bit_get(&self->found, row);
        entries[row] =
            (eddy_span){map.offset + (is_found ? self->places[row] : 0), map.source, is_found};
    }
    *out = eddy_vector_flat(EDDY_LANE_SPAN, entries, call->count);
    out->valid = self->found.words;
    out->heap = maps->heap;
    out->heap_count = maps->heap_count;
    return eddy_call_keep_spans(out, &self->kept, call, err);
}

static const eddy_function LOCATE_KEY = {
    .struct_size = sizeof(eddy_function),
    .id = "eddy.map.locate",
    .null_class = EDDY_CLASS_ADDS_NULLS,
    .run = locate_key_run,
};

eddy_status eddy_array_map_extract(eddy_array **out, const eddy_array *map, const eddy_array *key,
                                   eddy_error *err) {
    *out = NULL;
    const eddy_dtype *dtype = map->dtype->storage;
    if (dtype->kind != EDDY_KIND_MAP)
        return eddy_fail(err, EDDY_ETYPE, "only a map has keys, and this is %s",
                         eddy_dtype_describe(map->dtype).text);
    EDDY_TRY(eddy_check_comparable(dtype->element->fields[0].dtype, key->dtype, err));
    eddy_array *arguments[] = {(eddy_array *)map, (eddy_array *)key};
    eddy_function_parts parts = {
        .function = &LOCATE_KEY, .dtype = dtype, .arguments = arguments, .argument_count = 2};
    eddy_array *places = NULL;
    eddy_array *entries = NULL;
    eddy_status status = eddy_function_node(&places, &parts, err);
    if (status == EDDY_OK)
        status = eddy_array_elements_at(&entries, places, err);
    if (status == EDDY_OK)
        status = eddy_array_field(out, entries, 1, err);
    eddy_array_release(entries);
    eddy_array_release(places);
    return status;
}
