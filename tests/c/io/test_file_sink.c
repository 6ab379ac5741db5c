// A file is replaced all at once or not at all, and nothing is left beside it.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "io/sink.h"
#include "support/harness.h"

static bool lacks_unnamed_files;

// Stands in for libc's, to play a file system without O_TMPFILE.
int openat(int folder, const char *path, int flags, ...) { // NOLINT(readability-inconsistent-*)
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = va_arg(arguments, mode_t);
    va_end(arguments);
    if (lacks_unnamed_files && (flags & O_TMPFILE) == O_TMPFILE) {
        errno = EOPNOTSUPP;
        return -1;
    }
    return (int)syscall(SYS_openat, folder, path, flags, mode);
}

static char folder[64];

// Counts what is in the current folder, and removes it if asked.
static size_t sweep(bool removes) {
    DIR *listing = opendir(".");
    size_t count = 0;
    for (struct dirent *entry; listing != NULL && (entry = readdir(listing)) != NULL;) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        count++;
        if (removes)
            assert_int_equal(remove(entry->d_name), 0);
    }
    assert_true(listing != NULL && closedir(listing) == 0);
    return count;
}

static int enter_folder(void **state) {
    (void)snprintf(folder, sizeof folder, "/tmp/eddy-sink-XXXXXX");
    return mkdtemp(folder) == NULL || chdir(folder) != 0 || test_make_context(state);
}

static int leave_folder(void **state) {
    sweep(true);
    return chdir("/") != 0 || rmdir(folder) != 0 || test_drop_context(state);
}

static eddy_sink *start(eddy_context *context, const char *path, const char *text) {
    eddy_sink *sink = NULL;
    assert_ok(eddy_sink_open_file(&sink, context, path, false, &test_error));
    eddy_bytes whole = eddy_bytes_of(text);
    eddy_bytes pieces[] = {{whole.data, 1}, {0}, {whole.data + 1, whole.size - 1}};
    assert_ok(sink->write(sink, pieces, 3, &test_error));
    return sink;
}

static void put(eddy_context *context, const char *path, const char *text) {
    eddy_sink *sink = start(context, path, text);
    assert_ok(sink->commit(sink, &test_error));
    sink->close(sink);
}

static void expect(const char *path, const char *text) {
    char found[32] = {0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    assert_int_equal(read(descriptor, found, sizeof found - 1), strlen(text));
    assert_int_equal(close(descriptor), 0);
    assert_string_equal(found, text);
}

static mode_t mode_of(const char *path) {
    struct stat status;
    assert_int_equal(lstat(path, &status), 0);
    return status.st_mode;
}

static void only_a_commit_changes_the_file(void **state) {
    eddy_sink *sink = start(*state, "a", "abandoned");
    sink->close(sink);
    assert_int_equal(sweep(false), 0);
    put(*state, "a", "old");
    sink = start(*state, "a", "abandoned");
    sink->close(sink);
    sink = start(*state, "./a", "newer");
    expect("a", "old");
    assert_ok(sink->commit(sink, &test_error));
    sink->close(sink);
    expect("a", "newer");
    assert_int_equal(sweep(false), 1);
}

static void permissions_and_links_are_kept(void **state) {
    mode_t mask = umask(022);
    assert_int_equal(symlink("middle", "link"), 0);
    assert_int_equal(symlink("./real", "middle"), 0);
    put(*state, "link", "first");
    assert_int_equal(mode_of("real"), S_IFREG | 0644);
    assert_int_equal(chmod("real", 0660), 0);
    put(*state, "link", "second");
    umask(mask);
    assert_true(S_ISLNK(mode_of("link")));
    assert_int_equal(mode_of("real"), S_IFREG | 0660);
    expect("real", "second");
    assert_int_equal(sweep(false), 3);
}

static void bad_paths_are_refused_at_once(void **state) {
    eddy_sink *sink = NULL;
    assert_int_equal(symlink("loop", "loop"), 0);
    static const struct {
        const char *path;
        int code;
    } CASES[] = {{".", EISDIR}, {"", ENOENT}, {"no/a", ENOENT}, {"no/", ENOENT}, {"loop", ELOOP}};
    for (size_t i = 0; i < EDDY_COUNT_OF(CASES); i++) {
        assert_fails(eddy_sink_open_file(&sink, *state, CASES[i].path, false, &test_error),
                     EDDY_EIO, "cannot create");
        assert_int_equal(test_error.os_error, CASES[i].code);
    }
    assert_int_equal(sweep(false), 1);
}

// Like a full disk, the limit cuts one write short and fails the next.
static void running_out_of_room_keeps_the_old_file(void **state) {
    put(*state, "a", "old");
    eddy_sink *sink = start(*state, "a", "new");
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    (void)signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){5, limit.rlim_max}), 0);
    eddy_status status =
        sink->write(sink, (eddy_bytes[]){eddy_bytes_of("too much")}, 1, &test_error);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
    assert_fails(status, EDDY_EIO, "cannot write a");
    assert_int_equal(test_error.os_error, EFBIG);
    sink->close(sink);
    expect("a", "old");
    assert_int_equal(sweep(false), 1);
}

static void a_failed_rename_leaves_no_litter(void **state) {
    eddy_sink *sink = start(*state, "a", "new");
    assert_int_equal(mkdir("a", 0700), 0);
    assert_fails(sink->commit(sink, &test_error), EDDY_EIO, "cannot write a");
    sink->close(sink);
    assert_int_equal(sweep(false), 1);
}

static void a_kill_keeps_the_old_file(void **state) {
    put(*state, "a", "old");
    int probe = openat(AT_FDCWD, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    pid_t child = fork();
    if (child == 0) {
        start(*state, "a", "never");
        (void)raise(SIGKILL);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status));
    expect("a", "old");
    assert_int_equal(sweep(false), probe >= 0 && close(probe) == 0 ? 1 : 2);
}

enum {
    PIPED_SIZE = 1 << 20
};

typedef struct drain {
    pthread_t writer;
    size_t size;
    uint8_t bytes[PIPED_SIZE + 1];
} drain;

static void ignore_signal(int number) {
    (void)number;
}

static void *drain_and_interrupt(void *argument) {
    drain *into = argument;
    int descriptor = open("pipe", O_RDONLY | O_CLOEXEC);
    for (ssize_t got = 0; got >= 0; into->size += (size_t)got) {
        pthread_kill(into->writer, SIGUSR1);
        got =
            read(descriptor, into->bytes + into->size, EDDY_MIN(3000, PIPED_SIZE + 1 - into->size));
        if (got <= 0)
            break;
    }
    close(descriptor);
    return NULL;
}

static void a_pipe_gets_every_byte_despite_signals(void **state) {
    static uint8_t sent[PIPED_SIZE];
    static drain received;
    test_random_bytes(sent, sizeof sent, &(uint64_t){5});
    received.writer = pthread_self();
    received.size = 0;
    assert_int_equal(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore_signal}, NULL), 0);
    assert_int_equal(mkfifo("pipe", 0600), 0);
    pthread_t reader;
    assert_int_equal(pthread_create(&reader, NULL, drain_and_interrupt, &received), 0);
    eddy_sink *sink = NULL;
    assert_ok(eddy_sink_open_file(&sink, *state, "pipe", false, &test_error));
    eddy_bytes pieces[32];
    for (size_t i = 0; i < 32; i++)
        pieces[i] = (eddy_bytes){sent + i * (PIPED_SIZE / 32), PIPED_SIZE / 32};
    assert_ok(sink->write(sink, pieces, 32, &test_error));
    assert_ok(sink->commit(sink, &test_error));
    sink->close(sink);
    assert_int_equal(pthread_join(reader, NULL), 0);
    assert_int_equal(received.size, PIPED_SIZE);
    assert_memory_equal(received.bytes, sent, PIPED_SIZE);
    assert_true(S_ISFIFO(mode_of("pipe")));
}

#define folder_test(function) cmocka_unit_test_setup_teardown(function, enter_folder, leave_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        folder_test(only_a_commit_changes_the_file),
        folder_test(permissions_and_links_are_kept),
        folder_test(bad_paths_are_refused_at_once),
        folder_test(running_out_of_room_keeps_the_old_file),
        folder_test(a_failed_rename_leaves_no_litter),
        folder_test(a_kill_keeps_the_old_file),
        folder_test(a_pipe_gets_every_byte_despite_signals),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    lacks_unnamed_files = true;
    return failures + cmocka_run_group_tests(tests, NULL, NULL);
}
