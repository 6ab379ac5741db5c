#!/usr/bin/env python3
"""Catches a slowdown without a stopwatch: counts instructions, and compares them with a baseline.

Callgrind counts the calls of some array cases and of a small scan, with AVX2 at most. A case fails
if it takes more than its baseline and the tolerance. Counts depend on the compiler, the build and
the architecture, so where one of those differs from the baseline's, this says that it skipped.
"""

import argparse
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CASES = (
    "deferred_bool[16384, (Columns, NullOnlyFailure)] x8",
    "filtered_owned_i64[OneNullInEight]",
    "decode[8192, (External, OneNullInEight)]",
    "multiply_shapes[(128, PerRowPerRow)]",
    "mul_i64_nonnull",
    "take_fsl_f16[256, 10]",
    "take_chunked_fsl_sorted[32, 64]",
    "varbinview_zip_fragmented_mask",
    "mask_rule_build[65536]",
    "mask_rule_compute[65536]",
    "lazy_null_count[65536]",
    "eager_multiply_add[65536]",
    "chain_row[65536, 64]",
    "chain_validity[65536, 64]",
    "scan_lineitem",
)
TOLERANCE = 0.05
COUNTED_FUNCTION = "bench_counted_calls"

ENVIRONMENT = {
    # Valgrind has no AVX-512.
    "EDDY_ISA": "avx2" if platform.machine() == "x86_64" else "neon",
    # Callgrind counts `rep movsb` once for each byte, and glibc uses it by the CPU and the size.
    "GLIBC_TUNABLES": "glibc.cpu.x86_rep_movsb_threshold=1000000000:"
    "glibc.cpu.x86_rep_stosb_threshold=1000000000",
}


def fields_of(command: list[str]) -> dict[str, str]:
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, env=os.environ | ENVIRONMENT)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed with status {done.returncode}")
    return dict(line.split("\t") for line in done.stdout.splitlines())


def setting_of(program: Path) -> dict[str, str]:
    """All that must be the same for two counts to be comparable."""
    return {"architecture": platform.machine(), **fields_of([str(program), "--build"])}


def differences(recorded: Mapping[str, str], present: Mapping[str, str]) -> list[str]:
    return [
        f"the {key} is {present.get(key)}, and the baseline's {recorded.get(key)}"
        for key in sorted(recorded.keys() | present.keys())
        if recorded.get(key) != present.get(key)
    ]


def count(program: Path) -> dict[str, int]:
    """Instructions per call. Callgrind writes a numbered file for each case, in the order run."""
    if shutil.which("valgrind") is None:
        sys.exit("Counting instructions needs valgrind.")
    with tempfile.TemporaryDirectory() as folder:
        callgrind = [
            "valgrind",
            "--quiet",
            "--tool=callgrind",
            f"--zero-before={COUNTED_FUNCTION}",
            f"--dump-after={COUNTED_FUNCTION}",
            f"--callgrind-out-file={folder}/out",
        ]
        calls = fields_of([*callgrind, str(program), "--count", *CASES])
        counts = {}
        for number, (name, times) in enumerate(calls.items(), start=1):
            text = Path(f"{folder}/out.{number}").read_text()
            total = int(re.findall(r"^totals: (\d+)", text, re.MULTILINE)[0])
            counts[name] = round(total / float(times))
        return counts


def judge(recorded: int | None, counted: int | None) -> tuple[bool, str]:
    """Whether one case passes, and why."""
    if recorded is None:
        return False, "NOT IN THE BASELINE"
    if not counted:
        return False, "NOT COUNTED"
    change = counted / recorded - 1
    if change > TOLERANCE:
        return False, f"{change:+.1%}  SLOWER"
    return True, f"{change:+.1%}" + ("  faster: update the baseline" if change < -TOLERANCE else "")


def compare(recorded: Mapping[str, int], counted: Mapping[str, int]) -> bool:
    """Prints a line for each case. Returns whether all pass."""
    all_pass = True
    for name in {**recorded, **counted}:
        passes, verdict = judge(recorded.get(name), counted.get(name))
        print(f"{name:52} {recorded.get(name, 0):>10,} {counted.get(name, 0):>10,}  {verdict}")
        all_pass &= passes
    return all_pass


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--program",
        type=Path,
        default=ROOT / "build" / "bench" / "arrays" / "bench_arrays",
        help="the CMake target bench_arrays, in a release build",
    )
    parser.add_argument("--baseline", type=Path, default=ROOT / "bench" / "instructions.json")
    parser.add_argument("--update", action="store_true", help="record the counts as the baseline")
    options = parser.parse_args()
    if not options.program.is_file():
        parser.error(f"{options.program} does not exist; build the CMake target bench_arrays")
    program = options.program.resolve()

    setting = setting_of(program)
    if options.update:
        counts = count(program)
        if missing := [name for name in CASES if not counts.get(name)]:
            sys.exit(f"These cases were not counted: {', '.join(missing)}")
        recording = {"setting": setting, "instructions": counts}
        options.baseline.write_text(json.dumps(recording, indent=2) + "\n")
        print(f"Recorded {len(counts)} counts in {options.baseline}.")
        return
    baseline = json.loads(options.baseline.read_text())
    if reasons := differences(baseline["setting"], setting):
        print(f"Skipped the instruction counts: {'; '.join(reasons)}.")
        return
    print(f"{'Instructions per call':52} {'Baseline':>10} {'Now':>10}")
    if not compare(baseline["instructions"], count(program)):
        sys.exit(
            f"The counts do not match the baseline within {TOLERANCE:.0%}. If that is meant, "
            "run bench/instructions.py --update."
        )


if __name__ == "__main__":
    main()
