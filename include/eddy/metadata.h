/// The key-value pairs that a file's writer attached to it.
#ifndef EDDY_METADATA_H
#define EDDY_METADATA_H

#include "eddy/writer.h"

#ifdef __cplusplus
extern "C" {
#endif

/// A copy of the pairs.
typedef struct eddy_metadata eddy_metadata;

/// Reads the pairs, which leave out what Eddy keeps for itself. Of several files, it gives those
/// that all have alike. Fails with EDDY_EIO or EDDY_ECORRUPT.
EDDY_API EDDY_NODISCARD eddy_status eddy_file_metadata(eddy_metadata **out, const eddy_file *file,
                                                       eddy_error *err);
EDDY_API void eddy_metadata_release(eddy_metadata *metadata);

EDDY_API size_t eddy_metadata_count(const eddy_metadata *metadata);

/// Lends all the pairs, in a form that a writer's options take.
EDDY_API const eddy_key_value *eddy_metadata_pairs(const eddy_metadata *metadata);

#ifdef __cplusplus
}
#endif
#endif
