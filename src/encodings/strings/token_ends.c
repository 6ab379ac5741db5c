#include "encodings/strings/token_ends.h"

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

// Follows a row's `count` codes from the outermost on, by a `step` of 1 or -1.
static inline __attribute__((always_inline)) uint8_t
judge_row(const eddy_token_needle *needle, uint8_t *known, const uint16_t *code, size_t count,
          ptrdiff_t step) {
    ptrdiff_t at = 0;
    for (size_t i = 0; i < count; i++, code += step) {
        eddy_token_verdict verdict =
            step > 0 ? judge_forwards(needle, *code, at) : judge_backwards(needle, *code, at);
        if (verdict != EDDY_VERDICT_UNKNOWN) {
            if (i == 0)
                known[*code] = (uint8_t)verdict;
            return (uint8_t)verdict;
        }
        at += needle->table.sizes[*code];
    }
    return EDDY_VERDICT_BELOW;
}

static inline __attribute__((always_inline)) void
compare(uint8_t *restrict out, const eddy_token_needle *shared, uint8_t *restrict known,
        const eddy_coded_rows *rows, ptrdiff_t step) {
    const eddy_token_needle needle = *shared;
    const uint16_t *codes = rows->codes;
    const uint32_t *bounds = rows->bounds;
    ptrdiff_t base = bounds[0];
    ptrdiff_t start = 0;
    for (size_t row = 0, count = rows->count; row < count; row++) {
        ptrdiff_t stop = bounds[row + 1] - base;
        const uint16_t *outermost = codes + (step > 0 ? start : stop - 1);
        uint8_t noted = known[*outermost];
        uint8_t verdict = start == stop ? EDDY_VERDICT_BELOW : noted;
        if (EDDY_UNLIKELY(verdict == EDDY_VERDICT_UNKNOWN))
            verdict = judge_row(&needle, known, outermost, (size_t)(stop - start), step);
        out[row] = verdict;
        start = stop;
    }
}

void eddy_token_compare_starts(uint8_t *out, const eddy_token_needle *needle, uint8_t *known,
                               const eddy_coded_rows *rows) {
    compare(out, needle, known, rows, 1);
}

void eddy_token_compare_ends(uint8_t *out, const eddy_token_needle *needle, uint8_t *known,
                             const eddy_coded_rows *rows) {
    compare(out, needle, known, rows, -1);
}
