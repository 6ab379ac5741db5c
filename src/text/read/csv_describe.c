// Telling people how a CSV file was read.
#include <inttypes.h>
#include <stdio.h>

#include "text/read/csv.h"
#include "text/read/words.h"
#include "types/dtype.h"

enum {
    MOST_REMARKS = 10,
    LEAST_FITTING = 3 // For each value that made a column text, if it is to be remarked on.
};

eddy_mark_name eddy_csv_mark_name(uint8_t mark) {
    static const struct {
        uint8_t mark;
        eddy_mark_name name;
    } NAMES[] = {{',', {"comma"}}, {';', {"semicolon"}}, {'\t', {"tab"}},
                 {'|', {"pipe"}},  {' ', {"space"}},     {EDDY_NO_MARK, {"none"}}};
    for (size_t i = 0; i < EDDY_COUNT_OF(NAMES); i++) {
        if (NAMES[i].mark == mark)
            return NAMES[i].name;
    }
    eddy_mark_name name;
    (void)snprintf(name.text, sizeof name.text, mark > ' ' && mark < 0x7f ? "%c" : "byte %d", mark);
    return name;
}

static void describe_values(eddy_printer *printer, const eddy_csv *csv) {
    static const char *const ORDERS[] = {"", "day first", "month first", "year first"};
    bool has_comma = false;
    unsigned orders = 0;
    for (size_t i = 0; i < csv->column_count; i++) {
        const eddy_csv_column *column = &csv->columns[i];
        has_comma |= column->form.decimal_mark == ',' && (column->survey.seen & EDDY_SEEN_VALUE);
        orders |= column->survey.seen & EDDY_SEEN_ORDER ? 1U << column->form.date_order : 0;
    }
    if (has_comma)
        eddy_print(printer, "decimal mark: comma\n");
    for (unsigned order = EDDY_DATE_ORDER_DMY; order <= EDDY_DATE_ORDER_YMD; order++) {
        if (orders >> order & 1)
            eddy_print(printer, "dates: %s\n", ORDERS[order]);
    }
    if (csv->null_words != 0) {
        eddy_print(printer, "null: an empty field");
        eddy_print_null_words(printer, csv->null_words);
        eddy_print(printer, "\n");
    }
}

static void describe_columns(eddy_printer *printer, const eddy_csv *csv) {
    size_t dropped = csv->column_count - csv->dtype->field_count;
    if (dropped > 0)
        eddy_print(printer, "empty columns without a name: %zu, left out\n", dropped);
    size_t remarks = 0;
    for (size_t i = 0; i < csv->column_count && remarks < MOST_REMARKS; i++) {
        const eddy_csv_column *column = &csv->columns[i];
        const eddy_example *misfit = &column->survey.misfit;
        if (misfit->line == 0 ||
            column->survey.fitting < LEAST_FITTING * (1 + column->survey.unfitting) ||
            column->given_type != NULL)
            continue;
        eddy_example name;
        eddy_example_set(&name, column->name, 0);
        eddy_print(printer, "column \"%s\": text, because line %" PRIu64 " has \"%s\"\n", name.text,
                   misfit->line, misfit->text);
        remarks++;
    }
}

void eddy_csv_describe(eddy_printer *printer, const eddy_text_job *job) {
    const eddy_csv *csv = job->state;
    eddy_print(printer, "delimiter: %s%s\n", eddy_csv_mark_name(csv->marks.delimiter).text,
               csv->trims ? ", without the spaces around it" : "");
    if (csv->marks.quote != '"')
        eddy_print(printer, "quote: %s\n", eddy_csv_mark_name(csv->marks.quote).text);
    if (csv->marks.escape != EDDY_NO_MARK)
        eddy_print(printer, "escape: %s\n", eddy_csv_mark_name(csv->marks.escape).text);
    if (csv->first_line > 1)
        eddy_print(printer, "lines skipped above the table: %" PRIu64 "\n", csv->first_line - 1);
    if (csv->has_header)
        eddy_print(printer, "header: line %" PRIu64 "\n", csv->first_line);
    else
        eddy_print(printer, "header: none\n");
    if (csv->has_text_sign)
        eddy_print(printer, "quoted fields: all text, since just one name is quoted\n");
    if (csv->has_empty_rows || (job->is_sampled && !csv->keeps_empty_rows))
        eddy_print(printer, "rows without values: %s\n",
                   csv->keeps_empty_rows ? "kept as nulls; --no-keep-empty-rows skips them"
                                         : "skipped");
    describe_values(printer, csv);
    describe_columns(printer, csv);
}
