// The report on one column.
#include "encodings/finish.h"
#include "encodings/plain.h"
#include "file/inspect/storage.h"
#include "file/scan/fetch.h"

// Batches grow to about this, since each opens the children of nested values anew.
enum {
    BATCH_BYTES = 8 << 20,
    MAX_BATCH_ROWS = 256 << 10,
    // A column is measured until it comes to this many times the expansion limit.
    MOST_LIMITS = 4
};

typedef struct report {
    eddy_column_report shown;
    eddy_arena arena;
    eddy_statistics statistics;
    eddy_error problem;
} report;

uint64_t eddy_file_size(const eddy_file *file) {
    uint64_t size = 0;
    for (size_t i = 0; i < file->container_count; i++)
        size += file->containers[i]->source->size;
    return size;
}

// Without the array's own validity.
static uint64_t size_of_plain(const eddy_array *array) {
    const eddy_encoding *encoding = array->encoding;
    bool has_offsets = encoding == &eddy_encoding_varbin || encoding == &eddy_encoding_list ||
                       encoding == &eddy_encoding_map;
    uint64_t size = has_offsets ? array->length * sizeof(int32_t) : 0;
    for (size_t i = 0; i < array->buffer_count; i++)
        size += array->buffers[i].size;
    for (size_t i = 0; i + has_offsets < array->child_count; i++) {
        const eddy_array *child = array->children[i];
        size +=
            size_of_plain(child) + (child->validity != NULL ? eddy_divide_up(child->length, 8) : 0);
    }
    return size;
}

typedef struct measure {
    uint64_t size;
    uint64_t null_count;
    bool is_given_up; // The file claims too much to be read for a report.
} measure;

static eddy_status measure_batch(measure *out, eddy_cursor *cursor, const eddy_dtype *dtype,
                                 uint64_t start, uint64_t count, eddy_error *err) {
    eddy_binding binding = eddy_binding_below(cursor);
    eddy_builder *builder = NULL;
    eddy_array *plain = NULL;
    eddy_status status = eddy_builder_new(&builder, &binding, dtype->lane, count, err);
    if (status == EDDY_OK)
        status = eddy_builder_append_range(builder, cursor, start, count, err);
    if (status == EDDY_OK)
        status = eddy_plain_from_builder(&plain, builder, dtype, EDDY_STRINGS_PLAIN, &binding, err);
    if (status == EDDY_OK) {
        out->size = size_of_plain(plain);
        status = eddy_array_null_count(&out->null_count, plain, err);
    }
    eddy_array_release(plain);
    eddy_arena_reset(&binding.arena);
    return status;
}

static eddy_status measure_rows(measure *total, const eddy_array *column, eddy_binding *binding,
                                eddy_error *err) {
    eddy_allowance *allowance = &binding->reader->allowance;
    total->is_given_up = column->length > allowance->limit;
    if (total->is_given_up)
        return EDDY_OK;
    eddy_cursor *cursor = NULL;
    EDDY_TRY(eddy_cursor_open(&cursor, column, binding, err));
    uint64_t batch_rows = EDDY_BLOCK;
    for (uint64_t start = 0; start < column->length && !total->is_given_up;) {
        uint64_t count = EDDY_MIN(batch_rows, column->length - start);
        measure batch = {0};
        allowance->spent = 0;
        EDDY_TRY(measure_batch(&batch, cursor, column->dtype, start, count, err));
        total->size += batch.size;
        total->null_count += batch.null_count;
        total->is_given_up = total->size / MOST_LIMITS > allowance->limit;
        start += count;
        if (batch.size < BATCH_BYTES / 2 && column->dtype->lane == EDDY_LANE_SPAN)
            batch_rows = EDDY_MIN(2 * batch_rows, MAX_BATCH_ROWS);
    }
    return EDDY_OK;
}

static eddy_status measure_column(measure *out, const eddy_file *file, const eddy_array *column,
                                  const eddy_statistics *statistics, eddy_error *err) {
    eddy_lane lane = column->dtype->lane;
    if (lane < EDDY_LANE_VIEW && statistics->has_null_count) {
        out->null_count = statistics->null_count;
        if (lane == EDDY_LANE_BIT)
            out->size = column->dtype->storage->kind == EDDY_KIND_NULL
                            ? 0
                            : eddy_divide_up(column->length, 8);
        else if (__builtin_mul_overflow(column->length, eddy_lane_size(lane), &out->size))
            return eddy_fail(err, EDDY_ELIMIT, "its plain size passes 2^64 bytes");
        return EDDY_OK;
    }
    eddy_fetcher fetcher;
    eddy_fetcher_init(&fetcher, file->context, eddy_file_allowance(file), NULL);
    eddy_binding binding = {.reader = &fetcher.reader, .arena = {.context = column->context}};
    eddy_status status = measure_rows(out, column, &binding, err);
    eddy_arena_reset(&binding.arena);
    eddy_fetcher_release(&fetcher);
    return status;
}

static eddy_status add_plain_size(report *self, const eddy_file *file, size_t index,
                                  eddy_error *err) {
    const eddy_array *column = NULL;
    EDDY_TRY(eddy_file_column(&column, file, index, err));
    measure found = {0};
    EDDY_TRY(measure_column(&found, file, column, &self->statistics, err));
    if (found.is_given_up)
        return EDDY_OK;
    bool has_validity = found.null_count > 0 && column->dtype->storage->kind != EDDY_KIND_NULL;
    self->shown.plain_size = found.size + (has_validity ? eddy_divide_up(column->length, 8) : 0);
    self->shown.has_plain_size = true;
    self->statistics.null_count = found.null_count;
    self->statistics.has_null_count = true;
    return EDDY_OK;
}

static eddy_status tolerate(report *self, eddy_status status, const eddy_error *failure) {
    if (status == EDDY_OK || eddy_status_is_external(status))
        return status;
    if (self->problem.status == EDDY_OK)
        self->problem = *failure;
    return EDDY_OK;
}

static eddy_status fill_report(report *self, const eddy_file *file, size_t column,
                               eddy_error *failure) {
    const eddy_storage_node *top = NULL;
    EDDY_TRY(eddy_storage_describe(&top, &self->problem, file, column, &self->arena, failure));
    self->shown.size = top->size;
    self->shown.storage = top->first_child;
    self->shown.statistics = &self->statistics;
    EDDY_TRY(tolerate(self, eddy_file_statistics(&self->statistics, file, &column, 1, failure),
                      failure));
    EDDY_TRY(tolerate(self, add_plain_size(self, file, column, failure), failure));
    self->shown.problem = self->problem.status != EDDY_OK ? self->problem.message : NULL;
    return EDDY_OK;
}

eddy_status eddy_file_inspect(eddy_column_report **out, const eddy_file *file, size_t column,
                              eddy_error *err) {
    *out = NULL;
    if (column >= file->dtype->field_count)
        return eddy_fail(err, EDDY_EINDEX, "there is no column %zu among %zu", column,
                         file->dtype->field_count);
    report *self = eddy_allocate_zeroed(file->context, sizeof *self);
    if (self == NULL)
        return eddy_fail_memory(err);
    self->arena.context = eddy_context_retain(file->context);
    eddy_error failure;
    eddy_status status = fill_report(self, file, column, &failure);
    status = eddy_file_vouch(file, 0, UINT64_MAX, status, &failure);
    if (status == EDDY_OK) {
        *out = &self->shown;
        return EDDY_OK;
    }
    if (err != NULL)
        *err = failure;
    eddy_column_report_release(&self->shown);
    return status;
}

void eddy_column_report_release(eddy_column_report *shown) {
    if (shown == NULL)
        return;
    report *self = (report *)shown;
    eddy_context *context = self->arena.context;
    eddy_statistics_release(&self->statistics);
    eddy_arena_reset(&self->arena);
    eddy_free(context, self, sizeof *self);
    eddy_context_release(context);
}
