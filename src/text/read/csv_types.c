// Settling each column's form from the surveys. Where one column allows two readings, the others
// of its file may show which is meant.
#include <inttypes.h>

#include "text/read/csv.h"
#include "text/read/words.h"
#include "types/dtype.h"

typedef struct evidence {
    unsigned readings; // Each is the only one that some column allows.
    uint32_t null_words;
} evidence;

static bool is_single(unsigned readings) {
    return readings != 0 && (readings & (readings - 1)) == 0;
}

static unsigned readings_of(const eddy_csv_column *column) {
    const eddy_survey *survey = &column->survey;
    if ((survey->seen & EDDY_SEEN_VALUE) == 0)
        return 0;
    // A column of F alone, or of NO, is likelier to hold a sex or a country.
    uint32_t pair = eddy_bool_pair(survey->bool_words);
    if (pair != EDDY_TRUE_AND_FALSE && pair != survey->bool_words)
        return survey->readings & ~(unsigned)EDDY_READ_BOOL;
    return survey->readings;
}

static evidence gather_evidence(const eddy_csv *csv) {
    evidence found = {0};
    for (size_t i = 0; i < csv->column_count; i++) {
        const eddy_survey *survey = &csv->columns[i].survey;
        unsigned readings = readings_of(&csv->columns[i]);
        if ((readings == EDDY_READ_POINT && (survey->seen & EDDY_SEEN_POINT)) ||
            (readings == EDDY_READ_COMMA && (survey->seen & EDDY_SEEN_COMMA)) ||
            (is_single(readings) && (survey->seen & EDDY_SEEN_ORDER)))
            found.readings |= readings;
        found.null_words |= readings != 0 ? survey->null_words : 0;
    }
    // Only among semicolons is a decimal comma so usual that it holds beside a decimal point.
    if ((found.readings & EDDY_READ_POINT) && csv->marks.delimiter != ';')
        found.readings &= ~(unsigned)EDDY_READ_COMMA;
    return found;
}

static eddy_status fail_doubt(const eddy_csv_column *column, const eddy_example *doubt,
                              const char *cause, const char *cure, eddy_error *err) {
    return eddy_fail_corrupt(
        err,
        "line %" PRIu64
        ", column \"%.*s\": in \"%s\", %s, and nothing in the file settles it; give %s",
        doubt->line, EDDY_BYTES_ARGS(column->name), doubt->text, cause, cure);
}

// Leaves the mark 0 if nothing shows it, and sets no dtype if the cells are not numbers after all.
static eddy_status settle_number(eddy_csv_column *column, const eddy_csv *csv, evidence file,
                                 eddy_text_job *job, eddy_error *err) {
    const eddy_survey *survey = &column->survey;
    unsigned readings = survey->readings & EDDY_READ_NUMBER;
    bool has_semicolons = csv->marks.delimiter == ';';
    bool is_chosen = job->options->decimal_mark != 0 || column->given_type != NULL;
    // Such as 192.168.100.200, or the list 1,2 in a file whose numbers have points.
    if (readings == EDDY_READ_COMMA && !is_chosen && !has_semicolons && !(file.readings & readings))
        return EDDY_OK;
    if (readings == EDDY_READ_NUMBER && is_single(file.readings & readings))
        readings &= file.readings;
    const eddy_example *doubt = eddy_survey_doubt(survey, readings);
    if (doubt != NULL) {
        if (has_semicolons || (survey->seen & EDDY_SEEN_COMMA))
            return fail_doubt(column, doubt, "the mark may start a fraction or group thousands",
                              "--decimal-mark . or --decimal-mark ,", err);
        readings = EDDY_READ_POINT;
    }
    if (is_single(readings))
        column->form.decimal_mark = readings == EDDY_READ_POINT ? '.' : ',';
    // Otherwise a later cell could be the first in the file to show the mark.
    bool is_evident =
        job->options->decimal_mark != 0 || (is_single(readings) && (file.readings & readings));
    if (column->given_type != NULL) {
        column->is_tentative = !is_evident;
        return EDDY_OK;
    }
    const eddy_number_survey *numbers =
        readings == EDDY_READ_COMMA ? &survey->with_comma : &survey->with_point;
    EDDY_TRY(eddy_number_survey_dtype(&column->form.dtype, job->context, numbers, err));
    // An i64 refuses the cells that could show the mark or raise a doubt.
    column->is_tentative =
        (!is_evident && numbers->is_not_i64) || eddy_number_survey_awaits_fraction(numbers);
    return eddy_dtype_tie(job->arena, column->form.dtype, err);
}

static eddy_status moment_dtype(const eddy_dtype **out, unsigned seen, eddy_text_job *job,
                                eddy_error *err) {
    eddy_temporal temporal = seen & EDDY_SEEN_TIME ? EDDY_TEMPORAL_TIME : EDDY_TEMPORAL_TIMESTAMP;
    eddy_time_unit unit = seen & EDDY_SEEN_NANOSECONDS ? EDDY_NANOSECONDS : EDDY_MICROSECONDS;
    if ((seen & (EDDY_SEEN_TIME | EDDY_SEEN_TIMESTAMP)) == 0) {
        temporal = EDDY_TEMPORAL_DATE;
        unit = EDDY_DAYS;
    }
    const char *zone = seen & EDDY_SEEN_OFFSET ? "UTC" : NULL;
    EDDY_TRY(eddy_dtype_temporal(out, job->context, temporal, unit, zone, true, err));
    return eddy_dtype_tie(job->arena, *out, err);
}

static eddy_status settle_moment(eddy_csv_column *column, evidence file, eddy_text_job *job,
                                 eddy_error *err) {
    const eddy_survey *survey = &column->survey;
    unsigned readings = survey->readings & EDDY_READ_MOMENT;
    if (survey->seen & EDDY_SEEN_ORDER) {
        if (is_single(file.readings & readings))
            readings &= file.readings;
        const eddy_example *doubt = eddy_survey_doubt(survey, readings);
        if (doubt != NULL) {
            if (readings & EDDY_READ_YMD)
                return fail_doubt(column, doubt, "the year may come first or last",
                                  "--date-order dmy, mdy or ymd", err);
            return fail_doubt(column, doubt, "the day or the month may come first",
                              "--date-order dmy or --date-order mdy", err);
        }
        column->form.date_order =
            (eddy_date_order)(EDDY_DATE_ORDER_DMY + __builtin_ctz(readings / EDDY_READ_DMY));
        column->is_tentative = !is_single(readings);
    }
    if (column->given_type != NULL)
        return EDDY_OK;
    return moment_dtype(&column->form.dtype, survey->seen, job, err);
}

// A word that stands for null among the file's numbers and dates does so in its text too.
static void settle_text(eddy_csv_column *column, evidence file) {
    uint32_t kept = EDDY_WORD_NONE | (column->survey.seen & EDDY_SEEN_CODE ? EDDY_WORD_NA : 0);
    column->form = (eddy_column_form){.dtype = eddy_dtype_utf8(true)};
    column->form.null_words = column->readings != 0 ? file.null_words & ~kept : 0;
    column->is_tentative = column->survey.readings != 0 || (column->form.null_words & EDDY_WORD_NA);
}

static eddy_status settle_column(eddy_csv_column *column, const eddy_csv *csv, evidence file,
                                 eddy_text_job *job, eddy_error *err) {
    const eddy_text_reader_options *options = job->options;
    const eddy_dtype *given = column->given_type;
    column->form = (eddy_column_form){
        .dtype = given,
        .decimal_mark = options->decimal_mark,
        .date_order = options->date_order,
        .has_given_order = options->date_order != EDDY_DATE_ORDER_DETECT,
        .null_words = file.null_words,
        .has_no_codes = given != NULL,
        .is_given = given != NULL,
    };
    if (given != NULL) {
        bool knows_words = !options->has_null_values && !eddy_dtype_is_string(given->storage);
        // A word that a sample has not shown among numbers or dates may change the file's text.
        if (!job->is_sampled || column->readings == 0)
            column->form.null_words = knows_words ? EDDY_ALL_NULL_WORDS : 0;
        column->form.bool_words = EDDY_ALL_BOOL_WORDS;
    }
    unsigned readings = given != NULL ? column->survey.readings : readings_of(column);
    if (readings & EDDY_READ_NUMBER) {
        EDDY_TRY(settle_number(column, csv, file, job, err));
    } else if (readings & EDDY_READ_MOMENT) {
        EDDY_TRY(settle_moment(column, file, job, err));
    } else if (readings & EDDY_READ_BOOL) {
        column->form.dtype = eddy_dtype_bool(true);
        column->form.bool_words = eddy_bool_pair(column->survey.bool_words);
    }
    if (given == NULL && (column->form.dtype == NULL || column->form.dtype->kind == EDDY_KIND_UTF8))
        settle_text(column, file);
    return EDDY_OK;
}

// A delimiter at the end of each line makes such a column, and so does an unused one in a sheet.
static bool is_filler(const eddy_csv *csv, size_t index) {
    const eddy_csv_column *column = &csv->columns[index];
    return column->is_unnamed && column->given_type == NULL &&
           (column->survey.seen & EDDY_SEEN_CELL) == 0 &&
           (csv->has_header || index + 1 == csv->column_count);
}

eddy_status eddy_csv_settle(const eddy_dtype **out, eddy_text_job *job, eddy_error *err) {
    eddy_csv *csv = job->state;
    evidence file = gather_evidence(csv);
    csv->null_words = file.null_words;
    eddy_field *fields = eddy_arena_zeroed(job->arena, csv->column_count, sizeof *fields);
    if (fields == NULL)
        return eddy_fail_memory(err);
    size_t count = 0;
    for (size_t i = 0; i < csv->column_count; i++) {
        eddy_csv_column *column = &csv->columns[i];
        EDDY_TRY(settle_column(column, csv, file, job, err));
        column->is_dropped = is_filler(csv, i) && (count > 0 || i + 1 < csv->column_count);
        column->is_tentative = (column->is_tentative || column->is_dropped) && job->is_sampled;
        if (!column->is_dropped)
            fields[count++] = (eddy_field){column->name, column->form.dtype};
    }
    EDDY_TRY(eddy_dtype_struct(&csv->dtype, job->context, fields, count, false, err));
    EDDY_TRY(eddy_dtype_tie(job->arena, csv->dtype, err));
    *out = csv->dtype;
    return EDDY_OK;
}
