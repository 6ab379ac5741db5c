#include "arrow/value_set.h"

#include "base/utf8.h"
#include "compress/string_hash.h"
#include "encodings/finish/parts.h"

enum {
    FIRST_SLOT_BITS = 8
};

static void release_tied(void *set) {
    eddy_value_set_release(set);
}

eddy_status eddy_value_set_new(eddy_value_set **out, eddy_arena *arena, eddy_error *err) {
    eddy_value_set *set = *out = eddy_arena_zeroed(arena, 1, sizeof *set);
    if (set == NULL)
        return eddy_fail_memory(err);
    set->context = arena->context;
    return eddy_arena_defer(arena, release_tied, set, err);
}

void eddy_value_set_release(eddy_value_set *set) {
    eddy_buffer_release(&set->views.room);
    eddy_buffer_release(&set->heap.room);
    eddy_buffer_release(&set->slots);
    *set = (eddy_value_set){.context = set->context};
}

static const eddy_view *view_at(const eddy_value_set *set, size_t code) {
    return (const eddy_view *)set->views.room.data + code;
}

eddy_bytes eddy_value_set_at(const eddy_value_set *set, size_t code) {
    return eddy_view_bytes(view_at(set, code), &(eddy_heap_entry){.bytes = set->heap.room});
}

// The slot that holds the value, or else the empty one where it belongs.
static inline uint32_t *find_slot(const eddy_value_set *set, const eddy_view *view,
                                  const eddy_heap_entry *heap) {
    uint32_t *slots = (uint32_t *)set->slots.data;
    const eddy_heap_entry own = {.bytes = set->heap.room};
    size_t last = ((size_t)1 << set->slot_bits) - 1;
    size_t slot = eddy_hash_view(view, heap) >> (64 - set->slot_bits);
    while (slots[slot] != 0 && !eddy_views_equal(view, heap, view_at(set, slots[slot] - 1), &own))
        slot = (slot + 1) & last;
    return &slots[slot];
}

static eddy_status grow_slots(eddy_value_set *set, eddy_error *err) {
    unsigned bits = EDDY_MAX(set->slot_bits + 2, (unsigned)FIRST_SLOT_BITS);
    eddy_buffer slots;
    EDDY_TRY(eddy_buffer_new(&slots, set->context, sizeof(uint32_t) << bits, err));
    memset(slots.data, 0, slots.size);
    eddy_buffer_release(&set->slots);
    set->slots = slots;
    set->slot_bits = bits;
    const eddy_heap_entry own = {.bytes = set->heap.room};
    for (size_t code = 0; code < set->count; code++)
        *find_slot(set, view_at(set, code), &own) = (uint32_t)code + 1;
    return EDDY_OK;
}

static eddy_status insert(uint32_t *slot, eddy_value_set *set, eddy_bytes value, eddy_error *err) {
    if (value.size > INT32_MAX - set->heap.size || set->count == INT32_MAX)
        return eddy_fail(err, EDDY_ELIMIT, "the values of a dictionary pass 2 GiB");
    eddy_view view = eddy_view_of(value, 0, (uint32_t)set->heap.size);
    if (value.size > EDDY_INLINE_SIZE)
        EDDY_TRY(eddy_growing_append(&set->heap, set->context, value.data, value.size, err));
    EDDY_TRY(eddy_growing_append(&set->views, set->context, &view, sizeof view, err));
    *slot = (uint32_t)++set->count;
    return EDDY_OK;
}

static inline eddy_status add_view(uint32_t *code, eddy_value_set *set, const eddy_view *view,
                                   const eddy_heap_entry *heap, eddy_error *err) {
    if (EDDY_UNLIKELY(2 * set->count + 1 >= (size_t)1 << set->slot_bits))
        EDDY_TRY(grow_slots(set, err));
    uint32_t *slot = find_slot(set, view, heap);
    if (EDDY_UNLIKELY(*slot == 0))
        EDDY_TRY(insert(slot, set, eddy_view_bytes(view, heap), err));
    *code = *slot - 1;
    return EDDY_OK;
}

static eddy_status add_bytes(uint32_t *code, eddy_value_set *set, eddy_bytes value,
                             eddy_error *err) {
    eddy_view view = eddy_view_of(value, 0, 0);
    eddy_heap_entry heap = {.bytes = {.data = (uint8_t *)value.data, .size = value.size}};
    return add_view(code, set, &view, &heap, err);
}

eddy_status eddy_value_set_add(eddy_value_set *set, eddy_bytes value, eddy_error *err) {
    uint32_t code = 0;
    return add_bytes(&code, set, value, err);
}

eddy_bytes eddy_value_bytes(const eddy_array *plain, uint64_t row) {
    static const uint8_t BITS[] = {0, 1};
    eddy_lane lane = plain->dtype->lane;
    if (lane == EDDY_LANE_VIEW)
        return eddy_plain_bytes(plain, row);
    if (lane == EDDY_LANE_BIT)
        return (eddy_bytes){&BITS[eddy_plain_bit(plain, row)], 1};
    return (eddy_bytes){plain->buffers[0].data + row * eddy_lane_size(lane), eddy_lane_size(lane)};
}

bool eddy_value_is_sound(eddy_bytes value, const eddy_dtype *dtype) {
    if (!eddy_value_set_takes(dtype))
        return false;
    if (dtype->lane == EDDY_LANE_VIEW)
        return dtype->storage->kind == EDDY_KIND_BINARY || eddy_utf8_is_valid(value);
    if (value.size != eddy_lane_size(dtype->lane))
        return false;
    if (dtype->storage->kind != EDDY_KIND_DECIMAL)
        return true;
    eddy_i256 aligned = {0};
    memcpy(&aligned, value.data, value.size);
    return eddy_i256_fits_precision(eddy_i256_load(&aligned, dtype->lane, 0),
                                    (unsigned)dtype->storage->precision);
}

eddy_status eddy_value_set_encode(uint32_t *codes, eddy_value_set *set, const eddy_array *plain,
                                  const bool *hidden, eddy_error *err) {
    bool has_nulls = !eddy_validity_has_no_nulls(plain->validity_kind);
    const eddy_view *views = plain->encoding == &eddy_encoding_varbinview
                                 ? (const eddy_view *)plain->buffers[plain->buffer_count - 1].data
                                 : NULL;
    for (uint64_t row = 0; row < plain->length; row++) {
        uint32_t code = 0;
        bool is_valid =
            (!has_nulls || eddy_plain_is_valid(plain, row)) && (hidden == NULL || !hidden[row]);
        if (is_valid && views != NULL && views[row].size <= EDDY_INLINE_SIZE)
            EDDY_TRY(add_view(&code, set, &views[row], NULL, err));
        else if (is_valid)
            EDDY_TRY(add_bytes(&code, set, eddy_value_bytes(plain, row), err));
        if (codes != NULL)
            codes[row] = code;
    }
    return EDDY_OK;
}

static eddy_status strings_array(eddy_array **out, const eddy_value_set *set,
                                 const eddy_dtype *dtype, eddy_error *err) {
    eddy_buffer buffers[] = {eddy_buffer_slice(set->heap.room, 0, set->heap.size),
                             eddy_buffer_slice(set->views.room, 0, set->views.size)};
    if (set->count == 0)
        buffers[1] = (eddy_buffer){.data = (uint8_t *)EDDY_NO_BITS.words};
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_varbinview,
        .dtype = dtype,
        .length = set->count,
        .buffers = buffers,
        .buffer_count = EDDY_COUNT_OF(buffers),
        .is_checked = true,
    };
    return eddy_array_make(out, set->context, &parts, err);
}

eddy_status eddy_value_set_array(eddy_array **out, const eddy_value_set *set,
                                 const eddy_dtype *dtype, eddy_error *err) {
    if (dtype->lane == EDDY_LANE_VIEW)
        return strings_array(out, set, dtype, err);
    size_t size = eddy_lane_size(dtype->lane);
    eddy_buffer values;
    EDDY_TRY(eddy_buffer_new_items(&values, set->context, set->count + 8, size, err));
    memset(values.data, 0, values.size);
    for (size_t code = 0; code < set->count; code++) {
        const uint8_t *value = eddy_value_set_at(set, code).data;
        if (dtype->lane == EDDY_LANE_BIT)
            eddy_bit_put((uint64_t *)values.data, code, *value != 0);
        else
            memcpy(values.data + code * size, value, size);
    }
    eddy_status status = eddy_plain_fixed(out, set->context, dtype, set->count, values, NULL, err);
    eddy_buffer_release(&values);
    return status;
}
