// Judging stored statistics. What a scan would believe is a fault if it is wrong, and the rest a
// warning.
#include <inttypes.h>
#include <math.h>

#include "file/inspect/verifier.h"
#include "file/summary.h"

// One finished zone.
typedef struct hearing {
    eddy_verifier *verifier;
    const eddy_audit *audit;
    size_t zone;
    eddy_row_range rows;
    bool is_footer;
    const char *source;
} hearing;

typedef struct value_text {
    char text[100];
} value_text;

static value_text describe(const eddy_scalar *value) {
    value_text out = {"none"};
    if (value != NULL && eddy_scalar_format(out.text, sizeof out.text, value) >= sizeof out.text)
        memcpy(out.text + sizeof out.text - sizeof "...", "...", sizeof "...");
    return out;
}

// With an excuse, a wrong count is only a warning.
static eddy_status judge_count(const hearing *at, const char *name, const eddy_vector *stored,
                               uint64_t actual, const char *excuse) {
    if (!eddy_zone_has(stored, at->zone) || eddy_zone_count_is(stored, at->zone, actual))
        return EDDY_OK;
    eddy_status verdict = excuse[0] != '\0' ? EDDY_OK : EDDY_ECORRUPT;
    eddy_error_set(&at->verifier->error, verdict,
                   "%s gives a %s count of %" PRIu64 ", but the data's is %" PRIu64 "%s",
                   at->source, name, ((const uint64_t *)stored->data)[at->zone], actual, excuse);
    return eddy_verifier_report(at->verifier, verdict, at->rows);
}

static eddy_status judge_value(const hearing *at, const eddy_scalar *stored, bool is_max,
                               bool is_doubtful) {
    const eddy_audit *audit = at->audit;
    const eddy_scalar *actual = is_max ? audit->tally.max : audit->tally.min;
    bool is_nan = isnan(eddy_scalar_as_float(stored));
    bool is_above = actual != NULL && eddy_bound_is_less(actual, stored);
    bool is_below = actual != NULL && eddy_bound_is_less(stored, actual);
    if (actual != NULL && !is_above && !is_below && !is_nan)
        return EDDY_OK;

    bool is_no_bound = is_max ? is_below : is_above;
    bool is_believed = is_max ? audit->zones.is_max_exact : audit->zones.is_min_exact;
    bool is_called_exact =
        is_max ? audit->extras.is_max_called_exact : audit->extras.is_min_called_exact;
    const char *excuse = "";
    if (is_nan && audit->tally.nan_count > 0)
        return EDDY_OK; // A writer may choose to let NaN in, and that is read as "not known".
    if (is_nan)
        excuse = "; Eddy ignores a bound that is NaN";
    else if (is_no_bound && is_doubtful)
        excuse = "; Vortex before 0.76 could store one too low, so Eddy ignores it";
    else if (!is_no_bound && !is_believed && is_called_exact)
        excuse = "; Vortex before 0.86 calls a cut string exact, so Eddy takes it as a bound";
    else if (!is_no_bound && !is_believed)
        return EDDY_OK;
    eddy_status verdict = excuse[0] != '\0' ? EDDY_OK : EDDY_ECORRUPT;
    eddy_error_set(&at->verifier->error, verdict, "%s gives a %s of %s, but the data's is %s%s",
                   at->source, is_max ? "maximum" : "minimum", describe(stored).text,
                   describe(actual).text, excuse);
    return eddy_verifier_report(at->verifier, verdict, at->rows);
}

static eddy_status judge_bound(const hearing *at, const eddy_vector *bounds, bool is_max) {
    if (!eddy_zone_has(bounds, at->zone))
        return EDDY_OK;
    const eddy_array *zoned = at->audit->zoned;
    eddy_scalar *stored = NULL;
    eddy_status status = eddy_vector_scalar(&stored, zoned->context, zoned->dtype, bounds, at->zone,
                                            &at->verifier->error);
    if (status != EDDY_OK)
        return eddy_verifier_report(at->verifier, status, at->rows);
    status = judge_value(at, stored, is_max, bounds == &at->audit->extras.doubtful_max);
    eddy_scalar_release(stored);
    return status;
}

// A sum of floats depends on their order, and so is not judged.
static eddy_status judge_sum(const hearing *at) {
    const eddy_vector *stored = &at->audit->extras.sum;
    const eddy_tally *tally = &at->audit->tally;
    if (!eddy_zone_has(stored, at->zone) || eddy_lane_is_float(stored->lane))
        return EDDY_OK;
    if (!tally->has_overflowed &&
        eddy_i256_compare(eddy_i256_load(stored->data, stored->lane, at->zone), tally->sum) == 0)
        return EDDY_OK;
    eddy_error_set(&at->verifier->error, EDDY_OK,
                   "%s gives a sum that is not the data's; Vortex leaves out batches that "
                   "overflow, so Eddy ignores sums",
                   at->source);
    return eddy_verifier_report(at->verifier, EDDY_OK, at->rows);
}

static eddy_status judge_zone(const eddy_audit *audit, eddy_verifier *verifier) {
    const eddy_zones *zones = &audit->zones;
    const eddy_zoned_state *state = audit->zoned->state;
    hearing at = {.verifier = verifier, .audit = audit, .zone = (audit->row - 1) / zones->length};
    at.rows = eddy_placed_rows(&audit->place, at.zone * zones->length, audit->row);
    at.is_footer = state->source == EDDY_ZONES_FILE;
    at.source = at.is_footer ? "the footer" : "the zone map";

    bool may_have_lost_nulls =
        at.is_footer && audit->zoned->dtype->storage->kind == EDDY_KIND_STRUCT &&
        audit->tally.null_count == 0 && eddy_container_may_be_old(state->container);
    EDDY_TRY(judge_count(&at, "null", &zones->null_count, audit->tally.null_count,
                         may_have_lost_nulls ? "; Vortex 0.36 loses the nulls of structs" : ""));
    EDDY_TRY(judge_count(&at, "NaN", &zones->nan_count, audit->tally.nan_count, ""));
    EDDY_TRY(judge_bound(&at, &zones->min, false));
    EDDY_TRY(judge_bound(&at, &zones->max, true));
    EDDY_TRY(judge_bound(&at, &audit->extras.doubtful_max, true));
    return judge_sum(&at);
}

uint64_t eddy_audit_room(const eddy_audit *audit) {
    uint64_t room = UINT64_MAX;
    for (; audit != NULL; audit = audit->outer)
        room = EDDY_MIN(room, audit->zones.length - audit->row % audit->zones.length);
    return room;
}

eddy_status eddy_audit_add(eddy_audit *audit, eddy_verifier *verifier, const eddy_tally *tally,
                           uint64_t count) {
    for (; audit != NULL; audit = audit->outer) {
        eddy_tally_merge(&audit->tally, tally);
        audit->row += count;
        if (audit->row % audit->zones.length != 0 && audit->row != audit->zoned->length)
            continue;
        if (!audit->has_gap)
            EDDY_TRY(judge_zone(audit, verifier));
        eddy_tally_release(&audit->tally);
        audit->has_gap = false;
    }
    return EDDY_OK;
}

void eddy_audit_skip(eddy_audit *audit, uint64_t count) {
    for (; audit != NULL && count > 0; audit = audit->outer) {
        eddy_tally_release(&audit->tally);
        audit->row += count;
        audit->has_gap = audit->row % audit->zones.length != 0;
    }
}
