#include "kernels/view_copy.h"

#include "kernels/simd.h"

EDDY_INLINE uint32_t size_at(const eddy_view *views, const uint64_t *valid, size_t row) {
    return views[row].size & (0 - (uint32_t)eddy_bit_or_all(valid, row));
}

EDDY_INLINE eddy_view_sizes measure_rows(const eddy_view *views, const uint64_t *valid,
                                         size_t count) {
    uint64_t total = 0;
    uint32_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t size = size_at(views, valid, i);
        total += size;
        longest = EDDY_MAX(longest, size);
    }
    return (eddy_view_sizes){total, longest};
}

// Each call with a constant NULL is compiled without the tests for nulls.
static eddy_view_sizes measure(const eddy_view *views, const uint64_t *valid, size_t count) {
    return valid != NULL ? measure_rows(views, valid, count) : measure_rows(views, NULL, count);
}

EDDY_INLINE void copy_inline(uint8_t *restrict bytes, int32_t *restrict offsets,
                             eddy_view_rows rows, const uint64_t *valid) {
    size_t end = (size_t)offsets[rows.start];
    for (size_t i = rows.start; i < rows.stop; i++) {
        memcpy(bytes + end, (const uint8_t *)&rows.views[i] + sizeof(uint32_t), 16);
        end += size_at(rows.views, valid, i);
        offsets[i + 1] = (int32_t)end;
    }
}

EDDY_INLINE void copy_registers(uint8_t *out, const uint8_t *in, size_t size) {
    size_t done = 0;
    for (; done + EDDY_VECTOR_BYTES <= size; done += EDDY_VECTOR_BYTES)
        *(eddy_vec_u8 *)(out + done) = *(const eddy_vec_u8 *)(in + done);
    memcpy(out + done, in + done, size - done);
}

// Copies `reach` bytes for each string that fits in so many, with no branch that depends on its
// length or on where it lies.
EDDY_INLINE void copy_any(uint8_t *restrict bytes, int32_t *restrict offsets, eddy_view_rows rows,
                          const uint64_t *valid, size_t reach) {
    size_t end = (size_t)offsets[rows.start];
    for (size_t i = rows.start; i < rows.stop; i++) {
        const eddy_view *view = &rows.views[i];
        size_t size = size_at(rows.views, valid, i);
        uintptr_t in_heap = (uintptr_t)((intptr_t)(EDDY_INLINE_SIZE - size) >> 63);
        const eddy_bytes *source = &rows.heap[view->source & in_heap];
        size_t offset = view->offset & in_heap;
        uintptr_t inside = (uintptr_t)view + sizeof(uint32_t);
        uintptr_t start = inside ^ ((inside ^ (uintptr_t)source->data) & in_heap);
        // NOLINTNEXTLINE(performance-no-int-to-ptr): a choice of pointers would become a branch.
        const uint8_t *from = (const uint8_t *)(start + offset);
        if (reach == 0 || EDDY_UNLIKELY(size > reach || offset + reach > source->size))
            memcpy(bytes + end, from, size);
        else
            copy_registers(bytes + end, from, reach);
        end += size;
        offsets[i + 1] = (int32_t)end;
    }
}

EDDY_INLINE void copy_by_reach(uint8_t *bytes, int32_t *offsets, const eddy_view_rows *rows,
                               const uint64_t *valid, uint32_t reach) {
    if (reach == 0)
        copy_any(bytes, offsets, *rows, valid, 0);
    else if (reach <= EDDY_INLINE_SIZE)
        copy_inline(bytes, offsets, *rows, valid);
    else if (reach <= 32)
        copy_any(bytes, offsets, *rows, valid, 32);
    else
        copy_any(bytes, offsets, *rows, valid, 64);
}

static void copy(uint8_t *bytes, int32_t *offsets, const eddy_view_rows *rows, uint32_t reach) {
    if (rows->valid != NULL)
        copy_by_reach(bytes, offsets, rows, rows->valid, reach);
    else
        copy_by_reach(bytes, offsets, rows, NULL, reach);
}

const eddy_view_copy_kernels EDDY_PER_ISA(eddy_view_copy_kernels) = {
    .measure = measure,
    .copy = copy,
};
