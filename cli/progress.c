#include "progress.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "streams.h"

enum {
    DELAY_MS = 500,
    INTERVAL_MS = 100,
    MAX_BAR_WIDTH = 40,
    FIGURES_WIDTH = 26 // The most that the line has besides its label and the bar.
};

static const char ERASE_LINE[] = "\r\x1b[K";

static struct {
    bool is_allowed;
    bool must_yield;
    const char *label; // NULL between stages.
    double share;      // Negative if it is not known.
    int64_t started_ms;
    int64_t due_ms;
    atomic_bool is_shown;
} bar;

static int64_t now_ms(void) {
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void eddy_cli_progress_allow(void) {
    const char *terminal = getenv("TERM");
    struct stat output;
    bar.is_allowed = isatty(STDERR_FILENO) && (terminal == NULL || strcmp(terminal, "dumb") != 0);
    bar.must_yield = fstat(STDOUT_FILENO, &output) != 0 || !S_ISREG(output.st_mode);
    bar.due_ms = now_ms() + DELAY_MS;
}

void eddy_cli_progress_start(const char *label) {
    bar.label = bar.is_allowed ? label : NULL;
    bar.share = -1;
    bar.started_ms = now_ms();
}

static void append_time(eddy_cli_text *line, double milliseconds) {
    unsigned seconds = milliseconds < 6e7 ? (unsigned)(milliseconds / 1000) : 59999;
    eddy_cli_append_format(line, "%u:%02u", seconds / 60, seconds % 60);
}

static void append_share(eddy_cli_text *line, size_t room, double elapsed_ms) {
    size_t width = room < MAX_BAR_WIDTH ? room : MAX_BAR_WIDTH;
    size_t filled = (size_t)(bar.share * (double)width);
    eddy_cli_append_repeated(line, "█", filled);
    eddy_cli_append_repeated(line, "░", width - filled);
    eddy_cli_append_format(line, " %3d%%", (int)(bar.share * 100));
    if (bar.share < 0.01 || bar.share >= 1)
        return;
    eddy_cli_append_string(line, ", ");
    append_time(line, elapsed_ms * (1 - bar.share) / bar.share + 999);
    eddy_cli_append_string(line, " left");
}

static void draw(double elapsed_ms) {
    // A job in the background must not write over the prompt.
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    size_t width = eddy_cli_width_of(STDERR_FILENO);
    size_t needed = strlen(bar.label) + FIGURES_WIDTH;
    if ((foreground > 0 && foreground != getpgrp()) || width < needed)
        return;
    eddy_cli_text line = {0};
    eddy_cli_append_format(&line, "\r%s ", bar.label);
    if (bar.share >= 0)
        append_share(&line, width - needed, elapsed_ms);
    else
        append_time(&line, elapsed_ms);
    eddy_cli_append_string(&line, "\x1b[K");
    bar.is_shown = true;
    if (!line.is_short)
        eddy_cli_write_to(STDERR_FILENO, (eddy_bytes){line.data, line.size});
    free(line.data);
}

void eddy_cli_progress_tick(void) {
    if (bar.label == NULL)
        return;
    int64_t now = now_ms();
    if (now < bar.due_ms)
        return;
    bar.due_ms = now + INTERVAL_MS;
    draw((double)(now - bar.started_ms));
}

void eddy_cli_progress_set(double share) {
    bar.share = share < 1 ? share : 1;
    eddy_cli_progress_tick();
}

void eddy_cli_progress_sink(void *user, const eddy_progress *progress) {
    (void)user;
    if (progress->rows_total > 0)
        eddy_cli_progress_set((double)progress->rows_done / (double)progress->rows_total);
}

void eddy_cli_progress_erase(void) {
    if (atomic_exchange(&bar.is_shown, false))
        eddy_cli_write_to(STDERR_FILENO,
                          (eddy_bytes){(const uint8_t *)ERASE_LINE, sizeof ERASE_LINE - 1});
}

void eddy_cli_progress_end(void) {
    bar.label = NULL;
    eddy_cli_progress_erase();
}

void eddy_cli_progress_yield(void) {
    if (bar.must_yield)
        eddy_cli_progress_end();
}
