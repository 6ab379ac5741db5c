#include "encodings/finish/joined_entries.h"

#include "encodings/finish/parts.h"
#include "kernels/text.h"
#include "kernels/view_copy.h"

enum {
    ROWS_PER_ENTRY = 3, // With fewer, joining the entries costs more than it saves.
    // These bound what is not counted against an allowance, and the work between two polls.
    MOST_BYTES = 4 << 20,
    MOST_ENTRIES = 256 << 10,
    LONGEST_ENTRY = 4 << 10
};

// For a block: where each row's entry starts, and its size.
typedef struct placed_rows {
    uint32_t starts[EDDY_BLOCK + EDDY_SLACK / sizeof(uint32_t)];
    uint32_t sizes[EDDY_BLOCK];
} placed_rows;

static eddy_status join(eddy_joined_entries *entries, eddy_vector views, eddy_context *context,
                        eddy_error *err) {
    // Only a builder's views can be read past their end.
    eddy_builder builder;
    views.valid = NULL;
    eddy_status status = eddy_builder_init(&builder, context, EDDY_LANE_VIEW, views.count, err);
    if (status == EDDY_OK)
        status = eddy_builder_append(&builder, &views, err);
    eddy_array_parts parts = eddy_plain_parts(eddy_dtype_binary(false), views.count, NULL);
    if (status == EDDY_OK)
        status = eddy_finish_offsets(&entries->plain, &builder, parts, NULL, err);
    eddy_builder_release(&builder);
    return status;
}

eddy_status eddy_joined_entries_use(eddy_joined_entries *entries, const eddy_vector *dictionary,
                                    uint64_t row_count, eddy_context *context, eddy_error *err) {
    if (dictionary->identity == entries->identity)
        return EDDY_OK;
    eddy_array_release(entries->plain);
    entries->plain = NULL;
    entries->identity = dictionary->identity;
    if (dictionary->identity == 0 ||
        dictionary->count > EDDY_MIN(row_count / ROWS_PER_ENTRY, MOST_ENTRIES))
        return EDDY_OK;
    eddy_view_sizes sizes = eddy_view_copy_kernels_for(context->isa)
                                ->measure(dictionary->data, NULL, dictionary->count);
    if (sizes.total > MOST_BYTES || sizes.longest > LONGEST_ENTRY)
        return EDDY_OK;
    entries->longest = sizes.longest;
    if (entries->scratch.data == NULL)
        EDDY_TRY(eddy_buffer_new(&entries->scratch, context, sizeof(placed_rows), err));
    return join(entries, *dictionary, context, err);
}

void eddy_joined_entries_release(eddy_joined_entries *entries) {
    eddy_array_release(entries->plain);
    eddy_buffer_release(&entries->scratch);
}

size_t eddy_joined_entries_place(uint32_t *offsets, const eddy_joined_entries *entries,
                                 const eddy_vector *coded) {
    eddy_isa isa = entries->plain->context->isa;
    const eddy_text_kernels *kernels = eddy_text_kernels_for(isa);
    placed_rows *rows = (placed_rows *)entries->scratch.data;
    size_t count = coded->count;
    eddy_vector_write(rows->starts, EDDY_LANE_U32,
                      &eddy_vector_flat(coded->lane, coded->data, count), isa);
    const uint32_t *bounds = (const uint32_t *)entries->plain->children[0]->buffers[0].data;
    kernels->locate_entries(rows->starts, rows->sizes, bounds, coded->valid, count);
    kernels->bounds_from_sizes(offsets, rows->sizes, count, offsets[0]);
    return offsets[count] - offsets[0];
}

void eddy_joined_entries_copy(uint8_t *bytes, const uint32_t *offsets,
                              const eddy_joined_entries *entries, size_t count) {
    const placed_rows *rows = (const placed_rows *)entries->scratch.data;
    eddy_text_kernels_for(entries->plain->context->isa)
        ->copy_entries(bytes, offsets, entries->plain->buffers[0].data, rows->starts, count,
                       entries->longest);
}
