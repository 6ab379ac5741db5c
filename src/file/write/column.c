#include "file/write/column.h"

// About the most that a compressor carries from chunk to chunk.
enum {
    STRAND_BYTES = 256 << 10
};

void eddy_column_init(eddy_column *out, const eddy_write_settings *settings,
                      const eddy_dtype *dtype, bool is_validity, bool has_zone_map) {
    *out = (eddy_column){
        .settings = settings,
        .dtype = dtype,
        .is_validity = is_validity,
        .has_zone_map = has_zone_map,
        .is_plain = !eddy_shared_dictionary_applies(settings, dtype),
        .zones = {.dtype = dtype},
    };
    eddy_stage_init(&out->stage, settings, dtype);
    eddy_shared_dictionary_init(&out->dictionary, settings, dtype);
}

void eddy_column_release(eddy_column *column) {
    eddy_chunk_rows_release(&column->stage.rows);
    eddy_shared_dictionary_release(&column->dictionary);
    for (size_t i = 0; i < EDDY_MAX_STRANDS; i++) {
        eddy_compressor_free(column->strands[i].compressor);
        column->strands[i].compressor = NULL;
    }
    eddy_zone_map_release(&column->zones);
}

// Each strand must learn the column afresh, so one is added only as the column proves long.
static size_t choose_strand(const eddy_column *column, uint64_t index) {
    size_t wanted = index < 4 ? 1 : 2;
    wanted = index < 16 ? wanted : EDDY_MAX_STRANDS;
    size_t allowed = EDDY_MAX(column->settings->carried_bytes / STRAND_BYTES, 1);
    return index % EDDY_MIN(wanted, allowed);
}

eddy_chunk eddy_column_take_chunk(eddy_column *column, bool is_last) {
    uint64_t index = column->issued++;
    eddy_strand *strand = &column->strands[choose_strand(column, index)];
    return (eddy_chunk){
        .column = column,
        .index = index,
        .strand = strand,
        .turn = strand->issued++,
        .is_last = is_last,
        .keeps_compressor = !is_last && column->settings->carried_bytes >= STRAND_BYTES,
        .rows = eddy_stage_take(&column->stage),
    };
}

void eddy_chunk_release(eddy_chunk *chunk) {
    eddy_chunk_rows_release(&chunk->rows);
    eddy_buffer_release(&chunk->zones);
    eddy_segment_release(&chunk->coded.closed);
    eddy_segment_release(&chunk->coded.codes);
    eddy_segment_release(&chunk->data);
    eddy_segment_release(&chunk->last_values);
}

static bool is_there(const eddy_segment *segment) {
    return segment->bytes.data != NULL;
}

bool eddy_chunk_is_ready(const eddy_chunk *chunk) {
    const eddy_column *column = chunk->column;
    return column->is_plain ? chunk->strand->encoded == chunk->turn
                            : column->encoded == chunk->index;
}

void eddy_chunk_mark_encoded(const eddy_chunk *chunk) {
    chunk->strand->encoded++;
    chunk->column->encoded++;
    chunk->column->is_plain = !is_there(&chunk->coded.codes);
}

static eddy_status close_dictionary(eddy_column *column, eddy_segment *values,
                                    const eddy_write_target *target, eddy_error *err) {
    if (!is_there(values))
        return EDDY_OK;
    uint64_t row_count = column->codes.row_count;
    eddy_layout_ref children[2];
    EDDY_TRY(eddy_container_append(&children[0], target->container, values, err));
    EDDY_TRY(eddy_layout_run_close(&children[1], &column->codes, target, err));
    // Protobuf: the codes' ptype, and whether they are nullable.
    uint8_t metadata[] = {0x08, (uint8_t)column->code_ptype, 0x10,
                          eddy_has_nullable_codes(column->settings, column->dtype)};
    eddy_layout_ref layout = 0;
    EDDY_TRY(eddy_container_add_layout(&layout, target->container, EDDY_STORED_DICT, row_count,
                                       (eddy_bytes){metadata, sizeof metadata}, children,
                                       EDDY_COUNT_OF(children), err));
    return eddy_layout_run_add(&column->parts, target, layout, row_count, err);
}

eddy_status eddy_chunk_commit(eddy_chunk *chunk, const eddy_write_target *target, eddy_error *err) {
    eddy_column *column = chunk->column;
    EDDY_TRY(close_dictionary(column, &chunk->coded.closed, target, err));
    if (is_there(&chunk->coded.codes)) {
        column->code_ptype = chunk->coded.code_ptype;
        EDDY_TRY(eddy_layout_run_append(&column->codes, target, &chunk->coded.codes, err));
    }
    if (is_there(&chunk->data))
        EDDY_TRY(eddy_layout_run_append(&column->parts, target, &chunk->data, err));
    EDDY_TRY(close_dictionary(column, &chunk->last_values, target, err));

    const eddy_bounds *zones = (const eddy_bounds *)chunk->zones.data;
    for (size_t i = 0; i < chunk->zones.size / sizeof *zones; i++) {
        eddy_bounds_merge(&column->total, &zones[i], column->dtype->lane);
        if (column->has_zone_map)
            EDDY_TRY(eddy_zone_map_add(&column->zones, target, &zones[i], err));
    }
    return EDDY_OK;
}

eddy_status eddy_column_finish(eddy_layout_ref *out, eddy_column *column,
                               const eddy_write_target *target, eddy_error *err) {
    EDDY_TRY(eddy_layout_run_close(out, &column->parts, target, err));
    if (!column->has_zone_map)
        return EDDY_OK;
    return eddy_zone_map_finish(out, &column->zones, target, column->total.row_count, err);
}
