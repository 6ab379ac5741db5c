"""Breaks kernels on purpose, one at a time in a scratch copy, and checks that the tests notice.

Usage: python tools/break_kernels.py [--keep FOLDER] [CMAKE_OPTION...]
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
SOURCES = ("CMakeLists.txt", "cmake", "include", "src", "tests")


class Fault(NamedTuple):
    effect: str
    file: str
    sound: str
    broken: str


# Each is the kind of slip that ordinary values do not show.
FAULTS = (
    Fault(
        "signed subtraction misses an overflow",
        "arithmetic.c",
        "return (left ^ right) & (left ^ rest);",
        "return (left ^ right) & (left ^ rest) & left;",
    ),
    Fault(
        "NaN is not equal to itself",
        "compare.c",
        "(a == b) | ((a != a) & (b != b))",
        "(a == b)",
    ),
    Fault(
        "null AND false is null",
        "logic.c",
        "| (b_valid & ~b);",
        "| (b_valid & ~b & a_valid);",
    ),
    Fault(
        "the garbage under a null condition decides which rows are wanted",
        "logic.c",
        "((load(values + i) ^ flip) & load(valid + i))",
        "((load(values + i) ^ flip) & (load(valid + i) | load(values + i)))",
    ),
    Fault(
        "a range leaves out its upper end, but only in whole words of rows",
        "match.c",
        "(item)(span + 1 + top)",
        "(item)(span + top)",
    ),
    Fault(
        "a test of bit-packed 16-bit values compares them as signed",
        "unpack.c",
        "(vec)((eddy_vec_u16)left <= (eddy_vec_u16)right)",
        "(vec)((eddy_vec_i16)left <= (eddy_vec_i16)right)",
    ),
    Fault(
        "a wide sum drops the carry from its low halves",
        "reduce.c",
        "+ (T)(wrapped - (high << half));",
        "+ ((T)(wrapped - (high << half)) & (((T)1 << half) - 1));",
    ),
    Fault(
        "a float of exactly 2^63 is cast to an i64",
        "floats.c",
        "< 0x1p63;",
        "<= 0x1p63;",
    ),
)


def first_failing_seed(build: Path) -> str | None:
    """Builds and runs the property tests. Gives None if they pass."""
    command = ["cmake", "--build", str(build), "--target", "test_properties"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    program = build / "tests" / "c" / "test_properties"
    run = subprocess.run([program], capture_output=True, text=True, errors="replace", check=False)
    if run.returncode == 0:
        return None
    seed = re.search(r"EDDY_FIRST_SEED=(\d+)", run.stderr)
    if seed is None:
        sys.exit(f"the property tests failed outside any trial:\n{run.stderr}")
    return seed.group(1)


def count_missed(folder: Path, options: list[str]) -> int:
    for name in SOURCES:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, folder / name, dirs_exist_ok=True)
        else:
            shutil.copy2(ROOT / name, folder / name)
    build = folder / "build"
    configure = ["cmake", "-S", str(folder), "-B", str(build), "-G", "Ninja"]
    configure += ["-DEDDY_BUILD_TESTS=ON", "-DEDDY_BUILD_CLI=OFF", *options]
    subprocess.run(configure, check=True, stdout=subprocess.DEVNULL)
    if first_failing_seed(build) is not None:
        sys.exit("the property tests fail with nothing broken")

    missed = 0
    for fault in FAULTS:
        path = folder / "src" / "kernels" / fault.file
        text = path.read_text()
        if fault.sound not in text:
            sys.exit(f"{fault.file} no longer has `{fault.sound}`: update FAULTS")
        path.write_text(text.replace(fault.sound, fault.broken))
        seed = first_failing_seed(build)
        path.write_text(text)
        outcome = "MISSED" if seed is None else f"caught by seed {seed}"
        print(f"{fault.file}: {fault.effect}: {outcome}", flush=True)
        missed += seed is None
    return missed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="work in this folder, and reuse its build")
    arguments, options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        return 1 if count_missed(folder, options) > 0 else 0


if __name__ == "__main__":
    sys.exit(main())
