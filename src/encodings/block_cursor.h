// Reading any range of rows from an encoding that can only decode whole blocks.
#pragma once

#include "array/cursor.h"

// Writes all EDDY_BLOCK values of a stored block, in `lane`.
typedef eddy_status eddy_decode_block(void *out, eddy_lane lane, eddy_cursor *cursor,
                                      uint64_t block, eddy_error *err);

// The first member of such an encoding's cursor, whose scratch has room for a block in any lane
// that it asks for. A block that is read in part is kept, so that it is not decoded twice.
typedef struct eddy_block_cursor {
    eddy_cursor cursor;
    eddy_decode_block *decode;
    uint64_t offset; // The place of row 0 in the first block.

    void *kept;
    bool is_kept;
    uint64_t kept_block;
    eddy_lane kept_lane;
} eddy_block_cursor;

// Gives consecutive rows, flat in `lane`: bits, or at most 64 bits wide. They may lie in the kept
// block, so the caller may change one only in a way that is harmless to repeat.
eddy_status eddy_block_cursor_read(void **out, eddy_block_cursor *self, const eddy_rows *rows,
                                   eddy_lane lane, eddy_error *err);
