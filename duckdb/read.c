#include "read.h"

#include "file_names.h"
#include "filters.h"
#include "plan.h"
#include "worker.h"

static const char FUNCTION_NAME[] = "read_vortex";

// The positions of its arguments.
enum {
    PATHS,
    HIVE_PARTITIONING
};

// DuckDB renames a column whose name is taken, but Eddy could not tell the two apart.
static bool check_name(const table *source, size_t index, error_slot *err) {
    eddy_bytes name = source->columns[index].name;
    for (size_t i = 0; i < index; i++) {
        if (bytes_are_equal(source->columns[i].name, name))
            return fail(err, DUCKDB_V2_ERROR_INPUT_INVALID,
                        "the file has two columns named \"%.*s\"", (int)name.size,
                        (const char *)name.data);
    }
    return true;
}

static bool declare_fields(duckdb_v2_table_function_bind_info_handle result, const table *source,
                           duckdb_v2_schema_handle schema, error_slot *err) {
    for (size_t i = 0; i < source->column_count; i++) {
        duckdb_v2_str name;
        duckdb_v2_logical_type_handle type = NULL;
        DUCK_TRY(duckdb_v2_schema_get_field(schema, i, &name, &type, err));
        if (!bytes_are_equal(bytes_of(name), source->columns[i].name) &&
            !check_name(source, i, err))
            return false;
        DUCK_TRY(duckdb_v2_table_function_bind_add_result_column(result, &name, type, err));
    }
    return true;
}

// The types are those that DuckDB gives to the Arrow fields of a scan.
static bool declare_columns(duckdb_v2_table_function_bind_info_handle result, const table *source,
                            duckdb_v2_context_handle context, error_slot *err) {
    projection all;
    eddy_scan *scan = NULL;
    duckdb_v2_arrow_importer_handle importer = NULL;
    duckdb_v2_schema_handle schema = NULL;
    bool ok = projection_init(&all, source->column_count, err);
    for (size_t i = 0; ok && i < source->column_count; i++)
        projection_add(&all, &source->columns[i]);
    eddy_scan_options options = projection_scan_options(&all);
    eddy_error failure;
    if (ok && eddy_scan_new(&scan, source->file, &options, &failure) != EDDY_OK)
        ok = fail_from_eddy(err, &failure);
    ok = ok && projection_importer(&importer, &all, scan, 0, context, err) &&
         duckdb_v2_arrow_importer_get_schema(importer, &schema, err) == DUCKDB_V2_ERROR_NONE &&
         declare_fields(result, source, schema, err);
    duckdb_v2_schema_destroy(&schema);
    duckdb_v2_arrow_importer_destroy(&importer);
    eddy_scan_release(scan);
    projection_release(&all);
    return ok;
}

static table *open_table(duckdb_v2_function_bind_info_handle info, duckdb_v2_context_handle context,
                         error_slot *err) {
    table_registry *registry = NULL;
    duckdb_v2_value_handle argument = NULL;
    duckdb_v2_value_handle option = NULL;
    duckdb_v2_function_bind_get_user_data(info, (void **)&registry, NULL);
    duckdb_v2_function_bind_get_arg_value(info, PATHS, &argument, NULL);
    duckdb_v2_function_bind_get_arg_value(info, HIVE_PARTITIONING, &option, NULL);
    bool has_partitions = true;
    path_list paths = {0};
    bool ok = duckdb_v2_value_get_bool(option, &has_partitions, NULL) == DUCKDB_V2_ERROR_NONE ||
              fail(err, DUCKDB_V2_ERROR_QUERY_BINDER, "hive_partitioning must be true or false");
    ok = ok && path_list_init(&paths, argument, context, err);
    duckdb_v2_value_destroy(&option);
    duckdb_v2_value_destroy(&argument);
    if (ok)
        return table_new(registry, paths, !has_partitions, err);
    path_list_release(&paths);
    return NULL;
}

static void bind(duckdb_v2_function_bind_info_handle info,
                 duckdb_v2_table_function_bind_info_handle result, duckdb_v2_context_handle context,
                 error_slot *err) {
    table *source = open_table(info, context, err);
    if (source != NULL) {
        duckdb_v2_opaque data = {
            .ptr = source, .destroy = table_release, .equals = tables_are_equal};
        duckdb_v2_function_bind_set_bind_data(info, &data, NULL);
        // The count is no upper bound, since a prepared statement may meet more rows.
        duckdb_v2_table_function_bind_set_cardinality(result, eddy_file_row_count(source->file),
                                                      false, NULL);
        declare_columns(result, source, context, err);
    }
    tidy_error(err);
}

static void describe_column(duckdb_v2_table_function_stats_info_handle info,
                            duckdb_v2_context_handle context, error_slot *err) {
    (void)context;
    table *source = NULL;
    idx_t index = 0;
    duckdb_v2_stats_handle statistics = NULL;
    duckdb_v2_table_function_stats_get_bind_data(info, (void **)&source, NULL);
    duckdb_v2_table_function_stats_get_column_index(info, &index, NULL);
    duckdb_v2_table_function_stats_get_result_stats(info, &statistics, NULL);
    if (table_promise_no_nulls(source, index))
        duckdb_v2_stats_set_can_have_null(statistics, false, err);
}

static bool add_parameter(duckdb_v2_function_signature_handle signature,
                          duckdb_v2_factory_handle factory, const char *name,
                          DUCKDB_V2_LOGICAL_TYPE_ID id, duckdb_v2_value_handle default_value,
                          error_slot *err) {
    duckdb_v2_logical_type_handle type = NULL;
    DUCK_TRY(duckdb_v2_factory_create_type_from_id(factory, id, NULL, NULL, 0, &type, err));
    duckdb_v2_str text = text_of(name);
    DUCKDB_V2_FUNCTION_PARAMETER_KIND kind =
        default_value != NULL ? DUCKDB_V2_FUNCTION_PARAMETER_KIND_NAMED_ONLY
                              : DUCKDB_V2_FUNCTION_PARAMETER_KIND_POSITIONAL_ONLY;
    DUCKDB_V2_ERROR code = duckdb_v2_function_signature_add_parameter(signature, &text, type,
                                                                      default_value, kind, err);
    duckdb_v2_logical_type_destroy(&type);
    return code == DUCKDB_V2_ERROR_NONE;
}

static bool set_signature(duckdb_v2_table_function_handle function,
                          duckdb_v2_factory_handle factory, error_slot *err) {
    duckdb_v2_function_signature_handle signature = NULL;
    duckdb_v2_value_handle yes = NULL;
    DUCK_TRY(duckdb_v2_table_function_get_signature(function, &signature, err));
    DUCK_TRY(duckdb_v2_value_create_bool(factory, true, &yes, err));
    bool ok =
        add_parameter(signature, factory, "paths", DUCKDB_V2_LOGICAL_TYPE_ID_ANY, NULL, err) &&
        add_parameter(signature, factory, "hive_partitioning", DUCKDB_V2_LOGICAL_TYPE_ID_BOOLEAN,
                      yes, err);
    duckdb_v2_value_destroy(&yes);
    return ok;
}

static bool define_function(duckdb_v2_table_function_handle function, eddy_context *library,
                            error_slot *err) {
    duckdb_v2_opaque data = {.ptr = table_registry_new(library), .destroy = table_registry_release};
    if (data.ptr == NULL)
        return fail_memory(err);
    DUCK_TRY(duckdb_v2_table_function_set_user_data(function, &data, err));
    duckdb_v2_str name = text_of(FUNCTION_NAME);
    duckdb_v2_str description = text_of("Reads Vortex files: a path, a glob, a folder or a list.");
    duckdb_v2_function_docs_handle docs = NULL;
    DUCK_TRY(duckdb_v2_table_function_set_name(function, &name, err));
    DUCK_TRY(duckdb_v2_table_function_get_docs(function, &docs, err));
    DUCK_TRY(duckdb_v2_function_docs_set_description(docs, &description, err));
    duckdb_v2_table_function_set_projection_pushdown(function, true, NULL);
    duckdb_v2_table_function_set_bind_callback(function, bind, NULL);
    duckdb_v2_table_function_set_stats_callback(function, describe_column, NULL);
    duckdb_v2_table_function_set_filter_pushdown_callback(function, push_down_filters, NULL);
    duckdb_v2_table_function_set_init_global_callback(function, plan_start, NULL);
    duckdb_v2_table_function_set_progress_callback(function, plan_report_progress, NULL);
    duckdb_v2_table_function_set_init_local_callback(function, worker_start, NULL);
    duckdb_v2_table_function_set_exec_callback(function, worker_fill_chunk, NULL);
    duckdb_v2_table_function_set_partition_data_callback(function, worker_report_batch, NULL);
    return true;
}

bool register_reading(duckdb_v2_extension_handle extension, duckdb_v2_factory_handle factory,
                      eddy_context *library, error_slot *err) {
    duckdb_v2_table_function_handle function = NULL;
    DUCK_TRY(duckdb_v2_table_function_create(factory, &function, err));
    bool ok = define_function(function, library, err) && set_signature(function, factory, err) &&
              duckdb_v2_extension_register_table_function(extension, function, err) ==
                  DUCKDB_V2_ERROR_NONE;
    duckdb_v2_table_function_destroy(&function);
    return ok && register_file_names(extension, factory, FUNCTION_NAME, err);
}
