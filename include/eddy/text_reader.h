/// Reading tables from text: CSV and its relatives, JSON Lines, and a JSON array of objects.
///
/// Whatever the options leave open is detected. No value is changed or dropped to fit a type: a
/// column gets a type that holds all of its values exactly. Malformed or ambiguous text gives
/// EDDY_ECORRUPT, with a message that names the line, the cause and the option that settles it.
#ifndef EDDY_TEXT_READER_H
#define EDDY_TEXT_READER_H

#include "eddy/cancel.h"
#include "eddy/source.h"
#include "eddy/text_writer.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Reads one table, a batch at a time and in order. Use it from one thread at a time.
typedef struct eddy_text_reader eddy_text_reader;

/// Gives a column its type, in place of detection.
typedef struct eddy_column_type {
    const char *column;
    const char *type; ///< As SQL's CAST spells it, such as "DECIMAL(15, 2)".
} eddy_column_type;

typedef enum eddy_text_encoding {
    EDDY_TEXT_ENCODING_DETECT = 0,
    EDDY_TEXT_ENCODING_UTF8 = 1,
    EDDY_TEXT_ENCODING_UTF16LE = 2,
    EDDY_TEXT_ENCODING_UTF16BE = 3,
    EDDY_TEXT_ENCODING_WINDOWS_1252 = 4, ///< Also reads Latin-1.
} eddy_text_encoding;

typedef enum eddy_text_choice {
    EDDY_CHOICE_DETECT = 0,
    EDDY_CHOICE_YES = 1,
    EDDY_CHOICE_NO = 2,
} eddy_text_choice;

/// How to read a date such as 01/02/03. One that starts with a year of four digits, or that names
/// its month, is read in any case.
typedef enum eddy_date_order {
    EDDY_DATE_ORDER_DETECT = 0,
    EDDY_DATE_ORDER_DMY = 1,
    EDDY_DATE_ORDER_MDY = 2,
    EDDY_DATE_ORDER_YMD = 3,
} eddy_date_order;

/// Nothing that these point to is needed once the reader has been made. Messages spell an option as
/// the command does: `--decimal-mark`, `--date-order dmy`, `--header` and `--no-header`.
typedef struct eddy_text_reader_options {
    size_t struct_size;
    /// EDDY_TEXT_JSON_LINES also reads one array of objects.
    eddy_text_format format;
    /// How many threads work, the caller's included. The default starts none.
    unsigned threads;
    /// Takes the types from a sample, and saves a pass over the text. If a later value does not
    /// fit, eddy_text_reader_next() fails, and eddy_text_reader_restart() can start over.
    bool is_provisional;
    const eddy_column_type *column_types;
    size_t column_type_count;
    eddy_text_encoding encoding;
    /// About how much text makes a batch. The default is 256 KiB, or more for a wide table.
    size_t batch_bytes;
    /// The most bytes in one row (EDDY_ELIMIT), up to 1 GiB. The default is 64 MiB.
    size_t max_row_bytes;

    // The rest are for CSV, which may have up to 200,000 columns (EDDY_ELIMIT). Characters are
    // ASCII, and differ from each other and from line ends (EDDY_EINVAL).

    /// Detection tries a comma, a semicolon, a tab and a pipe.
    char delimiter;
    char quote;
    bool no_quote; ///< Quotes are characters like any other.
    /// Makes a quote, a delimiter, a line end or itself after it an ordinary character. If it is
    /// the quote, then quotes are only ever doubled.
    char escape;
    /// '.' or ','. The other one may then group thousands.
    char decimal_mark;
    eddy_date_order date_order;
    /// Whether the first row holds the names. If not, they are column0, column1 and so on.
    eddy_text_choice header;
    /// With `has_skip_rows`, exactly this many lines come before the table.
    uint64_t skip_rows;
    bool has_skip_rows;
    /// Whether a row of nothing but delimiters is a row of nulls. If not, it is skipped.
    eddy_text_choice keep_empty_rows;
    /// Whether spaces around a field that has no quotes are dropped, even from text.
    eddy_text_choice trim;
    /// Fills a short row with nulls, in place of failing.
    bool pad_rows;
    /// Every column that is not in `column_types` is text.
    bool all_text;
    /// With `has_null_values`, these and the empty field are the only spellings of null, in every
    /// column.
    const char *const *null_values;
    size_t null_value_count;
    bool has_null_values;

    /// For any format: stops the reader, also while it detects the types. The reader retains it.
    const eddy_cancel *cancel;
    const eddy_storage_options *storage; ///< For a path that is a URL.
} eddy_text_reader_options;

/// Detects the form and the types. `path` must be a regular file or a URL, since it may be read
/// twice. Once its size or time of modification changes, reading it fails with EDDY_EIO.
EDDY_API EDDY_NODISCARD eddy_status eddy_text_reader_open(eddy_text_reader **out,
                                                          eddy_context *context, const char *path,
                                                          const eddy_text_reader_options *options,
                                                          eddy_error *err);

/// The same over the host's reads. The source is released with the reader, or on failure.
EDDY_API EDDY_NODISCARD eddy_status eddy_text_reader_open_source(
    eddy_text_reader **out, eddy_context *context, const eddy_host_source *source,
    const eddy_text_reader_options *options, eddy_error *err);

/// Batches stay valid.
EDDY_API void eddy_text_reader_release(eddy_text_reader *reader);

/// The dtype of every batch: a non-nullable struct. It lasts until a restart.
EDDY_API const eddy_dtype *eddy_text_reader_dtype(const eddy_text_reader *reader);

/// The next batch, which is not empty, or NULL at the end.
EDDY_API EDDY_NODISCARD eddy_status eddy_text_reader_next(eddy_array **out,
                                                          eddy_text_reader *reader,
                                                          eddy_error *err);

/// Whether the last call failed only because the provisional types did not hold.
EDDY_API bool eddy_text_reader_can_restart(const eddy_text_reader *reader);

/// Settles the types from all of the text, and goes back to the first row.
EDDY_API EDDY_NODISCARD eddy_status eddy_text_reader_restart(eddy_text_reader *reader,
                                                             eddy_error *err);

/// The share of the text, from 0 to 1, that the batches so far came from.
EDDY_API double eddy_text_reader_progress(const eddy_text_reader *reader);

/// Says what was detected, in lines for people. The buffer is used as by eddy_dtype_format().
EDDY_API size_t eddy_text_reader_describe(char *out, size_t capacity,
                                          const eddy_text_reader *reader);

#ifdef __cplusplus
}
#endif
#endif
