// Testing FSST and OnPair strings. Lengths and codes decide rows or rule them out; only those that
// remain are decoded.
#include "array/string_match.h"
#include "encodings/strings/token_cursor.h"
#include "encodings/strings/token_ends.h"
#include "encodings/strings/token_plan.h"
#include "encodings/strings/token_search.h"
#include "kernels/match.h"

enum {
    CODES_AT_ONCE = 8192,    // Rows are taken in runs whose codes stay in the first cache,
    MOST_CODES = 1 << 20,    // or else alone, up to this size.
    ROWS_PER_CANDIDATE = 32, // With more, decoding the candidates beats a pass over the codes.
    ROWS_PER_SURVIVOR = 16,  // With more, decoding the survivors beats another clue.
    LINE_CODES = 32          // In a cache line.
};

// A clue as it applies to one table. It is set up when first used.
typedef struct bound_clue {
    eddy_token_search *search; // For EDDY_CLUE_CONTAINS,
    eddy_token_end *end;       // and for the others.
    bool is_dropped;           // It has cost more than it saved.
} bound_clue;

typedef struct token_test {
    eddy_cursor base;
    eddy_token_cursor *values;
    const eddy_predicate *predicate;
    eddy_token_plan plan;
    bound_clue clues[EDDY_MOST_CLUES];
    eddy_buffer work; // A run's codes, and then a search's scratch.
    uint64_t *scratch;
    uint32_t *bounds; // Of a run.
    eddy_block_bits candidates;
    eddy_block_bits undecided; // Candidates outside these pass.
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
        ->table[2](fits.words, lengths.data, rows->count, 0, test->plan.lengths,
                   test->plan.length_limit);
    eddy_block_and(test->candidates.words, test->candidates.words, fits.words);
    return EDDY_OK;
}

// Loads the codes of a run of rows between `offsets`. Leaves them NULL if they are too many, or if
// something is amiss in any row.
static eddy_status load_codes(eddy_coded_rows *run, token_test *test, const uint32_t *offsets,
                              eddy_error *err) {
    eddy_code_walk walk = {.next = offsets[0], .stop = offsets[run->count]};
    size_t count = walk.stop - walk.next;
    run->bounds = test->bounds;
    if (count > MOST_CODES || walk.stop > test->values->code_count ||
        !eddy_text_kernels_for(eddy_cursor_isa(&test->base))
             ->bounds_from_zero(test->bounds, offsets, run->count))
        return EDDY_OK;
    EDDY_TRY(eddy_token_cursor_need_table(test->values, err));
    size_t room = eddy_align_up(EDDY_MAX(count, CODES_AT_ONCE), CODES_AT_ONCE);
    size_t codes_size = (2 * LINE_CODES + room) * sizeof(uint16_t) + eddy_block_size(EDDY_LANE_U16);
    size_t size = codes_size + eddy_token_search_words(room) * sizeof(uint64_t);
    if (test->work.size < size) {
        eddy_buffer_release(&test->work);
        EDDY_TRY(eddy_buffer_new(&test->work, test->base.binding->reader->context, size, err));
    }
    test->scratch = (uint64_t *)(test->work.data + codes_size);
    // Placed so that whole blocks are unpacked into whole lines.
    uint16_t *codes = (uint16_t *)test->work.data + LINE_CODES + walk.next % LINE_CODES;
    for (size_t done = 0, piece = 0; done < count; done += piece)
        EDDY_TRY(eddy_code_walk_next(codes + done, &piece, &walk, test->values, err));
    codes[-1] = codes[count] = 0;
    run->codes = eddy_code_walk_is_sound(&walk, test->values) ? codes : NULL;
    return EDDY_OK;
}

// The garbage under a null may end in an escape, which then spoils the start of the next row.
static bool has_stray_escape(const token_test *test, const eddy_coded_rows *run,
                             const eddy_block_bits *alive) {
    if (!test->values->format->has_escapes || eddy_bits_all(alive->words, run->count))
        return false;
    bool has_one = false;
    for (size_t first = 0; first < run->count; first += 64) {
        for (uint64_t word = alive->words[first / 64]; word != 0; word &= word - 1) {
            size_t row = first + (size_t)__builtin_ctzll(word);
            has_one |= (run->codes - 1)[run->bounds[row]] == EDDY_FSST_ESCAPE;
        }
    }
    return has_one;
}

static eddy_status bind_clue(bound_clue *out, token_test *test, eddy_clue clue, eddy_error *err) {
    eddy_arena *arena = &test->base.binding->arena;
    eddy_isa isa = eddy_cursor_isa(&test->base);
    eddy_token_needle needle;
    EDDY_TRY(eddy_token_needle_init(&needle, arena, &test->values->table, clue.text,
                                    test->plan.ignores_case, err));
    if (clue.kind == EDDY_CLUE_CONTAINS)
        return eddy_token_search_new(&out->search, arena, &needle, isa, err);
    return eddy_token_end_new(&out->end, arena, &needle, clue.kind == EDDY_CLUE_ENDS_WITH, isa,
                              err);
}

// Gives a bit for each of the rows `alive` that agrees with the clue, or else returns false.
static bool apply_clue(eddy_block_bits *out, const token_test *test, size_t index,
                       const eddy_coded_rows *run, const eddy_block_bits *alive) {
    static const struct {
        uint8_t least;
        uint8_t greatest;
    } AGREEING[] = {
        [EDDY_CLUE_CONTAINS] = {true, true},
        [EDDY_CLUE_STARTS_WITH] = {EDDY_VERDICT_MATCH, EDDY_VERDICT_MATCH},
        [EDDY_CLUE_ENDS_WITH] = {EDDY_VERDICT_MATCH, EDDY_VERDICT_MATCH},
        [EDDY_CLUE_BELOW] = {EDDY_VERDICT_BELOW, EDDY_VERDICT_BELOW},
        [EDDY_CLUE_NOT_BELOW] = {EDDY_VERDICT_MATCH, EDDY_VERDICT_ABOVE},
    };
    const bound_clue *clue = &test->clues[index];
    eddy_clue_kind kind = test->plan.clues[index].kind;
    uint8_t verdicts[EDDY_BLOCK];
    if (clue->end != NULL)
        eddy_token_end_compare(verdicts, clue->end, run, alive->words);
    else if (!eddy_token_search_rows(verdicts, clue->search, run, test->scratch))
        return false;
    eddy_match_kernels_for(eddy_cursor_isa(&test->base))
        ->range[0](out->words, verdicts, run->count, AGREEING[kind].least,
                   AGREEING[kind].greatest - AGREEING[kind].least);
    return true;
}

static size_t count_rows(const token_test *test, const eddy_block_bits *bits, size_t count) {
    eddy_rows rows = {.count = count, .demand = bits->words};
    return eddy_wanted_count(&rows, eddy_cursor_isa(&test->base));
}

// Takes `count` of the call's rows from `first` on, whose offsets are in the values' `bounds`.
static eddy_status narrow_run(token_test *test, size_t first, size_t count, eddy_error *err) {
    eddy_coded_rows run = {.count = count};
    eddy_block_bits alive = EDDY_NO_BITS;
    eddy_bits_copy(alive.words, 0, test->candidates.words, first, run.count);
    if (!eddy_bits_any(alive.words, run.count))
        return EDDY_OK;
    EDDY_TRY(load_codes(&run, test, test->values->bounds + first, err));
    if (run.codes == NULL || has_stray_escape(test, &run, &alive))
        return EDDY_OK;
    bool is_decided = test->plan.is_complete;
    for (size_t i = 0; i < test->plan.clue_count; i++) {
        bound_clue *clue = &test->clues[i];
        eddy_block_bits agreeing = EDDY_NO_BITS;
        if (clue->is_dropped)
            continue;
        if (clue->search == NULL && clue->end == NULL)
            EDDY_TRY(bind_clue(clue, test, test->plan.clues[i], err));
        if (!apply_clue(&agreeing, test, i, &run, &alive)) {
            clue->is_dropped = true;
            is_decided = test->plan.is_complete = false;
            continue;
        }
        eddy_block_and(alive.words, alive.words, agreeing.words);
        if (!is_decided && count_rows(test, &alive, run.count) <= run.count / ROWS_PER_SURVIVOR)
            break;
    }
    eddy_block_bits placed = EDDY_NO_BITS;
    eddy_bits_copy(placed.words, first, alive.words, 0, run.count);
    eddy_bits_fill(test->candidates.words, first, first + run.count, false);
    for (size_t i = 0; i < EDDY_BLOCK_WORDS; i++)
        test->candidates.words[i] |= placed.words[i];
    eddy_bits_fill(test->undecided.words, first, first + run.count, !is_decided);
    return EDDY_OK;
}

static bool has_clues(const token_test *test) {
    bool has_any = false;
    for (size_t i = 0; i < test->plan.clue_count; i++)
        has_any |= !test->clues[i].is_dropped;
    return has_any;
}

// How many of `count` rows to take at once.
static size_t run_length(const uint32_t *bounds, size_t count) {
    while (count > 1 && bounds[count] - bounds[0] > CODES_AT_ONCE)
        count = EDDY_MAX(count * CODES_AT_ONCE / (bounds[count] - bounds[0]) * 15 / 16, 1);
    return count;
}

static eddy_status narrow_by_clues(token_test *test, const eddy_rows *rows, eddy_error *err) {
    eddy_token_cursor *values = test->values;
    if (rows->indices != NULL || !has_clues(test) ||
        count_rows(test, &test->candidates, rows->count) <= rows->count / ROWS_PER_CANDIDATE)
        return EDDY_OK;
    bool do_fit = false;
    EDDY_TRY(eddy_extents_read_narrow(&do_fit, values->bounds, values->extents, rows, err));
    for (size_t first = 0; first < rows->count && do_fit && has_clues(test);) {
        size_t count = run_length(values->bounds + first, rows->count - first);
        EDDY_TRY(narrow_run(test, first, count, err));
        first += count;
    }
    return EDDY_OK;
}

// Few rows are tested packed together, so that no pass spends time on the others.
static eddy_status decode_few(eddy_block_bits *passes, token_test *test, const eddy_rows *rows,
                              eddy_error *err) {
    eddy_token_cursor *values = test->values;
    eddy_string_heap_restart(&values->heap);
    EDDY_TRY(eddy_token_gather(values->base.scratch, values, rows, err));
    const eddy_extents *extents = values->extents;
    eddy_vector views =
        eddy_string_heap_vector(&values->heap, values->base.scratch, extents->count);
    eddy_block_bits packed;
    eddy_string_test(&packed, test->predicate, &views, NULL, eddy_cursor_isa(&test->base));
    for (size_t i = 0; i < extents->count; i++) {
        uint64_t place = extents->places[i];
        passes->words[place / 64] |= (uint64_t)eddy_bit_get(packed.words, i) << (place % 64);
    }
    return EDDY_OK;
}

static eddy_status decode_undecided(token_test *test, const eddy_rows *rows, eddy_error *err) {
    eddy_isa isa = eddy_cursor_isa(&test->base);
    eddy_rows remaining = eddy_rows_untargeted(rows);
    remaining.demand = test->undecided.words;
    eddy_block_bits passes = EDDY_NO_BITS;
    if (eddy_rows_are_dense(&remaining, isa)) {
        eddy_vector views;
        EDDY_TRY(test->values->base.read(&views, &test->values->base, &remaining, err));
        eddy_string_test(&passes, test->predicate, &views, remaining.demand, isa);
    } else {
        EDDY_TRY(decode_few(&passes, test, &remaining, err));
    }
    for (size_t i = 0; i < EDDY_BLOCK_WORDS; i++)
        test->candidates.words[i] &= passes.words[i] | ~test->undecided.words[i];
    return EDDY_OK;
}

static eddy_status token_test_read(eddy_vector *out, eddy_cursor *base, const eddy_rows *rows,
                                   eddy_error *err) {
    token_test *test = (token_test *)base;
    const eddy_token_plan *plan = &test->plan;
    uint64_t *candidates = test->candidates.words;
    memcpy(candidates, rows->demand != NULL ? rows->demand : EDDY_ALL_BITS.words,
           sizeof test->candidates);
    test->undecided = plan->is_complete && plan->clue_count == 0 ? EDDY_NO_BITS : EDDY_ALL_BITS;
    if (plan->length_limit > 0)
        EDDY_TRY(narrow_by_length(test, rows, err));
    EDDY_TRY(narrow_by_clues(test, rows, err));
    eddy_block_and(test->undecided.words, test->undecided.words, candidates);
    if (eddy_bits_any(test->undecided.words, rows->count))
        EDDY_TRY(decode_undecided(test, rows, err));
    for (size_t i = 0; i < EDDY_BLOCK_WORDS; i++)
        test->result.words[i] =
            test->predicate->is_negated != plan->is_inverted ? ~candidates[i] : candidates[i];
    eddy_cursor_count(base, EDDY_COUNTER_VALUES_TESTED, rows->count);
    *out = eddy_vector_flat(EDDY_LANE_BIT, test->result.words, rows->count);
    return EDDY_OK;
}

eddy_status eddy_token_test_open(eddy_cursor **out, const eddy_array *array,
                                 const eddy_predicate *predicate, eddy_binding *binding,
                                 eddy_error *err) {
    eddy_cursor *values = NULL;
    EDDY_TRY(array->encoding->open(&values, array, binding, err));
    size_t bounds_size = (EDDY_BLOCK + 1 + EDDY_BOUNDS_OVERREAD) * sizeof(uint32_t);
    token_test *test = eddy_cursor_new(binding, array, sizeof *test, bounds_size);
    if (test == NULL)
        return eddy_fail_memory(err);
    test->base.read = token_test_read;
    test->base.gather = token_test_read;
    test->base.dtype = eddy_dtype_bool(false);
    test->bounds = test->base.scratch;
    test->values = (eddy_token_cursor *)values;
    test->predicate = predicate;
    test->plan = eddy_token_plan_for(predicate);
    *out = &test->base;
    return eddy_arena_defer(&binding->arena, release_test, test, err);
}
