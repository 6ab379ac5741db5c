// Naming a table's files, and recognising them in another process.
#include "eddy/planning.h"

#include "base/options.h"
#include "file/checksums.h"
#include "file/file.h"
#include "file/paths/expand.h"
#include "kernels/checksum.h"

// Every open file holds this much of its end, and a remote one may hold more. Checksums lie there.
enum {
    HASHED_END = 64 << 10
};

eddy_status eddy_path_list_files(eddy_context *context, const char *path,
                                 const eddy_paths_options *options, eddy_path_sink *sink,
                                 void *user, eddy_error *err) {
    eddy_paths_options chosen;
    EDDY_TRY(eddy_options_copy(&chosen, sizeof chosen, options, err));
    eddy_error error = {0}; // The host's `list` is promised one.
    eddy_arena arena = {.context = context};
    eddy_path_list found = {0};
    eddy_status status = eddy_path_expand(&found, &arena, path, &chosen, &error);
    for (size_t i = 0; status == EDDY_OK && i < found.count; i++) {
        if (!sink(user, found.items[i]))
            status = eddy_fail(&error, EDDY_ECANCELED, "the listing of files was stopped");
    }
    eddy_arena_reset(&arena);
    error.status = status;
    if (status != EDDY_OK && err != NULL)
        *err = error;
    return status;
}

uint64_t eddy_file_fingerprint(const eddy_file *file) {
    const eddy_checksum_kernels *checksum = eddy_checksum_kernels_for(file->context->isa);
    uint64_t fingerprint = 0;
    for (size_t i = 0; i < file->container_count; i++) {
        const eddy_container *container = file->containers[i];
        eddy_bytes tail = eddy_buffer_bytes(container->tail);
        size_t end_size = EDDY_MIN(tail.size, (size_t)HASHED_END);
        uint64_t facts[] = {
            fingerprint,
            container->source->size,
            checksum->of((eddy_bytes){tail.data + tail.size - end_size, end_size}),
            eddy_container_has_checksums(container) ? 0 : container->source->version,
        };
        fingerprint = checksum->of((eddy_bytes){(const uint8_t *)facts, sizeof facts});
    }
    return fingerprint;
}
