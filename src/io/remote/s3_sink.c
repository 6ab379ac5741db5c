#include <unistd.h>

#include "io/remote/client.h"
#include "io/remote/sinks.h"
#include "io/remote/texts.h"
#include "io/remote/xml.h"

enum {
    // S3 allows 10,000 parts, so they double in size after each 1,000.
    FIRST_PART_SIZE = 8 << 20,
    PARTS_PER_SIZE = 1000,
    MAX_PARTS = 10000,
    PARTS_IN_MEMORY = 4,
    CLEANUP_MS = 5000
};

typedef struct part {
    eddy_buffer room;
    size_t size;
    eddy_request request;
} part;

typedef struct s3_sink {
    eddy_sink base;
    eddy_address *address;
    eddy_arena arena;
    pid_t process;        // A forked child must not abort its parent's upload.
    eddy_request opening; // The one that starts a multipart upload.
    const char *upload;   // Its query, "uploadId=...", from when that is known until the commit.
    size_t sent_count;    // The part after these is being filled.
    size_t noted_count;
    eddy_growing_buffer receipts; // The XML that lists the parts that have arrived.
    size_t ring_size;
    part parts[PARTS_IN_MEMORY];
} s3_sink;

static eddy_request_plan plan_call(const s3_sink *sink, const char *method, const char *query,
                                   eddy_bytes body) {
    return (eddy_request_plan){.address = sink->address,
                               .action = "write",
                               .method = method,
                               .query = query,
                               .body = body};
}

static part *part_at(s3_sink *sink, size_t index) {
    return &sink->parts[index % sink->ring_size];
}

static eddy_status fail_reply(const s3_sink *sink, const char *missing, eddy_error *err) {
    return eddy_fail(err, EDDY_EIO, "cannot write %s: the server's reply has no %s",
                     sink->address->name, missing);
}

static eddy_status read_upload_id(s3_sink *sink, eddy_error *err) {
    eddy_bytes found = eddy_growing_bytes(&sink->opening.body);
    char *id = NULL;
    if (!eddy_xml_find(&found, found, sink->opening.plan.document) ||
        !eddy_xml_find(&found, found, "UploadId") || found.size == 0)
        return fail_reply(sink, "upload id", err);
    EDDY_TRY(eddy_xml_text(&id, &sink->arena, found, err));
    id = eddy_text_encode(&sink->arena, eddy_bytes_of(id), EDDY_URL_VALUE);
    sink->upload = id != NULL ? eddy_text_format(&sink->arena, "uploadId=%s", id) : NULL;
    eddy_request_release(&sink->opening);
    return sink->upload != NULL ? EDDY_OK : eddy_fail_memory(err);
}

static eddy_status add_receipt(s3_sink *sink, const char *text, eddy_error *err) {
    if (text == NULL)
        return eddy_fail_memory(err);
    return eddy_growing_append(&sink->receipts, sink->base.context, text, strlen(text), err);
}

static eddy_status start_upload(s3_sink *sink, eddy_error *err) {
    EDDY_TRY(add_receipt(sink, "<CompleteMultipartUpload>", err));
    eddy_request_plan plan = plan_call(sink, "POST", "uploads=", (eddy_bytes){0});
    plan.document = "InitiateMultipartUploadResult";
    EDDY_TRY(eddy_request_perform(&sink->opening, plan, err));
    return read_upload_id(sink, err);
}

static eddy_status await_oldest_part(s3_sink *sink, eddy_error *err) {
    part *oldest = part_at(sink, sink->noted_count);
    EDDY_TRY(eddy_request_wait(&oldest->request, err));
    const char *etag = oldest->request.reply.version.etag;
    if (etag[0] == '\0' || strpbrk(etag, "<&") != NULL)
        return fail_reply(sink, "valid ETag", err);
    const char *receipt =
        eddy_text_format(&sink->arena, "<Part><PartNumber>%zu</PartNumber><ETag>%s</ETag></Part>",
                         ++sink->noted_count, etag);
    eddy_request_release(&oldest->request);
    eddy_buffer_release(&oldest->room);
    oldest->size = 0;
    return add_receipt(sink, receipt, err);
}

static eddy_status send_part(s3_sink *sink, eddy_error *err) {
    if (sink->sent_count == MAX_PARTS)
        return eddy_fail(err, EDDY_ELIMIT, "cannot write %s: it passes S3's limit of %d parts",
                         sink->address->name, MAX_PARTS);
    if (sink->upload == NULL)
        EDDY_TRY(start_upload(sink, err));
    part *full = part_at(sink, sink->sent_count++);
    const char *query =
        eddy_text_format(&sink->arena, "partNumber=%zu&%s", sink->sent_count, sink->upload);
    if (query == NULL)
        return eddy_fail_memory(err);
    eddy_bytes body = {full->room.data, full->size};
    EDDY_TRY(eddy_request_submit(&full->request, plan_call(sink, "PUT", query, body), false, err));
    if (sink->sent_count - sink->noted_count == sink->ring_size)
        return await_oldest_part(sink, err);
    return EDDY_OK;
}

// A full part is sent only once there is more, so that the last one is never empty.
static eddy_status append(s3_sink *sink, eddy_bytes bytes, eddy_error *err) {
    for (size_t done = 0; done < bytes.size;) {
        part *current = part_at(sink, sink->sent_count);
        if (current->room.memory == NULL) {
            size_t capacity = (size_t)FIRST_PART_SIZE << (sink->sent_count / PARTS_PER_SIZE);
            EDDY_TRY(eddy_buffer_new(&current->room, sink->base.context, capacity, err));
        }
        size_t size = EDDY_MIN(bytes.size - done, current->room.size - current->size);
        memcpy(current->room.data + current->size, bytes.data + done, size);
        current->size += size;
        done += size;
        if (done < bytes.size)
            EDDY_TRY(send_part(sink, err));
    }
    return EDDY_OK;
}

static eddy_status write_s3(eddy_sink *base, const eddy_bytes *pieces, size_t count,
                            eddy_error *err) {
    s3_sink *sink = (s3_sink *)base;
    for (size_t i = 0; i < count; i++)
        EDDY_TRY(append(sink, pieces[i], err));
    if (sink->sent_count > sink->noted_count)
        eddy_requests_advance(base->context);
    return EDDY_OK;
}

static eddy_status complete_upload(s3_sink *sink, eddy_request *request, eddy_error *err) {
    EDDY_TRY(send_part(sink, err));
    while (sink->noted_count < sink->sent_count)
        EDDY_TRY(await_oldest_part(sink, err));
    EDDY_TRY(add_receipt(sink, "</CompleteMultipartUpload>", err));
    eddy_request_plan plan =
        plan_call(sink, "POST", sink->upload, eddy_growing_bytes(&sink->receipts));
    plan.document = "CompleteMultipartUploadResult";
    eddy_status status = eddy_request_perform(request, plan, err);
    if (status == EDDY_EIO && request->failed_tries > 0 && request->reply.status == 404)
        return eddy_fail(err, EDDY_EIO,
                         "cannot tell whether %s was written: the reply to the end of its upload "
                         "was lost, and the upload is no longer open",
                         sink->address->name);
    EDDY_TRY(status);
    sink->upload = NULL;
    return EDDY_OK;
}

static eddy_status commit_s3(eddy_sink *base, eddy_error *err) {
    s3_sink *sink = (s3_sink *)base;
    eddy_request request = {0};
    eddy_bytes all = {sink->parts[0].room.data, sink->parts[0].size};
    eddy_status status =
        sink->sent_count > 0
            ? complete_upload(sink, &request, err)
            : eddy_request_perform(&request, plan_call(sink, "PUT", NULL, all), err);
    eddy_request_release(&request);
    return status;
}

// The parts of an upload that is left open are kept, and paid for.
static void abort_upload(s3_sink *sink) {
    if (sink->upload == NULL && eddy_request_wait_briefly(&sink->opening, CLEANUP_MS))
        (void)read_upload_id(sink, NULL);
    if (sink->upload == NULL)
        return;
    eddy_request request;
    eddy_request_plan plan = plan_call(sink, "DELETE", sink->upload, (eddy_bytes){0});
    if (eddy_request_submit(&request, plan, true, NULL) == EDDY_OK)
        (void)eddy_request_wait_briefly(&request, CLEANUP_MS);
    eddy_request_release(&request);
}

static void close_s3(eddy_sink *base) {
    s3_sink *sink = (s3_sink *)base;
    for (size_t i = 0; i < PARTS_IN_MEMORY; i++) {
        eddy_request_release(&sink->parts[i].request);
        eddy_buffer_release(&sink->parts[i].room);
    }
    if (sink->process == getpid())
        abort_upload(sink);
    eddy_request_release(&sink->opening);
    eddy_buffer_release(&sink->receipts.room);
    eddy_arena_reset(&sink->arena);
    eddy_address_release(sink->address);
    eddy_free(base->context, sink, sizeof *sink);
}

eddy_status eddy_sink_open_s3(eddy_sink **out, eddy_address *address, eddy_error *err) {
    *out = NULL;
    eddy_context *context = address->context;
    eddy_bytes key = address->url.path;
    s3_sink *sink = NULL;
    eddy_status status = EDDY_OK;
    // A PUT without a key would make a bucket.
    if (key.size == 0 || key.data[key.size - 1] == '/')
        status = eddy_fail(err, EDDY_EINVAL, "cannot write %s: it is a folder", address->name);
    else if ((sink = eddy_allocate_zeroed(context, sizeof *sink)) == NULL)
        status = eddy_fail_memory(err);
    if (status != EDDY_OK) {
        eddy_address_release(address);
        return status;
    }
    sink->base = (eddy_sink){context, write_s3, commit_s3, close_s3};
    sink->address = address;
    sink->arena.context = context;
    sink->process = getpid();
    size_t affordable = context->memory.limit / 8 / FIRST_PART_SIZE;
    sink->ring_size = EDDY_MAX(EDDY_MIN(affordable, PARTS_IN_MEMORY), 1);
    *out = &sink->base;
    return EDDY_OK;
}
