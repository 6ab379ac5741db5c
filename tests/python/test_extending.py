"""The examples of row functions and encodings, and the loop header under other compilers."""

import shutil
import subprocess
from pathlib import Path

import pytest
import vortex
from support import ROOT

SAMPLE = ROOT / "examples/lineitem.vortex"


def run(*arguments):
    return subprocess.run(arguments, capture_output=True, text=True)


def example(command, name, *arguments):
    return run(Path(command).parent / "examples" / name, *arguments)


def test_the_row_function_example(command):
    rows = vortex.open(str(SAMPLE)).to_arrow().read_all().to_pylist()

    def bucket(key, count):
        return (key * 0x9E3779B97F4A7C15 % 2**64 >> 32) * count >> 32

    kept = [row for row in rows if bucket(row["l_orderkey"], 8) == 0 and row["l_partkey"] & 4]
    initials = ["".join(word[0] for word in row["l_comment"].split()) for row in kept]
    select = "count(*), sum(length(initials(l_comment)))"
    where = "bucket(l_orderkey, 8) = 0 AND has_flag(l_partkey, 4)"
    printed = example(command, "row_function", SAMPLE, select, where).stdout
    assert kept
    assert printed.split() == [str(len(kept)), str(sum(map(len, initials)))]

    failed = example(command, "row_function", SAMPLE, "count(*)", "has_flag(l_partkey, 3)")
    assert failed.returncode == 1
    assert "a flag must be a single bit" in failed.stderr


def test_the_encoding_example(command, tmp_path):
    path = tmp_path / "readings.vortex"
    millis = [1700000000000 + 250 * i + i * i % 997 for i in range(500000)]
    where = "millis > 1700000100000 AND (sensor = 3 OR millis % 1000 = 0)"
    kept = [m for i, m in enumerate(millis) if m > 1700000100000 and (i % 7 == 3 or m % 1000 == 0)]
    assert example(command, "encoding", path, "sum(millis)", where).stdout == f"{sum(kept)}\n"

    # Those that lack the encoding fail by its name, and only on its column.
    sensors = [i % 7 for i in range(500000)]
    other = run(command, "query", path, "--select", "sum(sensor) AS s", "--format", "csv")
    assert other.stdout.split() == ["s", str(sum(sensors))]
    own = run(command, "query", path, "--select", "millis")
    assert own.returncode == 1
    assert 'the encoding "example.drift" is not known' in own.stderr


KERNELS = """
#include <eddy/eddy.h>
static inline bool less(int64_t a, double b, eddy_row *row) {
    eddy_row_fail_if(row, a == 0);
    return (double)a < b;
}
EDDY_ROW_KERNEL_2(less_kernel, less, bool, int64_t, double);
static inline eddy_bytes pick(bool c, eddy_bytes a, eddy_int128 b, float d, eddy_row *row) {
    eddy_row_fail_if(row, b < 0 || d < 0 || !c);
    return a;
}
EDDY_ROW_KERNEL_4(pick_kernel, pick, eddy_bytes, bool, eddy_bytes, eddy_int128, float);
static inline eddy_int128 same(eddy_int128 a, eddy_row *row) {
    (void)row;
    return a;
}
EDDY_ROW_KERNEL_1(same_kernel, same, eddy_int128, eddy_int128);
int main(void) {
    int64_t a[EDDY_ROW_GROUP];
    double b[EDDY_ROW_GROUP];
    uint64_t bits[EDDY_ROW_GROUP], rows = UINT64_MAX, truths = 0, failed = 0;
    for (int i = 0; i < EDDY_ROW_GROUP; i++) {
        a[i] = i;
        b[i] = 7.5;
        bits[i] = (uint64_t)1 << i;
    }
    eddy_row_block block = {
        sizeof block, 1, &rows, {a, b, a, a}, {0, 0, 0, 0}, &truths, &failed, bits, NULL, NULL};
    less_kernel.baseline(&block);
    return !(truths == 255 && failed == 1 && less_kernel.result.type_class == EDDY_ROW_BOOL &&
             pick_kernel.arguments[1].type_class == EDDY_ROW_BYTES &&
             pick_kernel.arguments[3].type_class == EDDY_ROW_FLOAT &&
             same_kernel.result.size == 16);
}
"""


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [
        ("g++", "-x c++ -std=c++11 -O2"),
        ("clang++", "-x c++ -std=c++17 -O1"),
        ("gcc", "-x c -std=c11 -Og"),
        ("clang", "-x c -std=c11 -O0"),
    ],
)
def test_kernels_build_as_c_and_cpp(compiler, flags, tmp_path):
    if shutil.which(compiler) is None:
        pytest.skip(f"there is no {compiler}")
    source = tmp_path / "kernels.txt"
    source.write_text(KERNELS)
    warnings = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror"]
    program = tmp_path / "kernels"
    built = run(compiler, *flags.split(), *warnings, f"-I{ROOT}/include", source, "-o", program)
    assert built.returncode == 0, built.stderr
    assert run(program).returncode == 0
