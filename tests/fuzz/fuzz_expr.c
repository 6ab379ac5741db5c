// SQL text, as an expression on arrays and as a scan's select list, over columns of every type.
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"

// Both are kept for the life of the process, so LeakSanitizer and the limit find what else is.
static eddy_context *context;
static eddy_file *file;
static eddy_array *table;

static void open_table(void) {
    context = fuzz_start(0);
    eddy_scan *scan = NULL;
    if (eddy_file_open(&file, context, FUZZ_FOLDER "/all_types.vortex", NULL, &fuzz_error) !=
            EDDY_OK ||
        eddy_scan_new(&scan, file, NULL, &fuzz_error) != EDDY_OK ||
        eddy_scan_next(&table, scan, &fuzz_error) != EDDY_OK)
        fuzz_report(fuzz_error.message);
    eddy_scan_release(scan);
}

static void apply(const char *text) {
    eddy_expr *expr = NULL;
    eddy_array *result = NULL;
    if (fuzz_ok(eddy_expr_parse(&expr, context, text, &fuzz_error)) &&
        fuzz_ok(eddy_expr_apply(&result, expr, table, &fuzz_error))) {
        char tree[200];
        eddy_array_format_tree(tree, sizeof tree, result);
        fuzz_export(result, EDDY_STRINGS_DEFAULT);
    }
    eddy_array_release(result);
    eddy_expr_release(expr);
}

static void query(const char *select, const char *where) {
    eddy_scan_options options = {.struct_size = sizeof options, .select = select, .where = where};
    eddy_scan *scan = NULL;
    eddy_array *batch = NULL;
    if (!fuzz_ok(eddy_scan_new(&scan, file, &options, &fuzz_error)))
        return;
    if (fuzz_ok(eddy_scan_next(&batch, scan, &fuzz_error)) && batch != NULL)
        fuzz_export(batch, EDDY_STRINGS_VIEW);
    char plan[400];
    eddy_scan_explain(plan, sizeof plan, scan);
    eddy_array_release(batch);
    eddy_scan_release(scan);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (context == NULL)
        open_table();
    char *text = strndup((const char *)data, size);
    apply(text);
    query(text, NULL);
    query("i8", text);
    free(text);
    return 0;
}
