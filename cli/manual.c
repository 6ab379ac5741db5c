// `eddy manual`: the man page.
#include <stdlib.h>

#include "help.h"
#include "streams.h"

static const char ENVIRONMENT[] =
    ".SH ENVIRONMENT\n"
    ".TP\n.B NO_COLOR\nUnless it is empty, turns off bold and dim text.\n"
    ".TP\n.B TMPDIR\nWhere input that cannot be read twice is kept, in a file without a name.\n"
    ".TP\n.B EDDY_ISA\nThe best instruction set to use: baseline, avx2, avx512 or neon.\n"
    "AVX-512 is used only if it is named.\n";

// Hyphens and quotes must stay ASCII, so that examples can be pasted. A line end becomes `newline`.
static void append_roff(eddy_cli_text *page, eddy_bytes text, const char *newline) {
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if (byte == '-')
            eddy_cli_append_string(page, "\\-");
        else if (byte == '\'')
            eddy_cli_append_string(page, "\\(aq");
        else if (byte == '\\')
            eddy_cli_append_string(page, "\\e");
        else if (byte == '\n' && i + 1 < text.size)
            eddy_cli_append_string(page, newline);
        else
            eddy_cli_append(page, &byte, 1);
    }
}

// Empties `text` onto the page.
static void move_text(eddy_cli_text *page, const char *before, eddy_cli_text *text,
                      const char *after) {
    eddy_cli_append_string(page, before);
    append_roff(page, (eddy_bytes){text->data, text->size}, "\n");
    eddy_cli_append_string(page, after);
    page->is_short |= text->is_short;
    free(text->data);
    *text = (eddy_cli_text){0};
}

static void append_section(eddy_cli_text *page, const eddy_cli_section *section) {
    eddy_cli_append_format(page, ".SS %s\n", section->title);
    eddy_cli_text text = {0};
    for (const eddy_cli_flag_id *id = section->flags; *id != EDDY_FLAG_END; id++) {
        eddy_cli_append_flag_usage(&text, &eddy_cli_flags[*id]);
        move_text(page, ".TP\n\\fB", &text, "\\fR\n");
        eddy_cli_append_flag_help(&text, &eddy_cli_flags[*id]);
        move_text(page, "", &text, ".\n");
    }
}

static void append_command(eddy_cli_text *page, const eddy_cli_command *command) {
    eddy_cli_append_string(page, ".SH EDDY ");
    for (const char *letter = command->name; *letter != '\0'; letter++)
        eddy_cli_append_format(page, "%c", *letter - 'a' + 'A');
    eddy_cli_append_format(page, "\n%s.\n.PP\n", command->summary);
    append_roff(page, eddy_bytes_of(command->description), "\n.PP\n");
    for (size_t i = 0; command->sections != NULL && command->sections[i].title != NULL; i++)
        append_section(page, &command->sections[i]);
    eddy_cli_append_string(page, ".SS Examples\n.nf\n");
    append_roff(page, eddy_bytes_of(command->examples), "\n");
    eddy_cli_append_string(page, ".fi\n");
}

static int run_manual(const eddy_cli_job *job) {
    if (job->arguments.operand_count > 0)
        return eddy_cli_fail(EDDY_EXIT_USAGE, "manual takes no arguments");
    eddy_cli_text page = {0};
    eddy_cli_append_format(&page, ".TH EDDY 1 \"\" \"eddy %s\"\n.nh\n.ad l\n", eddy_version());
    eddy_cli_append_format(&page, ".SH NAME\neddy \\- %s\n.SH SYNOPSIS\n.nf\n", eddy_cli_about);
    for (size_t i = 0; eddy_cli_commands[i] != NULL; i++) {
        eddy_cli_text usage = {0};
        eddy_cli_append_usage(&usage, eddy_cli_commands[i]);
        move_text(&page, "", &usage, "\n");
    }
    eddy_cli_append_string(&page, "eddy [COMMAND] \\-\\-help\neddy \\-\\-version\n.fi\n");
    for (size_t i = 0; eddy_cli_commands[i] != NULL; i++)
        append_command(&page, eddy_cli_commands[i]);
    eddy_cli_append_string(&page, ENVIRONMENT);
    eddy_cli_append_format(&page, ".SH EXIT STATUS\n%s\n", eddy_cli_exit_statuses);
    return eddy_cli_print(&page);
}

const eddy_cli_command eddy_cli_manual = {
    .name = "manual",
    .operands = "",
    .choices = "",
    .summary = "Print the source of the man page",
    .description = "After cmake --install, it is there as man eddy.\n",
    .examples = "eddy manual > eddy.1\n",
    .run = run_manual,
};
