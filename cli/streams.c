#include "streams.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "progress.h"
#include "signals.h"

int eddy_cli_write_to(int descriptor, eddy_bytes text) {
    for (size_t done = 0; done < text.size;) {
        ssize_t count = write(descriptor, text.data + done, text.size - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno == EAGAIN) // The parent left the descriptor non-blocking.
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

int eddy_cli_write(eddy_bytes text) {
    eddy_cli_progress_yield();
    return eddy_cli_write_to(STDOUT_FILENO, text);
}

int eddy_cli_print(eddy_cli_text *text) {
    int code = eddy_cli_flush(text);
    free(text->data);
    return eddy_cli_after_write(code);
}

int eddy_cli_flush(const eddy_cli_text *text) {
    return text->is_short ? ENOMEM : eddy_cli_write((eddy_bytes){text->data, text->size});
}

int eddy_cli_after_write(int code) {
    if (code == 0 || code == EPIPE)
        return EDDY_EXIT_SUCCESS;
    return eddy_cli_fail(EDDY_EXIT_FAILURE, "cannot write to standard output: %s", strerror(code));
}

void eddy_cli_note(const char *text) {
    eddy_cli_text safe = {0};
    for (const char *line = text; *line != '\0'; line += *line == '\n') {
        size_t size = strcspn(line, "\n");
        eddy_cli_append_escaped(&safe, (eddy_bytes){(const uint8_t *)line, size});
        eddy_cli_append(&safe, "\n", 1);
        line += size;
    }
    eddy_cli_progress_end();
    if (safe.is_short)
        fputs("eddy: out of memory\n", stderr);
    else if (safe.size > 0)
        fwrite(safe.data, 1, safe.size, stderr);
    free(safe.data);
}

int eddy_cli_fail(int exit_status, const char *format, ...) {
    if (eddy_cli_is_interrupted()) // The failure is only the work being stopped.
        return exit_status;
    char message[8192] = "eddy: ";
    size_t used = strlen(message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + used, sizeof message - used, format, arguments);
    va_end(arguments);
    eddy_cli_note(message);
    return exit_status;
}

eddy_status eddy_cli_error(eddy_error *err, eddy_status status, const char *format, ...) {
    *err = (eddy_error){.status = status};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    return status;
}

size_t eddy_cli_width_of(int descriptor) {
    if (!isatty(descriptor))
        return 0;
    struct winsize size;
    return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

size_t eddy_cli_terminal_width(void) {
    return eddy_cli_width_of(STDOUT_FILENO);
}

bool eddy_cli_wants_color(void) {
    const char *no_color = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return isatty(STDOUT_FILENO) && (no_color == NULL || no_color[0] == '\0') &&
           (terminal == NULL || strcmp(terminal, "dumb") != 0);
}
