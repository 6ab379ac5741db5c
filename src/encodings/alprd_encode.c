#include "base/sort.h"
#include "encodings/alp.h"
#include "encodings/encode_numbers.h"

enum {
    WIDEST_LEFT = 16,
    PATCH_BITS = 36
};

// The commonest left parts, most common first.
typedef struct ranking {
    uint16_t parts[EDDY_ALPRD_CODES];
    size_t counts[EDDY_ALPRD_CODES];
} ranking;

static void rank(ranking *self, uint16_t part, size_t count) {
    size_t place = EDDY_ALPRD_CODES - 1;
    if (count <= self->counts[place])
        return;
    for (; place > 0 && self->counts[place - 1] < count; place--) {
        self->parts[place] = self->parts[place - 1];
        self->counts[place] = self->counts[place - 1];
    }
    self->parts[place] = part;
    self->counts[place] = count;
}

// `tops` are the top 16 bits of the sample, sorted, so equal left parts are together at any cut.
static ranking rank_parts(const uint64_t *tops, size_t count, unsigned left_width) {
    ranking ranked = {0};
    unsigned shift = WIDEST_LEFT - left_width;
    for (size_t first = 0; first < count;) {
        uint64_t part = tops[first] >> shift;
        size_t same = eddy_lower_bound(tops + first, count - first, (part + 1) << shift);
        rank(&ranked, (uint16_t)part, same);
        first += same;
    }
    return ranked;
}

eddy_status eddy_alprd_search(eddy_alprd_plan *out, eddy_encoder *encoder,
                              const eddy_vector *sample, eddy_error *err) {
    size_t count = sample->count;
    unsigned log2 = eddy_lane_log2(sample->lane);
    unsigned bits = 8U << log2;
    uint64_t *tops = eddy_arena_zeroed(encoder->arena, 4 * count, sizeof *tops);
    if (tops == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        tops[i] = eddy_integer_at(sample->data, (eddy_lane)log2, i) >> (bits - WIDEST_LEFT);
    eddy_sort_tagged(tops, tops + count, count, tops + 2 * count);

    size_t best_size = SIZE_MAX;
    for (unsigned left_width = 1; left_width <= WIDEST_LEFT; left_width++) {
        ranking ranked = rank_parts(tops, count, left_width);
        size_t misses = count;
        for (unsigned length = 1; length <= EDDY_ALPRD_CODES; length++) {
            misses -= ranked.counts[length - 1];
            unsigned right_width = bits - left_width;
            size_t size = count * (right_width + eddy_bit_width(length - 1)) + misses * PATCH_BITS;
            if (size >= best_size)
                continue;
            best_size = size;
            *out = (eddy_alprd_plan){.right_width = right_width,
                                     .dictionary_length = length,
                                     .bits = (unsigned)eddy_divide_up(size, EDDY_MAX(count, 1))};
            memcpy(out->dictionary, ranked.parts, length * sizeof ranked.parts[0]);
        }
    }
    return EDDY_OK;
}

// A left part that the dictionary lacks gets code 0, and its row is marked if it is valid.
static void look_up(uint16_t *restrict codes, uint64_t *restrict missed,
                    const uint16_t *restrict left, const eddy_vector *values,
                    const eddy_alprd_plan *plan) {
    size_t count = values->count;
    memset(codes, 0, count * sizeof *codes);
    for (unsigned code = 1; code < plan->dictionary_length; code++) {
        uint16_t part = plan->dictionary[code];
        for (size_t i = 0; i < count; i++)
            codes[i] |= left[i] == part ? (uint16_t)code : 0;
    }
    for (size_t first = 0; first < count; first += 64) {
        uint64_t word = 0;
        for (size_t i = 0; i < EDDY_MIN(64, count - first); i++)
            word |= (uint64_t)(plan->dictionary[codes[first + i]] != left[first + i]) << i;
        missed[first / 64] = values->valid != NULL ? word & values->valid[first / 64] : word;
    }
}

// Readers need every code in range, in null rows too, so the parts are always simply packed.
static eddy_status pack_part(eddy_array **out, eddy_encoder *encoder, eddy_vector part,
                             bool is_nullable, unsigned width, eddy_error *err) {
    const eddy_dtype *dtype = eddy_dtype_primitive((eddy_ptype)part.lane, is_nullable);
    return eddy_bitpacked_encode(out, encoder, &part, dtype, (eddy_bit_cut){.width = width}, err);
}

eddy_status eddy_alprd_encode(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                              const eddy_dtype *dtype, const eddy_alprd_plan *plan,
                              eddy_error *err) {
    size_t count = values->count;
    unsigned log2 = eddy_lane_log2(values->lane);
    uint16_t *left = eddy_encode_scratch(encoder, count, sizeof *left);
    uint16_t *codes = eddy_encode_scratch(encoder, count, sizeof *codes);
    void *right = eddy_encode_scratch(encoder, count, eddy_lane_size(values->lane));
    uint64_t *missed = eddy_encode_bitmap(encoder, count);
    if (left == NULL || codes == NULL || right == NULL || missed == NULL)
        return eddy_fail_memory(err);
    const eddy_pack_kernels *kernels = eddy_pack_kernels_for(encoder->context->isa);
    kernels->split[log2](left, right, values->data, count, plan->right_width);
    look_up(codes, missed, left, values, plan);

    eddy_alprd_state state = {.right_width = plan->right_width,
                              .dictionary_length = plan->dictionary_length};
    memcpy(state.dictionary, plan->dictionary, sizeof state.dictionary);
    eddy_array *children[4] = {0};
    eddy_vector child = eddy_vector_flat(EDDY_LANE_U16, codes, count);
    child.valid = values->valid;
    EDDY_TRY(pack_part(&children[0], encoder, child, dtype->is_nullable,
                       eddy_bit_width(plan->dictionary_length - 1), err));
    child = eddy_vector_flat((eddy_lane)log2, right, count);
    EDDY_TRY(pack_part(&children[1], encoder, child, false, plan->right_width, err));

    eddy_row_list misses;
    EDDY_TRY(eddy_encode_list(&misses, encoder, missed, count, err));
    if (misses.count > 0) {
        state.patches = (eddy_patches){.count = misses.count, .stored_children = 2};
        child = eddy_vector_flat(EDDY_LANE_U16, left, count);
        EDDY_TRY(eddy_encode_row_list(&children[2], encoder, misses, err));
        EDDY_TRY(eddy_encode_pick(&child, encoder, &child, misses.rows, misses.count, err));
        EDDY_TRY(eddy_encode_child(&children[3], encoder, &child,
                                   eddy_dtype_primitive(EDDY_U16, false), EDDY_ROLE_ENTRIES, err));
    }
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_alprd,
        .dtype = dtype,
        .length = count,
        .children = children,
        .child_count = 2 + state.patches.stored_children,
        .state = &state,
        .state_size = sizeof state,
    };
    return eddy_encode_finish(out, encoder, parts, err);
}
