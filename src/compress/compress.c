// The compressor of one column. A nested column is a tree of such, one for each child.
#include "compress/compress.h"

#include "array/edition.h"
#include "compress/chooser.h"
#include "compress/costs.h"
#include "encodings/finish.h"
#include "encodings/nested/nested.h"
#include "encodings/plain.h"
#include "engine/run.h"

extern const eddy_encoding eddy_encoding_ext;
extern const eddy_encoding eddy_encoding_variant;

typedef struct column {
    eddy_history history;
    struct column *children; // Made on first use.
    size_t child_count;
} column;

struct eddy_compressor {
    eddy_context *context;
    const eddy_dtype *dtype;
    eddy_compress_settings settings;
    column root;
};

// What lasts for one chunk. Cursors and encoders share the binding's arena.
typedef struct pass {
    eddy_reader reader;
    eddy_binding binding;
    eddy_chooser chooser;
} pass;

static void start_pass(pass *out, eddy_context *context, eddy_compress_settings settings) {
    out->reader = eddy_reader_start(context);
    out->binding = (eddy_binding){.reader = &out->reader, .arena = {.context = context}};
    out->chooser =
        eddy_chooser_start(&out->binding.arena, settings.oldest_reader, settings.is_compact);
}

static void end_pass(pass *self) {
    eddy_arena_reset(&self->binding.arena);
    eddy_reader_finish(&self->reader);
}

static eddy_status check_rows(uint64_t count, eddy_error *err) {
    if (count < EDDY_MAX_CHUNK_ROWS)
        return EDDY_OK;
    return eddy_fail(err, EDDY_ELIMIT, "cannot compress 2^31 values or more as one chunk");
}

static eddy_status read_values(eddy_vector *out, pass *self, const eddy_array *array,
                               eddy_error *err) {
    EDDY_TRY(check_rows(array->length, err));
    return eddy_array_read_all(out, array, NULL, array->dtype->lane, &self->binding, err);
}

static eddy_status compress_plain(eddy_array **out, pass *self, column *state,
                                  const eddy_array *plain, eddy_error *err);

// A list stores its offsets. A map must be a list view, which stores starts and sizes.
static eddy_status compress_offsets(eddy_array_parts *parts, eddy_array **children, pass *self,
                                    const eddy_array *plain, eddy_error *err) {
    eddy_encoder *encoder = &self->chooser.encoder;
    eddy_vector offsets;
    EDDY_TRY(eddy_array_read_all(&offsets, plain->children[1], NULL, EDDY_LANE_U32, &self->binding,
                                 err));
    if (plain->encoding != &eddy_encoding_map)
        return eddy_encode_integers(&children[1], encoder, &offsets, false, EDDY_ROLE_OFFSETS, err);

    const uint32_t *bounds = offsets.data;
    uint32_t *sizes = eddy_encode_scratch(encoder, plain->length, sizeof *sizes);
    if (sizes == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < plain->length; i++)
        sizes[i] = bounds[i + 1] - bounds[i];
    // The type of the starts holds the last end too, since readers add the sizes in it.
    EDDY_TRY(eddy_encode_narrow(&offsets, encoder, &offsets, err));
    offsets.count = plain->length;
    EDDY_TRY(eddy_encode_child(&children[1], encoder, &offsets,
                               eddy_dtype_primitive((eddy_ptype)offsets.lane, false),
                               EDDY_ROLE_OFFSETS, err));
    eddy_vector lengths = eddy_vector_flat(EDDY_LANE_U32, sizes, plain->length);
    parts->child_count = 3;
    return eddy_encode_integers(&children[2], encoder, &lengths, false, EDDY_ROLE_LENGTHS, err);
}

static eddy_status compress_children(eddy_array_parts *parts, pass *self, column *state,
                                     const eddy_array *plain, eddy_error *err) {
    eddy_context *context = self->reader.context;
    bool has_offsets =
        plain->encoding == &eddy_encoding_list || plain->encoding == &eddy_encoding_map;
    size_t count = has_offsets ? 1 : plain->child_count;
    if (state->children == NULL && count > 0) {
        state->children = eddy_allocate_zeroed(context, count * sizeof(column));
        if (state->children == NULL)
            return eddy_fail_memory(err);
        state->child_count = count;
    }
    eddy_array **children =
        (eddy_array **)eddy_arena_zeroed(&self->binding.arena, count + 2, sizeof(eddy_array *));
    if (children == NULL)
        return eddy_fail_memory(err);
    parts->children = children;
    for (size_t i = 0; i < count; i++) {
        // A pass of its own frees each child's scratch memory before the next.
        pass inner = *self;
        inner.binding.arena = (eddy_arena){.context = context};
        inner.chooser.encoder.arena = &inner.binding.arena;
        eddy_status status =
            compress_plain(&children[i], &inner, &state->children[i], plain->children[i], err);
        if (status == EDDY_OK)
            status = eddy_array_tie(&self->binding.arena, eddy_array_retain(children[i]), err);
        eddy_arena_reset(&inner.binding.arena);
        EDDY_TRY(status);
    }
    return has_offsets ? compress_offsets(parts, children, self, plain, err) : EDDY_OK;
}

// Puts `*array`, of the storage dtype, under a node for each extension of `dtype`.
static eddy_status extend(eddy_array **array, eddy_encoder *encoder, const eddy_dtype *dtype,
                          eddy_error *err) {
    if (dtype->kind != EDDY_KIND_EXTENSION)
        return EDDY_OK;
    EDDY_TRY(
        extend(array, encoder, eddy_dtype_with_nullable(dtype->element, dtype->is_nullable), err));
    return eddy_encode_parent(array, encoder, &eddy_encoding_ext, dtype, *array, err);
}

// `plain` is as eddy_plain_from_builder() makes it, with nothing left under its nulls.
static eddy_status compress_plain(eddy_array **out, pass *self, column *state,
                                  const eddy_array *plain, eddy_error *err) {
    eddy_encoder *encoder = &self->chooser.encoder;
    const eddy_dtype *dtype = plain->dtype;
    if (dtype->lane != EDDY_LANE_SPAN) {
        eddy_compress_job job = {.dtype = dtype, .history = &state->history};
        EDDY_TRY(read_values(&job.values, self, plain, err));
        return eddy_choose(out, &self->chooser, &job, err);
    }
    // No release stores unions yet, but they can be compressed in memory.
    if (dtype->storage->kind != EDDY_KIND_UNION &&
        !eddy_release_reads(encoder->oldest_reader, plain->encoding->id))
        return eddy_fail(err, EDDY_EINVAL, "Vortex 0.%u cannot read %s", encoder->oldest_reader,
                         eddy_dtype_describe(dtype).text);
    eddy_array_parts parts = eddy_array_parts_of(plain);
    parts.dtype = eddy_dtype_with_nullable(dtype->storage, dtype->is_nullable);
    EDDY_TRY(compress_children(&parts, self, state, plain, err));
    if (plain->validity != NULL) {
        eddy_vector valid;
        eddy_array *validity = NULL;
        EDDY_TRY(read_values(&valid, self, plain->validity, err));
        EDDY_TRY(eddy_encode_child(&validity, encoder, &valid, eddy_dtype_bool(false),
                                   EDDY_ROLE_VALUES, err));
        parts.validity = validity;
    }
    EDDY_TRY(eddy_encode_finish(out, encoder, parts, err));
    if (parts.dtype->kind == EDDY_KIND_VARIANT)
        EDDY_TRY(eddy_encode_parent(out, encoder, &eddy_encoding_variant, parts.dtype, *out, err));
    return extend(out, encoder, dtype, err);
}

// The caller owns `*out`.
static eddy_status compress_values(eddy_array **out, pass *self, eddy_compressor *compressor,
                                   const eddy_vector *values, eddy_error *err) {
    EDDY_TRY(check_rows(values->count, err));
    eddy_compress_job job = {*values, compressor->dtype, compressor->settings.role,
                             &compressor->root.history};
    if (!job.dtype->is_nullable)
        job.values.valid = NULL;
    eddy_array *result = NULL;
    if (values->lane == EDDY_LANE_SPAN) {
        eddy_builder spans = {
            .context = compressor->context,
            .lane = EDDY_LANE_SPAN,
            .count = values->count,
            .values = {(uint8_t *)values->data, values->count * sizeof(eddy_span), NULL},
            .valid = {(uint8_t *)values->valid, eddy_divide_up(values->count, 8), NULL},
            .has_nulls = values->valid != NULL,
            .heap = (eddy_heap_entry *)values->heap,
            .heap_count = values->heap_count,
        };
        eddy_array *plain = NULL;
        EDDY_TRY(eddy_plain_from_builder(&plain, &spans, job.dtype, EDDY_STRINGS_VIEW,
                                         &self->binding, err));
        EDDY_TRY(eddy_array_tie(&self->binding.arena, plain, err));
        EDDY_TRY(compress_plain(&result, self, &compressor->root, plain, err));
    } else {
        EDDY_TRY(eddy_choose(&result, &self->chooser, &job, err));
    }
    *out = eddy_array_retain(result);
    return EDDY_OK;
}

eddy_status eddy_compress_values(eddy_array **out, eddy_compressor *compressor,
                                 const eddy_vector *values, eddy_error *err) {
    *out = NULL;
    pass work;
    start_pass(&work, compressor->context, compressor->settings);
    eddy_status status = compress_values(out, &work, compressor, values, err);
    end_pass(&work);
    return status;
}

eddy_status eddy_compress_chunk(eddy_array **out, eddy_compressor *compressor,
                                const eddy_array *chunk, eddy_error *err) {
    *out = NULL;
    pass work;
    start_pass(&work, compressor->context, compressor->settings);
    eddy_vector values;
    eddy_status status = read_values(&values, &work, chunk, err);
    if (status == EDDY_OK)
        status = compress_values(out, &work, compressor, &values, err);
    end_pass(&work);
    return status;
}

eddy_status eddy_compress_estimate(uint64_t *out, eddy_context *context, const eddy_vector *values,
                                   const eddy_dtype *dtype, eddy_compress_settings settings,
                                   eddy_error *err) {
    *out = EDDY_LEAF_COST;
    EDDY_TRY(check_rows(values->count, err));
    if (values->count == 0 ||
        (values->valid != NULL && !eddy_bits_any(values->valid, values->count)))
        return EDDY_OK;
    pass work;
    start_pass(&work, context, settings);
    eddy_history none = {0};
    eddy_compress_job job = {*values, dtype, settings.role, &none};
    eddy_status status = eddy_estimate(out, &work.chooser, &job, err);
    end_pass(&work);
    return status;
}

eddy_status eddy_compressor_new(eddy_compressor **out, eddy_context *context,
                                const eddy_dtype *dtype, eddy_compress_settings settings,
                                eddy_error *err) {
    *out = eddy_allocate(context, sizeof **out);
    if (*out == NULL)
        return eddy_fail_memory(err);
    **out = (eddy_compressor){.context = eddy_context_retain(context),
                              .dtype = eddy_dtype_retain(dtype),
                              .settings = settings};
    return EDDY_OK;
}

static void release_column(column *state, eddy_context *context) {
    eddy_string_history_free(state->history.strings);
    for (size_t i = 0; i < state->child_count; i++)
        release_column(&state->children[i], context);
    eddy_free(context, state->children, state->child_count * sizeof(column));
}

void eddy_compressor_free(eddy_compressor *compressor) {
    if (compressor == NULL)
        return;
    eddy_context *context = compressor->context;
    release_column(&compressor->root, context);
    eddy_dtype_release(compressor->dtype);
    eddy_free(context, compressor, sizeof *compressor);
    eddy_context_release(context);
}
