// JSON as a format of the text reader.
#include "text/read/json_shape.h"

enum {
    LEAST_ROWS = 64, // In a chunk, since each makes an array for every column.
    MOST_CHUNK_SIZE = 4 << 20,
    MOST_CELLS = 512 << 10, // A short row takes as much memory as any, so rows are limited too.
    MOST_NOTES = 10
};

static eddy_status detect(size_t *skip, eddy_text_job *job, eddy_bytes start, bool is_whole,
                          eddy_error *err) {
    (void)is_whole;
    eddy_json_state *state = eddy_arena_zeroed(job->arena, 1, sizeof *state);
    if (state == NULL)
        return eddy_fail_memory(err);
    job->state = state;
    state->layout = eddy_json_layout_detect(start);
    *skip = state->layout.start;
    size_t wanted = EDDY_MIN(LEAST_ROWS * state->layout.first_row_size, MOST_CHUNK_SIZE);
    if (job->options->batch_bytes == 0)
        job->chunk_size = EDDY_MAX(job->chunk_size, wanted);
    return EDDY_OK;
}

static size_t cut(const eddy_text_job *job, eddy_bytes text) {
    const eddy_json_state *state = job->state;
    size_t most_rows = state->columns > 0 ? MOST_CELLS / state->columns : SIZE_MAX;
    return eddy_json_cut(&state->layout, text, EDDY_MAX(most_rows, LEAST_ROWS));
}

static eddy_status merge(eddy_text_job *job, const void *survey, eddy_error *err) {
    eddy_json_state *state = job->state;
    return eddy_json_shape_merge(&state->row, survey, eddy_json_most_row_keys(&state->layout),
                                 job->arena, err);
}

// The way to a place, from its end. A step without a name is to the elements of a list or a map.
typedef struct path {
    const struct path *parent;
    const eddy_bytes *name;
} path;

static void print_path(eddy_printer *printer, const path *place) {
    if (place == NULL)
        return;
    print_path(printer, place->parent);
    if (place->name == NULL)
        eddy_print(printer, "[]");
    else
        eddy_print(printer, "%s%s", place->parent != NULL ? "." : "",
                   eddy_json_excerpt_of(*place->name, 0).text);
}

// Tells of the places whose type might surprise.
static void print_notes(eddy_printer *printer, const eddy_json_shape *shape, const path *place,
                        size_t *count) {
    if (shape->is_given)
        return;
    if ((shape->role == EDDY_ROLE_JSON || shape->role == EDDY_ROLE_MAP) && ++*count <= MOST_NOTES) {
        print_path(printer, place);
        eddy_print(printer, shape->role == EDDY_ROLE_MAP
                                ? ": a map, since its objects have so many different keys\n"
                                : ": JSON text, since no other type holds all of its values\n");
    }
    if (shape->role == EDDY_ROLE_LIST || shape->role == EDDY_ROLE_MAP)
        print_notes(printer, shape->role == EDDY_ROLE_LIST ? shape->element : shape->map_value,
                    &(path){place, NULL}, count);
    for (size_t i = 0; shape->role == EDDY_ROLE_STRUCT && i < shape->keys.list.count; i++) {
        const eddy_json_key *key = &shape->keys.list.items[i];
        print_notes(printer, key->shape, &(path){place, &key->name}, count);
    }
}

static void describe(eddy_printer *printer, const eddy_text_job *job) {
    const eddy_json_state *state = job->state;
    const char *rows = state->layout.has_objects ? "objects" : "values";
    if (state->layout.is_array)
        eddy_print(printer, "layout: a JSON array of %s\n", rows);
    else if (state->row.count == 1 && !job->is_sampled)
        eddy_print(printer, "layout: one JSON document, which is one row\n");
    else
        eddy_print(printer, "layout: JSON %s, one after another\n", rows);
    size_t count = 0;
    print_notes(printer, state->table, NULL, &count);
    if (count > MOST_NOTES)
        eddy_print(printer, "%zu more places are JSON text or maps\n", count - MOST_NOTES);
}

const eddy_text_parser eddy_json_parser = {
    .detect = detect,
    .cut = cut,
    .survey = eddy_json_survey,
    .merge = merge,
    .settle = eddy_json_settle,
    .convert = eddy_json_convert,
    .describe = describe,
    .long_row_cause = "a bracket is not closed",
};
