#include "io/remote/reply.h"

#include <strings.h>

static eddy_bytes trim(eddy_bytes text) {
    while (text.size > 0 && text.data[text.size - 1] <= ' ')
        text.size--;
    while (text.size > 0 && text.data[0] <= ' ')
        text = (eddy_bytes){text.data + 1, text.size - 1};
    return text;
}

// Moves past `prefix`, in any case, and the spaces after it.
static bool take(eddy_bytes *text, const char *prefix) {
    size_t size = strlen(prefix);
    if (text->size < size || strncasecmp((const char *)text->data, prefix, size) != 0)
        return false;
    *text = trim((eddy_bytes){text->data + size, text->size - size});
    return true;
}

// Gives EDDY_UNKNOWN_SIZE unless there is a number, and one that sums cannot overflow with.
static uint64_t take_number(eddy_bytes *text) {
    uint64_t value = 0;
    size_t size = 0;
    for (; size < text->size && text->data[size] >= '0' && text->data[size] <= '9'; size++)
        value = value * 10 + (text->data[size] - '0');
    *text = (eddy_bytes){text->data + size, text->size - size};
    return size > 0 && size <= 18 ? value : EDDY_UNKNOWN_SIZE;
}

static void read_status(eddy_reply *reply, eddy_bytes rest) {
    *reply = (eddy_reply){.length = EDDY_UNKNOWN_SIZE, .version.size = EDDY_UNKNOWN_SIZE};
    const uint8_t *space = memchr(rest.data, ' ', rest.size);
    if (space == NULL)
        return;
    rest = trim((eddy_bytes){space, rest.size - (size_t)(space - rest.data)});
    uint64_t status = take_number(&rest);
    reply->status = status < 1000 ? (unsigned)status : 0;
}

// "bytes 0-9/100"
static void read_range(eddy_reply *reply, eddy_bytes value) {
    uint64_t first = take(&value, "bytes") ? take_number(&value) : EDDY_UNKNOWN_SIZE;
    uint64_t last = take(&value, "-") ? take_number(&value) : EDDY_UNKNOWN_SIZE;
    uint64_t size = take(&value, "/") ? take_number(&value) : EDDY_UNKNOWN_SIZE;
    if (first > last || last >= size || size == EDDY_UNKNOWN_SIZE || reply->status != 206)
        return;
    reply->has_range = true;
    reply->range_start = first;
    reply->range_stop = last + 1;
    reply->version.size = size;
}

static void keep_text(char *out, size_t capacity, eddy_bytes value) {
    size_t size = EDDY_MIN(value.size, capacity - 1);
    memcpy(out, value.data, size);
    out[size] = '\0';
}

void eddy_reply_add_line(eddy_reply *reply, eddy_bytes line) {
    eddy_object_version *version = &reply->version;
    if (take(&line, "HTTP/")) {
        read_status(reply, line);
    } else if (take(&line, "Content-Length:")) {
        reply->length = take_number(&line);
        if (reply->status == 200)
            version->size = reply->length;
    } else if (take(&line, "Content-Range:")) {
        read_range(reply, line);
    } else if (take(&line, "Content-Encoding:")) {
        reply->is_encoded = take(&line, "gzip") || take(&line, "br") || take(&line, "zstd") ||
                            take(&line, "deflate");
    } else if (take(&line, "ETag:")) {
        keep_text(version->etag, sizeof version->etag, line);
    } else if (take(&line, "Last-Modified:")) {
        keep_text(version->modified, sizeof version->modified, line);
    } else if (take(&line, "Retry-After:")) {
        uint64_t seconds = take_number(&line);
        reply->retry_after_seconds = seconds != EDDY_UNKNOWN_SIZE ? seconds : 0;
    } else if (take(&line, "x-amz-bucket-region:") && eddy_region_is_valid(line)) {
        keep_text(reply->region, sizeof reply->region, line);
    }
}

// Mirrors of one object may differ in its time, which therefore counts only without an ETag.
bool eddy_versions_agree(const eddy_object_version *left, const eddy_object_version *right) {
    if (left->size != right->size && left->size != EDDY_UNKNOWN_SIZE &&
        right->size != EDDY_UNKNOWN_SIZE)
        return false;
    if (left->etag[0] != '\0' && right->etag[0] != '\0')
        return strcmp(left->etag, right->etag) == 0;
    return left->modified[0] == '\0' || right->modified[0] == '\0' ||
           strcmp(left->modified, right->modified) == 0;
}
