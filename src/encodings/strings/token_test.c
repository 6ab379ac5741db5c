// Testing FSST and OnPair strings. Lengths, first tokens or a search of the codes decide rows or
// rule them out; only those that remain are decoded.
#include "array/like.h"
#include "encodings/strings/token_cursor.h"
#include "encodings/strings/token_search.h"
#include "kernels/bits.h"
#include "kernels/match.h"

enum {
    MOST_CODES = 1 << 20,    // In a block that is searched.
    CODES_PER_CANDIDATE = 8, // With fewer, decoding and searching the text is faster.
    LONGEST_TABLED = 1024
};

typedef struct token_test {
    eddy_cursor base;
    eddy_token_cursor *values;
    const eddy_predicate *predicate;
    eddy_bytes needle; // What every passing row contains, while searching for it pays.
    bool needle_decides;
    eddy_bytes prefix; // What passes a row by starting it. EDDY_LONGEST_TOKEN bytes follow it.
    bool is_inverted;  // The plan finds the rows that fail.
    eddy_token_search search;
    eddy_buffer work; // A block's codes, and then a bit for each.
    bool has_lengths;
    bool lengths_decide;
    uint64_t lengths[LONGEST_TABLED / 64]; // Those that a passing row can have.
    eddy_block_bits candidates;
    eddy_block_bits result;
} token_test;

static void release_test(void *object) {
    eddy_buffer_release(&((token_test *)object)->work);
}

static eddy_status narrow_by_length(token_test *test, const eddy_rows *rows, eddy_error *err) {
    eddy_vector lengths;
    eddy_block_bits fits = EDDY_NO_BITS;
    eddy_rows same = eddy_rows_untargeted(rows);
    EDDY_TRY(eddy_cursor_read_as(&lengths, test->values->lengths, &same, EDDY_LANE_U32,
                                 test->values->sizes, err));
    eddy_match_kernels_for(eddy_cursor_isa(&test->base))
        ->table[2](fits.words, lengths.data, rows->count, 0, test->lengths, LONGEST_TABLED);
    eddy_block_and(test->candidates.words, test->candidates.words, fits.words);
    return EDDY_OK;
}

static size_t size_of_codes(size_t count) {
    return eddy_align_up(count * sizeof(uint16_t), 64);
}

// Puts the codes of consecutive rows into `work`, and where each row's begin into the values'
// `bounds`. Leaves `*is_loaded` false if something is amiss in any row.
static eddy_status load_codes(bool *is_loaded, token_test *test, const eddy_rows *rows,
                              eddy_error *err) {
    eddy_token_cursor *values = test->values;
    EDDY_TRY(eddy_extents_read_all(values->extents, rows, err));
    const uint64_t *offsets = values->extents->all;
    eddy_code_walk walk = {.next = offsets[0], .stop = offsets[rows->count], .reads_ahead = true};
    size_t count = walk.stop - walk.next;
    if (walk.stop > values->code_count || count > MOST_CODES ||
        !eddy_text_kernels_for(eddy_cursor_isa(&test->base))
             ->bounds_from_offsets(values->bounds, offsets, rows->count, offsets[0]))
        return EDDY_OK;

    EDDY_TRY(eddy_token_cursor_need_table(values, err));
    size_t size = size_of_codes(count) + eddy_words_for(count) * sizeof(uint64_t);
    if (test->work.memory == NULL || test->work.size < size) {
        eddy_buffer_release(&test->work);
        EDDY_TRY(eddy_buffer_new(&test->work, test->base.binding->reader->context, 2 * size, err));
    }
    uint16_t *codes = (uint16_t *)test->work.data;
    for (size_t done = 0; done < count; done += walk.count) {
        EDDY_TRY(values->format->next_codes(&walk, values, err));
        if (!walk.is_sound)
            return EDDY_OK;
        memcpy(codes + done, walk.codes, walk.count * sizeof *codes);
    }
    *is_loaded = true;
    return EDDY_OK;
}

// Leaves the candidates alone, and `*is_searched` false, if the codes cannot be loaded or the
// needle turns out to be common.
static eddy_status narrow_by_needle(bool *is_searched, token_test *test, const eddy_rows *rows,
                                    eddy_error *err) {
    bool is_loaded = false;
    EDDY_TRY(load_codes(&is_loaded, test, rows, err));
    if (!is_loaded)
        return EDDY_OK;
    if (test->search.needle == NULL)
        EDDY_TRY(eddy_token_search_init(&test->search, &test->base.binding->arena,
                                        &test->values->table, test->needle, err));
    eddy_isa isa = eddy_cursor_isa(&test->base);
    const uint32_t *bounds = test->values->bounds;
    size_t count = bounds[rows->count];
    const uint16_t *codes = (const uint16_t *)test->work.data;
    uint64_t *flagged = (uint64_t *)(test->work.data + size_of_codes(count));
    eddy_token_kernels_for(isa)->flag(flagged, codes, count, &test->search.candidates);
    if (eddy_bit_kernels_for(isa)->count(flagged, count) > count / CODES_PER_CANDIDATE + 16) {
        test->needle.size = 0;
        return EDDY_OK;
    }
    eddy_block_bits found = EDDY_NO_BITS;
    eddy_token_search_rows(found.words, &test->search, codes, flagged, bounds, rows->count);
    eddy_block_and(test->candidates.words, test->candidates.words, found.words);
    *is_searched = true;
    return EDDY_OK;
}

static bool spell_prefix(const uint16_t *codes, size_t count, const eddy_token_table *table,
                         eddy_bytes prefix) {
    size_t done = 0;
    for (size_t i = 0; i < count && done < prefix.size; i++) {
        const uint8_t *token = table->bytes + codes[i] * table->width;
        const uint8_t *wanted = prefix.data + done;
        size_t size = EDDY_MIN(table->sizes[codes[i]], prefix.size - done);
        const uint8_t *mask = eddy_token_mask(size);
        uint64_t differences = 0;
        for (size_t at = 0; at < EDDY_LONGEST_TOKEN; at += 8)
            differences |=
                (eddy_load_u64(token + at) ^ eddy_load_u64(wanted + at)) & eddy_load_u64(mask + at);
        if (differences != 0)
            return false;
        done += size;
    }
    return done == prefix.size;
}

static eddy_status narrow_by_prefix(bool *is_decided, token_test *test, const eddy_rows *rows,
                                    eddy_error *err) {
    EDDY_TRY(load_codes(is_decided, test, rows, err));
    const uint16_t *codes = (const uint16_t *)test->work.data;
    const uint32_t *bounds = test->values->bounds;
    for (size_t first = 0; first < rows->count && *is_decided; first += 64) {
        uint64_t found = 0;
        for (size_t row = first; row < EDDY_MIN(first + 64, rows->count); row++) {
            bool passes = spell_prefix(codes + bounds[row], bounds[row + 1] - bounds[row],
                                       &test->values->table, test->prefix);
            found |= (uint64_t)passes << (row - first);
        }
        test->candidates.words[first / 64] &= found;
    }
    return EDDY_OK;
}

static eddy_status test_candidates(token_test *test, const eddy_rows *rows, eddy_error *err) {
    eddy_rows remaining = eddy_rows_untargeted(rows);
    remaining.demand = test->candidates.words;
    eddy_vector views;
    eddy_block_bits passes;
    EDDY_TRY(test->values->base.read(&views, &test->values->base, &remaining, err));
    eddy_string_test(&passes, test->predicate, &views, remaining.demand,
                     eddy_cursor_isa(&test->base));
    eddy_block_and(test->candidates.words, test->candidates.words, passes.words);
    return EDDY_OK;
}

static eddy_status token_test_read(eddy_vector *out, eddy_cursor *base, const eddy_rows *rows,
                                   eddy_error *err) {
    token_test *test = (token_test *)base;
    uint64_t *candidates = test->candidates.words;
    memcpy(candidates, rows->demand != NULL ? rows->demand : EDDY_ALL_BITS.words,
           sizeof test->candidates);
    bool is_searched = false;
    bool is_dense = eddy_rows_are_dense(rows, eddy_cursor_isa(base));
    if (test->needle.size > 0 && is_dense)
        EDDY_TRY(narrow_by_needle(&is_searched, test, rows, err));
    bool is_decided = test->lengths_decide || (is_searched && test->needle_decides);
    if (test->prefix.size > 0 && is_dense)
        EDDY_TRY(narrow_by_prefix(&is_decided, test, rows, err));
    if (test->has_lengths && eddy_bits_any(candidates, rows->count))
        EDDY_TRY(narrow_by_length(test, rows, err));
    if (!is_decided && eddy_bits_any(candidates, rows->count))
        EDDY_TRY(test_candidates(test, rows, err));
    for (size_t i = 0; i < EDDY_BLOCK_WORDS; i++)
        test->result.words[i] =
            test->predicate->is_negated != test->is_inverted ? ~candidates[i] : candidates[i];
    eddy_cursor_count(base, EDDY_COUNTER_VALUES_TESTED, rows->count);
    *out = eddy_vector_flat(EDDY_LANE_BIT, test->result.words, rows->count);
    return EDDY_OK;
}

// For a predicate that only `members` pass.
static void plan_members(token_test *test, const eddy_bytes *members, size_t count) {
    test->has_lengths = true;
    for (size_t i = 0; i < count && test->has_lengths; i++) {
        test->has_lengths = members[i].size < LONGEST_TABLED;
        if (test->has_lengths)
            eddy_bit_put(test->lengths, members[i].size, true);
    }
    if (count == 1) {
        test->needle = members[0];
        test->needle_decides = test->has_lengths;
        test->lengths_decide = members[0].size == 0;
    }
}

// Lengths alone decide any comparison with the empty string.
static void plan_range(token_test *test, const eddy_string_range *range) {
    bool is_all = !range->has_high && range->low.size == 0;
    bool is_all_but_empty = !range->has_high && range->low.size == 1 && range->low.data[0] == 0;
    bool is_none = range->has_high && range->high.size == 0;
    if (eddy_string_range_is_one_value(range)) {
        plan_members(test, &range->low, 1);
    } else if (is_all || is_all_but_empty || is_none) {
        test->has_lengths = test->lengths_decide = true;
        test->is_inverted = !is_none;
        eddy_bit_put(test->lengths, 0, is_all_but_empty);
    }
}

static eddy_status plan_prefix(token_test *test, eddy_bytes prefix, eddy_error *err) {
    uint8_t *padded =
        eddy_arena_zeroed(&test->base.binding->arena, prefix.size + EDDY_LONGEST_TOKEN, 1);
    if (padded == NULL)
        return eddy_fail_memory(err);
    eddy_copy(padded, prefix.data, prefix.size);
    test->prefix = (eddy_bytes){padded, prefix.size};
    return EDDY_OK;
}

static eddy_status plan(token_test *test, const eddy_predicate *predicate, eddy_error *err) {
    if (predicate->kind == EDDY_PREDICATE_STRING_SET) {
        plan_members(test, predicate->string_set.members, predicate->string_set.count);
    } else if (predicate->kind == EDDY_PREDICATE_STRING_RANGE) {
        plan_range(test, &predicate->strings);
    } else if (predicate->like->shape == EDDY_LIKE_EXACT) {
        plan_members(test, &predicate->like->needle, 1);
    } else if (predicate->like->shape == EDDY_LIKE_PREFIX) {
        return plan_prefix(test, predicate->like->needle, err);
    } else {
        test->needle = predicate->like->needle;
        test->needle_decides = predicate->like->shape == EDDY_LIKE_CONTAINS;
    }
    return EDDY_OK;
}

eddy_status eddy_token_test_open(eddy_cursor **out, eddy_token_cursor *values,
                                 const eddy_predicate *predicate, eddy_error *err) {
    eddy_binding *binding = values->base.binding;
    token_test *test = eddy_cursor_new(binding, values->base.array, sizeof *test, 0);
    if (test == NULL)
        return eddy_fail_memory(err);
    test->base.read = token_test_read;
    test->base.gather = token_test_read;
    test->base.dtype = eddy_dtype_bool(false);
    test->values = values;
    test->predicate = predicate;
    EDDY_TRY(plan(test, predicate, err));
    *out = &test->base;
    return eddy_arena_defer(&binding->arena, release_test, test, err);
}
