// Building FlatBuffers, from the leaves to the root, aligned as verifiers demand.
//
// A failure marks the builder and drops what follows, so a caller checks once, when it finishes.
#pragma once

#include "base/buffer.h"

// A table, vector or string that has been built: its distance from the buffer's end. 0 is none.
typedef uint32_t eddy_flat_ref;

enum {
    EDDY_FLAT_MAX_SLOTS = 12,
    EDDY_FLAT_SHARED_VTABLES = 32
};

// Start one as `{.context = context}`, and release it.
typedef struct eddy_flat_builder {
    eddy_context *context;
    eddy_buffer room; // Filled from its end.
    size_t size;
    size_t alignment;
    eddy_status status;
    unsigned vtable_count;
    eddy_flat_ref vtables[EDDY_FLAT_SHARED_VTABLES];
} eddy_flat_builder;

// The value of one slot. A zeroed one is absent.
typedef struct eddy_flat_slot {
    uint64_t value;
    uint8_t size;
    bool is_ref;
} eddy_flat_slot;

// A scalar that is stored even when it is zero.
static inline eddy_flat_slot eddy_flat_present(uint64_t value, size_t size) {
    return (eddy_flat_slot){.value = value, .size = (uint8_t)size};
}

static inline eddy_flat_slot eddy_flat_uint(uint64_t value, size_t size) {
    return eddy_flat_present(value, value != 0 ? size : 0);
}

static inline eddy_flat_slot eddy_flat_child(eddy_flat_ref ref) {
    return (eddy_flat_slot){.value = ref, .size = ref != 0 ? sizeof ref : 0, .is_ref = true};
}

// `slots[n]` is slot n, and there are at most EDDY_FLAT_MAX_SLOTS.
eddy_flat_ref eddy_flat_table(eddy_flat_builder *builder, const eddy_flat_slot *slots,
                              size_t count);

// A vector of scalars or structs, whose `alignment` is at most 8.
eddy_flat_ref eddy_flat_vector(eddy_flat_builder *builder, const void *items, size_t count,
                               size_t item_size, size_t alignment);

// A vector of tables or strings.
eddy_flat_ref eddy_flat_children(eddy_flat_builder *builder, const eddy_flat_ref *refs,
                                 size_t count);

eddy_flat_ref eddy_flat_string(eddy_flat_builder *builder, eddy_bytes text);

// Where a slot that is present lies, as a distance from the buffer's end; 0 after a failure.
size_t eddy_flat_locate(const eddy_flat_builder *builder, eddy_flat_ref table, unsigned slot);

// The bytes are lent until the builder is cleared or released.
eddy_status eddy_flat_finish(eddy_bytes *out, eddy_flat_builder *builder, eddy_flat_ref root,
                             eddy_error *err);

// Starts another buffer in the same memory.
void eddy_flat_clear(eddy_flat_builder *builder);
void eddy_flat_release(eddy_flat_builder *builder);
