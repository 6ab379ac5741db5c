"""What Eddy says to S3, and makes of its replies, against a stand-in on loopback.

A real server, which checks signatures, is in tests/ecosystem/test_s3.py.
"""

import re
import signal
import subprocess
import threading
import time
import urllib.parse

import eddy
import numpy as np
import pyarrow as pa
import pytest
from support import assert_same, to_bytes

from web_servers import Files, Reply, Server, isolate

SMALL = pa.table({"a": [1, 2, 3]})


class Bucket(Files):
    """Lists two keys to a page, and takes one upload in parts."""

    def __init__(self):
        self.parts = {}

    def __call__(self, request):
        query = request.query
        if "list-type" in query:
            return Reply(200, self.page(query).encode())
        if "uploads" in query:
            self.parts = {}
            name = "InitiateMultipartUploadResult"
            return Reply(200, f"<{name}><UploadId>a+b&amp;c</UploadId></{name}>".encode())
        if "uploadId" not in query:
            return super().__call__(request)
        assert query["uploadId"] == "a+b&c"
        if request.method == "PUT":
            self.parts[f'"{query["partNumber"]}"'] = request.body
            return Reply(200, headers={"ETag": f'"{query["partNumber"]}"'})
        if request.method == "DELETE":
            return Reply(204)
        tags = re.findall("<ETag>(.*?)</ETag>", request.body.decode())
        self[request.path] = b"".join(self.parts[tag] for tag in tags)
        return Reply(200, b"<CompleteMultipartUploadResult/>")

    def page(self, query):
        prefix, entries = query["prefix"], {}
        for key in sorted(path.removeprefix("/b/") for path in self):
            folder, slash, _ = key.removeprefix(prefix).partition("/")
            if key.startswith(prefix) and slash and "delimiter" in query:
                entries[prefix + folder + slash] = (
                    "<CommonPrefixes><Prefix>{}</Prefix></CommonPrefixes>"
                )
            elif key.startswith(prefix):
                entries[key] = "<Contents><Key>{}</Key></Contents>"
        start = int(query.get("continuation-token", "=0")[1:])
        listed = [form.format(urllib.parse.quote_plus(key)) for key, form in entries.items()]
        return (
            f"<ListBucketResult>{''.join(listed[start : start + 2])}"
            f"<IsTruncated>{str(start + 2 < len(listed)).lower()}</IsTruncated>"
            f"<NextContinuationToken>={start + 2}</NextContinuationToken>"
            "<EncodingType>url</EncodingType></ListBucketResult>"
        )


@pytest.fixture
def bucket():
    stored = Bucket()
    stored["/b/t.vortex"] = to_bytes(SMALL)
    return stored


@pytest.fixture(autouse=True)
def s3(bucket, monkeypatch, tmp_path):
    isolate(monkeypatch, tmp_path)
    with Server(bucket) as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        yield server


@pytest.fixture(scope="module")
def large():
    return pa.table({"a": np.random.default_rng(1).integers(-(2**63), 2**63 - 1, 2_300_000)})


def signer(s3, **options):
    """The key, region and token that opening a file is signed with."""
    eddy.open("s3://b/t.vortex", storage_options=options)
    headers = s3.requests[-1].headers
    found = re.search(r"Credential=(\w+)/\d+/([\w-]+)/s3/", headers.get("Authorization", ""))
    return found and (*found.groups(), headers["x-amz-security-token"])


def test_where_credentials_come_from(s3, monkeypatch, tmp_path):
    assert signer(s3) is None
    (tmp_path / "config").write_text(
        "[default]\nregion = far-1\n[profile work]\nregion=far-2\ndynamodb =\n  region = no\n"
        "aws_access_key_id = OLD\naws_secret_access_key = s\naws_session_token = stale\n"
    )
    (tmp_path / "credentials").write_text(
        "# keys\n[default]\r\naws_access_key_id = FILE\r\naws_secret_access_key = s\r\n"
        "aws_session_token = a=b\r\n[work]\naws_access_key_id=WORK\naws_secret_access_key=s"
    )
    assert signer(s3) == ("FILE", "far-1", "a=b")
    monkeypatch.setenv("AWS_PROFILE", "work")
    assert signer(s3) == ("WORK", "far-2", None)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "ENV")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "s")
    monkeypatch.setenv("AWS_SESSION_TOKEN", "t")
    monkeypatch.setenv("AWS_REGION", "far-3")
    assert signer(s3) == ("ENV", "far-3", "t")
    assert signer(s3, profile="default") == ("FILE", "far-3", "a=b")
    assert signer(s3, access_key_id="OWN", secret_access_key="s", region="r") == ("OWN", "r", None)
    assert signer(s3, anonymous=True) is None
    monkeypatch.setenv("AWS_NO_SIGN_REQUEST", "yes")
    assert signer(s3) is None


@pytest.mark.parametrize(
    ("url", "options", "said"),
    [
        ("s3://b/t.vortex", {"profile": "nobody"}, '"nobody" is in neither'),
        ("s3://b/t.vortex", {"profile": "role"}, "through role_arn"),
        ("s3://b/t.vortex", {"access_key_id": "hush"}, "needs both"),
        (
            "s3://b/t.vortex",
            {"access_key_id": "hush\nA: b", "secret_access_key": "s"},
            "line break",
        ),
        ("s3://b/t.vortex", {"region": "a/b"}, "a region has only"),
        ("s3://key:hush/hush@b/t.vortex", {}, "s3://b/t.vortex: give keys in"),
        ("s3://a b/t.vortex", {}, "a bucket's name"),
        ("s3:///t.vortex", {}, "no host or bucket"),
    ],
)
def test_bad_settings_are_refused_before_any_request(s3, tmp_path, url, options, said):
    (tmp_path / "config").write_text("[profile role]\nrole_arn = x\n")
    with pytest.raises((ValueError, eddy.UnsupportedError), match=said) as raised:
        eddy.open(url, storage_options=options)
    assert "hush" not in str(raised.value)
    assert not s3.requests


KEYS = {"access_key_id": "ID", "secret_access_key": "hush", "session_token": "hush"}


def test_a_bucket_in_another_region_is_found(s3, bucket):
    def answer(request):
        is_right = "/far-9/" in request.headers["Authorization"]
        return bucket(request) if is_right else Reply(301, headers={"x-amz-bucket-region": "far-9"})

    s3.answer = answer
    assert signer(s3, **KEYS) == ("ID", "far-9", "hush")


def test_a_signature_follows_no_redirect(s3, bucket):
    with Server(bucket) as other:
        s3.answer = lambda request: Reply(307, headers={"Location": other.url + request.target})
        assert_same(eddy.open("s3://b/t.vortex", storage_options=KEYS), SMALL)
    [request] = other.requests
    assert not re.search("hush|Authorization|x-amz", str(request.headers))


def test_a_refusal_gives_its_code_and_no_more(s3):
    body = b"<Error><Code>ExpiredToken</Code><Message>hush</Message></Error>"
    s3.answer = lambda request: Reply(403, body)
    with pytest.raises(PermissionError, match=r"access is denied \(HTTP 403 ExpiredToken\)$"):
        eddy.open("s3://b/t.vortex", storage_options=KEYS)


@pytest.mark.parametrize(
    ("path", "numbers"),
    [
        ("d", [0, 1, 2, 3]),
        ("d/", [0, 1, 2, 3]),
        ("d/*.vortex", [0, 1, 2]),
        ("d/a b+*", [0]),
        ("d/**/é.vortex", [2, 3]),
        ("d/x.vortex", [2]),
        ("d/[a-c]*/*.vortex", []),
    ],
)
def test_globs_and_folders(bucket, path, numbers):
    for number, key in enumerate(
        ["a b+c.vortex", "b&c.vortex", "x.vortex/é.vortex", "y/z/é.vortex"]
    ):
        bucket[f"/b/d/{key}"] = to_bytes(pa.table({"a": [number]}))
    bucket.update({"/b/d/": b"", "/b/d/y/": b"", "/b/d/_SUCCESS": b"", "/b/dd.vortex": b""})
    source = f"s3://b/{path}"
    if numbers:
        assert_same(eddy.open(source), pa.table({"a": numbers}))
    else:
        with pytest.raises(FileNotFoundError, match="no file matches"):
            eddy.open(source)


@pytest.mark.parametrize("key", ["[t].vortex", "[d]/t.vortex"])
def test_a_key_that_looks_like_a_glob_is_taken_as_it_is(bucket, command, key):
    bucket["/b/d/t.vortex"] = bucket["/b/t.vortex"]
    bucket[f"/b/{key}"] = to_bytes(SMALL[:1])
    assert_same(eddy.open(f"s3://b/{key}"), SMALL[:1])
    assert subprocess.check_output([command, "convert", f"s3://b/{key}", "-"]) == b"a\n1\n"


@pytest.mark.parametrize(
    ("key", "printed"),
    [
        ("v1.0", b"a,n\n1,5\n"),
        ("v1.0/n=5/t.vortex", b"a\n1\n"),
        ("text", b"b,c\n2,3\n"),
    ],
)
def test_convert_tells_a_folder_from_a_file_by_the_store(bucket, command, key, printed):
    bucket.update({"/b/v1.0/n=5/t.vortex": to_bytes(SMALL[:1]), "/b/text": b"b;c\n2;3\n"})
    assert subprocess.check_output([command, "convert", f"s3://b/{key}", "-", "-q"]) == printed


def test_the_command_opens_a_file_in_one_request_and_skips_partitions(s3, bucket, command):
    bucket.update({f"/b/p/n={n}/t.vortex": bucket["/b/t.vortex"] for n in range(2)})
    count = ["--select", "sum(a) AS s", "--format", "csv"]
    assert subprocess.check_output([command, "query", "s3://b/t.vortex", *count]) == b"s\n6\n"
    assert len(s3.requests) == 1
    pruned = [command, "query", "s3://b/p", "--where", "n = 1", *count]
    assert subprocess.check_output(pruned) == b"s\n6\n"
    assert [request.path for request in s3.requests[1:]] == ["/b", "/b/p/n=1/t.vortex"]


def test_a_listing_that_never_ends_is_an_error(s3, bucket):
    bucket.update({"/b/u.vortex": b"", "/b/v.vortex": b""})
    s3.answer = lambda request: Reply(200, bucket.page({"prefix": ""}).encode())
    with pytest.raises(OSError, match="repeats a page"):
        eddy.open("s3://b")


def test_a_large_file_goes_in_parts(s3, bucket, large):
    failures = [Reply(200, b"<Error><Code>InternalError</Code></Error>")]
    s3.answer = lambda r: failures.pop() if b"<Part>" in r.body[:40] and failures else bucket(r)
    eddy.write(large, "s3://b/large.vortex")
    assert [len(part) for _, part in sorted(bucket.parts.items())][:-1] == [8 << 20] * 2
    assert not failures
    assert_same(eddy.open(bucket["/b/large.vortex"]), large)


@pytest.mark.parametrize("failing", ["part", "completion", "caller"])
def test_a_failed_upload_is_aborted(s3, bucket, large, failing):
    def answer(request):
        is_part = request.query.get("partNumber") == "2"
        is_completion = request.method == "POST" and "uploadId" in request.query
        fails = {"part": is_part, "completion": is_completion}.get(failing)
        return Reply(403) if fails else bucket(request)

    s3.answer = answer
    with (
        pytest.raises(PermissionError),
        eddy.Writer("s3://b/t.vortex", large.schema, threads=1) as writer,
    ):
        writer.write(large)
        if failing == "caller":
            raise PermissionError
    assert [request.method for request in s3.requests].count("DELETE") == 1
    assert_same(eddy.open("s3://b/t.vortex"), SMALL)


def test_a_pause_between_writes_uses_up_no_try(s3, bucket, large):
    has_paused, has_failed = threading.Event(), threading.Event()

    def answer(request):
        if request.query.get("partNumber") == "1" and not has_failed.is_set():
            has_paused.wait()
            has_failed.set()
            return Reply(400, b"<Error><Code>RequestTimeout</Code></Error>")
        return bucket(request)

    s3.answer = answer
    options = {"tries": 1}
    with eddy.Writer("s3://b/t.vortex", large.schema, threads=1, storage_options=options) as writer:
        writer.write(large)
        time.sleep(1.1)
        has_paused.set()
    assert has_failed.is_set()
    assert_same(eddy.open(bucket["/b/t.vortex"]), large)


def test_a_lost_reply_to_the_completion_is_not_called_a_failure(s3, bucket, large):
    replies = [Reply(404), Reply(503)]
    s3.answer = lambda request: replies.pop() if b"<Part>" in request.body[:40] else bucket(request)
    with pytest.raises(OSError, match="cannot tell whether s3://b/t.vortex was written"):
        eddy.write(large[:1_200_000], "s3://b/t.vortex")


def test_ctrl_c_aborts_an_upload(s3, bucket, large, command, tmp_path):
    has_part, over = threading.Event(), threading.Event()

    def answer(request):
        if "partNumber" in request.query:
            has_part.set()
            over.wait()
        return bucket(request)

    s3.answer = answer
    eddy.write(large, tmp_path / "large.vortex", sync=False)
    with subprocess.Popen(
        [command, "convert", tmp_path / "large.vortex", "s3://b/new.vortex"]
    ) as job:
        assert has_part.wait(60)
        job.send_signal(signal.SIGINT)
    over.set()
    assert job.returncode == -signal.SIGINT
    assert [request.method for request in s3.requests].count("DELETE") == 1
    assert "/b/new.vortex" not in bucket


@pytest.mark.parametrize("url", ["s3://b", "s3://b/d/"])
def test_a_folder_is_not_written(s3, url):
    with pytest.raises(ValueError, match="it is a folder"):
        eddy.write(SMALL, url)
    assert not s3.requests
