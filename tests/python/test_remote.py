"""Files on web servers. All of the servers are on loopback."""

import base64
import dataclasses
import io
import itertools
import os
import pickle
import re
import signal
import ssl
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import eddy
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pytest
import vortex
from support import assert_same, write_vortex

from web_servers import FAULTS, Files, Gate, Reply, Server, isolate, with_faults

ROWS = 1_600_000
SMALL = pa.table({"a": [1, 2, 3], "b": ["x", None, "z"]})


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(1)
    return pa.table(
        {
            "key": np.arange(ROWS) * 3 + random.integers(0, 3, ROWS),
            "a": random.integers(0, 1 << 16, ROWS),
            "b": random.integers(0, 1 << 12, ROWS),
            "wide": random.integers(0, 1 << 62, ROWS),
            "word": pa.array(["red", "green", "blue"]).take(random.integers(0, 3, ROWS)),
        }
    )


@pytest.fixture(scope="module")
def contents(table):
    file = io.BytesIO()
    eddy.write(table, file, chunk_rows=1 << 15, threads=1)
    return file.getvalue()


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return write_vortex(SMALL, tmp_path_factory.mktemp("small") / "s.vortex").read_bytes()


@pytest.fixture
def files(contents, small, monkeypatch, tmp_path):
    isolate(monkeypatch, tmp_path)
    return Files({"/t.vortex": contents, "/s.vortex": small})


@pytest.fixture
def site(files):
    with Server(files) as server:
        yield server


def run(command, *arguments, **options):
    return subprocess.run([command, *arguments], capture_output=True, text=True, **options)


def test_opening_takes_one_request(site):
    assert len(eddy.open(f"{site.url}/t.vortex")) == ROWS
    [request] = site.requests
    assert request.headers["Range"].startswith("bytes=-")


def test_a_small_file_takes_one_request_in_all(site):
    assert_same(eddy.open(f"{site.url}/s.vortex"), SMALL)
    assert len(site.requests) == 1


@pytest.mark.parametrize("threads", [1, 3])
def test_a_scan_fetches_each_byte_once_in_few_requests(site, table, contents, threads):
    scan = eddy.open(f"{site.url}/t.vortex").scan(threads=threads)
    assert_same(scan, table)
    assert sum(site.sizes) < 1.05 * len(contents)
    assert len(site.requests) < 20


def test_a_lookup_fetches_little(site, table, contents):
    key = table["key"][700_000].as_py()
    found = eddy.open(f"{site.url}/t.vortex").scan("a, b", f"key = {key}")
    assert_same(found, table.select(["a", "b"]).slice(700_000, 1))
    assert len(site.requests) <= 4
    assert sum(site.sizes[1:]) < 0.02 * len(contents)  # The first is the footer, in a small file.


@pytest.mark.parametrize("threads", [1, 3])
def test_outputs_are_fetched_only_where_the_filter_keeps_rows(site, table, contents, threads):
    value = table["wide"][900_000].as_py()
    file = eddy.open(f"{site.url}/t.vortex")
    assert_same(
        file.scan("a", f"wide = {value}", threads=threads), table.select(["a"])[900_000:][:1]
    )
    site.sizes.clear()
    a, b = table["a"][5].as_py(), table["b"][5].as_py()
    expected = table.filter((pc.field("a") == a) & (pc.field("b") == b))
    assert_same(file.scan(where=f"a = {a} AND b = {b}", threads=threads), expected)
    assert sum(site.sizes) < 0.5 * len(contents)


ROWS_TAKEN = np.random.default_rng(2).choice(ROWS, 100, replace=False)
QUERIES = {
    "scan": ({"select": "a, b"}, lambda t: t.select(["a", "b"])),
    "dense": (
        {"select": "b", "where": "a < 999"},
        lambda t: t.filter(pc.field("a") < 999).select(["b"]),
    ),
    "sparse": ({"where": "a = 7"}, lambda t: t.filter(pc.field("a") == 7)),
    "take": ({"rows": np.sort(ROWS_TAKEN)}, lambda t: t.take(np.sort(ROWS_TAKEN))),
    "shuffled": ({"rows": ROWS_TAKEN}, lambda t: t.take(ROWS_TAKEN)),
    "sum": (
        {"select": "max(a + b) AS m"},
        lambda t: pa.table({"m": [pc.max(pc.add(t["a"], t["b"]))]}),
    ),
    "dictionary": ({"select": "word", "dictionaries": True}, lambda t: t.select(["word"])),
}


@pytest.mark.parametrize("name", QUERIES)
def test_one_thread_needs_few_round_trips(site, files, table, name):
    arguments, compute = QUERIES[name]
    file = eddy.open(f"{site.url}/t.vortex")
    site.answer = gate = Gate(files)
    assert_same(file.scan(threads=1, **arguments), compute(table))
    assert gate.rounds <= 6  # There are 13 splits or more.


def test_a_limit_reads_little(site, table, contents):
    scan = eddy.open(f"{site.url}/t.vortex").scan(where="a < 999", limit=5, threads=1)
    assert_same(scan, table.filter(pc.field("a") < 999)[:5])
    assert sum(site.sizes) < 0.25 * len(contents)


def test_many_files_open_together_and_give_partitions(site, files, small):
    files.update({f"/n={n}/s.vortex": small for n in range(40)})
    site.answer = gate = Gate(files)
    urls = [f"{site.url}/n={n}/s.vortex?signature=a/b=c/d" for n in range(40)]
    numbers = pa.array(np.repeat(np.arange(40), 3))
    assert_same(eddy.open(urls), pa.concat_tables([SMALL] * 40).append_column("n", numbers))
    assert len(site.requests) == 40
    assert gate.rounds <= 4


def test_connections_are_used_again(site):
    for _ in range(5):
        eddy.open(f"{site.url}/s.vortex")
    assert len({request.client_port for request in site.requests}) == 1


@pytest.mark.parametrize("ranges", ["no suffix", "suffix refused", "none", "none, no length"])
def test_servers_that_lack_ranges(site, files, table, ranges):
    files.ranges = ranges.partition(",")[0]
    site.answer = lambda request: dataclasses.replace(files(request), has_length="," not in ranges)
    assert_same(eddy.open(f"{site.url}/t.vortex").scan("b"), table.select(["b"]))
    assert len(site.requests) <= 2 if "none" in ranges else len(site.requests) > 2
    assert_same(eddy.open(f"{site.url}/s.vortex"), SMALL)


def test_a_server_that_stops_heeding_ranges(site, files, table):
    file = eddy.open(f"{site.url}/t.vortex")
    files.ranges = "none"
    assert_same(file.scan(rows=[40_000]), table[40_000:][:1])


def test_missing_empty_and_foreign_files(site, files):
    files.update({"/empty": b"", "/text": b"a,b\n" * 100_000})
    with pytest.raises(FileNotFoundError, match=r"/nothing: it does not exist \(HTTP 404\)"):
        eddy.open(f"{site.url}/nothing")
    assert len(site.requests) == 1
    with pytest.raises(eddy.FormatError, match="it is empty"):
        eddy.open(f"{site.url}/empty")
    with pytest.raises(eddy.FormatError, match="not a Vortex file"):
        eddy.open(f"{site.url}/text")


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_retried(site, files, table, fault):
    numbers = itertools.count()
    site.answer = lambda r: FAULTS[fault](files(r)) if next(numbers) in (0, 2) else files(r)
    assert_same(eddy.open(f"{site.url}/t.vortex").scan(rows=range(9, 99)), table[9:99])


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("429", "HTTP 429"),
        ("503", "HTTP 503 SlowDown"),
        ("reset", ""),
        ("cut", "cut short"),
        ("short", "cut short"),
    ],
)
def test_a_lasting_fault_is_an_error(site, files, fault, said):
    file = eddy.open(f"{site.url}/t.vortex", storage_options={"tries": 2})
    site.answer = lambda request: FAULTS[fault](files(request))
    with pytest.raises(OSError, match=f"cannot read {site.url}/t.vortex: .*{said}.*after 2 tries"):
        pa.table(file.scan("b"))


def test_random_faults_leave_the_rows_right(site, files, table):
    site.answer = with_faults(files, share=0.25, seed=1)
    file = eddy.open(f"{site.url}/t.vortex", storage_options={"tries": 20})
    assert_same(
        file.scan("key, wide", "b < 99", threads=2), table.filter(pc.field("b") < 99).select([0, 3])
    )
    assert site.answer.count > 0


@pytest.mark.parametrize(
    "header",
    [
        "bytes 99999999-99999999/100000000",
        "bytes 5-2/9",
        "bytes */7",
        "items",
        "bytes 0-" + "9" * 30,
    ],
)
def test_a_wrong_range_is_an_error(site, header):
    file = eddy.open(f"{site.url}/t.vortex")
    site.answer = lambda request: Reply(206, bytes(1 << 16), {"Content-Range": header})
    with pytest.raises(OSError, match=r"no valid range|has changed"):
        pa.table(file.scan(rows=[5]))


@pytest.mark.parametrize("has_length", [True, False])
def test_an_error_page_that_claims_success_is_not_taken_for_rows(site, has_length):
    file = eddy.open(f"{site.url}/t.vortex")
    site.answer = lambda request: Reply(200, b"<p>Sign in" * 500_000, has_length=has_length)
    with pytest.raises(OSError, match=r"has changed|something other than the object"):
        pa.table(file.scan("a", rows=[5], checksums=False))


@pytest.mark.parametrize("body", ["the range", "all"])
def test_a_range_that_is_announced_with_status_200(site, files, body):
    text = files["/n.csv"] = b"n\n" + b"7\n" * 200_000

    def answer(request):
        reply = files(request)
        return Reply(200, text if body == "all" else reply.body, reply.headers)

    site.answer = answer
    assert_same(eddy.read_csv(f"{site.url}/n.csv"), pa.table({"n": [7] * 200_000}))


def test_a_weak_etag_needs_the_same_time_too(site, files, table):
    marks = {"ETag": 'W/"1"', "Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}

    def answer(request):
        reply = files(request)
        return dataclasses.replace(reply, headers=reply.headers | marks)

    site.answer = answer
    file, other = (eddy.open(f"{site.url}/t.vortex") for _ in range(2))
    marks["Last-Modified"] = "Tue, 02 Jan 2024 00:00:00 GMT"
    with pytest.raises(OSError, match="changed since it was opened"):
        pa.table(file.scan("a", rows=[5]))
    # Apache drops the "W/" once a file is a second old.
    marks = {"ETag": '"1"', "Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}
    assert_same(other.scan(rows=[5]), table[5:6])


def test_a_compressed_reply_is_an_error(site, files):
    site.answer = lambda request: Reply(200, files["/s.vortex"], {"Content-Encoding": "x-gzip"})
    with pytest.raises(OSError, match="sends it compressed"):
        eddy.open(f"{site.url}/s.vortex")


def test_a_silent_server_times_out(site):
    over = threading.Event()
    site.answer = lambda request: over.wait() and Reply(500)
    with pytest.raises(TimeoutError, match="timed out, after 2 tries"):
        eddy.open(f"{site.url}/t.vortex", storage_options={"timeout": 0.05, "tries": 2})
    over.set()


def test_a_signal_stops_a_wait(site):
    class Stop(Exception):
        pass

    def stop(number, frame):
        raise Stop

    over = threading.Event()
    file = eddy.open(f"{site.url}/t.vortex")
    first = threading.Lock()

    def answer(request):
        if first.acquire(blocking=False):
            os.kill(os.getpid(), signal.SIGUSR1)
        return over.wait() and Reply(500)

    site.answer = answer
    before = signal.signal(signal.SIGUSR1, stop)
    try:
        with pytest.raises(Stop):
            list(file.scan(threads=2))
    finally:
        signal.signal(signal.SIGUSR1, before)
        over.set()


@pytest.mark.parametrize("change", ["bytes", "size", "deleted"])
def test_an_object_that_changes_is_an_error(site, files, contents, change):
    file = eddy.open(f"{site.url}/t.vortex")
    if change == "deleted":
        del files["/t.vortex"]
    else:
        files["/t.vortex"] = (
            b"X" + contents[1:] if change == "bytes" else contents[:9000] + contents
        )
    with pytest.raises(OSError, match=r"(changed|deleted) since it was opened"):
        pa.table(file.scan("a", checksums=False))


def test_credentials_reach_their_host_alone(site, files, table):
    def redirect(request):
        is_first = request.path == "/first"
        return Reply(302, headers={"Location": "/second" if is_first else f"{other.url}/t.vortex"})

    with Server(files) as other:
        site.answer = redirect
        file = eddy.open(site.url.replace("//", "//me:p%40ss@") + "/first?token=hush")
        assert_same(file.scan(rows=[3]), table[3:4])
    login = "Basic " + base64.b64encode(b"me:p@ss").decode()
    assert [request.headers["Authorization"] for request in site.requests] == [login, login]
    assert site.requests[0].target == "/first?token=hush"
    assert len(other.requests) > 1
    assert not any("Authorization" in r.headers or "hush" in r.target for r in other.requests)


def test_a_redirect_that_has_expired_is_asked_for_again(site, files, table):
    valid = "1"

    def answer(request):
        if request.path == "/link":
            return Reply(307, headers={"Location": f"/t.vortex?pass={valid}"})
        return files(request) if request.query["pass"] == valid else Reply(403)

    site.answer = answer
    file = eddy.open(f"{site.url}/link")
    valid = "2"
    assert_same(file.scan(rows=[3]), table[3:4])


@pytest.mark.parametrize("fault", ["reset", "500"])
def test_a_mirror_that_fails_is_left_for_the_first_url(site, files, table, fault):
    with Server(files) as mirror:
        site.answer = lambda request: Reply(302, headers={"Location": f"{mirror.url}/t.vortex"})
        file = eddy.open(f"{site.url}/t.vortex", storage_options={"tries": 2})
        site.answer, mirror.answer = files, FAULTS[fault]
        assert_same(file.scan(rows=[3]), table[3:4])


def test_a_proxy_in_the_environment_is_used(site, files, small, monkeypatch):
    with Server(lambda request: Reply(200, small)) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        assert_same(eddy.open(f"{site.url}/proxied"), SMALL)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        assert_same(eddy.open(f"{site.url}/s.vortex"), SMALL)
    assert [request.target for request in proxy.requests] == [f"{site.url}/proxied"]


def test_redirects_lead_to_no_local_file(site, small, tmp_path):
    (tmp_path / "s.vortex").write_bytes(small)
    site.answer = lambda request: Reply(302, headers={"Location": f"file://{tmp_path}/s.vortex"})
    with pytest.raises(OSError, match="redirects to a URL that is not"):
        eddy.open(f"{site.url}/s.vortex")


def test_redirects_end(site):
    site.answer = lambda request: Reply(302, headers={"Location": "/again"})
    with pytest.raises(OSError, match="redirects more than 10 times"):
        eddy.open(f"{site.url}/t.vortex")


def test_no_message_has_credentials(site, files, command):
    files["/bad.vortex"] = bytes(100)
    said = []
    for name in ("s.vortex", "bad.vortex", "missing.vortex"):
        url = site.url.replace("//", "//me:hush@") + f"/{name}?X-Amz-Signature=hush"
        for words in (
            ["query", url],
            ["inspect", url],
            ["verify", url],
            ["convert", url, url + ".x", "--to", "csv"],
            ["query", url, "-o", url.replace(".vortex", ".what")],
        ):
            done = run(command, *words)
            said.append(done.stdout + done.stderr)
        try:
            said.append(repr(eddy.open([url, url])))
        except (OSError, ValueError) as error:
            said.append(repr(error) + str(error))
    assert sum(site.url in text for text in said) >= 12
    assert not [text for text in said if "hush" in text]


def test_certificates_are_verified(files, site, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    making = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*making.split(), *names], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    trusting = {"ca_bundle": certificate}
    with Server(files, tls) as secure:
        url = f"{secure.url}/s.vortex"
        assert_same(eddy.open(url, storage_options=trusting), SMALL)
        with pytest.raises(OSError, match="certificate is not trusted"):
            eddy.open(url)
        with pytest.raises(OSError, match="is for another host"):
            eddy.open(url.replace("127.0.0.1", "localhost"), storage_options=trusting)
        secure.answer = lambda request: Reply(302, headers={"Location": f"{site.url}/s.vortex"})
        with pytest.raises(OSError, match="redirects to a URL that is not https"):
            eddy.open(url, storage_options=trusting)
    assert not site.requests


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_goes_on_over_its_own_connections(site, files, table):
    file = eddy.open(f"{site.url}/t.vortex")
    over = threading.Event()

    def hold_later_ranges(request):
        if int(re.search(r"\d+", request.headers["Range"])[0]) > 8 << 20:
            over.wait()
        return files(request)

    site.answer = hold_later_ranges
    batches = iter(file.scan("a", threads=1))
    first = len(next(batches))
    if (child := os.fork()) == 0:
        status = 1
        try:
            rows = sum(map(len, file.scan("b", threads=2)))
            status = int(rows != ROWS)
        finally:
            os._exit(status)
    over.set()
    assert first + sum(map(len, batches)) == ROWS
    assert os.waitpid(child, 0)[1] == 0


def test_threads_share_a_file(site, table):
    file = pickle.loads(pickle.dumps(eddy.open(f"{site.url}/t.vortex")))
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda name: pa.table(file.scan(name, threads=2)), ["a", "b"] * 2)
        for result in found:
            assert_same(result, table.select(result.column_names))


def test_text_is_read_from_a_url(site, files, table, command, tmp_path):
    rows, text = table.select(["key", "a"])[:300_000], io.BytesIO()
    pa.csv.write_csv(rows, text)
    files["/my rows.csv"] = text.getvalue()
    url = f"{site.url}/my rows.csv?v=1"
    assert_same(eddy.read_csv(url), rows)
    assert run(command, "convert", url, tmp_path / "out.vortex").returncode == 0
    assert_same(vortex.open(str(tmp_path / "out.vortex")).to_arrow().read_all(), rows)


def test_the_command_reads_and_writes_urls(site, files, command):
    url = f"{site.url}/s.vortex"
    assert (
        run(command, "query", url, "--select", "sum(a) AS s", "--format", "csv").stdout == "s\n6\n"
    )
    assert run(command, "verify", url).stdout == f"{url}: ok (3 rows, 2 columns)\n"
    assert url in run(command, "inspect", url).stdout
    assert run(command, "convert", url, f"{site.url}/out.csv?pass=1").returncode == 0
    assert files["/out.csv"] == b"a,b\n1,x\n2,\n3,z\n"


def test_a_write_is_one_put_or_none(site, files, tmp_path):
    with pytest.raises(KeyError), eddy.Writer(f"{site.url}/w.vortex", SMALL.schema) as writer:
        writer.write(SMALL)
        raise KeyError
    assert not site.requests
    eddy.write(SMALL, f"{site.url}/w.vortex")
    (tmp_path / "w.vortex").write_bytes(files["/w.vortex"])
    assert_same(vortex.open(str(tmp_path / "w.vortex")).to_arrow().read_all(), SMALL)


def test_a_missing_libcurl_is_explained(site, command, monkeypatch, tmp_path):
    monkeypatch.setenv("EDDY_LIBCURL", str(tmp_path / "none.so"))
    done = run(command, "query", f"{site.url}/s.vortex")
    assert done.returncode == 1
    assert "URLs need libcurl, which cannot be loaded" in done.stderr


@pytest.mark.parametrize(
    ("options", "error"),
    [({"secret": "hush"}, TypeError), ({"region": 1}, TypeError), ({"tries": 0}, ValueError)],
)
def test_bad_options_are_refused(site, options, error):
    with pytest.raises(error, match=next(iter(options))):
        eddy.open(f"{site.url}/s.vortex", storage_options=options)


def test_other_schemes_go_to_fsspec(tmp_path):
    folder = f"memory://{tmp_path.name}"
    for number in (1, 2):
        eddy.write(SMALL, f"{folder}/n={number}/t.vortex")
    expected = pa.concat_tables([SMALL] * 2).append_column("n", pa.array([1, 1, 1, 2, 2, 2]))
    assert_same(eddy.open(f"{folder}/*/*.vortex"), expected)


def test_other_schemes_go_to_pyarrow_without_fsspec(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "fsspec", None)
    eddy.write(SMALL, f"file://{tmp_path}/a b.vortex")
    assert_same(vortex.open(str(tmp_path / "a b.vortex")).to_arrow().read_all(), SMALL)
    assert_same(eddy.open(f"file://{tmp_path}/a?b.vortex"), SMALL)


@pytest.mark.parametrize("start", ["file://", "FILE://localhost"])
def test_file_urls_are_local_paths(command, tmp_path, start):
    (tmp_path / "in.csv").write_text("a\n1\n2\n")
    folder = f"{start}{tmp_path}"
    assert run(command, "convert", f"{folder}/in.csv", f"{folder}/a b.vortex").returncode == 0
    assert run(command, "query", f"{folder}/*.vortex", "-o", f"{folder}/out.csv").returncode == 0
    assert (tmp_path / "out.csv").read_text() == "a\n1\n2\n"
    assert "file:///" in run(command, "query", "file://elsewhere/t.vortex").stderr


def test_an_unknown_scheme_is_explained(command):
    with pytest.raises(
        eddy.UnsupportedError, match=r"nope://x/t.vortex: .* neither fsspec nor pyarrow"
    ):
        eddy.open("nope://me:hush@x/t.vortex")
    assert "only http://, https:// and s3://" in run(command, "query", "nope://x/t.vortex").stderr
