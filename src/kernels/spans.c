#include "kernels/spans.h"

#include "kernels/simd.h"

// Compilers vectorise a span only as two words: its offset, and then its size above its source.
typedef uint64_t span_word __attribute__((may_alias));

enum {
    SIZE_SHIFT = 32,
    SPANS_PER_REGISTER = EDDY_VECTOR_BYTES / sizeof(eddy_span)
};

static void even(eddy_span *out, uint64_t first, uint32_t size, size_t count) {
    eddy_vec_u64 next = {0};
    eddy_vec_u64 step = {0};
    for (size_t i = 0; i < SPANS_PER_REGISTER; i++) {
        next[2 * i] = (first + i) * size;
        next[2 * i + 1] = (uint64_t)size << SIZE_SHIFT;
        step[2 * i] = (uint64_t)size * SPANS_PER_REGISTER;
    }
    size_t done = 0;
    for (; done + SPANS_PER_REGISTER <= count; done += SPANS_PER_REGISTER) {
        *(eddy_vec_u64 *)(out + done) = next;
        next += step;
    }
    for (; done < count; done++)
        out[done] = (eddy_span){.offset = (first + done) * size, .size = size};
}

static bool from_limits(eddy_span *restrict out, const uint64_t *starts, const uint64_t *limits,
                        bool are_sizes, uint64_t length, size_t count) {
    span_word *words = (span_word *)out;
    uint64_t start_mask = are_sizes ? 0 : UINT64_MAX;
    // Every kind of fault ends up in the top bit.
    uint64_t faults = 0;
    uint64_t size_bits = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t start = starts[i];
        uint64_t size = limits[i] - (start & start_mask);
        faults |= start | (length - start - size);
        size_bits |= size;
        words[2 * i] = start;
        words[2 * i + 1] = size << SIZE_SHIFT;
    }
    return faults >> 63 == 0 && size_bits <= UINT32_MAX;
}

static void sizes(uint64_t *restrict out, const eddy_span *restrict spans, size_t count) {
    const span_word *words = (const span_word *)spans;
    for (size_t i = 0; i < count; i++)
        out[i] = words[2 * i + 1] >> SIZE_SHIFT;
}

static bool are_bounds(const uint32_t *bounds, size_t count, uint32_t limit) {
    uint32_t signs = bounds[0];
    for (size_t i = 0; i < count; i++)
        signs |= bounds[i + 1] | (bounds[i + 1] - bounds[i]);
    return signs <= INT32_MAX && bounds[count] <= limit;
}

static bool find_ends(uint32_t *restrict out, const uint32_t *starts, const uint32_t *sizes,
                      size_t count) {
    uint32_t gaps = 0;
    for (size_t i = 0; i + 1 < count; i++) {
        out[i] = starts[i] + sizes[i];
        gaps |= out[i] ^ starts[i + 1];
    }
    out[count - 1] = starts[count - 1] + sizes[count - 1];
    return gaps == 0;
}

static void continue_offsets(uint32_t *restrict offsets, const uint32_t *restrict bounds,
                             size_t count) {
    uint32_t shift = offsets[0] - bounds[0];
    for (size_t i = 1; i <= count; i++)
        offsets[i] = bounds[i] + shift;
}

// Swaps the two words of each span.
EDDY_INLINE eddy_vec_u64 swap_words(eddy_vec_u64 words) {
    eddy_vec_u64 swapped = {0};
    for (size_t i = 0; i < 2 * SPANS_PER_REGISTER; i++)
        swapped[i] = words[i ^ 1];
    return swapped;
}

// Of each pair of lanes, the first gathers faults in its top bit, and the second is about sizes and
// sources.
typedef struct findings {
    eddy_vec_u64 gaps;
    eddy_vec_u64 totals;
    eddy_vec_u64 changes;
} findings;

EDDY_INLINE void examine(findings *found, eddy_vec_u64 these, eddy_vec_u64 next, uint64_t model) {
    eddy_vec_u64 lengths = these >> SIZE_SHIFT;
    // The high half is ones, and so is the low half unless the span is empty.
    eddy_vec_u64 matters = ((0 - lengths) >> SIZE_SHIFT) | (UINT64_MAX << SIZE_SHIFT);
    found->gaps |= (next - these - swap_words(lengths)) | these;
    found->totals += lengths;
    found->changes |= (these ^ model) & matters;
}

static eddy_span_survey survey(const eddy_span *spans, size_t count) {
    size_t first = 0;
    while (first + 1 < count && spans[first].size == 0)
        first++;
    uint64_t model = ((const span_word *)spans)[2 * first + 1];
    findings found = {0};
    size_t done = 0;
    for (; done + SPANS_PER_REGISTER < count; done += SPANS_PER_REGISTER)
        examine(&found, *(const eddy_vec_u64 *)(spans + done),
                *(const eddy_vec_u64 *)(spans + done + 1), model);
    uint64_t total = 0;
    uint64_t gaps = 0;
    uint64_t changes = 0;
    for (size_t i = 0; i < SPANS_PER_REGISTER; i++) {
        gaps |= found.gaps[2 * i];
        total += found.totals[2 * i + 1];
        changes |= found.changes[2 * i + 1];
    }
    for (size_t i = done; i < count; i++) {
        uint64_t end = spans[i].offset + spans[i].size;
        uint64_t change = ((const span_word *)spans)[2 * i + 1] ^ model;
        gaps |= (i + 1 < count ? spans[i + 1].offset - end : 0) | spans[i].offset;
        total += spans[i].size;
        changes |= spans[i].size > 0 ? change : change & (UINT64_MAX << SIZE_SHIFT);
    }
    return (eddy_span_survey){.total = total,
                              .source = spans[first].source,
                              .are_ordered = gaps >> 63 == 0 && (uint32_t)changes == 0,
                              .are_even = changes >> SIZE_SHIFT == 0};
}

// Flips bits in rising order. The latest word stays in a register, so no load waits for a store.
typedef struct flipper {
    uint64_t index;
    uint64_t word;
} flipper;

EDDY_INLINE void flip(uint64_t *restrict words, flipper *latest, uint64_t bit) {
    uint64_t is_same_word = 0 - (uint64_t)(bit / 64 == latest->index);
    latest->index = bit / 64;
    latest->word = (latest->word & is_same_word) ^ (uint64_t)1 << (bit % 64);
    words[latest->index] = latest->word;
}

static void mark_rows(uint64_t *restrict words, const eddy_span *restrict spans, size_t count,
                      uint64_t base) {
    flipper latest = {0};
    for (size_t i = 0; i < count; i++)
        flip(words, &latest, spans[i].offset - base);
}

// With a bit flipped at each start and each end, a row is inside if the bits up to it are odd.
static void mark(uint64_t *restrict words, const eddy_span *restrict spans, size_t count,
                 uint64_t base) {
    flipper latest = {0};
    for (size_t i = 0; i < count; i++) {
        flip(words, &latest, spans[i].offset - base);
        flip(words, &latest, spans[i].offset - base + spans[i].size);
    }
    uint64_t starts_inside = 0;
    for (size_t i = 0; i <= latest.index; i++) {
        uint64_t word = words[i];
        for (unsigned shift = 1; shift < 64; shift *= 2)
            word ^= word << shift;
        words[i] = word ^ starts_inside;
        starts_inside ^= 0 - (word >> 63);
    }
}

const eddy_span_kernels EDDY_PER_ISA(eddy_span_kernels) = {
    .even = even,
    .from_limits = from_limits,
    .sizes = sizes,
    .are_bounds = are_bounds,
    .find_ends = find_ends,
    .continue_offsets = continue_offsets,
    .survey = survey,
    .mark = mark,
    .mark_rows = mark_rows,
};
