#include "file/scan/prune.h"

#include "array/constant.h"
#include "encodings/chunked.h"
#include "file/scan/zone_test.h"
#include "functions/dynamic.h"

// Past these a term is left open, which is always right. They bound the stack and the time.
enum {
    MAX_DEPTH = 32,
    MAX_VISITS = 20000
};

// What is asked of one column.
typedef struct question {
    eddy_pruner *pruner;
    const eddy_predicate *predicate;
    bool outcome;
    eddy_error *err;
} question;

size_t eddy_row_ranges_find(const eddy_row_ranges *ranges, uint64_t row) {
    size_t first = 0;
    for (size_t count = ranges->count; count > 0;) {
        bool is_before = ranges->items[first + count / 2].stop <= row;
        first += is_before ? count / 2 + 1 : 0;
        count = is_before ? count - count / 2 - 1 : count / 2;
    }
    return first;
}

// Ranges must come in the order of their starts.
static eddy_status append(eddy_row_ranges *ranges, eddy_pruner *pruner, eddy_row_range range,
                          eddy_error *err) {
    if (ranges->count == 0 || ranges->items[ranges->count - 1].stop < range.start)
        return eddy_list_push(pruner->results, ranges, err, range);
    eddy_row_range *last = &ranges->items[ranges->count - 1];
    last->stop = EDDY_MAX(last->stop, range.stop);
    return EDDY_OK;
}

// Appends the part of `from` that lies from `start` up to `stop`.
static eddy_status append_clipped(eddy_row_ranges *out, eddy_pruner *pruner,
                                  const eddy_row_ranges *from, uint64_t start, uint64_t stop,
                                  eddy_error *err) {
    for (size_t i = eddy_row_ranges_find(from, start);
         i < from->count && from->items[i].start < stop; i++) {
        eddy_row_range clipped = {EDDY_MAX(from->items[i].start, start),
                                  EDDY_MIN(from->items[i].stop, stop)};
        EDDY_TRY(append(out, pruner, clipped, err));
    }
    return EDDY_OK;
}

static eddy_status unite(eddy_row_ranges *into, eddy_pruner *pruner, const eddy_row_ranges *other,
                         eddy_error *err) {
    eddy_row_ranges left = *into;
    *into = (eddy_row_ranges){0};
    for (size_t i = 0, k = 0; i < left.count || k < other->count;) {
        bool is_left =
            k == other->count || (i < left.count && left.items[i].start < other->items[k].start);
        EDDY_TRY(append(into, pruner, is_left ? left.items[i++] : other->items[k++], err));
    }
    return EDDY_OK;
}

static eddy_status zones_of(const eddy_zones **out, eddy_pruner *pruner, const eddy_array *zoned,
                            eddy_error *err) {
    *out = eddy_memo_find(&pruner->known, zoned, 0);
    if (*out != NULL)
        return EDDY_OK;
    eddy_zones *zones = eddy_arena_allocate(&pruner->binding->arena, sizeof *zones);
    if (zones == NULL)
        return eddy_fail_memory(err);
    *out = zones;
    EDDY_TRY(eddy_zones_read(zones, zoned, pruner->binding, err));
    return eddy_memo_add(&pruner->known, &pruner->binding->arena, zoned, 0, zones, err);
}

static eddy_status open_zones(eddy_row_ranges *out, const question *asked, const eddy_array *zoned,
                              uint64_t start, const eddy_row_ranges *within) {
    const eddy_zones *zones = NULL;
    EDDY_TRY(zones_of(&zones, asked->pruner, zoned, asked->err));
    uint64_t stop = start + zoned->length;
    if (zones->count == 0)
        return append_clipped(out, asked->pruner, within, start, stop, asked->err);
    uint64_t checked = 0;
    uint64_t skipped = 0;
    for (size_t i = eddy_row_ranges_find(within, start);
         i < within->count && within->items[i].start < stop; i++) {
        uint64_t end = EDDY_MIN(within->items[i].stop, stop);
        uint64_t row = EDDY_MAX(within->items[i].start, start);
        for (size_t zone = (row - start) / zones->length; row < end; zone++, checked++) {
            uint64_t zone_start = start + zone * zones->length;
            uint64_t zone_stop = EDDY_MIN(zone_start + zones->length, stop);
            eddy_row_range rows = {row, EDDY_MIN(zone_stop, end)};
            if (eddy_zone_may_give(zones, zone, zone_stop - zone_start, asked->predicate,
                                   asked->outcome))
                EDDY_TRY(append(out, asked->pruner, rows, asked->err));
            else
                skipped++;
            row = rows.stop;
        }
    }
    // A file's own statistics count as a zone only when they spare us the real ones.
    bool is_file = ((const eddy_zoned_state *)zoned->state)->source == EDDY_ZONES_FILE;
    if (asked->pruner->counts_zones) {
        uint64_t *counters = asked->pruner->binding->reader->counters.of;
        counters[EDDY_COUNTER_ZONES_CHECKED] += is_file ? skipped : checked;
        counters[EDDY_COUNTER_ZONES_SKIPPED] += skipped;
    }
    return EDDY_OK;
}

// A partition column is one constant for each file.
static eddy_status test_constant(bool *passes, const question *asked, const eddy_array *array) {
    eddy_binding binding = {.reader = asked->pruner->binding->reader,
                            .arena = {.context = array->context}};
    eddy_cursor *cursor = NULL;
    eddy_vector bits;
    eddy_status status =
        eddy_cursor_open_test(&cursor, array, asked->predicate, &binding, asked->err);
    if (status == EDDY_OK)
        status = eddy_cursor_read(&bits, cursor, &(eddy_rows){.count = 1}, asked->err);
    if (status == EDDY_OK)
        *passes = (*(const uint64_t *)bits.data & 1) != 0;
    eddy_arena_reset(&binding.arena);
    return status;
}

// Row 0 of `array` is row `start` of the file.
static eddy_status prune_array(eddy_row_ranges *out, const question *asked, const eddy_array *array,
                               uint64_t start, const eddy_row_ranges *within) {
    uint64_t stop = start + array->length;
    if (start == stop || !eddy_row_ranges_touch(within, start, stop))
        return EDDY_OK;
    if (array->validity_kind == EDDY_ALL_INVALID && asked->outcome)
        return EDDY_OK;
    if (array->encoding == &eddy_encoding_zoned) {
        const eddy_zoned_state *zoned = array->state;
        if (asked->pruner->skips_zone_maps && zoned->source != EDDY_ZONES_FILE) {
            if (asked->pruner->wishes != NULL)
                eddy_wish_for_zone_table(asked->pruner->wishes, zoned);
            return prune_array(out, asked, array->children[0], start, within);
        }
        eddy_row_ranges open = {0};
        EDDY_TRY(open_zones(&open, asked, array, start, within));
        return prune_array(out, asked, array->children[0], start, &open);
    }
    const eddy_scalar *constant = eddy_array_as_constant(array);
    if (constant != NULL && !constant->is_null && array->dtype->lane != EDDY_LANE_SPAN) {
        bool passes = false;
        EDDY_TRY(test_constant(&passes, asked, array));
        if (passes != asked->outcome)
            return EDDY_OK;
    }
    if (array->encoding != &eddy_encoding_chunked)
        return append_clipped(out, asked->pruner, within, start, stop, asked->err);
    for (size_t i = 0; i < array->child_count; i++)
        EDDY_TRY(prune_array(out, asked, array->children[i], start + eddy_chunked_starts(array)[i],
                             within));
    return EDDY_OK;
}

// `*out` starts as `*within`.
static eddy_status prune_dynamic(eddy_row_ranges *out, question asked, const eddy_array *node,
                                 const eddy_row_ranges *within) {
    const eddy_dynamic *dynamic = eddy_array_as_dynamic(node);
    eddy_arena *arena = asked.pruner->results;
    eddy_scalar *value = eddy_dynamic_bound_get(dynamic->bound);
    if (value == NULL) {
        if (dynamic->otherwise != asked.outcome)
            *out = (eddy_row_ranges){0};
        return EDDY_OK;
    }
    EDDY_TRY(eddy_scalar_tie(arena, value, asked.err));
    if (value->dtype->lane == EDDY_LANE_SPAN)
        return EDDY_OK;
    eddy_predicate predicate;
    EDDY_TRY(eddy_predicate_compare(&predicate, arena, dynamic->comparison, value, asked.err));
    asked.predicate = &predicate;
    const eddy_array *column = node->children[0];
    const eddy_function *cast = eddy_array_function(column);
    if (cast != NULL && cast->is_identity != NULL && cast->is_identity(column))
        column = column->children[0];
    *out = (eddy_row_ranges){0};
    return prune_array(out, &asked, column, 0, within);
}

static eddy_status prune_term(eddy_row_ranges *out, eddy_pruner *pruner, eddy_term *term,
                              bool outcome, const eddy_row_ranges *within, int depth,
                              eddy_error *err);

static eddy_status prune_logic(eddy_row_ranges *out, eddy_pruner *pruner, eddy_term *term,
                               bool outcome, const eddy_row_ranges *within, int depth,
                               eddy_error *err) {
    if (pruner->terms != NULL)
        EDDY_TRY(eddy_term_operands(pruner->terms, term, err));
    if (term->operands == NULL)
        return EDDY_OK;
    bool needs_all = (term->op == EDDY_OP_AND) == outcome;
    *out = needs_all ? *within : (eddy_row_ranges){0};
    for (size_t i = 0; i < term->operand_count; i++) {
        eddy_row_ranges open = {0};
        EDDY_TRY(prune_term(&open, pruner, term->operands[i], outcome, needs_all ? out : within,
                            depth + 1, err));
        if (needs_all)
            *out = open;
        else
            EDDY_TRY(unite(out, pruner, &open, err));
        if (!needs_all && out->count == within->count &&
            memcmp(out->items, within->items, out->count * sizeof *out->items) == 0)
            break;
    }
    return EDDY_OK;
}

static eddy_status prune_term(eddy_row_ranges *out, eddy_pruner *pruner, eddy_term *term,
                              bool outcome, const eddy_row_ranges *within, int depth,
                              eddy_error *err) {
    static const eddy_predicate IS_TRUE = {.kind = EDDY_PREDICATE_INTEGER_RANGE,
                                           .integers = {{{1}}, {{1}}}};
    *out = *within;
    if (within->count == 0 || depth == MAX_DEPTH || ++pruner->visits > MAX_VISITS)
        return EDDY_OK;
    if (term->op == EDDY_OP_AND || term->op == EDDY_OP_OR)
        return prune_logic(out, pruner, term, outcome, within, depth, err);
    if (term->op == EDDY_OP_NOT && !term->has_nulls)
        return prune_term(out, pruner, term->arguments[0], !outcome, within, depth + 1, err);
    if (term->op == (outcome ? EDDY_OP_FALSE : EDDY_OP_TRUE))
        *out = (eddy_row_ranges){0};

    const eddy_term *load = term->op == EDDY_OP_TRUTH ? term->arguments[0] : term;
    question asked = {pruner, &IS_TRUE, outcome, err};
    if (term->op == EDDY_OP_LOAD_TEST) {
        load = term->subject;
        asked.predicate = term->predicate;
    }
    if (load->op != EDDY_OP_LOAD || load->offset != 0)
        return EDDY_OK;
    if (eddy_array_as_dynamic(load->array) != NULL) {
        bool is_known = pruner->terms == NULL && term->op != EDDY_OP_LOAD_TEST;
        return is_known ? prune_dynamic(out, asked, load->array, within) : EDDY_OK;
    }
    *out = (eddy_row_ranges){0};
    return prune_array(out, &asked, load->array, 0, within);
}

eddy_status eddy_prune(eddy_row_ranges *out, eddy_pruner *pruner, eddy_term *term, bool outcome,
                       const eddy_row_ranges *within, eddy_error *err) {
    pruner->visits = 0;
    pruner->counts_zones = outcome && !pruner->skips_zone_maps;
    eddy_row_ranges all = *within;
    return prune_term(out, pruner, term, outcome, &all, 0, err);
}
