// The objects and the results of a scenario.
#include "faults.h"

struct held held;

eddy_array **new_array(void) {
    assert_in_range(held.array_count, 0, MOST_ARRAYS - 1);
    return &held.arrays[held.array_count++];
}

void release_held(void) {
    if (held.stream.release != NULL)
        held.stream.release(&held.stream);
    if (held.schema.release != NULL)
        held.schema.release(&held.schema);
    if (held.data.release != NULL)
        held.data.release(&held.data);
    eddy_scan_release(held.scan);
    eddy_writer_release(held.writer);
    eddy_ipc_reader_release(held.ipc_reader);
    eddy_ipc_writer_release(held.ipc_writer);
    eddy_text_reader_release(held.text_reader);
    eddy_text_writer_release(held.text_writer);
    eddy_cell_formatter_release(held.formatter);
    eddy_metadata_release(held.metadata);
    eddy_column_report_release(held.report);
    eddy_statistics_release(&held.statistics);
    eddy_dynamic_bound_release(held.bound);
    eddy_dtype_release(held.dtype);
    eddy_scalar_release(held.scalar);
    for (size_t i = 0; i < EDDY_COUNT_OF(held.files); i++)
        eddy_file_release(held.files[i]);
    for (size_t i = 0; i < EDDY_COUNT_OF(held.exprs); i++)
        eddy_expr_release(held.exprs[i]);
    for (size_t i = 0; i < EDDY_COUNT_OF(held.accumulators); i++)
        eddy_accumulator_release(held.accumulators[i]);
    for (size_t i = 0; i < held.array_count; i++)
        eddy_array_release(held.arrays[i]);
    eddy_context_release(held.context);
    held = (struct held){0};
}

void note_number(uint64_t number) {
    note_bytes(&number, sizeof number);
}

void note_scalar(const eddy_scalar *scalar) {
    char text[200] = "";
    if (scalar != NULL)
        note_number(eddy_scalar_format(text, sizeof text, scalar));
    note_bytes(text, strlen(text));
}

// As text, which does not depend on encodings, nor on how rows are divided into batches.
void note_array(const eddy_array *array) {
    pause_faults(true);
    eddy_bytes name = eddy_bytes_of("");
    eddy_array *table = NULL;
    eddy_text_writer *writer = NULL;
    eddy_text_writer_options options = {.struct_size = sizeof options,
                                        .format = EDDY_TEXT_JSON_LINES};
    assert_ok(eddy_array_pack(&table, held.context, &name, (eddy_array *const *)&array, 1,
                              eddy_array_length(array), &test_error));
    assert_ok(eddy_text_writer_new(&writer, held.context, faulty_sink, NULL,
                                   eddy_array_dtype(table), &options, &test_error));
    assert_ok(eddy_text_writer_append(writer, table, &test_error));
    assert_ok(eddy_text_writer_finish(writer, &test_error));
    eddy_text_writer_release(writer);
    eddy_array_release(table);
    pause_faults(false);
}
