"""The instruction set is chosen once for a process, so each other one gets a process of its own."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import eddy
import pytest

HERE = Path(__file__).parent
FLAGS_NEEDED = {
    "baseline": "",
    "avx2": "avx2 bmi1 bmi2 f16c fma movbe",
    "avx512": "avx512f avx512bw avx512cd avx512dq avx512vl",
}
# Only kernels differ between levels, so a file is left out if it adds only a layout or more rows.
KERNEL_CASES = (
    "third_party or 0.36.0 or 0.48.0 or 0.60.0 or 0.76.0 or 0.86.1 or 0.95.0"
    " or (equals_its_table and not (oldest or long))"
)


def levels_of_this_cpu():
    if platform.machine() == "aarch64":
        return ["baseline", "neon"]
    flags = set(Path("/proc/cpuinfo").read_text().split())
    return [level for level, needed in FLAGS_NEEDED.items() if flags.issuperset(needed.split())]


def run_python(level, *arguments):
    environment = os.environ | {"EDDY_ISA": level}
    return subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True
    )


def test_the_default_is_the_best_level_other_than_avx512():
    if "EDDY_ISA" in os.environ:
        pytest.skip("EDDY_ISA is set")
    assert eddy.isa() == [level for level in levels_of_this_cpu() if level != "avx512"][-1]


def test_an_unknown_level_is_refused():
    assert "ValueError" in run_python("mmx", "-c", "import eddy").stderr


@pytest.mark.parametrize("level", [level for level in levels_of_this_cpu() if level != eddy.isa()])
def test_files_read_the_same_at(level, tmp_path):
    tests = [HERE / f"test_{name}.py" for name in ("releases", "third_party", "fresh_files")]
    program = f"import eddy, pytest; assert eddy.isa() == {level!r}; exit(pytest.main())"
    options = ["-q", "--tb=short", "-p", "no:cacheprovider", f"--basetemp={tmp_path}"]
    result = run_python(level, "-c", program, *options, "-k", KERNEL_CASES, *tests)
    assert result.returncode == 0, result.stdout[-5000:] + result.stderr[-2000:]
