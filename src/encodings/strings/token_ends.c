#include "encodings/strings/token_ends.h"

#include "base/bitmap.h"
#include "kernels/match.h"

// Notes the tokens whose outermost byte differs from the needle's.
static void judge_by_one_byte(const eddy_token_end *end) {
    const eddy_token_needle *needle = &end->needle;
    const uint8_t *tokens = (const uint8_t *)needle->table.tokens;
    const uint8_t *sizes = needle->table.sizes;
    uint8_t *restrict known = end->known;
    size_t count = needle->table.count;
    unsigned place_mask = end->is_last ? EDDY_LONGEST_TOKEN - 1 : 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        known[i] = tokens[i * EDDY_LONGEST_TOKEN + ((sizes[i] - 1U) & place_mask)];

    ptrdiff_t place = end->is_last ? needle->size - 1 : 0;
    uint8_t mask = needle->mask[place];
    uint8_t wanted = needle->bytes[place] & mask;
    uint8_t if_above = end->is_last ? EDDY_VERDICT_BELOW : EDDY_VERDICT_ABOVE;
    for (size_t i = 0; i < count; i++) {
        uint8_t byte = known[i] & mask;
        uint8_t verdict = byte < wanted ? EDDY_VERDICT_BELOW : if_above;
        bool is_open = (byte == wanted) | (sizes[i] == 0);
        known[i] = is_open ? EDDY_VERDICT_UNKNOWN : verdict;
    }
}

eddy_status eddy_token_end_new(eddy_token_end **out, eddy_arena *arena,
                               const eddy_token_needle *needle, bool is_last, eddy_isa isa,
                               eddy_error *err) {
    eddy_token_end *end = eddy_arena_allocate(arena, sizeof *end);
    uint8_t *known = eddy_arena_allocate(arena, needle->table.count);
    if (end == NULL || known == NULL)
        return eddy_fail_memory(err);
    *end = (eddy_token_end){*needle, isa, is_last, known};
    judge_by_one_byte(end);
    *out = end;
    return EDDY_OK;
}

// For a token that starts `at` bytes into the needle.
static inline eddy_token_verdict judge_forwards(const eddy_token_needle *needle, size_t token,
                                                ptrdiff_t at) {
    eddy_token_words differences = eddy_token_differences(needle, token, at);
    if (eddy_token_words_are_zero(differences)) {
        bool is_last = at + needle->table.sizes[token] >= needle->size;
        return is_last ? EDDY_VERDICT_MATCH : EDDY_VERDICT_UNKNOWN;
    }
    int place = differences[0] != 0 ? __builtin_ctzll(differences[0]) / 8
                                    : 8 + __builtin_ctzll(differences[1]) / 8;
    const uint8_t *bytes = (const uint8_t *)&needle->table.tokens[token];
    return bytes[place] < needle->bytes[at + place] ? EDDY_VERDICT_BELOW : EDDY_VERDICT_ABOVE;
}

// For a token that ends `at` bytes before the needle does.
static inline eddy_token_verdict judge_backwards(const eddy_token_needle *needle, size_t token,
                                                 ptrdiff_t at) {
    ptrdiff_t start = needle->size - at - needle->table.sizes[token];
    if (!eddy_token_agrees(needle, token, start))
        return EDDY_VERDICT_BELOW;
    return start <= 0 ? EDDY_VERDICT_MATCH : EDDY_VERDICT_UNKNOWN;
}

// Follows a row's codes from the outermost on.
static uint8_t judge_row(eddy_token_end *end, const uint16_t *codes, size_t count) {
    const eddy_token_needle *needle = &end->needle;
    ptrdiff_t at = 0;
    for (size_t i = 0; i < count; i++) {
        size_t token = codes[end->is_last ? count - 1 - i : i];
        eddy_token_verdict verdict =
            end->is_last ? judge_backwards(needle, token, at) : judge_forwards(needle, token, at);
        if (verdict != EDDY_VERDICT_UNKNOWN) {
            if (i == 0)
                end->known[token] = (uint8_t)verdict;
            return (uint8_t)verdict;
        }
        at += needle->table.sizes[token];
    }
    return EDDY_VERDICT_BELOW;
}

void eddy_token_end_compare(uint8_t *out, eddy_token_end *end, const eddy_coded_rows *rows,
                            const uint64_t *wanted) {
    const uint32_t *bounds = rows->bounds;
    eddy_token_kernels_for(end->isa)->look_up_outermost(
        out, end->known, rows->codes, bounds, rows->count, end->is_last, EDDY_VERDICT_BELOW);
    eddy_block_bits unknown;
    eddy_match_kernels_for(end->isa)->range[0](unknown.words, out, rows->count,
                                               EDDY_VERDICT_UNKNOWN, 0);
    for (size_t first = 0; first < rows->count; first += 64) {
        uint64_t word =
            unknown.words[first / 64] & wanted[first / 64] & eddy_low_bits(rows->count - first);
        for (; word != 0; word &= word - 1) {
            size_t row = first + (size_t)__builtin_ctzll(word);
            out[row] = judge_row(end, rows->codes + bounds[row], bounds[row + 1] - bounds[row]);
        }
    }
}
