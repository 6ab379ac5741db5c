#include "array/string_match.h"

#include "array/like.h"
#include "array/string_order.h"

enum {
    PREFIX_SIZE = 4,
    FEW_MEMBERS = 6,     // Up to this many, a pass for each beats looking rows up.
    FILTER_LOG2 = 12,    // Bits in the filter that spares most rows a search of the set.
    WIDEST_GAP = 256,    // Searching this many bytes between two strings beats starting again.
    FEW_ROWS_TO_SCAN = 8 // Up to this many wanted rows are searched one by one.
};

// The rows under test.
typedef struct block {
    const eddy_view *views;
    const eddy_heap_entry *heap;
    size_t count;
    size_t words;
    eddy_isa isa;
    size_t (*find)(eddy_bytes text, eddy_bytes needle); // Heeds case or not, as the test does.
} block;

typedef bool row_test(const block *rows, const eddy_view *view, const void *argument);

// Clears the bits of the rows that fail.
static inline __attribute__((always_inline)) void keep_if(uint64_t *bits, const block *rows,
                                                          row_test *test, const void *argument) {
    for (size_t i = 0; i < rows->words; i++) {
        uint64_t kept = 0;
        for (uint64_t word = bits[i]; word != 0; word &= word - 1) {
            unsigned bit = (unsigned)__builtin_ctzll(word);
            kept |= (uint64_t)test(rows, &rows->views[64 * i + bit], argument) << bit;
        }
        bits[i] = kept;
    }
}

static void keep_views(uint64_t *bits, const block *rows, eddy_view_words value,
                       eddy_view_words mask) {
    eddy_block_bits matches;
    value.head &= mask.head;
    value.tail &= mask.tail;
    eddy_text_kernels_for(rows->isa)->match_views(matches.words, rows->views, rows->count, value,
                                                  mask);
    for (size_t i = 0; i < rows->words; i++)
        bits[i] &= matches.words[i];
}

static eddy_view_words words_of(eddy_bytes text) {
    eddy_view view = eddy_view_of(text, 0, 0);
    eddy_view_words words;
    memcpy(&words, &view, sizeof words);
    return words;
}

static bool starts_with(const block *rows, const eddy_view *view, const void *argument) {
    const eddy_bytes *prefix = argument;
    return view->size >= prefix->size &&
           memcmp(eddy_view_bytes(view, rows->heap).data, prefix->data, prefix->size) == 0;
}

static bool ends_with(const block *rows, const eddy_view *view, const void *argument) {
    const eddy_bytes *suffix = argument;
    if (view->size < suffix->size)
        return false;
    const uint8_t *end = eddy_view_bytes(view, rows->heap).data + view->size;
    return end[-1] == suffix->data[suffix->size - 1] &&
           memcmp(end - suffix->size, suffix->data, suffix->size) == 0;
}

static void keep_equal(uint64_t *bits, const block *rows, eddy_bytes value) {
    bool is_inline = value.size <= EDDY_INLINE_SIZE;
    keep_views(bits, rows, words_of(value),
               (eddy_view_words){UINT64_MAX, is_inline ? UINT64_MAX : 0});
    if (!is_inline)
        keep_if(bits, rows, starts_with, &value);
}

static void keep_prefixed(uint64_t *bits, const block *rows, eddy_bytes prefix) {
    uint64_t known = eddy_low_bits(8 * EDDY_MIN(prefix.size, PREFIX_SIZE)) << 32;
    keep_views(bits, rows, words_of(prefix), (eddy_view_words){known, 0});
    // A final zero could have matched the padding of a shorter string.
    if (prefix.size > PREFIX_SIZE || prefix.data[prefix.size - 1] == 0)
        keep_if(bits, rows, starts_with, &prefix);
}

// Keeps the rows that come before `bound`, or without `are_below`, the others.
static void keep_side(uint64_t *bits, const block *rows, eddy_bytes bound, bool are_below) {
    eddy_view view = eddy_view_of(bound, 0, 0);
    eddy_heap_entry entry = {.bytes = {.data = (uint8_t *)bound.data, .size = bound.size}};
    eddy_vector left = {.data = rows->views, .heap = rows->heap};
    eddy_vector right = {.form = EDDY_FORM_CONSTANT, .data = &view, .heap = &entry};
    eddy_block_bits below;
    eddy_strings_compare(below.words, &left, &right, true, rows->count, bits, rows->isa);
    for (size_t i = 0; i < rows->words; i++)
        bits[i] &= are_below ? below.words[i] : ~below.words[i];
}

bool eddy_string_range_is_one_value(const eddy_string_range *range) {
    return range->has_high && range->high.size == range->low.size + 1 &&
           range->high.data[range->low.size] == 0 &&
           eddy_bytes_equal(range->low, (eddy_bytes){range->high.data, range->low.size});
}

static void keep_in_range(uint64_t *bits, const block *rows, const eddy_string_range *range) {
    if (eddy_string_range_is_one_value(range)) {
        keep_equal(bits, rows, range->low);
        return;
    }
    if (range->low.size > 0)
        keep_side(bits, rows, range->low, false);
    if (range->has_high)
        keep_side(bits, rows, range->high, true);
}

static size_t filter_slot(uint64_t head) {
    return (head * 0x9e3779b97f4a7c15) >> (64 - FILTER_LOG2);
}

static bool passes_filter(const block *rows, const eddy_view *view, const void *filter) {
    (void)rows;
    return eddy_bit_get(filter, filter_slot(eddy_load_u64(view)));
}

static bool is_member(const block *rows, const eddy_view *view, const void *argument) {
    const eddy_string_set *set = argument;
    eddy_bytes text = eddy_view_bytes(view, rows->heap);
    size_t low = 0;
    size_t high = set->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        int order = eddy_bytes_compare(text, set->members[middle]);
        if (order == 0)
            return true;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return false;
}

static void keep_members(uint64_t *bits, const block *rows, const eddy_string_set *set) {
    if (set->count <= FEW_MEMBERS) {
        eddy_block_bits found = EDDY_NO_BITS;
        for (size_t member = 0; member < set->count; member++) {
            eddy_block_bits equal;
            memcpy(&equal, bits, sizeof equal);
            keep_equal(equal.words, rows, set->members[member]);
            for (size_t i = 0; i < rows->words; i++)
                found.words[i] |= equal.words[i];
        }
        memcpy(bits, &found, sizeof found);
        return;
    }
    if (set->count <= rows->count) {
        uint64_t filter[(1 << FILTER_LOG2) / 64] = {0};
        for (size_t member = 0; member < set->count; member++)
            eddy_bit_put(filter, filter_slot(words_of(set->members[member]).head), true);
        keep_if(bits, rows, passes_filter, filter);
    }
    keep_if(bits, rows, is_member, set);
}

static bool contains(const block *rows, const eddy_view *view, const void *needle) {
    eddy_bytes text = eddy_view_bytes(view, rows->heap);
    return rows->find(text, *(const eddy_bytes *)needle) != SIZE_MAX;
}

// Short strings lie in the views, so those are searched as one text.
static void find_inline(uint64_t *found, const block *rows, eddy_bytes needle) {
    const uint8_t *bytes = (const uint8_t *)rows->views;
    size_t size = rows->count * sizeof(eddy_view);
    for (size_t at = 0; at < size;) {
        size_t hit = rows->find((eddy_bytes){bytes + at, size - at}, needle);
        if (hit == SIZE_MAX)
            return;
        size_t row = (at + hit) / sizeof(eddy_view);
        const eddy_view *view = &rows->views[row];
        if (view->size <= EDDY_INLINE_SIZE && contains(rows, view, &needle))
            eddy_bit_put(found, row, true);
        at = (row + 1) * sizeof(eddy_view);
    }
}

static size_t end_of(const eddy_view *view) {
    return (size_t)view->offset + view->size;
}

// Searches, as one text, strings that follow one another in a heap entry.
static void find_in_run(uint64_t *found, const block *rows, const uint16_t *run, size_t count,
                        eddy_bytes needle) {
    const eddy_view *views = rows->views;
    const uint8_t *bytes = rows->heap[views[run[0]].source].bytes.data;
    size_t stop = end_of(&views[run[count - 1]]);
    for (size_t i = 0; i < count;) {
        size_t from = views[run[i]].offset;
        size_t hit = rows->find((eddy_bytes){bytes + from, stop - from}, needle);
        if (hit == SIZE_MAX)
            return;
        while (end_of(&views[run[i]]) < from + hit + needle.size)
            i++;
        if (views[run[i]].offset <= from + hit)
            eddy_bit_put(found, run[i++], true);
    }
}

static void find_in_heap(uint64_t *found, const uint64_t *wanted, const block *rows,
                         eddy_bytes needle) {
    uint16_t listed[EDDY_BLOCK] = {0};
    size_t count = 0;
    for (size_t row = 0; row < rows->count; row++) {
        listed[count] = (uint16_t)row;
        count += eddy_bit_get(wanted, row) & (rows->views[row].size > EDDY_INLINE_SIZE);
    }
    size_t first = 0;
    for (size_t i = 1; i <= count; i++) {
        const eddy_view *before = &rows->views[listed[i - 1]];
        if (i < count && rows->views[listed[i]].source == before->source &&
            rows->views[listed[i]].offset - end_of(before) <= WIDEST_GAP)
            continue;
        find_in_run(found, rows, listed + first, i - first, needle);
        first = i;
    }
}

static void keep_containing(uint64_t *bits, const block *rows, eddy_bytes needle) {
    size_t wanted = 0;
    for (size_t i = 0; i < rows->words; i++)
        wanted += (size_t)__builtin_popcountll(bits[i]);
    if (wanted <= FEW_ROWS_TO_SCAN * rows->words) {
        keep_if(bits, rows, contains, &needle);
        return;
    }
    eddy_block_bits found = EDDY_NO_BITS;
    if (needle.size <= EDDY_INLINE_SIZE)
        find_inline(found.words, rows, needle);
    find_in_heap(found.words, bits, rows, needle);
    eddy_block_and(bits, bits, found.words);
}

static bool is_like(const block *rows, const eddy_view *view, const void *like) {
    return eddy_like_matches(like, eddy_view_bytes(view, rows->heap), rows->isa);
}

static void keep_like_folded(uint64_t *bits, block rows, const eddy_like *like) {
    const eddy_like_piece *first = &like->pieces[0];
    // An anchored start rules a row out sooner than a search of all of it.
    bool is_anchored = !first->is_open && first->literal.size > 0;
    rows.find = eddy_letter_kernels_for(rows.isa)->find_lowered;
    if (like->lowered_needle.size > 0 && !is_anchored)
        keep_containing(bits, &rows, like->lowered_needle);
    if (!like->is_decided_by_needle)
        keep_if(bits, &rows, is_like, like);
}

static void keep_like(uint64_t *bits, const block *rows, const eddy_like *like) {
    eddy_bytes prefix = eddy_like_prefix(like);
    switch (like->shape) {
    case EDDY_LIKE_EXACT:
        keep_equal(bits, rows, like->needle);
        return;
    case EDDY_LIKE_PREFIX:
        keep_prefixed(bits, rows, prefix);
        return;
    case EDDY_LIKE_SUFFIX:
        if (like->needle.size > 0)
            keep_if(bits, rows, ends_with, &like->needle);
        return;
    case EDDY_LIKE_CONTAINS:
        keep_containing(bits, rows, like->needle);
        return;
    case EDDY_LIKE_GENERAL:
        if (prefix.size > 0)
            keep_prefixed(bits, rows, prefix);
        else if (like->needle.size > 0)
            keep_containing(bits, rows, like->needle);
        keep_if(bits, rows, is_like, like);
        return;
    case EDDY_LIKE_FOLDED:
        keep_like_folded(bits, *rows, like);
        return;
    }
}

void eddy_string_test(eddy_block_bits *out, const eddy_predicate *predicate,
                      const eddy_vector *views, const uint64_t *demand, eddy_isa isa) {
    block rows = {views->data,  views->heap,
                  views->count, eddy_words_for(views->count),
                  isa,          eddy_text_kernels_for(isa)->find};
    eddy_block_bits bits = EDDY_NO_BITS;
    for (size_t i = 0; i < rows.words; i++) {
        uint64_t wanted = demand != NULL ? demand[i] : UINT64_MAX;
        bits.words[i] = wanted & eddy_low_bits(rows.count - 64 * i);
    }
    if (predicate->kind == EDDY_PREDICATE_STRING_RANGE)
        keep_in_range(bits.words, &rows, &predicate->strings);
    else if (predicate->kind == EDDY_PREDICATE_STRING_SET)
        keep_members(bits.words, &rows, &predicate->string_set);
    else if (predicate->kind == EDDY_PREDICATE_LIKE)
        keep_like(bits.words, &rows, predicate->like);
    *out = bits;
}
