"""The protocol behind eddy.ray.write_vortex(), with its tasks run here from their pickles.

tests/ecosystem/test_ray.py runs them on a cluster.
"""

import datetime as dt
import pickle
import shutil

import eddy
import fsspec
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.fs
import pytest
import vortex
from eddy._ray_folders import Folder
from eddy._ray_s3 import s3_system
from eddy._ray_store import Store
from eddy._ray_writes import Job
from eddy._urls import Storage
from fsspec.implementations.dirfs import DirFileSystem
from support import assert_same

import web_servers


def numbers(start, stop):
    return pa.table({"id": pa.arange(start, stop)})


def job_for(path, filesystem=None, **options):
    store, (name,) = Store.of([str(path)], filesystem)
    return Job(name, store, options={"sync": False}, **options)


def stage(job, task, *tables):
    return pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(job)).stage(task, tables)))


def write(path, *tables, **options):
    """A task for each table."""
    job = job_for(path, **options)
    if not job.start():
        return []
    return job.commit([stage(job, task, table) for task, table in enumerate(tables)])


def files_in(folder):
    return sorted(str(path) for path in folder.rglob("*") if path.is_file())


def ids_in(folder):
    """By Vortex, and from every file, hidden or not."""
    tables = [vortex.open(path).to_arrow().read_all() for path in files_in(folder)]
    return [id for table in tables for id in table["id"].to_pylist()]


def test_only_the_attempt_that_reported_counts(tmp_path):
    job = job_for(tmp_path / "out", max_rows_per_file=4)
    assert job.start()
    stage(job, 0, numbers(100, 120))  # Its answer is lost, and its input differs the second time.
    second = stage(job, 1, numbers(10, 15))
    first = stage(job, 0, numbers(0, 3), numbers(3, 10))
    assert len(files_in(tmp_path)) == 5 + 2 + 3
    with pytest.raises(FileNotFoundError):
        eddy.open(tmp_path / "out")
    assert not list(tmp_path.rglob("*.vortex"))

    paths = job.commit([second, first, stage(job, 1, numbers(10, 15))])
    assert paths == files_in(tmp_path)
    assert ids_in(tmp_path) == list(range(15))
    assert [len(eddy.open(path)) for path in paths] == [4, 4, 2, 4, 1]
    with pytest.raises(FileNotFoundError):  # An attempt that was given up for lost, but ran on.
        stage(job, 0, numbers(0, 10))
    assert sorted(map(str, (tmp_path / "out").iterdir())) == paths


@pytest.mark.parametrize("route", ["path", "pyarrow", "fsspec", "fsspec local"])
def test_save_modes(tmp_path, route):
    folder = tmp_path / "a [b]" / "out"
    path, system = {
        "path": (folder, None),
        "pyarrow": (
            "a [b]/out",
            pyarrow.fs.SubTreeFileSystem(str(tmp_path), pyarrow.fs.LocalFileSystem()),
        ),
        "fsspec": ("a [b]/out/", DirFileSystem(str(tmp_path), fsspec.filesystem("file"))),
        "fsspec local": (f"file://{folder}", fsspec.filesystem("file")),
    }[route]

    def ids_after(table, **options):
        write(path, table, filesystem=system, **options)
        return ids_in(folder)

    assert ids_after(numbers(0, 2), mode="error") == [0, 1]
    assert ids_after(numbers(2, 3)) == [0, 1, 2]
    assert ids_after(numbers(7, 8), mode="ignore") == [0, 1, 2]
    for mode in ("error", "create"):
        with pytest.raises(FileExistsError, match="already has files"):
            ids_after(numbers(7, 8), mode=mode)
    assert ids_after(numbers(2, 4), mode="overwrite", partition_cols=["id"]) == [2, 3]
    assert ids_after(numbers(5, 6), mode="overwrite") == [5]
    assert len(list(folder.iterdir())) == 1


def test_files_that_were_written_to_a_url_are_named_by_urls(tmp_path):
    url = f"file://{tmp_path}"
    (path,) = write(url, numbers(0, 2), url=url)
    assert path.startswith(f"{url}/")
    assert_same(eddy.open(path), numbers(0, 2))


def test_appends_are_read_in_their_order(tmp_path):
    for start in range(5):
        write(tmp_path, numbers(start, start + 1))
    assert_same(eddy.open(tmp_path), numbers(0, 5))


def test_an_overwrite_keeps_the_old_files_until_it_commits(tmp_path):
    write(tmp_path, numbers(0, 3))
    job = job_for(tmp_path, mode="overwrite")
    job.start()
    stage(job, 0, numbers(3, 6))
    assert_same(eddy.open(tmp_path), numbers(0, 3))
    job.abandon()
    assert ids_in(tmp_path) == [0, 1, 2]


@pytest.fixture(params=["path", "pyarrow", "fsspec"])
def out(request, tmp_path):
    """The arguments that name the folder `out`, which exists."""
    (tmp_path / "out").mkdir()
    systems = {
        "pyarrow": pyarrow.fs.SubTreeFileSystem(str(tmp_path), pyarrow.fs.LocalFileSystem()),
        "fsspec": DirFileSystem(str(tmp_path), fsspec.filesystem("file")),
    }
    system = systems.get(request.param)
    return ("out" if system else tmp_path / "out"), system


def test_an_overwrite_does_not_delete_through_links(tmp_path, out):
    write(tmp_path / "other", numbers(0, 3))
    (tmp_path / "out" / "link").symlink_to(tmp_path / "other")
    write(out[0], numbers(3, 4), mode="overwrite", filesystem=out[1])
    assert len(list((tmp_path / "out").iterdir())) == 1
    assert ids_in(tmp_path / "out") == [3]
    assert ids_in(tmp_path / "other") == [0, 1, 2]


def test_an_overwrite_keeps_a_link_that_it_writes_through(tmp_path):
    write(tmp_path / "disk", numbers(1, 2), numbers(1, 2))
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "id=1").symlink_to(tmp_path / "disk")
    write(tmp_path / "out", numbers(0, 2), mode="overwrite", partition_cols=["id"])
    assert_same(eddy.open(tmp_path / "out"), numbers(0, 2))


@pytest.mark.parametrize("old", ["id=1/old.VX", "id=1/part-0"])
def test_an_overwrite_deletes_only_the_table(tmp_path, out, old):
    folder = tmp_path / "out"
    others = ["notes.txt", "raw/a.csv", "id=1/.keep", "_backup/a.vortex", "sub/.eddy-1/a.tmp"]
    for name in others:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("precious")
    eddy.write(numbers(1, 2), folder / old, sync=False)
    write(out[0], numbers(5, 6), mode="overwrite", filesystem=out[1])
    assert [(folder / name).read_text() for name in others] == ["precious"] * len(others)
    assert not (folder / old).exists()
    assert_same(eddy.open(folder), numbers(5, 6))


def test_two_overwrites_at_once_do_not_delete_each_other(tmp_path, monkeypatch):
    write(tmp_path, numbers(0, 1))
    publish = Job._publish

    def let_the_other_run(job, folder, files):
        names = publish(job, folder, files)
        monkeypatch.undo()
        write(tmp_path, numbers(2, 3), mode="overwrite")
        return names

    monkeypatch.setattr(Job, "_publish", let_the_other_run)
    write(tmp_path, numbers(1, 2), mode="overwrite")
    assert ids_in(tmp_path) == [2]


def test_old_files_that_cannot_be_deleted_are_reported(tmp_path, monkeypatch):
    def refuse(folder, name):
        raise PermissionError("not allowed")

    write(tmp_path, numbers(0, 1))
    monkeypatch.setattr(Folder, "remove", refuse)
    with pytest.raises(OSError, match="the new files are in .* could not be deleted.*not allowed"):
        write(tmp_path, numbers(1, 2), mode="overwrite")
    assert ids_in(tmp_path) == [0, 1]


@pytest.mark.parametrize(("first", "second"), [([], ["a b"]), (["a b"], [])])
def test_an_append_must_keep_the_partitions(tmp_path, first, second):
    table = pa.table({"a b": [1]})
    late = job_for(tmp_path, partition_cols=second)
    late.start()
    for _ in range(2):
        write(tmp_path, table, partition_cols=first)
    with pytest.raises(ValueError, match="its files have partition_cols="):
        job_for(tmp_path, partition_cols=second).start()
    with pytest.raises(ValueError, match="its files have partition_cols="):
        late.commit([stage(late, 0, table)])
    assert_same(eddy.open(tmp_path), pa.table({"a b": [1, 1]}))


def test_an_append_must_not_hide_files_without_the_ending(tmp_path):
    eddy.write(numbers(0, 1), tmp_path / "part-0", sync=False)
    with pytest.raises(ValueError, match="would no longer see part-0"):
        write(tmp_path, numbers(1, 2))
    assert_same(eddy.open(tmp_path), numbers(0, 1))
    (tmp_path / "part-0").write_text("not of the table")
    write(tmp_path, numbers(0, 0))
    assert_same(eddy.open(tmp_path), numbers(0, 0))


def test_an_append_of_another_type_warns(tmp_path):
    write(tmp_path, numbers(0, 1))
    with pytest.warns(UserWarning, match='column "id" is i64'):
        write(tmp_path, pa.table({"id": ["one"]}))


def test_a_worker_that_does_not_share_the_folder(tmp_path):
    job = job_for(tmp_path / "out")
    job.start()
    shutil.rmtree(tmp_path / "out")
    with pytest.raises(FileNotFoundError, match="a folder that all nodes share"):
        stage(job, 0, numbers(0, 1))


def test_of_two_writes_that_must_be_first_only_one_commits(tmp_path):
    late = job_for(tmp_path, mode="error")
    late.start()
    attempt = stage(late, 0, numbers(5, 6))
    write(tmp_path, numbers(0, 1), mode="error")
    with pytest.raises(FileExistsError):
        late.commit([attempt])
    assert ids_in(tmp_path) == [0]


def test_a_commit_that_fails_takes_its_files_back(tmp_path, monkeypatch):
    write(tmp_path, numbers(0, 3))
    move = Folder.move

    def fail_on_the_third(folder, old, new):
        if new.endswith("2.vortex"):
            raise OSError("the disk has failed")
        move(folder, old, new)

    monkeypatch.setattr(Folder, "move", fail_on_the_third)
    with pytest.raises(OSError, match="the disk has failed"):
        write(tmp_path, numbers(3, 9), mode="overwrite", max_rows_per_file=1)
    assert ids_in(tmp_path) == [0, 1, 2]


KEYS = {
    "text": pa.array(["007", "a/b=c", None, "", "São %41", "NULL", "..", "007"]),
    ".small": pa.array([-128, 5, None, 5, 5, 0, 0, -128], pa.int8()),
    "flag": pa.array([True, False, None, True] * 2),
    "day": pa.array([dt.date(1, 1, 1), dt.date(2024, 2, 29), None, None] * 2),
    "a word": pa.array(["1", "2", None, "1"] * 2).dictionary_encode(),
}


@pytest.mark.parametrize("names", [*([name] for name in KEYS), ["flag", "text"]], ids="+".join)
def test_partitions_keep_their_values_and_types(tmp_path, names):
    table = pa.table({"id": pa.arange(0, 8), **KEYS})
    paths = write(tmp_path, table.slice(0, 5), table.slice(5), partition_cols=names)
    assert_same(eddy.open(tmp_path).to_arrow().sort_by("id"), table)
    plain = [(n, pa.string() if n == "a word" else KEYS[n].type) for n in names]
    hive = ds.partitioning(pa.schema(plain), flavor="hive")
    for path in paths:
        by_folder = ds.get_partition_keys(hive.parse(path))
        stored = vortex.open(path).to_arrow().read_all().select(names).to_pylist()
        assert stored == [by_folder] * len(stored)


def test_views_are_partitioned(tmp_path):
    table = pa.table({"key": ["a", "b"], "data": [b"x", None]})
    views = pa.schema({"key": pa.string_view(), "data": pa.binary_view()})
    write(tmp_path, table.cast(views), partition_cols=["key"])
    assert eddy.open(tmp_path).to_arrow().to_pylist() == table.to_pylist()


def test_blocks_whose_types_were_inferred_apart(tmp_path):
    job = job_for(tmp_path)
    job.start()
    blocks = [pa.table({}), pa.table({"x": [None]}), pa.table({"x": [1]}), pa.table({"x": [0.5]})]
    job.commit([stage(job, 0, *blocks), stage(job, 1, blocks[1]), stage(job, 2)])
    assert_same(eddy.open(tmp_path), pa.table({"x": [None, 1, 0.5, None]}))


def test_tasks_whose_types_conflict(tmp_path):
    tables = pa.table({"x": [1]}), pa.table({"x": [0.5]})
    with pytest.warns(UserWarning, match='column "x" is i64.*give write_vortex.. a schema'):
        assert len(write(tmp_path, *tables)) == 2
    write(tmp_path, *tables, mode="overwrite", schema=pa.schema({"x": pa.float32()}))
    assert_same(eddy.open(tmp_path), pa.table({"x": pa.array([1, 0.5], pa.float32())}))


def test_no_rows_give_one_file_with_the_schema(tmp_path):
    write(tmp_path, numbers(0, 3))
    assert write(tmp_path, numbers(0, 0)) == []
    assert len(write(tmp_path, numbers(0, 0), numbers(0, 0), mode="overwrite")) == 1
    assert_same(eddy.open(tmp_path), numbers(0, 0))
    write(tmp_path, numbers(0, 2), partition_cols=["id"])
    assert_same(eddy.open(tmp_path), numbers(0, 2))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"mode": "upsert"}, ValueError, "mode must be one of"),
        ({"max_rows_per_file": 0}, ValueError, "at least 1"),
        ({"partition_cols": ["id", "id"]}, ValueError, "twice"),
        ({"partition_cols": ["idd"]}, ValueError, "no column 'idd'"),
        ({"partition_cols": ["x"]}, TypeError, "cannot partition by 'x', of type double"),
        ({"partition_cols": ["text"]}, ValueError, "read back as a null"),
        ({"partition_cols": ["k"]}, ValueError, "mistake it for 'K'"),
        ({"schema": pa.schema({"id": pa.int64()})}, ValueError, "but the data has"),
    ],
)
def test_mistakes(tmp_path, options, error, message):
    table = pa.table({"id": [1], "x": [0.5], "text": ["__HIVE_DEFAULT_PARTITION__"]})
    table = table.append_column("k", [[1]]).append_column("K", [[2]])
    with pytest.raises(error, match=message):
        write(tmp_path, table, **options)
    assert files_in(tmp_path) == []


def test_a_file_is_not_taken_for_a_folder(tmp_path):
    (tmp_path / "t.vortex").write_text("precious")
    with pytest.raises(NotADirectoryError):
        write(tmp_path / "t.vortex", numbers(0, 1), mode="overwrite")
    assert (tmp_path / "t.vortex").read_text() == "precious"


def test_only_s3_urls_name_folders():
    with pytest.raises(ValueError, match="cannot write a folder to https://127.0.0.1/out: give"):
        write("https://me:secret@127.0.0.1/out", numbers(0, 1))


@pytest.mark.parametrize("url", ["s3://", "s3:///out", "s3://me:hush@lake/out", "s3://me:hush/x@a"])
def test_an_s3_url_starts_with_a_bucket(url, tmp_path, monkeypatch):
    web_servers.isolate(monkeypatch, tmp_path)
    monkeypatch.setattr(pyarrow.fs, "S3FileSystem", None)  # No request may be made.
    monkeypatch.setattr(pyarrow.fs, "resolve_s3_region", None)
    with pytest.raises(
        ValueError, match="no host or bucket|not in the URL|a bucket's name"
    ) as caught:
        write(url, numbers(0, 1), mode="overwrite")
    assert "hush" not in str(caught.value)


def test_pyarrows_client_gets_the_settings_of_the_librarys(tmp_path, monkeypatch):
    web_servers.isolate(monkeypatch, tmp_path)
    monkeypatch.setattr(pyarrow.fs, "S3FileSystem", dict)  # No request may be made.
    monkeypatch.setattr(pyarrow.fs, "resolve_s3_region", {"lake": "found-1"}.get)

    def chosen(*names, **options):
        settings, path = s3_system("s3://lake/out", Storage(**options))
        assert path == "lake/out"
        return [settings[name] for name in names]

    assert chosen("anonymous", "access_key", "region") == [True, None, "found-1"]
    (tmp_path / "config").write_text(
        "[profile work]\nregion = eu-north-1\naws_session_token = stale\n"
        "s3 =\n  endpoint_url = http://127.0.0.1:1\n  addressing_style = virtual\n"
    )
    (tmp_path / "credentials").write_text("[work]\naws_access_key_id=ID\naws_secret_access_key=s")
    keys = ["anonymous", "access_key", "secret_key", "session_token"]
    assert chosen(*keys, profile="work") == [False, "ID", "s", None]
    assert chosen(*keys, profile="work", anonymous=True) == [True, None, None, None]
    place = ["endpoint_override", "region", "force_virtual_addressing"]
    assert chosen(*place, profile="work") == ["http://127.0.0.1:1", "eu-north-1", True]
    assert chosen("request_timeout", timeout_ms=1500) == [1.5]
