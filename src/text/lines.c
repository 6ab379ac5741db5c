#include "text/lines.h"

#include "types/calendar.h"
#include "types/number_text.h"

enum {
    STRETCH_CELLS = 4096,    // About what stays in the fastest caches.
    STRETCH_BYTES = 1 << 20, // A column that passes its share of this ends the stretch early.
    COPY_STEP = 32
};

// One column's part of a stretch.
typedef struct column_cells {
    eddy_text_column *column;
    eddy_bytes prefix; // The delimiter or the key, which goes before each cell.
    uint64_t first_row;
    size_t count;
    size_t *bounds;
} column_cells;

eddy_status eddy_line_maker_start(eddy_line_maker *maker, eddy_context *context,
                                  const eddy_dtype *dtype, const eddy_text_style *style,
                                  eddy_error *err) {
    *maker = (eddy_line_maker){.style = style, .lines = {.context = context}};
    EDDY_TRY(eddy_text_table_start(&maker->table, context, dtype, err));
    size_t columns = EDDY_MAX(dtype->field_count, 1);
    maker->most_rows = EDDY_BLOCK;
    while (maker->most_rows > 1 && maker->most_rows * columns > STRETCH_CELLS)
        maker->most_rows /= 2;
    maker->next_rows = maker->most_rows;
    maker->bounds =
        eddy_arena_zeroed(&maker->table.arena, columns * (maker->most_rows + 1), sizeof(size_t));
    return maker->bounds != NULL ? EDDY_OK : eddy_fail_memory(err);
}

void eddy_line_maker_finish(eddy_line_maker *maker) {
    eddy_buffer_release(&maker->lines.room);
    eddy_text_table_finish(&maker->table);
}

// Both sides have slack, so it moves whole steps.
static inline char *copy_with_slack(char *to, const uint8_t *from, size_t size) {
    size_t done = 0;
    do {
        memcpy(to + done, from + done, COPY_STEP);
        done += COPY_STEP;
    } while (done < size);
    return to + size;
}

static inline char *put_bytes(char *to, eddy_bytes bytes) {
    if (bytes.size == 1)
        *to = (char)bytes.data[0];
    else
        eddy_copy(to, bytes.data, bytes.size);
    return to + bytes.size;
}

// The types that have a loop of their own.
typedef enum cell_kind {
    OTHER,
    INTEGER, // Also a decimal, in a lane that an int64_t holds.
    WIDE_DECIMAL,
    DAY
} cell_kind;

static cell_kind kind_of(const eddy_dtype *dtype, eddy_lane lane) {
    bool is_narrow = lane <= EDDY_LANE_I64 && lane != EDDY_LANE_U64;
    if (dtype->temporal == EDDY_TEMPORAL_DATE && dtype->unit == EDDY_DAYS && is_narrow)
        return DAY;
    if (dtype->kind != EDDY_KIND_PRIMITIVE && dtype->kind != EDDY_KIND_DECIMAL)
        return OTHER;
    if (lane == EDDY_LANE_I128)
        return WIDE_DECIMAL;
    return is_narrow ? INTEGER : OTHER;
}

static inline size_t format_short(char *out, cell_kind kind, const eddy_vector *values, size_t slot,
                                  int scale, bool as_json) {
    if (kind == WIDE_DECIMAL) {
        eddy_i128 wide = ((const eddy_i128 *)values->data)[slot];
        return wide == (int64_t)wide ? eddy_format_decimal64(out, (int64_t)wide, scale)
                                     : eddy_format_decimal(out, eddy_i256_of(wide), scale);
    }
    int64_t value = (int64_t)eddy_integer_at(values->data, values->lane, slot);
    if (kind == INTEGER)
        return scale == 0 ? eddy_format_i64(out, value) : eddy_format_decimal64(out, value, scale);
    out[0] = '"';
    size_t length = eddy_format_date(out + as_json, value, EDDY_DAYS);
    out[as_json + length] = '"';
    return as_json ? length + 2 : length;
}

// For values whose text has a known limit, so that room is made only once.
static inline eddy_status put_short_cells(eddy_output *output, const column_cells *cells,
                                          cell_kind kind, const eddy_text_style *style,
                                          eddy_error *err) {
    size_t most = cells->prefix.size + EDDY_DECIMAL_TEXT_SIZE;
    EDDY_TRY(eddy_output_reserve(output, cells->count * most, err));
    // Copies, which the compiler knows that the text cannot overwrite.
    const column_cells own = *cells;
    const eddy_vector block = own.column->block;
    const eddy_vector values = *eddy_vector_values(&block);
    size_t first = own.first_row - own.column->start;
    int scale = own.column->dtype->scale;
    char *base = (char *)output->room.data;
    char *at = eddy_output_end(output);
    for (size_t i = 0; i < own.count; i++) {
        at = put_bytes(at, own.prefix);
        if (eddy_bit_or_all(block.valid, first + i))
            at += format_short(at, kind, &values, eddy_vector_slot(&block, first + i), scale,
                               style->is_json);
        else
            at = put_bytes(at, style->null_value);
        own.bounds[i + 1] = (size_t)(at - base);
    }
    output->size = (size_t)(at - base);
    return EDDY_OK;
}

static inline eddy_status put_text(eddy_output *output, const eddy_text_column *column,
                                   uint64_t row, const eddy_text_style *style, eddy_error *err) {
    const eddy_vector *values = eddy_vector_values(&column->block);
    size_t slot = eddy_vector_slot(&column->block, row - column->start);
    eddy_bytes text = eddy_view_bytes((const eddy_view *)values->data + slot, values->heap);
    if (style->is_json)
        return eddy_output_json_string(output, text, err);
    size_t start = output->size;
    EDDY_TRY(eddy_output_put(output, text, err));
    return eddy_field_from_text(output, start, style, err);
}

static eddy_status put_other(eddy_output *output, eddy_text_column *column, uint64_t row,
                             const eddy_text_style *style, bool is_plain, eddy_error *err) {
    size_t start = output->size;
    EDDY_TRY(eddy_output_value(output, column, row, style->is_json, err));
    const eddy_dtype *dtype = column->dtype;
    if (!style->is_json && (dtype->lane == EDDY_LANE_VIEW || dtype->lane == EDDY_LANE_SPAN))
        return eddy_field_from_text(output, start, style, err);
    if (is_plain)
        return EDDY_OK;
    bool is_exact = dtype->kind == EDDY_KIND_DECIMAL || eddy_dtype_is_integer(dtype);
    return eddy_field_from_value(output, start, style, is_exact, err);
}

// It lowers the count if the cells take more than `share` bytes.
static eddy_status put_any_cells(eddy_output *output, column_cells *cells, size_t share,
                                 const eddy_text_style *style, bool is_plain, eddy_error *err) {
    eddy_text_column *column = cells->column;
    bool is_text = column->dtype->kind == EDDY_KIND_UTF8;
    for (size_t i = 0; i < cells->count; i++) {
        uint64_t row = cells->first_row + i;
        EDDY_TRY(eddy_output_reserve(output, cells->prefix.size, err));
        put_bytes(eddy_output_end(output), cells->prefix);
        output->size += cells->prefix.size;
        if (!eddy_text_column_is_valid(column, row))
            EDDY_TRY(eddy_output_put(output, style->null_value, err));
        else if (is_text)
            EDDY_TRY(put_text(output, column, row, style, err));
        else
            EDDY_TRY(put_other(output, column, row, style, is_plain, err));
        cells->bounds[i + 1] = output->size;
        if (output->size - cells->bounds[0] > share)
            cells->count = i + 1;
    }
    return EDDY_OK;
}

static eddy_status put_cells(eddy_line_maker *maker, column_cells *cells, bool is_plain,
                             eddy_error *err) {
    eddy_output *output = &maker->table.output;
    eddy_text_column *column = cells->column;
    EDDY_TRY(eddy_text_column_seek(column, cells->first_row, err));
    cells->bounds[0] = output->size;
    switch (is_plain ? kind_of(column->dtype, eddy_vector_values(&column->block)->lane) : OTHER) {
    case INTEGER:
        return put_short_cells(output, cells, INTEGER, maker->style, err);
    case WIDE_DECIMAL:
        return put_short_cells(output, cells, WIDE_DECIMAL, maker->style, err);
    case DAY:
        return put_short_cells(output, cells, DAY, maker->style, err);
    default:
        return put_any_cells(output, cells, STRETCH_BYTES / maker->table.root.child_count,
                             maker->style, is_plain, err);
    }
}

static eddy_status join_cells(eddy_line_maker *maker, size_t rows, eddy_error *err) {
    const eddy_text_style style = *maker->style;
    const eddy_bytes cells = eddy_output_bytes(&maker->table.output);
    EDDY_TRY(eddy_output_reserve(&maker->lines, cells.size + rows * style.line_end.size, err));
    size_t columns = maker->table.root.child_count;
    size_t stride = maker->most_rows + 1;
    char *at = eddy_output_end(&maker->lines);
    for (size_t row = 0; row < rows; row++) {
        char *line = at;
        const size_t *bounds = maker->bounds + row;
        for (size_t i = 0; i < columns; i++)
            at = copy_with_slack(at, cells.data + bounds[i * stride],
                                 bounds[i * stride + 1] - bounds[i * stride]);
        at = put_bytes(at, style.line_end);
        if (style.is_json)
            *line = '{'; // In place of the first key's comma.
    }
    maker->lines.size += (size_t)(at - eddy_output_end(&maker->lines));
    return EDDY_OK;
}

// The rows lie in one block. It may lower `*count`, but not to 0.
static eddy_status add_stretch(eddy_line_maker *maker, uint64_t row, size_t *count,
                               eddy_error *err) {
    const eddy_text_style *style = maker->style;
    bool is_plain = eddy_text_style_is_plain(style);
    eddy_text_column *root = &maker->table.root;
    maker->table.output.size = 0;
    for (size_t i = 0; i < root->child_count; i++) {
        eddy_bytes delimiter = {(const uint8_t *)&style->delimiter, i > 0};
        column_cells cells = {.column = &root->children[i],
                              .prefix = style->is_json ? root->children[i].key : delimiter,
                              .first_row = row,
                              .count = *count,
                              .bounds = maker->bounds + i * (maker->most_rows + 1)};
        EDDY_TRY(put_cells(maker, &cells, is_plain, err));
        if (cells.count < *count)
            *count = maker->next_rows = cells.count;
    }
    return join_cells(maker, *count, err);
}

eddy_status eddy_line_maker_add(eddy_line_maker *maker, uint64_t *row, uint64_t stop, size_t enough,
                                eddy_error *err) {
    while (*row < stop && maker->lines.size < enough) {
        maker->next_rows = EDDY_MIN(2 * maker->next_rows, maker->most_rows);
        size_t count = EDDY_MIN(maker->next_rows, EDDY_BLOCK - *row % EDDY_BLOCK);
        count = EDDY_MIN(count, stop - *row);
        EDDY_TRY(add_stretch(maker, *row, &count, err));
        *row += count;
    }
    return EDDY_OK;
}
