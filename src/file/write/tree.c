#include "file/write/tree.h"

#include "encodings/user/user.h"

enum {
    // Earlier releases have no place for a struct layout's validity.
    FIRST_READER_OF_NULLABLE_STRUCTS = 55,
    // Earlier ones mix up the nulls of nested struct layouts, even in files of their own.
    FIRST_READER_OF_NESTED_NULLS = 93
};

static bool holds_nullable_struct(const eddy_dtype *dtype) {
    for (size_t i = 0; i < dtype->field_count; i++) {
        const eddy_dtype *field = dtype->fields[i].dtype;
        if (field->kind == EDDY_KIND_STRUCT && (field->is_nullable || holds_nullable_struct(field)))
            return true;
    }
    return false;
}

static bool is_split(const eddy_dtype *dtype, const eddy_write_settings *settings) {
    if (dtype->kind != EDDY_KIND_STRUCT || !dtype->is_nullable)
        return dtype->kind == EDDY_KIND_STRUCT;
    if (settings->oldest_reader < FIRST_READER_OF_NESTED_NULLS && holds_nullable_struct(dtype))
        return false;
    return settings->oldest_reader >= FIRST_READER_OF_NULLABLE_STRUCTS;
}

static size_t count_columns(const eddy_dtype *dtype, const eddy_write_settings *settings) {
    if (!is_split(dtype, settings))
        return 1;
    size_t count = dtype->is_nullable;
    for (size_t i = 0; i < dtype->field_count; i++)
        count += count_columns(dtype->fields[i].dtype, settings);
    return count;
}

// The nearest struct at or above `node` that is split and nullable.
static const eddy_tree_node *nullable_struct_over(const eddy_tree_node *node) {
    while (node != NULL && !(node->is_split && node->dtype->is_nullable))
        node = node->parent;
    return node;
}

// Vortex prunes a field by its zones alone, so one that a null struct can hide gets none.
static eddy_status grow(eddy_column_tree *tree, eddy_tree_node *node,
                        const eddy_write_settings *settings, eddy_arena *arena, eddy_error *err) {
    const eddy_dtype *dtype = node->dtype;
    node->is_split = is_split(dtype, settings);
    if (!node->is_split || dtype->is_nullable) {
        tree->nodes[tree->count] = node;
        node->column = &tree->columns[tree->count++];
        eddy_column_init(node->column, settings, node->is_split ? eddy_dtype_bool(false) : dtype,
                         node->is_split, nullable_struct_over(node) == NULL);
    }
    if (!node->is_split)
        return EDDY_OK;
    node->fields = eddy_arena_zeroed(arena, dtype->field_count, sizeof *node->fields);
    if (node->fields == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < dtype->field_count; i++) {
        node->fields[i] = (eddy_tree_node){
            .dtype = dtype->fields[i].dtype, .parent = node, .name = dtype->fields[i].name};
        EDDY_TRY(grow(tree, &node->fields[i], settings, arena, err));
    }
    return EDDY_OK;
}

eddy_status eddy_column_tree_init(eddy_column_tree *out, eddy_write_settings *settings,
                                  const eddy_dtype *dtype, eddy_arena *arena, eddy_error *err) {
    *out = (eddy_column_tree){.root = {.dtype = dtype}};
    size_t count = count_columns(dtype, settings);
    eddy_write_settings_share(settings, count);
    out->columns = eddy_arena_allocate(arena, count * sizeof *out->columns);
    out->nodes = (const eddy_tree_node **)eddy_arena_zeroed(arena, count, sizeof *out->nodes);
    if (out->columns == NULL || out->nodes == NULL)
        return eddy_fail_memory(err);
    return grow(out, &out->root, settings, arena, err);
}

void eddy_column_tree_release(eddy_column_tree *tree) {
    for (size_t i = 0; i < tree->count; i++)
        eddy_column_release(&tree->columns[i]);
}

static void print_path(eddy_printer *printer, const eddy_tree_node *node) {
    if (node->parent->parent != NULL) {
        print_path(printer, node->parent);
        eddy_print(printer, ".");
    }
    eddy_print_bytes(printer, node->name);
}

void eddy_tree_node_blame(const eddy_tree_node *node, eddy_error *err) {
    if (node->parent == NULL)
        return;
    char path[200];
    eddy_printer printer = eddy_printer_into(path, sizeof path);
    print_path(&printer, node);
    eddy_error_context(err, "column \"%s\"", path);
}

static bool has_path(const eddy_tree_node *node, eddy_bytes path) {
    for (; node->parent != NULL; node = node->parent) {
        if (path.size < node->name.size)
            return false;
        path.size -= node->name.size;
        if (!eddy_bytes_equal(node->name, (eddy_bytes){path.data + path.size, node->name.size}))
            return false;
        if (node->parent->parent != NULL && (path.size == 0 || path.data[--path.size] != '.'))
            return false;
    }
    return path.size == 0;
}

eddy_status eddy_column_tree_choose(eddy_column_tree *tree, const eddy_context *context,
                                    eddy_column_encoding choice, eddy_error *err) {
    eddy_bytes path = eddy_bytes_of(choice.column != NULL ? choice.column : "");
    for (size_t i = 0; i < tree->count; i++) {
        const eddy_tree_node *node = tree->nodes[i];
        if (!has_path(node, path))
            continue;
        eddy_column *column = node->column;
        column->is_plain = true; // Or a shared dictionary would take the chunks.
        eddy_status status =
            eddy_user_encoder_named(&column->encoder, context, choice.encoding, node->dtype, err);
        if (status != EDDY_OK)
            eddy_tree_node_blame(node, err);
        return status;
    }
    return eddy_fail(err, EDDY_EINVAL, "there is no stored column \"%.*s\" to give an encoding",
                     EDDY_BYTES_ARGS(path));
}

static bool have_same_names(const eddy_dtype *left, const eddy_dtype *right) {
    bool are_same = left->kind == right->kind && left->field_count == right->field_count;
    for (size_t i = 0; i < left->field_count && are_same; i++)
        are_same = eddy_bytes_equal(left->fields[i].name, right->fields[i].name);
    return are_same;
}

static eddy_status check(const eddy_tree_node *node, const eddy_dtype *dtype, eddy_error *err) {
    if (dtype == node->dtype)
        return EDDY_OK;
    bool matches = node->is_split ? have_same_names(node->dtype, dtype)
                                  : eddy_dtype_same_type(node->dtype, dtype);
    if (!matches || (dtype->is_nullable && !node->dtype->is_nullable)) {
        eddy_error_set(err, EDDY_ETYPE, "the batch has %s where the file has %s",
                       eddy_dtype_describe(dtype).text, eddy_dtype_describe(node->dtype).text);
        eddy_tree_node_blame(node, err);
        return EDDY_ETYPE;
    }
    for (size_t i = 0; node->is_split && i < dtype->field_count; i++)
        EDDY_TRY(check(&node->fields[i], dtype->fields[i].dtype, err));
    return EDDY_OK;
}

eddy_status eddy_column_tree_check(const eddy_column_tree *tree, const eddy_dtype *dtype,
                                   eddy_error *err) {
    return check(&tree->root, dtype, err);
}

static eddy_status split(eddy_array **out, const eddy_column_tree *tree, const eddy_tree_node *node,
                         const eddy_array *array, eddy_error *err) {
    if (!node->is_split) {
        out[node->column - tree->columns] = eddy_array_retain(array);
        return EDDY_OK;
    }
    if (node->column != NULL)
        EDDY_TRY(eddy_array_validity(&out[node->column - tree->columns], array, err));
    for (size_t i = 0; i < node->dtype->field_count; i++) {
        eddy_array *field = NULL;
        EDDY_TRY(eddy_array_field(&field, array, i, err));
        eddy_status status = split(out, tree, &node->fields[i], field, err);
        eddy_array_release(field);
        EDDY_TRY(status);
    }
    return EDDY_OK;
}

eddy_status eddy_column_tree_split(eddy_array **out, const eddy_column_tree *tree,
                                   const eddy_array *batch, eddy_error *err) {
    return split(out, tree, &tree->root, batch, err);
}

eddy_status eddy_tree_node_statistics(eddy_statistics *out, eddy_context *context,
                                      const eddy_tree_node *node, eddy_error *err) {
    if (!node->is_split)
        return eddy_bounds_statistics(out, context, &node->column->total, node->dtype, err);
    const eddy_tree_node *nullable = nullable_struct_over(node);
    *out = (eddy_statistics){
        .null_count = nullable != NULL ? nullable->column->total.null_count : 0,
        .has_null_count = true,
        .has_nan_count = true,
    };
    return EDDY_OK;
}

static eddy_status add_statistics(const eddy_tree_node *node, const eddy_write_target *target,
                                  eddy_error *err) {
    eddy_statistics found;
    eddy_status status = eddy_tree_node_statistics(&found, target->settings->context, node, err);
    if (status != EDDY_OK) {
        eddy_tree_node_blame(node, err);
        return status;
    }
    eddy_stored_statistics stored = {
        .min = found.min,
        .max = found.max,
        .is_min_exact = found.is_min_exact,
        .is_max_exact = found.is_max_exact,
        .has_null_count = true,
        .has_nan_count = eddy_lane_is_float(node->dtype->lane),
        .null_count = found.null_count,
        .nan_count = found.nan_count,
    };
    status = eddy_container_add_statistics(target->container, &stored, err);
    eddy_statistics_release(&found);
    return status;
}

// Those of a nullable root would be its fields', which Vortex would prune on as it does on zones.
static eddy_status add_file_statistics(const eddy_tree_node *root, const eddy_write_target *target,
                                       eddy_error *err) {
    if (root->dtype->kind != EDDY_KIND_STRUCT)
        return add_statistics(root, target, err);
    for (size_t i = 0; i < root->dtype->field_count && !root->dtype->is_nullable; i++)
        EDDY_TRY(add_statistics(&root->fields[i], target, err));
    return EDDY_OK;
}

static eddy_status add_layout(eddy_layout_ref *out, const eddy_tree_node *node,
                              const eddy_write_target *target, uint64_t row_count,
                              eddy_error *err) {
    if (!node->is_split)
        return eddy_column_finish(out, node->column, target, err);
    eddy_layout_ref *children =
        eddy_arena_zeroed(target->arena, node->dtype->field_count + 1, sizeof *children);
    if (children == NULL)
        return eddy_fail_memory(err);
    size_t count = 0;
    if (node->column != NULL)
        EDDY_TRY(eddy_column_finish(&children[count++], node->column, target, err));
    for (size_t i = 0; i < node->dtype->field_count; i++)
        EDDY_TRY(add_layout(&children[count++], &node->fields[i], target, row_count, err));
    return eddy_container_add_layout(out, target->container, EDDY_STORED_STRUCT, row_count,
                                     (eddy_bytes){0}, children, count, err);
}

eddy_status eddy_column_tree_finish(const eddy_column_tree *tree, const eddy_write_target *target,
                                    uint64_t row_count, eddy_error *err) {
    eddy_layout_ref root = 0;
    EDDY_TRY(add_layout(&root, &tree->root, target, row_count, err));
    EDDY_TRY(add_file_statistics(&tree->root, target, err));
    return eddy_container_finish(target->container, root, err);
}
