// The parts of HTTP and S3 that need no server: URLs, signatures, and reading replies.
#include <stdlib.h>

#include "io/remote/reply.h"
#include "io/remote/s3_listing.h"
#include "io/remote/sha256.h"
#include "support/harness.h"

static void assert_digest(eddy_digest digest, const char *expected) {
    eddy_digest_text hex = eddy_digest_hex(digest);
    assert_string_equal(hex.text, expected);
}

// The examples of FIPS 180 and RFC 4231.
static void hashes_match_their_standards(void **state) {
    (void)state;
    assert_digest(eddy_sha256(eddy_bytes_of("abc")),
                  "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    assert_digest(
        eddy_sha256(eddy_bytes_of("abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq")),
        "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1");
    assert_digest(
        eddy_hmac_sha256(eddy_bytes_of("Jefe"), eddy_bytes_of("what do ya want for nothing?")),
        "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
    uint8_t long_key[131];
    memset(long_key, 0xaa, sizeof long_key);
    assert_digest(
        eddy_hmac_sha256((eddy_bytes){long_key, sizeof long_key},
                         eddy_bytes_of("Test Using Larger Than Block-Size Key - Hash Key First")),
        "60e431591ee0b67f0d8a26aacbf5b77f8e0bc6213728c5140546040f0ee37f54");
}

static void names_lose_their_credentials(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"https://me:pw@host:8/a/b.vortex?sig=1#x", "https://host:8/a/b.vortex"},
        {"https://me:p@w@host/a@b", "https://host/a@b"},
        {"https://me:p/w@host/a", "https://host/a"},
        {"http://host:80/a@b", "http://host:80/a@b"},
        {"http://[::1]:80/a@b?c", "http://[::1]:80/a@b"},
        {"https://host?sig=1", "https://host"},
        {"s3://b/20?x/n=1/a#b.vortex", "s3://b/20?x/n=1/a#b.vortex"},
        {"s3://b/k?secret_key=1", "s3://b/k"},
        {"a:b@c?d", "a:b@c?d"},
        {"./s3://b@c", "./s3://b@c"},
    };
    for (size_t i = 0; i < EDDY_COUNT_OF(CASES); i++) {
        char name[100];
        assert_int_equal(eddy_path_redact(name, sizeof name, CASES[i][0]), strlen(CASES[i][1]));
        assert_string_equal(name, CASES[i][1]);
    }
}

// Only forms the message: nothing is sent.
static eddy_message form(eddy_arena *arena, const char *url, eddy_storage_options options,
                         eddy_s3_call call) {
    options.struct_size = sizeof options;
    eddy_address *address = NULL;
    assert_ok(eddy_address_resolve(&address, arena->context, url, &options, &test_error));
    call.region = address->settings->options.region;
    eddy_message message;
    assert_ok(eddy_message_for_s3(&message, arena, address, &call, &test_error));
    eddy_address_release(address);
    return message;
}

static void urls_are_formed_as_aws_documents(void **state) {
    static const struct {
        const char *url;
        eddy_storage_options options;
        const char *expected;
    } CASES[] = {
        {"s3://b/k", {0}, "https://b.s3.us-east-1.amazonaws.com/k"},
        {"s3://b/a b/n=é+.vortex",
         {.region = "eu-west-2"},
         "https://b.s3.eu-west-2.amazonaws.com/a%20b/n%3D%C3%A9%2B.vortex"},
        {"s3://a.b/k", {0}, "https://s3.us-east-1.amazonaws.com/a.b/k"},
        {"s3://b/k", {.region = "cn-north-1"}, "https://b.s3.cn-north-1.amazonaws.com.cn/k"},
        {"s3://b/k", {.endpoint = "http://127.0.0.1:9/s3/"}, "http://127.0.0.1:9/s3/b/k"},
        {"s3://b/k",
         {.endpoint = "http://localhost", .virtual_hosted = true},
         "http://b.localhost/k"},
    };
    eddy_arena arena = {.context = *state};
    for (size_t i = 0; i < EDDY_COUNT_OF(CASES); i++) {
        eddy_message message = form(&arena, CASES[i].url, CASES[i].options,
                                    (eddy_s3_call){.method = "GET", .query = ""});
        assert_string_equal(message.url, CASES[i].expected);
        assert_int_equal(message.header_count, 0);
    }
    eddy_arena_reset(&arena);
}

// The listing among the worked examples of Signature Version 4 in S3's API reference.
static void a_signature_matches_the_published_one(void **state) {
    eddy_arena arena = {.context = *state};
    eddy_storage_options options = {
        .endpoint = "https://s3.amazonaws.com",
        .virtual_hosted = true,
        .access_key_id = "AKIAIOSFODNN7EXAMPLE",
        .secret_access_key = "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
    };
    eddy_s3_call call = {
        .method = "GET", .query = "max-keys=2&prefix=J", .is_for_bucket = true, .time = 1369353600};
    eddy_message message = form(&arena, "s3://examplebucket", options, call);
    assert_string_equal(
        message.headers[message.header_count - 1],
        "Authorization: AWS4-HMAC-SHA256 "
        "Credential=AKIAIOSFODNN7EXAMPLE/20130524/us-east-1/s3/aws4_request, "
        "SignedHeaders=host;x-amz-content-sha256;x-amz-date, "
        "Signature=34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7");
    eddy_arena_reset(&arena);
}

static const char PAGE[] =
    "<?xml version=\"1.0\"?>\n<ListBucketResult xmlns=\"a>b\"><!-- <Key> --><Prefix>d/</Prefix>"
    "<Delimiter/><IsTruncated>true</IsTruncated>"
    "<Contents><Owner><Key>no</Key></Owner><Key>d/a&amp;b &#233;&#x1F600;+%41</Key></Contents>"
    "<Contents><Key>d/</Key></Contents><CommonPrefixes><Prefix>d/e/</Prefix></CommonPrefixes>"
    "<NextContinuationToken>t&lt;1</NextContinuationToken></ListBucketResult>";

static eddy_status note_entry(void *printer, const char *name, bool is_folder, eddy_error *err) {
    (void)err;
    eddy_print(printer, "%s %s;", is_folder ? "folder" : "file", name);
    return EDDY_OK;
}

// Prints the entries and the token. The page gets memory of its exact size, for the sanitizer.
static eddy_status read_page(char out[512], eddy_context *context, const char *text, size_t size) {
    eddy_address *folder = NULL;
    assert_ok(eddy_address_resolve(&folder, context, "s3://b/d/", NULL, &test_error));
    eddy_printer printer = eddy_printer_into(out, 512);
    eddy_s3_listing listing = {.folder = folder, .sink = note_entry, .user = &printer};
    uint8_t *page = malloc(EDDY_MAX(size, 1));
    assert_non_null(page);
    eddy_copy(page, text, size);
    eddy_arena arena = {.context = context};
    char *token = NULL;
    eddy_status status =
        eddy_s3_read_page(&token, &arena, &listing, (eddy_bytes){page, size}, &test_error);
    eddy_print(&printer, "%s", token != NULL ? token : "end");
    eddy_arena_reset(&arena);
    free(page);
    eddy_address_release(folder);
    return status;
}

static void a_page_is_read(void **state) {
    char found[512];
    assert_ok(read_page(found, *state, PAGE, strlen(PAGE)));
    assert_string_equal(found, "file a&b é😀+%41;folder e/;t<1");
}

static void a_page_that_is_cut_short_is_refused(void **state) {
    char found[512];
    for (size_t size = 0; size < strlen(PAGE); size++)
        assert_fails(read_page(found, *state, PAGE, size), EDDY_EIO, "not a whole listing");
}

static void a_damaged_page_never_passes_for_the_last(void **state) {
    static const char BYTES[] = "<>/&;#\"!?x\xff";
    char damaged[sizeof PAGE];
    char found[512];
    size_t refusals = 0;
    for (size_t at = 0; at < strlen(PAGE); at++) {
        for (size_t i = 0; i < sizeof BYTES; i++) {
            memcpy(damaged, PAGE, sizeof PAGE);
            damaged[at] = BYTES[i];
            eddy_status status = read_page(found, *state, damaged, strlen(PAGE));
            assert_true(status == EDDY_EIO || (status == EDDY_OK && !strstr(found, "end")));
            refusals += status == EDDY_EIO;
        }
    }
    assert_true(refusals > strlen(PAGE));
}

static void unsound_pages_are_refused(void **state) {
    static const char *const CASES[][2] = {
        {"<Contents><Key>d/&#0;</Key></Contents>", "not valid XML"},
        {"<Contents><Key>d/&#x110000;</Key></Contents>", "not valid XML"},
        {"<Contents><Key>d/&#99999999999999999999;</Key></Contents>", "not valid XML"},
        {"<Contents><Key>d/&nbsp;</Key></Contents>", "not valid XML"},
        {"<Contents><Key>d/<b/></Key></Contents>", "not valid XML"},
        {"<Contents><Key>e/a</Key></Contents>", "from another folder"},
        {"<Contents/>", "without a name"},
        {"<EncodingType>url</EncodingType><Contents><Key>d/%00</Key></Contents>", "zero byte"},
        {"<IsTruncated>true</IsTruncated>", "how to go on"},
        {"<!DOCTYPE a>", "not a whole listing"},
        {"<a><a><a><a><a><a><a><a><a><a><a><a><a><a><a><a>"
         "</a></a></a></a></a></a></a></a></a></a></a></a></a></a></a></a>",
         "not a whole listing"},
    };
    for (size_t i = 0; i < EDDY_COUNT_OF(CASES); i++) {
        char page[512];
        char found[512];
        eddy_printer printer = eddy_printer_into(page, sizeof page);
        eddy_print(&printer,
                   "<ListBucketResult>%s<IsTruncated>false</IsTruncated></ListBucketResult>",
                   CASES[i][0]);
        assert_fails(read_page(found, *state, page, printer.length), EDDY_EIO, CASES[i][1]);
    }
}

static void only_a_sound_range_is_believed(void **state) {
    (void)state;
    static const char *const LINES[] = {
        "content-range: Bytes 2-9/10\r\n", "Content-Range: bytes 2-10/10",
        "Content-Range: bytes 3-2/10",     "Content-Range: bytes -2/10",
        "Content-Range: bytes 2-/10",      "Content-Range:",
        "Content-Range: bytes 2-9/*",      "Content-Range: bytes 2-9/99999999999999999999",
    };
    for (size_t i = 0; i < EDDY_COUNT_OF(LINES); i++) {
        eddy_reply reply;
        eddy_reply_add_line(&reply, eddy_bytes_of("HTTP/1.1 206 Partial Content\r\n"));
        eddy_reply_add_line(&reply, eddy_bytes_of(LINES[i]));
        assert_int_equal(reply.has_range, i == 0);
        assert_int_equal(reply.version.size, i == 0 ? 10 : EDDY_UNKNOWN_SIZE);
    }
}

int main(void) {
    // Nothing of the machine's settings may reach a test.
    static const char *const NAMES[] = {"HOME",
                                        "AWS_CONFIG_FILE",
                                        "AWS_SHARED_CREDENTIALS_FILE",
                                        "AWS_PROFILE",
                                        "AWS_REGION",
                                        "AWS_DEFAULT_REGION",
                                        "AWS_ENDPOINT_URL",
                                        "AWS_ENDPOINT_URL_S3",
                                        "AWS_ACCESS_KEY_ID",
                                        "AWS_SECRET_ACCESS_KEY"};
    for (size_t i = 0; i < EDDY_COUNT_OF(NAMES); i++)
        (void)unsetenv(NAMES[i]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hashes_match_their_standards),
        cmocka_unit_test(names_lose_their_credentials),
        context_test(urls_are_formed_as_aws_documents),
        context_test(a_signature_matches_the_published_one),
        context_test(a_page_is_read),
        context_test(a_page_that_is_cut_short_is_refused),
        context_test(a_damaged_page_never_passes_for_the_last),
        context_test(unsound_pages_are_refused),
        cmocka_unit_test(only_a_sound_range_is_believed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
