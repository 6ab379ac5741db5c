/// Tables as text: CSV, JSON Lines, and single cells for display.
///
/// A value has the same text in all three, apart from quoting:
///
/// - A float has the fewest digits that read back as it. CSV and cells spell the special values
///   nan, inf and -inf; JSON has the strings "NaN", "Infinity" and "-Infinity".
/// - A decimal has all its digits, and is a number in JSON.
/// - Dates, times, timestamps and durations follow ISO 8601, but only JSON puts a "T" before the
///   time of a timestamp. One with a zone shows the local time and its offset, or UTC if the system
///   does not know the zone.
/// - Binary shows printable ASCII as it is, and other bytes, quotes and backslashes as `\xHH`.
/// - A nested value is JSON. A map is an object if its keys are text, and otherwise a list of
///   {"key", "value"} objects. A union or variant is the value that it holds.
/// - A value of the JSON type is itself in JSON, and not a string.
/// - A UUID has its usual form, and any other extension type is its storage.
#ifndef EDDY_TEXT_WRITER_H
#define EDDY_TEXT_WRITER_H

#include "eddy/array.h"
#include "eddy/cancel.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum eddy_text_format {
    /// RFC 4180 with "\n" line ends. Null is an empty field, and empty text is "". Text that could
    /// be taken for a null, a number, a boolean or a date is quoted.
    EDDY_TEXT_CSV = 0,
    /// An object for each row, on a line of its own.
    EDDY_TEXT_JSON_LINES = 1,
} eddy_text_format;

/// The writer copies or retains what these point to.
typedef struct eddy_text_writer_options {
    size_t struct_size;
    eddy_text_format format;
    /// How many threads work, the caller's included. The default starts none.
    unsigned threads;
    const eddy_cancel *cancel; ///< May be NULL.

    // The rest are for CSV.

    bool no_header; ///< Leaves out the line of column names.
    /// The default is a comma, and a tab makes TSV. It is an ASCII character other than a letter, a
    /// digit, a quote or a line end (EDDY_EINVAL).
    char delimiter;
    /// For Excel and its kin: starts with a byte order mark, and ends lines with "\r\n". Text or a
    /// name that could run as a formula gets an apostrophe before it, as in '=1+1. Digits that a
    /// spreadsheet would change, such as the text 08001 or an integer of 16 digits, become
    /// ="08001". So this is for showing a table, and not for reading it back.
    bool spreadsheet;
    /// How null is spelled. It holds no delimiter, quote or line end (EDDY_EINVAL). A value with
    /// the same text is quoted.
    const char *null_value;
} eddy_text_writer_options;

/// Writes one table, a batch at a time. Use it from one thread at a time.
typedef struct eddy_text_writer eddy_text_writer;

/// `dtype` is that of every batch: a non-nullable struct (EDDY_ETYPE). Nothing is written yet.
/// `sink` is always given whole lines. Fails with EDDY_EINVAL on a bad option.
EDDY_API EDDY_NODISCARD eddy_status eddy_text_writer_new(
    eddy_text_writer **out, eddy_context *context, eddy_byte_sink *sink, void *user,
    const eddy_dtype *dtype, const eddy_text_writer_options *options, eddy_error *err);

/// Computes `batch` and writes its rows. With several threads it may keep the batch and write them
/// during a later call, which then reports their failures. CSV's first 1,024 rows may be held back
/// until each column of text has had a value. After a failure the writer can only be released.
EDDY_API EDDY_NODISCARD eddy_status eddy_text_writer_append(eddy_text_writer *writer,
                                                            const eddy_array *batch,
                                                            eddy_error *err);

/// Writes whatever is still held back, such as the header of a table without rows.
EDDY_API EDDY_NODISCARD eddy_status eddy_text_writer_finish(eddy_text_writer *writer,
                                                            eddy_error *err);

/// Drops whatever is still held back.
EDDY_API void eddy_text_writer_release(eddy_text_writer *writer);

/// Gives the text of single cells. Use it from one thread at a time.
typedef struct eddy_cell_formatter eddy_cell_formatter;

/// `dtype` is as for a writer.
EDDY_API EDDY_NODISCARD eddy_status eddy_cell_formatter_new(eddy_cell_formatter **out,
                                                            eddy_context *context,
                                                            const eddy_dtype *dtype,
                                                            eddy_error *err);

/// Lends a cell's text until the next call; for a null, `out->data` is NULL. Text is neither quoted
/// nor escaped. The formatter computes `batch` and keeps it until it is given another, so nearby
/// cells are cheap. Fails with EDDY_EINDEX outside the batch.
EDDY_API EDDY_NODISCARD eddy_status eddy_cell_formatter_text(eddy_bytes *out,
                                                             eddy_cell_formatter *formatter,
                                                             const eddy_array *batch, uint64_t row,
                                                             size_t column, eddy_error *err);

EDDY_API void eddy_cell_formatter_release(eddy_cell_formatter *formatter);

#ifdef __cplusplus
}
#endif
#endif
