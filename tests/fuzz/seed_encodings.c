// Writes seeds with every encoding and layout into FOLDER/node/ and FOLDER/file/, which must exist.
// They are the model's random cascades, as it gave them to the parsers.
//
// usage: seed_encodings FOLDER
#include <stdio.h>

#include "model/store.h"
#include "support/raw_file.h"

enum {
    SEEDS_PER_RECIPE = 8,
    LARGEST = 12000
};

typedef struct record {
    const eddy_array *array;
    raw_node node;
    struct record *next;
} record;

static const char *folder;
static uint64_t current_seed;
static record *records; // Of the current trial.

// NULL for an array that no parser made.
static const raw_node *node_of(const eddy_array *array) {
    const record *found = records;
    while (found != NULL && found->array != array)
        found = found->next;
    return found != NULL ? &found->node : NULL;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming): the linker's
eddy_status __real_test_parse(eddy_array **out, eddy_context *context, const test_node *node);
eddy_status __wrap_test_parse(eddy_array **out, eddy_context *context, const test_node *node);

eddy_status __wrap_test_parse(eddy_array **out, eddy_context *context, const test_node *node) {
    record *added = NEW(record, 1);
    added->node = (raw_node){node->id, node->metadata, .buffer_count = node->buffer_count};
    for (size_t i = 0; i < node->buffer_count; i++)
        added->node.buffers[i] = join_bytes(node->buffers[i], bytes_of(""));
    bool is_whole = true;
    for (size_t i = 0; i < TEST_MAX_PARTS && node->children[i] != NULL; i++) {
        added->node.children[i] = node_of(node->children[i]);
        is_whole &= added->node.children[i] != NULL;
    }
    eddy_status status = __real_test_parse(out, context, node);
    if (status == EDDY_OK && is_whole) {
        added->array = *out;
        added->next = records;
        records = added;
    }
    return status;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming)

static void save(const char *target, const char *kind, eddy_bytes bytes) {
    if (bytes.size > LARGEST)
        return;
    char path[1024];
    (void)snprintf(path, sizeof path, "%s/%s/%s-%llu", folder, target, kind,
                   (unsigned long long)current_seed);
    FILE *file = fopen(path, "wb");
    if (file == NULL || fwrite(bytes.data, 1, bytes.size, file) != bytes.size || fclose(file) != 0)
        trial_fail("cannot write %s", path);
}

// In the form that fuzz_node.c describes.
static void save_node(const eddy_array *array) {
    raw_file file = raw_file_start(trial_context);
    eddy_bytes segment = raw_serialize(&file, node_of(array));
    eddy_bytes dtype = raw_dtype(&file, array->dtype);
    uint64_t head = array->length | (uint64_t)dtype.size << 40;
    eddy_bytes seed = join_bytes((eddy_bytes){(const uint8_t *)&head, 7}, dtype);
    for (size_t i = 0; i < file.encodings.count; i++)
        seed = join_bytes(join_bytes(seed, bytes_of(file.encodings.items[i])), bytes_of(","));
    save("node", "encoding", join_bytes(join_bytes(seed, bytes_of("\n")), segment));
    raw_file_release(&file);
}

static eddy_flat_ref flat_of(raw_file *file, const eddy_array *array) {
    return raw_flat(file, node_of(array), array->length);
}

// Turns a list or a dictionary into the layout of that name, and anything else into chunks.
static eddy_flat_ref layout_of(raw_file *file, const eddy_array *array) {
    const char *id = node_of(array)->id;
    bool is_list =
        strcmp(id, "vortex.list") == 0 && is_nullable(array->dtype) == (array->validity != NULL);
    bool is_dict = strcmp(id, "vortex.dict") == 0;
    eddy_flat_ref children[3];
    if (!is_list && !is_dict) {
        children[0] = children[1] = flat_of(file, array);
        return raw_layout(file, "vortex.chunked", 2 * array->length, (eddy_bytes){0}, children, 2);
    }
    const eddy_array *indices = array->children[is_list];
    size_t count = 0;
    children[count++] = flat_of(file, array->children[!is_list]);
    children[count++] = flat_of(file, indices);
    if (is_list && array->validity != NULL)
        children[count++] = flat_of(file, array->validity);
    test_message metadata = {0};
    test_put_varint(&metadata, 1, indices->dtype->lane);
    test_put_varint(&metadata, 2, is_nullable(indices->dtype));
    return raw_layout(file, id, array->length, test_message_bytes(&metadata), children, count);
}

static bool are_parts_recorded(const eddy_array *array) {
    bool are_recorded = array->validity == NULL || node_of(array->validity) != NULL;
    for (size_t i = 0; i < array->child_count; i++)
        are_recorded &= node_of(array->children[i]) != NULL;
    return are_recorded;
}

static void save_file(const eddy_array *array) {
    raw_file file = raw_file_start(trial_context);
    eddy_flat_ref root =
        are_parts_recorded(array) ? layout_of(&file, array) : flat_of(&file, array);
    save("file", "encoding", raw_finish(&file, array->dtype, root));
    raw_file_release(&file);
}

static size_t recipe_count(void) {
    size_t count = 0;
    while (recipe_at(count) != NULL)
        count++;
    return count;
}

// An encoder's arrays are never parsed, so they give no seed here; make_seeds.py has those.
static void write_seeds(uint64_t seed) {
    records = NULL;
    current_seed = seed;
    const recipe *chosen = recipe_at(seed % recipe_count());
    for (size_t attempt = 0; attempt < 30; attempt++) {
        type dtype = draw_type(chosen->takes);
        size_t length = seed / recipe_count() == 0 && attempt < 3 ? 1030 : 1 + draw(40);
        column rows = (chosen->draw != NULL ? chosen->draw : draw_column)(dtype, length);
        const eddy_array *array = chosen->write(rows, (unsigned)draw(2));
        if (array != NULL && node_of(array) != NULL) {
            save_node(array);
            save_file(array);
            return;
        }
    }
}

static void write_all(void **state) {
    (void)state;
    run_trials(write_seeds, recipe_count() * SEEDS_PER_RECIPE);
}

int main(int count, char **arguments) {
    if (count != 2) {
        (void)fputs("usage: seed_encodings FOLDER\n", stderr);
        return 2;
    }
    folder = arguments[1];
    const struct CMUnitTest tests[] = {cmocka_unit_test(write_all)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
