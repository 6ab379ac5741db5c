#!/usr/bin/env python3
"""Times Eddy's engine beside Vortex's Rust crates, on Vortex's own array benchmarks, in one run.

The peer is built twice, for this CPU and for any, and each case takes its better build. That needs
cargo and about 15 minutes, so the programs are kept in $EDDY_PEER_CACHE, or else in
~/.cache/eddy/peer. Family by family, the peer's builds and Eddy take turns on one core. On a CPU
with AVX-512, Eddy is timed with it and without; the peer keeps all that the CPU has.
"""

import argparse
import hashlib
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from markdown_table import print_table

ROOT = Path(__file__).resolve().parents[1]
PEER_SOURCES = ROOT / "bench" / "arrays" / "peer"
PEER_FLAGS = {"native": "-C target-cpu=native", "plain": ""}

# A case belongs to the family with a start of its name.
FAMILIES = {
    "deferred_bool": ("deferred_bool",),
    "filtered_owned_i64": ("filtered_owned_i64", "dense_owned_i64"),
    "decode": ("decode",),
    "multiply": ("multiply_shapes", "mul_"),
    "take_fsl": ("take_",),
    "varbinview_zip": ("varbinview_zip",),
    "bitwise_not": ("bitwise_not",),
    "mask rule": ("mask_rule",),
    "lazy validity": ("lazy_null_count", "eager_multiply_add", "chain_"),
}
# The peer is at the speed of memory in these, so they need only tie and count in no family's mean.
AT_THE_FLOOR = ("dense_owned_i64", "mask_rule_compute")
LEAST_MEAN = 3.0
LEAST_FAMILY_MEAN = 1.5
LEAST_RATIO = 0.95

Times = dict[str, float]  # Nanoseconds per call, by case.


@dataclass(frozen=True)
class Row:
    name: str
    family: str
    peer: float
    eddy: float

    @property
    def ratio(self) -> float:
        return self.peer / self.eddy


def output_of(command: Sequence[str | Path], **environment: str) -> str:
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, env=os.environ | environment)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed with status {done.returncode}")
    return done.stdout


def fields_of(text: str) -> dict[str, str]:
    return dict(line.split("\t") for line in text.splitlines())


def cpu_description() -> list[str]:
    """The lines of the first CPU that say what it is and what it can do."""
    first = Path("/proc/cpuinfo").read_text().split("\n\n")[0]
    wanted = ("model name", "flags", "Features", "CPU part")
    return [line for line in first.splitlines() if line.startswith(wanted)]


def peer_folder() -> Path:
    """Where the builds of these sources, by this compiler and for this CPU, are kept."""
    if shutil.which("cargo") is None or shutil.which("rustc") is None:
        sys.exit("The peer is written in Rust: install cargo and rustc, for example with rustup.")
    key = hashlib.sha256(output_of(["rustc", "--version"]).encode())
    key.update("\n".join([platform.machine(), *cpu_description()]).encode())
    for source in [PEER_SOURCES / "Cargo.toml", *sorted(PEER_SOURCES.glob("src/*.rs"))]:
        key.update(source.name.encode() + source.read_bytes())
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return (
        Path(os.environ.get("EDDY_PEER_CACHE") or caches / "eddy" / "peer") / key.hexdigest()[:16]
    )


def build_peer(program: Path, flags: str) -> None:
    """Builds from a copy, so that no lock file lands in the checkout, and keeps the program."""
    print(f"Building {program}. This takes several minutes, once.", file=sys.stderr)
    program.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=program.parent) as folder:
        copy, target = Path(folder) / "peer", Path(folder) / "target"
        shutil.copytree(PEER_SOURCES, copy)
        manifest = copy / "Cargo.toml"
        command = ["cargo", "build", "--release", f"--manifest-path={manifest}"]
        output_of([*command, f"--target-dir={target}"], RUSTFLAGS=flags)
        (target / "release" / "peer").replace(program)


def peer_programs() -> list[Path]:
    folder = peer_folder()
    for build, flags in PEER_FLAGS.items():
        if not (folder / build).exists():
            build_peer(folder / build, flags)
    return [folder / build for build in PEER_FLAGS]


def keep_best(best: Times, text: str) -> None:
    for name, field in fields_of(text).items():
        best[name] = min(float(field), best.get(name, float("inf")))


def rows_of(peer: Mapping[str, float], eddy: Mapping[str, float]) -> list[Row]:
    if lone := peer.keys() ^ eddy.keys():
        sys.exit(f"Only one side ran these cases: {', '.join(sorted(lone))}")
    return [
        Row(name, family, peer[name], eddy[name])
        for family, starts in FAMILIES.items()
        for name in peer
        if name.startswith(starts)
    ]


def family_means(rows: Sequence[Row]) -> dict[str, float]:
    rows = [row for row in rows if not row.name.startswith(AT_THE_FLOOR)]
    return {
        family: geometric_mean(row.ratio for row in rows if row.family == family)
        for family in dict.fromkeys(row.family for row in rows)
    }


def targets(rows: Sequence[Row]) -> list[tuple[str, float, float]]:
    """What each target is about, the ratio that it asks for, and the one that was reached."""
    family, mean = min(family_means(rows).items(), key=lambda item: item[1])
    worst = min(rows, key=lambda row: row.ratio)
    return [
        (f"mean of {len(rows)} cases", LEAST_MEAN, geometric_mean(row.ratio for row in rows)),
        (f"lowest family: {family}", LEAST_FAMILY_MEAN, mean),
        (f"lowest case: {worst.name}", LEAST_RATIO, worst.ratio),
    ]


def microseconds(nanoseconds: float) -> str:
    value = nanoseconds / 1000
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def report(isa: str, rows: Sequence[Row]) -> bool:
    """Prints the tables of one instruction set. Returns whether every target holds."""
    print(f"Eddy with {isa}. Times are in microseconds, and a ratio is Vortex's over Eddy's.\n")
    cases = (
        [row.name, microseconds(row.peer), microseconds(row.eddy), f"{row.ratio:.2f}"]
        for row in rows
    )
    print_table(["Case", "Vortex", "Eddy", "Ratio"], cases)
    means = ([family, f"{mean:.2f}"] for family, mean in family_means(rows).items())
    print_table(["Family", "Geometric mean"], means)
    verdicts = (
        [subject, f"{least:.2f}", f"{found:.2f}", "yes" if found >= least else "NO"]
        for subject, least, found in targets(rows)
    )
    print_table(["Target", "At least", "Ratio", "Holds"], verdicts)
    return all(found >= least for _, least, found in targets(rows))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("families", nargs="*", help=f"any of {', '.join(FAMILIES)}")
    parser.add_argument(
        "--program",
        type=Path,
        default=ROOT / "build" / "bench" / "arrays" / "bench_arrays",
        help="Eddy's side: the CMake target bench_arrays, in a release build",
    )
    parser.add_argument("--passes", type=int, default=1, help="turns of each side in each family")
    parser.add_argument("--check", action="store_true", help="fail if a target does not hold")
    options = parser.parse_args()
    if unknown := set(options.families) - set(FAMILIES):
        parser.error(f"no such family: {', '.join(sorted(unknown))}")
    if options.passes < 1:
        parser.error("--passes must be at least 1")
    if not options.program.is_file():
        parser.error(f"{options.program} does not exist; build the CMake target bench_arrays")
    program = options.program.resolve()

    widest_isa = "avx512" if platform.machine() == "x86_64" else "neon"
    best_isa = fields_of(output_of([program, "--build"], EDDY_ISA=widest_isa))["isa"]
    isas = ["avx2", best_isa] if best_isa == "avx512" else [best_isa]
    peers = peer_programs()
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    peer: Times = {}
    eddy: dict[str, Times] = {isa: {} for isa in isas}
    for family in (options.families or list(FAMILIES)) * options.passes:
        print(f"Timing {family}", file=sys.stderr)
        for build in peers:
            keep_best(peer, output_of([build, *FAMILIES[family]]))
        for isa in isas:
            keep_best(eddy[isa], output_of([program, *FAMILIES[family]], EDDY_ISA=isa))
    verdicts = [report(isa, rows_of(peer, eddy[isa])) for isa in isas]
    if options.check and not all(verdicts):
        sys.exit(1)


if __name__ == "__main__":
    main()
