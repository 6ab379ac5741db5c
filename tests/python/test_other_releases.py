"""Fresh files from releases of Vortex that the samples leave out.

Each release is installed from PyPI into a temporary environment, so this runs only on request:

    EDDY_RELEASES="0.42.1 0.58.0 0.93.0" pytest tests/python/test_other_releases.py
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import eddy
import pyarrow as pa
import pytest

from predicates import awkward_table, check_predicates, check_summaries
from reading import check_file

RELEASES = os.environ.get("EDDY_RELEASES", "").split()
SEED = int(os.environ.get("EDDY_SEED", "7"))
TABLES = ("numbers", "text", "times", "nested", "long", "rare", "no_rows", "one_row", "awkward")

pytestmark = pytest.mark.skipif(not RELEASES, reason="EDDY_RELEASES names no release to install")


def run(*command):
    subprocess.run([str(word) for word in command], check=True)


def python_with(release):
    """An interpreter that has the release. It is kept for the next run."""
    folder = Path(tempfile.gettempdir()) / f"eddy-releases-{os.getuid()}" / release
    python = folder / "bin" / "python"
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    packages = [f"vortex-data=={release}", "numpy", "pyarrow", "typing_extensions"]
    if int(release.split(".")[1]) < 60:
        packages.append("substrait<0.26")  # Later ones lack a module that these releases import.
    run(sys.executable, "-m", "pip", "--python", python, "install", "-q", "--no-compile", *packages)
    return python


@pytest.fixture(scope="module")
def twins(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("releases")
    run(sys.executable, shared / "tools" / "samples.py", "twins", folder, SEED)
    table = awkward_table(SEED)
    with pa.ipc.new_file(folder / "twins" / "awkward.arrow", table.schema) as writer:
        writer.write_table(table)
    return folder / "twins"


@pytest.fixture(scope="module", params=RELEASES or ["(none named)"])
def written(request, shared, twins):
    release = request.param
    run(python_with(release), shared / "tools" / "samples.py", "write", twins.parent, release)
    assert (twins.parent / release / "numbers.vortex").exists(), f"{release} wrote nothing"
    return twins.parent / release


@pytest.mark.parametrize("suffix", [".vortex", ".compact.vortex"])
@pytest.mark.parametrize("name", TABLES)
def test_file_equals_its_twin(twins, written, name, suffix):
    path = written / f"{name}{suffix}"
    if not path.exists():
        pytest.skip("the release cannot write this file")
    twin = pa.ipc.open_file(twins / f"{name}.arrow").read_all()
    twin = twin.select(eddy.open(path).schema.names)
    if written.name.startswith("0.36."):  # That release did not store the nulls of structs.
        twin = twin.drop_columns(
            [f.name for f in twin.schema if pa.types.is_struct(f.type) and twin[f.name].null_count]
        )
    check_file(path, twin)
    check_predicates(path, twin, SEED, count=300 if name == "awkward" else 20)
    check_summaries(path, twin)
