// Scans over HTTP on several threads, against a server on loopback that is part of the test.
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <pthread.h>

#include "host/host_table.h"

enum {
    ROWS = 200000,
    CHUNK_ROWS = 8192,
    COPIES = 3, // Of the file, as one table. Each has requests of its own.
    MOST_CONNECTIONS = 1024,
    READER_COUNT = 3,
    SCAN_THREADS = 3,
    DROP_ODDS = 5
};

// Each has a thread, since a reply may have to wait for its reader.
typedef struct connection {
    pthread_t thread;
    int socket;
} connection;

static struct {
    written file;
    int socket;
    pthread_t thread;
    connection connections[MOST_CONNECTIONS];
    size_t connection_count;
    char url[64];
    atomic_size_t requests;
    atomic_size_t drops;
    atomic_bool drops_some; // Of its replies, half way through.
    atomic_bool refuses;
} server;

typedef struct fixture {
    watcher watch;
    eddy_context *context;
} fixture;

static bool read_request(char *out, size_t capacity, int socket) {
    size_t size = 0;
    do {
        ssize_t got = recv(socket, out + size, capacity - 1 - size, 0);
        if (got <= 0)
            return false;
        size += (size_t)got;
        out[size] = '\0';
    } while (strstr(out, "\r\n\r\n") == NULL);
    return true;
}

// The client asks for "FIRST-LAST", or with "-COUNT" for the end of the file.
static eddy_row_range range_in(const char *request, size_t file_size) {
    const char *header = strstr(request, "bytes=");
    if (header == NULL)
        return (eddy_row_range){0, file_size};
    const char *range = header + strlen("bytes=");
    uint64_t last = strtoull(strchr(range, '-') + 1, NULL, 10);
    if (range[0] == '-')
        return (eddy_row_range){file_size - EDDY_MIN(last, file_size), file_size};
    return (eddy_row_range){strtoull(range, NULL, 10), EDDY_MIN(last + 1, file_size)};
}

static bool send_all(int socket, const void *bytes, size_t size) {
    return send(socket, bytes, size, MSG_NOSIGNAL) == (ssize_t)size;
}

// Returns whether the connection stays open.
static bool answer(int socket, const char *request) {
    static const char REFUSAL[] = "HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n";
    if (server.refuses)
        return send_all(socket, REFUSAL, strlen(REFUSAL));
    eddy_row_range range = range_in(request, server.file.size);
    size_t size = range.stop - range.start;
    char head[256];
    (void)snprintf(head, sizeof head,
                   "HTTP/1.1 206 Partial Content\r\nETag: \"1\"\r\nContent-Length: %zu\r\n"
                   "Content-Range: bytes %" PRIu64 "-%" PRIu64 "/%zu\r\n\r\n",
                   size, range.start, range.stop - 1, server.file.size);
    bool is_dropped = server.drops_some && ++server.requests % DROP_ODDS == 0;
    server.drops += is_dropped;
    return send_all(socket, head, strlen(head)) &&
           send_all(socket, server.file.data + range.start, is_dropped ? size / 2 : size) &&
           !is_dropped;
}

static void *serve_connection(void *argument) {
    int socket = ((connection *)argument)->socket;
    (void)setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    char request[2048];
    while (read_request(request, sizeof request, socket) && answer(socket, request)) {
    }
    (void)close(socket);
    return NULL;
}

static void *accept_connections(void *unused) {
    while (server.connection_count < MOST_CONNECTIONS) {
        connection *next = &server.connections[server.connection_count];
        next->socket = accept(server.socket, NULL, NULL);
        if (next->socket < 0 || pthread_create(&next->thread, NULL, serve_connection, next) != 0)
            break;
        server.connection_count++;
    }
    return unused;
}

static int start_server(void **state) {
    (void)state;
    assert_int_equal(setenv("no_proxy", "*", 1), 0);
    server.file = host_file(ROWS, 1, CHUNK_ROWS);
    server.socket = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    assert_int_equal(bind(server.socket, (struct sockaddr *)&address, size), 0);
    assert_int_equal(listen(server.socket, MOST_CONNECTIONS), 0);
    assert_int_equal(getsockname(server.socket, (struct sockaddr *)&address, &size), 0);
    (void)snprintf(server.url, sizeof server.url, "http://127.0.0.1:%d/t.vortex",
                   ntohs(address.sin_port));
    return pthread_create(&server.thread, NULL, accept_connections, NULL);
}

// The connections have ended with their contexts.
static int stop_server(void **state) {
    (void)state;
    assert_int_equal(shutdown(server.socket, SHUT_RDWR), 0);
    assert_int_equal(pthread_join(server.thread, NULL), 0);
    for (size_t i = 0; i < server.connection_count; i++)
        assert_int_equal(pthread_join(server.connections[i].thread, NULL), 0);
    free(server.file.data);
    return close(server.socket);
}

static int set_up(void **state) {
    static fixture made;
    made = (fixture){0};
    server.drops_some = false;
    server.refuses = false;
    *state = &made;
    return watched_context_new(&made.context, &made.watch, 0, &test_error);
}

static int tear_down(void **state) {
    fixture *made = *state;
    eddy_context_release(made->context);
    return made->watch.live_bytes == 0 ? 0 : -1;
}

static eddy_file *open_table(const fixture *made) {
    const char *urls[COPIES];
    for (size_t i = 0; i < COPIES; i++)
        urls[i] = server.url;
    eddy_file *table = NULL;
    eddy_status status =
        eddy_file_open_paths(&table, made->context, urls, COPIES, NULL, &test_error);
    if (status == EDDY_EUNSUPPORTED) // There is no libcurl.
        skip();
    assert_ok(status);
    return table;
}

typedef struct reader {
    pthread_t thread;
    const eddy_file *table;
    const char *where;
    uint64_t total;
    eddy_status status;
    eddy_error error;
} reader;

static void *read_table(void *argument) {
    reader *self = argument;
    eddy_scan_options options = {.where = self->where, .threads = SCAN_THREADS};
    self->status = scan_total(&self->total, self->table, options, &self->error);
    return NULL;
}

static void scan_together(reader *readers, const eddy_file *table) {
    static const char *const FILTERS[READER_COUNT] = {NULL, "c1 % 3 = 0", "c0 % 50000 = 7"};
    for (size_t i = 0; i < READER_COUNT; i++) {
        readers[i] = (reader){.table = table, .where = FILTERS[i]};
        assert_int_equal(pthread_create(&readers[i].thread, NULL, read_table, &readers[i]), 0);
    }
    for (size_t i = 0; i < READER_COUNT; i++)
        assert_int_equal(pthread_join(readers[i].thread, NULL), 0);
}

static void expect_right_totals(const eddy_file *table) {
    uint64_t expected[READER_COUNT] = {0};
    for (uint64_t row = 0; row < ROWS; row++) {
        uint64_t noise = noise_at(row, 1);
        expected[0] += noise;
        expected[1] += noise % 3 == 0 ? noise : 0;
        expected[2] += row % 50000 == 7 ? noise : 0;
    }
    reader readers[READER_COUNT];
    scan_together(readers, table);
    for (size_t i = 0; i < READER_COUNT; i++) {
        test_error = readers[i].error;
        assert_ok(readers[i].status);
        assert_int_equal(readers[i].total, COPIES * expected[i]);
    }
}

static void scans_share_the_connections(void **state) {
    eddy_file *table = open_table(*state);
    expect_right_totals(table);
    eddy_file_release(table);
}

static void replies_that_break_off_are_taken_up_again(void **state) {
    eddy_file *table = open_table(*state);
    server.drops_some = true;
    expect_right_totals(table);
    assert_true(server.drops > 0);
    eddy_file_release(table);
}

static void a_refusal_reaches_every_scan(void **state) {
    eddy_file *table = open_table(*state);
    server.refuses = true;
    reader readers[READER_COUNT];
    scan_together(readers, table);
    for (size_t i = 0; i < READER_COUNT; i++) {
        assert_int_equal(readers[i].status, EDDY_EIO);
        assert_int_equal(readers[i].error.os_error, EACCES);
    }
    eddy_file_release(table);
}

// A request that waits for its next try may still be under way at the release. The fixture checks
// that nothing is left behind.
static void a_scan_can_be_released_while_another_goes_on(void **state) {
    eddy_file *table = open_table(*state);
    server.drops_some = true;
    reader other = {.table = table};
    assert_int_equal(pthread_create(&other.thread, NULL, read_table, &other), 0);
    eddy_scan_options options = {.struct_size = sizeof options, .threads = SCAN_THREADS};
    for (int i = 0; i < 6; i++) {
        eddy_scan *scan = NULL;
        eddy_array *batch = NULL;
        assert_ok(eddy_scan_new(&scan, table, &options, &test_error));
        assert_ok(eddy_scan_next(&batch, scan, &test_error));
        assert_non_null(batch);
        eddy_array_release(batch);
        eddy_scan_release(scan);
    }
    assert_int_equal(pthread_join(other.thread, NULL), 0);
    assert_int_equal(other.status, EDDY_OK);
    assert_int_equal(other.total, COPIES * noise_total(ROWS, 1));
    eddy_file_release(table);
}

#define http_test(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        http_test(scans_share_the_connections),
        http_test(replies_that_break_off_are_taken_up_again),
        http_test(a_refusal_reaches_every_scan),
        http_test(a_scan_can_be_released_while_another_goes_on),
    };
    return cmocka_run_group_tests(tests, start_server, stop_server);
}
