"""`pip install` of the checkout gives a package that stands alone."""

import os
import re
import subprocess
import venv
from pathlib import Path

import pyarrow
import pyarrow.parquet as pq
import vortex
from support import ROOT


def test_pip_install_into_a_fresh_environment(tmp_path):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    # The compiler and options of ./dev's own build, so that a compiler cache has every object.
    environment.setdefault("CC", "cc")
    environment["CMAKE_ARGS"] = f"-DEDDY_WERROR={os.environ.get('EDDY_WERROR', 'OFF')}"

    def run(*command, status=0):
        result = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert result.returncode == status, result.stdout[-3000:] + result.stderr[-3000:]
        return result.stderr if status else result.stdout

    venv.create(tmp_path / "venv", with_pip=True)
    python = tmp_path / "venv" / "bin" / "python"
    run(python, "-m", "pip", "install", ROOT)
    assert re.fullmatch(r"eddy-vortex @ \S+\n", run(python, "-m", "pip", "freeze"))

    sample = str(ROOT / "examples" / "lineitem.vortex")
    program = f"import eddy; print(eddy.array(eddy.open({sample!r}))['l_partkey'].sum())"
    expected = sum(vortex.open(sample).to_arrow().read_all()["l_partkey"].to_pylist())
    assert int(run(python, "-c", program)) == expected

    command = tmp_path / "venv" / "bin" / "eddy"
    assert run(command, "--version") == run(python, "-m", "eddy", "--version")
    total = ["--select", "sum(l_partkey)", "--format", "csv", "--no-header"]
    run(command, "convert", sample, "rows.csv")
    run(command, "convert", "rows.csv", "rows.vortex")
    assert int(run(command, "query", "rows.vortex", *total)) == expected
    to_parquet = [command, "convert", sample, "rows.parquet"]
    assert "pip install pyarrow" in run(*to_parquet, status=1)
    # The tests' own pyarrow, which spares a download.
    environment["PYTHONPATH"] = str(tmp_path / "borrowed")
    (tmp_path / "borrowed").mkdir()
    (tmp_path / "borrowed" / "pyarrow").symlink_to(Path(pyarrow.__file__).parent)
    run(*to_parquet)
    assert sum(pq.read_table(tmp_path / "rows.parquet")["l_partkey"].to_pylist()) == expected

    [package] = tmp_path.glob("venv/lib/*/site-packages/eddy")
    [wheel] = package.parent.glob("eddy_vortex-*.dist-info/WHEEL")
    assert "Tag: cp311-abi3-" in wheel.read_text()
    assert (package / "py.typed").exists()
    extension = package / "_core.abi3.so"
    needed = re.findall(r"NEEDED.*\[(.*?)\.so", run("readelf", "--dynamic", extension))
    assert "libc" in needed
    assert all(re.fullmatch(r"lib(c|m|pthread)|ld-linux.*", name) for name in needed), needed
    exported = run("nm", "--dynamic", "--defined-only", "--format=posix", extension)
    assert [line.split()[0] for line in exported.splitlines()] == ["PyInit__core"]
