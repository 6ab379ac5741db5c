// Reading strings whose rows are runs of codes for short tokens. FSST and OnPair differ only in how
// they store the tokens and the codes.
#pragma once

#include "encodings/strings/heap.h"
#include "encodings/strings/rows.h"
#include "kernels/tokens.h"

// The children that both start with.
enum {
    EDDY_TOKEN_LENGTHS, // The decoded size of each row.
    EDDY_TOKEN_OFFSETS, // Where each row's codes begin, and where the last row's end.
};

typedef struct eddy_token_cursor eddy_token_cursor;

// A walk over a range of codes, a piece at a time.
typedef struct eddy_code_walk {
    uint64_t next;
    uint64_t stop;
    bool reads_ahead; // The codes after `stop` are likely to be wanted soon.
    bool is_escaped;  // For FSST.
    // The piece: from 1 to EDDY_BLOCK codes, which last until the cursor's next piece.
    const uint16_t *codes;
    size_t count;
    bool is_sound; // Otherwise they must not be used.
} eddy_code_walk;

typedef struct eddy_token_format {
    // Calls eddy_token_table_new(), and fills the table.
    eddy_status (*load_table)(eddy_token_table *out, eddy_token_cursor *cursor, eddy_error *err);
    // Sets the piece that starts at `walk->next`, and moves that past it.
    eddy_status (*next_codes)(eddy_code_walk *walk, eddy_token_cursor *cursor, eddy_error *err);
    // Optional: joins up to EDDY_FEW_CODES tokens without the table, which is costly to load.
    eddy_status (*expand_few)(uint8_t *out, size_t *size, eddy_token_cursor *cursor,
                              const eddy_code_walk *walk, eddy_error *err);
} eddy_token_format;

enum {
    EDDY_FEW_CODES = 32
};

// The first member of either encoding's cursor.
struct eddy_token_cursor {
    eddy_cursor base;
    const eddy_token_format *format;
    uint64_t code_count;
    eddy_token_table table; // Empty until it is needed.
    size_t codes_without_table;
    eddy_string_heap heap;
    eddy_extents *extents;
    eddy_cursor *lengths;
    uint32_t *sizes;  // Room for a block,
    uint32_t *bounds; // and for one more.
    uint16_t *codes;  // Room for a piece.
};

// Opens a zeroed struct of `size` bytes that starts with an eddy_token_cursor.
eddy_status eddy_token_cursor_open(eddy_token_cursor **out, const eddy_array *array,
                                   eddy_binding *binding, size_t size,
                                   const eddy_token_format *format, uint64_t code_count,
                                   eddy_error *err);

// An uninitialised table that lives as long as the cursor.
eddy_status eddy_token_table_new(eddy_token_table *out, eddy_token_cursor *cursor, size_t count,
                                 size_t width, eddy_error *err);

eddy_status eddy_token_cursor_need_table(eddy_token_cursor *cursor, eddy_error *err);

// Opens a cursor that tests the rows of `values`, decoding as few of them as it can.
eddy_status eddy_token_test_open(eddy_cursor **out, eddy_token_cursor *values,
                                 const eddy_predicate *predicate, eddy_error *err);
