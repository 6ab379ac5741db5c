#include "text/header.h"

#include "text/read/csv.h"
#include "text/read/words.h"
#include "types/dtype.h"

enum {
    MOST_WAITING_ROWS = 1024,
    MOST_WAITING_BYTES = 4 << 20,
    MOST_TRIED_NAMES = 16,
    MOST_SPLIT_BYTES = 1 << 30 // Nor can a longer row be read.
};

typedef enum verdict {
    NO_VALUE,
    PLAINLY_TEXT,
    DOUBTFUL
} verdict;

static eddy_status split(eddy_csv_rows *out, eddy_bytes text, size_t most_rows, eddy_arena *arena,
                         eddy_error *err) {
    const eddy_delimited_kernels *kernels = eddy_delimited_kernels_for(arena->context->isa);
    const eddy_csv_marks marks = {',', '"', EDDY_NO_MARK};
    text.size = kernels->measure_rows(text, marks, most_rows);
    return eddy_csv_split(out, text, kernels->count_lines(text), marks, arena, err);
}

eddy_status eddy_text_header_start(eddy_text_header *header, const eddy_dtype *dtype,
                                   const eddy_text_style *style, bool has_names, eddy_arena *arena,
                                   eddy_error *err) {
    *header =
        (eddy_text_header){.dtype = dtype, .style = style, .text = {.context = arena->context}};
    if (style->is_for_spreadsheet)
        EDDY_TRY(eddy_output_word(&header->text, EDDY_BYTE_ORDER_MARK, err));
    if (style->is_json || !has_names)
        return EDDY_OK;
    EDDY_TRY(eddy_output_names(&header->text, dtype, style, SIZE_MAX, err));
    header->names_size = header->text.size;
    // No number or date holds another of the delimiters that are detected, and one column has none.
    if (style->delimiter != ',' || style->is_for_spreadsheet || dtype->field_count < 2)
        return EDDY_OK;
    header->open_columns = eddy_arena_zeroed(arena, dtype->field_count, sizeof(size_t));
    if (header->open_columns == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < dtype->field_count; i++) {
        if (eddy_dtype_is_string(dtype->fields[i].dtype->storage))
            header->open_columns[header->open_count++] = i;
    }
    return EDDY_OK;
}

// One value that is plainly text makes the whole column so.
static verdict judge_first_value(const eddy_csv_rows *rows, size_t column, eddy_bytes null_value) {
    for (size_t row = 0; row < rows->count; row++) {
        eddy_cell cell = eddy_csv_peek(rows, rows->rows[row], column);
        eddy_bytes text = eddy_cell_bytes(rows->text, cell);
        if (eddy_without_spaces(text).size == 0 ||
            (!cell.is_quoted && eddy_bytes_equal(text, null_value)))
            continue;
        bool has_comma = memchr(text.data, ',', text.size) != NULL;
        return has_comma && eddy_readings_of(text) != 0 ? DOUBTFUL : PLAINLY_TEXT;
    }
    return NO_VALUE;
}

// Quotes one name, unless the reader would not take that for the sign.
static eddy_status try_sign(bool *is_signed, eddy_text_header *header, size_t column,
                            eddy_arena *scratch, eddy_error *err) {
    eddy_output text = {.context = header->text.context};
    eddy_bytes waiting = {header->text.room.data + header->names_size,
                          header->text.size - header->names_size};
    eddy_csv_rows names;
    eddy_status status = eddy_output_names(&text, header->dtype, header->style, column, err);
    if (status == EDDY_OK)
        status = split(&names, eddy_output_bytes(&text), 1, scratch, err);
    *is_signed = status == EDDY_OK && eddy_csv_has_text_sign(&names);
    if (*is_signed)
        status = eddy_output_put(&text, waiting, err);
    if (*is_signed && status == EDDY_OK) {
        eddy_output unsigned_text = header->text;
        header->text = text;
        text = unsigned_text;
    }
    eddy_buffer_release(&text.room);
    return status;
}

// The sign holds for the whole file, but people will understand it best on the column in doubt.
static eddy_status add_sign(eddy_text_header *header, size_t column, eddy_arena *scratch,
                            eddy_error *err) {
    header->open_count = 0;
    size_t count = header->dtype->field_count;
    bool is_signed = false;
    for (size_t i = 0; i < EDDY_MIN(count, MOST_TRIED_NAMES) && !is_signed; i++)
        EDDY_TRY(try_sign(&is_signed, header, (column + i) % count, scratch, err));
    return EDDY_OK;
}

static eddy_status judge_lines(eddy_text_header *header, eddy_bytes lines, eddy_arena *scratch,
                               eddy_error *err) {
    eddy_csv_rows rows;
    EDDY_TRY(split(&rows, lines, MOST_WAITING_ROWS - header->row_count, scratch, err));
    header->row_count += rows.count;
    size_t kept = 0;
    for (size_t i = 0; i < header->open_count; i++) {
        size_t column = header->open_columns[i];
        verdict first = judge_first_value(&rows, column, header->style->null_value);
        if (first == DOUBTFUL)
            return add_sign(header, column, scratch, err);
        if (first == NO_VALUE)
            header->open_columns[kept++] = column;
    }
    header->open_count = kept;
    bool has_waited_enough =
        header->row_count == MOST_WAITING_ROWS || header->text.size > MOST_WAITING_BYTES;
    if (kept > 0 && has_waited_enough)
        return add_sign(header, header->open_columns[0], scratch, err);
    return EDDY_OK;
}

eddy_status eddy_text_header_add(eddy_text_header *header, eddy_bytes lines, eddy_error *err) {
    EDDY_TRY(eddy_output_put(&header->text, lines, err));
    if (lines.size > MOST_SPLIT_BYTES) {
        header->open_count = 0;
        return EDDY_OK;
    }
    eddy_arena scratch = {.context = header->text.context};
    eddy_status status = judge_lines(header, lines, &scratch, err);
    eddy_arena_reset(&scratch);
    return status;
}
