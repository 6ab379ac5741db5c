"""Eddy against a real S3 server, MinIO, on loopback. pyarrow's S3 client is the second opinion.

It also runs the examples of docs/remote.md.
"""

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import eddy
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.fs
import pytest
import vortex
from support import ROOT, assert_same, write_vortex

import s3_server
from web_servers import FAULTS, Reply, Server, forward_to, isolate, with_faults

USER, SECRET = "tester", "a secret/of+tests"
SMALL = pa.table({"a": [1, 2, 3], "b": ["x", None, "z"]})
ODD_KEYS = ["a b", "n=1 & 2", "São/数据 ü", "p+q%20r", "a'b\"c<d>", "x#y;z,w@v$~", "[1]"]


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    with s3_server.serve(tmp_path_factory.mktemp("minio"), USER, SECRET) as address:
        yield address


@pytest.fixture(autouse=True)
def settings(endpoint, monkeypatch, tmp_path):
    isolate(monkeypatch, tmp_path)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")  # For pyarrow's client.
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", USER)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)


@pytest.fixture(autouse=True)
def other(endpoint, settings):
    """pyarrow's view of the server, which has the bucket "data"."""
    system = pa.fs.S3FileSystem(
        access_key=USER,
        secret_key=SECRET,
        region="us-east-1",
        endpoint_override=endpoint,
        allow_bucket_creation=True,
    )
    system.create_dir("data")
    return system


@pytest.fixture(scope="module")
def large():
    random = np.random.default_rng(1)
    count = 2_500_000
    return pa.table(
        {
            "key": np.arange(count),
            "small": random.integers(0, 1000, count),
            "wide": random.integers(-(2**63), 2**63 - 1, count),
        }
    )


def read_with_vortex(other, key, folder):
    with other.open_input_file(f"data/{key}") as file:
        (folder / "copy.vortex").write_bytes(file.read())
    return vortex.open(str(folder / "copy.vortex")).to_arrow().read_all()


def put_with_vortex(other, key, table, folder):
    with other.open_output_stream(f"data/{key}") as file:
        file.write(write_vortex(table, folder / "made.vortex").read_bytes())


def curl(endpoint, target, *arguments, service="s3"):
    """A signed call by the curl command."""
    words = [
        "curl",
        "-sSf",
        "--aws-sigv4",
        f"aws:amz:us-east-1:{service}",
        "-u",
        f"{USER}:{SECRET}",
    ]
    if service == "s3":
        words += ["-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]
    return subprocess.check_output([*words, *arguments, endpoint + target], text=True)


def open_uploads(endpoint):
    listing = curl(endpoint, "/data?uploads=")
    assert "ListMultipartUploadsResult" in listing
    return listing.count("<UploadId>")


def test_a_large_write_and_queries_on_it(other, large, endpoint, tmp_path):
    assert eddy.write(large, "s3://data/large.vortex").size > 16 << 20
    assert_same(read_with_vortex(other, "large.vortex", tmp_path), large)
    assert open_uploads(endpoint) == 0
    file = eddy.open("s3://data/large.vortex")
    assert_same(file, large)
    assert_same(file.scan(where="small = 7"), large.filter(pc.field("small") == 7))
    assert_same(file.scan(rows=[2_000_000, 5, 5]), large.take([2_000_000, 5, 5]))


@pytest.mark.parametrize("name", ODD_KEYS)
def test_odd_keys(other, name, tmp_path):
    folder = f"odd-{ODD_KEYS.index(name)}"
    eddy.write(SMALL, f"s3://data/{folder}/{name}/{name}.vortex")
    assert_same(read_with_vortex(other, f"{folder}/{name}/{name}.vortex", tmp_path), SMALL)
    put_with_vortex(other, f"{folder}/{name}/theirs.vortex", SMALL[:1], tmp_path)
    assert_same(eddy.open(f"s3://data/{folder}/{name}/{name}.vortex"), SMALL)
    for path in (f"{folder}", f"{folder}/{name}/", f"{folder}/**/*.vortex"):
        assert len(eddy.open(f"s3://data/{path}")) == 4


def test_more_than_a_thousand_objects(other, command):
    def write(number):
        url = f"s3://data/many/city=S%C3%A3o {number % 3}/é {number:04}.vortex"
        eddy.write(pa.table({"n": [number]}), url, threads=1)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(1100)))
    theirs = other.get_file_info(pa.fs.FileSelector("data/many", recursive=True))
    assert sum(info.is_file for info in theirs) == 1100
    numbers = sorted(range(1100), key=lambda number: number % 3)
    expected = pa.table({"n": numbers, "city": [f"São {number % 3}" for number in numbers]})
    assert_same(eddy.open("s3://data/many"), expected)
    assert_same(eddy.open("s3://data/many/*/é *.vortex"), expected)
    words = ["query", "s3://data/many/", "--select", "sum(n) AS s", "--where", "city = 'São 1'"]
    printed = subprocess.check_output([command, *words, "--format", "csv"], text=True)
    assert printed == f"s\n{sum(range(1, 1100, 3))}\n"


def test_the_command_converts_within_a_bucket(other, command, tmp_path):
    with other.open_output_stream("data/in.csv") as file:
        file.write(b"a,b\n1,x\n2,\n3,z\n")
    subprocess.run([command, "convert", "s3://data/in.csv", "s3://data/out.vortex"], check=True)
    assert_same(read_with_vortex(other, "out.vortex", tmp_path), SMALL)
    assert_same(eddy.read_csv("s3://data/in.csv"), SMALL)
    subprocess.run([command, "convert", "s3://data/out.vortex", "s3://data/out.csv"], check=True)
    assert other.open_input_file("data/out.csv").read() == b"a,b\n1,x\n2,\n3,z\n"


def test_refusals_are_clear():
    eddy.write(SMALL, "s3://data/private.vortex")
    wrong = {"access_key_id": USER, "secret_access_key": "hush"}
    with pytest.raises(PermissionError, match=r"denied \(HTTP 403 SignatureDoesNotMatch\)$"):
        eddy.open("s3://data/private.vortex", storage_options=wrong)
    with pytest.raises(PermissionError, match="without credentials"):
        eddy.open("s3://data/private.vortex", storage_options={"anonymous": True})
    with pytest.raises(FileNotFoundError, match="NoSuchKey"):
        eddy.open("s3://data/nothing.vortex")
    with pytest.raises(FileNotFoundError, match="NoSuchBucket"):
        eddy.write(SMALL, "s3://nowhere/t.vortex")


def test_anonymous_access(other, endpoint):
    other.create_dir("public")
    policy = (
        '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Principal": "*", '
        '"Action": "s3:GetObject", "Resource": "arn:aws:s3:::public/*"}]}'
    )
    curl(endpoint, "/public?policy=", "-X", "PUT", "-d", policy)
    eddy.write(SMALL, "s3://public/table")
    # Anyone may read it, and nobody may list it.
    assert_same(eddy.open(["s3://public/table"], storage_options={"anonymous": True}), SMALL)
    assert_same(eddy.open(f"{endpoint}/public/table"), SMALL)


def test_temporary_credentials_from_a_profile(endpoint, tmp_path):
    reply = curl(endpoint, "/", "-d", "Action=AssumeRole&Version=2011-06-15", service="sts")
    key, secret, token = (
        re.search(f"<{name}>(.*?)<", reply)[1]
        for name in ("AccessKeyId", "SecretAccessKey", "SessionToken")
    )
    keys = f"aws_access_key_id = {key}\naws_secret_access_key = {secret}\n"
    (tmp_path / "credentials").write_text(
        f"[brief]\n{keys}aws_session_token = {token}\n[bare]\n{keys}"
    )
    eddy.write(SMALL, "s3://data/brief/t.vortex", storage_options={"profile": "brief"})
    assert_same(eddy.open("s3://data/brief/", storage_options={"profile": "brief"}), SMALL)
    with pytest.raises(PermissionError):
        eddy.open("s3://data/brief/", storage_options={"profile": "bare"})


def test_an_object_that_is_replaced_under_a_scan(large):
    eddy.write(large[:500_000], "s3://data/changing.vortex")
    file = eddy.open("s3://data/changing.vortex")
    eddy.write(large[500_000:1_000_000], "s3://data/changing.vortex")
    with pytest.raises(OSError, match="has changed since it was opened"):
        pa.table(file.scan(checksums=False))


def test_an_abandoned_upload_leaves_nothing(other, large, endpoint):
    with eddy.Writer("s3://data/abandoned.vortex", large.schema, threads=1) as writer:
        writer.write(large)
        assert open_uploads(endpoint) == 1
        writer.abort()
    assert open_uploads(endpoint) == 0
    assert not other.get_file_info("data/abandoned.vortex").is_file


def test_an_upload_that_fails_leaves_nothing(other, large, endpoint):
    forward = forward_to(endpoint)
    with Server(lambda r: Reply(500) if r.query.get("partNumber") == "2" else forward(r)) as proxy:
        options = {"endpoint": proxy.url, "tries": 2}
        with pytest.raises(OSError, match=r"HTTP 500\), after 2 tries"):
            eddy.write(large, "s3://data/failed.vortex", storage_options=options)
    assert open_uploads(endpoint) == 0
    assert not other.get_file_info("data/failed.vortex").is_file


def test_a_write_through_a_faulty_proxy(other, large, endpoint, tmp_path):
    forward, seen = forward_to(endpoint), set()
    faults = iter(["503", "reset", "429", "500", "reset", "503"])

    def fail_each_once(request):
        call = request.method, request.target
        is_new = call not in seen
        seen.add(call)
        return FAULTS[next(faults)](None) if is_new else forward(request)

    with Server(fail_each_once) as proxy:
        eddy.write(large, "s3://data/retried.vortex", storage_options={"endpoint": proxy.url})
    assert len(seen) >= 5
    assert_same(read_with_vortex(other, "retried.vortex", tmp_path), large)


@pytest.mark.parametrize(("share", "tries", "must_succeed"), [(0.25, 12, True), (0.4, 2, False)])
def test_a_faulty_proxy_gives_the_right_rows_or_a_clear_error(
    large, endpoint, share, tries, must_succeed
):
    rows = large[:900_000]
    for part in range(3):
        eddy.write(rows.slice(part * 300_000, 300_000), f"s3://data/faulty/{part}.vortex")
    queries = [
        ({}, rows),
        ({"where": "small = 7"}, rows.filter(pc.field("small") == 7)),
        ({"rows": [800_000, 5, 400_000]}, rows.take([800_000, 5, 400_000])),
    ]
    errors, fault_count = [], 0
    for seed in range(12):
        arguments, expected = queries[seed % 3]
        with Server(with_faults(forward_to(endpoint), share, seed)) as proxy:
            options = {"endpoint": proxy.url, "tries": tries}
            try:
                file = eddy.open("s3://data/faulty/*.vortex", storage_options=options)
                assert_same(file.scan(threads=1 + seed % 2, **arguments), expected)
            except OSError as error:
                errors.append(str(error))
            fault_count += proxy.answer.count
    assert fault_count > 12
    assert bool(errors) != must_succeed, errors
    for error in errors:
        assert re.search(r"cannot (list|open|read) s3://data/faulty/\S*: \w", error)


def test_the_file_system_of_pyarrow(other, tmp_path):
    eddy.write(SMALL, "data/through/n=1/t.vortex", filesystem=other)
    assert_same(read_with_vortex(other, "through/n=1/t.vortex", tmp_path), SMALL)
    expected = SMALL.append_column("n", pa.array([1] * 3))
    assert_same(eddy.open("data/through/*/*.vortex", filesystem=other), expected)


def test_the_examples_of_the_manual(other, endpoint, command, monkeypatch, tmp_path):
    page = (ROOT / "docs/remote.md").read_text().replace("http://localhost:9000", endpoint)
    blocks = re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL)
    other.create_dir("lake")
    (tmp_path / "credentials").write_text(
        f"[work]\naws_access_key_id = {USER}\naws_secret_access_key = {SECRET}\n"
    )
    (tmp_path / "trips.csv").write_text("fare\n5\n20\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{command.parent}{os.pathsep}{os.environ['PATH']}")
    names = {}
    for language, text in blocks:
        if language == "python":
            exec(text, names)
        else:
            subprocess.run(["sh", "-e"], input=text, text=True, check=True)
    assert pa.table(eddy.open("s3://lake/dear.vortex")).to_pydict() == {
        "fare": [20],
        "year": [2024],
    }
