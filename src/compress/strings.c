// Takes repeated strings out, as a constant, a dictionary, runs or exceptions, if that pays. What
// is left goes to compress/text.h.
#include "compress/strings.h"

#include "compress/string_dictionary.h"
#include "compress/string_hash.h"
#include "compress/text.h"
#include "encodings/encode_repeats.h"
#include "encodings/encode_rows.h"
#include "encodings/strings/encode.h"
#include "kernels/bits.h"

enum {
    FIRST_READER_OF_SPARSE = 42, // Earlier ones expand only booleans and numbers.
    FIRST_READER_OF_RUNS = 62,
    MOST_ENTRIES = 65535,
    MOST_ENTRY_BYTES = 256 << 20,
    // With so few entries, the encoding of the codes deals with runs and exceptions well enough.
    FEW_ENTRIES = 64,
    // After a chunk has had too many distinct values, so many more go without counting them.
    CHUNKS_BETWEEN_COUNTS = 15,
    SAMPLE_ROWS = 128,
    CHILD_COST = 2 * EDDY_NODE_COST + EDDY_BUFFER_COST
};

#define ROW_BEFORE SIZE_MAX

struct eddy_string_history {
    eddy_text_history text;
    unsigned chunks_until_count;
};

// What is known of the values.
typedef struct survey {
    const eddy_vector *values;
    size_t valid_count;
    uint64_t size;
    const uint16_t *codes; // NULL if there are too many distinct values.
    eddy_vector entries;
    uint64_t entry_size;
} survey;

// Some of the rows, and the size of their strings.
typedef struct row_list {
    uint32_t *rows;
    size_t count;
    uint64_t size;
} row_list;

void eddy_string_history_free(eddy_string_history *history) {
    if (history == NULL)
        return;
    eddy_arena_reset(&history->text.arena);
    eddy_free(history->text.arena.context, history, sizeof *history);
}

static void release_dictionary(void *dictionary) {
    eddy_string_dictionary_release(dictionary);
}

// A glance at the first rows, to notice when a column of distinct values turns repetitive.
static bool has_early_repeats(const eddy_vector *values) {
    uint64_t seen[SAMPLE_ROWS] = {0};
    size_t repeats = 0;
    for (size_t row = 0; row < EDDY_MIN(values->count, SAMPLE_ROWS); row++) {
        if (!eddy_bit_or_all(values->valid, row))
            continue;
        uint64_t hash = eddy_hash_view((const eddy_view *)values->data + row, values->heap);
        uint64_t *slot = &seen[(hash >> 32) % SAMPLE_ROWS];
        repeats += *slot == hash;
        *slot = hash;
    }
    return repeats > 2;
}

static eddy_status count_distinct(survey *known, eddy_encoder *encoder, eddy_error *err) {
    const eddy_vector *values = known->values;
    eddy_string_dictionary *dictionary = eddy_arena_allocate(encoder->arena, sizeof *dictionary);
    uint16_t *codes = eddy_encode_scratch(encoder, values->count, sizeof *codes);
    if (dictionary == NULL || codes == NULL)
        return eddy_fail_memory(err);
    *dictionary = (eddy_string_dictionary){
        .context = encoder->context,
        .limit = EDDY_MIN(known->valid_count - known->valid_count / 8, MOST_ENTRIES),
        .byte_limit = MOST_ENTRY_BYTES,
    };
    EDDY_TRY(eddy_arena_defer(encoder->arena, release_dictionary, dictionary, err));
    size_t done = 0;
    EDDY_TRY(eddy_string_dictionary_encode(&done, dictionary, codes, values, err));
    if (done < values->count) {
        eddy_string_dictionary_release(dictionary);
        return EDDY_OK;
    }
    known->codes = codes;
    known->entries = eddy_string_dictionary_entries(dictionary);
    known->entry_size = dictionary->byte_count;
    return EDDY_OK;
}

static inline bool are_rows_equal(const survey *known, size_t left, size_t right) {
    const eddy_vector *values = known->values;
    bool is_valid = eddy_bit_or_all(values->valid, left);
    if (is_valid != eddy_bit_or_all(values->valid, right))
        return false;
    if (known->codes != NULL)
        return !is_valid | (known->codes[left] == known->codes[right]);
    const eddy_view *views = values->data;
    return !is_valid || eddy_views_equal(&views[left], values->heap, &views[right], values->heap);
}

static inline void list_row_if(row_list *list, const eddy_vector *values, size_t row, bool wanted) {
    uint64_t size = ((const eddy_view *)values->data)[row].size;
    list->rows[list->count] = (uint32_t)row;
    list->count += wanted;
    list->size += size * (wanted & eddy_bit_or_all(values->valid, row));
}

static size_t sample_step(size_t count) {
    return count / SAMPLE_ROWS | 1; // Odd, so as not to keep step with a pattern of pairs.
}

// The rows that differ from `other`, or with ROW_BEFORE from the row before them. Once they are
// more than half of all, or a sample shows that they will be, only that much can be relied on.
static inline row_list list_differing(uint32_t *rows, const survey *known, size_t other) {
    row_list list = {.rows = rows};
    size_t count = known->values->count;
    size_t tried = 0;
    size_t equal = 0;
    for (size_t row = 1; row < count; row += sample_step(count), tried++)
        equal += are_rows_equal(known, other == ROW_BEFORE ? row - 1 : other, row);
    if (3 * equal < tried)
        return (row_list){.count = count};
    for (size_t row = 0; row < count && list.count <= count / 2; row++) {
        bool differs = other == ROW_BEFORE ? row == 0 || !are_rows_equal(known, row - 1, row)
                                           : !are_rows_equal(known, other, row);
        list_row_if(&list, known->values, row, differs);
    }
    return list;
}

// A row that has the value of most rows, if there is such a value: a vote among a sample.
static size_t likely_fill_row(const survey *known) {
    size_t count = known->values->count;
    size_t leader = 0;
    size_t lead = 0;
    for (size_t row = 0; row < count; row += sample_step(count)) {
        leader = lead == 0 ? row : leader;
        lead = are_rows_equal(known, leader, row) ? lead + 1 : lead - 1;
    }
    return leader;
}

static uint64_t validity_cost(const survey *known, size_t count) {
    return known->valid_count < known->values->count ? CHILD_COST + count / 8 : 0;
}

// Of storing some rows' values, and their places. Those values may yet get a dictionary.
static uint64_t list_cost(const survey *known, row_list list) {
    size_t count = known->values->count;
    if (list.count > count / 2)
        return UINT64_MAX;
    uint64_t values = eddy_text_guess(list.count, list.size);
    if (known->codes != NULL) {
        uint64_t codes = CHILD_COST + list.count * eddy_bit_width(known->entries.count - 1) / 8;
        values = EDDY_MIN(values, codes + eddy_text_guess(known->entries.count, known->entry_size));
    }
    return CHILD_COST + list.count * eddy_bit_width(count) / 8 + values;
}

static uint64_t dictionary_cost(const survey *known) {
    if (known->codes == NULL)
        return UINT64_MAX;
    size_t count = known->values->count;
    return CHILD_COST + count * eddy_bit_width(known->entries.count - 1) / 8 +
           validity_cost(known, count) + eddy_text_guess(known->entries.count, known->entry_size);
}

static eddy_status encode_dictionary(eddy_array **out, eddy_encoder *encoder,
                                     eddy_text_history *history, const survey *known,
                                     const eddy_dtype *dtype, eddy_error *err) {
    eddy_array *entries = NULL;
    EDDY_TRY(eddy_text_compress(&entries, encoder, history, &known->entries, dtype, err));
    eddy_vector codes = eddy_vector_flat(EDDY_LANE_U16, known->codes, known->values->count);
    codes.valid = known->values->valid;
    return eddy_dict_encode(out, encoder, &codes, entries, err);
}

// zstd finds repeats by itself, and does better than a dictionary whose entries recur little.
static eddy_status try_without_dictionary(eddy_array **best, eddy_encoder *encoder,
                                          const survey *known, const eddy_dtype *dtype,
                                          eddy_error *err) {
    if (!encoder->is_compact || known->entries.count < known->valid_count / 4)
        return EDDY_OK;
    return eddy_text_try_zstd(best, encoder, known->values, dtype, err);
}

static eddy_status encode_cheapest(eddy_array **out, eddy_encoder *encoder,
                                   eddy_text_history *history, const survey *known,
                                   const eddy_dtype *dtype, eddy_error *err) {
    const eddy_vector *values = known->values;
    size_t count = values->count;
    uint64_t as_text = eddy_text_guess(count, known->size) + validity_cost(known, count);
    uint64_t as_dictionary = dictionary_cost(known);
    uint64_t cheapest = EDDY_MIN(as_text, as_dictionary);
    if (as_dictionary > as_text || known->entries.count > FEW_ENTRIES) {
        size_t room = count / 2 + 2;
        uint32_t *rows = eddy_encode_scratch(encoder, 2 * room, sizeof *rows);
        if (rows == NULL)
            return eddy_fail_memory(err);
        size_t fill_row = likely_fill_row(known);
        row_list exceptions = list_differing(rows, known, fill_row);
        if (exceptions.count == 0) // A value too long for the dictionary.
            return eddy_constant_encode(out, encoder, values, dtype, fill_row, err);
        row_list runs = list_differing(rows + room, known, ROW_BEFORE);
        uint64_t as_sparse = encoder->oldest_reader >= FIRST_READER_OF_SPARSE
                                 ? list_cost(known, exceptions)
                                 : UINT64_MAX;
        uint64_t as_runs =
            encoder->oldest_reader >= FIRST_READER_OF_RUNS ? list_cost(known, runs) : UINT64_MAX;
        // A dictionary's codes can have runs or exceptions too, and it is the fastest to filter.
        row_list list = as_sparse <= as_runs ? exceptions : runs;
        bool has_repeats = known->codes != NULL && known->entries.count < list.count / 2;
        if (!has_repeats && as_sparse <= as_runs && as_sparse < cheapest)
            return eddy_sparse_encode(out, encoder, values, dtype, fill_row, list.rows, list.count,
                                      err);
        if (!has_repeats && as_runs < cheapest)
            return eddy_runend_encode(out, encoder, values, dtype, list.rows, list.count, err);
    }
    if (as_text < as_dictionary)
        return eddy_text_compress(out, encoder, history, values, dtype, err);
    EDDY_TRY(encode_dictionary(out, encoder, history, known, dtype, err));
    return try_without_dictionary(out, encoder, known, dtype, err);
}

static eddy_status need_history(eddy_string_history **history, eddy_context *context,
                                eddy_error *err) {
    if (*history != NULL)
        return EDDY_OK;
    *history = eddy_allocate_zeroed(context, sizeof **history);
    if (*history == NULL)
        return eddy_fail_memory(err);
    (*history)->text.arena.context = context;
    return EDDY_OK;
}

eddy_status eddy_strings_compress(eddy_array **out, eddy_encoder *encoder,
                                  eddy_string_history **history, const eddy_vector *values,
                                  const eddy_dtype *dtype, eddy_role role, eddy_error *err) {
    if (values->count == 0)
        return eddy_text_compress(out, encoder, NULL, values, dtype, err);
    survey known = {.values = values, .valid_count = values->count};
    if (values->valid != NULL) {
        const eddy_bit_kernels *bits = eddy_bit_kernels_for(encoder->context->isa);
        known.valid_count = bits->count(values->valid, values->count);
    }
    if (known.valid_count == 0 || values->count == 1)
        return eddy_constant_encode(out, encoder, values, dtype, 0, err);
    if (history != NULL)
        EDDY_TRY(need_history(history, encoder->context, err));
    eddy_string_history *past = history != NULL ? *history : NULL;
    eddy_text_history *text = past != NULL ? &past->text : NULL;
    if (role == EDDY_ROLE_ENTRIES)
        return eddy_text_compress(out, encoder, text, values, dtype, err);

    known.size = eddy_views_size(values);
    if (past != NULL && past->chunks_until_count > 0 && !has_early_repeats(values)) {
        past->chunks_until_count--;
    } else {
        EDDY_TRY(count_distinct(&known, encoder, err));
        if (past != NULL)
            past->chunks_until_count = known.codes == NULL ? CHUNKS_BETWEEN_COUNTS : 0;
    }
    if (known.entries.count == 1) {
        size_t row = values->valid != NULL ? eddy_bits_next(values->valid, 0, values->count) : 0;
        return eddy_constant_encode(out, encoder, values, dtype, row, err);
    }
    return encode_cheapest(out, encoder, text, &known, dtype, err);
}

eddy_status eddy_strings_estimate(uint64_t *out, eddy_encoder *encoder, const eddy_vector *values,
                                  eddy_error *err) {
    (void)encoder;
    (void)err;
    *out = eddy_text_guess(values->count, eddy_views_size(values));
    *out += values->valid != NULL && !eddy_bits_all(values->valid, values->count)
                ? values->count / 8
                : 0;
    return EDDY_OK;
}
