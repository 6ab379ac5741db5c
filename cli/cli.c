// Choosing the subcommand, and setting up what all of them need.
#include "cli.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "arguments.h"
#include "help.h"
#include "progress.h"
#include "signals.h"
#include "streams.h"

enum {
    MAX_THREADS = 1024,
    LEAST_MEMORY_MIB = 64
};

const eddy_cli_command *const eddy_cli_commands[] = {&eddy_cli_query,
                                                     &eddy_cli_convert,
                                                     &eddy_cli_inspect,
                                                     &eddy_cli_verify,
                                                     &eddy_cli_completion,
                                                     &eddy_cli_manual,
                                                     NULL};

static int print(eddy_cli_text text) {
    return eddy_cli_print(&text);
}

// The library asks this often, which also keeps the bar moving where it reports no progress.
static bool should_stop(void *user) {
    (void)user;
    eddy_cli_progress_tick();
    return eddy_cli_is_interrupted();
}

static int start_job(eddy_cli_job *job) {
    uint64_t threads = eddy_available_threads();
    int status = eddy_cli_get_number(&threads, job, EDDY_FLAG_THREADS, 1, MAX_THREADS);
    if (status == EDDY_EXIT_SUCCESS)
        status = eddy_cli_get_size(&job->memory_limit, job, EDDY_FLAG_MEMORY_LIMIT);
    size_t expansion_limit = 0;
    if (status == EDDY_EXIT_SUCCESS)
        status = eddy_cli_get_size(&expansion_limit, job, EDDY_FLAG_EXPANSION_LIMIT);
    if (status != EDDY_EXIT_SUCCESS)
        return status;
    job->file_options = (eddy_file_options){.struct_size = sizeof job->file_options,
                                            .expansion_limit = expansion_limit};
    if (job->memory_limit > 0 && job->memory_limit >> 20 < LEAST_MEMORY_MIB)
        return eddy_cli_fail(EDDY_EXIT_USAGE, "--memory-limit must be at least %dM",
                             LEAST_MEMORY_MIB);
    // Each thread holds batches of its own.
    uint64_t affordable = (job->memory_limit >> 20) / (LEAST_MEMORY_MIB / 2);
    if (job->memory_limit > 0 && threads > affordable)
        threads = affordable;
    job->threads = (unsigned)threads;
    if (!eddy_cli_has(job, EDDY_FLAG_QUIET))
        eddy_cli_progress_allow();

    eddy_context_options options = {.struct_size = sizeof options,
                                    .memory_limit = job->memory_limit,
                                    .should_stop = should_stop};
    eddy_error err;
    if (eddy_context_new(&job->context, &options, &err) == EDDY_OK)
        return EDDY_EXIT_SUCCESS;
    return eddy_cli_fail(err.status == EDDY_EINVAL ? EDDY_EXIT_USAGE : EDDY_EXIT_FAILURE, "%s",
                         err.message);
}

static int run_command(const eddy_cli_command *command, char **words, size_t count,
                       const eddy_cli_hooks *hooks) {
    eddy_cli_job job = {.hooks = hooks};
    int status = eddy_cli_parse(&job.arguments, command, words, count);
    if (status == EDDY_EXIT_SUCCESS)
        status = job.arguments.wants_help ? print(eddy_cli_help(command)) : start_job(&job);
    if (job.context != NULL)
        status = command->run(&job);
    eddy_cli_progress_end();
    eddy_context_release(job.context);
    eddy_cli_free_arguments(&job.arguments);
    return status;
}

static int fail_unknown_command(const char *word) {
    eddy_cli_guess guess = {.typed = word};
    for (size_t i = 0; eddy_cli_commands[i] != NULL; i++)
        eddy_cli_consider(&guess, eddy_cli_commands[i]->name);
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

// Otherwise a file could get the number of a closed stream, and messages or rows would land in it.
// The stand-ins are open the wrong way round, so using them still fails.
static void occupy_closed_streams(void) {
    for (int number = STDIN_FILENO; number <= STDERR_FILENO; number++) {
        if (fcntl(number, F_GETFD) < 0)
            (void)open("/dev/null", number == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }
}

int eddy_cli_main(int argc, char **argv, const eddy_cli_hooks *hooks) {
    occupy_closed_streams();
    eddy_cli_catch_signals();
    allow_many_files();
    if (argc < 2) {
        eddy_cli_text overview = eddy_cli_overview();
        eddy_cli_write_to(STDERR_FILENO, (eddy_bytes){overview.data, overview.size});
        free(overview.data);
        return EDDY_EXIT_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0) {
        eddy_cli_text line = {0};
        eddy_cli_append_format(&line, "eddy %s\n", eddy_version());
        return print(line);
    }
    bool wants_help = strcmp(argv[1], "help") == 0 || strcmp(argv[1], "--help") == 0 ||
                      strcmp(argv[1], "-h") == 0;
    if (wants_help && argc == 2)
        return print(eddy_cli_overview());
    const char *name = wants_help ? argv[2] : argv[1];
    for (size_t i = 0; eddy_cli_commands[i] != NULL; i++) {
        const eddy_cli_command *command = eddy_cli_commands[i];
        if (strcmp(name, command->name) == 0)
            return wants_help ? print(eddy_cli_help(command))
                              : run_command(command, argv + 2, (size_t)argc - 2, hooks);
    }
    return fail_unknown_command(name);
}
