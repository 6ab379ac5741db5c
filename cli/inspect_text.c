// `eddy inspect` for a person: a table of the columns, and then the tree of each.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "inspect.h"
#include "streams.h"

enum {
    NAME,
    TYPE,
    SIZE,
    SHARE,
    BAR,
    RATIO,
    NULLS,
    MIN,
    MAX,
    CELL_COUNT
};
enum {
    BAR_WIDTH = 10,
    GAP = 2,
    NARROWEST_TEXT = 6,
    MAX_PADDING = 48,
    TREE_WIDTH = 56
};

static const struct {
    const char *title;
    bool is_text; // It is aligned to the left, and can be cut to fit a terminal.
} CELLS[CELL_COUNT] = {
    {"column", true}, {"type", true},   {"size", false}, {"share", false}, {"", false},
    {"ratio", false}, {"nulls", false}, {"min", true},   {"max", true},
};

typedef struct page {
    eddy_cli_text *out;
    const eddy_cli_inspection *inspection;
    locale_t locale;
    size_t terminal_width; // 0 if it is not a terminal.
    uint64_t largest_size;
    size_t widths[CELL_COUNT];
} page;

static void append_size(eddy_cli_text *out, uint64_t size) {
    static const char *const UNITS[] = {"kB", "MB", "GB", "TB", "PB", "EB"};
    if (size < 1000) {
        eddy_cli_append_format(out, "%" PRIu64 " B", size);
        return;
    }
    double scaled = (double)size / 1000;
    size_t unit = 0;
    for (; scaled >= 999.95; unit++)
        scaled /= 1000;
    eddy_cli_append_format(out, "%.1f %s", scaled, UNITS[unit]);
}

static void append_bar(eddy_cli_text *out, uint64_t size, uint64_t largest) {
    static const char *const EIGHTHS[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    size_t eighths =
        size > 0 ? 1 + (size_t)((double)size / (double)largest * (8 * BAR_WIDTH - 1)) : 0;
    eddy_cli_append_repeated(out, "█", eighths / 8);
    eddy_cli_append_format(out, "%s", EIGHTHS[eighths % 8]);
    eddy_cli_append_repeated(out, " ", BAR_WIDTH - (eighths + 7) / 8);
}

static void append_bound(eddy_cli_text *out, const eddy_scalar *value, bool is_exact,
                         const char *sign) {
    if (value == NULL || eddy_scalar_is_null(value)) {
        eddy_cli_append_format(out, "-");
        return;
    }
    char text[300];
    bool is_cut = eddy_scalar_format(text, sizeof text, value) >= sizeof text;
    eddy_cli_append_format(out, "%s", is_exact ? "" : sign);
    eddy_cli_append_escaped(out, eddy_bytes_of(text));
    eddy_cli_append_format(out, "%s", is_cut ? "…" : "");
}

static void append_type(eddy_cli_text *out, const eddy_dtype *dtype) {
    eddy_cli_text type = eddy_cli_dtype_text(dtype);
    if (type.is_short)
        out->is_short = true;
    else
        eddy_cli_append_escaped(out, (eddy_bytes){type.data, type.size});
    free(type.data);
}

static void fill_cells(eddy_cli_text cells[CELL_COUNT], const page *self, size_t index) {
    eddy_field field = eddy_dtype_field(eddy_file_dtype(self->inspection->file), index);
    const eddy_column_report *column = self->inspection->columns[index];
    const eddy_statistics *statistics = column->statistics;
    eddy_cli_append_escaped(&cells[NAME], field.name);
    append_type(&cells[TYPE], field.dtype);
    append_size(&cells[SIZE], column->size);
    eddy_cli_append_format(&cells[SHARE], "%.1f%%", 100 * eddy_cli_share(self->inspection, index));
    if (self->terminal_width > 0)
        append_bar(&cells[BAR], column->size, self->largest_size);
    if (eddy_cli_ratio(column) > 0)
        eddy_cli_append_format(&cells[RATIO], "%.1fx", eddy_cli_ratio(column));
    else
        eddy_cli_append_format(&cells[RATIO], "-");
    if (statistics->has_null_count)
        eddy_cli_append_format(&cells[NULLS], "%" PRIu64, statistics->null_count);
    else
        eddy_cli_append_format(&cells[NULLS], "-");
    append_bound(&cells[MIN], statistics->min, statistics->is_min_exact, ">= ");
    append_bound(&cells[MAX], statistics->max, statistics->is_max_exact, "<= ");
}

static size_t width_of(const page *self, const eddy_cli_text *text, size_t start) {
    if (text->size == start)
        return 0;
    return eddy_cli_fit(&(eddy_bytes){text->data + start, text->size - start}, SIZE_MAX,
                        self->locale);
}

// On a terminal the widest text gives way until the table fits. Elsewhere nothing is cut, but one
// long cell does not widen the others.
static void choose_widths(page *self, const eddy_cli_text *cells, size_t row_count) {
    size_t total = 0;
    for (size_t k = 0; k < CELL_COUNT; k++) {
        size_t limit = self->terminal_width > 0 ? self->terminal_width : MAX_PADDING;
        for (size_t row = 0; row < row_count; row++) {
            size_t width = width_of(self, &cells[row * CELL_COUNT + k], 0);
            width = width < limit ? width : limit;
            self->widths[k] = width > self->widths[k] ? width : self->widths[k];
        }
        total += self->widths[k] + (k > 0 ? GAP : 0);
    }
    for (; self->terminal_width > 0 && total > self->terminal_width; total--) {
        size_t widest = MAX;
        for (size_t k = 0; k < CELL_COUNT; k++) {
            // A name is worth more room than a type or a bound.
            size_t width = k == NAME ? self->widths[k] / 2 : self->widths[k];
            widest = CELLS[k].is_text && width > self->widths[widest] ? k : widest;
        }
        if (self->widths[widest] <= NARROWEST_TEXT)
            break;
        self->widths[widest]--;
    }
}

static void append_row(const page *self, const eddy_cli_text *cells) {
    for (size_t k = 0; k < CELL_COUNT; k++) {
        if (self->widths[k] == 0)
            continue;
        eddy_bytes text = {cells[k].data, cells[k].size};
        size_t width = width_of(self, &cells[k], 0);
        bool is_cut = self->terminal_width > 0 && width > self->widths[k];
        if (is_cut)
            width = eddy_cli_fit(&text, self->widths[k] - 1, self->locale) + 1;
        size_t padding = width < self->widths[k] ? self->widths[k] - width : 0;
        eddy_cli_append_repeated(self->out, " ",
                                 (k > 0 ? GAP : 0) + (CELLS[k].is_text ? 0 : padding));
        if (text.size > 0)
            eddy_cli_append(self->out, text.data, text.size);
        eddy_cli_append_repeated(self->out, "…", is_cut);
        eddy_cli_append_repeated(self->out, " ", CELLS[k].is_text && k != MAX ? padding : 0);
    }
    eddy_cli_append_format(self->out, "\n");
}

static void append_table(page *self) {
    size_t row_count = self->inspection->column_count + 1;
    eddy_cli_text *cells = calloc(row_count * CELL_COUNT, sizeof *cells);
    if (cells == NULL) {
        self->out->is_short = true;
        return;
    }
    for (size_t k = 0; k < CELL_COUNT; k++)
        eddy_cli_append_format(&cells[k], "%s", CELLS[k].title);
    for (size_t row = 1; row < row_count; row++)
        fill_cells(&cells[row * CELL_COUNT], self, row - 1);
    choose_widths(self, cells, row_count);
    for (size_t row = 0; row < row_count; row++)
        append_row(self, &cells[row * CELL_COUNT]);
    for (size_t i = 0; i < row_count * CELL_COUNT; i++) {
        self->out->is_short |= cells[i].is_short;
        free(cells[i].data);
    }
    free(cells);
}

static void append_node_line(const page *self, const eddy_storage_node *node, size_t depth) {
    eddy_cli_text *out = self->out;
    size_t start = out->size;
    eddy_cli_append_repeated(out, "  ", depth);
    if (node->role.size > 0) {
        eddy_cli_append_escaped(out, node->role);
        eddy_cli_append_format(out, ": ");
    }
    eddy_cli_append_escaped(out, node->id);
    eddy_cli_append_format(out, "%s%s", node->is_layout ? " layout" : "",
                           node->is_known ? "" : " (unknown)");
    if (node->count > 1)
        eddy_cli_append_format(out, " x%" PRIu64, node->count);

    eddy_cli_text size = {0};
    append_size(&size, node->size);
    size_t width = width_of(self, out, start) + size.size;
    size_t room = TREE_WIDTH + strlen("999.9 MB");
    eddy_cli_append_repeated(out, " ", width + GAP < room ? room - width : GAP);
    eddy_cli_append_format(out, "%.*s\n", (int)size.size,
                           size.is_short ? "" : (const char *)size.data);
    free(size.data);
}

static void append_nodes(const page *self, const eddy_storage_node *node, size_t depth) {
    for (; node != NULL; node = node->next_sibling) {
        append_node_line(self, node, depth);
        append_nodes(self, node->first_child, depth + 1);
    }
}

static void append_tree(const page *self, size_t index) {
    eddy_field field = eddy_dtype_field(eddy_file_dtype(self->inspection->file), index);
    const eddy_column_report *column = self->inspection->columns[index];
    eddy_cli_append_format(self->out, "\n");
    eddy_cli_append_escaped(self->out, field.name);
    eddy_cli_append_format(self->out, ": ");
    append_type(self->out, field.dtype);
    eddy_cli_append_format(self->out, "\n");
    if (column->problem != NULL) {
        eddy_cli_append_format(self->out, "  problem: ");
        eddy_cli_append_escaped(self->out, eddy_bytes_of(column->problem));
        eddy_cli_append_format(self->out, "\n");
    }
    append_nodes(self, column->storage, 1);
}

static void append_heading(eddy_cli_text *out, const eddy_cli_inspection *inspection) {
    uint64_t size = eddy_file_size(inspection->file);
    double plain_size = 0;
    bool has_plain_size = true;
    for (size_t i = 0; i < inspection->column_count; i++) {
        plain_size += (double)inspection->columns[i]->plain_size;
        has_plain_size &= inspection->columns[i]->has_plain_size;
    }
    eddy_cli_append_escaped(out, eddy_bytes_of(inspection->path));
    eddy_cli_append_format(out, ": ");
    eddy_cli_append_count(out, eddy_file_row_count(inspection->file), "row");
    eddy_cli_append_format(out, ", ");
    eddy_cli_append_count(out, inspection->column_count, "column");
    eddy_cli_append_format(out, ", ");
    append_size(out, size);
    if (has_plain_size && plain_size > 0)
        eddy_cli_append_format(out, ", ratio %.1fx", plain_size / (double)size);
    eddy_cli_append_format(out, "\n\n");
}

void eddy_cli_inspection_text(eddy_cli_text *out, const eddy_cli_inspection *inspection) {
    page self = {.out = out,
                 .inspection = inspection,
                 .locale = eddy_cli_open_widths(),
                 .terminal_width = eddy_cli_terminal_width()};
    for (size_t i = 0; i < inspection->column_count; i++) {
        if (inspection->columns[i]->size > self.largest_size)
            self.largest_size = inspection->columns[i]->size;
    }
    append_heading(out, inspection);
    append_table(&self);
    for (size_t i = 0; i < inspection->column_count; i++)
        append_tree(&self, i);
    if (self.locale != (locale_t)0)
        freelocale(self.locale);
}
