"""`eddy convert`, and `eddy query --output`."""

import bz2
import gzip
import io
import json
import lzma
import os
import resource
import zipfile
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import assert_same

import vortex_reads
from terminal import PACKAGED, call

ROWS = [
    {"id": 1, "name": "Zoë, Jr.", "fare": 1.5, "day": date(2024, 1, 31)},
    {"id": 2, "name": "", "fare": None, "day": date(2024, 2, 1)},
    {"id": 3, "name": None, "fare": -2.25, "day": None},
]
CSV = 'id,name,fare,day\n1,"Zoë, Jr.",1.5,2024-01-31\n2,"",,2024-02-01\n3,,-2.25,\n'.encode()
OBJECTS = json.loads(json.dumps(ROWS, default=str))
TEXTS = {
    "csv": CSV,
    "tsv": CSV.replace(b",", b"\t").replace('"Zoë\t Jr."'.encode(), "Zoë, Jr.".encode()),
    "jsonl": "".join(json.dumps(row) + "\n" for row in OBJECTS).encode(),
    "json": json.dumps(OBJECTS, indent=1).encode(),
}


@pytest.fixture
def convert(command, tmp_path):
    return lambda *words, **options: call(command, "convert", *words, cwd=tmp_path, **options)


def rows_in(path):
    return vortex_reads.read(path).to_pylist()


@pytest.mark.parametrize("name", TEXTS)
def test_text_comes_in_by_ending_content_or_flag(convert, tmp_path, name):
    for file in (f"in.{name}", "plain", "misnamed.parquet"):
        (tmp_path / file).write_bytes(TEXTS[name])
    convert(f"in.{name}", "0.vortex")
    convert("plain", "1.vortex")
    convert("misnamed.parquet", "2.vortex", "--from", name)
    convert("-", "3.vortex", input=TEXTS[name])
    (tmp_path / "4.vortex").write_bytes(convert("plain", "-", "--to=vortex").stdout)
    for number in range(5):
        assert rows_in(tmp_path / f"{number}.vortex") == ROWS


def test_text_goes_out_from_vortex_and_from_text(convert, vortex_file, tmp_path):
    for source in (vortex_file(pa.Table.from_pylist(ROWS)).read_bytes(), CSV, TEXTS["json"]):
        assert convert("-", "-", input=source).stdout == CSV
        for name in TEXTS:
            convert("-", f"out.{name}", input=source)
        assert (tmp_path / "out.csv").read_bytes() == CSV
        assert (tmp_path / "out.tsv").read_bytes() == TEXTS["tsv"]
        assert json.loads((tmp_path / "out.json").read_bytes()) == OBJECTS
        lines = (tmp_path / "out.jsonl").read_bytes().splitlines()
        assert list(map(json.loads, lines)) == OBJECTS
    assert json.loads(convert("-", "-", "--to=json", "--header", input=b"a,b\n").stdout) == []


def test_input_that_cannot_be_read_twice(command, convert, tmp_path):
    (spool := tmp_path / "spool").mkdir()
    (tmp_path / "in").write_bytes(b"skipped\n" + CSV)
    options = {"cwd": tmp_path, "env": {**os.environ, "TMPDIR": str(spool)}}
    for script in ("(read line; $0 convert - -) < in", "$0 convert <(tail -n +2 in) -"):
        assert call("bash", "-c", script, command, **options).stdout == CSV
    assert not list(spool.iterdir())
    assert "TMPDIR" in convert("-", "-", input=CSV, env={"TMPDIR": "absent"}, status=1).stderr


@pytest.mark.parametrize("out", ["out.jsonl", "-"])
def test_a_late_value_widens_its_column(convert, tmp_path, out):
    values = [str(n) for n in range(400_000)]
    values[300_001] = "late"
    (tmp_path / "in.csv").write_text("n\n" + "\n".join(values) + "\n")
    printed = convert("in.csv", out, "--to=jsonl", "--threads=3").stdout
    text = printed if out == "-" else (tmp_path / out).read_bytes()
    assert text.decode() == "".join(f'{{"n":"{value}"}}\n' for value in values)


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        (b"a:b\n1:2\n", ["--delimiter=:"], [{"a": 1, "b": 2}]),
        (b"a,b\tc\np,q\t3\n", ["--delimiter", "tab"], [{"a,b": "p,q", "c": 3}]),
        (b"a\nb\n", ["--no-header"], [{"column0": "a"}, {"column0": "b"}]),
        (b"1\n2\n", ["--header"], [{"1": 2}]),
        (b"p\nq\n1\n", ["--skip-rows=1"], [{"q": 1}]),
        (b"a,b\n~p,q~,1\n", ["--quote=~"], [{"a": "p,q", "b": 1}]),
        (b'a,b\n"p",1\n', ["--no-quote"], [{"a": '"p"', "b": 1}]),
        (b'a,b\n"p^"q",1\n', ["--escape=^"], [{"a": 'p"q', "b": 1}]),
        (b"a;b\n1,234;1\n", ["--decimal-mark=,"], [{"a": 1.234, "b": 1}]),
        (b"a\n01/02/2003\n", ["--date-order=dmy"], [{"a": "2003-02-01"}]),
        (b"a\n01/02/2003\n", ["--date-order=mdy"], [{"a": "2003-01-02"}]),
        (b"a\n01/02/03\n", ["--date-order=ymd"], [{"a": "2001-02-03"}]),
        (b"a,b\n\xc3\xa9,1\n", ["--encoding=latin-1"], [{"a": "Ã©", "b": 1}]),
        ("a\n1\n".encode("utf-16be"), ["--encoding=UTF-16BE"], [{"a": 1}]),
        (b"a,b\n1,2\n,\n", ["--keep-empty-rows"], [{"a": 1, "b": 2}, {"a": None, "b": None}]),
        (b"a,b\n,\n1,2\n", ["--no-keep-empty-rows"], [{"a": 1, "b": 2}]),
        (b"a,b\np ,1\n", ["--trim"], [{"a": "p", "b": 1}]),
        (b"a, b\n1, p\n", ["--no-trim"], [{"a": 1, " b": " p"}]),
        (b"a,b\n1,2\n3\n", ["--pad-rows"], [{"a": 1, "b": 2}, {"a": 3, "b": None}]),
        (b"a,b\n1,2\n", ["--all-text", "--column-type=b=INT"], [{"a": "1", "b": 2}]),
        (b'{"a=b":1}', ["--column-type", "a=b=VARCHAR"], [{"a=b": "1"}]),
        (b"a,b\n-9,?\n", ["--null-value", "-9", "--null-value=?"], [{"a": None, "b": None}]),
    ],
)
def test_flags_override_detection(convert, text, flags, expected):
    assert json.loads(convert("-", "-", "--to=json", *flags, input=text).stdout) == expected


def test_flags_for_writing_csv(convert):
    flags = ["--delimiter=;", "--no-header", "--null-value=NA"]
    assert convert("-", "-", *flags, input=b'{"a":1,"b":null}').stdout == b"1;NA\n"
    assert convert("-", "-", "--output-delimiter=|", input=b"a;b\n1;2\n").stdout == b"a|b\n1|2\n"
    sheet = convert("-", "-", "--spreadsheet", input=b'{"a":"=1+1"}').stdout.decode()
    assert sheet.replace('"', "") == "\ufeffa\r\n'=1+1\r\n"


def test_says_what_it_detected(convert):
    assert "semicolon" in convert("-", "-", input=b"a;b\n1;2\n").stderr
    assert convert("-", "-", "-q", input=b"a;b\n1;2\n").stderr == ""


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["out.txt"], "give --to"),
        (["out.csv.gz"], "pipe"),
        (["out.xlsx"], "--spreadsheet"),
        (["."], "folder"),
        (["out.csv", "--to=xml"], "vortex, csv"),
        (["out.csv", "--compact"], "only for"),
        (["out.vortex", "--spreadsheet"], "only for"),
        (["out.vortex", "--from=json", "--trim"], "only for"),
        (["out.vortex", "--trim", "--no-trim"], "contradict"),
        (["out.vortex", "--delimiter=ab"], "one ASCII character"),
        (["out.vortex", "--column-type=id"], "NAME=TYPE"),
        (["out.vortex", "--column-type=absent=INT"], "absent"),
        (["out.vortex", "--memory-limit=1M"], "at least"),
        (["out.vortex", "--memory-limit=lots"], "such as"),
        (["out.csv", "--output-delimiter=a"], "delimiter"),
    ],
)
def test_bad_usage(convert, tmp_path, words, message):
    assert message in convert("-", *words, input=CSV, status=2).stderr
    assert not list(tmp_path.iterdir())


def test_foreign_input_is_named(convert, tmp_path):
    archive, parquet = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr("[Content_Types].xml", "")
    pq.write_table(pa.Table.from_pylist(ROWS), parquet)
    for content, message in [
        (gzip.compress(CSV), "gzip -dc"),
        (bz2.compress(CSV), "bzip2 -dc"),
        (bz2.compress(CSV, 1), "bzip2 -dc"),
        (lzma.compress(CSV), "xz -dc"),
        (pa.compress(CSV, "zstd", asbytes=True), "zstd -dc"),
        (archive.getvalue(), "save the sheet as CSV"),
        (parquet.getvalue(), "pip install"),
    ]:
        (tmp_path / "in.csv").write_bytes(content)
        assert message in convert("in.csv", "out.vortex", status=1).stderr
    assert "pip install" in convert("-", "out.arrow", input=CSV, status=1).stderr
    for header in (b"PAR1", b"VTXF", b"ARROW1", b"BZh1"):
        assert convert("-", "-", input=header + b",b\n1,2\n").stdout == header + b",b\n1,2\n"


@pytest.mark.parametrize("name", ["out.vortex", "out.csv", "out.json"])
def test_a_failure_keeps_the_old_file(convert, tmp_path, name):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    good = b"a,b\n" + b"1,2\n" * 400_000
    (tmp_path / "bad.csv").write_bytes(good + b"1,2,3\n" + good[4:])
    (tmp_path / "good.csv").write_bytes(good)
    (tmp_path / name).write_bytes(b"old")
    assert "400002" in convert("bad.csv", name, status=1).stderr
    assert "too large" in convert("good.csv", name, status=1, preexec_fn=limit_files).stderr
    assert (tmp_path / name).read_bytes() == b"old"
    assert len(list(tmp_path.iterdir())) == 3


def test_the_memory_limit_holds(convert, tmp_path):
    (tmp_path / "in.jsonl").write_bytes(b'{"a":"' + b"x" * (70 << 20) + b'"}')
    words = ["in.jsonl", "out.vortex", "--max-row-bytes=100M", "--memory-limit=64M"]
    assert "memory" in convert(*words, status=1).stderr
    (tmp_path / "in.jsonl").unlink()


def test_onto_itself(convert, tmp_path):
    (path := tmp_path / "same.csv").write_bytes(TEXTS["tsv"])
    path.chmod(0o640)
    convert(path, path)
    assert path.read_bytes() == CSV
    convert(path, path, "--to=vortex")
    convert(path, path)
    assert path.read_bytes() == CSV
    assert path.stat().st_mode & 0o777 == 0o640


def test_query_writes_files(command, vortex_file, tmp_path):
    query = [command, "query", vortex_file(pa.Table.from_pylist(ROWS)), "--where", "id > 1"]
    assert call(*query, "-o", tmp_path / "out.vortex").stdout == b""
    assert rows_in(tmp_path / "out.vortex") == ROWS[1:]
    call(*query, "--output", tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_bytes()) == OBJECTS[1:]
    call(*query, "--output", tmp_path / "out.txt", "--format=table")
    assert (tmp_path / "out.txt").read_bytes() == call(*query).stdout
    piped = call(*query, "--format=vortex").stdout
    assert call(command, "query", "-", "--select=id", "--format=csv", input=piped).stdout == (
        b"id\n2\n3\n"
    )
    (tmp_path / "in.csv").write_bytes(CSV)
    assert "eddy convert" in call(command, "query", tmp_path / "in.csv", status=1).stderr


def arrow_table():
    columns = {
        "n": pa.array([1, None, 3], pa.int16()),
        "text": pa.array(["a", "", None], pa.large_string()),
        "kind": pa.array(["p", "q", "p"]).dictionary_encode(),
        "items": [[{"k": 1.5}], [], None],
        "stamp": pa.array([0, 1, None], pa.timestamp("ms", "Europe/Oslo")),
    }
    return pa.table(columns, metadata={"key": "value"})


def test_the_packaged_command_passes_a_table_through_all_of_its_formats(tmp_path):
    pq.write_table(arrow_table(), tmp_path / "in.parquet", row_group_size=2)
    expected = pq.read_table(tmp_path / "in.parquet")
    call(*PACKAGED, "convert", "in.parquet", "a.vortex", cwd=tmp_path)
    call(*PACKAGED, "query", "a.vortex", "-o", "b.arrow", cwd=tmp_path)
    stream = call(*PACKAGED, "convert", "b.arrow", "-", "--to=arrows", cwd=tmp_path).stdout
    call(*PACKAGED, "convert", "-", "c.parquet", "--compact", input=stream, cwd=tmp_path)
    for actual in (
        pa.ipc.open_file(tmp_path / "b.arrow").read_all(),
        pa.ipc.open_stream(stream).read_all(),
        pq.read_table(tmp_path / "c.parquet"),
    ):
        assert actual.schema == expected.schema
        assert actual.schema.metadata[b"key"] == b"value"
        assert actual.to_pylist() == expected.to_pylist()


def test_the_packaged_command_between_text_and_parquet(tmp_path):
    values = [str(n) for n in range(400_000)]
    values[300_001] = "late"
    text = ("n\n" + "\n".join(values) + "\n").encode()
    call(*PACKAGED, "convert", "-", tmp_path / "out.parquet", input=text)
    assert_same(pq.read_table(tmp_path / "out.parquet"), pa.table({"n": values}))
    pairs = pa.array([[b"ab", None]], pa.list_(pa.binary(2)))
    pq.write_table(pa.table({"n": [1], "pairs": pairs}), tmp_path / "in.parquet")
    printed = call(*PACKAGED, "convert", tmp_path / "in.parquet", "-", "--to=jsonl").stdout
    assert json.loads(printed) == {"n": 1, "pairs": ["ab", None]}


def test_dictionaries_that_change_fit_an_arrow_file(monkeypatch):
    from eddy import _command_formats as formats

    parts = [
        pa.table({"k": pa.array(list(word)).dictionary_encode()}) for word in ("ab", "ca", "d")
    ]
    monkeypatch.setattr(formats, "_GROUP_ROWS", 2)
    file = io.BytesIO()
    rows = pa.concat_tables(parts).__arrow_c_stream__()
    formats.write(rows, file.write, formats.Task("arrow", pa.cpu_count(), 0, False, False))
    assert pa.ipc.open_file(file.getvalue()).read_all()["k"].to_pylist() == list("abcad")


def test_the_packaged_command_reports_failures_in_a_line(vortex_file, tmp_path):
    sink = io.BytesIO()
    with pa.ipc.new_stream(sink, pa.schema({"s": pa.string()})) as writer:
        writer.write(pa.table({"s": ["marker"]}))
    damaged = sink.getvalue().replace(b"marker", b"\xff" * 6)
    (tmp_path / "cut.parquet").write_bytes(b"PAR1\0\0\0\0")
    source = vortex_file(pa.table({"n": [1, 0]}))
    for words, content, message in [
        (["convert", "-", "out.vortex"], damaged, "UTF8"),
        (["convert", "cut.parquet", "out.csv"], b"", "cut.parquet"),
        (["query", source, "--select", "1 / n", "-o", "out.parquet"], b"", "zero"),
        (["convert", source, "/dev/full", "--to=parquet"], b"", "No space"),
    ]:
        [line] = call(*PACKAGED, *words, input=content, cwd=tmp_path, status=1).stderr.splitlines()
        assert message in line
    assert [path.name for path in tmp_path.iterdir()] == ["cut.parquet"]


def test_the_packaged_command_needs_pyarrow_only_for_its_formats(tmp_path):
    (tmp_path / "pyarrow.py").write_text("print('imported'); raise ImportError('absent')")
    assert call(*PACKAGED, "convert", "-", "-", input=CSV, cwd=tmp_path).stdout == CSV
    done = call(*PACKAGED, "convert", "-", "out.parquet", input=CSV, cwd=tmp_path, status=1)
    assert "pip install pyarrow" in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        ("a,b\n1,2\n", [], [{"a": 1, "b": 2}]),
        ("\r\na;b\r\n1,5;2\r\n", [], [{"a": 1.5, "b": 2}]),
        ("Title\na,b\n1,2\n", ["--skip-rows=1"], [{"a": 1, "b": 2}]),
        ("a,b\n1,2\n", ["--delimiter=tab"], [{"a,b": 1.2}]),
        ("1,2\n", ["--decimal-mark=,"], [{"column0": 1.2}]),
        ("a,b\tc\n1,5\t2\n", [], [{"a,b": 1.5, "c": 2}]),
        ("place\nMain St, Lima, Peru\n", [], [{"place": "Main St, Lima, Peru"}]),
    ],
)
def test_a_file_named_tsv_may_have_another_delimiter(
    convert, tmp_path, text, flags, expected, encoding
):
    (tmp_path / "in.tsv").write_bytes(text.encode(encoding))
    assert json.loads(convert("in.tsv", "-", "--to=json", *flags).stdout) == expected


def test_a_tsv_of_one_number_or_two_is_refused(convert, tmp_path):
    (tmp_path / "in.tsv").write_text("\n1,2\n3,4\n")
    message = convert("in.tsv", "-", status=1).stderr
    assert 'line 2: "1,2"' in message
    assert "--delimiter tab or --delimiter ," in message


def test_json_has_no_repeated_keys(command, vortex_file):
    path = vortex_file(pa.table({"a": [1], "b": [2]}))
    printed = call(command, "query", path, "--select=a, a, b AS a_1, b, a", "--format=jsonl").stdout
    pairs = json.loads(printed, object_pairs_hook=list)
    assert pairs == [("a", 1), ("a_2", 1), ("a_1", 2), ("b", 2), ("a_3", 1)]


@pytest.mark.parametrize("redirection", [">>", ">"])
@pytest.mark.parametrize(
    ("number", "out"), [(2, "/dev/stderr"), (3, "/dev/fd/3"), (1, "/proc/self/fd/1"), (2, "link")]
)
def test_a_descriptor_is_written_to_and_not_replaced(command, tmp_path, number, out, redirection):
    (tmp_path / "link").symlink_to("/dev/stderr")
    (tmp_path / "log").write_bytes(b"old\n")
    steps = f"echo before >&{number}; $0 convert - {out} --to csv -q; echo after >&{number}"
    call("bash", "-c", f"({steps}) {number}{redirection} log", command, input=CSV, cwd=tmp_path)
    old = b"old\n" if redirection == ">>" else b""
    assert (tmp_path / "log").read_bytes() == old + b"before\n" + CSV + b"after\n"


def test_a_late_value_does_not_repeat_rows_on_a_descriptor(command, tmp_path):
    lines = [str(n) for n in range(300_000)]
    (tmp_path / "in.csv").write_text("\n".join(["n", *lines, "0.5\n"]))
    call("bash", "-c", "$0 convert in.csv /dev/fd/3 --to csv 3>> log", command, cwd=tmp_path)
    assert (tmp_path / "log").read_text().split() == ["n", *(f"{n}.0" for n in lines), "0.5"]


def test_vortex_goes_to_a_descriptor(command, tmp_path):
    script = "$0 convert - /dev/fd/3 --to vortex 3> out.vortex"
    call("bash", "-c", script, command, input=CSV, cwd=tmp_path)
    assert rows_in(tmp_path / "out.vortex") == ROWS


def test_a_markdown_fence_around_csv_is_named(convert):
    fenced = b"```csv\n" + CSV + b"```\n"
    assert "line 6 is a Markdown fence" in convert("-", "-", input=fenced, status=1).stderr
