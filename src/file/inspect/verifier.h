// What the parts of eddy_file_verify() share.
#pragma once

#include "eddy/inspect.h"
#include "file/inspect/tally.h"
#include "file/scan/fetch.h"
#include "file/zones.h"

typedef struct eddy_verifier {
    eddy_finding_sink *sink;
    void *user;
    eddy_fetcher fetcher;
    eddy_reporter reporter;
    eddy_progress progress;
    eddy_container *container; // The one being checked,
    eddy_row_range rows;       // where it lies in the table,
    size_t column_index;       // and how many of its columns are done.
    uint64_t fault_count;
    char column[512]; // The path to what is being checked.
    size_t column_size;
    eddy_error error; // Of the latest step. Findings are worded in it too.
} eddy_verifier;

// How the rows of an array lie in the table.
typedef struct eddy_placement {
    eddy_row_range rows;
    // Its row 0 is the first of `rows`. Otherwise any of its rows may serve any of those.
    bool is_direct;
} eddy_placement;

static inline eddy_row_range eddy_placed_rows(const eddy_placement *place, uint64_t start,
                                              uint64_t stop) {
    if (!place->is_direct)
        return place->rows;
    return (eddy_row_range){place->rows.start + start, place->rows.start + stop};
}

// Hands the sink the message in `verifier->error`, as a warning if `status` is EDDY_OK. A status
// that says nothing about the file is returned instead.
eddy_status eddy_verifier_report(eddy_verifier *verifier, eddy_status status, eddy_row_range rows);

// Compares stored statistics with the rows below them as those go by, in order.
typedef struct eddy_audit {
    struct eddy_audit *outer; // Over the same rows, and more.
    const eddy_array *zoned;
    eddy_placement place;
    eddy_zones zones;
    eddy_zone_extras extras;
    uint64_t row;     // The next to come.
    eddy_tally tally; // Of the zone so far.
    bool has_gap;     // Some of its rows could not be read.
} eddy_audit;

// The most rows that can come before a zone ends, in this audit or an outer one.
uint64_t eddy_audit_room(const eddy_audit *audit);

// Adds `count` rows, which there must be room for, to this audit and the outer ones.
eddy_status eddy_audit_add(eddy_audit *audit, eddy_verifier *verifier, const eddy_tally *tally,
                           uint64_t count);

// Passes over rows that cannot be read. The zones that hold them are not judged.
void eddy_audit_skip(eddy_audit *audit, uint64_t count);
