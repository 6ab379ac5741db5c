// Walking a file's layouts, and the arrays in its segments, so that every stored value is read.
#include "array/constant.h"
#include "array/function.h"
#include "base/options.h"
#include "encodings/dict.h"
#include "encodings/plain.h"
#include "file/checksums.h"
#include "file/inspect/decode.h"
#include "file/inspect/storage.h"

static eddy_status verify(eddy_verifier *verifier, const eddy_array *array,
                          const eddy_placement *place, eddy_audit *audit);

eddy_status eddy_verifier_report(eddy_verifier *verifier, eddy_status status, eddy_row_range rows) {
    if (eddy_status_is_external(status))
        return status;
    EDDY_TRY(eddy_source_vouch(verifier->container->source, EDDY_OK, &verifier->error));
    bool is_about_support = status == EDDY_EUNSUPPORTED || status == EDDY_ELIMIT;
    eddy_finding finding = {
        .status = status == EDDY_OK || is_about_support ? status : EDDY_ECORRUPT,
        .column = {(const uint8_t *)verifier->column, verifier->column_size},
        .rows = rows,
        .message = verifier->error.message,
    };
    verifier->fault_count += status != EDDY_OK;
    if (verifier->sink(verifier->user, &finding))
        return EDDY_OK;
    return eddy_fail(&verifier->error, EDDY_ECANCELED, "the check was stopped");
}

// A path that is too long is cut.
static void extend_path(eddy_verifier *verifier, eddy_bytes piece) {
    size_t size = EDDY_MIN(piece.size, sizeof verifier->column - verifier->column_size);
    eddy_copy(verifier->column + verifier->column_size, piece.data, size);
    verifier->column_size += size;
}

// The current column has been checked up to `row` of the table.
static void note_progress(eddy_verifier *verifier, uint64_t row) {
    eddy_row_range rows = verifier->rows;
    eddy_u128 values = (eddy_u128)verifier->column_index * (rows.stop - rows.start) +
                       (EDDY_MIN(row, rows.stop) - rows.start);
    uint64_t share = (uint64_t)(values / eddy_container_column_count(verifier->container));
    eddy_progress *progress = &verifier->progress;
    progress->rows_done = EDDY_MAX(progress->rows_done, rows.start + share);
    progress->bytes = verifier->fetcher.reader.counters.of[EDDY_COUNTER_BYTES_READ];
    eddy_reporter_update(&verifier->reporter, *progress);
}

static eddy_status verify_chunks(eddy_verifier *verifier, const eddy_array *array,
                                 const eddy_placement *place, eddy_audit *audit) {
    eddy_chunks chunks = eddy_layout_chunks(array);
    for (size_t i = 0; i < chunks.count; i++) {
        eddy_placement inside = {eddy_placed_rows(place, chunks.starts[i], chunks.starts[i + 1]),
                                 place->is_direct};
        eddy_array *chunk = NULL;
        EDDY_TRY(chunks.get(&chunk, array, i, &verifier->error));
        eddy_status status = verify(verifier, chunk, &inside, audit);
        eddy_array_release(chunk);
        EDDY_TRY(status);
    }
    return EDDY_OK;
}

static eddy_status verify_segment(eddy_verifier *verifier, const eddy_array *segment,
                                  const eddy_placement *place, eddy_audit *audit) {
    eddy_array *parsed = NULL;
    eddy_status status = eddy_fetch_array(&parsed, &verifier->fetcher, segment, &verifier->error);
    if (status == EDDY_OK) {
        status = verify(verifier, parsed, place, audit);
    } else {
        eddy_error_context(&verifier->error, "segment %u",
                           ((const eddy_segment_state *)segment->state)->index);
        eddy_audit_skip(audit, segment->length);
        status = eddy_verifier_report(verifier, status, place->rows);
    }
    eddy_array_release(parsed);
    eddy_fetcher_move_to(&verifier->fetcher, 0, 0);
    note_progress(verifier, place->is_direct ? place->rows.stop : verifier->rows.start);
    return status;
}

// Leaves `audit->zones.count` 0 if there is nothing to compare the data with.
static eddy_status start_audit(eddy_audit *audit, eddy_verifier *verifier, eddy_binding *binding) {
    const eddy_zoned_state *state = audit->zoned->state;
    eddy_status status = eddy_zones_read_with_extras(&audit->zones, &audit->extras, audit->zoned,
                                                     binding, &verifier->error);
    if (status != EDDY_OK) {
        audit->zones.count = 0;
        return eddy_verifier_report(verifier, status, audit->place.rows);
    }
    if (audit->extras.ignored_because != NULL) {
        eddy_error_set(&verifier->error, EDDY_OK, "%s ignored and not checked: %s",
                       state->source == EDDY_ZONES_FILE ? "the footer's statistics are"
                                                        : "the zone map is",
                       audit->extras.ignored_because);
        return eddy_verifier_report(verifier, EDDY_OK, audit->place.rows);
    }
    if (audit->extras.table == NULL)
        return EDDY_OK;
    size_t path_size = verifier->column_size;
    extend_path(verifier, eddy_bytes_of(" (zone map)"));
    status =
        verify(verifier, audit->extras.table, &(eddy_placement){audit->place.rows, false}, NULL);
    verifier->column_size = path_size;
    return status;
}

static eddy_status verify_zoned(eddy_verifier *verifier, const eddy_array *zoned,
                                const eddy_placement *place, eddy_audit *outer) {
    eddy_binding binding = {.reader = &verifier->fetcher.reader,
                            .arena = {.context = zoned->context}};
    eddy_audit *audit = eddy_arena_allocate(&binding.arena, sizeof *audit);
    if (audit == NULL)
        return eddy_fail_memory(&verifier->error);
    *audit = (eddy_audit){.outer = outer, .zoned = zoned, .place = *place};
    eddy_status status = start_audit(audit, verifier, &binding);
    if (status == EDDY_OK)
        status =
            verify(verifier, zoned->children[0], place, audit->zones.count > 0 ? audit : outer);
    eddy_tally_release(&audit->tally);
    eddy_arena_reset(&binding.arena);
    return status;
}

static eddy_status verify_child(eddy_verifier *verifier, const eddy_array *array, size_t index,
                                const eddy_placement *place) {
    const eddy_dtype *dtype = array->dtype->storage;
    const eddy_array *child = array->children[index];
    bool is_struct = array->encoding == &eddy_encoding_struct;
    bool is_codes = array->encoding == &eddy_encoding_dict && index == 0;
    bool is_elements = index == 0 && array->encoding->mask_rule && dtype->element != NULL;
    bool is_wrapped = eddy_array_function(array) != NULL ||
                      (index == 0 && array->encoding->nulls == EDDY_NULLS_FIRST_CHILD);

    size_t path_size = verifier->column_size;
    if (is_struct && dtype->fields[index].name.size > 0) {
        extend_path(verifier, eddy_bytes_of("."));
        extend_path(verifier, dtype->fields[index].name);
    } else if (is_elements) {
        extend_path(verifier, eddy_bytes_of("[]"));
    }
    bool is_aligned = (is_struct || is_codes || is_wrapped) && child->length == array->length;
    eddy_placement inside = {place->rows, place->is_direct && is_aligned};
    eddy_status status = verify(verifier, child, &inside, NULL);
    verifier->column_size = path_size;
    return status;
}

// Whether reading the array's rows may leave some of what is stored below it unread or unchecked.
static bool hides_values(const eddy_array *array) {
    bool hides = array->dtype->lane == EDDY_LANE_SPAN || array->encoding == &eddy_encoding_dict ||
                 array->encoding == &eddy_encoding_segment ||
                 array->encoding == &eddy_encoding_segments;
    for (size_t i = 0; i < array->child_count && !hides; i++)
        hides = hides_values(array->children[i]);
    return hides;
}

// A field that is picked from a struct in one segment shares it with the other columns, and must
// not take the blame for them.
static bool is_picked_field(const eddy_array *array) {
    return strcmp(array->encoding->id, "vortex.get_item") == 0;
}

// The children come first, since they can say more exactly where a fault is.
static eddy_status verify_node(eddy_verifier *verifier, const eddy_array *array,
                               const eddy_placement *place, eddy_audit *audit) {
    uint64_t earlier_faults = verifier->fault_count;
    bool is_opaque = array->dtype->lane == EDDY_LANE_SPAN || array->encoding == &eddy_encoding_dict;
    for (size_t i = 0; i < array->child_count && !is_picked_field(array); i++) {
        if (is_opaque || hides_values(array->children[i]))
            EDDY_TRY(verify_child(verifier, array, i, place));
    }
    if (array->validity != NULL && hides_values(array->validity))
        EDDY_TRY(verify(verifier, array->validity, place, NULL));
    if (verifier->fault_count > earlier_faults) {
        eddy_audit_skip(audit, array->length);
        return EDDY_OK;
    }
    // A constant or a sequence may have any number of rows, and stores nothing for them.
    bool stores_no_rows = array->encoding == &eddy_encoding_constant ||
                          array->encoding == &eddy_encoding_null ||
                          strcmp(array->encoding->id, "vortex.sequence") == 0;
    if (audit == NULL && stores_no_rows && array->validity == NULL)
        return EDDY_OK;
    return eddy_verify_rows(verifier, array, place, audit);
}

// Every row of `array` is added to `audit` or skipped. The depth is bounded by the parsers' limits.
static eddy_status verify(eddy_verifier *verifier, const eddy_array *array,
                          const eddy_placement *place, eddy_audit *audit) {
    EDDY_TRY(eddy_poll(array->context, &verifier->error));
    if (array->encoding == &eddy_encoding_zoned)
        return verify_zoned(verifier, array, place, audit);
    if (array->encoding == &eddy_encoding_segment)
        return verify_segment(verifier, array, place, audit);
    if (eddy_layout_chunks(array).count > 0 && array->validity == NULL)
        return verify_chunks(verifier, array, place, audit);
    return verify_node(verifier, array, place, audit);
}

static eddy_status verify_column(eddy_verifier *verifier, eddy_container *container, size_t index,
                                 eddy_row_range rows) {
    verifier->column_index = index;
    extend_path(verifier, eddy_container_column(container, index).name);
    eddy_array *column = NULL;
    eddy_status status = eddy_layout_column_to_verify(&column, container, index, &verifier->error);
    if (status == EDDY_OK)
        status = verify(verifier, column, &(eddy_placement){rows, true}, NULL);
    else
        status = eddy_verifier_report(verifier, status, rows);
    eddy_array_release(column);
    verifier->column_size = 0;
    return status;
}

// The columns check the checksums of the segments that they read, and say whose they are. If they
// find nothing, a last pass takes in the segments that no column reads.
static eddy_status verify_container(eddy_verifier *verifier, eddy_container *container,
                                    eddy_row_range rows) {
    uint64_t earlier_faults = verifier->fault_count;
    verifier->container = container;
    verifier->rows = rows;
    for (size_t i = 0; i < eddy_container_column_count(container); i++)
        EDDY_TRY(verify_column(verifier, container, i, rows));
    if (verifier->fault_count > earlier_faults)
        return EDDY_OK;
    eddy_status status = eddy_container_check_all(container, &verifier->error);
    return status == EDDY_OK ? EDDY_OK : eddy_verifier_report(verifier, status, rows);
}

static eddy_status verify_containers(eddy_verifier *verifier, const eddy_file *file) {
    for (size_t i = 0; i < file->container_count; i++) {
        eddy_container *container = file->containers[i];
        eddy_row_range rows = {file->starts[i], file->starts[i + 1]};
        eddy_status status = verify_container(verifier, container, rows);
        EDDY_TRY(eddy_source_vouch(container->source, status, &verifier->error));
    }
    verifier->progress.rows_done = verifier->progress.rows_total;
    eddy_reporter_finish(&verifier->reporter, verifier->progress);
    return EDDY_OK;
}

eddy_status eddy_file_verify(const eddy_file *file, const eddy_verify_options *options,
                             eddy_finding_sink *sink, void *user, eddy_error *err) {
    eddy_verify_options chosen;
    EDDY_TRY(eddy_options_copy(&chosen, sizeof chosen, options, err));
    eddy_verifier verifier = {
        .sink = sink,
        .user = user,
        .reporter = {.sink = chosen.progress, .user = chosen.progress_user},
        .progress = {.rows_total = eddy_file_row_count(file)},
    };
    eddy_watch watch;
    eddy_watch_init(&watch, chosen.cancel);
    eddy_watch *outer = eddy_watch_enter(&watch);
    eddy_fetcher_init(&verifier.fetcher, file->context, eddy_file_allowance(file), NULL);
    eddy_status status = verify_containers(&verifier, file);
    eddy_fetcher_release(&verifier.fetcher);
    eddy_watch_enter(outer);
    eddy_watch_release(&watch);
    if (status != EDDY_OK && err != NULL)
        *err = verifier.error;
    return status;
}
