"""What the cluster's workers import: ways to kill a task once, and to keep a record of it."""

import json
import os
import signal
import time
from pathlib import Path

import ray
from fsspec.implementations.local import LocalFileSystem


def die_once(record, **facts):
    """Kills this worker, unless one has been killed already."""
    try:
        file = open(record, "x")  # noqa: SIM115
    except FileExistsError:
        return
    context = ray.get_runtime_context()
    with file:
        json.dump({"pid": os.getpid(), "task": context.get_task_id(), **facts}, file)
    os.kill(os.getpid(), signal.SIGKILL)


def note_run(folder):
    """Leaves a file for each process that works on a task."""
    Path(folder, f"{ray.get_runtime_context().get_task_id()}.{os.getpid()}").touch()


def meet(batch, folder):
    """Holds a task until one has started on another node too."""
    Path(folder, ray.get_runtime_context().get_node_id()).touch()
    deadline = time.monotonic() + 120
    while len(os.listdir(folder)) < 2 and time.monotonic() < deadline:
        time.sleep(0.1)
    return batch


class DeadlySystem(LocalFileSystem):
    """Kills the first task that opens a third file in this mode, once that file has some bytes."""

    cachable = False

    def __init__(self, notes, deadly_mode, driver):
        super().__init__()
        self.notes, self.deadly_mode, self.driver = Path(notes), deadly_mode, driver
        self.opened = {}

    def _open(self, path, mode="rb", **options):
        file = super()._open(path, mode, **options)
        if mode != self.deadly_mode or os.getpid() == self.driver:
            return file
        note_run(self.notes / "runs")
        opened = self.opened.setdefault(ray.get_runtime_context().get_task_id(), [])
        opened.append(path)
        if len(opened) == 3 and not (self.notes / "killed").exists():
            if mode == "wb":
                os.pwrite(file.fileno(), b"VTXF", 0)
            visible = [str(found) for found in Path(path).parents[1].rglob("*.vortex")]
            sizes = [os.path.getsize(path) for path in opened]
            die_once(self.notes / "killed", sizes=sizes, visible=visible)
        return file
