// Text is looked at 64 bytes at a time, as masks with a bit for each byte.
#include "kernels/delimited.h"

#include "kernels/simd.h"

// What one block of text tells the next. Each is 0 or 1.
typedef struct carries {
    uint64_t is_quoted;
    uint64_t is_escaped;
    uint64_t is_field_front; // The field has had nothing but spaces.
    uint64_t follows_closing;
} carries;

typedef struct separators {
    uint64_t fields;
    uint64_t rows;
} separators;

EDDY_INLINE uint64_t match(eddy_bytes text, size_t at, uint8_t byte) {
    uint64_t bits = 0;
    for (size_t i = 0; i < 64; i += EDDY_VECTOR_BYTES) {
        eddy_vec_u8 bytes = *(const eddy_vec_u8 *)(text.data + at + i);
        bits |= eddy_lanes_to_bits((eddy_vec_u8)(bytes == byte), 1) << i;
    }
    return bits & eddy_low_bits(text.size - at);
}

EDDY_INLINE uint64_t match_mark(eddy_bytes text, size_t at, uint8_t mark) {
    return mark == EDDY_NO_MARK ? 0 : match(text, at, mark);
}

EDDY_INLINE uint64_t match_line_ends(eddy_bytes text, size_t at) {
    uint64_t feeds = match(text, at, '\n');
    uint64_t returns = match(text, at, '\r');
    if (returns == 0)
        return feeds;
    uint64_t is_feed_next = at + 64 < text.size && text.data[at + 64] == '\n';
    return feeds | (returns & ~(feeds >> 1 | is_feed_next << 63));
}

// Each bit becomes the parity of those up to it.
EDDY_INLINE uint64_t running_parity(uint64_t bits) {
    for (unsigned shift = 1; shift < 64; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

EDDY_INLINE uint64_t find_escaped(uint64_t escapes, carries *carry) {
    uint64_t escaped = carry->is_escaped;
    carry->is_escaped = 0;
    for (escapes &= ~escaped; escapes != 0;) {
        uint64_t first = escapes & (0 - escapes);
        escaped |= first << 1;
        carry->is_escaped = first >> 63;
        escapes &= ~(first | first << 1);
    }
    return escaped;
}

// The first byte of each field that is not a space. A carry runs through the spaces before it.
EDDY_INLINE uint64_t find_fronts(uint64_t ends, uint64_t spaces, carries *carry) {
    uint64_t starts = ends << 1 | carry->is_field_front;
    uint64_t past_spaces;
    bool runs_on = __builtin_add_overflow(spaces, starts & spaces, &past_spaces);
    carry->is_field_front = ends >> 63 | runs_on;
    return (starts | past_spaces) & ~spaces;
}

// Quotes alternate between opening and closing, once those that can open nothing are left out.
EDDY_INLINE uint64_t find_quoted(uint64_t quotes, uint64_t fronts, carries *carry) {
    while (true) {
        uint64_t quoted = running_parity(quotes) ^ (0 - carry->is_quoted);
        uint64_t closing = quotes & ~quoted;
        uint64_t strays = quotes & quoted & ~(fronts | closing << 1 | carry->follows_closing);
        if (strays == 0) {
            carry->is_quoted = quoted >> 63;
            carry->follows_closing = closing >> 63;
            return quoted;
        }
        quotes ^= strays & (0 - strays);
    }
}

EDDY_INLINE separators find_separators(eddy_bytes text, size_t at, eddy_csv_marks marks,
                                       carries *carry) {
    uint64_t active = UINT64_MAX;
    if (marks.escape != EDDY_NO_MARK)
        active = ~find_escaped(match(text, at, marks.escape), carry);
    uint64_t rows = match_line_ends(text, at) & active;
    uint64_t fields = rows | (match_mark(text, at, marks.delimiter) & active);
    uint64_t spaces = marks.delimiter == ' ' ? 0 : match(text, at, ' ');
    uint64_t fronts = find_fronts(fields, spaces, carry);
    uint64_t quoted = find_quoted(match_mark(text, at, marks.quote) & active, fronts, carry);
    return (separators){fields & ~quoted, rows & ~quoted};
}

static size_t count_lines(eddy_bytes text) {
    size_t count = 0;
    for (size_t at = 0; at < text.size; at += 64)
        count += (size_t)__builtin_popcountll(match_line_ends(text, at));
    return count;
}

static size_t count_byte(eddy_bytes text, uint8_t byte) {
    size_t count = 0;
    for (size_t at = 0; at < text.size; at += 64)
        count += (size_t)__builtin_popcountll(match(text, at, byte));
    return count;
}

static size_t measure_rows(eddy_bytes text, eddy_csv_marks marks, size_t most) {
    carries carry = {.is_field_front = 1};
    size_t whole = text.size - (text.size > 0 && text.data[text.size - 1] == '\r');
    size_t size = 0;
    for (size_t at = 0; at < whole && most > 0; at += 64) {
        uint64_t rows = find_separators(text, at, marks, &carry).rows & eddy_low_bits(whole - at);
        size_t count = (size_t)__builtin_popcountll(rows);
        for (; count > most; count--)
            rows ^= (uint64_t)1 << (63 - __builtin_clzll(rows));
        most -= count;
        size_t end = at + 64 - (size_t)__builtin_clzll(rows | 1);
        size = rows != 0 ? end : size;
    }
    return size;
}

// Eight at a time whether or not there are so many, which saves a branch for each.
EDDY_INLINE void write_positions(uint32_t *out, uint64_t bits, size_t at) {
    for (; bits != 0; out += EDDY_SEPARATOR_SLACK) {
#pragma GCC unroll 8
        for (size_t i = 0; i < EDDY_SEPARATOR_SLACK; i++) {
            out[i] = (uint32_t)at + (uint32_t)__builtin_ctzll(bits | (uint64_t)1 << 63);
            bits &= bits - 1;
        }
    }
}

static void make_index(eddy_csv_index *index, eddy_bytes text, eddy_csv_marks marks) {
    carries carry = {.is_field_front = 1};
    size_t field_count = 0;
    size_t row_count = 0;
    for (size_t at = 0; at < text.size; at += 64) {
        separators found = find_separators(text, at, marks, &carry);
        write_positions(index->field_ends + field_count, found.fields, at);
        for (uint64_t rows = found.rows; rows != 0; rows &= rows - 1) {
            size_t fields = (size_t)__builtin_popcountll(found.fields & (rows ^ (rows - 1)));
            index->row_ends[row_count++] = (uint32_t)(field_count + fields);
        }
        field_count += (size_t)__builtin_popcountll(found.fields);
    }
    index->field_count = field_count;
    index->row_count = row_count;
}

const eddy_delimited_kernels EDDY_PER_ISA(eddy_delimited_kernels) = {
    .count_lines = count_lines,
    .count_byte = count_byte,
    .measure_rows = measure_rows,
    .index = make_index,
};
