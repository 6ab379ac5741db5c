#include "encodings/strings/token_search.h"

#include "base/bitmap.h"
#include "kernels/bits.h"
#include "kernels/match.h"

enum {
    CODES_PER_CANDIDATE = 4, // With fewer, the search gives up.
    // With more codes or rows than these for each, holders are followed like other candidates.
    CODES_PER_HOLDER = 32,
    ROWS_PER_HOLDER = 12,
    WORDS_AT_ONCE = 128,
    MOST_PLACES = 4 * WORDS_AT_ONCE
};

// Higher for bytes that are common in text.
static size_t commonness(uint8_t byte) {
    static const char RARE_TO_COMMON[] = "zqjxkvbywgpfmucdlhrsnioate ";
    // The first byte of a longer character is shared by much of its script.
    if (byte >= 0xc0)
        return sizeof RARE_TO_COMMON;
    const char *found = memchr(RARE_TO_COMMON, byte, sizeof RARE_TO_COMMON - 1);
    return found != NULL ? (size_t)(found - RARE_TO_COMMON) + 1 : 0;
}

// A rare byte near the middle: at either end, a token would need to agree on one side only.
static ptrdiff_t choose_anchor(const eddy_token_needle *needle) {
    ptrdiff_t margin = needle->size / 3;
    ptrdiff_t best = margin;
    for (ptrdiff_t i = margin + 1; i < needle->size - margin; i++) {
        if (commonness(needle->bytes[i]) < commonness(needle->bytes[best]))
            best = i;
    }
    return best;
}

// Drops those of a token's anchors that the rest of the needle rules out, and puts it in its sets.
static void classify(eddy_token_search *search, size_t token) {
    const eddy_token_needle *needle = &search->needle;
    ptrdiff_t size = needle->table.sizes[token];
    unsigned kept = 0;
    bool holds_all = false;
    unsigned places = search->anchors[token] & ((1U << size) - 1);
    for (; places != 0 && !holds_all; places &= places - 1) {
        int place = __builtin_ctz(places);
        ptrdiff_t at = search->anchor - place;
        if (!eddy_token_agrees(needle, token, at))
            continue;
        holds_all = at <= 0 && at + size >= needle->size;
        kept = (holds_all ? 0 : kept) | 1U << place;
    }
    search->anchors[token] = (uint16_t)kept;
    if (kept != 0)
        eddy_token_set_add(&search->candidates, token);
    if (holds_all)
        eddy_token_set_add(&search->holders, token);
}

static void find_anchors(eddy_token_search *search) {
    const eddy_token_needle *needle = &search->needle;
    eddy_byte_triple triple;
    memcpy(triple.bytes, needle->bytes + search->anchor - 1, sizeof triple.bytes);
    memcpy(triple.masks, needle->mask + search->anchor - 1, sizeof triple.masks);
    eddy_token_kernels_for(search->isa)->find_triple(search->anchors, &needle->table, triple);
    for (size_t first = 0; first < needle->table.count; first += 64) {
        size_t count = EDDY_MIN(needle->table.count - first, 64);
        uint64_t word = 0;
        eddy_match_kernels_for(search->isa)
            ->range[1](&word, search->anchors + first, count, 1, UINT16_MAX - 1);
        for (word &= eddy_low_bits(count); word != 0; word &= word - 1)
            classify(search, first + (size_t)__builtin_ctzll(word));
    }
}

static bool init_set(eddy_token_set *set, eddy_arena *arena, size_t count) {
    size_t words = eddy_words_for(EDDY_MAX(count, EDDY_MIN_TOKEN_BITS));
    set->flags = eddy_arena_zeroed(arena, count, sizeof *set->flags);
    set->bits = eddy_arena_zeroed(arena, words, sizeof *set->bits);
    set->count = count;
    return set->flags != NULL && set->bits != NULL;
}

eddy_status eddy_token_search_new(eddy_token_search **out, eddy_arena *arena,
                                  const eddy_token_needle *needle, eddy_isa isa, eddy_error *err) {
    size_t count = needle->table.count;
    eddy_token_search *search = eddy_arena_zeroed(arena, 1, sizeof *search);
    uint16_t *anchors =
        eddy_arena_allocate(arena, (count + EDDY_TOKEN_TABLE_MARGIN) * sizeof *anchors);
    if (search == NULL || anchors == NULL || !init_set(&search->candidates, arena, count) ||
        !init_set(&search->holders, arena, count))
        return eddy_fail_memory(err);
    search->needle = *needle;
    search->isa = isa;
    search->anchor = choose_anchor(needle);
    search->anchors = anchors;
    find_anchors(search);
    *out = search;
    return EDDY_OK;
}

// Whether a candidate's two neighbours agree, or it has several anchors. Most others fail this, and
// no branch depends on which.
static inline bool is_likely(const eddy_token_search *search, const uint16_t *code) {
    const eddy_token_needle *needle = &search->needle;
    const uint8_t *sizes = needle->table.sizes;
    unsigned anchors = search->anchors[*code];
    ptrdiff_t at = search->anchor - __builtin_ctz(anchors);
    eddy_token_words before = eddy_token_differences(needle, code[-1], at - sizes[code[-1]]);
    eddy_token_words after = eddy_token_differences(needle, code[1], at + sizes[*code]);
    bool has_several = (anchors & (anchors - 1)) != 0;
    return (unsigned)eddy_token_words_are_zero(before | after) | (unsigned)has_several;
}

// Keeps the likely places. Judging them in a loop of its own lets the work on several overlap.
static size_t sift(uint32_t *restrict places, size_t count, const eddy_token_search *search,
                   const uint16_t *codes) {
    bool are_likely[MOST_PLACES];
    for (size_t i = 0; i < count; i++)
        are_likely[i] = is_likely(search, codes + places[i]);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        places[kept] = places[i];
        kept += are_likely[i];
    }
    return kept;
}

// Given that the code at `place` agrees `at` bytes into the needle, whether its neighbours from
// `first` up to `stop` supply the rest.
static inline bool extends(const eddy_token_needle *needle, const uint16_t *place,
                           const uint16_t *first, const uint16_t *stop, ptrdiff_t at) {
    const uint8_t *sizes = needle->table.sizes;
    const uint16_t *next = place;
    for (ptrdiff_t end = at + sizes[*next]; end < needle->size; end += sizes[*next]) {
        if (++next == stop || !eddy_token_agrees(needle, *next, end))
            return false;
    }
    while (at > 0) {
        if (place == first)
            return false;
        at -= sizes[*--place];
        if (!eddy_token_agrees(needle, *place, at))
            return false;
    }
    return true;
}

// Marks the rows in which the needle occurs at one of up to MOST_PLACES candidates.
static void follow(uint8_t *restrict out, const uint32_t *places, size_t count,
                   const eddy_token_search *search, const eddy_coded_rows *rows) {
    uint32_t row_of[MOST_PLACES];
    eddy_token_kernels_for(search->isa)
        ->find_rows(row_of, places, count, rows->bounds, rows->count);
    for (size_t i = 0; i < count; i++) {
        size_t row = row_of[i];
        const uint16_t *place = rows->codes + places[i];
        const uint16_t *first = rows->codes + rows->bounds[row];
        const uint16_t *stop = rows->codes + rows->bounds[row + 1];
        for (unsigned left = search->anchors[*place]; left != 0 && !out[row]; left &= left - 1) {
            ptrdiff_t at = search->anchor - __builtin_ctz(left);
            out[row] = extends(&search->needle, place, first, stop, at);
        }
    }
}

// Follows and clears the flags in some words. Each round takes one from every word that has any
// left, since a loop over a word's bits would end in a mispredicted branch.
static void follow_flagged(uint8_t *restrict out, uint64_t *restrict flagged, size_t first_word,
                           size_t stop_word, const eddy_token_search *search,
                           const eddy_coded_rows *rows) {
    uint32_t waiting[WORDS_AT_ONCE];
    size_t waiting_count = 0;
    for (size_t i = first_word; i < stop_word; i++) {
        waiting[waiting_count] = (uint32_t)i;
        waiting_count += flagged[i] != 0;
    }
    uint32_t places[MOST_PLACES];
    size_t place_count = 0;
    while (waiting_count > 0) {
        size_t left = 0;
        for (size_t i = 0; i < waiting_count; i++) {
            uint32_t index = waiting[i];
            uint64_t word = flagged[index];
            uint32_t place = 64 * index + (uint32_t)__builtin_ctzll(word);
            flagged[index] = word &= word - 1;
            waiting[left] = index;
            left += word != 0;
            places[place_count++] = place;
        }
        waiting_count = left;
        if (left == 0 || place_count + left > MOST_PLACES) {
            follow(out, places, sift(places, place_count, search, rows->codes), search, rows);
            place_count = 0;
        }
    }
}

// If many of the flagged codes hold all of the needle, marks their rows and clears their flags.
static void settle_holders(uint8_t *out, uint64_t *flagged, uint64_t *held,
                           const eddy_token_search *search, const eddy_coded_rows *rows) {
    const eddy_token_kernels *kernels = eddy_token_kernels_for(search->isa);
    const eddy_bit_kernels *bits = eddy_bit_kernels_for(search->isa);
    size_t count = rows->bounds[rows->count];
    if (search->holders.height == 0 || bits->count(flagged, count) <= count / CODES_PER_HOLDER)
        return;
    kernels->flag(held, rows->codes, count, &search->holders);
    if (bits->count(held, count) <= rows->count / ROWS_PER_HOLDER)
        return;
    kernels->mark_rows(out, held, rows->bounds, rows->count);
    for (size_t i = 0; i < eddy_words_for(count); i++)
        flagged[i] &= ~held[i];
}

bool eddy_token_search_rows(uint8_t *out, const eddy_token_search *search,
                            const eddy_coded_rows *rows, uint64_t *scratch) {
    const eddy_token_kernels *kernels = eddy_token_kernels_for(search->isa);
    size_t count = rows->bounds[rows->count];
    size_t words = eddy_words_for(count);
    uint64_t *flagged = scratch;
    uint64_t *held = scratch + words + 1;
    flagged[words] = held[words] = 0;
    kernels->flag(flagged, rows->codes, count, &search->candidates);
    if (search->needle.size == 1) {
        kernels->mark_rows(out, flagged, rows->bounds, rows->count);
        return true;
    }
    memset(out, 0, rows->count);
    settle_holders(out, flagged, held, search, rows);
    if (eddy_bit_kernels_for(search->isa)->count(flagged, count) > count / CODES_PER_CANDIDATE + 16)
        return false;
    for (size_t i = 0; i < words; i += WORDS_AT_ONCE)
        follow_flagged(out, flagged, i, EDDY_MIN(i + WORDS_AT_ONCE, words), search, rows);
    return true;
}
