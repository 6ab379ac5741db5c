// Describing a scan: what was pushed down, and what that saved.
#include <inttypes.h>

#include "array/string_match.h"
#include "file/scan/scan.h"
#include "functions/dynamic.h"

enum {
    MAX_DEPTH = 6,
    MAX_OPERANDS = 8
};

// Prints the path of the field of `within` that `array` is, or nothing if it is none of them.
static bool print_field_path(eddy_printer *printer, const eddy_array *array,
                             const eddy_array *within, const char *name, int depth) {
    if (array == within || (within->encoding->mask_rule && array == within->validity)) {
        eddy_print(printer, "%s", name);
        return true;
    }
    const eddy_dtype *dtype = within->dtype->storage;
    if (dtype->kind != EDDY_KIND_STRUCT || !within->encoding->mask_rule || depth == MAX_DEPTH)
        return false;
    for (size_t i = 0; i < dtype->field_count; i++) {
        char path[120];
        eddy_printer joined = eddy_printer_into(path, sizeof path);
        eddy_print(&joined, "%s.%.*s", name, EDDY_BYTES_ARGS(dtype->fields[i].name));
        if (print_field_path(printer, array, within->children[i], path, depth + 1))
            return true;
    }
    return false;
}

static void print_column(eddy_printer *printer, const eddy_file *file, const eddy_array *array) {
    if (array->scalar != NULL) {
        char text[80];
        eddy_scalar_format(text, sizeof text, array->scalar);
        eddy_print(printer, "%s", text);
        return;
    }
    for (size_t i = 0; i < file->dtype->field_count; i++) {
        const eddy_array *column = atomic_load(&file->columns[i]);
        if (column != NULL && print_field_path(printer, array, column,
                                               (const char *)file->dtype->fields[i].name.data, 0))
            return;
    }
    eddy_print(printer, "<%s>", eddy_array_encoding(array));
}

static void print_integer(eddy_printer *printer, const eddy_array *array, eddy_i256 value) {
    eddy_scalar scalar = {.context = array->context, .dtype = array->dtype, .number = {value}};
    char text[120];
    eddy_scalar_format(text, sizeof text, &scalar);
    eddy_print(printer, "%s", text);
}

// An end that the column's lane cannot hold leaves that side open.
static void print_integer_range(eddy_printer *printer, const eddy_array *array,
                                const eddy_integer_range *range) {
    eddy_lane lane = array->dtype->lane == EDDY_LANE_BIT ? EDDY_LANE_U8 : array->dtype->lane;
    bool has_low =
        eddy_i256_compare(range->low, EDDY_I256_MIN) != 0 && eddy_i256_fits_lane(range->low, lane);
    bool has_high = eddy_i256_compare(range->high, EDDY_I256_MAX) != 0 &&
                    eddy_i256_fits_lane(range->high, lane);
    eddy_print(printer, "[");
    if (has_low)
        print_integer(printer, array, range->low);
    eddy_print(printer, "..");
    if (has_high)
        print_integer(printer, array, range->high);
    eddy_print(printer, "]");
}

static void print_string_range(eddy_printer *printer, const eddy_string_range *range) {
    // A bound that ends in a zero byte stands for "just above" the rest of it.
    bool is_low_open = range->low.size > 0 && range->low.data[range->low.size - 1] == 0;
    bool is_high_closed = range->high.size > 0 && range->high.data[range->high.size - 1] == 0;
    eddy_print(printer, "%c'%.*s'..", is_low_open ? '(' : '[', EDDY_BYTES_ARGS(range->low));
    if (range->has_high)
        eddy_print(printer, "'%.*s'", EDDY_BYTES_ARGS(range->high));
    eddy_print(printer, is_high_closed || !range->has_high ? "]" : ")");
}

static void print_predicate(eddy_printer *printer, const eddy_array *array,
                            const eddy_predicate *predicate) {
    eddy_print(printer, predicate->is_negated ? " not" : "");
    size_t members = 0;
    switch (predicate->kind) {
    case EDDY_PREDICATE_VALID:
        eddy_print(printer, " is not null");
        return;
    case EDDY_PREDICATE_LIKE:
        eddy_print(printer, " %s '%.*s'",
                   eddy_like_ignores_case(predicate->like) ? "ilike" : "like",
                   EDDY_BYTES_ARGS(eddy_like_pattern(predicate->like)));
        return;
    case EDDY_PREDICATE_INTEGER_RANGE:
        eddy_print(printer, " in ");
        print_integer_range(printer, array, &predicate->integers);
        return;
    case EDDY_PREDICATE_FLOAT_RANGE:
        eddy_print(printer, " in [%.17g..%.17g]%s", predicate->floats.low, predicate->floats.high,
                   predicate->floats.with_nan ? " or NaN" : "");
        return;
    case EDDY_PREDICATE_STRING_RANGE:
        eddy_print(printer, " in ");
        print_string_range(printer, &predicate->strings);
        return;
    case EDDY_PREDICATE_INTEGER_SET:
        members = predicate->integer_set.count;
        break;
    case EDDY_PREDICATE_FLOAT_SET:
        members = predicate->float_set.count + predicate->float_set.with_nan;
        break;
    case EDDY_PREDICATE_STRING_SET:
        members = predicate->string_set.count;
        break;
    }
    eddy_print(printer, " in a set of %zu", members);
}

static const char *name_of(const eddy_term *term) {
    static const char *const NAMES[EDDY_OP_ROOT] = {
        [EDDY_OP_TRUE] = "true", [EDDY_OP_FALSE] = "false",       [EDDY_OP_TEST] = "test",
        [EDDY_OP_NOT] = "not",   [EDDY_OP_VALID] = "is_not_null", [EDDY_OP_AND] = "and",
        [EDDY_OP_OR] = "or",     [EDDY_OP_MASK] = "mask",         [EDDY_OP_CASE] = "case",
    };
    return term->op == EDDY_OP_CALL ? eddy_array_encoding(term->array) : NAMES[term->op];
}

static void print_term(eddy_printer *printer, const eddy_file *file, const eddy_term *term,
                       int depth) {
    if (term->op == EDDY_OP_TRUTH)
        term = term->arguments[0];
    if (term->op == EDDY_OP_LOAD || term->op == EDDY_OP_LOAD_TEST) {
        const eddy_array *array = (term->op == EDDY_OP_LOAD ? term : term->subject)->array;
        const eddy_dynamic *dynamic = eddy_array_as_dynamic(array);
        print_column(printer, file, dynamic != NULL ? array->children[0] : array);
        if (dynamic != NULL)
            eddy_print(printer, " %s a dynamic bound", eddy_dynamic_symbol(dynamic));
        if (term->op == EDDY_OP_LOAD_TEST)
            print_predicate(printer, array, term->predicate);
        return;
    }
    eddy_term *const *operands = term->operands != NULL ? term->operands : term->arguments;
    size_t count = term->operands != NULL ? term->operand_count : term->argument_count;
    eddy_print(printer, "%s%s", name_of(term), count > 0 ? "(" : "");
    size_t shown = depth < MAX_DEPTH ? EDDY_MIN(count, MAX_OPERANDS) : 0;
    for (size_t i = 0; i < shown; i++) {
        print_term(printer, file, operands[i], depth + 1);
        eddy_print(printer, i + 1 < count ? ", " : "");
    }
    eddy_print(printer, "%s%s", shown < count ? "..." : "", count > 0 ? ")" : "");
}

static const char *how_it_runs(const eddy_program *program) {
    bool has_tests = false;
    bool has_values = false;
    for (size_t i = 0; i < program->step_count; i++) {
        has_tests |= program->steps[i].op == EDDY_OP_LOAD_TEST;
        has_values |=
            program->steps[i].op == EDDY_OP_LOAD && program->steps[i].lane != EDDY_LANE_BIT;
    }
    if (!has_values)
        return "pushed down";
    return has_tests ? "partly pushed down" : "computed";
}

static void print_work(eddy_printer *printer, const eddy_scan *scan) {
    const eddy_query *query = &scan->query;
    uint64_t open_rows = 0;
    for (size_t i = 0; i < query->open.count; i++)
        open_rows += query->open.items[i].stop - query->open.items[i].start;
    uint64_t segments = 0;
    uint64_t bytes = 0;
    for (size_t i = 0; i < query->file->container_count; i++) {
        segments += query->file->containers[i]->segment_count;
        bytes += query->file->containers[i]->source->size;
    }
    const uint64_t *done = scan->counters.of;
    eddy_print(printer,
               "zones: %" PRIu64 " skipped of %" PRIu64 " checked, leaving %" PRIu64 " of %" PRIu64
               " rows\n",
               done[EDDY_COUNTER_ZONES_SKIPPED], done[EDDY_COUNTER_ZONES_CHECKED], open_rows,
               eddy_file_row_count(query->file));
    eddy_print(printer, "segments: %" PRIu64 " read, %" PRIu64 " skipped of %" PRIu64 "\n",
               done[EDDY_COUNTER_SEGMENTS_READ],
               segments - EDDY_MIN(segments, done[EDDY_COUNTER_SEGMENTS_READ]), segments);
    eddy_print(printer,
               "bytes: %" PRIu64 " read in %" PRIu64 " requests, %" PRIu64 " skipped of %" PRIu64
               "\n",
               done[EDDY_COUNTER_BYTES_READ], done[EDDY_COUNTER_READS],
               bytes - EDDY_MIN(bytes, done[EDDY_COUNTER_BYTES_READ]), bytes);
    eddy_print(printer, "values: %" PRIu64 " tested, %" PRIu64 " decoded\n",
               done[EDDY_COUNTER_VALUES_TESTED], done[EDDY_COUNTER_VALUES_DECODED]);
}

size_t eddy_scan_explain(char *out, size_t capacity, const eddy_scan *scan) {
    const eddy_query *query = &scan->query;
    eddy_printer printer = eddy_printer_into(out, capacity);
    for (size_t i = 0; i < query->stages.count; i++) {
        eddy_print(&printer, "filter %zu (%s): ", i + 1,
                   how_it_runs(&query->stages.items[i].program));
        print_term(&printer, query->file, query->stages.items[i].term, 0);
        eddy_print(&printer, "\n");
    }
    size_t used = 0;
    for (size_t i = 0; i < query->total_count; i++) {
        if (query->totals[i].answer != NULL)
            eddy_print(&printer, "from statistics: %.*s\n",
                       EDDY_BYTES_ARGS(query->totals[i].call->name));
    }
    for (size_t i = 0; i < query->file->dtype->field_count; i++)
        used += query->uses_column[i];
    eddy_print(&printer, "columns: %zu used of %zu\n", used, query->file->dtype->field_count);
    if (scan->is_prepared)
        print_work(&printer, scan);
    return printer.length;
}
