#include "io/remote/s3_listing.h"

#include "io/remote/client.h"
#include "io/remote/texts.h"
#include "io/remote/xml.h"

typedef struct page_reader {
    const eddy_s3_listing *listing;
    eddy_arena *arena;
    bool is_encoded;
    eddy_error *err;
} page_reader;

static eddy_bytes prefix_of(const eddy_address *folder) {
    eddy_bytes path = folder->url.path;
    return path.size > 0 ? (eddy_bytes){path.data + 1, path.size - 1} : path;
}

static eddy_status fail_damaged(const page_reader *reader, const char *fault) {
    return eddy_fail(reader->err, EDDY_EIO, "cannot list %s: the server's reply %s",
                     reader->listing->folder->name, fault);
}

static eddy_status read_text(char **out, const page_reader *reader, eddy_bytes content) {
    eddy_status status = eddy_xml_text(out, reader->arena, content, reader->err);
    return status == EDDY_EIO ? fail_damaged(reader, "has text that is not valid XML") : status;
}

static eddy_status read_entry(const page_reader *reader, eddy_bytes entry, bool is_folder) {
    const eddy_s3_listing *listing = reader->listing;
    char *key = NULL;
    if (!eddy_xml_find(&entry, entry, is_folder ? "Prefix" : "Key"))
        return fail_damaged(reader, "has an entry without a name");
    EDDY_TRY(read_text(&key, reader, entry));
    if (reader->is_encoded && !eddy_url_decode(key, true))
        return fail_damaged(reader, "has a key with a zero byte");
    eddy_bytes prefix = prefix_of(listing->folder);
    if (strncmp(key, (const char *)prefix.data, prefix.size) != 0)
        return fail_damaged(reader, "has a key from another folder");
    const char *name = key + prefix.size;
    if (is_folder && listing->is_deep)
        return fail_damaged(reader, "has folders, where all keys were asked for");
    bool is_marker = name[0] == '\0' || (!is_folder && name[strlen(name) - 1] == '/');
    return is_marker ? EDDY_OK : listing->sink(listing->user, name, is_folder, reader->err);
}

// A listing that might stop early would give a table with files missing, so the end must be plain.
static eddy_status read_token(char **out, const page_reader *reader, eddy_bytes result) {
    eddy_bytes found = {0};
    (void)eddy_xml_find(&found, result, "IsTruncated");
    if (eddy_bytes_are(found, "false"))
        return EDDY_OK;
    if (!eddy_bytes_are(found, "true") || !eddy_xml_find(&found, result, "NextContinuationToken") ||
        found.size == 0)
        return fail_damaged(reader, "says neither that it is complete, nor how to go on");
    return read_text(out, reader, found);
}

eddy_status eddy_s3_read_page(char **token, eddy_arena *arena, const eddy_s3_listing *listing,
                              eddy_bytes page, eddy_error *err) {
    *token = NULL;
    page_reader reader = {listing, arena, false, err};
    eddy_bytes result;
    if (!eddy_xml_find(&result, page, "ListBucketResult"))
        return fail_damaged(&reader, "is not a whole listing");
    eddy_bytes encoding;
    reader.is_encoded =
        eddy_xml_find(&encoding, result, "EncodingType") && eddy_bytes_are(encoding, "url");
    EDDY_TRY(read_token(token, &reader, result));
    for (eddy_xml_element element; eddy_xml_next(&element, &result);) {
        bool is_folder = eddy_bytes_are(element.name, "CommonPrefixes");
        if (is_folder || eddy_bytes_are(element.name, "Contents"))
            EDDY_TRY(read_entry(&reader, element.content, is_folder));
    }
    return EDDY_OK;
}

// The parameters are in the order that a signature needs.
static const char *make_query(eddy_arena *arena, const eddy_s3_listing *listing,
                              const char *token) {
    const char *folder = eddy_text_encode(arena, prefix_of(listing->folder), EDDY_URL_VALUE);
    const char *start = eddy_text_encode(arena, listing->start, EDDY_URL_VALUE);
    const char *encoded = eddy_text_encode(arena, eddy_bytes_of(token), EDDY_URL_VALUE);
    if (folder == NULL || start == NULL || encoded == NULL)
        return NULL;
    bool is_first = token[0] == '\0';
    return eddy_text_format(arena, "%s%s%s%sencoding-type=url&list-type=2&prefix=%s%s",
                            is_first ? "" : "continuation-token=", encoded, is_first ? "" : "&",
                            listing->is_deep ? "" : "delimiter=%2F&", folder, start);
}

static eddy_status list_page(char **next, eddy_arena *arena, const eddy_s3_listing *listing,
                             const char *token, eddy_error *err) {
    eddy_request_plan plan = {.address = listing->folder,
                              .action = "list",
                              .query = make_query(arena, listing, token),
                              .is_for_bucket = true,
                              .document = "ListBucketResult"};
    if (plan.query == NULL)
        return eddy_fail_memory(err);
    eddy_request request;
    eddy_status status = eddy_request_perform(&request, plan, err);
    if (status == EDDY_OK)
        status = eddy_s3_read_page(next, arena, listing, eddy_growing_bytes(&request.body), err);
    eddy_request_release(&request);
    if (status == EDDY_OK && *next != NULL && strcmp(*next, token) == 0)
        return eddy_fail(err, EDDY_EIO, "cannot list %s: the server repeats a page",
                         listing->folder->name);
    return status;
}

eddy_status eddy_s3_list(const eddy_s3_listing *listing, eddy_error *err) {
    eddy_arena last_page = {.context = listing->folder->context};
    eddy_status status = EDDY_OK;
    for (const char *token = ""; status == EDDY_OK && token != NULL;) {
        eddy_arena page = {.context = last_page.context};
        char *next = NULL;
        status = list_page(&next, &page, listing, token, err);
        eddy_arena_reset(&last_page);
        last_page = page;
        token = next;
    }
    eddy_arena_reset(&last_page);
    return status;
}
