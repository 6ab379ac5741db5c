// The entry point.
#include "copy.h"
#include "read.h"

void eddy_init_c_api_v2(struct duckdb_v2_extension_input *input);

DUCKDB_EXTENSION_ENTRYPOINT(duckdb_v2_extension_handle extension, duckdb_v2_context_handle context,
                            error_slot *err) {
    // One context serves the whole database, so that its buffers stay warm between queries.
    eddy_context *library = NULL;
    eddy_error failure;
    if (eddy_context_new(&library, NULL, &failure) != EDDY_OK) {
        fail_from_eddy(err, &failure);
        return;
    }
    duckdb_v2_factory_handle factory = NULL;
    duckdb_v2_context_get_factory(context, &factory, NULL);
    if (register_reading(extension, factory, library, err))
        register_copying(extension, factory, library, err);
    eddy_context_release(library);
}
