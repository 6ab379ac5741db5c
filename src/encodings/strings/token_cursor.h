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
    bool is_escaped; // For FSST.
    size_t ceiling;  // No code so far is above it. SIZE_MAX if they are damaged.
} eddy_code_walk;

// Some rows of a call, with at most EDDY_BLOCK codes in all.
typedef struct eddy_row_group {
    const uint64_t *pairs; // Where each row's codes begin and end.
    size_t count;
    size_t code_count;
} eddy_row_group;

typedef struct eddy_token_format {
    // Calls eddy_token_table_new(), and fills the table.
    eddy_status (*load_table)(eddy_token_table *out, eddy_token_cursor *cursor, eddy_error *err);
    // Writes `count` codes from `walk->next` on, and raises the walk's ceiling to them. `out` has
    // room for a block.
    eddy_status (*read_codes)(uint16_t *out, size_t count, eddy_code_walk *walk,
                              eddy_token_cursor *cursor, eddy_error *err);
    // Joins the codes of a group, which has some, in the cursor's `codes`. Gives their ceiling.
    eddy_status (*gather_codes)(size_t *ceiling, eddy_token_cursor *cursor,
                                const eddy_row_group *group, eddy_error *err);
    // Optional: joins up to EDDY_FEW_CODES of the cursor's `codes` without the table, which is
    // costly to load. Writes where each token begins in `out`, and where the last one ends.
    eddy_status (*expand_few)(uint8_t *out, uint32_t *bounds, eddy_token_cursor *cursor,
                              size_t count, eddy_error *err);
    bool has_escapes; // EDDY_FSST_ESCAPE changes the meaning of the code after it.
} eddy_token_format;

enum {
    EDDY_FEW_CODES = 384
};

// The first member of either encoding's cursor.
struct eddy_token_cursor {
    eddy_cursor base;
    const eddy_token_format *format;
    uint64_t code_count;
    size_t token_count;
    eddy_token_table table; // Empty until it is needed.
    size_t ascii_count;     // So many of the first tokens are known to be ASCII.
    size_t codes_without_table;
    eddy_string_heap heap;
    eddy_extents *extents;
    eddy_cursor *lengths;
    // Each has room for a block, and for one more.
    uint32_t *sizes;
    uint32_t *bounds;
    uint16_t *codes;
};

// Opens a zeroed struct of `size` bytes that starts with an eddy_token_cursor. The caller sets the
// counts of codes and tokens.
eddy_status eddy_token_cursor_open(eddy_token_cursor **out, const eddy_array *array,
                                   eddy_binding *binding, size_t size,
                                   const eddy_token_format *format, eddy_error *err);

// A table that lives as long as the cursor. Only its margins are initialised.
eddy_status eddy_token_table_new(eddy_token_table *out, eddy_token_cursor *cursor, eddy_error *err);

eddy_status eddy_token_cursor_need_table(eddy_token_cursor *cursor, eddy_error *err);

static inline bool eddy_token_cursor_can_skip_table(const eddy_token_cursor *cursor,
                                                    uint64_t code_count) {
    return cursor->table.count == 0 && cursor->format->expand_few != NULL &&
           code_count <= EDDY_FEW_CODES - cursor->codes_without_table;
}

// Writes the next piece of a walk, from 1 to EDDY_BLOCK codes, to `out`, which has room for a
// block.
static inline eddy_status eddy_code_walk_next(uint16_t *out, size_t *count, eddy_code_walk *walk,
                                              eddy_token_cursor *cursor, eddy_error *err) {
    // A piece stops where a packed block is likely to.
    *count = EDDY_MIN(walk->stop - walk->next, EDDY_BLOCK - walk->next % EDDY_BLOCK);
    EDDY_TRY(cursor->format->read_codes(out, *count, walk, cursor, err));
    walk->next += *count;
    return EDDY_OK;
}

// Unless so, the walk's codes must not be used.
static inline bool eddy_code_walk_is_sound(const eddy_code_walk *walk,
                                           const eddy_token_cursor *cursor) {
    return walk->ceiling < cursor->token_count;
}

// Whether the `count` strings between the cursor's `bounds` in `bytes` suit the array's type.
// None of their codes is above `ceiling`.
bool eddy_token_cursor_accepts(const eddy_token_cursor *cursor, const uint8_t *bytes, size_t count,
                               size_t ceiling);

// Decodes only the wanted rows, packed together. The cursor's `extents` then say which they are.
eddy_status eddy_token_gather(eddy_view *views, eddy_token_cursor *cursor, const eddy_rows *rows,
                              eddy_error *err);

// The `open_test` of an encoding whose `open` gives an eddy_token_cursor.
eddy_status eddy_token_test_open(eddy_cursor **out, const eddy_array *array,
                                 const eddy_predicate *predicate, eddy_binding *binding,
                                 eddy_error *err);
