#include "text/names.h"

#include "kernels/checksum.h"
#include "types/number_text.h"

typedef struct eddy_name_entry {
    const eddy_bytes *name; // NULL if the entry is free.
    size_t suffix;          // The last that was tried after it.
} entry;

// The name's entry, or the free one where it belongs.
static entry *entry_of(const eddy_name_set *set, eddy_bytes name) {
    size_t at = eddy_checksum_kernels_for(set->isa)->of(name) & set->mask;
    while (set->entries[at].name != NULL && !eddy_bytes_equal(*set->entries[at].name, name))
        at = (at + 1) & set->mask;
    return &set->entries[at];
}

eddy_status eddy_name_set_start(eddy_name_set *out, eddy_bytes *names, size_t count,
                                eddy_arena *scratch, eddy_error *err) {
    size_t capacity = 1;
    while (capacity <= 2 * count)
        capacity *= 2;
    *out = (eddy_name_set){.names = names,
                           .entries = eddy_arena_zeroed(scratch, capacity, sizeof(entry)),
                           .mask = capacity - 1,
                           .isa = scratch->context->isa};
    return out->entries != NULL ? EDDY_OK : eddy_fail_memory(err);
}

void eddy_name_set_reserve(eddy_name_set *set, size_t index) {
    entry *found = entry_of(set, set->names[index]);
    if (found->name == NULL)
        found->name = &set->names[index];
}

eddy_status eddy_name_set_claim(eddy_name_set *set, size_t index, eddy_arena *arena,
                                eddy_error *err) {
    eddy_bytes *name = &set->names[index];
    entry *first = entry_of(set, *name);
    entry *found = first;
    if (first->name != NULL && first->name != name) {
        size_t stem = name->size + 1;
        char *text = eddy_arena_allocate(arena, stem + EDDY_NUMBER_TEXT_SIZE);
        if (text == NULL)
            return eddy_fail_memory(err);
        eddy_copy(text, name->data, name->size);
        text[name->size] = '_';
        while (found->name != NULL) {
            size_t size = stem + eddy_format_u64(text + stem, ++first->suffix);
            *name = (eddy_bytes){(const uint8_t *)text, size};
            found = entry_of(set, *name);
        }
    }
    found->name = name;
    return EDDY_OK;
}

size_t eddy_name_set_find(const eddy_name_set *set, eddy_bytes name) {
    const eddy_bytes *taken = entry_of(set, name)->name;
    return taken != NULL ? (size_t)(taken - set->names) : SIZE_MAX;
}
