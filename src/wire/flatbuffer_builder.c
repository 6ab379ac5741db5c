#include "wire/flatbuffer_builder.h"

enum {
    FIRST_ROOM = 2 << 10,
    WORD = 4,
    VTABLE_HEADER = 2 // Its own size and the table's, as entries.
};

static uint8_t *address_of(const eddy_flat_builder *builder, size_t distance) {
    return builder->room.data + builder->room.size - distance;
}

static bool grow(eddy_flat_builder *builder, size_t size) {
    eddy_buffer room;
    builder->status =
        size > INT32_MAX
            ? EDDY_ELIMIT
            : eddy_buffer_new(&room, builder->context, EDDY_MAX(size + size / 2, FIRST_ROOM), NULL);
    if (builder->status != EDDY_OK)
        return false;
    if (builder->size > 0)
        memcpy(room.data + room.size - builder->size, address_of(builder, builder->size),
               builder->size);
    eddy_buffer_release(&builder->room);
    builder->room = room;
    return true;
}

// Adds `size` bytes at the front, padded behind so that their byte `aligned_at` is aligned.
static uint8_t *prepend(eddy_flat_builder *builder, size_t size, size_t alignment,
                        size_t aligned_at) {
    size_t padding = (aligned_at - size - builder->size) & (alignment - 1);
    size_t total = builder->size + padding + size;
    if (builder->status != EDDY_OK || (total > builder->room.size && !grow(builder, total)))
        return NULL;
    builder->size = total;
    builder->alignment = EDDY_MAX(builder->alignment, alignment);
    uint8_t *start = address_of(builder, total);
    for (size_t i = 0; i < padding; i++)
        start[size + i] = 0;
    return start;
}

static void store_word(uint8_t *to, size_t value) {
    uint32_t word = (uint32_t)value;
    memcpy(to, &word, sizeof word);
}

static eddy_flat_ref share_vtable(eddy_flat_builder *builder, const uint16_t *vtable) {
    size_t size = vtable[0];
    for (unsigned i = 0; i < EDDY_MIN(builder->vtable_count, EDDY_FLAT_SHARED_VTABLES); i++) {
        const uint8_t *known = address_of(builder, builder->vtables[i]);
        if (eddy_load_u32(known) == eddy_load_u32(vtable) && memcmp(known, vtable, size) == 0)
            return builder->vtables[i];
    }
    uint8_t *start = prepend(builder, size, sizeof(uint16_t), 0);
    if (start == NULL)
        return 0;
    memcpy(start, vtable, size);
    builder->vtables[builder->vtable_count++ % EDDY_FLAT_SHARED_VTABLES] =
        (eddy_flat_ref)builder->size;
    return (eddy_flat_ref)builder->size;
}

// The widest fields come first, so a table's shape does not depend on where it lands. Returns the
// widest size.
static size_t lay_out(uint16_t *vtable, const eddy_flat_slot *slots, size_t count) {
    size_t sizes = WORD;
    for (size_t i = 0; i < count; i++)
        sizes |= slots[i].size;
    size_t end = WORD;
    for (size_t size = sizeof(uint64_t); size > 0; size /= 2) {
        for (size_t i = 0; i < count && (sizes & size) != 0; i++) {
            if (slots[i].size == size) {
                vtable[VTABLE_HEADER + i] = (uint16_t)end;
                end += size;
            }
        }
    }
    vtable[0] = (uint16_t)((VTABLE_HEADER + count) * sizeof(uint16_t));
    vtable[1] = (uint16_t)end;
    return sizes >= sizeof(uint64_t) ? sizeof(uint64_t) : WORD;
}

eddy_flat_ref eddy_flat_table(eddy_flat_builder *builder, const eddy_flat_slot *slots,
                              size_t count) {
    while (count > 0 && slots[count - 1].size == 0)
        count--;
    uint16_t vtable[VTABLE_HEADER + EDDY_FLAT_MAX_SLOTS] = {0};
    size_t alignment = lay_out(vtable, slots, count);
    uint8_t *start = prepend(builder, vtable[1], alignment, WORD);
    if (start == NULL)
        return 0;
    size_t table = builder->size;
    for (size_t i = 0; i < count; i++) {
        size_t offset = vtable[VTABLE_HEADER + i];
        uint64_t value = slots[i].is_ref ? table - offset - slots[i].value : slots[i].value;
        for (size_t byte = 0; byte < slots[i].size; byte++)
            start[offset + byte] = (uint8_t)(value >> (8 * byte));
    }
    eddy_flat_ref shared = share_vtable(builder, vtable);
    store_word(address_of(builder, table), shared - table);
    return (eddy_flat_ref)table;
}

// Gives the room for the items.
static uint8_t *prepend_vector(eddy_flat_builder *builder, size_t count, size_t size,
                               size_t alignment) {
    uint8_t *start = prepend(builder, WORD + size, EDDY_MAX(alignment, WORD), WORD);
    if (start == NULL)
        return NULL;
    store_word(start, count);
    return start + WORD;
}

eddy_flat_ref eddy_flat_vector(eddy_flat_builder *builder, const void *items, size_t count,
                               size_t item_size, size_t alignment) {
    uint8_t *room = prepend_vector(builder, count, count * item_size, alignment);
    if (room == NULL)
        return 0;
    eddy_copy(room, items, count * item_size);
    return (eddy_flat_ref)builder->size;
}

eddy_flat_ref eddy_flat_children(eddy_flat_builder *builder, const eddy_flat_ref *refs,
                                 size_t count) {
    uint8_t *room = prepend_vector(builder, count, count * WORD, WORD);
    if (room == NULL)
        return 0;
    for (size_t i = 0; i < count; i++)
        store_word(room + i * WORD, builder->size - (i + 1) * WORD - refs[i]);
    return (eddy_flat_ref)builder->size;
}

eddy_flat_ref eddy_flat_string(eddy_flat_builder *builder, eddy_bytes text) {
    uint8_t *room = prepend_vector(builder, text.size, text.size + 1, 1);
    if (room == NULL)
        return 0;
    eddy_copy(room, text.data, text.size);
    room[text.size] = 0;
    return (eddy_flat_ref)builder->size;
}

size_t eddy_flat_locate(const eddy_flat_builder *builder, eddy_flat_ref table, unsigned slot) {
    if (builder->status != EDDY_OK)
        return 0;
    const uint8_t *start = address_of(builder, table);
    const uint8_t *vtable = start - (int32_t)eddy_load_u32(start);
    return table - eddy_load_u16(vtable + (VTABLE_HEADER + slot) * sizeof(uint16_t));
}

eddy_status eddy_flat_finish(eddy_bytes *out, eddy_flat_builder *builder, eddy_flat_ref root,
                             eddy_error *err) {
    *out = (eddy_bytes){0};
    uint8_t *start = prepend(builder, WORD, EDDY_MAX(builder->alignment, WORD), 0);
    if (builder->status == EDDY_ELIMIT || builder->size > INT32_MAX)
        return eddy_fail(err, EDDY_ELIMIT, "metadata passes the format's limit of 2 GiB");
    if (start == NULL)
        return eddy_fail_memory(err);
    store_word(start, builder->size - root);
    *out = (eddy_bytes){start, builder->size};
    return EDDY_OK;
}

void eddy_flat_clear(eddy_flat_builder *builder) {
    builder->size = 0;
    builder->alignment = 0;
    builder->status = EDDY_OK;
    builder->vtable_count = 0;
}

void eddy_flat_release(eddy_flat_builder *builder) {
    eddy_buffer_release(&builder->room);
    eddy_flat_clear(builder);
}
