// A server that opens a file of TPC-H's lineitem, and forks a worker to answer a query. The worker
// takes the rows as an Arrow stream, and counts them.
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "eddy/eddy.h"

static eddy_context *context;

static void before_fork(void) {
    eddy_context_before_fork(context);
}

static void after_fork(void) {
    eddy_context_after_fork(context);
}

static eddy_status start_query(struct ArrowArrayStream *stream, const eddy_file *file,
                               eddy_error *err) {
    eddy_scan *scan = NULL;
    eddy_scan_options options = {.struct_size = sizeof options,
                                 .select = "l_orderkey, l_extendedprice * l_discount AS saving",
                                 .where = "l_shipdate >= DATE '1994-01-01'"};
    eddy_status status = eddy_scan_new(&scan, file, &options, err);
    if (status == EDDY_OK)
        eddy_scan_into_stream(stream, scan); // An ArrowArrayStream, which now owns the scan.
    return status;
}

// Returns an exit status, as does the next.
static int count_rows(const eddy_file *file) {
    eddy_error err;
    struct ArrowArrayStream stream;
    if (start_query(&stream, file, &err) != EDDY_OK) {
        fprintf(stderr, "%s\n", err.message);
        return 1;
    }
    int64_t count = 0;
    struct ArrowArray batch;
    int code = 0;
    while ((code = stream.get_next(&stream, &batch)) == 0 && batch.release != NULL) {
        count += batch.length;
        batch.release(&batch);
    }
    if (code == 0)
        printf("%" PRId64 " rows\n", count);
    else
        fprintf(stderr, "%s\n", stream.get_last_error(&stream));
    stream.release(&stream);
    return code != 0;
}

static int run_worker(const eddy_file *file) {
    pthread_atfork(before_fork, after_fork, after_fork);
    pid_t worker = fork();
    if (worker == 0)
        return count_rows(file);
    int outcome = 0;
    if (worker < 0 || waitpid(worker, &outcome, 0) < 0) {
        perror("fork_worker");
        return 1;
    }
    return outcome != 0;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("Usage: fork_worker FILE\n", stderr);
        return 2;
    }
    eddy_error err;
    eddy_file *file = NULL;
    eddy_status status = eddy_context_new(&context, NULL, &err);
    if (status == EDDY_OK)
        status = eddy_file_open(&file, context, argv[1], NULL, &err);
    if (status != EDDY_OK)
        fprintf(stderr, "%s\n", err.message);
    int exit_status = status == EDDY_OK ? run_worker(file) : 1;

    eddy_file_release(file);
    eddy_context_release(context);
    return exit_status;
}
