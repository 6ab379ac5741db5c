"""The GIL, Ctrl-C, forks and exits. Each case is a process, so that a deadlock fails only it."""

import os
import subprocess
import sys
import textwrap

import eddy
import numpy as np
import pyarrow as pa
import pytest

COUNT = 200_000

PRELUDE = """
import io, itertools, os, signal, sys, threading, time
import eddy

path, folder = sys.argv[1:]
file = eddy.open(path)
# Far more rows than any test could wait for.
endless = [range(len(file))] * 200_000


class Slow(io.BytesIO):
    def read(self, size):
        time.sleep(0.002)
        return super().read(size)


def slow_file():
    return eddy.open(Slow(open(path, "rb").read()))


def interrupt(work):
    # The timer is a Python thread, so it fires only if the work has let go of the GIL.
    threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        work()
    except KeyboardInterrupt:
        assert os.listdir(folder) == []
        assert sum(map(len, file.scan(threads=2))) == len(file)
    else:
        raise AssertionError("the work came to its end")


def interrupt_within(function, *arguments):
    # For work that does end. No bytecode runs until its result is stored, so a KeyboardInterrupt
    # that merely waited for the end does not pass.
    results = []
    interrupt(lambda: results.extend(itertools.starmap(function, [arguments])))
    assert not results
"""


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("process") / "table.vortex"
    table = pa.table({"id": np.arange(COUNT), "x": np.random.default_rng(1).random(COUNT)})
    eddy.write(table, path, sync=False, chunk_rows=4096)
    return path


@pytest.fixture
def run(path, tmp_path):
    def run(program):
        command = [sys.executable, "-c", PRELUDE + textwrap.dedent(program), path, tmp_path]
        # In a coverage build, a child that gives up its rights could not write its profile.
        env = os.environ | {"LLVM_PROFILE_FILE": os.devnull}
        result = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
        assert (result.returncode, result.stderr) == (0, "")

    return run


def test_ctrl_c_stops_long_calls(run):
    run("""
        target = os.path.join(folder, "new.vortex")
        for threads in (1, 2):
            none = file.scan(where="x * x < -x", rows=endless, threads=threads)
            total = file.scan("sum(x * x)", rows=endless, threads=threads)
            interrupt(lambda: list(none))
            interrupt(lambda: list(total))
            interrupt(lambda: eddy.write(file.scan(rows=endless), target, threads=threads))
        interrupt_within(eddy._core.file_verify, eddy.open([path] * 3000)._open_handle())
        interrupt(lambda: list(slow_file().scan("sum(x * x)", rows=endless, threads=3)))
    """)


def test_ctrl_c_stops_work_on_arrays(run):
    run("""
        x = eddy.array(file.scan("x"))["x"].compute()
        long = eddy.concatenate([x] * 50_000)
        interrupt((long * long).sum)
        costly = eddy.concatenate([x] * 2000).cast(str).str.like("%12345%")
        interrupt_within(eddy._core.array_compute, costly._handle, 0)
        text = eddy.concatenate([x.cast(str).compute()] * 50)
        interrupt_within(eddy._core.array_compress, text._handle, True)
    """)


def test_ctrl_c_is_not_lost_in_other_code(run):
    run("""
        import pyarrow as pa

        target = os.path.join(folder, "new.vortex")
        batch = pa.record_batch({"n": [1]})

        def batches():
            yield batch
            time.sleep(100)

        def reader():
            return pa.RecordBatchReader.from_batches(batch.schema, batches())

        class Stream:
            def __arrow_c_stream__(self, requested_schema=None):
                return reader().__arrow_c_stream__()

        class Stuck(io.BytesIO):
            def read(self, data):
                time.sleep(100)

            write = read

        def ignore_errors():
            try:
                pa.table(file.scan("sum(x * x)", rows=endless))
            except Exception:
                time.sleep(0)

        for source in (batches, reader, Stream):
            interrupt(lambda: eddy.write(source(), target))
        interrupt(lambda: eddy.write(batch, Stuck()))
        interrupt(lambda: eddy.open(Stuck(bytes(100))))
        interrupt(ignore_errors)
    """)


def test_a_signal_handler_may_look_at_the_scan_and_raise_its_own_error(run):
    run("""
        scan = file.scan("sum(x * x)", rows=endless)
        seen = []

        def handle(*details):
            seen.append(scan.counters())
            if len(seen) == 2:
                raise TimeoutError

        signal.signal(signal.SIGALRM, handle)
        signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
        try:
            list(scan)
        except TimeoutError:
            signal.setitimer(signal.ITIMER_REAL, 0)
        assert len(seen) >= 2
    """)


def test_memory_that_runs_out(run):
    run("""
        import resource

        x = eddy.array(file.scan("x"))["x"]
        long = eddy.concatenate([x] * 20_000) * 2
        resource.setrlimit(resource.RLIMIT_AS, (8 << 30, 8 << 30))
        try:
            long.compute()
        except MemoryError:
            assert (x * 0).sum() == 0
        else:
            raise AssertionError("32 GB fit")
    """)


def test_memory_of_dropped_results_can_be_given_back(run):
    run("""
        def resident():
            return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGE_SIZE")

        before = resident()
        batches = list(file.scan("x + 1 AS wide, x > 5 AS small", rows=endless[:100], threads=1))
        assert resident() - before > 150e6
        kept = [batch["small"] for batch in batches]
        del batches
        eddy.trim_memory()
        assert resident() - before < 50e6
        assert sum(map(len, kept)) == 100 * len(file)
    """)


def test_permissions(run):
    run("""
        secret = os.path.join(folder, "secret.vortex")
        eddy.write(file.scan(limit=1), secret)
        os.chmod(secret, 0)
        os.chmod(folder, 0o555)
        if os.geteuid() == 0:  # Root may do anything.
            os.seteuid(65534)
        for work in (eddy.open, eddy.read_csv, lambda path: eddy.write(file, path + ".new")):
            try:
                work(secret)
            except PermissionError:
                continue
            raise AssertionError(work)
    """)


def test_scans_are_dropped_while_their_threads_wait_for_the_gil(run):
    run("""
        import pyarrow as pa

        for _ in range(2):
            next(iter(slow_file().scan(threads=3)))
            pa.RecordBatchReader.from_stream(slow_file().scan(threads=3)).read_next_batch()
    """)


def test_exit_while_threads_read_a_file_object(run):
    run("""
        def read():
            try:
                list(slow_file().scan("sum(x * x)", rows=endless, threads=3))
            except OSError as error:
                assert "exiting" in str(error)

        threading.Thread(target=read, daemon=True).start()
        unfinished = iter(slow_file().scan(threads=3))
        next(unfinished)
        writer = eddy.Writer(os.path.join(folder, "new.vortex"), file.schema)
        writer.write(file)
    """)


def test_fork_while_other_threads_scan(run):
    run("""
        import gc, multiprocessing, warnings

        warnings.simplefilter("ignore", DeprecationWarning)
        tables = [file, eddy.open(open(path, "rb")), eddy.open(io.BytesIO(open(path, "rb").read()))]
        scans = [table.scan("sum(id * 2) AS n, sum(x)", threads=3) for table in tables]
        expected = len(file) * (len(file) - 1)

        def check(scan):
            assert scan.counters() is not None
            assert [batch["n"][0] for batch in scan] == [expected]

        def repeat(scan):
            while not done.is_set():
                check(scan)

        def in_child():
            global unfinished, writer
            del unfinished, writer
            gc.collect()
            for scan in scans:
                check(scan)

        unfinished = iter(file.scan(threads=3))
        next(unfinished)
        writer = eddy.Writer(os.path.join(folder, "new.vortex"), file.schema)
        writer.write(file)
        done = threading.Event()
        threads = [threading.Thread(target=repeat, args=(scan,)) for scan in scans]
        for thread in threads:
            thread.start()
        forking = multiprocessing.get_context("fork")
        try:
            for _ in range(10):
                child = forking.Process(target=in_child, daemon=True)
                child.start()
                child.join(60)
                assert child.exitcode == 0
        finally:
            done.set()
        with forking.Pool(1) as pool:
            pool.map(check, scans[:1])
        assert writer.close().rows == len(eddy.open(os.path.join(folder, "new.vortex")))
    """)
