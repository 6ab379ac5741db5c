// Writes a million made-up taxi trips as a Vortex file, handing Eddy one Arrow batch at a time.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "eddy/eddy.h"

enum {
    COLUMNS = 4,
    BATCHES = 100,
    ROWS = 10000,
    FIRST_DAY = 19723 // 2024-01-01.
};

// A real program would get these structs from an Arrow library.
typedef struct batch {
    int64_t trip[ROWS];
    int32_t day[ROWS];
    int8_t city[ROWS];
    double fare[ROWS];
    const void *buffers[COLUMNS][2];
    struct ArrowArray columns[COLUMNS];
    struct ArrowArray *children[COLUMNS];
    struct ArrowArray cities;
} batch;

static void keep_schema(struct ArrowSchema *schema) {
    schema->release = NULL;
}

static void keep_array(struct ArrowArray *array) {
    array->release = NULL;
}

static void free_batch(struct ArrowArray *array) {
    free(array->private_data);
    array->release = NULL;
}

static uint32_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33);
}

static struct ArrowArray fill_batch(batch *rows, int64_t first, uint64_t *random) {
    static const int32_t OFFSETS[] = {0, 6, 10, 15, 20};
    static const void *cities[] = {NULL, OFFSETS, "LisbonOsloQuitoSeoul"};
    static const void *no_nulls[] = {NULL};
    for (int i = 0; i < ROWS; i++) {
        rows->trip[i] = first + i;
        rows->day[i] = (int32_t)(FIRST_DAY + (first + i) / 2750);
        rows->city[i] = (int8_t)(next_random(random) % 4);
        rows->fare[i] = (300 + next_random(random) % 6000) / 100.0;
    }
    const void *values[COLUMNS] = {rows->trip, rows->day, rows->city, rows->fare};
    for (int i = 0; i < COLUMNS; i++) {
        rows->buffers[i][0] = NULL;
        rows->buffers[i][1] = values[i];
        rows->columns[i] = (struct ArrowArray){
            .length = ROWS, .n_buffers = 2, .buffers = rows->buffers[i], .release = keep_array};
        rows->children[i] = &rows->columns[i];
    }
    rows->cities =
        (struct ArrowArray){.length = 4, .n_buffers = 3, .buffers = cities, .release = keep_array};
    rows->columns[2].dictionary = &rows->cities;
    return (struct ArrowArray){
        .length = ROWS,
        .n_buffers = 1,
        .buffers = no_nulls,
        .n_children = COLUMNS,
        .children = rows->children,
        .release = free_batch,
        .private_data = rows,
    };
}

static eddy_status start(eddy_writer **out, eddy_context *context, const char *path,
                         eddy_error *err) {
    struct ArrowSchema text = {.format = "u", .release = keep_schema};
    struct ArrowSchema trip = {.name = "trip", .format = "l", .release = keep_schema};
    struct ArrowSchema day = {.name = "day", .format = "tdD", .release = keep_schema};
    struct ArrowSchema city = {
        .name = "city", .format = "c", .dictionary = &text, .release = keep_schema};
    struct ArrowSchema fare = {.name = "fare", .format = "g", .release = keep_schema};
    struct ArrowSchema *columns[COLUMNS] = {&trip, &day, &city, &fare};
    struct ArrowSchema table = {
        .format = "+s", .n_children = COLUMNS, .children = columns, .release = keep_schema};
    eddy_writer_options options = {.struct_size = sizeof options,
                                   .threads = eddy_available_threads()};
    return eddy_writer_open_arrow(out, context, path, &table, &options, err);
}

static eddy_status append_trips(eddy_writer *writer, eddy_error *err) {
    uint64_t random = 1;
    eddy_status status = EDDY_OK;
    for (int64_t i = 0; i < BATCHES && status == EDDY_OK; i++) {
        batch *rows = malloc(sizeof *rows);
        if (rows == NULL) {
            *err = (eddy_error){.status = EDDY_ENOMEM, .message = "out of memory"};
            return EDDY_ENOMEM;
        }
        struct ArrowArray array = fill_batch(rows, i * ROWS, &random);
        status = eddy_writer_append_arrow(writer, NULL, &array, err);
    }
    return status;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("Usage: write_trips FILE\n", stderr);
        return 2;
    }
    eddy_error err;
    eddy_context *context = NULL;
    eddy_writer *writer = NULL;
    eddy_status status = eddy_context_new(&context, NULL, &err);
    if (status == EDDY_OK)
        status = start(&writer, context, argv[1], &err);
    if (status == EDDY_OK)
        status = append_trips(writer, &err);
    if (status == EDDY_OK)
        status = eddy_writer_finish(writer, &err);
    if (status == EDDY_OK) {
        printf("Wrote %" PRIu64 " rows in %" PRIu64 " bytes.\n", eddy_writer_row_count(writer),
               eddy_writer_byte_count(writer));
    } else {
        fprintf(stderr, "write_trips: %s\n", err.message);
    }
    eddy_writer_release(writer);
    eddy_context_release(context);
    return status != EDDY_OK;
}
