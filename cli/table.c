#include "table.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "display.h"
#include "streams.h"

enum {
    PAGE_ROWS = 1000,
    PAGE_BYTES = 4 << 20,
    GAP = 3,               // The width of what separates two columns.
    MAX_PADDED_WIDTH = 80, // Off a terminal, a longer cell sticks out rather than widen every row.
    MIN_CUT_WIDTH = 12
};

static const char BOLD[] = "\x1b[1m";
static const char DIM[] = "\x1b[2m";
static const char RESET[] = "\x1b[0m";

typedef struct table_cell {
    size_t start; // In the table's `texts`.
    size_t size;
    size_t width;
    const char *style; // NULL for none.
} table_cell;

typedef struct table_column {
    table_cell name;
    bool is_number;
    bool can_be_cut; // Text, binary and nested values. Half a number or date would mislead.
    size_t widest;   // Of all its cells so far.
    size_t width;    // As it is printed.
} table_column;

struct eddy_cli_table {
    eddy_cell_formatter *formatter;
    eddy_byte_sink *sink;
    void *user;
    locale_t widths;
    size_t terminal_width; // 0 if there is no terminal.
    bool has_color;
    bool has_header;
    bool has_cut;
    uint64_t row_count;

    eddy_cli_text texts; // Of the names, and then of the page's cells.
    size_t names_size;
    eddy_cli_text cells; // The page's table_cells, row by row.
    size_t page_rows;
    eddy_cli_text lines; // What is about to be written.

    size_t shown_count;
    size_t column_count;
    table_column columns[];
};

static size_t least_of(size_t left, size_t right) {
    return left < right ? left : right;
}

static eddy_status fail(eddy_error *err, eddy_status status, int os_error) {
    *err = (eddy_error){.status = status, .os_error = os_error};
    snprintf(err->message, sizeof err->message, "%s",
             status == EDDY_ENOMEM ? "out of memory" : strerror(os_error));
    return status;
}

static table_cell add_cell(eddy_cli_table *table, table_column *column, eddy_bytes text,
                           const char *style) {
    table_cell cell = {.start = table->texts.size, .style = style};
    eddy_cli_append_escaped(&table->texts, text);
    cell.size = table->texts.size - cell.start;
    if (cell.size > 0)
        cell.width = eddy_cli_fit(&(eddy_bytes){table->texts.data + cell.start, cell.size},
                                  SIZE_MAX, table->widths);
    if (cell.width > column->widest)
        column->widest = cell.width;
    return cell;
}

eddy_status eddy_cli_table_new(eddy_cli_table **out, eddy_context *context, const eddy_dtype *dtype,
                               eddy_byte_sink *sink, void *user, bool is_standard_output,
                               eddy_error *err) {
    *out = NULL;
    size_t count = eddy_dtype_field_count(dtype);
    eddy_cli_table *table = calloc(1, sizeof *table + count * sizeof(table_column));
    if (table == NULL)
        return fail(err, EDDY_ENOMEM, 0);
    table->widths = eddy_cli_open_widths();
    table->sink = sink;
    table->user = user;
    table->terminal_width = is_standard_output ? eddy_cli_terminal_width() : 0;
    table->has_color = is_standard_output && eddy_cli_wants_color();
    table->column_count = count;
    for (size_t i = 0; i < count; i++) {
        eddy_field field = eddy_dtype_field(dtype, i);
        eddy_kind kind = eddy_dtype_kind(eddy_dtype_storage(field.dtype));
        table_column *column = &table->columns[i];
        column->can_be_cut = kind != EDDY_KIND_PRIMITIVE && kind != EDDY_KIND_DECIMAL;
        column->is_number =
            !column->can_be_cut && eddy_dtype_temporal_kind(field.dtype) == EDDY_TEMPORAL_NONE;
        column->widest = 1;
        column->name = add_cell(table, column, field.name, BOLD);
    }
    table->names_size = table->texts.size;
    eddy_status status = eddy_cell_formatter_new(&table->formatter, context, dtype, err);
    if (status == EDDY_OK)
        *out = table;
    else
        eddy_cli_table_free(table);
    return status;
}

void eddy_cli_table_free(eddy_cli_table *table) {
    if (table == NULL)
        return;
    eddy_cell_formatter_release(table->formatter);
    if (table->widths != (locale_t)0)
        freelocale(table->widths);
    free(table->texts.data);
    free(table->cells.data);
    free(table->lines.data);
    free(table);
}

// A column's width when those that can be cut get at most `limit`.
static size_t width_under(const eddy_cli_table *table, size_t index, size_t limit) {
    const table_column *column = &table->columns[index];
    size_t width = column->can_be_cut ? least_of(column->widest, limit) : column->widest;
    return table->terminal_width > 0 ? least_of(width, table->terminal_width) : width;
}

// How many of the first columns then fit the terminal.
static size_t count_fitting(const eddy_cli_table *table, size_t limit) {
    size_t count = 0;
    for (size_t used = 0; count < table->column_count; count++, used += GAP) {
        used += width_under(table, count, limit);
        if (used > table->terminal_width)
            break;
    }
    return count;
}

// Shows as many columns as can fit, and then cuts them as little as it can. Returns whether the
// layout changed.
static bool lay_out(eddy_cli_table *table) {
    size_t shown = table->column_count;
    size_t limit = MAX_PADDED_WIDTH;
    if (table->terminal_width > 0) {
        shown = count_fitting(table, MIN_CUT_WIDTH);
        limit = MIN_CUT_WIDTH;
        while (limit < table->terminal_width && count_fitting(table, limit + 1) == shown)
            limit++;
    }
    bool has_changed = shown != table->shown_count;
    table->shown_count = shown;
    for (size_t i = 0; i < shown; i++) {
        size_t width = width_under(table, i, limit);
        has_changed |= width != table->columns[i].width;
        table->columns[i].width = width;
    }
    return has_changed;
}

static void put(eddy_cli_table *table, const char *text) {
    eddy_cli_append(&table->lines, text, strlen(text));
}

static void put_cell(eddy_cli_table *table, size_t index, table_cell cell) {
    const table_column *column = &table->columns[index];
    eddy_bytes text = {table->texts.data + cell.start, cell.size};
    bool is_cut = table->terminal_width > 0 && cell.width > column->width;
    if (is_cut)
        cell.width = eddy_cli_fit(&text, column->width - 1, table->widths) + 1;
    table->has_cut |= is_cut;
    size_t padding = column->width - least_of(cell.width, column->width);
    bool is_styled = table->has_color && cell.style != NULL;

    if (index > 0)
        put(table, table->terminal_width > 0 ? " │ " : " | ");
    if (column->is_number)
        eddy_cli_append_repeated(&table->lines, " ", padding);
    if (is_styled)
        put(table, cell.style);
    eddy_cli_append(&table->lines, text.data, text.size);
    if (is_cut)
        put(table, "…");
    if (is_styled)
        put(table, RESET);
    if (!column->is_number && index + 1 < table->shown_count)
        eddy_cli_append_repeated(&table->lines, " ", padding);
}

static void put_header(eddy_cli_table *table) {
    bool is_terminal = table->terminal_width > 0;
    if (table->has_header)
        put(table, "\n");
    table->has_header = true;
    for (size_t i = 0; i < table->shown_count; i++)
        put_cell(table, i, table->columns[i].name);
    put(table, "\n");
    for (size_t i = 0; i < table->shown_count; i++) {
        if (i > 0)
            put(table, is_terminal ? "─┼─" : "-+-");
        eddy_cli_append_repeated(&table->lines, is_terminal ? "─" : "-", table->columns[i].width);
    }
    put(table, "\n");
}

static eddy_status write_lines(eddy_cli_table *table, eddy_error *err) {
    if (table->lines.is_short)
        return fail(err, EDDY_ENOMEM, 0);
    int code = table->sink(table->user, table->lines.data, table->lines.size);
    table->lines.size = 0;
    return code == 0 ? EDDY_OK : fail(err, EDDY_EIO, code);
}

static eddy_status write_page(eddy_cli_table *table, eddy_error *err) {
    if (table->texts.is_short || table->cells.is_short)
        return fail(err, EDDY_ENOMEM, 0);
    // A program that reads the table expects one header; a person needs to see a new layout.
    bool has_changed = lay_out(table);
    if (!table->has_header || (has_changed && table->terminal_width > 0))
        put_header(table);
    const table_cell *cells = (const table_cell *)(const void *)table->cells.data;
    for (size_t row = 0; row < table->page_rows; row++) {
        for (size_t i = 0; i < table->shown_count; i++)
            put_cell(table, i, cells[row * table->column_count + i]);
        put(table, "\n");
    }
    table->row_count += table->page_rows;
    table->page_rows = 0;
    table->cells.size = 0;
    table->texts.size = table->names_size;
    return write_lines(table, err);
}

static eddy_status add_row(eddy_cli_table *table, const eddy_array *batch, uint64_t row,
                           eddy_error *err) {
    static const eddy_bytes NULL_TEXT = {(const uint8_t *)"NULL", 4};
    for (size_t i = 0; i < table->column_count; i++) {
        eddy_bytes text;
        eddy_status status = eddy_cell_formatter_text(&text, table->formatter, batch, row, i, err);
        if (status != EDDY_OK)
            return status;
        bool is_null = text.data == NULL;
        table_cell cell =
            add_cell(table, &table->columns[i], is_null ? NULL_TEXT : text, is_null ? DIM : NULL);
        eddy_cli_append(&table->cells, &cell, sizeof cell);
    }
    table->page_rows++;
    bool is_full = table->page_rows == PAGE_ROWS ||
                   table->texts.size - table->names_size + table->cells.size >= PAGE_BYTES;
    return is_full ? write_page(table, err) : EDDY_OK;
}

eddy_status eddy_cli_table_write(eddy_cli_table *table, const eddy_array *batch, eddy_error *err) {
    eddy_status status = EDDY_OK;
    for (uint64_t row = 0; row < eddy_array_length(batch) && status == EDDY_OK; row++)
        status = add_row(table, batch, row, err);
    return status;
}

eddy_status eddy_cli_table_finish(eddy_cli_table *table, eddy_error *err) {
    eddy_status status = write_page(table, err);
    if (status != EDDY_OK || table->terminal_width == 0)
        return status;
    char note[80];
    snprintf(note, sizeof note, "%" PRIu64 " row%s", table->row_count,
             table->row_count == 1 ? "" : "s");
    put(table, note);
    if (table->shown_count < table->column_count) {
        snprintf(note, sizeof note, ", %zu of %zu columns", table->shown_count,
                 table->column_count);
        put(table, note);
    }
    if (table->shown_count < table->column_count || table->has_cut)
        put(table, "\nCut to fit; --format csv shows all.");
    put(table, "\n");
    return write_lines(table, err);
}
