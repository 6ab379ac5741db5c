// The values of a dictionary that is kept. Stored dictionaries repeat each other's values and may
// hold a null, but pandas refuses both and pyarrow groups rows by their codes. So each value is
// given once, and nulls are null codes.
#include "compress/string_hash.h"
#include "encodings/dict.h"
#include "encodings/finish.h"
#include "file/scan/query.h"
#include "kernels/move.h"

#define NULL_CODE UINT32_MAX

static uint64_t hash_of(const eddy_vector *values, size_t row) {
    if (values->lane == EDDY_LANE_VIEW)
        return eddy_hash_view((const eddy_view *)values->data + row, values->heap) >> 32;
    size_t size = eddy_lane_size(values->lane);
    uint64_t words[4] = {0};
    memcpy(words, (const uint8_t *)values->data + row * size, size);
    return eddy_hash_words(words[0] ^ words[2], words[1] ^ words[3]);
}

static bool are_equal(const eddy_vector *values, size_t left, size_t right) {
    const eddy_view *views = values->data;
    if (values->lane == EDDY_LANE_VIEW)
        return eddy_views_equal(views + left, values->heap, views + right, values->heap);
    const uint8_t *bytes = values->data;
    size_t size = eddy_lane_size(values->lane);
    return memcmp(bytes + left * size, bytes + right * size, size) == 0;
}

// Gives each row a code, lists the first row of each code, and returns how many there are. `slots`
// is a zeroed hash table of codes plus 1, with `mask + 1` entries.
static size_t number_values(uint32_t *codes, uint64_t *firsts, const eddy_vector *values,
                            uint32_t *slots, size_t mask) {
    uint32_t count = 0;
    for (size_t row = 0; row < values->count; row++) {
        codes[row] = NULL_CODE;
        if (!eddy_bit_or_all(values->valid, row))
            continue;
        size_t slot = hash_of(values, row) & mask;
        while (slots[slot] != 0 && !are_equal(values, firsts[slots[slot] - 1], row))
            slot = (slot + 1) & mask;
        if (slots[slot] == 0) {
            firsts[count] = row;
            slots[slot] = ++count;
        }
        codes[row] = slots[slot] - 1;
    }
    return count;
}

static eddy_status keep_distinct(eddy_builder **builder, eddy_output *output, eddy_arena *arena,
                                 eddy_binding *binding, eddy_error *err) {
    eddy_vector stored = eddy_builder_vector(*builder);
    size_t slot_count = 2;
    while (slot_count < 2 * stored.count)
        slot_count *= 2;
    uint32_t *codes = eddy_arena_zeroed(arena, stored.count, sizeof *codes);
    uint64_t *firsts = eddy_arena_zeroed(&binding->arena, stored.count, sizeof *firsts);
    uint32_t *slots = eddy_arena_zeroed(&binding->arena, slot_count, sizeof *slots);
    if (codes == NULL || firsts == NULL || slots == NULL)
        return eddy_fail_memory(err);
    size_t count = number_values(codes, firsts, &stored, slots, slot_count - 1);
    if (count == stored.count)
        return EDDY_OK;
    output->new_codes = codes;
    stored.valid = NULL;
    EDDY_TRY(eddy_builder_new(builder, binding, stored.lane, count, err));
    eddy_builder_blank(*builder, count, true);
    return eddy_builder_scatter(*builder, NULL, &stored, firsts, count, err);
}

eddy_status eddy_output_read_dictionary(eddy_output *output, eddy_query *query,
                                        eddy_binding *binding, eddy_error *err) {
    const eddy_array *values = output->dictionary;
    eddy_builder *builder = NULL;
    eddy_cursor *cursor = NULL;
    EDDY_TRY(eddy_cursor_open(&cursor, values, binding, err));
    EDDY_TRY(eddy_builder_new(&builder, binding, values->dtype->lane, values->length, err));
    EDDY_TRY(eddy_builder_append_range(builder, cursor, 0, values->length, err));
    output->stored_value_count = values->length;
    EDDY_TRY(keep_distinct(&builder, output, &query->arena, binding, err));
    eddy_array *plain = NULL;
    EDDY_TRY(eddy_plain_from_builder(&plain, builder, values->dtype, query->options.strings,
                                     binding, err));
    EDDY_TRY(eddy_array_tie(&query->arena, plain, err));
    output->dictionary = plain;
    return EDDY_OK;
}

// The host will trust the codes.
static eddy_status check_codes(const eddy_builder *codes, uint64_t size, eddy_error *err) {
    const uint32_t *values = (const uint32_t *)codes->values.data;
    const uint64_t *valid = eddy_builder_vector(codes).valid;
    bool has_strays =
        eddy_move_kernels_for(codes->context->isa)->greatest[2](values, codes->count) >= size;
    for (size_t i = 0; has_strays && i < codes->count; i++) {
        if (values[i] >= size && eddy_bit_or_all(valid, i))
            return eddy_fail_corrupt(err, "a code lies outside its dictionary");
    }
    return EDDY_OK;
}

static void renumber(eddy_builder *codes, const uint32_t *new_codes) {
    uint32_t *values = (uint32_t *)codes->values.data;
    uint64_t *valid = (uint64_t *)codes->valid.data;
    bool had_nulls = codes->has_nulls;
    for (size_t word = 0; word < eddy_words_for(codes->count); word++) {
        size_t count = EDDY_MIN(codes->count - word * 64, 64);
        uint64_t present = had_nulls ? valid[word] : UINT64_MAX;
        uint64_t nulls = 0;
        for (size_t i = 0; i < count; i++) {
            uint32_t *code = &values[word * 64 + i];
            uint32_t found = present >> i & 1 ? new_codes[*code] : NULL_CODE;
            nulls |= (uint64_t)(found == NULL_CODE) << i;
            *code = found == NULL_CODE ? 0 : found;
        }
        valid[word] = ~nulls;
        codes->has_nulls |= nulls != 0;
    }
}

eddy_status eddy_output_dictionary_column(eddy_array **out, const eddy_output *output,
                                          eddy_builder *codes, eddy_binding *binding,
                                          eddy_error *err) {
    EDDY_TRY(check_codes(codes, output->stored_value_count, err));
    if (output->new_codes != NULL)
        renumber(codes, output->new_codes);
    eddy_array *children[] = {NULL, (eddy_array *)output->dictionary};
    const eddy_dtype *dtype = eddy_dtype_primitive(EDDY_I32, output->item.dtype->is_nullable);
    EDDY_TRY(eddy_plain_from_builder(&children[0], codes, dtype, EDDY_STRINGS_PLAIN, binding, err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_dict,
        .dtype = output->item.dtype,
        .length = children[0]->length,
        .children = children,
        .child_count = 2,
        .is_checked = true,
    };
    eddy_status status = eddy_array_make(out, children[0]->context, &parts, err);
    eddy_array_release(children[0]);
    return status;
}
