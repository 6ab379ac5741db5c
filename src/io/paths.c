// Choosing the source or sink for a path.
#include "io/remote/in_order.h"
#include "io/remote/sinks.h"
#include "io/remote/source.h"

eddy_status eddy_source_open_path(eddy_source **out, eddy_context *context, const char *path,
                                  const eddy_storage_options *storage, eddy_error *err) {
    path = eddy_path_without_file_scheme(path);
    return eddy_path_is_url(path) ? eddy_source_open_url(out, context, path, storage, err)
                                  : eddy_source_open_file(out, context, path, err);
}

eddy_status eddy_source_open_in_order(eddy_source **out, eddy_context *context, const char *path,
                                      const eddy_storage_options *storage, eddy_error *err) {
    EDDY_TRY(eddy_source_open_path(out, context, path, storage, err));
    return (*out)->is_remote ? eddy_source_wrap_in_order(out, *out, err) : EDDY_OK;
}

eddy_status eddy_sink_open_path(eddy_sink **out, eddy_context *context, const char *path,
                                bool skips_sync, const eddy_storage_options *storage,
                                eddy_error *err) {
    path = eddy_path_without_file_scheme(path);
    if (!eddy_path_is_url(path))
        return eddy_sink_open_file(out, context, path, skips_sync, err);
    *out = NULL;
    eddy_address *address = NULL;
    EDDY_TRY(eddy_address_resolve(&address, context, path, storage, err));
    return eddy_address_is_s3(address) ? eddy_sink_open_s3(out, address, err)
                                       : eddy_sink_open_web(out, address, err);
}
