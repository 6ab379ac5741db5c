#include "file/write/shared_dictionary.h"

#include "kernels/move.h"

enum {
    MOST_ENTRIES = EDDY_MAX_DICTIONARY - 1, // The last place is kept for null.
    // One place is kept for null, and Vortex 0.58 looks up a code of 255 as zero.
    MOST_NARROW_ENTRIES = UINT8_MAX - 1,
    // Byte codes decode faster. They are chosen only with room to grow, since a dictionary that
    // outgrows them must start again.
    MOST_FIRST_NARROW_ENTRIES = 200,
    // Reading one row loads all of a dictionary.
    MOST_BYTES = 1 << 20,
    LEAST_ENTRIES = 128,
    LONGEST_LIFETIME = 4,
    // A chunk with fewer new entries than one in this many rows is not weighed again.
    SETTLED_ROWS = 64,
    // Release 0.56 lets the null entry pass a filter that all the others pass, and 0.36 aborts on
    // one among decimals. This one is known to do neither.
    FIRST_READER_OF_NULL_ENTRIES = 58
};

static bool holds_strings(const eddy_shared_dictionary *dictionary) {
    return dictionary->dtype->lane == EDDY_LANE_VIEW;
}

// Hash tables grow eightfold, so only every such step is worth stopping at. An entry has its value
// and its slots. Half of the share is left for the bytes of strings.
static size_t most_entries(const eddy_write_settings *settings, const eddy_dtype *dtype) {
    size_t entry_size =
        eddy_lane_size(eddy_working_lane(dtype)) + (dtype->lane == EDDY_LANE_VIEW ? 8 : 16);
    size_t count = EDDY_MAX_DICTIONARY + 1;
    while (count * entry_size > settings->carried_bytes / 2)
        count /= 8;
    return EDDY_MIN(count, MOST_ENTRIES);
}

bool eddy_shared_dictionary_applies(const eddy_write_settings *settings, const eddy_dtype *dtype) {
    return dtype->lane != EDDY_LANE_BIT && dtype->lane != EDDY_LANE_SPAN &&
           most_entries(settings, dtype) >= LEAST_ENTRIES;
}

void eddy_shared_dictionary_init(eddy_shared_dictionary *out, const eddy_write_settings *settings,
                                 const eddy_dtype *dtype) {
    size_t limit = most_entries(settings, dtype);
    *out = (eddy_shared_dictionary){
        .settings = settings,
        .dtype = dtype,
        .numbers = {.context = settings->context, .lane = eddy_working_lane(dtype), .limit = limit},
        .strings = {.context = settings->context,
                    .limit = limit,
                    .byte_limit = EDDY_MIN(settings->carried_bytes / 4, MOST_BYTES)},
        .lifetime = LONGEST_LIFETIME,
    };
}

void eddy_shared_dictionary_release(eddy_shared_dictionary *dictionary) {
    eddy_dictionary_release(&dictionary->numbers);
    eddy_string_dictionary_release(&dictionary->strings);
    eddy_compressor_free(dictionary->compressor);
    dictionary->compressor = NULL;
    dictionary->has_null = false;
    dictionary->chunk_count = 0;
}

static eddy_vector entries_of(const eddy_shared_dictionary *dictionary) {
    return holds_strings(dictionary) ? eddy_string_dictionary_entries(&dictionary->strings)
                                     : eddy_dictionary_entries(&dictionary->numbers);
}

static eddy_status insert_null(eddy_vector *entries, size_t place, eddy_arena *arena,
                               eddy_error *err) {
    size_t size = eddy_lane_size(entries->lane);
    size_t count = entries->count + 1;
    uint8_t *data = eddy_arena_zeroed(arena, 1, count * size + EDDY_SLACK);
    uint64_t *valid = eddy_arena_zeroed(arena, 1, count / 8 + EDDY_SLACK);
    if (data == NULL || valid == NULL)
        return eddy_fail_memory(err);
    const uint8_t *old = entries->data;
    eddy_copy(data, old, place * size);
    if (place < entries->count)
        memcpy(data + (place + 1) * size, old + place * size, (entries->count - place) * size);
    eddy_bits_fill(valid, 0, count, true);
    eddy_bit_put(valid, place, false);
    entries->data = data;
    entries->valid = valid;
    entries->count = count;
    return EDDY_OK;
}

eddy_status eddy_shared_dictionary_close(eddy_segment *out, eddy_shared_dictionary *dictionary,
                                         eddy_arena *arena, eddy_error *err) {
    const eddy_write_settings *settings = dictionary->settings;
    eddy_status status = EDDY_OK;
    if (dictionary->chunk_count > 0) {
        eddy_vector entries = entries_of(dictionary);
        if (dictionary->has_null)
            EDDY_TRY(insert_null(&entries, dictionary->null_code, arena, err));
        eddy_array *values = NULL;
        EDDY_TRY(eddy_write_compress_once(&values, settings, &entries, dictionary->dtype,
                                          EDDY_ROLE_ENTRIES, err));
        status = eddy_segment_serialize(out, values, settings->oldest_reader, err);
        eddy_array_release(values);
    }
    eddy_shared_dictionary_release(dictionary);
    return status;
}

// One chunk's attempt on the dictionary.
typedef struct attempt {
    eddy_shared_dictionary *dictionary;
    const eddy_vector *values;
    uint16_t *places;
    void *storage; // For the codes, unless they are the places.
    eddy_vector codes;
    size_t old_count; // Of entries.
    size_t null_code;
    eddy_error *err;
} attempt;

static eddy_status find_places(bool *does_fit, attempt *self) {
    eddy_shared_dictionary *dictionary = self->dictionary;
    size_t done = 0;
    self->old_count = entries_of(dictionary).count;
    EDDY_TRY(holds_strings(dictionary)
                 ? eddy_string_dictionary_encode(&done, &dictionary->strings, self->places,
                                                 self->values, self->err)
                 : eddy_dictionary_encode(&done, &dictionary->numbers, self->places, self->values,
                                          self->err));
    *does_fit = done == self->values->count;
    size_t count = entries_of(dictionary).count;
    if (dictionary->chunk_count == 0) {
        // pco takes no bytes.
        bool is_narrow = count <= MOST_FIRST_NARROW_ENTRIES && !dictionary->needs_wide_codes &&
                         !dictionary->settings->is_compact;
        dictionary->code_lane = is_narrow ? EDDY_LANE_U8 : EDDY_LANE_U16;
    } else if (dictionary->code_lane == EDDY_LANE_U8 && count > MOST_NARROW_ENTRIES) {
        dictionary->needs_wide_codes = true;
        *does_fit = false;
    }
    self->null_code = dictionary->has_null ? dictionary->null_code : count;
    return EDDY_OK;
}

static void give_nulls_a_code(uint16_t *out, const uint16_t *places, const eddy_vector *values,
                              uint16_t null_code) {
    size_t count = values->count;
    for (size_t i = 0; i < count; i++)
        out[i] = (uint16_t)(places[i] + (places[i] >= null_code));
    for (size_t word = 0; values->valid != NULL && word < eddy_words_for(count); word++) {
        uint64_t nulls = ~values->valid[word] & eddy_low_bits(count - word * 64);
        if (nulls == UINT64_MAX) {
            for (size_t i = 0; i < 64; i++)
                out[word * 64 + i] = null_code;
            continue;
        }
        for (; nulls != 0; nulls &= nulls - 1)
            out[word * 64 + (size_t)__builtin_ctzll(nulls)] = null_code;
    }
}

// `storage` has room for wide codes, and after those for narrow ones.
static void make_codes(attempt *self) {
    const eddy_shared_dictionary *dictionary = self->dictionary;
    size_t count = self->values->count;
    self->codes = eddy_vector_flat(EDDY_LANE_U16, self->places, count);
    if (dictionary->has_null || self->values->valid != NULL) {
        give_nulls_a_code(self->storage, self->places, self->values, (uint16_t)self->null_code);
        self->codes.data = self->storage;
    }
    if (dictionary->code_lane == EDDY_LANE_U8) {
        void *narrow = (uint16_t *)self->storage + count;
        eddy_move_kernels_for(dictionary->settings->context->isa)
            ->convert(narrow, EDDY_LANE_U8, self->codes.data, EDDY_LANE_U16, count);
        self->codes = eddy_vector_flat(EDDY_LANE_U8, narrow, count);
    }
}

static const eddy_dtype *code_dtype(const eddy_shared_dictionary *dictionary) {
    return eddy_dtype_primitive((eddy_ptype)dictionary->code_lane,
                                eddy_has_nullable_codes(dictionary->settings, dictionary->dtype));
}

static eddy_status estimate(uint64_t *out, const attempt *self, const eddy_vector *values,
                            const eddy_dtype *dtype, eddy_role role) {
    const eddy_write_settings *settings = self->dictionary->settings;
    return eddy_compress_estimate(out, settings->context, values, dtype,
                                  eddy_write_compression(settings, role), self->err);
}

// Strings are read and filtered faster through a dictionary. Numbers are not, so it must save more.
static eddy_status weigh(bool *does_pay, const attempt *self) {
    const eddy_shared_dictionary *dictionary = self->dictionary;
    eddy_vector added = entries_of(dictionary);
    added.count -= self->old_count;
    *does_pay = dictionary->chunk_count > 0 && added.count <= self->values->count / SETTLED_ROWS;
    if (*does_pay || added.count == 0)
        return EDDY_OK;
    added.data = (const uint8_t *)added.data + self->old_count * eddy_lane_size(added.lane);
    uint64_t plain = 0;
    uint64_t codes = 0;
    uint64_t entries = 0;
    EDDY_TRY(estimate(&plain, self, self->values, dictionary->dtype, EDDY_ROLE_VALUES));
    EDDY_TRY(estimate(&codes, self, &self->codes, code_dtype(dictionary), EDDY_ROLE_CODES));
    EDDY_TRY(estimate(&entries, self, &added, dictionary->dtype, EDDY_ROLE_ENTRIES));
    // Later chunks share the first one's entries, the more so the more it repeats them itself.
    if (dictionary->chunk_count == 0)
        entries /= EDDY_MIN(dictionary->lifetime, self->values->count / added.count);
    *does_pay = codes + entries < (holds_strings(dictionary) ? plain : plain - plain / 16);
    return EDDY_OK;
}

static eddy_status try_chunk(bool *does_fit, bool *does_pay, attempt *self) {
    *does_fit = true;
    *does_pay = false;
    if (self->values->valid != NULL &&
        self->dictionary->settings->oldest_reader < FIRST_READER_OF_NULL_ENTRIES)
        return EDDY_OK;
    EDDY_TRY(find_places(does_fit, self));
    if (*does_fit) {
        make_codes(self);
        EDDY_TRY(weigh(does_pay, self));
    }
    if (*does_pay || self->dictionary->chunk_count == 0)
        return EDDY_OK;
    if (holds_strings(self->dictionary))
        eddy_string_dictionary_truncate(&self->dictionary->strings, self->old_count);
    else
        eddy_dictionary_truncate(&self->dictionary->numbers, self->old_count);
    return EDDY_OK;
}

static eddy_status keep_chunk(eddy_coded_chunk *out, const attempt *self) {
    eddy_shared_dictionary *dictionary = self->dictionary;
    const eddy_write_settings *settings = dictionary->settings;
    dictionary->has_null = dictionary->has_null || self->values->valid != NULL;
    dictionary->null_code = self->null_code;
    if (dictionary->chunk_count++ == 0)
        EDDY_TRY(eddy_compressor_new(&dictionary->compressor, settings->context,
                                     code_dtype(dictionary),
                                     eddy_write_compression(settings, EDDY_ROLE_CODES), self->err));
    out->code_ptype = (eddy_ptype)dictionary->code_lane;
    out->entries = entries_of(dictionary);
    out->places = eddy_vector_flat(EDDY_LANE_U16, self->places, self->values->count);
    eddy_array *codes = NULL;
    EDDY_TRY(eddy_compress_values(&codes, dictionary->compressor, &self->codes, self->err));
    eddy_status status =
        eddy_segment_serialize(&out->codes, codes, settings->oldest_reader, self->err);
    eddy_array_release(codes);
    return status;
}

eddy_status eddy_shared_dictionary_add(eddy_coded_chunk *out, eddy_shared_dictionary *dictionary,
                                       const eddy_vector *values, eddy_arena *arena,
                                       eddy_error *err) {
    attempt self = {
        .dictionary = dictionary,
        .values = values,
        .places = eddy_arena_allocate(arena, values->count * sizeof(uint16_t) + EDDY_SLACK),
        .storage = eddy_arena_allocate(arena, values->count * (sizeof(uint16_t) + 1) + EDDY_SLACK),
        .err = err,
    };
    if (self.places == NULL || self.storage == NULL)
        return eddy_fail_memory(err);
    bool does_fit = false;
    bool does_pay = false;
    bool had_narrow_codes = dictionary->code_lane == EDDY_LANE_U8;
    EDDY_TRY(try_chunk(&does_fit, &does_pay, &self));
    if (does_pay)
        return keep_chunk(out, &self);

    size_t served = dictionary->chunk_count;
    EDDY_TRY(eddy_shared_dictionary_close(&out->closed, dictionary, arena, err));
    // One that was full gets a successor, unless it was never shared.
    if (does_fit || served == 0 || (served == 1 && !had_narrow_codes))
        return EDDY_OK;
    dictionary->lifetime = had_narrow_codes ? LONGEST_LIFETIME : EDDY_MIN(served, LONGEST_LIFETIME);
    EDDY_TRY(try_chunk(&does_fit, &does_pay, &self));
    if (does_pay)
        return keep_chunk(out, &self);
    eddy_shared_dictionary_release(dictionary);
    return EDDY_OK;
}
