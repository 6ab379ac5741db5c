#include "encodings/strings/token_search.h"

#include "base/bitmap.h"

// Whether a token agrees with the needle, if it starts `at` bytes into it. They must overlap or
// touch.
static inline bool agrees(const eddy_token_search *search, size_t token, ptrdiff_t at) {
    const uint8_t *bytes = search->table.bytes + token * search->table.width;
    const uint8_t *own = eddy_token_mask(search->table.sizes[token]);
    uint64_t differences = 0;
    for (ptrdiff_t half = 0; half < EDDY_LONGEST_TOKEN; half += 8) {
        differences |= (eddy_load_u64(bytes + half) ^ eddy_load_u64(search->needle + at + half)) &
                       eddy_load_u64(search->mask + at + half) & eddy_load_u64(own + half);
    }
    return differences == 0;
}

// Higher for bytes that are common in text.
static size_t commonness(uint8_t byte) {
    static const char RARE_TO_COMMON[] = "zqjxkvbywgpfmucdlhrsnioate ";
    const char *found = memchr(RARE_TO_COMMON, byte, sizeof RARE_TO_COMMON - 1);
    return found != NULL ? (size_t)(found - RARE_TO_COMMON) + 1 : 0;
}

// A rare byte near the middle: at either end, a token would need to agree on one side only.
static size_t choose_anchor(eddy_bytes needle) {
    size_t margin = needle.size / 3;
    size_t best = margin;
    for (size_t i = margin + 1; i < needle.size - margin; i++) {
        if (commonness(needle.data[i]) < commonness(needle.data[best]))
            best = i;
    }
    return best;
}

static void find_anchors(eddy_token_search *search) {
    const eddy_token_table *table = &search->table;
    const uint8_t *end = table->bytes + table->count * table->width;
    unsigned shift = (unsigned)__builtin_ctzll(table->width);
    for (const uint8_t *at = table->bytes; at < end; at++) {
        at = memchr(at, search->needle[search->anchor], (size_t)(end - at));
        if (at == NULL)
            return;
        size_t token = (size_t)(at - table->bytes) >> shift;
        ptrdiff_t place = (at - table->bytes) & (ptrdiff_t)(table->width - 1);
        if (place < table->sizes[token] && agrees(search, token, search->anchor - place)) {
            search->anchors[token] |= (uint16_t)(1U << place);
            search->candidates.flags[token] = 0xff;
            eddy_bit_put(search->candidates.bits, token, true);
        }
    }
}

eddy_status eddy_token_search_init(eddy_token_search *out, eddy_arena *arena,
                                   const eddy_token_table *table, eddy_bytes needle,
                                   eddy_error *err) {
    size_t padded_size = EDDY_LONGEST_TOKEN + needle.size + EDDY_LONGEST_TOKEN;
    size_t words = eddy_words_for(EDDY_MAX(table->count, EDDY_MIN_TOKEN_BITS));
    uint8_t *padded = eddy_arena_zeroed(arena, 2, padded_size);
    uint16_t *anchors = eddy_arena_zeroed(arena, table->count, sizeof *anchors);
    uint8_t *flags = eddy_arena_zeroed(arena, table->count, sizeof *flags);
    uint64_t *bits = eddy_arena_zeroed(arena, words, sizeof *bits);
    if (padded == NULL || anchors == NULL || flags == NULL || bits == NULL)
        return eddy_fail_memory(err);
    *out = (eddy_token_search){
        .table = *table,
        .size = (ptrdiff_t)needle.size,
        .anchor = (ptrdiff_t)choose_anchor(needle),
        .needle = memcpy(padded + EDDY_LONGEST_TOKEN, needle.data, needle.size),
        .mask = memset(padded + padded_size + EDDY_LONGEST_TOKEN, 0xff, needle.size),
        .anchors = anchors,
        .candidates = {flags, bits, table->count},
    };
    find_anchors(out);
    return EDDY_OK;
}

// The codes that an occurrence touches.
typedef struct code_span {
    size_t first;
    size_t last;
} code_span;

// Given a token that agrees `at` bytes into the needle, whether its neighbours supply the rest.
static inline bool extend(code_span *span, const eddy_token_search *search, const uint16_t *codes,
                          size_t count, ptrdiff_t at) {
    const uint8_t *sizes = search->table.sizes;
    for (ptrdiff_t end = at + sizes[codes[span->last]]; end < search->size;) {
        if (++span->last == count || !agrees(search, codes[span->last], end))
            return false;
        end += sizes[codes[span->last]];
    }
    while (at > 0) {
        if (span->first == 0)
            return false;
        at -= sizes[codes[--span->first]];
        if (!agrees(search, codes[span->first], at))
            return false;
    }
    return true;
}

// The last of `count` rows that starts at or before `code`.
static size_t row_of(const uint32_t *bounds, size_t count, size_t code) {
    size_t row = 0;
    while (count > 1) {
        size_t half = count / 2;
        row += bounds[row + half] <= code ? half : 0;
        count -= half;
    }
    return row;
}

void eddy_token_search_rows(uint64_t *out, const eddy_token_search *search, const uint16_t *codes,
                            const uint64_t *flagged, const uint32_t *bounds, size_t row_count) {
    size_t count = bounds[row_count];
    for (size_t i = 0; i < eddy_words_for(count); i++) {
        for (uint64_t word = flagged[i]; word != 0; word &= word - 1) {
            size_t code = 64 * i + (size_t)__builtin_ctzll(word);
            for (unsigned left = search->anchors[codes[code]]; left != 0; left &= left - 1) {
                code_span span = {code, code};
                if (!extend(&span, search, codes, count, search->anchor - __builtin_ctz(left)))
                    continue;
                size_t row = row_of(bounds, row_count, span.first);
                if (span.last < bounds[row + 1])
                    eddy_bit_put(out, row, true);
            }
        }
    }
}
