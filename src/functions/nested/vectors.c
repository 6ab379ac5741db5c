// Norms and similarities of fixed-size lists of floats.
#include <math.h>

#include "functions/nested/nested.h"
#include "functions/nested/walk.h"
#include "kernels/dot.h"

// A node's options.
typedef enum measure {
    L2_NORM,
    INNER_PRODUCT,
    COSINE_SIMILARITY
} measure;

// One argument. Both have the same pieces in the same order, though in other batches.
typedef struct side {
    eddy_walk *walk;
    size_t next_piece;
    const uint8_t *floats; // Of the batch, or of the whole of a constant.
    void *flat;            // Room for a batch,
    float *widened;        // and for one of f16 as f32.
    uint8_t *constant;     // Room for a whole vector; made on first use.
    bool is_constant;
    bool constant_has_null;
    double constant_squares;
} side;

typedef struct measurer {
    side sides[2];
    const eddy_dot_kernels *kernels;
    eddy_dot *dot;
    eddy_lane lane; // Of the elements.
    size_t float_size;
    uint32_t size;
} measurer;

static eddy_status start_measurer(eddy_call *call, eddy_error *err) {
    eddy_arena *arena = &call->binding->arena;
    measurer *self = eddy_arena_zeroed(arena, 1, sizeof *self);
    if (self == NULL)
        return eddy_fail_memory(err);
    const eddy_dtype *dtype = call->node->children[0]->dtype->storage;
    self->lane = dtype->element->lane;
    self->size = dtype->list_size;
    self->float_size = eddy_lane_size(call->node->dtype->lane);
    self->kernels = eddy_dot_kernels_for(call->isa);
    self->dot = self->lane == EDDY_LANE_F64 ? self->kernels->dot_f64 : self->kernels->dot_f32;
    for (side *one = self->sides; one < self->sides + call->node->child_count; one++) {
        one->flat = eddy_arena_allocate(arena, eddy_block_size(self->lane));
        one->widened = eddy_arena_allocate(arena, eddy_block_size(EDDY_LANE_F32));
        if (one->flat == NULL || one->widened == NULL)
            return eddy_fail_memory(err);
        EDDY_TRY(eddy_walk_new(&one->walk, call->binding, eddy_whole_source, NULL, err));
    }
    *call->state = self;
    return EDDY_OK;
}

// Gives the floats of the side's next piece, and notes if one of them is null.
static eddy_status next_piece(const void **out, bool *has_null, const measurer *self, side *one,
                              eddy_error *err) {
    eddy_walk *walk = one->walk;
    if (one->next_piece == walk->piece_count) {
        EDDY_TRY(eddy_walk_next(walk, err));
        if (walk->piece_count == 0)
            return eddy_fail_corrupt(err, "a fixed-size list has too few elements");
        eddy_vector_flatten(&walk->values, self->lane, one->flat, walk->sources.reader->isa);
        one->next_piece = 0;
        one->floats = walk->values.data;
        if (self->lane == EDDY_LANE_F16) {
            self->kernels->widen_halves(one->widened, walk->values.data, walk->values.count);
            one->floats = (const uint8_t *)one->widened;
        }
    }
    const eddy_piece *piece = &walk->pieces[one->next_piece++];
    if (walk->values.valid != NULL)
        *has_null |= eddy_piece_find(piece, walk->values.valid, false) < piece->count;
    *out = one->floats + piece->first * self->float_size;
    return EDDY_OK;
}

// A constant is read, and its norm found, once for the block.
static eddy_status start_side(const measurer *self, side *one, const eddy_call *call,
                              const eddy_vector *vectors, eddy_error *err) {
    one->is_constant = vectors->form == EDDY_FORM_CONSTANT;
    one->next_piece = 0;
    if (!one->is_constant) {
        eddy_walk_start(one->walk, vectors, call->count, call->live);
        return EDDY_OK;
    }
    if (one->constant == NULL) {
        uint64_t size = eddy_size_of_items(self->size, self->float_size);
        EDDY_TRY(eddy_binding_hold(call->binding, size, "a constant vector", err));
        one->constant = eddy_arena_zeroed(&call->binding->arena, 1, size);
    }
    if (one->constant == NULL)
        return eddy_fail_memory(err);
    one->constant_has_null = false;
    one->constant_squares = 0;
    eddy_walk_start(one->walk, vectors, 1, NULL);
    for (size_t done = 0; done < self->size; done += EDDY_BLOCK) {
        size_t count = EDDY_MIN(self->size - done, EDDY_BLOCK);
        const void *floats = NULL;
        EDDY_TRY(next_piece(&floats, &one->constant_has_null, self, one, err));
        memcpy(one->constant + done * self->float_size, floats, count * self->float_size);
        one->constant_squares += self->dot(floats, floats, count);
    }
    return EDDY_OK;
}

static eddy_status measure_row(double *out, bool *has_null, measurer *self, measure kind,
                               eddy_error *err) {
    double product = 0;
    double squares[2] = {0};
    for (size_t done = 0; done < self->size; done += EDDY_BLOCK) {
        size_t count = EDDY_MIN(self->size - done, EDDY_BLOCK);
        const void *floats[2] = {0};
        for (size_t i = 0; i < (kind == L2_NORM ? 1 : 2); i++) {
            side *one = &self->sides[i];
            if (one->is_constant) {
                floats[i] = one->constant + done * self->float_size;
                squares[i] = one->constant_squares;
                *has_null |= one->constant_has_null;
                continue;
            }
            EDDY_TRY(next_piece(&floats[i], has_null, self, one, err));
            if (kind != INNER_PRODUCT)
                squares[i] += self->dot(floats[i], floats[i], count);
        }
        if (kind != L2_NORM)
            product += self->dot(floats[0], floats[1], count);
    }
    if (kind == COSINE_SIMILARITY) {
        product /= sqrt(squares[0]) * sqrt(squares[1]);
        // Rounding can take it a little outside.
        product = fabs(product) > 1 ? copysign(1, product) : product;
    }
    *out = kind == L2_NORM ? sqrt(squares[0]) : product;
    // CPUs differ in the sign and payload that they give a NaN.
    *out = isnan(*out) ? NAN : *out;
    return EDDY_OK;
}

static eddy_status measure_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    if (*call->state == NULL)
        EDDY_TRY(start_measurer(call, err));
    measurer *self = *call->state;
    for (size_t i = 0; i < call->node->child_count; i++)
        EDDY_TRY(start_side(self, &self->sides[i], call, &call->arguments[i], err));
    measure kind = (measure)eddy_function_options(call->node);
    uint64_t *valid = memset(call->valid_storage, 0, sizeof(eddy_block_bits));
    for (size_t row = 0; row < call->count; row++) {
        double value = 0;
        bool has_null = false;
        if (eddy_bit_or_all(call->live, row))
            EDDY_TRY(measure_row(&value, &has_null, self, kind, err));
        valid[row / 64] |= (uint64_t)!has_null << (row % 64);
        if (self->lane == EDDY_LANE_F64)
            ((double *)call->storage)[row] = value;
        else
            ((float *)call->storage)[row] = (float)value;
    }
    *out = eddy_vector_flat(call->node->dtype->lane, call->storage, call->count);
    out->valid = valid;
    return EDDY_OK;
}

#define MEASURE(name, nulls)                                                                       \
    {                                                                                              \
        .struct_size = sizeof(eddy_function), .id = (name), .null_class = (nulls),                 \
        .run = measure_run                                                                         \
    }

// By measure, and then by whether an element may be null.
static const eddy_function MEASURES[][2] = {
    {MEASURE("eddy.l2_norm", EDDY_CLASS_STRICT), MEASURE("eddy.l2_norm", EDDY_CLASS_ADDS_NULLS)},
    {MEASURE("eddy.inner_product", EDDY_CLASS_STRICT),
     MEASURE("eddy.inner_product", EDDY_CLASS_ADDS_NULLS)},
    {MEASURE("eddy.cosine_similarity", EDDY_CLASS_STRICT),
     MEASURE("eddy.cosine_similarity", EDDY_CLASS_ADDS_NULLS)},
};

static eddy_status measure_node(eddy_array **out, measure kind, const eddy_array *left,
                                const eddy_array *right, eddy_error *err) {
    *out = NULL;
    eddy_array *arguments[] = {(eddy_array *)left, (eddy_array *)right};
    const eddy_dtype *first = left->dtype->storage;
    bool has_nulls = false;
    for (size_t i = 0; i < EDDY_COUNT_OF(arguments); i++) {
        const eddy_dtype *dtype = arguments[i]->dtype->storage;
        if (dtype->kind != EDDY_KIND_FIXED_SIZE_LIST || !eddy_dtype_is_float(dtype->element))
            return eddy_fail(err, EDDY_ETYPE, "a vector is a fixed-size list of floats, not %s",
                             eddy_dtype_describe(dtype).text);
        if (dtype->list_size != first->list_size || dtype->element->lane != first->element->lane)
            return eddy_fail(err, EDDY_ETYPE, "the vectors differ in type: %s and %s",
                             eddy_dtype_describe(first).text, eddy_dtype_describe(dtype).text);
        has_nulls |= dtype->element->is_nullable;
    }
    bool is_double = first->element->lane == EDDY_LANE_F64;
    eddy_function_parts parts = {
        .function = &MEASURES[kind][has_nulls],
        .dtype = eddy_dtype_primitive(is_double ? EDDY_F64 : EDDY_F32, false),
        .arguments = arguments,
        .argument_count = kind == L2_NORM ? 1 : 2,
        .options = kind,
    };
    return eddy_function_node(out, &parts, err);
}

eddy_status eddy_array_l2_norm(eddy_array **out, const eddy_array *vectors, eddy_error *err) {
    return measure_node(out, L2_NORM, vectors, vectors, err);
}

eddy_status eddy_array_inner_product(eddy_array **out, const eddy_array *left,
                                     const eddy_array *right, eddy_error *err) {
    return measure_node(out, INNER_PRODUCT, left, right, err);
}

eddy_status eddy_array_cosine_similarity(eddy_array **out, const eddy_array *left,
                                         const eddy_array *right, eddy_error *err) {
    return measure_node(out, COSINE_SIMILARITY, left, right, err);
}
