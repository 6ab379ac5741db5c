"""eddy.ray on a head and a worker. test_ray.py runs this file, in a network namespace."""

import datetime as dt
import json
import os
import random
import re
from pathlib import Path

import pytest

import ray_sandbox

if not ray_sandbox.is_inside():
    pytest.exit("Ray must not start outside a network namespace: run test_ray.py", returncode=2)

import eddy
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.fs
import ray
import vortex
from eddy.ray import read_vortex, write_vortex
from ray.cluster_utils import Cluster
from ray.data.block import BlockAccessor
from ray.data.expressions import col, lit
from support import ROOT, assert_same

import host_filters
import ray_faults
import s3_server

FILES = 24
ROWS = 5000
ON_THE_WORKER = {"resources": {"worker": 0.01}}


@pytest.fixture(scope="module", autouse=True)
def cluster():
    os.environ["PYTHONPATH"] = os.pathsep.join(
        [str(Path(eddy.__file__).parents[1]), str(Path(__file__).parent)]
    )
    nodes = Cluster()
    try:
        nodes.add_node(num_cpus=1, include_dashboard=False, object_store_memory=2**29)
        nodes.add_node(num_cpus=1, resources={"worker": 1}, object_store_memory=2**29)
        ray.init(address=nodes.address)
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = False
        context.execution_options.preserve_order = True
        yield
    finally:
        ray.shutdown()
        nodes.shutdown()


@pytest.fixture(scope="module")
def sales(tmp_path_factory):
    """A folder of partitions, half of them written by Vortex, and the same rows in memory."""
    folder = tmp_path_factory.mktemp("sales")
    rng = np.random.default_rng(1)
    tables = []
    for number in range(FILES):
        table = pa.table(
            {
                "id": pa.arange(number * ROWS, (number + 1) * ROWS),
                "city": pa.array(rng.choice(["Oslo", "São Paulo", "a=b/c", None], ROWS)),
                "price": pa.array(rng.random(ROWS) * 100, mask=rng.random(ROWS) < 0.1),
            }
        )
        year = 2020 + number // 6
        path = folder / f"year={year}" / f"{number:02}.vortex"
        path.parent.mkdir(exist_ok=True)
        if number % 2:
            vortex.io.write(table, str(path))
        else:
            eddy.write(table, path, sync=False)
        tables.append(table.append_column("year", pa.repeat(year, ROWS)))
    return folder, pa.concat_tables(tables)


def collect(dataset):
    return pa.concat_tables(dataset.iter_batches(batch_size=None, batch_format="pyarrow"))


def read_by_vortex(folder):
    """Every file below the folder, hidden or not, so that whatever is left over is counted."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return pa.concat_tables(vortex.open(str(path)).to_arrow().read_all() for path in paths)


def by_id(table):
    fields = [(f.name, pa.string() if f.type == pa.string_view() else f.type) for f in table.schema]
    return table.cast(pa.schema(fields)).sort_by("id")


def killed_task(notes):
    """The record of a kill, once it is clear that the process died and another ran its task."""
    record = json.loads((notes / "killed").read_text())
    with pytest.raises(ProcessLookupError):
        os.kill(record["pid"], 0)
    runners = {int(path.suffix[1:]) for path in (notes / "runs").glob(f"{record['task']}.*")}
    assert len(runners) == 2
    assert record["pid"] in runners
    return record


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "notes" / "runs").mkdir(parents=True)
    return tmp_path / "notes"


def test_a_filtered_read_and_a_write_on_both_nodes(sales, tmp_path):
    folder, table = sales
    where = "year >= 2021 AND price < 40"
    expected = table.filter((pc.field("year") >= 2021) & (pc.field("price") < 40))
    assert_same(eddy.open(folder).scan(where=where), expected)
    dataset = read_vortex(folder, where=where, override_num_blocks=8)
    assert len(dataset.input_files()) == 18
    assert_same(collect(dataset), expected)

    (nodes := tmp_path / "nodes").mkdir()
    dataset = dataset.map_batches(
        ray_faults.meet, fn_args=[nodes], batch_format="pyarrow", batch_size=None
    )
    paths = write_vortex(dataset, tmp_path / "out", max_rows_per_file=1000)
    assert set(os.listdir(nodes)) == {node["NodeID"] for node in ray.nodes()}
    assert len(os.listdir(nodes)) == 2
    assert len(paths) > 30
    assert_same(read_by_vortex(tmp_path / "out"), expected)
    assert_same(eddy.open(tmp_path / "out"), expected)


def test_a_read_task_that_is_killed_once(sales, notes):
    folder, table = sales
    system = ray_faults.DeadlySystem(str(notes), "rb", os.getpid())
    context = ray.data.DataContext.get_current()
    usual_size, context.target_max_block_size = context.target_max_block_size, 2**14
    try:  # Blocks are so small that the task has handed some over when it dies.
        dataset = read_vortex(folder, filesystem=system, override_num_blocks=4, **ON_THE_WORKER)
    finally:
        context.target_max_block_size = usual_size
    actual = collect(dataset.filter(expr=col("price") < 40))
    killed_task(notes)
    assert_same(actual, table.filter(pc.field("price") < 40))


def test_a_write_task_that_is_killed_amid_its_files(sales, notes, tmp_path):
    folder, table = sales
    paths = write_vortex(
        read_vortex(folder, where="price < 40", override_num_blocks=4),
        tmp_path / "out",
        partition_cols=["city"],
        max_rows_per_file=1000,
        filesystem=ray_faults.DeadlySystem(str(notes), "wb", os.getpid()),
        ray_remote_args=ON_THE_WORKER,
    )
    record = killed_task(notes)
    *whole, begun = record["sizes"]
    assert min(whole) > 1000
    assert begun == 4
    assert record["visible"] == []
    assert len(paths) > 40
    expected = table.filter(pc.field("price") < 40)
    assert_same(by_id(read_by_vortex(tmp_path / "out")), expected)
    assert_same(by_id(eddy.open(tmp_path / "out").to_arrow()), expected)


def test_a_task_that_reads_and_writes_paths_and_is_killed_once(sales, notes, tmp_path):
    folder, table = sales

    def pass_on(batch):
        ray_faults.note_run(notes / "runs")
        if batch["id"][0].as_py() > FILES * ROWS / 2:
            ray_faults.die_once(notes / "killed")
        return batch

    dataset = read_vortex(folder, override_num_blocks=6).filter(expr=col("city") == "Oslo")
    dataset = dataset.map_batches(pass_on, batch_format="pyarrow", batch_size=1000)
    write_vortex(dataset, tmp_path / "out")
    killed_task(notes)
    assert_same(read_by_vortex(tmp_path / "out"), table.filter(pc.field("city") == "Oslo"))


def test_ray_pushes_columns_and_filters_down(sales):
    folder, table = sales
    start = eddy.counters()["bytes_read"]
    eddy.open(folder)
    before = eddy.counters()["bytes_read"]
    dataset = read_vortex(folder)
    assert dataset.count() == FILES * ROWS
    assert dataset.schema().names == ["id", "city", "price", "year"]

    wanted = (col("year") == 2022) & (col("id") >= 61_000) & (col("id") < 61_100)
    narrow = dataset.filter(expr=wanted).select_columns(["price", "id"])
    assert_same(collect(narrow), table.slice(61_000, 100).select(["price", "id"]))
    assert "Filter" not in narrow.stats()
    assert "Project" not in narrow.stats()
    assert "ReadVortex" in narrow.stats()
    # The driver has read the footers once, though Ray has asked for tasks many times.
    assert eddy.counters()["bytes_read"] - before < 1.2 * (before - start)

    cheap = pc.sum(pc.less(table["price"], 10)).as_py()
    assert dataset.filter(expr=col("price") < 10).count() == cheap
    assert dataset.filter(expr=col("price") * 2 < 20).count() == cheap
    assert dataset.filter(expr=col("id") < 0).count() == 0
    assert dataset.limit(3).rename_columns({"id": "key"}).take_all()[2]["key"] == 2
    first = dataset.select_columns(["city", "id"]).filter(expr=col("id") < 900).sort("city")
    assert collect(first)["city"] == table.slice(0, 900).sort_by("city")["city"]


def test_files_that_a_pushed_filter_rules_out_are_not_read(tmp_path):
    for year in (2024, 2025):
        for start in (0, 100):
            (tmp_path / f"year={year}").mkdir(exist_ok=True)
            table = pa.table({"id": pa.arange(start, start + 100)})
            eddy.write(table, tmp_path / f"year={year}" / f"{start}.vortex")
    dataset = read_vortex(tmp_path)
    for name in ("year=2024/0", "year=2024/100", "year=2025/0"):
        eddy.write(pa.table({"id": [1]}), tmp_path / f"{name}.vortex")
    kept = dataset.filter(expr=(col("year") == 2025) & (col("id") > 197))
    assert kept.take_all() == [{"id": 198, "year": 2025}, {"id": 199, "year": 2025}]
    with pytest.raises(OSError, match="has changed since the read was planned"):
        dataset.take_all()


class RayFilters(host_filters.Operators):
    def column(self, name):
        first, *fields = name.split(".")
        return col(first).struct.field(fields[0]) if fields else col(first)

    def compare(self, name, column, value, type):
        return host_filters.Arrow().compare(name, column, lit(value), type)

    def is_in(self, column, values, type):
        return column.is_in(values) if len(values) % 2 else column.not_in(values)

    def between(self, column, low, high, type):
        return (lit(low) <= column) & (column <= high)

    def text(self, form, column, value):
        if form == 3:
            return column + "b" == "ab"
        return [column.str.starts_with, column.str.ends_with, column.str.contains][form](value)

    def is_nan(self, column):
        return column != column

    def arithmetic(self, number):
        return [col("id") % 3 == 1, col("i8") + 127 > 127, col("id") // 100 == 2][number]


def test_random_filters_keep_rays_rules(tmp_path, monkeypatch):
    """The tasks run here, since a query on the cluster takes a second."""
    table = host_filters.make_table()
    for start in range(0, host_filters.ROWS, 128):
        eddy.write(table.slice(start, 128), tmp_path / f"{start:03}.vortex", zone_rows=16)
    monkeypatch.setattr(ray.data, "read_datasource", lambda datasource: datasource)
    source, rng = read_vortex(tmp_path), random.Random(1)
    partial = pushed = 0
    for _ in range(1000):
        filter = host_filters.random_filter(rng, RayFilters())
        try:
            expected = BlockAccessor.for_block(table).filter(filter).select(["id"])
        except pa.ArrowException:  # Ray cannot compare some values of two types.
            continue
        before = eddy.counters()["zones_checked"]
        tasks = source.apply_predicate(filter).apply_projection({"id": "id"}).get_read_tasks(2)
        assert pa.concat_tables(block for task in tasks for block in task()) == expected, filter
        partial += 0 < len(expected) < len(table)
        pushed += eddy.counters()["zones_checked"] > before
    assert partial > 500
    assert pushed > 400


def test_filters_as_arguments(sales):
    folder, table = sales
    expected = table.slice(0, 7).select(["price", "city"])
    for where in ("id < 7", eddy.col("id") < 7, pc.field("id") < 7, col("id") + 1 < 8):
        dataset = read_vortex(folder / "*" / "0[01].vortex", columns=["price", "city"], where=where)
        assert_same(collect(dataset), expected)


def test_save_modes_and_a_write_that_fails(tmp_path):
    def ids():
        return sorted(read_by_vortex(tmp_path)["id"].to_pylist())

    def fail_late(row):
        return {"id": 1 // (row["id"] - 9)}

    write_vortex(ray.data.range(3), tmp_path, mode="error")
    write_vortex(ray.data.range(2), f"local://{tmp_path}")
    assert write_vortex(ray.data.range(9), tmp_path, mode=ray.data.SaveMode.IGNORE) == []
    with pytest.raises(FileExistsError):
        write_vortex(ray.data.range(9), tmp_path, mode=ray.data.SaveMode.ERROR)
    failing = ray.data.range(10, override_num_blocks=5).map(fail_late)
    with pytest.raises(ray.exceptions.RayTaskError, match="ZeroDivisionError"):
        write_vortex(failing, tmp_path, mode="overwrite")
    assert ids() == [0, 0, 1, 1, 2]

    in_place = read_vortex(f"local://{tmp_path}", where="id > 0")
    assert len(write_vortex(in_place, tmp_path, mode="overwrite", min_rows_per_file=100)) == 1
    assert ids() == [1, 1, 2]
    write_vortex(read_vortex(tmp_path, where="id > 5"), tmp_path, mode="overwrite")
    assert ids() == []
    assert read_vortex(tmp_path).schema().names == ["id"]


@pytest.fixture
def minio(tmp_path):
    """The storage options of a server in this namespace."""
    user, secret = "tester", os.urandom(12).hex()
    with s3_server.serve(tmp_path, user, secret) as endpoint:
        yield {"endpoint": endpoint, "access_key_id": user, "secret_access_key": secret}


def test_an_object_store(sales, minio):
    folder, table = sales
    store = pyarrow.fs.S3FileSystem(
        access_key=minio["access_key_id"],
        secret_key=minio["secret_access_key"],
        endpoint_override=minio["endpoint"],
        region="us-east-1",
        allow_bucket_creation=True,
    )
    store.create_dir("lake")
    url = "s3://lake/sales é"

    def keys():
        found = store.get_file_info(pyarrow.fs.FileSelector("lake", recursive=True))
        return sorted(f"s3://{entry.path}" for entry in found if entry.is_file)

    write_vortex(ray.data.range(5), url, mode="error", storage_options=minio)
    with pytest.raises(FileExistsError):
        write_vortex(ray.data.range(5), url, mode="error", storage_options=minio)
    with pytest.raises(ValueError, match="its files have partition_cols"):
        write_vortex(ray.data.range(5), url, partition_cols=["id"], storage_options=minio)
    write_vortex(
        ray.data.range(2), url, mode="overwrite", partition_cols=["id"], storage_options=minio
    )
    cheap = read_vortex(folder, where="price < 40", override_num_blocks=3)
    paths = write_vortex(
        cheap, url, mode="overwrite", partition_cols=["city"], storage_options=minio
    )
    assert keys() == sorted(paths)

    expected = table.filter((pc.field("price") < 40) & (pc.field("city") == "São Paulo"))
    by_url = read_vortex(url, where="city = 'São Paulo'", storage_options=minio)
    assert len(by_url.input_files()) == 3
    assert_same(collect(by_url), expected)
    by_system = read_vortex("lake/sales é/*/*.vortex", filesystem=store)
    assert_same(collect(by_system.filter(expr=col("city") == "São Paulo")), expected)

    # Without checksums, and with a change far from the footer, only the ETag tells.
    values = np.random.default_rng(1).integers(2**30, size=60_000)
    eddy.write(pa.table({"n": values}), "s3://lake/t", checksums=False, storage_options=minio)
    planned = read_vortex("s3://lake/t", storage_options=minio)
    values[[5, 6]] = values[[6, 5]]
    eddy.write(pa.table({"n": values}), "s3://lake/t", checksums=False, storage_options=minio)
    with pytest.raises(OSError, match="has changed since the read was planned"):
        planned.take_all()


def test_frames_and_tensors(tmp_path):
    frame = pd.DataFrame({"name": ["a", None], "at": [dt.datetime(2024, 2, 29), None]}, [7, 9])
    (url,) = write_vortex(ray.data.from_pandas(frame), f"file://{tmp_path}/frame")
    assert url.startswith(f"file://{tmp_path}/frame/")
    rows = [{"name": "a", "at": dt.datetime(2024, 2, 29)}, {"name": None, "at": None}]
    assert read_by_vortex(tmp_path / "frame").to_pylist() == rows

    images = np.arange(4 * 2 * 3, dtype=np.float32).reshape(4, 2, 3)
    write_vortex(ray.data.from_numpy(images), tmp_path / "images")
    assert np.array_equal(read_vortex(tmp_path / "images").take_batch(4)["data"], images)


def test_pickled_objects_are_refused_as_by_rays_own_readers(tmp_path):
    write_vortex(ray.data.from_items([{"id": 1, "thing": Path("a")}]), tmp_path)
    with pytest.raises(ValueError, match="requires unpickling"):
        read_vortex(tmp_path).take_all()
    assert read_vortex(tmp_path, columns=["id"]).take_all() == [{"id": 1}]


def test_a_dataset_is_split_for_training(sales):
    """Its plan is pickled, and run by an actor."""
    folder, _ = sales
    (part,) = read_vortex(folder).filter(expr=col("id") < 50).streaming_split(1)
    assert [row["id"] for row in part.iter_rows()] == list(range(50))


def test_mistakes(sales):
    folder, _ = sales
    with pytest.raises(TypeError, match="no option 'colums'"):
        read_vortex(folder, colums=["id"])
    with pytest.raises(TypeError, match="a list of names"):
        read_vortex(folder, columns="id")
    with pytest.raises(TypeError, match="needs paths"):
        read_vortex([b"VTXF"])
    with pytest.raises(ValueError, match="no column 'price'"):
        read_vortex(folder, columns=["id"]).filter(expr=col("price") > 1).take_all()
    with pytest.raises(ValueError, match="no column 'idd'"):
        read_vortex(folder).select_columns(["id", "idd"]).take_all()
    with pytest.raises(TypeError, match="no option 'chunk_size'"):
        write_vortex(ray.data.range(1), folder / "out", chunk_size=1)
    assert not (folder / "out").exists()


def test_the_examples_in_the_guide(monkeypatch):
    monkeypatch.chdir(ROOT)
    text = (ROOT / "docs" / "ray.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert examples
    exec("\n".join(examples), {})
