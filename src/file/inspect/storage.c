#include "file/inspect/storage.h"

#include "encodings/registry.h"
#include "file/layout.h"
#include "file/serialized.h"
#include "io/pager.h"

enum {
    MAX_DEPTH = 160,
    BUFFER_SPEC_SIZE = 8
};
enum {
    ARRAY_ID_SLOT = 0,
    ARRAY_CHILDREN_SLOT = 2,
    ARRAY_BUFFERS_SLOT = 3
};

// In place of a field's index: all of a node belongs to the column.
#define WHOLE SIZE_MAX

typedef struct node {
    eddy_storage_node shown;
    size_t slot;         // Among its parent's children, which are kept in this order.
    struct node *latest; // The last child whose slot is below that of the latest one found.
} node;

typedef struct walker {
    eddy_arena *arena;
    eddy_container *container;
    eddy_counters counters;
    eddy_bytes buffer_specs; // Of the segment at hand.
    size_t visits_left;      // Tables can be shared, so their size alone does not bound the work.
    unsigned depth;
    eddy_error *problem;
    eddy_error error;
} walker;

// Where a stored node stands.
typedef struct place {
    node *parent;
    size_t slot;
    eddy_bytes role;
    const eddy_dtype *dtype; // NULL where it is of no help in naming children.
    size_t field;            // The one field that belongs to the column, or WHOLE.
    bool is_zone_table;      // Its encodings are left out.
} place;

// The names of the first children.
static const struct {
    const char *id;
    bool is_layout;
    const char *roles[3];
} ROLES[] = {
    {"vortex.dict", true, {"values", "codes"}},
    {"vortex.list", true, {"elements", "offsets", "validity"}},
    {"vortex.stats", true, {"", "zones"}},
    {"vortex.zoned", true, {"", "zones"}},
    {"vortex.alprd", false, {"left", "right"}},
    {"vortex.datetimeparts", false, {"days", "seconds", "subseconds"}},
    {"vortex.dict", false, {"codes", "values"}},
    {"vortex.fixed_size_list", false, {"elements", "validity"}},
    {"vortex.list", false, {"elements", "offsets", "validity"}},
    {"vortex.listview", false, {"elements", "offsets", "sizes"}},
    {"vortex.masked", false, {"", "validity"}},
    {"vortex.primitive", false, {"validity"}},
    {"vortex.bool", false, {"validity"}},
    {"vortex.runend", false, {"ends", "values"}},
    {"vortex.sparse", false, {"indices", "values"}},
    {"vortex.varbin", false, {"offsets", "validity"}},
    {"vortex.varbinview", false, {"validity"}},
};

static eddy_bytes role_of(const eddy_storage_node *parent, size_t index) {
    for (size_t i = 0; i < EDDY_COUNT_OF(ROLES) && index < EDDY_COUNT_OF(ROLES[0].roles); i++) {
        if (ROLES[i].is_layout == parent->is_layout && eddy_bytes_are(parent->id, ROLES[i].id) &&
            ROLES[i].roles[index] != NULL)
            return eddy_bytes_of(ROLES[i].roles[index]);
    }
    return eddy_bytes_of("");
}

// The place of a node's child. False if the child belongs to another column.
static bool place_child(place *out, node *parent, const place *above, size_t index, size_t count) {
    const eddy_storage_node *shown = &parent->shown;
    const eddy_dtype *dtype = above->dtype != NULL ? above->dtype->storage : NULL;
    *out = (place){parent, index, role_of(shown, index), NULL, WHOLE, above->is_zone_table};
    out->is_zone_table |= eddy_bytes_are(out->role, "zones");

    if (eddy_bytes_are(shown->id, "vortex.struct") && dtype != NULL &&
        dtype->kind == EDDY_KIND_STRUCT && count >= dtype->field_count) {
        size_t first = count - dtype->field_count;
        bool is_field = index >= first;
        out->slot = is_field ? index - first + 1 : 0;
        out->role = is_field ? dtype->fields[index - first].name : eddy_bytes_of("validity");
        out->dtype = is_field ? dtype->fields[index - first].dtype : NULL;
        return above->field == WHOLE || index == first + above->field;
    }
    bool is_chunked = eddy_bytes_are(shown->id, "vortex.chunked");
    if (is_chunked && !shown->is_layout && index == 0) {
        out->role = eddy_bytes_of("offsets");
    } else if (eddy_bytes_are(out->role, "elements")) {
        out->dtype = dtype != NULL ? dtype->element : NULL;
    } else if (is_chunked || (index == 0 && out->role.size == 0) ||
               eddy_bytes_are(out->role, "values")) {
        out->slot = is_chunked ? 1 : index;
        out->dtype = dtype;
        out->field = above->field;
    }
    return above->field == WHOLE || out->field != WHOLE;
}

static eddy_status copy_text(eddy_bytes *text, walker *state) {
    uint8_t *copy = eddy_arena_zeroed(state->arena, text->size + 1, 1);
    if (copy == NULL)
        return eddy_fail_memory(&state->error);
    eddy_copy(copy, text->data, text->size);
    text->data = copy;
    return EDDY_OK;
}

static eddy_status find_or_add(node **out, walker *state, const place *at, eddy_bytes id,
                               bool is_layout) {
    node *parent = at->parent;
    if (parent->latest != NULL && parent->latest->slot >= at->slot)
        parent->latest = NULL;
    const eddy_storage_node **link =
        parent->latest != NULL ? &parent->latest->shown.next_sibling : &parent->shown.first_child;
    for (; *link != NULL && ((const node *)*link)->slot <= at->slot;
         link = &(*out)->shown.next_sibling) {
        *out = (node *)*link;
        if ((*out)->slot < at->slot)
            parent->latest = *out;
        else if (eddy_bytes_equal((*out)->shown.id, id))
            return EDDY_OK;
    }
    node *added = *out = eddy_arena_zeroed(state->arena, 1, sizeof *added);
    if (added == NULL)
        return eddy_fail_memory(&state->error);
    added->slot = at->slot;
    added->shown = (eddy_storage_node){
        .id = id,
        .role = at->role,
        .is_layout = is_layout,
        .is_known = is_layout ? eddy_layout_is_known(id)
                              : eddy_encoding_find_in(state->arena->context, id) != NULL,
        .next_sibling = *link,
    };
    *link = &added->shown;
    EDDY_TRY(copy_text(&added->shown.id, state));
    return copy_text(&added->shown.role, state);
}

// Keeps the first complaint about the file, and lets the walk go on.
static eddy_status tolerate(walker *state, eddy_status status) {
    if (status == EDDY_OK || eddy_status_is_external(status))
        return status;
    if (state->problem->status == EDDY_OK)
        *state->problem = state->error;
    return EDDY_OK;
}

static eddy_status visit(node **out, walker *state, const place *at, eddy_table table,
                         bool is_layout, size_t cost) {
    const eddy_container *container = state->container;
    const char *kind = is_layout ? "layout" : "encoding";
    size_t index = eddy_table_uint(table, is_layout ? EDDY_LAYOUT_ID_SLOT : ARRAY_ID_SLOT, 2);
    EDDY_TRY(eddy_flatbuffer_check(table.buffer, is_layout ? "the layout" : "an array's metadata",
                                   &state->error));
    if (state->depth == MAX_DEPTH)
        return eddy_fail(&state->error, EDDY_ELIMIT,
                         "layouts and encodings are nested deeper than the limit of %d", MAX_DEPTH);
    if (cost > state->visits_left)
        return eddy_fail_corrupt(&state->error, "%ss repeat far more than their size allows", kind);
    state->visits_left -= cost;
    if (index >= (is_layout ? container->layout_id_count : container->encodings.count))
        return eddy_fail_corrupt(&state->error, "%s %zu is not listed in the footer", kind, index);
    eddy_bytes id = (is_layout ? container->layout_ids : container->encodings.ids)[index];
    EDDY_TRY(find_or_add(out, state, at, id, is_layout));
    (*out)->shown.count++;
    if ((*out)->shown.is_known)
        return EDDY_OK;
    return tolerate(state, eddy_fail(&state->error, EDDY_EUNSUPPORTED,
                                     "the %s \"%.*s\" is not known", kind, EDDY_BYTES_ARGS(id)));
}

// These add the bytes that they find to `*size`, on failure too.
typedef eddy_status walk_function(uint64_t *size, walker *state, const place *at, eddy_table table);

static eddy_status walk_children(uint64_t *size, walker *state, node *parent, const place *at,
                                 eddy_table_list children, walk_function *walk) {
    eddy_status status = EDDY_OK;
    state->depth++;
    for (size_t i = 0; i < children.count && status == EDDY_OK; i++) {
        place below;
        if (place_child(&below, parent, at, i, children.count))
            status = walk(size, state, &below, eddy_table_at(children, i));
    }
    state->depth--;
    return status;
}

static eddy_status walk_array(uint64_t *size, walker *state, const place *at, eddy_table table) {
    eddy_bytes buffers = eddy_table_bytes(table, ARRAY_BUFFERS_SLOT, sizeof(uint16_t));
    eddy_table_list children = eddy_table_children(table, ARRAY_CHILDREN_SLOT);
    node *self = NULL;
    EDDY_TRY(visit(&self, state, at, table, false, 1 + buffers.size + children.count));
    uint64_t own = 0;
    for (size_t i = 0; i < buffers.size; i += sizeof(uint16_t)) {
        size_t offset = (size_t)eddy_load_u16(buffers.data + i) * BUFFER_SPEC_SIZE;
        if (offset < state->buffer_specs.size)
            own += eddy_load_u32(state->buffer_specs.data + offset + 4);
    }
    eddy_status status = walk_children(&own, state, self, at, children, walk_array);
    self->shown.size += own;
    *size += own;
    return status;
}

static eddy_status walk_segment(uint64_t *size, walker *state, const place *at,
                                eddy_segment_place where) {
    eddy_buffer segment;
    EDDY_TRY(
        eddy_buffer_new(&segment, state->container->source->context, where.size, &state->error));
    EDDY_TRY(eddy_pager_wrap(&segment, state->container->source, where.offset, &state->counters,
                             &state->error));
    eddy_flatbuffer metadata = {0};
    size_t layout_visits = state->visits_left;
    eddy_status status = eddy_serialized_metadata(&metadata.bytes, segment, &state->error);
    if (status == EDDY_OK) {
        eddy_table array = eddy_flatbuffer_root(&metadata);
        state->buffer_specs = eddy_table_bytes(array, 1, BUFFER_SPEC_SIZE);
        state->visits_left = metadata.bytes.size;
        status = walk_array(size, state, at, eddy_table_child(array, 0));
    }
    state->visits_left = layout_visits;
    eddy_buffer_release(&segment);
    return status;
}

// Of a segment that holds several columns, each gets its own buffers.
static eddy_status add_segment(uint64_t *size, walker *state, node *layout, const place *at,
                               uint32_t index) {
    eddy_segment_place where;
    EDDY_TRY(eddy_container_locate(&where, state->container, index, &state->error));
    uint64_t buffers = 0;
    place inside = {layout, 0, eddy_bytes_of(""), at->dtype, at->field, false};
    eddy_status status = EDDY_OK;
    if (eddy_bytes_are(layout->shown.id, "vortex.flat") && !at->is_zone_table)
        status = walk_segment(&buffers, state, &inside, where);
    *size += at->field == WHOLE ? where.size : EDDY_MIN(buffers, where.size);
    return status;
}

static eddy_status walk_layout(uint64_t *size, walker *state, const place *at, eddy_table table) {
    eddy_bytes segments = eddy_table_bytes(table, EDDY_LAYOUT_SEGMENTS_SLOT, sizeof(uint32_t));
    eddy_table_list children = eddy_table_children(table, EDDY_LAYOUT_CHILDREN_SLOT);
    node *self = NULL;
    EDDY_TRY(visit(&self, state, at, table, true, 1 + segments.size + children.count));
    uint64_t own = 0;
    eddy_status status = EDDY_OK;
    for (size_t i = 0; i < segments.size && status == EDDY_OK; i += sizeof(uint32_t))
        status =
            tolerate(state, add_segment(&own, state, self, at, eddy_load_u32(segments.data + i)));
    // There is no telling which children of an unknown layout hold the column.
    if (status == EDDY_OK && (self->shown.is_known || at->field == WHOLE))
        status = walk_children(&own, state, self, at, children, walk_layout);
    self->shown.size += own;
    *size += own;
    return status;
}

// The struct of all columns is left out where it is the root, as it nearly always is.
static eddy_status walk_container(node *top, walker *state, size_t column) {
    const eddy_container *container = state->container;
    const eddy_dtype *dtype = container->dtype;
    eddy_flatbuffer buffer = {.bytes = container->layout};
    eddy_table table = eddy_flatbuffer_root(&buffer);
    state->visits_left = buffer.bytes.size;
    place at = {top,  0, eddy_bytes_of(""), dtype, dtype->kind == EDDY_KIND_STRUCT ? column : WHOLE,
                false};

    size_t id = eddy_table_uint(table, EDDY_LAYOUT_ID_SLOT, 2);
    eddy_table_list children = eddy_table_children(table, EDDY_LAYOUT_CHILDREN_SLOT);
    if (at.field != WHOLE && id < container->layout_id_count &&
        eddy_bytes_are(container->layout_ids[id], "vortex.struct") &&
        children.count >= dtype->field_count) {
        table = eddy_table_at(children, children.count - dtype->field_count + column);
        at.dtype = dtype->fields[column].dtype;
        at.field = WHOLE;
    }
    return tolerate(state, walk_layout(&top->shown.size, state, &at, table));
}

eddy_status eddy_storage_describe(const eddy_storage_node **out, eddy_error *problem,
                                  const eddy_file *file, size_t column, eddy_arena *arena,
                                  eddy_error *err) {
    node *top = eddy_arena_zeroed(arena, 1, sizeof *top);
    if (top == NULL)
        return eddy_fail_memory(err);
    *out = &top->shown;
    walker state = {.arena = arena, .problem = problem};
    eddy_status status = EDDY_OK;
    for (size_t i = 0; i < file->container_count && status == EDDY_OK; i++) {
        size_t source = file->sources[i] != NULL ? file->sources[i][column] : column;
        state.container = file->containers[i];
        if (source != SIZE_MAX)
            status = walk_container(top, &state, source);
    }
    eddy_context_add_counters(file->context, &state.counters);
    if (status != EDDY_OK && err != NULL)
        *err = state.error;
    return status;
}
