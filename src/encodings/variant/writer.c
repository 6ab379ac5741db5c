#include "encodings/variant/writer.h"

#include <stdlib.h>

#include "encodings/finish/parts.h"

enum {
    LONGEST_SHORT_STRING = 63,
    MOST_NAMES_UNHASHED = 32
};

// Opens a gap of `size` bytes at `position`.
static eddy_status make_room(uint8_t **out, eddy_variant_writer *writer,
                             eddy_variant_column *column, size_t position, size_t size,
                             eddy_error *err) {
    size_t count = column->bytes.count;
    if (count + size > INT32_MAX)
        return eddy_fail(err, EDDY_ELIMIT, "a block of variants passes 2 GiB");
    while (count + size >= column->bytes.capacity) {
        EDDY_TRY(eddy_allowance_hold(writer->allowance, writer->arena, 2 * column->bytes.capacity,
                                     "a block of variants", err));
        if (!eddy_list_grow(writer->arena, (void *)&column->bytes.items, &column->bytes.capacity,
                            1))
            return eddy_fail_memory(err);
    }
    *out = column->bytes.items + position;
    memmove(*out + size, *out, count - position);
    column->bytes.count += size;
    return EDDY_OK;
}

static eddy_status append(eddy_variant_writer *writer, eddy_variant_column *column,
                          eddy_bytes bytes, eddy_error *err) {
    uint8_t *room = NULL;
    EDDY_TRY(make_room(&room, writer, column, column->bytes.count, bytes.size, err));
    eddy_copy(room, bytes.data, bytes.size);
    return EDDY_OK;
}

static size_t size_for(size_t number) {
    return 1U + (number > 0xff) + (number > 0xffff) + (number > 0xffffff);
}

static void put_number(uint8_t **next, size_t number, size_t size) {
    memcpy(*next, &number, size);
    *next += size;
}

static eddy_status mark_row(eddy_arena *arena, eddy_variant_column *column, eddy_error *err) {
    return eddy_list_push(arena, &column->starts, err, (int32_t)column->bytes.count);
}

eddy_status eddy_variant_start_row(eddy_variant_writer *writer, eddy_bytes metadata,
                                   eddy_error *err) {
    static const uint8_t NO_NAMES[] = {1, 0, 0};
    if (metadata.size == 0)
        metadata = (eddy_bytes){NO_NAMES, sizeof NO_NAMES};
    writer->added_names.count = 0;
    writer->slot_count = 0;
    EDDY_TRY(mark_row(writer->arena, &writer->metadata, err));
    EDDY_TRY(mark_row(writer->arena, &writer->values, err));
    return eddy_variant_parse_names(&writer->names, metadata, err);
}

void eddy_variant_clear_row(eddy_variant_writer *writer) {
    const eddy_variant_column *values = &writer->values;
    writer->values.bytes.count = (size_t)values->starts.items[values->starts.count - 1];
    writer->entries.count = 0;
    writer->added_names.count = 0;
    writer->slot_count = 0;
}

static eddy_status name_at(eddy_bytes *out, const eddy_variant_writer *writer, size_t id,
                           eddy_error *err) {
    if (id < writer->names.count)
        return eddy_variant_name(out, &writer->names, id, err);
    *out = writer->added_names.items[id - writer->names.count];
    return EDDY_OK;
}

eddy_status eddy_variant_end_row(eddy_variant_writer *writer, eddy_error *err) {
    if (writer->added_names.count == 0)
        return append(writer, &writer->metadata, writer->names.whole, err);
    size_t count = writer->names.count + writer->added_names.count;
    size_t total = 0;
    eddy_bytes name;
    for (size_t id = 0; id < count; id++) {
        EDDY_TRY(name_at(&name, writer, id, err));
        total += name.size;
    }
    size_t size = size_for(EDDY_MAX(total, count));
    uint8_t *next = NULL;
    EDDY_TRY(make_room(&next, writer, &writer->metadata, writer->metadata.bytes.count,
                       1 + (count + 2) * size + total, err));
    put_number(&next, 1 | (size - 1) << 6, 1);
    put_number(&next, count, size);
    uint8_t *text = next + (count + 1) * size;
    size_t offset = 0;
    for (size_t id = 0; id < count; id++) {
        EDDY_TRY(name_at(&name, writer, id, err));
        put_number(&next, offset, size);
        eddy_copy(text + offset, name.data, name.size);
        offset += name.size;
    }
    put_number(&next, offset, size);
    return EDDY_OK;
}

eddy_status eddy_variant_put_primitive(eddy_variant_writer *writer, eddy_variant_type type,
                                       eddy_bytes payload, eddy_error *err) {
    uint8_t header[5];
    uint8_t *next = header;
    if (type == EDDY_VARIANT_STRING && payload.size <= LONGEST_SHORT_STRING) {
        put_number(&next, payload.size << 2 | EDDY_VARIANT_SHORT_STRING, 1);
    } else {
        put_number(&next, (size_t)type << 2, 1);
        if (type == EDDY_VARIANT_STRING || type == EDDY_VARIANT_BINARY)
            put_number(&next, payload.size, 4);
    }
    eddy_bytes used = {header, (size_t)(next - header)};
    EDDY_TRY(append(writer, &writer->values, used, err));
    return append(writer, &writer->values, payload, err);
}

eddy_status eddy_variant_put_copy(eddy_variant_writer *writer, const eddy_variant_parts *names,
                                  eddy_bytes value, unsigned depth, eddy_error *err) {
    EDDY_TRY(eddy_variant_check_depth(depth, err));
    eddy_variant_parts parts;
    EDDY_TRY(eddy_variant_parse(&parts, value, err));
    if (parts.count == 0 || eddy_bytes_equal(names->whole, writer->names.whole))
        return append(writer, &writer->values, parts.whole, err);

    // Its names have other numbers here.
    size_t first_entry = writer->entries.count;
    bool is_object = parts.shape == EDDY_VARIANT_OBJECT;
    for (size_t i = 0; i < parts.count; i++) {
        size_t start = writer->values.bytes.count;
        eddy_bytes name = {0};
        if (is_object)
            EDDY_TRY(eddy_variant_name(&name, names, eddy_variant_field_id(&parts, i), err));
        EDDY_TRY(
            eddy_variant_put_copy(writer, names, eddy_variant_item(&parts, i), depth + 1, err));
        EDDY_TRY(eddy_variant_add_item(writer, is_object ? &name : NULL, start, err));
    }
    return eddy_variant_close(writer, parts.shape, first_entry, err);
}

// The slot that holds an added name, or else the free one where it belongs.
static uint32_t *name_slot(const eddy_variant_writer *writer, eddy_bytes name) {
    uint64_t hash = 0;
    for (size_t i = 0; i < name.size; i++)
        hash = (hash + name.data[i] + 1) * 0x9e3779b97f4a7c15;
    for (size_t next = hash >> 32;; next++) {
        uint32_t *slot = &writer->name_slots[next & (writer->slot_count - 1)];
        if (*slot == 0 || eddy_bytes_equal(writer->added_names.items[*slot - 1], name))
            return slot;
    }
}

static eddy_status find_hashed_name(size_t *id, eddy_variant_writer *writer, eddy_bytes name,
                                    eddy_error *err) {
    size_t count = writer->added_names.count;
    if (2 * count >= writer->slot_count) {
        // Both ways of getting here make the count a power of two.
        writer->name_slots = eddy_arena_zeroed(writer->arena, 4 * count, sizeof(uint32_t));
        if (writer->name_slots == NULL)
            return eddy_fail_memory(err);
        writer->slot_count = 4 * count;
        for (size_t i = 0; i < count; i++)
            *name_slot(writer, writer->added_names.items[i]) = (uint32_t)i + 1;
    }
    uint32_t *slot = name_slot(writer, name);
    if (*slot == 0) {
        EDDY_TRY(eddy_list_push(writer->arena, &writer->added_names, err, name));
        *slot = (uint32_t)count + 1;
    }
    *id = writer->names.count + *slot - 1;
    return EDDY_OK;
}

static eddy_status find_name(size_t *id, eddy_variant_writer *writer, eddy_bytes name,
                             eddy_error *err) {
    bool is_hashed = writer->added_names.count >= MOST_NAMES_UNHASHED;
    size_t searched = writer->names.count + (is_hashed ? 0 : writer->added_names.count);
    for (*id = 0; *id < searched; (*id)++) {
        eddy_bytes known;
        EDDY_TRY(name_at(&known, writer, *id, err));
        if (eddy_bytes_equal(known, name))
            return EDDY_OK;
    }
    if (is_hashed)
        return find_hashed_name(id, writer, name, err);
    return eddy_list_push(writer->arena, &writer->added_names, err, name);
}

eddy_status eddy_variant_add_item(eddy_variant_writer *writer, const eddy_bytes *name, size_t start,
                                  eddy_error *err) {
    eddy_variant_entry entry = {.start = start};
    if (name != NULL) {
        entry.name = *name;
        EDDY_TRY(find_name(&entry.id, writer, *name, err));
    }
    return eddy_list_push(writer->arena, &writer->entries, err, entry);
}

static int compare_entries(const void *left, const void *right) {
    const eddy_variant_entry *first = left;
    const eddy_variant_entry *second = right;
    int order = eddy_bytes_compare(first->name, second->name);
    return order != 0 ? order : (first->start > second->start) - (first->start < second->start);
}

// Sorts by name, and returns how many are left. The bytes of those dropped stay, unused.
static size_t sort_fields(eddy_variant_entry *entries, size_t count) {
    qsort(entries, count, sizeof *entries, compare_entries);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + 1 == count || entries[i].id != entries[i + 1].id)
            entries[kept++] = entries[i];
    }
    return kept;
}

eddy_status eddy_variant_close(eddy_variant_writer *writer, eddy_variant_shape shape,
                               size_t first_entry, eddy_error *err) {
    size_t count = writer->entries.count - first_entry;
    eddy_variant_entry *entries = count > 0 ? writer->entries.items + first_entry : NULL;
    size_t start = count > 0 ? entries[0].start : writer->values.bytes.count;
    size_t total = writer->values.bytes.count - start;
    size_t greatest_id = 0;
    for (size_t i = 0; i < count; i++)
        greatest_id = EDDY_MAX(greatest_id, entries[i].id);
    bool is_object = shape == EDDY_VARIANT_OBJECT;
    if (is_object && count > 0)
        count = sort_fields(entries, count);

    size_t is_large = count > 0xff;
    size_t count_size = is_large ? 4 : 1;
    size_t id_size = is_object ? size_for(greatest_id) : 0;
    size_t offset_size = size_for(total);
    size_t header = is_object ? is_large << 4 | (id_size - 1) << 2 : is_large << 2;
    uint8_t *next = NULL;
    EDDY_TRY(make_room(&next, writer, &writer->values, start,
                       1 + count_size + count * id_size + (count + 1) * offset_size, err));
    put_number(&next, (header | (offset_size - 1)) << 2 | shape, 1);
    put_number(&next, count, count_size);
    for (size_t i = 0; i < count; i++)
        put_number(&next, entries[i].id, id_size);
    for (size_t i = 0; i < count; i++)
        put_number(&next, entries[i].start - start, offset_size);
    put_number(&next, total, offset_size);
    writer->entries.count = first_entry;
    return EDDY_OK;
}

static eddy_status copy_fixed(eddy_array **out, eddy_arena *arena, const eddy_dtype *dtype,
                              size_t length, const void *values, size_t size, eddy_error *err) {
    eddy_buffer buffer;
    EDDY_TRY(eddy_buffer_new_copy(&buffer, arena->context, values, size, err));
    eddy_status status = eddy_plain_fixed(out, arena->context, dtype, length, buffer, NULL, err);
    eddy_buffer_release(&buffer);
    return status == EDDY_OK ? eddy_array_tie(arena, *out, err) : status;
}

// In a nullable column, the empty rows are null.
static eddy_status finish_column(eddy_array **out, eddy_arena *arena, eddy_variant_column *column,
                                 bool is_nullable, eddy_error *err) {
    size_t count = column->starts.count;
    EDDY_TRY(mark_row(arena, column, err));
    const int32_t *starts = column->starts.items;
    eddy_array *offsets = NULL;
    EDDY_TRY(copy_fixed(&offsets, arena, eddy_dtype_primitive(EDDY_I32, false), count + 1, starts,
                        (count + 1) * sizeof *starts, err));
    eddy_array *validity = NULL;
    if (is_nullable) {
        uint64_t *bits = eddy_arena_zeroed(arena, eddy_words_for(count), sizeof *bits);
        if (bits == NULL)
            return eddy_fail_memory(err);
        for (size_t i = 0; i < count; i++)
            eddy_bit_put(bits, i, starts[i + 1] > starts[i]);
        EDDY_TRY(copy_fixed(&validity, arena, eddy_dtype_bool(false), count, bits,
                            eddy_words_for(count) * sizeof *bits, err));
    }
    eddy_buffer bytes;
    EDDY_TRY(eddy_buffer_new_copy(&bytes, arena->context, column->bytes.items, column->bytes.count,
                                  err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_varbin,
        .dtype = eddy_dtype_binary(is_nullable),
        .length = count,
        .buffers = &bytes,
        .buffer_count = 1,
        .children = &offsets,
        .child_count = 1,
        .validity = validity,
        .is_checked = true,
    };
    eddy_status status = eddy_array_make(out, arena->context, &parts, err);
    eddy_buffer_release(&bytes);
    return status == EDDY_OK ? eddy_array_tie(arena, *out, err) : status;
}

eddy_status eddy_variant_finish(eddy_array **children, eddy_variant_writer *writer,
                                eddy_error *err) {
    EDDY_TRY(finish_column(&children[0], writer->arena, &writer->metadata, false, err));
    return finish_column(&children[1], writer->arena, &writer->values, true, err);
}
