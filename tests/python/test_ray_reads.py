"""The planning behind eddy.ray.read_vortex(), with its tasks run here from their pickles.

tests/ecosystem/test_ray.py runs them on a cluster.
"""

import datetime as dt
import itertools
import operator
import os
import pickle
import random
import shutil
import subprocess
import sys

import eddy
import fsspec.implementations.local
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.fs
import pytest
from eddy._ray_files import Catalog
from eddy._ray_reads import Plan, Request
from eddy._ray_store import Store
from support import assert_same, work_of, write_vortex

import host_filters
import web_servers


def put(table, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    eddy.write(table, path, sync=False, **options)
    return path


def numbers(start, stop):
    ids = pa.arange(start, stop)
    return pa.table({"id": ids, "text": ids.cast(pa.string())})


def plan_of(*paths, where=None, columns=None, filesystem=None, partitions=None):
    store, names = Store.of(list(map(str, paths)), filesystem)
    where = None if where is None else eddy.sql(where)
    catalog = Catalog(names, store, partitions, where)
    request = Request.of(catalog.schema)
    request = request if where is None else request.filter(where)
    return Plan(catalog, request if columns is None else request.select(columns))


def with_arrow_filter(plan, filter):
    request = plan.request.filter_as_host(filter, operator.methodcaller("filter", filter))
    return Plan(plan.catalog, request)


def run(tasks):
    """concat_tables() insists that all blocks have one schema."""
    tasks = pickle.loads(pickle.dumps(tasks))
    table = pa.concat_tables(table for task in tasks for table in task.run())
    assert table.schema == tasks[0].request.schema
    return table


def files_of(tasks):
    return {os.path.basename(piece.member.path) for task in tasks for piece in task.pieces}


def test_eddy_does_not_import_ray_and_says_what_it_needs():
    script = """
import sys, eddy
assert not {"ray", "pyarrow", "eddy.ray"} & sys.modules.keys()
sys.modules["ray"] = None
import eddy.ray
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    last_line = done.stderr.splitlines()[-1]
    assert last_line.startswith("ImportError: eddy.ray needs Ray Data")
    assert "pip install 'ray[data]'" in last_line


@pytest.fixture(scope="module")
def uneven(tmp_path_factory):
    """One large file among small ones and an empty one, with ascending ids."""
    folder = tmp_path_factory.mktemp("uneven")
    ends = [0, 3000, 3000, 163_000, 166_000, 170_000, 180_000]
    for number, (start, stop) in enumerate(itertools.pairwise(ends)):
        put(numbers(start, stop), folder / f"{number}.vortex", chunk_rows=2048, zone_rows=1024)
    return folder


@pytest.mark.parametrize("count", [1, 2, 7, 16])
def test_tasks_are_even_and_have_each_row_once_in_order(uneven, count):
    tasks = plan_of(uneven, columns=["id"]).tasks(count)
    assert len(tasks) == count
    assert sum(task.row_count for task in tasks) == 180_000
    assert all(0.7 < task.row_count / (180_000 / count) < 1.3 for task in tasks)
    assert_same(run(tasks), numbers(0, 180_000).select(["id"]))
    large = [piece for task in tasks for piece in task.pieces if piece.member.path[-8] == "2"]
    assert all(rows.start % 2048 == 0 for piece in large for rows in piece.rows)


def test_tasks_are_balanced_by_bytes_not_by_rows(tmp_path):
    rng = random.Random(1)
    tables = [pa.table({"blob": [rng.randbytes(size) for _ in range(4000)]}) for size in (20, 500)]
    for number, table in enumerate(tables):
        put(table, tmp_path / f"{number}.vortex")
    plan = plan_of(tmp_path)
    assert 0.8 < plan.size / sum(table.nbytes for table in tables) < 1.25
    sizes = [run([task]).nbytes for task in plan.tasks(4)]
    assert len(sizes) == 4
    assert max(sizes) < 1.6 * min(sizes)


def test_more_tasks_than_rows(tmp_path):
    tasks = plan_of(put(numbers(0, 3), tmp_path / "t.vortex")).tasks(10)
    assert [task.row_count for task in tasks] == [1, 1, 1]


def test_statistics_rule_out_files_and_zones_on_the_driver(uneven):
    for plan in (
        plan_of(uneven, where="id BETWEEN 50000 AND 50099"),
        with_arrow_filter(plan_of(uneven), (pc.field("id") >= 50_000) & (pc.field("id") < 50_100)),
    ):
        tasks = plan.tasks(3)
        assert files_of(tasks) == {"2.vortex"}
        assert sum(len(rows) for task in tasks for rows in task.pieces[0].rows) == 1024
        assert [task.row_count for task in tasks] == [None] * len(tasks)
        assert_same(run(tasks), numbers(50_000, 50_100))


@pytest.mark.parametrize("where", ["id < 0", "id % 2 = 2"])
def test_no_rows_still_have_a_schema(uneven, where):
    assert_same(run(plan_of(uneven, where=where).tasks(4)), numbers(0, 0))


def test_only_the_wanted_columns_are_read(tmp_path):
    rng = random.Random(1)
    table = numbers(0, 20_000).append_column("blob", [[rng.randbytes(99) for _ in range(20_000)]])
    path = put(table, tmp_path / "t.vortex")
    tasks = plan_of(path, where="id % 7 = 0", columns=["text"]).tasks(1)
    assert work_of(lambda: run(tasks))[1]["bytes_read"] < path.stat().st_size / 8
    assert run(tasks).to_pydict() == {"text": list(map(str, range(0, 20_000, 7)))}


def test_counting_needs_no_columns(uneven):
    by_pyarrow = with_arrow_filter(plan_of(uneven), pc.add(pc.field("id"), 1) > 100)
    for plan in (plan_of(uneven, where="id >= 100"), by_pyarrow):
        tasks = Plan(plan.catalog, plan.request.select([])).tasks(3)
        tables = [table for task in tasks for table in task.run()]
        assert {table.num_columns for table in tables} == {0}
        assert sum(table.num_rows for table in tables) == 179_900


class CountingSystem(fsspec.implementations.local.LocalFileSystem):
    cachable = False

    def __init__(self):
        super().__init__()
        self.opened = []

    def _open(self, path, *arguments, **options):
        self.opened.append(os.path.basename(path))
        return super()._open(path, *arguments, **options)


def test_each_footer_is_read_once_however_often_tasks_are_asked_for(uneven):
    system = CountingSystem()
    plan = plan_of(uneven, filesystem=system)
    narrower = Plan(plan.catalog, plan.request.filter(eddy.col("id") > 5).select(["text"]))
    for count in (1, 8, 1, 8, 3):
        assert plan.tasks(count) and narrower.tasks(count)
    assert sorted(system.opened) == [f"{number}.vortex" for number in range(6)]
    assert work_of(lambda: narrower.tasks(5))[1]["reads"] == 0


def test_a_task_opens_only_its_own_files(uneven):
    system = CountingSystem()
    first = plan_of(uneven, filesystem=system).tasks(16)[0]
    system.opened.clear()
    list(first.run())
    assert system.opened == ["0.vortex", "2.vortex"]


def test_a_pickled_plan_keeps_its_files(tmp_path):
    """Ray Train sends a whole dataset to another process."""
    put(numbers(0, 10), tmp_path / "a.vortex")
    saved = pickle.dumps(plan_of(tmp_path))
    put(numbers(10, 20), tmp_path / "b.vortex")
    assert_same(run(pickle.loads(saved).tasks(2)), numbers(0, 10))


def test_random_filters_keep_pyarrows_rules(tmp_path):
    table = host_filters.make_table()
    for start in range(0, host_filters.ROWS, 128):
        put(table.slice(start, 128), tmp_path / f"{start:03}.vortex", zone_rows=16)
    whole, rng = plan_of(tmp_path), random.Random(1)
    assert_same(run(whole.tasks(2)), table)
    exact = inexact = 0
    for _ in range(80):
        filter = host_filters.random_filter(rng, host_filters.Arrow())
        try:
            expected = table.filter(filter).select(["id"])
        except pa.ArrowInvalid:  # It cannot compare some numbers of two types.
            continue
        request = with_arrow_filter(whole, filter).request.select(["id"])
        assert_same(run(Plan(whole.catalog, request).tasks(2)), expected)
        exact += not request.residuals
        inexact += bool(request.residuals)
    assert exact > 30
    assert inexact > 3


def test_partitions_rule_out_files_before_they_are_opened(tmp_path):
    put(numbers(0, 5), tmp_path / "year=2024" / "good.vortex")
    (tmp_path / "year=2025").mkdir()
    (tmp_path / "year=2025" / "bad.vortex").write_text("not a Vortex file")
    table = run(plan_of(tmp_path, where="year = 2024 AND id > 2").tasks(2))
    assert table.to_pydict() == {"id": [3, 4], "text": ["3", "4"], "year": [2024, 2024]}
    with pytest.raises(eddy.FormatError, match="bad.vortex"):
        plan_of(tmp_path)


def test_a_filter_on_a_column_that_only_files_ruled_out_have(tmp_path):
    put(pa.table({"id": [1]}), tmp_path / "year=2024" / "a.vortex")
    put(pa.table({"id": [2], "note": ["new"]}), tmp_path / "year=2025" / "b.vortex")
    tasks = plan_of(tmp_path, where="year = 2024 AND note IS NULL").tasks(2)
    assert run(tasks).to_pylist() == [{"id": 1, "note": None, "year": 2024}]
    assert files_of(tasks) == {"a.vortex"}
    with pytest.raises(ValueError, match='no column "nose"'):
        plan_of(tmp_path, where="year = 2024 AND nose IS NULL")


def test_a_file_alone_has_the_columns_and_types_of_the_whole_table(tmp_path):
    """Alone, the first file's `code` would be a number, and it would lack `extra` and `day`."""
    wait = pa.array([5], pa.duration("ms"))
    put(pa.table({"id": [1], "extra": pa.nulls(1)}), tmp_path / "code=7" / "a[1].vortex")
    put(pa.table({"wait": wait, "extra": [[1.5]], "id": [2]}), tmp_path / "code=x%20y" / "b.vx")
    put(pa.table({"id": [3]}), tmp_path / "code=z" / "day=2024-02-29" / "c.vortex")
    expected = pa.table(
        {
            "id": [1, 2, 3],
            "extra": [None, [1.5], None],
            "wait": pa.array([None, 5, None], wait.type),
            "code": ["7", "x y", "z"],
            "day": [None, None, dt.date(2024, 2, 29)],
        }
    )
    assert_same(run(plan_of(tmp_path).tasks(3)), expected)
    assert_same(run(plan_of(tmp_path, where="extra IS NULL").tasks(3)), expected.take([0, 2]))
    tasks = with_arrow_filter(plan_of(tmp_path), pc.field("code") == "7").tasks(3)
    assert files_of(tasks) == {"a[1].vortex"}
    assert_same(run(tasks), expected.slice(0, 1))


def test_partitions_are_columns_as_in_open(tmp_path):
    path = put(numbers(0, 1), tmp_path / "k=1" / "t.vortex")
    assert run(plan_of(path).tasks(1)).column_names == ["id", "text"]
    assert run(plan_of(path, partitions=True).tasks(1)).column_names == ["id", "text", "k"]
    assert run(plan_of(tmp_path, partitions=False).tasks(1)).column_names == ["id", "text"]
    assert run(plan_of(path, path).tasks(2))["k"].to_pylist() == [1, 1]


def test_strings_are_plain_whatever_the_files_have(tmp_path):
    words = pa.array(["a", None, "a string that is too long to be inlined"])
    layouts = [pa.string_view(), pa.large_string(), pa.dictionary(pa.int32(), pa.string())]
    for number, layout in enumerate(layouts):
        put(pa.table({"word": words.cast(layout)}), tmp_path / f"{number}.vortex")
    write_vortex(pa.table({"word": words}), tmp_path / "3.vortex")
    assert run(plan_of(tmp_path).tasks(4)) == pa.table({"word": pa.concat_arrays([words] * 4)})
    assert run(plan_of(tmp_path / "0.vortex").tasks(1)) == pa.table({"word": words})


def test_relative_paths_and_globs_are_the_drivers(uneven, tmp_path, monkeypatch):
    monkeypatch.chdir(uneven)
    tasks = plan_of("[34].vortex").tasks(2)
    monkeypatch.chdir(tmp_path)
    assert_same(run(tasks), numbers(163_000, 170_000))


def test_a_file_system_of_pyarrow(uneven):
    system = pyarrow.fs.SubTreeFileSystem(str(uneven), pyarrow.fs.LocalFileSystem())
    plan = plan_of("[34].vortex", "5.vortex", filesystem=system)
    assert_same(run(plan.tasks(3)), numbers(163_000, 180_000))


SYSTEMS = {"none": None, "pyarrow": pyarrow.fs.LocalFileSystem(), "fsspec": CountingSystem()}


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize("checksums", [True, False])
def test_a_file_that_changed_after_planning_is_an_error(tmp_path, system, checksums):
    """Two rows swap places, far from the footer, so that sizes and statistics stay the same."""
    values = random.Random(1).choices(range(2**30), k=60_000)
    path = put(pa.table({"n": values}), tmp_path / "t.vortex", checksums=checksums)
    before = path.stat()
    tasks = plan_of(path, filesystem=SYSTEMS[system]).tasks(2)
    values[5], values[6] = values[6], values[5]
    put(pa.table({"n": values}), path, checksums=checksums)
    assert path.stat().st_size == before.st_size
    # With checksums, even a file with the old time is found out.
    os.utime(path, ns=(0, before.st_mtime_ns + (0 if checksums else 10**9)))
    with pytest.raises(OSError, match="t.vortex has changed since the read was planned"):
        run(tasks)
    path.unlink()
    with pytest.raises(FileNotFoundError):
        run(tasks)


def test_a_change_under_a_task_is_an_error_through_a_file_system(tmp_path):
    path = put(numbers(0, 10), tmp_path / "t.vortex")
    (task,) = plan_of(path, filesystem=SYSTEMS["pyarrow"]).tasks(1)
    reading = task.run()
    next(reading)
    os.utime(path, ns=(0, 0))
    with pytest.raises(OSError, match="has changed"):
        next(reading)


def test_a_web_address_is_passed_through_and_never_shown_with_its_query(tmp_path, monkeypatch):
    web_servers.isolate(monkeypatch, tmp_path)
    table = numbers(0, 50_000).append_column("n", [random.Random(1).sample(range(2**30), 50_000)])
    contents = put(table, tmp_path / "t.vortex", checksums=False).read_bytes()
    files = web_servers.Files({"/t.vortex": contents})
    with web_servers.Server(files) as server:
        tasks = plan_of(f"{server.url}/t.vortex?signature=secret", where="id >= 10").tasks(3)
        assert_same(run(tasks), table.slice(10))
        assert all(request.query == {"signature": "secret"} for request in server.requests)
        assert "secret" not in repr(tasks)
        assert len(contents) > 1 << 16
        files["/t.vortex"] = b"VTXG" + contents[4:]  # Only the ETag tells.
        with pytest.raises(OSError, match="/t.vortex has changed since"):
            run(tasks)


def test_a_url_of_fsspec(uneven):
    assert_same(run(plan_of(f"file://{uneven}/[34].vortex").tasks(2)), numbers(163_000, 170_000))


def test_a_copy_with_checksums_is_the_same_file(tmp_path):
    """As when each node has the data on a disk of its own."""
    path = put(numbers(0, 10), tmp_path / "t.vortex")
    tasks = plan_of(path).tasks(1)
    shutil.copyfile(path, tmp_path / "copy")
    os.utime(tmp_path / "copy", ns=(0, 0))
    os.replace(tmp_path / "copy", path)
    assert_same(run(tasks), numbers(0, 10))


def test_mistakes_are_raised_on_the_driver(uneven, tmp_path):
    with pytest.raises(ValueError, match="no column 'idd'"):
        plan_of(uneven, columns=["idd"])
    with pytest.raises(ValueError, match="twice"):
        plan_of(uneven, columns=["id", "id"])
    with pytest.raises(ValueError, match="idd"):
        plan_of(uneven, where="idd > 1")
    with pytest.raises(ValueError, match="no column 'text'"):
        with_arrow_filter(plan_of(uneven, columns=["id"]), pc.field("text") == "1")
    for path in (tmp_path, tmp_path / "*.vortex", tmp_path / "t.vortex"):
        with pytest.raises(FileNotFoundError):
            plan_of(path)
    put(pa.table({"id": ["one"]}), tmp_path / "t.vortex")
    with pytest.raises(TypeError, match='column "id" is i64 in .*0.vortex, but utf8 in'):
        plan_of(uneven, tmp_path)
