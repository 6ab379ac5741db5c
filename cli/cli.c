// Choosing the subcommand, and the help.
#include "cli.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "arguments.h"
#include "streams.h"

static const eddy_cli_command *const COMMANDS[] = {&eddy_cli_query, &eddy_cli_convert,
                                                   &eddy_cli_inspect, &eddy_cli_verify, NULL};

static void print_overview(FILE *stream) {
    fputs("Eddy works with Vortex files.\n\nUsage: eddy COMMAND [ARGUMENTS]\n\nCommands:\n",
          stream);
    for (size_t i = 0; COMMANDS[i] != NULL; i++)
        fprintf(stream, "  %-11s%s\n", COMMANDS[i]->name, COMMANDS[i]->summary);
    fputs("\nOptions:\n"
          "  --help     Show this help; after a command, show its options and examples\n"
          "  --version  Show the version\n"
          "\nExample:\n"
          "  eddy query trips.vortex --where \"fare > 100\" --limit 10\n"
          "\nExit status: 0 for success, 1 for bad data or I/O, 2 for bad usage.\n",
          stream);
}

static void print_help(const eddy_cli_command *command) {
    printf("%s.\n\nUsage: eddy %s %s%s\n", command->summary, command->name, command->operands,
           command->flags[0].name != NULL ? " [OPTIONS]\n\nOptions:" : "");
    for (const eddy_cli_flag *flag = command->flags; flag->name != NULL; flag++) {
        int width = 17 - (int)strlen(flag->name);
        printf("  %s %-*s%s\n", flag->name, width, flag->value != NULL ? flag->value : "",
               flag->help);
    }
    printf("\nExamples:\n%s", command->examples);
}

static int finish_printing(void) {
    return eddy_cli_after_write(fflush(stdout) == 0 && !ferror(stdout) ? 0 : errno);
}

static int run_command(const eddy_cli_command *command, char **words, size_t count) {
    eddy_cli_arguments arguments;
    int status = eddy_cli_parse(&arguments, command, words, count);
    if (status != EDDY_EXIT_SUCCESS)
        return status;
    if (arguments.wants_help) {
        print_help(command);
        return finish_printing();
    }
    eddy_context *context;
    eddy_error err;
    if (eddy_context_new(&context, NULL, &err) != EDDY_OK)
        return eddy_cli_fail(err.status == EDDY_EINVAL ? EDDY_EXIT_USAGE : EDDY_EXIT_FAILURE, "%s",
                             err.message);
    status = command->run(context, &arguments);
    eddy_context_release(context);
    return status;
}

static int fail_unknown_command(const char *word) {
    eddy_cli_guess guess = {.typed = word};
    for (size_t i = 0; COMMANDS[i] != NULL; i++)
        eddy_cli_consider(&guess, COMMANDS[i]->name);
    eddy_cli_consider(&guess, "--help");
    eddy_cli_consider(&guess, "--version");
    return eddy_cli_fail_unknown(word[0] == '-' ? "option" : "command", &guess,
                                 "'eddy --help' lists the commands");
}

// Each file of a table holds a descriptor, and the usual soft limit is only 1,024.
static void allow_many_files(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    (void)setrlimit(RLIMIT_NOFILE, &limit);
}

int eddy_cli_main(int argc, char **argv) {
    signal(SIGPIPE, SIG_IGN);
    allow_many_files();
    if (argc < 2) {
        print_overview(stderr);
        return EDDY_EXIT_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0) {
        printf("eddy %s\n", eddy_version());
        return finish_printing();
    }
    bool wants_help = strcmp(argv[1], "help") == 0 || strcmp(argv[1], "--help") == 0 ||
                      strcmp(argv[1], "-h") == 0;
    if (wants_help && argc == 2) {
        print_overview(stdout);
        return finish_printing();
    }
    const char *name = wants_help ? argv[2] : argv[1];
    for (size_t i = 0; COMMANDS[i] != NULL; i++) {
        if (strcmp(name, COMMANDS[i]->name) != 0)
            continue;
        if (!wants_help)
            return run_command(COMMANDS[i], argv + 2, (size_t)argc - 2);
        print_help(COMMANDS[i]);
        return finish_printing();
    }
    return fail_unknown_command(name);
}
