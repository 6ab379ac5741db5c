#include "expr/message.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/ascii.h"
#include "base/utf8.h"

enum {
    SHOWN_BEFORE = 48, // Code points on each side of the caret.
    SHOWN_AFTER = 28,
    LONGEST_COMPARED = 96
};

void eddy_error_append(eddy_error *err, const char *format, ...) {
    if (err == NULL)
        return;
    size_t used = strlen(err->message);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(err->message + used, sizeof err->message - used, format, arguments);
    va_end(arguments);
}

static bool ends_line(eddy_bytes text, size_t offset) {
    return offset == text.size || text.data[offset] == '\n' || text.data[offset] == '\r';
}

static bool starts_line(eddy_bytes text, size_t offset) {
    return offset == 0 || ends_line(text, offset - 1);
}

void eddy_error_point(eddy_error *err, eddy_bytes text, size_t offset) {
    size_t start = offset;
    int column = 0;
    while (column < SHOWN_BEFORE && !starts_line(text, start)) {
        start--;
        column += !eddy_utf8_is_continuation(text.data[start]);
    }
    size_t stop = offset;
    for (int shown = 0; !ends_line(text, stop); stop++) {
        shown += !eddy_utf8_is_continuation(text.data[stop]);
        if (shown > SHOWN_BEFORE - column + SHOWN_AFTER)
            break;
    }

    const char *lead = starts_line(text, start) ? "" : "...";
    eddy_error_append(err, "\n  %s", lead);
    // A tab would shift the text against the caret.
    for (size_t i = start; i < stop; i++)
        eddy_error_append(err, "%c", text.data[i] < ' ' ? ' ' : text.data[i]);
    eddy_error_append(err, "%s\n  %*s^", ends_line(text, stop) ? "" : "...",
                      column + (int)strlen(lead), "");
}

// Counts insertions, deletions, replacements and swaps of neighbours, ignoring case.
static size_t edit_distance(eddy_bytes left, eddy_bytes right) {
    uint8_t rows[3][LONGEST_COMPARED + 1] = {{0}};
    for (size_t j = 0; j <= right.size; j++)
        rows[0][j] = (uint8_t)j;
    for (size_t i = 1; i <= left.size; i++) {
        uint8_t *row = rows[i % 3];
        const uint8_t *above = rows[(i + 2) % 3];
        const uint8_t *two_above = rows[(i + 1) % 3];
        uint8_t ours = eddy_lower_case(left.data[i - 1]);
        row[0] = (uint8_t)i;
        for (size_t j = 1; j <= right.size; j++) {
            uint8_t theirs = eddy_lower_case(right.data[j - 1]);
            int best = EDDY_MIN(above[j], row[j - 1]) + 1;
            best = EDDY_MIN(best, above[j - 1] + (ours != theirs));
            if (i > 1 && j > 1 && ours == eddy_lower_case(right.data[j - 2]) &&
                theirs == eddy_lower_case(left.data[i - 2]))
                best = EDDY_MIN(best, two_above[j - 2] + 1);
            row[j] = (uint8_t)best;
        }
    }
    return rows[left.size % 3][right.size];
}

void eddy_nearest_consider(eddy_nearest *nearest, eddy_bytes candidate) {
    size_t longer = EDDY_MAX(nearest->misspelt.size, candidate.size);
    if (longer > LONGEST_COMPARED)
        return;
    size_t distance = edit_distance(nearest->misspelt, candidate);
    bool is_near = 5 * distance <= 2 * longer + 1;
    if (is_near && (nearest->best.size == 0 || distance < nearest->distance)) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}

void eddy_error_suggest(eddy_error *err, const eddy_nearest *nearest) {
    if (nearest->best.size > 0)
        eddy_error_append(err, "; did you mean \"%.*s\"?", EDDY_BYTES_ARGS(nearest->best));
}
