/// Looking inside a file: how its columns are stored, and whether they are sound.
///
/// The library makes the structs here, and later versions may add members at their ends.
#ifndef EDDY_INSPECT_H
#define EDDY_INSPECT_H

#include "eddy/cancel.h"
#include "eddy/statistics.h"

#ifdef __cplusplus
extern "C" {
#endif

/// A layout, or an encoding within a segment. One node stands for all that have the same id in the
/// same place, whichever chunk they are in. Chunks that differ give siblings with the same role.
typedef struct eddy_storage_node {
    eddy_bytes id;   ///< As stored, such as "vortex.dict". It may be any bytes.
    eddy_bytes role; ///< What it is to its parent, such as "codes" or a field's name; or empty.
    uint64_t count;  ///< How many stored nodes it stands for.
    uint64_t size;   ///< Their bytes, with all that is below them.
    bool is_layout;
    bool is_known; ///< Whether Eddy can read it.
    const struct eddy_storage_node *first_child;
    const struct eddy_storage_node *next_sibling;
} eddy_storage_node;

typedef struct eddy_column_report {
    /// The bytes of the column's segments, its dictionaries and zone maps included.
    uint64_t size;
    /// Its bytes as plain Arrow data, with 32-bit offsets, and validity only where there are nulls.
    uint64_t plain_size;
    /// False if it cannot be read, or is so far past the file's `expansion_limit` that it was not.
    bool has_plain_size;
    /// The top of the tree, which has siblings if the files of a table differ. It may be NULL.
    const eddy_storage_node *storage;
    /// As from eddy_file_statistics(), with nulls counted if none are stored. Never NULL.
    const eddy_statistics *statistics;
    /// NULL, or why part of the report is missing, such as an encoding that is not known.
    const char *problem;
} eddy_column_report;

/// Describes a column. The tree comes from the metadata of segments. Data is read, a batch at a
/// time, only where the plain size or the null count needs it, as for text and nested values. A
/// column that is damaged or foreign is no failure, but has a `problem`. Fails with EDDY_EINDEX
/// past the last column.
EDDY_API EDDY_NODISCARD eddy_status eddy_file_inspect(eddy_column_report **out,
                                                      const eddy_file *file, size_t column,
                                                      eddy_error *err);

/// Frees all that the report points to as well.
EDDY_API void eddy_column_report_release(eddy_column_report *report);

typedef struct eddy_finding {
    /// EDDY_OK for a warning: a flaw in something that Eddy does not rely on. Otherwise it is a
    /// fault, and this is what reading would give: EDDY_ECORRUPT, EDDY_EUNSUPPORTED or EDDY_ELIMIT.
    eddy_status status;
    /// The column's name, followed by ".field" for a field and "[]" for the elements of a list. It
    /// is empty if the finding is about the file as a whole.
    eddy_bytes column;
    /// The rows that it concerns. In a table they count through all of its files.
    eddy_row_range rows;
    const char *message;
} eddy_finding;

/// Borrows one finding. Returning false stops the check with EDDY_ECANCELED.
typedef bool eddy_finding_sink(void *user, const eddy_finding *finding);

typedef struct eddy_verify_options {
    size_t struct_size;
    const eddy_cancel *cancel;
    /// The check goes column by column, and tells its share of the work as a number of rows.
    eddy_progress_sink *progress;
    void *progress_user;
} eddy_verify_options;

/// Decodes every value, unused dictionary entries and zone maps included, and checks the stored
/// statistics against the data, and every segment against its checksum if it has one. It holds a
/// few segments at a time. Each finding goes to `sink`, and the check goes on: so EDDY_OK means
/// that it finished, not that the file is sound. Fails with EDDY_EIO if the file cannot be read.
EDDY_API EDDY_NODISCARD eddy_status eddy_file_verify(const eddy_file *file,
                                                     const eddy_verify_options *options,
                                                     eddy_finding_sink *sink, void *user,
                                                     eddy_error *err);

#ifdef __cplusplus
}
#endif
#endif
