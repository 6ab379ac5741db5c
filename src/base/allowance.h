// What a file may make one thread hold by claiming sizes that its bytes do not have.
//
// Whoever turns a stored count into an allocation spends its size here first. Memory that is in
// proportion to the file's own bytes, or to a block of rows, is not counted.
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

// A zeroed one, or NULL in its place, allows anything.
typedef struct eddy_allowance {
    uint64_t limit;
    uint64_t spent; // On the current batch.
    uint64_t held;  // By open cursors, which may outlast a batch.
} eddy_allowance;

// The limit for `stored_size` bytes of input. 0 for `base` picks the default.
uint64_t eddy_expansion_limit(uint64_t base, uint64_t stored_size);

// Fails with EDDY_ELIMIT unless `size` more bytes fit. `what` names them in the message.
eddy_status eddy_allowance_check(const eddy_allowance *allowance, uint64_t size, const char *what,
                                 eddy_error *err);

// The same, and counts them until the batch ends.
eddy_status eddy_allowance_spend(eddy_allowance *allowance, uint64_t size, const char *what,
                                 eddy_error *err);

// The same, and counts them until `arena` is reset, which the allowance must outlive.
eddy_status eddy_allowance_hold(eddy_allowance *allowance, eddy_arena *arena, uint64_t size,
                                const char *what, eddy_error *err);

// For rows that nobody sees, such as the elements of lists: fails if there are more of them than
// both the limit and the rows that they serve.
eddy_status eddy_allowance_check_rows(const eddy_allowance *allowance, uint64_t rows,
                                      uint64_t served_rows, eddy_error *err);

// Releases a buffer that was spent on, and takes its size back if that frees it.
static inline void eddy_allowance_release(eddy_allowance *allowance, eddy_buffer *buffer) {
    if (allowance != NULL && buffer->memory != NULL && eddy_refs_is_sole(&buffer->memory->refs))
        allowance->spent -= EDDY_MIN(allowance->spent, buffer->size);
    eddy_buffer_release(buffer);
}

// A product that stops at UINT64_MAX.
static inline uint64_t eddy_size_of_items(uint64_t count, uint64_t item_size) {
    uint64_t size = 0;
    return __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size;
}
