// Finding the lines of text, and the rows and fields of CSV.
//
// A line ends at "\n", or at a "\r" that none follows. A quote opens a field only if nothing but
// spaces comes before it there, so the one in `5" pipe` is an ordinary character.
#pragma once

#include "base/basics.h"
#include "kernels/dispatch.h"

enum {
    EDDY_NO_MARK = 0x80,      // In place of a character that a dialect does not have.
    EDDY_SEPARATOR_SLACK = 8, // How many more positions than there are may be written.
};

typedef struct eddy_csv_marks {
    uint8_t delimiter;
    uint8_t quote;
    uint8_t escape;
} eddy_csv_marks;

// The caller provides both arrays.
typedef struct eddy_csv_index {
    uint32_t *field_ends; // Where each delimiter or line end outside quotes is.
    uint32_t *row_ends;   // For each row, how many fields there are up to its end.
    size_t field_count;
    size_t row_count;
} eddy_csv_index;

// Each may read 64 bytes past the end of `text`, which starts with a row.
typedef struct eddy_delimited_kernels {
    size_t (*count_lines)(eddy_bytes text);
    size_t (*count_byte)(eddy_bytes text, uint8_t byte);
    // The size of up to `most` whole rows. A final "\r" ends none, since "\n" may follow.
    size_t (*measure_rows)(eddy_bytes text, eddy_csv_marks marks, size_t most);
    void (*index)(eddy_csv_index *index, eddy_bytes text, eddy_csv_marks marks);
} eddy_delimited_kernels;

EDDY_DECLARE_KERNELS(eddy_delimited_kernels)
