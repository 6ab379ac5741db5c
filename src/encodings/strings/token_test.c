// Testing FSST and OnPair strings. Lengths, or a search of the codes, rule rows out; only those
// that remain are decoded.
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
    eddy_token_search search;
    eddy_buffer work; // A block's codes, after a bit for each.
    bool has_lengths;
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

static eddy_status prepare_search(token_test *test, size_t work_size, eddy_error *err) {
    eddy_binding *binding = test->base.binding;
    if (test->search.needle == NULL) {
        EDDY_TRY(eddy_token_cursor_need_table(test->values, err));
        EDDY_TRY(eddy_token_search_init(&test->search, &binding->arena, &test->values->table,
                                        test->needle, err));
    }
    if (test->work.memory != NULL && test->work.size >= work_size)
        return EDDY_OK;
    eddy_buffer_release(&test->work);
    return eddy_buffer_new(&test->work, binding->reader->context, 2 * work_size, err);
}

// Leaves the candidates alone, and `*is_searched` false, if something is amiss in any row.
static eddy_status narrow_by_needle(bool *is_searched, token_test *test, const eddy_rows *rows,
                                    eddy_error *err) {
    eddy_token_cursor *values = test->values;
    eddy_isa isa = eddy_cursor_isa(&test->base);
    EDDY_TRY(eddy_extents_read_all(values->extents, rows, err));
    const uint64_t *offsets = values->extents->all;
    eddy_code_walk walk = {.next = offsets[0], .stop = offsets[rows->count], .reads_ahead = true};
    size_t count = walk.stop - walk.next;
    if (walk.stop > values->code_count || count > MOST_CODES ||
        !eddy_text_kernels_for(isa)->bounds_from_offsets(values->bounds, offsets, rows->count,
                                                         offsets[0]))
        return EDDY_OK;

    size_t flags_size = eddy_align_up(eddy_words_for(count) * sizeof(uint64_t), 64);
    EDDY_TRY(prepare_search(test, flags_size + count * sizeof(uint16_t), err));
    uint64_t *flagged = (uint64_t *)test->work.data;
    uint16_t *codes = (uint16_t *)(test->work.data + flags_size);
    for (size_t done = 0; done < count; done += walk.count) {
        EDDY_TRY(values->format->next_codes(&walk, values, err));
        if (!walk.is_sound)
            return EDDY_OK;
        memcpy(codes + done, walk.codes, walk.count * sizeof *codes);
    }
    eddy_token_kernels_for(isa)->flag(flagged, codes, count, &test->search.candidates);
    if (eddy_bit_kernels_for(isa)->count(flagged, count) > count / CODES_PER_CANDIDATE + 16) {
        test->needle.size = 0;
        return EDDY_OK;
    }
    eddy_block_bits found = EDDY_NO_BITS;
    eddy_token_search_rows(found.words, &test->search, codes, flagged, values->bounds, rows->count);
    eddy_block_and(test->candidates.words, test->candidates.words, found.words);
    *is_searched = true;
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
    if (test->needle.size > 0 && eddy_rows_are_dense(rows, eddy_cursor_isa(base)))
        EDDY_TRY(narrow_by_needle(&is_searched, test, rows, err));
    bool is_decided = is_searched && test->needle_decides;
    if (test->has_lengths && eddy_bits_any(candidates, rows->count))
        EDDY_TRY(narrow_by_length(test, rows, err));
    if (!is_decided && eddy_bits_any(candidates, rows->count))
        EDDY_TRY(test_candidates(test, rows, err));
    for (size_t i = 0; i < EDDY_BLOCK_WORDS; i++)
        test->result.words[i] = test->predicate->is_negated ? ~candidates[i] : candidates[i];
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
    }
}

static void plan(token_test *test, const eddy_predicate *predicate) {
    if (predicate->kind == EDDY_PREDICATE_STRING_SET) {
        plan_members(test, predicate->string_set.members, predicate->string_set.count);
    } else if (predicate->kind == EDDY_PREDICATE_STRING_RANGE) {
        if (eddy_string_range_is_one_value(&predicate->strings))
            plan_members(test, &predicate->strings.low, 1);
    } else if (predicate->like->shape == EDDY_LIKE_EXACT) {
        plan_members(test, &predicate->like->needle, 1);
    } else {
        test->needle = predicate->like->needle;
        test->needle_decides = predicate->like->shape == EDDY_LIKE_CONTAINS;
    }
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
    plan(test, predicate);
    *out = &test->base;
    return eddy_arena_defer(&binding->arena, release_test, test, err);
}
